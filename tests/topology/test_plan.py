"""What `plan` says of a Cluster for the objects that its topology generates."""

import pytest
from msgspec.structs import replace

from fieldlock.documents.read import read_documents
from fieldlock.inputs.objects import manifests_of
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import ObjectId
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.run import run as make_plan
from tests.topology.fleets import (
    AKS,
    INFRASTRUCTURE,
    KUBEADM,
    Planned,
    declared,
    edited,
    given,
    line_of,
    operation,
    patch,
    planned,
    run,
    without,
)

FORCE = ("--applier", "flux", "--forced")
LARGE = given("size", "large")
NEW_DEFAULT = ("default: small", "default: large")
MAX_PODS = operation("{op: add, path: /spec/template/spec/maxPods, value: 50}")
BROKEN = operation("{op: replace, path: /spec/template/spec/maxPods, value: 50}")
APPS = "      - {class: user-pool, name: apps, replicas: 3}\n"
EXTERNAL = (None, "  - {name: outside, external: {generateExtension: patches.fleet}}\n")


def test_a_change_that_generates_the_same_says_nothing():
    plan = planned(
        AKS,
        ("user-1", "user-2"),
        ("{variable: size}", "{template: '{{ .size }}'}"),
        ("- class: system\n", "- class: system\n      namingStrategy: {template: 'a-{{ .random }}'}\n"),
    )
    assert (plan.cluster["action"], plan.cluster["findings"], plan.gaps, plan.fails) == ("unchanged", [], [], False)


def test_another_api_version_of_the_cluster_rolls_nothing():
    plan = planned(
        KUBEADM,
        ("v1beta2\nkind: Cluster\n", "v1beta1\nkind: Cluster\n"),
        ("classRef: {name: vms}", "class: vms"),
    )
    assert (plan.errors(), plan.notes) == ([], "")


def test_a_refusal_is_a_reject_that_force_does_not_turn_into_a_deletion():
    plan = planned(AKS, LARGE, flags=FORCE)
    cluster, (error,) = plan.cluster, plan.errors()
    assert (cluster["action"], cluster["blocks"], cluster["loses"]) == ("reject", True, None)
    assert cluster["outcome"]["result"] == "ignored"
    assert cluster["outcome"]["message"] == "accepted, but its topology stops reconciling"
    assert (error["path"], error["old"], error["new"]) == ("spec.topology.variables[1].value", "small", "large")
    assert "in the AzureManagedMachinePool of machine pool apps, at spec.sku" in error["message"]


@pytest.mark.parametrize(
    ("old_edits", "new_edits", "line"),
    [
        ([], [LARGE], "{name: size, value: large}"),
        (
            [],
            [("name: apps, replicas: 3", "name: apps, variables: {overrides: [{name: size, value: b}]}")],
            "overrides",
        ),
        ([], [MAX_PODS], "maxPods, value: 50"),
        ([MAX_PODS], [], "- name: pools"),
        ([LARGE], [], "default: small"),
        ([], [("user-1", "user-2"), ("name: apps, sku", "name: apps, maxPods: 50, sku")], "maxPods: 50, sku"),
        (
            [],
            [
                operation("op: add\n        path: /spec/template/spec/kubeletConfig\n        valueFrom:"),
                (None, "          template: |\n            # tuning\n            podMaxPids: 5\n"),
            ],
            "template: |",
        ),
    ],
)
def test_a_finding_points_to_what_gave_the_value(old_edits, new_edits, line):
    (error,) = Planned(edited(AKS, *old_edits), edited(AKS, *new_edits)).errors()
    assert line in line_of(error)


def test_a_finding_points_to_the_line_inside_a_go_template():
    old = edited(
        AKS,
        operation("op: add\n        path: /spec/template/spec/kubeletConfig\n        valueFrom:"),
        (None, "          template: |\n            failSwapOn: true\n            podMaxPids: 5\n"),
    )
    (error,) = planned(old, ("podMaxPids: 5", "podMaxPids: 6")).errors()
    assert line_of(error).strip() == "podMaxPids: 6"


