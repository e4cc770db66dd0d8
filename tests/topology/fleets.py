"""A ClusterClass with its templates and a Cluster, as YAML that a test edits, and a way to plan the edit."""

import json
from pathlib import Path

from click.testing import CliRunner

from fieldlock.cli.main import fieldlock

INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io/v1beta1"


def template(kind, name, spec="{}", api_version=INFRASTRUCTURE):
    head = f"---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: fleet}}\n"
    return f"{head}spec:\n  template:\n    spec: {spec}\n"


def ref(kind, name, api_version=INFRASTRUCTURE):
    return f"{{apiVersion: {api_version}, kind: {kind}, name: {name}}}"


BOOTSTRAP = "bootstrap.cluster.x-k8s.io/v1beta1"
JOIN = ref("KubeadmConfigTemplate", "join", BOOTSTRAP)
AKS = {
    "cluster.yaml": """\
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: otter, namespace: fleet}
spec:
  topology:
    class: aks
    version: v1.33.2
    variables:
    - {name: team, value: shop}
    workers:
      machinePools:
      - {class: system, name: core, replicas: 2}
      - {class: user-pool, name: apps, replicas: 3}
""",
    "class.yaml": f"""\
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {{name: aks, namespace: fleet}}
spec:
  infrastructure: {{ref: {ref("AzureManagedClusterTemplate", "infra")}}}
  controlPlane: {{ref: {ref("AzureManagedControlPlaneTemplate", "plane")}}}
  workers:
    machinePools:
    - class: system
      template:
        bootstrap: {{ref: {JOIN}}}
        infrastructure: {{ref: {ref("AzureManagedMachinePoolTemplate", "system-1")}}}
    - class: user-pool
      template:
        bootstrap: {{ref: {JOIN}}}
        infrastructure: {{ref: {ref("AzureManagedMachinePoolTemplate", "user-1")}}}
  variables:
  - {{name: team, required: true, schema: {{openAPIV3Schema: {{type: string}}}}}}
  - {{name: size, required: false, schema: {{openAPIV3Schema: {{type: string, default: small}}}}}}
  patches:
  - name: pools
    definitions:
    - selector:
        apiVersion: {INFRASTRUCTURE}
        kind: AzureManagedMachinePoolTemplate
        matchResources: {{machinePoolClass: {{names: [user-pool]}}}}
      jsonPatches:
      - {{op: replace, path: /spec/template/spec/sku, valueFrom: {{variable: size}}}}
""",
    "templates.yaml": template("AzureManagedClusterTemplate", "infra")
    + template(
        "AzureManagedControlPlaneTemplate",
        "plane",
        "{version: v1.30.0, location: westeurope, identityRef: {kind: AzureClusterIdentity, name: azure}}",
    )
    + template("AzureManagedMachinePoolTemplate", "system-1", "{mode: System, name: core, sku: tiny}")
    + template("AzureManagedMachinePoolTemplate", "user-1", "{mode: User, name: apps, sku: tiny}")
    + template("KubeadmConfigTemplate", "join", api_version=BOOTSTRAP),
    "identity.yaml": f"""\
apiVersion: {INFRASTRUCTURE}
kind: AzureClusterIdentity
metadata: {{name: azure, namespace: fleet}}
spec: {{type: WorkloadIdentity, clientID: a, tenantID: b}}
""",
}

_V2 = {group: f"{group}.cluster.x-k8s.io/v1beta2" for group in ("controlplane", "bootstrap")}
_MACHINE = "{vmSize: SIZE, sshPublicKey: '', osDisk: {osType: Linux}}"
KUBEADM = {
    "cluster.yaml": """\
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: heron, namespace: fleet}
spec:
  topology:
    classRef: {name: vms}
    version: v1.33.2
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
      - {class: general, name: web, replicas: 2}
      - {class: general, name: jobs}
""",
    "class.yaml": f"""\
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {{name: vms, namespace: fleet}}
spec:
  infrastructure: {{templateRef: {ref("AzureClusterTemplate", "infra")}}}
  controlPlane:
    templateRef: {ref("KubeadmControlPlaneTemplate", "plane", _V2["controlplane"])}
    machineInfrastructure: {{templateRef: {ref("AzureMachineTemplate", "plane-1")}}}
  workers:
    machineDeployments:
    - class: general
      bootstrap: {{templateRef: {ref("KubeadmConfigTemplate", "join", _V2["bootstrap"])}}}
      infrastructure: {{templateRef: {ref("AzureMachineTemplate", "worker-1")}}}
  variables:
  - {{name: size, required: false, schema: {{openAPIV3Schema: {{type: string, default: small}}}}}}
  patches:
  - name: workers
    definitions:
    - selector:
        apiVersion: {INFRASTRUCTURE}
        kind: AzureMachineTemplate
        matchResources: {{machineDeploymentClass: {{names: [general]}}}}
      jsonPatches:
      - {{op: replace, path: /spec/template/spec/vmSize, valueFrom: {{variable: size}}}}
""",
    "templates.yaml": template(
        "AzureClusterTemplate",
        "infra",
        "{location: westeurope, identityRef: {kind: AzureClusterIdentity, name: azure}}",
    )
    + template(
        "KubeadmControlPlaneTemplate", "plane", "{kubeadmConfigSpec: {format: cloud-config}}", _V2["controlplane"]
    )
    + template("AzureMachineTemplate", "plane-1", _MACHINE.replace("SIZE", "medium"))
    + template("AzureMachineTemplate", "worker-1", _MACHINE.replace("SIZE", "tiny"))
    + template("KubeadmConfigTemplate", "join", "{preKubeadmCommands: [date]}", _V2["bootstrap"]),
}


