"""The packs, through the webhook, a real API server and real kubectl."""

import pytest

from tests.objects import CLUSTER_LABEL, aks_control_plane, aks_pool, arn, binding, capi_cluster

# Each field with two values, neither of them the default where the enum has room for that.
SSH_KEYS = (
    "c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUd1R3NuUC9OUHpobld1QVR2OWFQMWRIcmFUcW9pOGRTY0FlVXQyM2gxdEwK",
    "c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSU5Selhqb21YaGJ1NEQ5WmNZdWJYUU1CbkFmWXRzVWZrTm82Wm03c0U2czEK",
)
LOCKED = [
    (aks_control_plane, "sshPublicKey", *SSH_KEYS),
    (aks_control_plane, "dnsServiceIP", "10.0.0.10", "10.1.0.10"),
    (aks_control_plane, "networkPlugin", "kubenet", "none"),
    (aks_control_plane, "networkPolicy", "calico", "azure"),
    (aks_control_plane, "loadBalancerSKU", "Basic", "Standard"),
    (aks_pool, "osDiskSizeGB", 128, 256),
    (aks_pool, "maxPods", 30, 110),
    (aks_pool, "osDiskType", "Ephemeral", "Managed"),
]
WAIVE = "fieldlock.dev/waive"


@pytest.mark.parametrize("edit", ["change", "set", "unset"])
@pytest.mark.parametrize(("make", "field", "value", "other"), LOCKED, ids=[field for _, field, *_ in LOCKED])
def test_a_locked_field_is_refused_and_the_stored_object_is_untouched(
    kubectl, namespace, make, field, value, other, edit
):
    before, after = {"change": (value, other), "set": (None, value), "unset": (value, None)}[edit]
    stored = kubectl.create(make(namespace=namespace, **{field: before}))

    done = kubectl.apply(make(namespace=namespace, **{field: after}))

    assert done.returncode == 1
    assert "(Forbidden)" in done.stderr
    assert f"spec.{field}: cannot be" in done.stderr
    assert kubectl.stored(stored) == stored


def test_reordered_zones_pass(kubectl, namespace):
    stored = kubectl.create(aks_pool(namespace=namespace, availabilityZones=["1", "2", "3"]))

    done = kubectl.apply(aks_pool(namespace=namespace, availabilityZones=["3", "1", "2"]))

    assert done.returncode == 0, done.stderr
    assert kubectl.stored(stored)["spec"]["availabilityZones"] == ["3", "1", "2"]


def test_force_recreates_a_binding_whose_arn_changed(kubectl, namespace):
    stored = kubectl.create(binding(namespace=namespace, targetGroupARN=arn(namespace)))
    changed = binding(namespace=namespace, targetGroupARN=arn(f"{namespace}-next"))

    unforced = kubectl.apply(changed)
    assert "spec.targetGroupARN: field is immutable" in unforced.stderr
    assert kubectl.stored(stored) == stored

    forced = kubectl.apply(changed, "--force")
    assert forced.returncode == 0, forced.stderr
    assert kubectl.stored(stored)["metadata"]["uid"] != stored["metadata"]["uid"]
    assert kubectl.stored(stored)["spec"] == changed["spec"]


@pytest.mark.parametrize(
    ("fault", "path"),
    [
        ({"nodeSelector": {}}, "spec.nodeSelector"),
        ({"vpcID": "vpc-nope"}, "spec.vpcID"),
        ({"targetType": "IP"}, "spec.targetType"),
    ],
)
def test_force_leaves_a_binding_whose_new_form_breaks_a_check(kubectl, namespace, fault, path):
    stored = kubectl.create(binding(namespace=namespace, targetGroupARN=arn(namespace), vpcID="vpc-01234567"))
    spec = {"targetGroupARN": arn(f"{namespace}-next"), "vpcID": "vpc-01234567"} | fault

    done = kubectl.apply(binding(namespace=namespace, **spec), "--force")

    assert "(Forbidden)" in done.stderr
    assert path in done.stderr
    assert kubectl.stored(stored) == stored