@pytest.mark.parametrize("applier", ["flux", "kubectl", "argocd"])
def test_force_deletes_nothing_for_a_generated_object_that_breaks_its_schema(applier):
    edit = operation("{op: add, path: /spec/template/spec/maxPods, value: many}")
    plan = planned(AKS, edit, flags=("--applier", applier, "--forced"))
    assert "topology/crd/schema" in [error["rule"] for error in plan.errors()]
    assert (plan.cluster["outcome"]["result"], plan.cluster["loses"]) == ("ignored", None)


def test_a_stored_default_outlives_a_new_default():
    assert planned(AKS, NEW_DEFAULT).cluster["action"] == "unchanged"


def test_a_stored_default_inside_a_written_value_stays_too():
    old = edited(
        AKS,
        declared("node", "{type: object, properties: {sku: {type: string, default: a}}}"),
        given("node", "{}"),
        ("{variable: size}", "{variable: node.sku}"),
    )
    assert planned(old, ("default: a", "default: b")).cluster["action"] == "unchanged"


def test_the_new_default_is_taken_if_old_wrote_the_variable_or_the_list_goes():
    new = edited(AKS, NEW_DEFAULT)
    assert "spec.sku" in Planned(edited(AKS, given("size", "small")), new).said()
    optional = ("required: true", "required: false")
    no_list = ("    variables:\n    - {name: team, value: shop}\n", "")
    assert "spec.sku" in Planned(edited(AKS, optional), edited(new, optional, no_list)).said()


def test_a_new_cluster_is_judged_as_a_create_and_its_stand_in_names_are_not():
    old = without(AKS, "cluster.yaml")
    assert (Planned(old, AKS).cluster["action"], Planned(old, AKS).said()) == ("create", "")
    named = operation("{op: add, path: /spec/template/spec/mode, valueFrom: {variable: VARIABLE}}")
    assert Planned(old, edited(AKS, named, ("VARIABLE", "builtin.machinePool.name"))).errors() == []
    assert Planned(old, edited(AKS, named, ("VARIABLE", "team"))).cluster["action"] == "reject"


@pytest.mark.parametrize(
    ("edits", "rolling"),
    [
        ([("default: small", "default: small, maxLength: 9")], []),
        ([("name: web, replicas: 2", "name: web, replicas: 5")], []),
        ([("name: web,", "name: web, variables: {overrides: [{name: size, value: big}]},")], ["web"]),
        ([("name: web,", "name: web, failureDomain: '2',")], ["web"]),
        ([("plane-1", "plane-2"), ("vmSize: medium", "vmSize: big")], ["control plane"]),
        ([("[date]", "[uptime]")], ["web", "jobs"]),
        ([("version: v1.33.2", "version: v1.34.0")], ["control plane", "web", "jobs"]),
    ],
)
def test_it_says_which_machines_roll(edits, rolling):
    plan = planned(KUBEADM, *edits)
    assert (plan.errors(), plan.fails) == ([], False)
    notes = plan.notes if plan.cluster["outcome"] else ""
    assert [name for name in ("control plane", "web", "jobs") if f"{name} will roll" in notes] == rolling


def test_a_patch_that_reads_a_rotated_name_rotates_its_target():
    reads = "{op: add, path: /spec/template/spec/preKubeadmCommands/-, valueFrom: {variable: builtin.machineDeployment.infrastructureRef.name}}"  # noqa: E501
    selector, version = "{machineDeploymentClass: {names: [general]}}", "bootstrap.cluster.x-k8s.io/v1beta2"
    old = edited(KUBEADM, patch("name", "KubeadmConfigTemplate", selector, reads, api_version=version))
    plan = planned(old, ("valueFrom: {variable: size}", "value: big"))
    assert plan.cluster["action"] == "update"
    assert "web will roll, for a new KubeadmConfigTemplate and a new AzureMachineTemplate" in plan.notes


def test_an_upgrade_in_steps_is_judged_by_its_last():
    old = edited(KUBEADM, ("\n  patches:", "\n  kubernetesVersions: [v1.33.2, v1.34.1, v1.35.0]\n  patches:"))
    plan = planned(old, ("version: v1.33.2", "version: v1.35.0"))
    assert (plan.cluster["action"], plan.said()) == ("update", "")