def edited(files, *edits):
    """Each edit is a text and what takes its place, in every file. None as the first adds the second to the class."""
    for old, new in edits:
        if old is None:
            files = {**files, "class.yaml": files["class.yaml"] + new}
            continue
        assert any(old in text for text in files.values()), old
        files = {name: text.replace(old, new) for name, text in files.items()}
    return files


def without(files, *names):
    return {name: text for name, text in files.items() if name not in names}


def operation(text):
    """An edit that adds to the operations of the class's last patch."""
    return None, f"      - {text}\n"


def patch(name, kind, resources, *operations, api_version=INFRASTRUCTURE, enabled_if=None):
    condition = f"    enabledIf: {json.dumps(enabled_if)}\n" if enabled_if else ""
    selector = f"{{apiVersion: {api_version}, kind: {kind}, matchResources: {resources}}}"
    listed = "".join(f"      - {each}\n" for each in operations)
    return (
        None,
        f"  - name: {name}\n{condition}    definitions:\n    - selector: {selector}\n      jsonPatches:\n{listed}",
    )


def declared(name, schema, required=False):
    """An edit that declares a variable."""
    line = f"  - {{name: {name}, required: {json.dumps(required)}, schema: {{openAPIV3Schema: {schema}}}}}\n"
    return "\n  patches:\n", f"\n{line}  patches:\n"


def given(name, value):
    """An edit that gives the Cluster of AKS a variable."""
    return "\n    workers:\n", f"\n    - {{name: {name}, value: {value}}}\n    workers:\n"


def run(*arguments, **folders):
    """Runs the command in the current folder, after writing each folder's files."""
    for folder, files in folders.items():
        Path(folder).mkdir(exist_ok=True)
        for stale in Path(folder).iterdir():
            stale.unlink()
        for name, text in files.items():
            Path(folder, name).write_text(text)
    return CliRunner().invoke(fieldlock, arguments, catch_exceptions=False)


class Planned:
    def __init__(self, old, new, *flags):
        result = run("plan", "old", "new", "-o", "json", *flags, old=old, new=new)
        assert result.exit_code in (0, 1), result.output
        self.fails, self.text, plan = bool(result.exit_code), result.stdout, json.loads(result.stdout)
        self.changes, self.gaps = plan["changes"], plan["gaps"]

    def of(self, kind):
        return next(change for change in self.changes if change["kind"] == kind)

    @property
    def cluster(self):
        return self.of("Cluster")

    @property
    def notes(self):
        return " ".join(self.cluster["outcome"]["notes"])

    def errors(self, kind="Cluster"):
        return [finding for finding in self.of(kind)["findings"] if finding["severity"] == "error"]

    def said(self, kind="Cluster"):
        return "\n".join(f"{each['severity']} {each['path']}: {each['message']}" for each in self.of(kind)["findings"])


def planned(files, *edits, flags=()):
    return Planned(files, edited(files, *edits), *flags)


def line_of(finding):
    """The text of the line that a finding points to."""
    return Path(finding["file"]).read_text().split("\n")[finding["line"] - 1]


def generated(files, *edits):
    """What `render` generates, by part and kind."""
    result = run("render", "new", "-o", "json", new=edited(files, *edits))
    (topology,) = json.loads(result.stdout)["topologies"]
    assert topology["errors"] == []
    return {(each["part"], each["object"]["kind"]): each["object"] for each in topology["generated"]}