def test_force_leaves_a_binding_whose_new_target_group_is_taken(kubectl, namespace):
    kubectl.create(binding(name="holder", namespace="default", targetGroupARN=arn("taken")))
    stored = kubectl.create(binding(namespace=namespace, targetGroupARN=arn(namespace)))

    done = kubectl.apply(binding(namespace=namespace, targetGroupARN=arn("taken")), "--force")

    assert "shared with default/holder" in done.stderr
    assert kubectl.stored(stored) == stored


@pytest.mark.parametrize("plugin", ["kubenet", "kubnet"])
def test_force_leaves_a_control_plane(kubectl, namespace, plugin):
    stored = kubectl.create(aks_control_plane(namespace=namespace))

    done = kubectl.apply(aks_control_plane(namespace=namespace, networkPlugin=plugin), "--force")

    assert "(Forbidden)" in done.stderr
    assert kubectl.stored(stored) == stored


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("changed", {"networkPlugin": "kubenet"}),
        ("misspelt", {"networkPlugin": "kubnet"}),
        ("unset", {"networkPolicy": None}),
    ],
)
def test_a_control_plane_survives_force_beside_a_webhook_that_answers_422(kubectl, name, edit):
    usual = {"name": name, "namespace": "contested", "networkPolicy": "calico"}
    stored = kubectl.create(aks_control_plane(**usual))

    for _ in range(20):
        assert "(Forbidden)" in kubectl.apply(aks_control_plane(**usual | edit), "--force").stderr

    assert kubectl.stored(stored) == stored


def test_the_rival_does_delete_where_we_do_not_refuse(kubectl):
    stored = kubectl.create(aks_control_plane(name="control", namespace="contested"))

    kubectl.apply(aks_control_plane(name="control", namespace="contested", additionalTags={"a": "b"}), "--force")

    assert kubectl.stored(stored)["metadata"]["uid"] != stored["metadata"]["uid"]


def test_a_waiver_lets_one_change_through_and_not_the_next(kubectl, namespace):
    stored = kubectl.create(aks_pool(namespace=namespace, maxPods=30))
    assert f"{WAIVE}: 'spec.maxPods: REASON'" in kubectl.apply(aks_pool(namespace=namespace, maxPods=40)).stderr
    waived = {"annotations": {WAIVE: "spec.maxPods: support resized it"}}

    first = kubectl.apply(aks_pool(namespace=namespace, metadata=waived, maxPods=40))
    second = kubectl.apply(aks_pool(namespace=namespace, metadata=waived, maxPods=50))

    assert first.returncode == 0, first.stderr
    assert "Warning: spec.maxPods" in first.stderr
    assert "(Forbidden)" in second.stderr
    assert kubectl.stored(stored)["spec"]["maxPods"] == 40


def test_the_last_system_pool_is_judged_against_the_live_pools(kubectl, namespace):
    def pool(name, mode):
        return aks_pool(name=name, namespace=namespace, mode=mode, metadata={"labels": {CLUSTER_LABEL: "demo"}})

    kubectl.create(capi_cluster(namespace=namespace))
    kubectl.create(pool("first", "System"))

    assert "last System pool" in kubectl.apply(pool("first", "User")).stderr
    deletion = kubectl.plane.kubectl("delete", "azuremanagedmachinepool", "first", "-n", namespace)
    assert "last System pool" in deletion.stderr

    kubectl.create(pool("second", "System"))
    assert kubectl.apply(pool("first", "User")).returncode == 0


def test_only_a_dry_run_with_the_probe_annotation_is_let_through(kubectl, namespace):
    kubectl.create(aks_pool(namespace=namespace, maxPods=30))
    probe = aks_pool(
        namespace=namespace, maxPods=40, metadata={"annotations": {"topology.cluster.x-k8s.io/dry-run": ""}}
    )

    assert kubectl.apply(probe, "--dry-run=server").returncode == 0
    assert "(Forbidden)" in kubectl.apply(probe).stderr
    assert "(Forbidden)" in kubectl.apply(aks_pool(namespace=namespace, maxPods=40), "--dry-run=server").stderr
