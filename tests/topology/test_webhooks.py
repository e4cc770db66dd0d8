"""What the pack cluster-class refuses in a Cluster and in a ClusterClass."""

import json
import random

import pytest

from fieldlock.documents.read import read_documents
from fieldlock.engine.registration import coverage_of
from fieldlock.model.values import leaves_in, with_value
from fieldlock.packs.load import with_packs
from oracle.planner import Planner
from tests.labelled import assert_right, cases_in
from tests.topology.fleets import AKS, KUBEADM, Planned, declared, edited, given, operation, planned, without

FORCE = ("--applier", "flux", "--forced")
UNSAFE = "unsafe.topology.cluster.x-k8s.io/disable-update"
AUTOSCALED = "metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1'}}"
CHECKS = "healthCheck: {checks: {nodeStartupTimeoutSeconds: 60}}"
ENABLED = ("name: web,", "name: web, healthCheck: {enabled: true},")
SYSTEM = "      - {class: system, name: core, replicas: 2}\n"
RESERVED_TAINT = "taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, propagation: Always}]"
IMMUTABLE = "{type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: stays}]}"
PAIR = "{type: object, required: [a], properties: {a: {type: integer, maximum: 5}}}"


def version(text):
    return "version: v1.33.2", f"version: {text}"


def annotated(key):
    return "{name: otter, namespace: fleet}", f"{{name: otter, namespace: fleet, annotations: {{{key}: ''}}}}"


def in_class(line):
    return "\n  patches:", f"\n  {line}\n  patches:"


def in_worker_class(line):
    return "- class: general\n", f"- class: general\n      {line}\n"


def by_the_pack(plan, kind):
    return [each for each in plan.errors(kind) if each["rule"].startswith("cluster-class-")]


@pytest.mark.parametrize(
    ("files", "edit", "path"),
    [
        (AKS, ("name: otter", f"name: {'o' * 64}"), "metadata.name"),
        (
            AKS,
            ("  topology:", "  clusterNetwork: {pods: {cidrBlocks: [10.0.0.0]}}\n  topology:"),
            "spec.clusterNetwork.pods",
        ),
        (
            AKS,
            ("  topology:", "  clusterNetwork: {services: {cidrBlocks: [a/8]}}\n  topology:"),
            "spec.clusterNetwork.services",
        ),
        (
            KUBEADM,
            ("name: web,", f"name: web, {RESERVED_TAINT},"),
            "spec.topology.workers.machineDeployments[0].taints",
        ),
        (KUBEADM, ("{replicas: 3}", f"{{{RESERVED_TAINT}}}"), "spec.topology.controlPlane.taints"),
        (AKS, version("v1.34"), "spec.topology.version"),
        (AKS, version("v1.33.1"), "spec.topology.version"),
        (AKS, version("v1.35.0"), "spec.topology.version"),
        (AKS, version("v2.0.0"), "spec.topology.version"),
        (edited(AKS, in_class("kubernetesVersions: [v1.33.2]")), version("v1.33.3"), "spec.topology.version"),
        (AKS, annotated("topology.cluster.x-k8s.io/upgrade-concurrency"), "metadata.annotations"),
        (AKS, ("{class: system,", "{class: sistem,"), "spec.topology.workers.machinePools[0].class"),
        (AKS, (SYSTEM, SYSTEM * 2), "spec.topology.workers.machinePools[1].name"),
        (AKS, given("team", "again"), "spec.topology.variables[1].name"),
        (AKS, given("sise", "large"), "spec.topology.variables[1].name"),
        (AKS, ("{name: team, value: shop}", "{name: size, value: small}"), "spec.topology.variables"),
        (AKS, given("size", "3"), "spec.topology.variables[1].value"),
        (edited(AKS, declared("it", PAIR)), given("it", "{a: 6}"), "spec.topology.variables[1].value.a"),
        (edited(AKS, declared("it", PAIR)), given("it", "{}"), "spec.topology.variables[1].value.a"),
        (edited(AKS, declared("it", PAIR)), given("it", "{a: 1, b: 1}"), "spec.topology.variables[1].value.b"),
        (
            edited(AKS, declared("it", "{type: array, uniqueItems: true, items: {type: string}}")),
            given("it", "[a, a]"),
            "spec.topology.variables[1].value",
        ),
        (
            edited(AKS, declared("it", IMMUTABLE), given("it", "one")),
            ("value: one", "value: two"),
            "spec.topology.variables",
        ),
        (
            edited(
                AKS,
                declared("it", IMMUTABLE),
                ("name: core,", "name: core, variables: {overrides: [{name: it, value: one}]},"),
            ),
            ("value: one", "value: two"),
            "spec.topology.workers.machinePools[0].variables.overrides[0].value",
        ),
        (KUBEADM, ("name: web,", f"name: web, {AUTOSCALED},"), "spec.topology.workers.machineDeployments[0].replicas"),
        (
            edited(KUBEADM, in_worker_class(AUTOSCALED), (", replicas: 2", "")),
            ("name: jobs", "name: jobs, replicas: 1"),
            "spec.topology.workers.machineDeployments[1].replicas",
        ),
        (KUBEADM, ENABLED, "spec.topology.workers.machineDeployments[0].healthCheck"),
        (KUBEADM, ("{replicas: 3}", "{healthCheck: {enabled: true}}"), "spec.topology.controlPlane.healthCheck"),
        (
            KUBEADM,
            ("name: web,", "name: web, metadata: {labels: {a b: c}},"),
            "spec.topology.workers.machineDeployments[0].metadata",
        ),
        (
            AKS,
            ("    variables:\n", "    controlPlane: {machineHealthCheck: {maxUnhealthy: 1}}\n    variables:\n"),
            "spec.topology.controlPlane.machineHealthCheck",
        ),
    ],
)
def test_a_cluster_is_refused(files, edit, path):
    plan = planned(files, edit)
    assert plan.cluster["action"] in ("reject", "invalid")
    assert [each["path"] for each in by_the_pack(plan, "Cluster") if each["path"].startswith(path)], plan.said()


