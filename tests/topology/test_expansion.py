"""What a topology generates, seen through `render`."""

import json
import subprocess
import sys

import pytest

from tests.topology.fleets import (
    AKS,
    BOOTSTRAP,
    KUBEADM,
    declared,
    edited,
    generated,
    given,
    operation,
    patch,
    planned,
    ref,
    run,
    template,
    without,
)

POOL = "AzureManagedMachinePool"
APPS, CORE = ("machine pool apps", POOL), ("machine pool core", POOL)
WEB, PLANE = ("machine deployment web", "MachineDeployment"), ("the control plane", "KubeadmControlPlane")
SETTING = declared("it", "{x-kubernetes-preserve-unknown-fields: true}")
KUBEADM_V2 = "controlplane.cluster.x-k8s.io/v1beta2"


def from_template(text, path="probe"):
    return operation(f"{{op: add, path: /spec/template/spec/{path}, valueFrom: {{template: {json.dumps(text)}}}}}")


def failure(*edits):
    result = run("render", "new", new=edited(AKS, *edits))
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr


def test_pools_get_instances_and_a_machine_pool():
    objects = generated(AKS)
    assert [(kind, obj["metadata"]["name"]) for (_, kind), obj in objects.items()][:5] == [
        ("AzureManagedCluster", "otter-xxxxx"),
        ("AzureManagedControlPlane", "otter-xxxxx"),
        ("MachinePool", "otter-core-xxxxx"),
        ("KubeadmConfig", "otter-core-xxxxx"),
        (POOL, "otter-core-xxxxx"),
    ]
    for obj in objects.values():
        assert obj["metadata"]["namespace"] == "fleet"
        assert obj["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"] == "otter"
        assert obj["metadata"]["labels"]["topology.cluster.x-k8s.io/owned"] == ""
    pool = objects["machine pool apps", "MachinePool"]["spec"]
    assert (pool["clusterName"], pool["replicas"], pool["template"]["spec"]["version"]) == ("otter", 3, "v1.33.2")
    assert pool["template"]["spec"]["infrastructureRef"]["name"] == "otter-apps-xxxxx"
    assert (objects[CORE]["spec"]["sku"], objects[APPS]["spec"]["sku"]) == ("tiny", "small")


def test_deployments_and_control_plane_machines_get_copies():
    objects = generated(KUBEADM, ("version: v1.33.2", "version: 1.33.2"))
    machines = {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AzureMachineTemplate", "name": "heron-xxxxx"}
    plane = objects[PLANE]["spec"]
    assert (plane["version"], plane["replicas"]) == ("v1.33.2", 3)
    assert plane["machineTemplate"]["spec"]["infrastructureRef"] == machines
    assert objects[WEB]["spec"]["template"]["spec"]["infrastructureRef"] == {**machines, "name": "heron-web-xxxxx"}
    assert objects[WEB[0], "AzureMachineTemplate"]["spec"]["template"]["spec"]["vmSize"] == "small"
    assert "replicas" not in objects["machine deployment jobs", "MachineDeployment"]["spec"]


def test_no_patch_overrides_what_the_topology_sets():
    operations = (f"{{op: add, path: /spec/template/spec/{key}, value: 9}}" for key in ("version", "replicas"))
    edit = patch("p", "KubeadmControlPlaneTemplate", "{controlPlane: true}", *operations, api_version=KUBEADM_V2)
    assert [generated(KUBEADM, edit)[PLANE]["spec"][key] for key in ("version", "replicas")] == ["v1.33.2", 3]
    assert generated(KUBEADM, edit, ("{replicas: 3}", "{}"))[PLANE]["spec"]["replicas"] == 9


def test_the_topology_wins_over_the_class_in_metadata_and_settings():
    of_class = "- class: general\n      metadata: {labels: {a: class, b: class}}\n      failureDomain: '1'\n"
    timeout = "      deletion: {nodeDrainTimeoutSeconds: 5}\n"
    own = "name: web, failureDomain: '2', metadata: {labels: {a: own}},"
    web = generated(KUBEADM, ("- class: general\n", of_class + timeout), ("name: web,", own))[WEB]
    assert [web["metadata"]["labels"][key] for key in "ab"] == ["own", "class"]
    machine = web["spec"]["template"]["spec"]
    assert (machine["failureDomain"], machine["deletion"]) == ("2", {"nodeDrainTimeoutSeconds": 5})


def test_naming_templates_in_both_versions():
    naming = "{template: 'p-{{ .machinePool.topologyName }}-{{ .random }}'}"
    objects = generated(
        AKS,
        ("- class: system\n", f"- class: system\n      namingStrategy: {naming}\n"),
        ("\n  workers:", "\n  infrastructureNamingStrategy: {template: '{{ .cluster.name }}'}\n  workers:"),
    )
    assert objects[CORE[0], "MachinePool"]["metadata"]["name"] == "p-core-xxxxx"
    assert objects["the infrastructure", "AzureManagedCluster"]["metadata"]["name"] == "otter"
    edit = ("  controlPlane:\n", "  controlPlane:\n    naming: {template: '{{ .cluster.name }}-cp'}\n")
    assert generated(KUBEADM, edit)[PLANE]["metadata"]["name"] == "heron-cp"


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        (AKS, ("class: aks\n", "class: aks\n    classNamespace: fleet\n")),
        (KUBEADM, ("classRef: {name: vms}", "classRef: {name: vms, namespace: fleet}")),
    ],
)
def test_the_class_can_be_in_another_namespace(files, edit):
    moved = {**files, "cluster.yaml": files["cluster.yaml"].replace("namespace: fleet", "namespace: team")}
    assert {obj["metadata"]["namespace"] for obj in generated(moved, edit).values()} == {"team"}