@pytest.mark.parametrize("files", [AKS, without(AKS, "class.yaml")], ids=["with the class", "without"])
@pytest.mark.parametrize("edit", [(APPS, ""), ("name: apps, replicas", "name: shop, replicas")])
def test_a_dropped_or_renamed_worker_blocks_as_a_deletion(files, edit):
    cluster = planned(files, edit).cluster
    assert (cluster["action"], cluster["blocks"]) == ("update", True)
    assert cluster["loses"] == "the machines of machine pool apps"


def test_a_worker_cannot_move_to_a_class_of_another_kind():
    other = ("AzureManagedMachinePoolTemplate, name: user-1", "AzureMachinePoolTemplate, name: user-1")
    files = edited(
        AKS,
        other,
        ("AzureManagedMachinePoolTemplate\nmetadata: {name: user", "AzureMachinePoolTemplate\nmetadata: {name: user"),
    )
    plan = planned(files, ("{class: system, name: core", "{class: user-pool, name: core"))
    assert "cannot change the kind" in plan.said()
    assert plan.cluster["action"] == "reject"


def test_two_pools_with_one_azure_name():
    plan = planned(AKS, (APPS, APPS + APPS.replace("apps", "more")))
    assert plan.fails
    assert "machine pool apps has this Azure name of a node pool too" in plan.said()


@pytest.mark.parametrize("edit", [LARGE, BROKEN, (APPS, "")])
def test_a_paused_cluster_gets_warnings(edit):
    plan = planned(edited(AKS, ("spec:\n  topology:", "spec:\n  paused: true\n  topology:")), edit)
    assert (plan.fails, plan.errors()) == (False, [])
    assert "once the pause ends" in plan.said()


def test_the_end_of_a_pause_says_what_was_not_checked():
    paused = edited(AKS, ("spec:\n  topology:", "spec:\n  paused: true\n  topology:"))
    plan = planned(paused, ("paused: true", "paused: false"))
    assert not plan.fails
    assert "changes merged during it now take effect" in plan.said()
    assert "the pause ends, so" not in planned(paused, LARGE).said()


def test_a_patch_that_fails_rejects_the_cluster_whose_manifest_is_the_same():
    plan = planned(AKS, BROKEN, flags=FORCE)
    assert (plan.cluster["action"], plan.cluster["outcome"]["result"]) == ("reject", "ignored")
    assert "maxPods" in line_of(plan.errors()[0])


def test_a_failure_from_before_does_not_block_another_change_of_the_class():
    assert not planned(edited(AKS, BROKEN), NEW_DEFAULT).fails


def test_mending_a_class_is_a_gap_that_fails_nothing():
    plan = Planned(edited(AKS, BROKEN), edited(AKS, LARGE), "--strict")
    assert "OLD does not expand" in plan.gaps[0]["reason"]
    assert plan.errors() == []


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (without(AKS, "class.yaml"), "ClusterClass fleet/aks is not in the input"),
        (without(AKS, "templates.yaml"), "AzureManagedClusterTemplate fleet/infra is not in the input"),
        (edited(AKS, EXTERNAL), "comes from a runtime extension"),
        (edited(AKS, ("{variable: size}", "{template: '{{ randInt 1 9 }}'}")), "cannot be known"),
        (
            edited(
                AKS, (f"{INFRASTRUCTURE}\nkind: AzureManagedClusterT", f"{INFRASTRUCTURE}0\nkind: AzureManagedClusterT")
            ),
            "convert",
        ),
    ],
)
def test_what_cannot_be_known_is_a_gap_if_an_input_changed(files, reason):
    plan = planned(files, LARGE)
    assert (plan.fails, plan.errors()) == (False, [])
    assert reason in plan.gaps[0]["reason"]
    assert planned(files, LARGE, flags=["--strict"]).fails
    assert planned(files, ("clientID: a", "clientID: c")).gaps == []


def test_a_value_that_is_not_substituted_is_not_judged():
    plan = planned(edited(AKS, given("size", "'${SIZE}'")), ("${SIZE}", "${NODE_SIZE}"))
    assert plan.errors() == []