@pytest.mark.parametrize(
    ("files", "edits"),
    [
        (AKS, [version("1.34.0")]),
        (AKS, [version("v1.33.2-rc.1")]),
        (AKS, [version("v1.32.0"), annotated(f"{UNSAFE}-version-check")]),
        (AKS, [version("v1.36.0"), annotated(f"{UNSAFE}-version-check")]),
        (edited(AKS, in_class("upgrade: {external: {generateUpgradePlanExtension: a}}")), [version("v1.36.0")]),
        (edited(AKS, (None, "  - {name: x, external: {discoverVariablesExtension: a}}\n")), [given("other", "1")]),
        (edited(AKS, declared("it", IMMUTABLE)), [given("it", "first")]),
        (edited(KUBEADM, in_worker_class(CHECKS)), [ENABLED]),
        (KUBEADM, [("name: jobs", f"name: jobs, {AUTOSCALED}")]),
    ],
)
def test_a_cluster_is_accepted(files, edits):
    assert by_the_pack(planned(files, *edits), "Cluster") == []


def test_a_value_that_no_longer_fits_is_refused_although_it_is_the_same():
    plan = planned(AKS, ("{type: string}", "{type: string, minLength: 9}"))
    assert (plan.cluster["action"], plan.cluster["blocks"], plan.of("ClusterClass")["action"]) == (
        "reject",
        True,
        "update",
    )


def test_a_class_cannot_drop_a_variable_whose_default_the_cluster_holds():
    old = edited(AKS, declared("spare", "{type: string, default: a}"))
    assert "does not declare the variable spare, whose default is stored" in Planned(old, AKS).said()


def test_a_topology_is_added_only_with_the_annotation_and_never_removed():
    references = "  infrastructureRef: {apiVersion: a.io/v1, kind: A, name: a}\n"
    plain = {**AKS, "cluster.yaml": AKS["cluster.yaml"].partition("  topology:")[0] + references}
    managed = edited(AKS, ("  topology:", f"{references}  topology:"))
    assert "cannot be added" in Planned(plain, managed).said()
    assert Planned(plain, edited(managed, annotated(f"{UNSAFE}-class-name-check"))).errors() == []
    plan = Planned(managed, plain, *FORCE)
    assert (plan.cluster["action"], bool(plan.cluster["loses"])) == ("reject", True)
    assert "shop" not in plan.text