def test_defaults_and_overrides():
    schema = "{type: object, default: {}, properties: {a: {type: string, default: one}, b: {type: string}}}"
    edits = (
        declared("it", schema),
        ("names: [user-pool]", "names: ['*']"),
        operation("{op: add, path: /spec/template/spec/probe, valueFrom: {variable: it}}"),
    )
    assert generated(AKS, *edits)[APPS]["spec"]["probe"] == {"a": "one"}
    override = ("name: apps, replicas: 3", "name: apps, variables: {overrides: [{name: it, value: {}}]}")
    objects = generated(AKS, *edits, given("it", "{a: two, b: three}"), override)
    assert [objects[key]["spec"]["probe"] for key in (CORE, APPS)] == [{"a": "two", "b": "three"}, {"a": "one"}]


def test_the_builtin_variables():
    network = ("spec:\n  topology:", "spec:\n  clusterNetwork: {pods: {cidrBlocks: [10.0.0.0/16]}}\n  topology:")
    builtin = generated(AKS, network, from_template("{{ toJson .builtin }}"))[APPS]["spec"]["probe"]
    labels = {"cluster.x-k8s.io/cluster-name": "otter", "topology.cluster.x-k8s.io/owned": ""}
    name = {"name": "otter-apps-xxxxx"}
    assert builtin == {
        "cluster": {
            "name": "otter",
            "namespace": "fleet",
            "uid": "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx",
            "metadata": {"labels": labels},
            "topology": {
                "version": "v1.33.2",
                "class": "aks",
                "classNamespace": "fleet",
                "classRef": {"name": "aks", "namespace": "fleet"},
            },
            "network": {"pods": ["10.0.0.0/16"]},
        },
        "machinePool": {
            **name,
            "topologyName": "apps",
            "class": "user-pool",
            "version": "v1.33.2",
            "replicas": 3,
            "metadata": {"labels": {**labels, "topology.cluster.x-k8s.io/pool-name": "apps"}},
            "bootstrap": {"configRef": name},
            "infrastructureRef": name,
        },
    }


