import pytest

from fieldlock.model.errors import Location
from fieldlock.model.findings import Action
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.targets import Target
from oracle.planner import Planner
from tests.objects import AZURE, CLUSTER_LABEL, aks_control_plane, aks_pool, capi_cluster, make
from tests.policy.support import error_paths, warning_paths

plan = Planner().plan_pair
AAD = {"managed": True, "adminGroupObjectIDs": ["a"]}
PINNED = {"autoUpgradeMinorVersion": False}
LABELLED = {"labels": {CLUSTER_LABEL: "demo"}}


def extension(**more):
    return {"extensions": [{"name": "flux", "extensionType": "microsoft.flux", **more}]}


def fleet(**more):
    return {"fleetsMember": {"managerName": "m", "managerResourceGroup": "g", **more}}


def as_template(obj):
    return {**obj, "kind": obj["kind"] + "Template", "spec": {"template": {"spec": obj["spec"]}}}


# Old and new spec, the path that is refused (None if nothing is), and whether the template has the rule too.
CONTROL_PLANE = [
    ({}, {"subscriptionID": ""}, None, True),
    ({}, {"location": "WestEurope"}, "location", True),
    ({}, {"resourceGroupName": "other"}, "resourceGroupName", False),
    ({}, {"azureEnvironment": "AzurePublicCloud"}, "azureEnvironment", False),
    ({}, {"networkDataplane": "azure"}, "networkDataplane", True),
    ({}, {"outboundType": "loadBalancer"}, "outboundType", True),
    ({"httpProxyConfig": {}}, {"httpProxyConfig": {"noProxy": []}}, "httpProxyConfig.noProxy", False),
    ({}, {"dnsPrefix": "other"}, "dnsPrefix", False),
    (
        {},
        {
            "virtualNetwork": {
                "name": "demo",
                "subnet": {"name": "demo", "serviceEndpoints": [{"service": "Microsoft.Sql"}]},
            }
        },
        None,
        True,
    ),
    ({}, {"virtualNetwork": {"cidrBlock": "10.128.0.0/9"}}, "virtualNetwork.cidrBlock", True),
    ({}, {"virtualNetwork": {"subnet": {"cidrBlock": "10.1.0.0/16"}}}, "virtualNetwork.subnet.cidrBlock", True),
    ({}, {"apiServerAccessProfile": {}}, None, True),
    ({"version": "v1.33.0_a"}, {"version": "v1.32.0_b"}, None, True),
    ({}, {"networkPluginMode": "overlay"}, None, True),
    (
        {"networkPolicy": "azure"},
        {"networkPolicy": "azure", "networkPluginMode": "overlay"},
        "networkPluginMode",
        False,
    ),
    ({"aadProfile": AAD | {"managed": False}}, {"aadProfile": AAD}, None, True),
    ({"aadProfile": AAD}, {"aadProfile": AAD | {"managed": False}}, "aadProfile.managed", True),
    ({}, {"aadProfile": AAD | {"adminGroupObjectIDs": []}}, None, True),
    ({"aadProfile": AAD}, {"aadProfile": AAD | {"adminGroupObjectIDs": []}}, "aadProfile.adminGroupObjectIDs", True),
    ({}, {"disableLocalAccounts": False}, "disableLocalAccounts", False),
    (
        {"autoUpgradeProfile": {"upgradeChannel": "patch"}},
        {},
        "autoUpgradeProfile.upgradeChannel",
        False,
    ),
    ({"version": "1.32.4"}, {"version": "v1.32.4+build"}, None, True),
    ({}, {"version": "v1.1.0"}, "version", True),
    (fleet(name="a"), {}, None, False),
    (fleet(name="a"), fleet(), "fleetsMember.name", False),
    (fleet(name=""), fleet(name="a"), None, False),
    ({"metadata": LABELLED, **fleet()}, {"metadata": LABELLED, **fleet(name="demo")}, None, False),
    ({"metadata": LABELLED, **fleet()}, {"metadata": LABELLED, **fleet(name="a")}, "fleetsMember.name", False),
    ({"securityProfile": {"imageCleaner": {"enabled": False}}}, {}, "securityProfile.imageCleaner", True),
    (extension(version="1", **PINNED), extension(version="2", **PINNED), "extensions[0].version", True),
    (extension(), extension(plan={"product": "p"}), None, True),
    (extension(plan={"product": "p"}), extension(plan={"product": "p", "version": ""}), None, True),
    (extension(plan={"name": "n"}), extension(plan={"name": "n", "version": "1"}), "extensions[0].plan.version", True),
    (extension(), extension(scope={"scopeType": "Cluster", "releaseNamespace": "a"}), "extensions[0].scope", True),
    (extension(identity="SystemAssigned"), {}, None, True),
]
POOL = [
    ({}, {"sku": "other"}, "sku", True),
    ({}, {"scaleSetPriority": "Regular"}, "scaleSetPriority", True),
    ({}, {"enableUltraSSD": False}, "enableUltraSSD", True),
    ({}, {"kubeletDiskType": "OS"}, "kubeletDiskType", True),
    ({}, {"kubeletConfig": {}}, "kubeletConfig", True),
    ({"subnetName": ""}, {"subnetName": "ab"}, "subnetName", True),
    ({"enableFIPS": False}, {}, "enableFIPS", True),
    ({"enableEncryptionAtHost": False}, {}, "enableEncryptionAtHost", False),
    ({"availabilityZones": ["1", "1", "2"]}, {"availabilityZones": ["1", "2", "2"]}, "availabilityZones", True),
    ({}, {"nodeLabels": {"kubernetes.azure.com/x": "y"}}, "nodeLabels", True),
    ({}, {"nodeLabels": {"team": "a"}, "taints": [{"key": "k"}], "scaleDownMode": "Deallocate"}, None, True),
]