def test_a_cluster_moves_only_to_a_compatible_class():
    def moved(*edits):
        second = edited({"class.yaml": AKS["class.yaml"]}, ("name: aks", "name: next"), *edits)["class.yaml"]
        return planned({**AKS, "next.yaml": second}, ("class: aks", "class: next"))

    assert not moved().fails
    assert "cannot move from ClusterClass aks to next" in moved(("AzureManagedClusterT", "OtherT")).said()
    assert not planned(AKS, ("aks", "next")).fails, "the old class is pruned after the Cluster has moved"


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        (
            ("kind: KubeadmConfigTemplate, name", "kind: KubeadmConfig, name"),
            "spec.workers.machinePools[0].template.bootstrap",
        ),
        (("- class: system", "- class: user-pool"), "spec.workers.machinePools[1].class"),
        ((None, "  - {name: pools, external: {generateExtension: a}}\n"), "spec.patches[1].name"),
        (declared("size", "{type: string}"), "spec.variables[2].name"),
        (declared("builtin", "{type: string}"), "spec.variables[2].name"),
        (declared("it", "{type: text}"), "spec.variables[2].schema"),
        (declared("it", "{type: array}"), "spec.variables[2].schema"),
        (declared("it", "{type: object, properties: {a: {}}}"), "spec.variables[2].schema"),
        (declared("it", "{type: string, pattern: '('}"), "spec.variables[2].schema"),
        (declared("it", "{type: string, default: 1}"), "spec.variables[2].schema.openAPIV3Schema.default"),
        (declared("it", "{type: string, enum: [a], default: b}"), "spec.variables[2].schema.openAPIV3Schema.default"),
        (declared("it", "{type: string, x-kubernetes-validations: [{rule: 'self =='}]}"), "spec.variables[2].schema"),
        (declared("it", f"{{type: array, items: {IMMUTABLE}}}"), "spec.variables[2].schema"),
        (in_class("infrastructureNamingStrategy: {template: '{{ .nothing }}'}"), "spec.infrastructureNamingStrategy"),
        (
            in_class("infrastructureNamingStrategy: {template: '{{ lower .random }}'}"),
            "spec.infrastructureNamingStrategy",
        ),
        (in_class("infrastructureNamingStrategy: {template: 'A_{{ .random }}'}"), "spec.infrastructureNamingStrategy"),
        (in_class("kubernetesVersions: [v1.33.2, v1.33.1]"), "spec.kubernetesVersions[1]"),
        (in_class("kubernetesVersions: [v1.33.2, v1.35.0]"), "spec.kubernetesVersions[1]"),
        ((None, "  - {name: empty}\n"), "spec.patches[1]"),
        ((None, "    external: {generateExtension: a}\n"), "spec.patches[0]"),
        ((None, "    enabledIf: '{{ if }}'\n"), "spec.patches[0].enabledIf"),
        (("names: [user-pool]", "names: [user-pool, other]"), "spec.patches[0].definitions[0].selector"),
        (
            ("{machinePoolClass: {names: [user-pool]}}", "{controlPlane: true}"),
            "spec.patches[0].definitions[0].selector",
        ),
        (
            ("{machinePoolClass: {names: [user-pool]}}", "{controlPlane: false}"),
            "spec.patches[0].definitions[0].selector",
        ),
        *(
            (operation(text), "spec.patches[0].definitions[0].jsonPatches[1]")
            for text in (
                "{op: copy, path: /spec/a}",
                "{op: add, path: /metadata/a, value: 1}",
                "{op: add, path: /spec/a/1, value: 1}",
                "{op: replace, path: /spec/a/0, value: 1}",
                "{op: add, path: /spec/a}",
                "{op: add, path: /spec/a, value: 1, valueFrom: {variable: size}}",
                "{op: add, path: /spec/a, valueFrom: {variable: size, template: a}}",
                "{op: add, path: /spec/a, valueFrom: {variable: other.a}}",
                "{op: add, path: /spec/a, valueFrom: {variable: builtin.cluster.region}}",
                "{op: add, path: /spec/a, valueFrom: {template: '{{ now }}'}}",
            )
        ),
        (("kind: AzureManagedClusterTemplate, name", "kind: OtherTemplate, name"), "spec.infrastructure.ref"),
        (
            ("AzureManagedMachinePoolTemplate, name: system", "OtherTemplate, name: system"),
            "spec.workers.machinePools[0]",
        ),
        (("- class: system", f"- class: system\n      {RESERVED_TAINT}"), "spec.workers.machinePools[0].taints"),
        (("- class: system", "- class: basic"), "spec.workers.machinePools"),
        (in_class("kubernetesVersions: [v1.34.0]"), "spec.kubernetesVersions"),
    ],
)
def test_a_class_is_refused(edit, path):
    plan = planned(AKS, edit)
    assert [each["path"] for each in by_the_pack(plan, "ClusterClass") if each["path"].startswith(path)]