def test_a_control_plane_selector_takes_its_machine_template_too():
    probe = "{op: add, path: /spec/template/spec/probe, valueFrom: {variable: builtin.controlPlane}}"
    objects = generated(KUBEADM, patch("p", "AzureMachineTemplate", "{controlPlane: true}", probe))
    own = objects[PLANE[0], "AzureMachineTemplate"]["spec"]["template"]["spec"]["probe"]
    assert (own["name"], own["replicas"], own["version"]) == ("heron-xxxxx", 3, "v1.33.2")
    assert own["machineTemplate"] == {"infrastructureRef": {"name": "heron-xxxxx"}}
    assert "probe" not in objects[WEB[0], "AzureMachineTemplate"]["spec"]["template"]["spec"]


@pytest.mark.parametrize(
    ("names", "sizes"),
    [("'*'", "small small"), ("'user-*'", "tiny small"), ("'*tem'", "small tiny"), ("user", "tiny tiny")],
)
def test_worker_classes_are_selected_by_pattern(names, sizes):
    objects = generated(AKS, ("names: [user-pool]", f"names: [{names}]"))
    assert [objects[key]["spec"]["sku"] for key in (CORE, APPS)] == sizes.split()


def test_a_selector_needs_the_exact_api_version():
    edit = (
        "        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1",
        "        apiVersion: infrastructure.cluster.x-k8s.io/v1",
    )
    assert generated(AKS, edit)[APPS]["spec"]["sku"] == "tiny"


@pytest.mark.parametrize(
    ("condition", "is_on"),
    [
        ("true", True),
        (" yes\n", True),
        ('"true"', False),
        ("1", False),
        ("{{ .missing }}", False),
        ('{{ eq .builtin.machinePool.topologyName "apps" }}', True),
    ],
)
def test_only_true_enables_a_patch(condition, is_on):
    edit = ("  - name: pools\n", f"  - name: pools\n    enabledIf: {json.dumps(condition)}\n")
    assert generated(AKS, edit)[APPS]["spec"]["sku"] == ("small" if is_on else "tiny")


def test_operations_run_in_order():
    steps = [
        "{op: add, path: /spec/template/spec/probe, value: {a/b: 1, c~d: 2, list: [b]}}",
        "{op: add, path: /spec/template/spec/probe/list/0, value: a}",
        "{op: add, path: /spec/template/spec/probe/list/-, valueFrom: {variable: 'it.a[1].b'}}",
        "{op: remove, path: /spec/template/spec/probe/a~1b}",
        "{op: replace, path: /spec/template/spec/probe/c~0d, value: false}",
        "{op: add, path: /spec/template/metadata/labels/team, valueFrom: {variable: team}}",
    ]
    pool = generated(AKS, SETTING, given("it", "{a: [0, {b: c}]}"), *map(operation, steps))[APPS]
    assert pool["spec"]["probe"] == {"c~d": False, "list": ["a", "b", "c"]}
    assert pool["metadata"]["labels"]["team"] == "shop"


def test_a_patch_sees_the_defaults_of_the_stored_template():
    edit = operation("{op: replace, path: /spec/template/spec/scaleDownMode, value: Deallocate}")
    assert generated(AKS, edit)[APPS]["spec"]["scaleDownMode"] == "Deallocate"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("yes", True),
        ("1.30", 1.3),
        ('"{{ .it.n }}"', "1e+06"),
        ("{{ .it.n }}", 1000000),
        ("{{ .it.none.deeper }}", "<no value>"),
        ('"{{ .it.list }}"', "[a b]"),
        ("{{ range $key, $_ := .it }}{{ $key }} {{ end }}", "list n"),
    ],
)
def test_a_template_is_rendered_and_read_as_yaml(text, value):
    edits = SETTING, given("it", "{'n': 1000000, list: [a, b]}"), from_template(text)
    assert generated(AKS, *edits)[APPS]["spec"]["probe"] == value


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (operation("{op: add, path: /spec/template/spec/a/b, value: 1}"), "nothing at /spec/template/spec/a"),
        (operation("{op: replace, path: /spec/template/spec/maxPods, value: 1}"), "cannot replace"),
        (operation("{op: remove, path: /spec/template/spec/maxPods}"), "cannot remove"),
        (operation("{op: add, path: /spec/template/spec/a, valueFrom: {variable: team.lead}}"), "team.lead is not set"),
        (from_template("{{ lower .missing }}"), "patch pools fails"),
        (from_template("{{ eq .builtin.machinePool.replicas 3 }}"), "patch pools fails"),
        (from_template("a: b: c"), "is not YAML"),
        (from_template("{{ randInt 1 9 }}"), "cannot be known"),
    ],
)
def test_render_fails_with_the_line_of_the_operation(edit, cause):
    said = failure(edit)
    assert cause in said
    assert said.startswith(f"new/class.yaml:{AKS['class.yaml'].count(chr(10)) + 1}: error: Cluster fleet/otter")


