import pytest

from fieldlock.authoring.explain import Explainer
from fieldlock.model.errors import InputError
from fieldlock.model.paths import format_path
from fieldlock.packs.load import with_packs
from tests.admission.crds import crd

RULE = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
EXPLAINER = Explainer(with_packs(), [crd("example.com", "Widget", {"zone": RULE})], "1.34")


def facts(subject):
    (kind,), below = EXPLAINER.resolve(subject)
    return [(format_path(fact.place), fact.leads_to) for fact in EXPLAINER.facts(kind, below)]


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("Deployment", [("spec.selector", "replace")]),
        ("deployments.apps.spec.selector.matchLabels", [("spec.selector", "replace")]),
        ("Deployment.spec.replicas", []),
        ("widget", [("spec.zone", "replace")]),
        (
            "AzureManagedMachinePool.spec.kubeletDiskType",
            [("spec.kubeletDiskType", "reject"), ("spec.kubeletDiskType", "invalid")],
        ),
        ("AzureManagedMachinePoolTemplate.spec.template.spec.maxPods", [("spec.template.spec.maxPods", "reject")]),
        ("AzureManagedControlPlane.spec.extensions[0].version", [("spec.extensions[name].version", "reject")]),
        ("ManagedClustersAgentPool.spec.count", [("spec.count", "derived")]),
        ("ManagedClustersAgentPool.spec.osSKU", [("spec.osSKU", "off")]),
    ],
)
def test_facts(subject, expected):
    assert facts(subject) == expected


def test_an_owner_lists_what_it_derives():
    assert ("spec.resources[*].spec.count", "derived") in facts("AzureASOManagedMachinePool")


def test_an_unknown_kind_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'StatefulSet'"):
        EXPLAINER.resolve("StatefullSet")


def test_every_covered_kind_can_be_explained(run):
    listing = run("explain").output
    for kinds in Explainer(with_packs(), [], "1.34").covered().values():
        for kind in kinds:
            assert kind.kind in listing
            assert str(kind) in run("explain", str(kind)).output