@pytest.mark.parametrize(
    ("build", "old", "new", "path", "in_template"),
    [(aks_control_plane, *row) for row in CONTROL_PLANE] + [(aks_pool, *row) for row in POOL],
)
def test_rules_of_both_kinds_and_their_templates(build, old, new, path, in_template):
    old, new = build(**old), build(**new)
    assert error_paths(plan(old, new)) == ([f"spec.{path}"] if path else [])
    of_template = error_paths(plan(as_template(old), as_template(new)))
    assert of_template == ([f"spec.template.spec.{path}"] if path and in_template else [])


@pytest.mark.parametrize(
    ("version", "action"), [("v1.32.4", Action.UPDATE), ("1.32.6", Action.REJECT), ("1.32.7", Action.UPDATE)]
)
def test_a_changed_version_may_not_be_below_the_automatic_upgrade(version, action):
    old = {**aks_control_plane(), "status": {"autoUpgradeVersion": "v1.32.7"}}
    assert plan(old, aks_control_plane(version=version, additionalTags={"a": "b"})).action is action


def test_an_empty_ssh_key_warns_even_unchanged():
    verdict = plan(aks_control_plane(sshPublicKey=""), aks_control_plane(sshPublicKey=""))
    assert (verdict.action, warning_paths(verdict)) == (Action.UNCHANGED, ["spec.sshPublicKey"])


def test_a_key_in_place_of_the_random_one_cannot_be_judged():
    verdict = plan(aks_control_plane(sshPublicKey=""), aks_control_plane(sshPublicKey="a2V5"))
    assert (verdict.action, warning_paths(verdict)) == (Action.UPDATE, ["spec.sshPublicKey"])
    assert plan(aks_control_plane(sshPublicKey=""), aks_control_plane()).action is Action.REJECT


def test_a_misspelt_value_is_invalid():
    assert plan(aks_control_plane(), aks_control_plane(networkPlugin="kubnet")).action is Action.INVALID


def pool(name, mode, **metadata):
    return aks_pool(name=name, mode=mode, metadata=LABELLED | metadata)


