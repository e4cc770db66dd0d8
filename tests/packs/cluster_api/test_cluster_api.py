"""The packs for Cluster API and its providers. The YAML cases here are model-labelled from their source."""

from pathlib import Path

import pytest

from fieldlock.authoring.suite import run_suite
from fieldlock.engine.registration import coverage_of
from fieldlock.packs.load import with_packs
from oracle.planner import Planner
from tests.labelled import assert_right, cases_in, old_of
from tests.objects import make

PLANNER = Planner()
AZURE = "infrastructure.cluster.x-k8s.io/v1beta1"
ANSWERED_BY_WEBHOOKS = [
    case
    for case in cases_in("aks-upstream.jsonl") + cases_in("cluster-api.jsonl")
    if case.values[0]["new"]["kind"] != "Cluster"
]


@pytest.mark.parametrize("case", ANSWERED_BY_WEBHOOKS)
def test_what_the_running_webhooks_answered(case):
    assert_right(case, PLANNER.plan_pair(old_of(case), case["new"], case.get("context", [])))


@pytest.mark.parametrize("case", cases_in("cluster-api-edges.jsonl"))
def test_emptied_and_required_fields_as_the_running_webhooks_answered(case):
    verdict = PLANNER.plan_pair(case["old"], case["new"], case.get("context", []))
    assert_right(case, verdict)
    assert verdict.action != "replace"


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("*.yaml")), ids=lambda file: file.stem)
def test_what_the_source_says(file):
    result = run_suite([str(file)], [], "1.34")
    assert result.cases
    assert result.passed, [(case.name, case.failures) for case in result.cases if case.failures]


def test_an_installed_webhook_intercepts_no_more_of_cluster_api_than_aks():
    covered = (each for each in coverage_of(with_packs()) if each.kind.group.endswith("cluster.x-k8s.io"))
    writes = ("CREATE", "UPDATE")
    assert {each.kind.kind: each.operations for each in covered} == {
        "AzureASOManagedCluster": writes,
        "AzureASOManagedControlPlane": writes,
        "AzureASOManagedMachinePool": writes,
        "AzureManagedControlPlane": writes,
        "AzureManagedControlPlaneTemplate": writes,
        "AzureManagedMachinePool": (*writes, "DELETE"),
        "AzureManagedMachinePoolTemplate": writes,
    }


def test_deleting_infrastructure_loses_nothing_if_something_else_manages_it():
    external = {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}
    assert "resource group" in PLANNER.plan_pair(make(AZURE, "AzureCluster"), None).loses
    assert PLANNER.plan_pair(make(AZURE, "AzureCluster", metadata=external), None).loses is None
    assert PLANNER.plan_pair(make(AZURE, "AzureClusterTemplate"), None).loses is None


@pytest.mark.parametrize(
    ("spec", "field"),
    [({"sku": "small"}, "mode"), ({"sku": "small", "mode": "User", "scaleDownMode": ""}, "scaleDownMode")],
    ids=["a required field is dropped", "an enum is emptied"],
)
def test_what_the_schema_refuses_is_reported_once_and_never_as_a_replace(spec, field):
    old = make(AZURE, "AzureManagedMachinePool", sku="small", mode="User")
    verdict = PLANNER.plan_pair(old, {**old, "spec": spec})
    assert verdict.action == "reject"
    assert [finding.path for finding in verdict.findings] == [("spec", field)]
