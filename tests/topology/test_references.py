"""References that a change leaves dangling."""

import json

import pytest

from tests.topology.fleets import AKS, Planned, without

CORE, INFRASTRUCTURE = "cluster.x-k8s.io/v1beta2", "infrastructure.cluster.x-k8s.io/v1beta1"
CONTROL_PLANE = "controlplane.cluster.x-k8s.io/v1beta2"
MACHINES = {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "OtherMachineTemplate", "name": "used"}
OLD_STYLE = {"apiVersion": INFRASTRUCTURE, "kind": "OtherMachineTemplate", "name": "used"}
ROLE = {"identityRef": {"kind": "AWSClusterRoleIdentity", "name": "used"}}


def text(api_version, kind, name, spec=None, **metadata):
    obj = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "fleet", **metadata}}
    return json.dumps({**obj, "spec": spec or {}})


def dangling(plan):
    findings = ((change, finding) for change in plan.changes for finding in change["findings"])
    return [(change["kind"], each["severity"]) for change, each in findings if "dangling" in each["rule"]]


@pytest.mark.parametrize(
    ("api_version", "kind", "spec", "target"),
    [
        (CORE, "MachineDeployment", {"template": {"spec": {"infrastructureRef": MACHINES}}}, "OtherMachineTemplate"),
        (CORE, "MachineSet", {"template": {"spec": {"bootstrap": {"configRef": MACHINES}}}}, "OtherMachineTemplate"),
        (CORE, "MachinePool", {"template": {"spec": {"infrastructureRef": OLD_STYLE}}}, "OtherMachineTemplate"),
        (CORE, "Cluster", {"infrastructureRef": MACHINES}, "OtherMachineTemplate"),
        (CORE, "Cluster", {"controlPlaneRef": MACHINES}, "OtherMachineTemplate"),
        (
            CORE,
            "ClusterClass",
            {"workers": {"machinePools": [{"bootstrap": {"templateRef": OLD_STYLE}}]}},
            "OtherMachineTemplate",
        ),
        (
            CONTROL_PLANE,
            "OtherControlPlane",
            {"machineTemplate": {"infrastructureRef": OLD_STYLE}},
            "OtherMachineTemplate",
        ),
        (
            CONTROL_PLANE,
            "KubeadmControlPlane",
            {"machineTemplate": {"spec": {"infrastructureRef": MACHINES}}},
            "OtherMachineTemplate",
        ),
        (INFRASTRUCTURE, "AzureCluster", {"identityRef": {"name": "used"}}, "AzureClusterIdentity"),
        (INFRASTRUCTURE, "AWSCluster", ROLE, "AWSClusterRoleIdentity"),
        (CONTROL_PLANE, "AWSManagedControlPlane", ROLE, "AWSClusterRoleIdentity"),
    ],
)
def test_only_deleting_what_is_still_used_is_reported(api_version, kind, spec, target):
    user = {"user.json": text(api_version, kind, "user", spec)}
    both = {**user, "used.json": text(INFRASTRUCTURE, target, "used")}
    plan = Planned(both, user)
    assert (dangling(plan), plan.of(kind)["blocks"]) == ([(kind, "error")], True)

    other = {"other.json": text("v1", "ConfigMap", "used", None)}
    assert dangling(Planned({**user, **other}, user)) == [], "it was never in the input"
    assert dangling(Planned({**both, **other}, other)) == [], "it goes with its user"
    renamed = {name: text.replace('"used"', '"next"') for name, text in both.items()}
    assert dangling(Planned(both, renamed)) == []


def test_a_namesake_in_another_namespace_is_not_what_is_referred_to():
    user = {"user.json": text(INFRASTRUCTURE, "AzureCluster", "user", {"identityRef": {"name": "used"}})}
    elsewhere = {"used.json": text(INFRASTRUCTURE, "AzureClusterIdentity", "used", namespace="shared")}
    assert dangling(Planned(user | elsewhere, user)) == []
    user = {"user.json": user["user.json"].replace('"used"', '"used", "namespace": "shared"')}
    assert dangling(Planned(user | elsewhere, user)) == [("AzureCluster", "error")]


def test_what_is_not_pruned_is_still_there():
    user = {"user.json": text(CORE, "Cluster", "user", {"infrastructureRef": MACHINES})}
    kept = text(
        INFRASTRUCTURE, "OtherMachineTemplate", "used", annotations={"kustomize.toolkit.fluxcd.io/prune": "disabled"}
    )
    assert dangling(Planned({**user, "used.json": kept}, user, "--applier=flux")) == []


def test_a_deleted_secret_is_a_warning_since_an_operator_may_write_it():
    user = {"user.json": text(INFRASTRUCTURE, "GCPCluster", "user", {"credentialsRef": {"name": "used"}})}
    assert dangling(Planned({**user, "used.json": text("v1", "Secret", "used")}, user)) == [("GCPCluster", "warning")]


def test_the_identity_of_a_generated_object_is_reported_on_its_cluster():
    plan = Planned(AKS, without(AKS, "identity.yaml"))
    assert (dangling(plan), plan.cluster["blocks"]) == ([("Cluster", "error")], True)
