"""What Flux's own apply code does with our refusals, against a real API server."""

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.install.sandbox import webhook_in
from tests.admission.crds import PROVIDER_CRDS, crd, one_of
from tests.admission.rival import rival_webhook
from tests.flux.appliers import Appliers
from tests.objects import aks_control_plane, arn, binding, make
from tests.webhook.reviews import PROTECTED, database, policies, policy

# The first build downloads and compiles client-go.
pytestmark = pytest.mark.timeout(1800)

OWN_POLICY = policy(fields=[{"path": "spec.engine", "message": "the engine is immutable, an immutable field"}])
STORAGE = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


@pytest.fixture(scope="module")
def control_plane(flux_apply):
    """In the namespace `contested`, a second webhook answers 422."""
    # No controller runs that would take the finalizer off a deleted claim.
    with ControlPlane(flags=["--disable-admission-plugins=StorageObjectInUseProtection"]) as plane:
        for definition in (*PROVIDER_CRDS, crd("example.com", "Database", {"tier": one_of("free", "paid")}, "v1")):
            install_crd(plane.client, definition)
        plane.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "contested"}})
        with rival_webhook(plane, "contested"), webhook_in(plane, policies(OWN_POLICY)):
            yield plane


@pytest.fixture
def apply(control_plane, flux_apply):
    return Appliers(control_plane, flux_apply)


def test_a_binding_with_a_new_arn_is_recreated_with_force_and_only_with_force(apply, namespace):
    stored = apply.create(binding(namespace=namespace, targetGroupARN=arn(namespace)))
    changed = binding(namespace=namespace, targetGroupARN=arn(f"{namespace}-next"))

    assert "spec.targetGroupARN: field is immutable" in apply.flux(changed, force=False)
    assert apply.stored(stored) == stored

    assert apply.flux(changed) == ""
    assert apply.is_gone(stored)
    assert apply.stored(stored)["spec"] == changed["spec"]


@pytest.mark.parametrize("fault", [{"nodeSelector": {}}, {"targetType": "IP"}], ids=["check", "enum"])
def test_a_binding_that_is_also_invalid_stays(apply, namespace, fault):
    stored = apply.create(binding(namespace=namespace, targetGroupARN=arn(namespace)))

    error = apply.flux(binding(namespace=namespace, targetGroupARN=arn(f"{namespace}-next"), **fault))

    assert "is not valid" in error
    assert apply.stored(stored) == stored


@pytest.mark.parametrize("plugin", ["kubenet", "kubnet"])
def test_a_control_plane_stays_beside_a_webhook_that_answers_422(apply, plugin):
    stored = apply.create(aks_control_plane(name=plugin, namespace="contested"))
    changed = aks_control_plane(name=plugin, namespace="contested", networkPlugin=plugin)

    for _ in range(20):
        assert "early.fieldlock.dev" in apply.flux(changed)

    assert apply.stored(stored) == stored


def test_that_webhook_does_make_flux_delete_where_we_do_not_refuse(apply):
    stored = apply.create(aks_control_plane(name="control", namespace="contested"))
    tagged = aks_control_plane(name="control", namespace="contested", additionalTags={"a": "b"})

    assert "rival.example.com" in apply.flux(tagged, force=False)
    assert apply.stored(stored) == stored
    apply.flux(tagged)

    wait_for(lambda: apply.is_gone(stored), "the control plane to be deleted")


@pytest.mark.parametrize("value", ["field is immutable", "an immutable field", "is\timmutable", "is\nimmutable"])
def test_the_words_in_a_value_or_a_message_delete_nothing(apply, namespace, value):
    stored = apply.create(database(namespace=namespace, engine="this is immutable"))

    assert "spec.engine" in apply.flux(database(namespace=namespace, engine=value))
    assert apply.stored(stored) == stored


def test_an_unset_that_the_schema_also_refuses_is_not_answered_early(apply, namespace):
    """Another defaulter could have put the value back. This is what `defaultsComplete` and the label are for."""
    stored = apply.create(database(namespace=namespace, engine="a", tier="free"))
    typo = database(namespace=namespace, tier="piad")

    assert "validate.fieldlock.dev" in apply.flux(database(namespace=namespace, tier="free"))
    assert apply.stored(stored) == stored
    assert "Unsupported value" in apply.flux(typo)
    assert apply.is_gone(stored)


def claim(value, **more):
    return make("v1", "PersistentVolumeClaim", storageClassName=value, **STORAGE, **more)


def tiered(value, **more):
    return database(tier=value, **more)


@pytest.mark.parametrize("applier", ["flux", "kubectl"])
@pytest.mark.parametrize(("kind", "before", "after"), [(claim, "slow", "fast"), (tiered, "free", "piad")])
def test_the_label_saves_an_object_from_the_api_servers_own_422(apply, namespace, applier, kind, before, after):
    force = getattr(apply, applier)
    protected = apply.create(kind(before, name="protected", namespace=namespace, metadata=PROTECTED), applier)
    plain = apply.create(kind(before, name="plain", namespace=namespace), applier)

    error = force(kind(after, name="protected", namespace=namespace, metadata=PROTECTED))
    force(kind(after, name="protected", namespace=namespace))
    force(kind(after, name="plain", namespace=namespace))

    assert "protected from deletion" in error
    assert apply.stored(protected) == protected
    assert apply.is_gone(plain)