def test_a_class_names_the_clusters_that_only_the_cluster_has():
    def manifests(files):
        return manifests_of(read_documents(files["class.yaml"].encode(), "class.yaml"))

    stored = ObjectSet(document.value for document in read_documents(AKS["cluster.yaml"].encode(), "stored"))
    target = Target(old=manifests(AKS), new=manifests(edited(AKS, MAX_PODS)), cluster=stored)
    (change,) = make_plan(Inputs([target]), PlanOptions()).changes
    assert "such as Cluster fleet/otter" in change.verdict.warnings[0].message


def fleet_of(count):
    clusters = (AKS["cluster.yaml"].replace("otter", f"otter-{number}") for number in range(count))
    return {**AKS, "cluster.yaml": "---\n".join(clusters)}


@pytest.mark.parametrize("output", ["text", "markdown", "github"])
@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (MAX_PODS, "cannot be set after creation"),
        (BROKEN, "patch pools fails"),
        (declared("owner", "{type: string}", required=True), "requires the variable owner"),
    ],
)
def test_one_cause_in_forty_clusters_is_printed_once(edit, words, output):
    text = run("plan", "old", "new", "-o", output, old=fleet_of(40), new=edited(fleet_of(40), edit)).stdout
    assert text.count(words) == 1
    assert "39 more Clusters" in text
    assert "Blocked by 40 objects" in text


def test_one_gap_in_forty_clusters_is_printed_once():
    text = run("plan", "old", "new", old=fleet_of(40), new=edited(fleet_of(40), EXTERNAL)).stdout
    assert text.count("runtime extension") == 1
    assert "40 clusters changed and were NOT checked" in text


def test_a_variable_that_reaches_a_sensitive_field_is_hidden(tmp_path):
    (tmp_path / "policy.yaml").write_text(
        "apiVersion: fieldlock.dev/v1alpha1\nkind: Policy\nmetadata: {name: own}\nspec:\n"
        "  match: {group: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool}\n  sensitive: [spec.sku]\n"
    )
    old = edited(AKS, given("size", "hunter2-first"))
    plan = planned(old, ("hunter2-first", "hunter2-second"), flags=["--diff", "--policy=policy.yaml"])
    assert "spec.sku" in plan.said()
    assert "hunter2" not in plan.text
    assert "hunter2" not in run("render", "new", "--policy=policy.yaml").output


def test_a_failing_template_does_not_quote_a_variable():
    plan = planned(AKS, given("size", "hunter2"), ("{variable: size}", "{template: '{{ fail .size }}'}"))
    assert "patch pools fails" in plan.said()
    assert "hunter2" not in plan.text


def test_a_typo_in_an_enum_is_reported_once():
    plan = planned(AKS, ("{mode: User,", "{mode: user,"))
    assert [len(change["findings"]) for change in plan.changes if change["findings"]] == [1, 1]


def test_a_changed_template_of_a_class_without_clusters_is_not_passed_in_silence():
    plan = planned(without(KUBEADM, "cluster.yaml"), ("[date]", "[uptime]"))
    assert "no Cluster in the input uses ClusterClass fleet/vms" in plan.said("KubeadmConfigTemplate")
    assert planned(KUBEADM, ("[date]", "[uptime]")).said("KubeadmConfigTemplate") == ""


@pytest.mark.parametrize(("is_delivered", "action"), [(False, "reject"), (True, "update")])
def test_a_cluster_uses_the_class_of_another_target_unless_that_is_another_cluster(is_delivered, action):
    def target(name, *files):
        def side(texts):
            documents = (each for file in files for each in read_documents(texts[file].encode(), file))
            chain = (ObjectId("kustomize.toolkit.fluxcd.io", "Kustomization", "flux-system", name),) * is_delivered
            return [replace(each, delivered_by=chain) for each in manifests_of(list(documents))]

        return Target(name=name, old=side(AKS), new=side(edited(AKS, given("size", "large"))))

    targets = [target("classes", "class.yaml", "templates.yaml"), target("otter", "cluster.yaml")]
    plan = make_plan(Inputs(targets), PlanOptions())
    assert [each.verdict.action for each in plan.changes if each.id.kind == "Cluster"] == [action]
    assert len(plan.gaps) == is_delivered
