"""Generated objects that embed Azure Service Operator resources."""

import re
from pathlib import Path

import pytest

from tests.topology.fleets import edited, planned, run

SCENARIO = Path(__file__).parents[1] / "scenarios" / "cluster-api" / "aso-class-patch-renames-resource-group.txt"
_, *PARTS = re.split(r"(?m)^-- (\S+) --\n", SCENARIO.read_text())
ASO = {name.partition("/")[2]: text for name, text in zip(PARTS[::2], PARTS[1::2], strict=True) if "new/" not in name}
POD_RANGE = "spec:\n  clusterNetwork: {pods: {cidrBlocks: [10.1.0.0/16]}}\n  topology:"


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("vmSize: {{ .node.size }}", "vmSize: large"), "in ManagedClustersAgentPool heron-core"),
        (("      - {class: pool-core, name: core, replicas: 2}\n", ""), "System pool"),
        (("}}-{{ $pool.topologyName }}", "}}-pool"), "ManagedClustersAgentPool"),
        (("dnsPrefix:", "kubernetesVersion: 1.30.0\n                dnsPrefix:"), "kubernetesVersion"),
    ],
    ids=["a lock", "the last System pool", "one embedded name", "a derived field"],
)
def test_the_rules_of_what_is_embedded_run(edit, words):
    plan = planned(ASO, edit)
    assert plan.cluster["action"] == "reject"
    assert any(words in error["message"] for error in plan.errors()), plan.said()


def test_a_field_that_is_derived_from_the_cluster_is_judged_though_no_generated_object_changes():
    plan = planned(edited(ASO, ("spec:\n  topology:", POD_RANGE)), ("10.1.0.0", "10.2.0.0"))
    assert "podCidr" in plan.said()


def test_render_prints_what_is_embedded_after_what_is_generated():
    result = run("render", "new", new=ASO)
    assert result.exit_code == 0
    generated, _, embedded = result.stdout.partition("# embedded in ")
    assert "kind: AzureASOManagedMachinePool" in generated
    assert "# generated" not in embedded
    assert re.search(r"count: 3  # derived from MachinePool/heron-apps-xxxxx spec.replicas", embedded)
