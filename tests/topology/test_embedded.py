"""Generated objects that embed Azure Service Operator resources."""

import re
from pathlib import Path

import pytest

from tests.topology.fleets import Planned, edited, planned, run

SCENARIO = Path(__file__).parents[1] / "scenarios" / "cluster-api" / "aso-class-patch-renames-resource-group.txt"
_, *PARTS = re.split(r"(?m)^-- (\S+) --\n", SCENARIO.read_text())
ASO = {name.partition("/")[2]: text for name, text in zip(PARTS[::2], PARTS[1::2], strict=True) if "new/" not in name}
ONE_GROUP = edited(
    ASO,
    (
        'Group\n              metadata: {name: "{{ .builtin.cluster.name }}"}',
        "Group\n              metadata: {name: shared}",
    ),
)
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


def with_new_cluster(files, namespace="fleet"):
    heron = files["cluster.yaml"].partition("---")[0]
    cluster = heron.replace("name: heron, namespace: fleet", f"name: ibis, namespace: {namespace}")
    return {**files, "ibis.yaml": cluster.replace("{name: aso}", "{name: aso, namespace: fleet}")}


def test_a_new_cluster_cannot_embed_what_another_in_its_namespace_does():
    plan = Planned(ONE_GROUP, with_new_cluster(ONE_GROUP))
    (refused,) = (change for change in plan.changes if change["findings"])
    assert (refused["name"], refused["action"]) == ("ibis", "reject")
    assert "Cluster heron has this name of an embedded ResourceGroup too" in refused["findings"][0]["message"]
    assert not Planned(ONE_GROUP, with_new_cluster(ONE_GROUP, "other")).fails
    assert not Planned(ASO, with_new_cluster(ASO)).fails


def test_a_name_that_two_clusters_already_share_does_not_stop_other_changes():
    assert not planned(with_new_cluster(ONE_GROUP), ("replicas: 3", "replicas: 4")).fails


def test_render_prints_what_is_embedded_after_what_is_generated():
    result = run("render", "new", new=ASO)
    assert result.exit_code == 0
    generated, _, embedded = result.stdout.partition("# embedded in ")
    assert "kind: AzureASOManagedMachinePool" in generated
    assert "# generated" not in embedded
    assert re.search(r"count: 3  # derived from MachinePool/heron-apps-xxxxx spec.replicas", embedded)