def test_render_fails_without_the_class():
    result = run("render", "new", new=without(AKS, "class.yaml"))
    assert result.exit_code == 1
    assert "ClusterClass fleet/aks is not in the input" in result.stderr


def test_render_names_the_source_of_each_patched_line():
    group = "[{apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: rg}}]"
    edit = f"{{op: add, path: /spec/template/spec/resources, value: {group}}}"
    files = edited(
        AKS,
        ("AzureManagedClusterTemplate", "AzureASOManagedClusterTemplate"),
        patch("group", "AzureASOManagedClusterTemplate", "{infrastructureCluster: true}", edit),
        given("size", "large"),
    )
    text = run("render", "new", new=files).stdout
    assert "  sku: large  # from the variable size, through patch pools (new/cluster.yaml:10)\n" in text
    assert "  version: v1.33.2  # from the topology (new/cluster.yaml:7)\n" in text
    assert "  resources:  # from patch group (new/class.yaml:33)\n" in text


def test_a_cluster_without_a_topology_loads_neither_the_expansion_nor_the_template_engine(tmp_path):
    cluster = AKS["cluster.yaml"].partition("  topology:")[0] + "  infrastructureRef: {kind: A, name: a}\n"
    (tmp_path / "cluster.yaml").write_text(cluster)
    command = [sys.executable, "-X", "importtime", "-m", "fieldlock", "plan", "cluster.yaml", "cluster.yaml"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "fieldlock.plan.fleet" in imports
    assert "fieldlock.topology" not in imports
    assert "gotpl" not in imports


def test_a_patch_can_replace_an_empty_value_that_the_webhook_stores():
    objects = generated(AKS, ("name: apps, sku: tiny", "name: apps"))
    assert objects["machine pool apps", "AzureManagedMachinePool"]["spec"]["sku"] == "small"


@pytest.mark.parametrize(("config", "applies"), [("{clusterConfiguration: {}}", True), ("{}", False)])
def test_a_patch_can_add_to_an_empty_struct_only_if_its_parent_is_stored(config, applies):
    path = "/spec/template/spec/clusterConfiguration/scheduler/extraArgs"
    arguments = patch(
        "arguments",
        "KubeadmConfigTemplate",
        "{machinePoolClass: {names: [system]}}",
        f"{{op: add, path: {path}, value: {{v: '2'}}}}",
        api_version=BOOTSTRAP,
    )
    files = edited(AKS, (template("KubeadmConfigTemplate", "join", api_version=BOOTSTRAP), ""))
    files["bootstrap.yaml"] = template("KubeadmConfigTemplate", "join", config, BOOTSTRAP)
    assert planned(files, arguments).cluster["action"] == ("update" if applies else "reject")


def test_a_patch_can_replace_a_default_of_the_crd_inside_an_empty_struct():
    aws = "infrastructure.cluster.x-k8s.io/v1beta2"
    files = {**KUBEADM, "aws.yaml": template("AWSClusterTemplate", "infra", api_version=aws)}
    zones = "{op: replace, path: /spec/template/spec/network/vpc/availabilityZoneUsageLimit, value: 1}"
    objects = generated(
        files,
        (ref("AzureClusterTemplate", "infra"), ref("AWSClusterTemplate", "infra", aws)),
        patch("zones", "AWSClusterTemplate", "{infrastructureCluster: true}", zones, api_version=aws),
    )
    assert objects["the infrastructure", "AWSCluster"]["spec"]["network"]["vpc"]["availabilityZoneUsageLimit"] == 1
