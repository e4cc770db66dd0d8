import re

import pytest

from fieldlock.authoring.explain import Explainer
from fieldlock.model.errors import InputError
from fieldlock.model.paths import format_path
from fieldlock.packs.load import with_packs
from tests.admission.crds import crd
from tests.packs.schemas.samples import overridden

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
        (
            "AzureManagedMachinePoolTemplate.spec.template.spec.maxPods",
            [("spec.template.spec.maxPods", "reject"), ("spec.template.spec.maxPods", "invalid")],
        ),
        (
            "AzureManagedControlPlane.spec.extensions[0].version",
            [("spec.extensions[*].version", "invalid"), ("spec.extensions[name].version", "reject")],
        ),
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
    explainer = Explainer(with_packs(), [], "1.34")
    for kinds in explainer.covered().values():
        assert str(kinds[0]) in run("explain", str(kinds[0])).output
        for kind in kinds:
            assert kind.kind in listing
            assert all(fact.statement for fact in explainer.facts(kind))
    assert all(f"{name}\n  {len(kinds):,} kinds" in listing for name, kinds in explainer.families().items())


@pytest.mark.parametrize(
    ("subject", "groups"),
    [
        ("Service.spec.type", [""]),
        ("Service.serving.knative.dev.spec", ["serving.knative.dev"]),
        ("Secret.type", [""]),
        ("helmreleases", ["helm.toolkit.fluxcd.io"]),
        ("Bucket.s3.aws.upbound.io.spec", ["s3.aws.upbound.io"]),
    ],
)
def test_a_shared_name_is_the_built_in_kind_unless_it_has_a_group(subject, groups):
    assert [kind.group for kind in EXPLAINER.resolve(subject)[0]] == groups


@pytest.mark.parametrize(
    ("subject", "said"),
    [
        ("GatewayClass", r"spec.controllerName\n +replace .*from gateway-api \d"),
        ("HelmRelease.spec.install.crds", r'catalogue flux helm-controller \d(.|\n)*is one of "Skip"'),
        ("Cluster.postgresql.cnpg.io.spec.postgresUID", r"from cloudnative-pg v\d(.|\n)*webhook refuses"),
        ("DBInstance.rds.services.k8s.aws", r"can destroy the AWS resource(.|\n)*from rds-controller v\d"),
    ],
)
def test_the_catalogue_names_its_sources(run, subject, said):
    assert re.search(said, run("explain", subject).output)


def test_a_lock_that_an_override_turns_off_is_shown_as_off():
    override = {"pack": "schemas", "kind": "GatewayClass", "rule": "spec.controllerName", "enabled": False}
    explainer = Explainer(overridden(override), [], "1.34")
    (kind,), _ = explainer.resolve("GatewayClass")
    assert [fact.leads_to for fact in explainer.facts(kind)] == ["off"]
