"""Cluster-scoped related objects and fields that are derived only at creation, on a real API server."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import fieldlock
from fieldlock.cluster.client import connect
from fieldlock.cluster.crds import install_crd
from fieldlock.engine.registration import coverage_of, reads_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.install.rbac import webhook_rules
from fieldlock.model.errors import InputError
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import with_value
from fieldlock.webhook.admit import admit
from fieldlock.webhook.cluster_access import admission_lookup
from fieldlock.webhook.review import decode_review
from tests.controller.apps import config
from tests.controller.harness import RecordingClient, owner_crd, running
from tests.controller.rbac import kubeconfig_with_least_access, kubeconfig_with_rules
from tests.objects import make
from tests.webhook.reviews import review

GROUP = "scopes.example.com"
QUEUE = GroupKind(GROUP, "Queue")
CONFIG_MAP = {"kind": "ConfigMap"}
POLICIES = fieldlock.build_policy(
    "queue",
    {
        "match": {"group": GROUP, "kind": "Queue"},
        "related": {
            "tier": {"group": GROUP, "kind": "Tier", "name": "object.spec.tier"},
            "class": {"group": "storage.k8s.io", "kind": "StorageClass", "name": "object.spec.class"},
        },
        "checks": [{"path": "spec.tier", "expression": "!has(related.tier) || related.tier.spec.most != '0'"}],
        "derive": [
            {"target": CONFIG_MAP, "path": "data.most", "expression": "related.tier.spec.most"},
            {"target": CONFIG_MAP, "path": "data.driver", "expression": "related.class.provisioner"},
            {"target": CONFIG_MAP, "path": "data.size", "expression": "object.spec.size", "createOnly": True},
        ],
    },
)


def queue(*resources, **spec):
    return make(f"{GROUP}/v1", "Queue", resources=list(resources or [config(a="1")]), **spec)


@pytest.fixture(scope="module")
def kubeconfig(control_plane):
    install_crd(control_plane.client, owner_crd(GROUP, "Queue", "v1"))
    install_crd(control_plane.client, with_value(owner_crd(GROUP, "Tier", "v1"), ("spec", "scope"), "Cluster"))
    return kubeconfig_with_least_access(control_plane, "queue-controller", POLICIES._set, [QUEUE])


@pytest.fixture
def set_tier(space, kubeconfig):
    """The Tier has the name of the test's namespace."""
    tier = {"apiVersion": f"{GROUP}/v1", "kind": "Tier", "metadata": {"name": space.name}}
    return lambda most: space.client.apply(tier | {"spec": {"most": most}})


def test_the_controller_of_one_namespace_follows_cluster_scoped_objects(kubeconfig, space, set_tier):
    storage_class = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": space.name}}
    space.client.create(storage_class | {"provisioner": "csi.example.com"})
    with running(kubeconfig, POLICIES._set, [QUEUE], space.name):
        space.apply(queue())
        space.until(config(), "data", {"a": "1"})
        space.apply(queue(tier=space.name, **{"class": space.name}))
        space.until(queue(), "status.conditions[0].reason", "RelatedObjectMissing")
        set_tier("1")
        space.until(config(), "data", {"a": "1", "most": "1", "driver": "csi.example.com"})
        set_tier("2")
        space.until(config(), "data.most", "2")


def test_the_webhook_finds_them_with_the_access_that_it_is_given(control_plane, space, set_tier):
    policies = POLICIES._set.for_admission()
    rules = webhook_rules(coverage_of(policies), reads_of(policies))
    lookup = admission_lookup(kubeconfig_with_rules(control_plane, "queue-webhook", rules))

    def refusal(obj):
        answer = admit(decode_review(review(None, obj)), "validate", Rulebook(policies), lookup)
        assert not answer.warnings
        return answer.refusal

    set_tier("1")
    assert (refusal(queue()), refusal(queue(tier=space.name))) == (None, None)
    set_tier("0")
    assert "spec.tier: must satisfy" in refusal(queue(tier=space.name)).message


def test_a_created_value_stays_and_a_new_object_gets_the_current_one(kubeconfig, space):
    with running(kubeconfig, POLICIES._set, [QUEUE], space.name):
        space.apply(queue(size="1"))
        space.until(config(), "data.size", "1")
    space.apply(queue(config(a="2"), size="2"))
    with running(kubeconfig, POLICIES._set, [QUEUE], space.name):
        space.until(config(), "data", {"a": "2", "size": "1"})
        space.delete(config())
        space.until(config(), "data", {"a": "2", "size": "2"})


def test_a_kept_value_never_undoes_an_edit_that_comes_first(kubeconfig, space):
    class Overtaken(RecordingClient):
        def apply(self, obj, **options):
            if obj["data"] == {"a": "2", "size": "1"}:
                space.patch(config(), {"data": {"size": "9"}})
            return super().apply(obj, **options)

    with running(kubeconfig, POLICIES._set, [QUEUE], space.name, Overtaken):
        space.apply(queue(size="1"))
        space.until(config(), "data.size", "1")
        space.apply(queue(config(a="2"), size="1"))
        space.until(config(), "data", {"a": "2", "size": "9"})


def test_the_library_reconciles_an_owner_to_its_end(control_plane, space, set_tier):
    reconciler = fieldlock.Reconciler(POLICIES, kubeconfig=control_plane.kubeconfig)

    def reason():
        return reconciler.reconcile(first).reason

    space.apply(queue(config("one"), config("two"), tier=space.name))
    first = space.get(queue())
    assert (reason(), reason(), len(space.events("RelatedObjectMissing"))) == ("RelatedObjectMissing",) * 2 + (1,)
    set_tier("1")
    assert (reason(), space.names("v1", "ConfigMap")) == ("Ready", ["one", "two"])
    space.apply(queue(config("two")))
    assert (reason(), reason(), space.names("v1", "ConfigMap")) == ("ResourcesNotReady", "Ready", ["two"])
    assert space.get(queue(), "status.ready") is True
    space.delete(queue())
    assert (reason(), reason(), reason(), space.names("v1", "ConfigMap")) == ("Deleting", "Deleted", "Deleted", [])
    space.apply(queue())
    assert (reason(), space.names("v1", "ConfigMap")) == ("Deleted", [])


def test_handlers_that_start_at_once_take_turns(control_plane, space, monkeypatch):
    clients = []

    def slow_connect(kubeconfig):
        time.sleep(0.1)
        clients.append(connect(kubeconfig))
        return clients[-1]

    monkeypatch.setattr("fieldlock.cluster.client.connect", slow_connect)
    reconciler = fieldlock.Reconciler(POLICIES, kubeconfig=control_plane.kubeconfig)
    space.apply(queue(config()))
    with ThreadPoolExecutor(4) as pool:
        reasons = {result.reason for result in pool.map(reconciler.reconcile, [space.get(queue())] * 4)}
    assert (reasons, len(clients)) == ({"Ready"}, 1)


def test_the_library_refuses_a_kind_that_is_no_owner(control_plane, space):
    with pytest.raises(InputError, match="no policy says that a ConfigMap"):
        fieldlock.Reconciler(POLICIES, kubeconfig=control_plane.kubeconfig).reconcile(config())
