"""What cannot change on ASO objects, whether they stand alone or are embedded."""

import pytest

from fieldlock.engine.registration import coverage_of
from fieldlock.model.paths import parse_path
from fieldlock.model.values import ABSENT, with_value
from fieldlock.packs.load import with_packs
from oracle.planner import Planner
from tests.packs.aso.fleet import agent_pool, cluster, infrastructure, managed_cluster, resource_group
from tests.policy.support import policies

PLANNER = Planner()
POOL, CLUSTER, GROUP = agent_pool(), managed_cluster(), resource_group()


def severities(base, path, old, new, planner=PLANNER):
    alone = [with_value(base, parse_path(f"spec.{path}"), value) for value in (old, new)]
    verdicts = planner.plan_pair(*alone), planner.plan_pair(*map(infrastructure, alone), [cluster()])
    standing_alone, embedded = ([finding.severity for finding in judged.findings] for judged in verdicts)
    assert standing_alone == embedded
    assert all(judged.action in (["reject"] if "error" in embedded else ["update", "unchanged"]) for judged in verdicts)
    return embedded


@pytest.mark.parametrize(
    ("base", "path", "old", "new", "expected"),
    [
        (GROUP, "location", "westeurope", "eastus", "error"),
        (GROUP, "location", "westeurope", "West Europe", None),
        (GROUP, "azureName", ABSENT, "other", "error"),
        (GROUP, "azureName", ABSENT, "demo", None),
        (GROUP, "azureName", "", "other", None),
        (GROUP, "azureName", "demo", "", None),
        (GROUP, "azureName", ABSENT, "", None),
        (GROUP, "azureName", None, "demo", None),
        (CLUSTER, "azureName", "other", "", "error"),
        (POOL, "azureName", "sys", ABSENT, "error"),
        (POOL, "owner.name", "a", "b", "error"),
        (POOL, "owner", {"name": "a"}, ABSENT, "error"),
        (POOL, "vmSize", "D2", "D4", "error"),
        (POOL, "maxPods", ABSENT, 30, None),
        (POOL, "maxPods", 30, ABSENT, None),
        (POOL, "availabilityZones", ["1", "2"], ["2", "1"], None),
        (POOL, "availabilityZones", ["1", "2"], ["1"], "error"),
        (POOL, "vnetSubnetReference", {"armId": "/a"}, {"armId": "/b"}, "error"),
        (POOL, "vnetSubnetReference", {"armId": "/a"}, {"armId": "/A"}, None),
        (POOL, "kubeletConfig.podMaxPids", 1, 2, "warning"),
        (POOL, "osSKU", "Ubuntu", "AzureLinux", None),
        (POOL, "nodeLabels", {"a": "1"}, {"a": "2"}, None),
        (CLUSTER, "dnsPrefix", "a", "b", "error"),
        (CLUSTER, "networkProfile.dnsServiceIP", "10.0.0.10", "10.0.0.11", "error"),
        (CLUSTER, "networkProfile.networkPlugin", "kubenet", "azure", "warning"),
        (CLUSTER, "networkProfile.outboundType", "loadBalancer", "managedNATGateway", None),
        (CLUSTER, "oidcIssuerProfile.enabled", True, False, "warning"),
        (CLUSTER, "oidcIssuerProfile.enabled", False, True, None),
        (CLUSTER, "networkProfile.networkDataplane", "cilium", "azure", "warning"),
        (CLUSTER, "networkProfile.networkDataplane", "azure", "cilium", None),
        (CLUSTER, "networkProfile.networkDataplane", "cilium", ABSENT, None),
        (CLUSTER, "kubernetesVersion", "1.33.10", "1.33.9", "warning"),
        (CLUSTER, "kubernetesVersion", "1.33.2", "1.33", None),
        (CLUSTER, "kubernetesVersion", "1.9.5", "1.10.0", None),
        (CLUSTER, "kubernetesVersion", "1.33.2", ABSENT, None),
    ],
)
def test_a_change(base, path, old, new, expected):
    assert severities(base, path, old, new) == ([expected] if expected else [])


def test_two_forms_of_a_reference_cannot_be_compared():
    assert set(severities(POOL, "vnetSubnetReference", {"armId": "/a"}, {"name": "a"})) == {"warning"}


def test_a_disputed_rule_can_be_turned_on():
    planner = Planner(policies("overrides: [{pack: aso, rule: spec.osSKU, enabled: true}]", match=""))
    assert severities(POOL, "osSKU", "Ubuntu", "Windows2022", planner) == ["error"]


def test_the_webhook_sees_the_owners_and_stays_out_of_cluster_apis_way():
    seen = {coverage.kind.kind: coverage.operations for coverage in coverage_of(with_packs())}
    assert seen["AzureASOManagedCluster"] == ("CREATE", "UPDATE")
    assert seen.keys().isdisjoint({"Cluster", "ClusterClass", "MachinePool"})


def test_each_kind_that_a_pack_matches_has_the_pack_read():
    for kind in with_packs().kinds:
        assert with_packs().policies_for(kind), kind
