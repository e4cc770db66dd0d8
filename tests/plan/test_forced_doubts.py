"""A change that the server refuses or not, depending on what it filled in, blocks where force would then lose data."""

import pytest

from fieldlock.inputs.options import AllowEntry
from tests.plan.samples import TODAY, claim, item, job, pod_template, thing

BARE = claim()
del BARE["spec"]["storageClassName"]


def with_spec(obj, **spec):
    return obj | {"spec": obj["spec"] | spec}


def crd(*versions):
    schema = {"openAPIV3Schema": {"type": "object"}}
    listed = [{"name": name, "served": True, "storage": name == "v1", "schema": schema} for name in versions]
    names = {"kind": "Database", "plural": "databases"}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": listed}
    return thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "databases.example.com", spec=spec)


DOUBTS = [(BARE, claim()), (BARE, with_spec(BARE, volumeName="disk")), (crd("v1beta1", "v1"), crd("v1"))]


@pytest.mark.parametrize(("old", "new"), DOUBTS)
@pytest.mark.parametrize("applier", ["flux", "kubectl"])
def test_it_blocks_under_force(old, new, applier):
    planned = item(old, new, applier, force=True)

    assert (planned.applied_verdict.action, planned.outcome.result, planned.blocks) == ("update", "recreated", True)
    assert planned.outcome.message.startswith("if the API server refuses this, ")
    assert planned.outcome.destroys


@pytest.mark.parametrize(("old", "new"), DOUBTS)
@pytest.mark.parametrize(("applier", "force"), [("flux", False), (None, False), ("helm", True)])
def test_it_is_only_a_warning_where_nothing_is_known_to_delete_the_object(old, new, applier, force):
    planned = item(old, new, applier, force=force)

    assert planned.applied_verdict.warnings
    assert (planned.outcome.result, planned.blocks) == ("applied", False)


SUSPENDED = with_spec(job(), suspend=True)
MOVED = with_spec(SUSPENDED, template=pod_template(restartPolicy="Never", nodeSelector={"zone": "b"}))


@pytest.mark.parametrize(("old", "new"), [(SUSPENDED, MOVED), (claim(), claim(size="2Gi"))])
def test_it_passes_if_force_would_lose_nothing_or_would_not_react(old, new):
    planned = item(old, new, "flux", force=True)

    assert planned.applied_verdict.warnings
    assert (planned.outcome.result, planned.blocks) == ("applied", False)


def test_an_allow_entry_lets_it_pass():
    entry = AllowEntry(
        object="PersistentVolumeClaim shop/data", paths=("spec.storageClassName",), reason="the default", expires=TODAY
    )

    assert not item(BARE, claim(), "flux", force=True, allow=[entry]).blocks