def machine_pool(name):
    reference = {"apiVersion": AZURE, "kind": "AzureManagedMachinePool", "name": name}
    template = {"spec": {"infrastructureRef": reference}}
    return make("cluster.x-k8s.io/v1beta1", "MachinePool", name, clusterName="demo", template=template)


def actions(old, new):
    old, new = ([Manifest(obj, FixedOrigin(Location("x"))) for obj in side] for side in (old, new))
    changes = Planner().plan(Target(old=old, new=new))
    return {change.id.name: change.verdict.action for change in changes if change.id.kind == "AzureManagedMachinePool"}


def test_a_pool_without_the_label_is_tied_to_its_cluster_by_its_machine_pool():
    context = [capi_cluster(), machine_pool("a"), machine_pool("b")]
    old, new = aks_pool(name="a", mode="System"), aks_pool(name="a", mode="User")
    assert plan(old, new, [*context, aks_pool(name="b")]).action is Action.REJECT
    assert plan(old, new, [*context, aks_pool(name="b", mode="System")]).action is Action.UPDATE


def test_two_system_pools_cannot_vouch_for_each_other():
    old, new = ([capi_cluster(), pool("a", mode), pool("b", mode)] for mode in ("System", "User"))
    assert actions(old, new) == {"a": Action.REJECT, "b": Action.REJECT}


def test_the_last_system_pool_goes_only_with_its_cluster_or_with_a_successor():
    old = [capi_cluster(), pool("a", "System")]
    assert actions(old, [capi_cluster()]) == {"a": Action.REJECT}
    assert actions(old, []) == {"a": Action.DELETE}
    assert actions(old, [capi_cluster(), pool("b", "System")]) == {"a": Action.DELETE, "b": Action.CREATE}


def test_a_terminating_cluster_or_a_move_frees_the_last_system_pool():
    going = capi_cluster(metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})
    assert plan(pool("a", "System"), pool("a", "User"), [going]).action is Action.UPDATE
    moving = pool("a", "User", annotations={"clusterctl.cluster.x-k8s.io/delete-for-move": ""})
    assert plan(pool("a", "System"), moving, [capi_cluster()]).action is Action.UPDATE


def test_without_its_cluster_in_the_input_the_last_system_pool_is_a_warning():
    verdict = plan(pool("a", "System"), pool("a", "User"))
    assert (verdict.action, warning_paths(verdict)) == (Action.UPDATE, ["spec.mode"])


def test_local_accounts_still_need_the_profile_that_is_being_removed():
    old = aks_control_plane(aadProfile=AAD, disableLocalAccounts=True)
    new = aks_control_plane(disableLocalAccounts=True)
    assert error_paths(plan(old, new)) == ["spec.aadProfile", "spec.disableLocalAccounts"]


def test_a_plan_with_no_members_is_still_a_plan():
    old, emptied, spelt_out = (
        as_template(aks_control_plane(**extension(plan=members)))
        for members in ({"product": "p"}, {}, {"product": "p", "version": ""})
    )
    assert error_paths(plan(old, emptied)) == ["spec.template.spec.extensions[0].plan.product"]
    assert error_paths(plan(old, spelt_out)) == []


def test_a_template_may_leave_out_the_resource_group_that_its_crd_requires():
    template = as_template(aks_control_plane(resourceGroupName=None))
    schema = {"type": "object", "required": ["resourceGroupName"], "x-kubernetes-preserve-unknown-fields": True}
    for key in ("spec", "template", "spec"):
        schema = {"type": "object", "properties": {key: schema}}
    group = AZURE.partition("/")[0]
    crd = make(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        f"templates.{group}",
        group=group,
        scope="Namespaced",
        names={"kind": template["kind"], "plural": "templates"},
        versions=[{"name": "v1beta1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
    )
    assert Planner(crds=[crd]).plan_pair(None, template).action is Action.CREATE