def test_what_a_cluster_uses_stays_in_its_class():
    in_use = edited(KUBEADM, ENABLED)
    assert "drops the health check" in Planned(edited(in_use, in_worker_class(CHECKS)), in_use).said("ClusterClass")
    assert "autoscaler" in planned(KUBEADM, in_worker_class(AUTOSCALED)).said("ClusterClass")
    without_machines = ("    machineInfrastructure:", "    # machineInfrastructure:")
    assert "machineInfrastructure template" in planned(KUBEADM, without_machines).said("ClusterClass")


def test_dropping_a_worker_class_with_its_use_is_a_warning():
    plan = planned(KUBEADM, ("general", "common"))
    assert not plan.fails
    assert plan.said("ClusterClass").startswith("warning spec.workers.machineDeployments: drops the machine deployment")


def test_force_cannot_delete_a_class_that_is_in_use():
    edit = operation("{op: copy, path: /spec/a}")
    assert planned(AKS, edit, flags=FORCE).of("ClusterClass")["outcome"]["result"] == "refused"
    unused = without(AKS, "cluster.yaml")
    assert planned(unused, edit, flags=FORCE).of("ClusterClass")["outcome"]["result"] == "lost"


def test_a_class_is_deleted_only_with_its_clusters():
    assert Planned(AKS, without(AKS, "class.yaml")).of("ClusterClass")["action"] == "reject"
    assert Planned(AKS, without(AKS, "class.yaml", "cluster.yaml")).of("ClusterClass")["action"] == "delete"


def test_a_changed_class_without_clusters_says_that_nothing_was_expanded():
    plan = planned(without(AKS, "cluster.yaml"), ("default: small", "default: large"))
    assert "no Cluster in the input uses this class" in plan.said("ClusterClass")


@pytest.mark.parametrize("case", [c for c in cases_in("cluster-api.jsonl") if c.values[0]["new"]["kind"] == "Cluster"])
def test_what_the_running_webhook_answered(case):
    assert_right(case, Planner().plan_pair(case["old"], case["new"]))


def test_the_webhook_does_not_see_these_kinds():
    assert {coverage.kind.kind for coverage in coverage_of(with_packs())}.isdisjoint({"Cluster", "ClusterClass"})


@pytest.mark.parametrize("seed", range(40))
def test_a_value_of_any_type_anywhere_gives_a_plan(seed):
    draw = random.Random(seed)
    files, name = draw.choice([AKS, KUBEADM]), draw.choice(["cluster.yaml", "class.yaml"])
    (document,) = read_documents(files[name].encode(), name)
    path = draw.choice([path for path, _ in leaves_in(document.value) if path[0] == "spec"])
    broken = with_value(document.value, path[: draw.randint(2, len(path))], draw.choice([None, 7, "", [1], {"a": []}]))
    other = {**files, name: json.dumps(broken)}
    for plan in (Planned(files, other), Planned(other, files)):
        assert "it raised" not in plan.text
