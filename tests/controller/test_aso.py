"""The ASO pack's owners, run by the controller with no more than the permissions that it lists."""

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.packs.aso import CONTROL_PLANE, INFRASTRUCTURE, POOL
from fieldlock.packs.load import with_packs
from tests.controller.harness import ANYTHING, owner_crd, running
from tests.controller.rbac import kubeconfig_with_least_access
from tests.packs.aso.fleet import (
    ASO,
    GROUP,
    MANAGED_BY,
    SKIP,
    agent_pool,
    cluster,
    control_plane_owner,
    infrastructure,
    machine_pool,
    managed_cluster,
    pool,
    resource_group,
)

OWNERS = (CONTROL_PLANE, INFRASTRUCTURE, POOL)
NO_CONDITIONS = {
    "type": "object",
    "properties": {"ready": {"type": "boolean"}, "resources": {"type": "array", "items": ANYTHING}},
}
BLOCK_MOVE = 'metadata.annotations["clusterctl.cluster.x-k8s.io/block-move"]'


@pytest.fixture(scope="module")
def control_plane():
    """A server of its own, since the providers' groups would affect other tests."""
    crds = [
        *(owner_crd(GROUP, owner.kind, "v1beta1", NO_CONDITIONS) for owner in OWNERS),
        *(owner_crd("cluster.x-k8s.io", kind, "v1beta2") for kind in ("Cluster", "MachinePool")),
        owner_crd("containerservice.azure.com", "ManagedCluster", "v1api20240901"),
        owner_crd("containerservice.azure.com", "ManagedClustersAgentPool", "v1api20240901"),
        owner_crd("resources.azure.com", "ResourceGroup", "v1api20200601"),
    ]
    with ControlPlane(flags=["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"]) as plane:
        for crd in crds:
            install_crd(plane.client, crd)
        yield plane


@pytest.fixture(scope="module")
def kubeconfig(control_plane):
    return kubeconfig_with_least_access(control_plane, "aso-controller", with_packs(), OWNERS)


@pytest.fixture
def run(kubeconfig, space):
    with running(kubeconfig, with_packs(), OWNERS, space.name) as controller:
        yield controller


@pytest.fixture
def a_pool(run, space):
    space.apply(cluster(), machine_pool(), pool())
    space.until(agent_pool(), "spec.count", 2)


def become_ready(space, obj, **status):
    condition = {"type": "Ready", "status": "True", "observedGeneration": space.get(obj, "metadata.generation")}
    space.patch(obj, {"status": {"conditions": [condition], **status}}, subresource="status")


def test_scaling_changes_the_count_and_leaves_the_owner_alone(a_pool, space):
    space.apply(machine_pool(replicas=5))
    space.until(agent_pool(), "spec.count", 5)
    owner = space.get(pool())
    assert (owner["spec"], owner["metadata"]["generation"]) == (pool()["spec"], 1)
    (reference,) = space.get(agent_pool(), "metadata.ownerReferences")
    assert (reference["uid"], reference["controller"]) == (owner["metadata"]["uid"], True)


def test_the_owner_is_ready_only_while_its_resources_are(a_pool, space):
    space.until(pool(), "status.ready", False)
    become_ready(space, agent_pool())
    resource = {"group": ASO.split("/")[0], "version": "v1api20240901", "kind": agent_pool()["kind"], "name": "pool0"}
    space.until(pool(), "status", {"ready": True, "resources": [{"resource": resource, "ready": True}]})
    space.apply(machine_pool(replicas=3))
    space.until(pool(), "status.ready", False)


def test_a_conflict_applies_nothing_and_clears_when_mended(a_pool, run, space):
    become_ready(space, agent_pool())
    space.until(pool(), "status.ready", True)
    space.apply(pool(agent_pool(count=9, maxCount=4), agent_pool("extra")))
    assert "is written as 9, but MachinePool/pool0 spec.replicas requires 2" in space.until_event("Conflict")
    space.until(pool(), "status.ready", False)
    run.settle()
    assert space.names(ASO, "ManagedClustersAgentPool") == ["pool0"]
    assert (space.get(agent_pool(), "spec.count"), space.get(agent_pool(), "spec.maxCount")) == (2, None)
    assert len(space.events("Conflict")) == 1

    space.apply(machine_pool(replicas=9))
    space.until(agent_pool(), "spec.maxCount", 4)
    space.until_there(agent_pool("extra"))
    for name in ("pool0", "extra"):
        become_ready(space, agent_pool(name))
    space.until(pool(), "status.ready", True)


def test_a_dropped_entry_is_pruned(run, space):
    space.apply(cluster(), infrastructure(resource_group("one"), resource_group("two")))
    space.until_there(resource_group("two"))
    space.apply(infrastructure(resource_group("one")))
    assert space.until_event("Pruned") == "deleted ResourceGroup two"
    space.until_gone(resource_group("two"))
    space.until(infrastructure(), "status.resources[1]", None)
    assert space.get(resource_group("one"))


def test_a_steady_state_makes_no_writes_even_after_a_restart(kubeconfig, space):
    space.apply(cluster(), machine_pool(), pool(), control_plane_owner(), infrastructure(resource_group()))
    with running(kubeconfig, with_packs(), OWNERS, space.name) as first:
        for owner in (pool(), control_plane_owner(), infrastructure()):
            space.until(owner, "status.resources[0].ready", False)
        first.settle()
        first.client.writes.clear()
        for touched in (cluster(), machine_pool(), pool(), agent_pool()):
            space.patch(touched, {"metadata": {"labels": {"unrelated": "change"}}})
        first.settle()
        assert first.client.writes == []
    with running(kubeconfig, with_packs(), OWNERS, space.name) as second:
        second.settle()
        assert second.client.writes == []


def test_pools_seed_a_new_cluster_and_then_leave_it(a_pool, space):
    space.apply(control_plane_owner(version="v1.33.2"))
    space.until(managed_cluster(), "spec.agentPoolProfiles[0].count", 2)
    become_ready(space, managed_cluster(), agentPoolProfiles=[{"name": "pool0"}])
    space.until(managed_cluster(), "spec.agentPoolProfiles", None)
    assert space.get(managed_cluster(), "spec.kubernetesVersion") == "1.33.2"


def test_autoscaling_is_written_back_to_the_machine_pool(a_pool, space):
    annotation = f'metadata.annotations["{MANAGED_BY}"]'
    space.apply(pool(agent_pool(enableAutoScaling=True)))
    space.until(machine_pool(), annotation, "aks")
    become_ready(space, agent_pool(), count=2)
    space.until(agent_pool(), "spec.count", None)
    space.apply(pool())
    space.until(machine_pool(), annotation, None)
    space.until(agent_pool(), "spec.count", 2)


def test_pausing_adds_only_the_skip_annotation(a_pool, run, space):
    skip = f'metadata.annotations["{SKIP}"]'
    before = space.get(agent_pool())
    assert space.get(pool(), BLOCK_MOVE) == "true"
    space.apply(cluster(paused=True))
    space.until(pool(), BLOCK_MOVE, None)
    space.apply(machine_pool(replicas=7), pool(agent_pool("renamed")))
    run.settle()
    paused = space.get(agent_pool())
    assert paused["metadata"]["annotations"][SKIP] == "skip"
    assert (paused["spec"], paused["metadata"]["ownerReferences"]) == (
        before["spec"],
        before["metadata"]["ownerReferences"],
    )
    assert space.names(ASO, "ManagedClustersAgentPool") == ["pool0"]

    space.apply(pool(), cluster())
    space.until(agent_pool(), "spec.count", 7)
    space.until(agent_pool(), skip, None)


def test_a_pause_outranks_deletion_and_is_lifted_before_it(a_pool, run, space):
    space.patch(agent_pool(), {"metadata": {"finalizers": ["azure.example.com/wait"]}})
    space.apply(cluster(paused=True))
    space.until(pool(), BLOCK_MOVE, None)
    space.delete(pool())
    run.settle()
    assert space.get(agent_pool(), "metadata.deletionTimestamp") is None
    space.apply(cluster())
    wait_for(lambda: space.get(agent_pool(), "metadata.deletionTimestamp"), "the agent pool's deletion")
    assert SKIP not in space.get(agent_pool(), "metadata.annotations")
    assert space.get(pool())
    space.patch(agent_pool(), {"metadata": {"finalizers": None}})
    space.until_gone(pool())


def test_a_missing_related_object_halts_the_apply(a_pool, space):
    space.delete(machine_pool())
    assert "MachinePool" in space.until_event("RelatedObjectMissing")
    assert space.get(agent_pool(), "spec.count") == 2
    space.apply(machine_pool(replicas=4))
    space.until(agent_pool(), "spec.count", 4)


def test_a_pool_whose_cluster_is_being_deleted_does_not_wait(a_pool, run, space):
    space.patch(cluster(), {"metadata": {"finalizers": ["cluster.cluster.x-k8s.io"]}})
    space.delete(cluster())
    run.settle()
    space.delete(pool())
    space.until_gone(pool())
    assert space.get(agent_pool(), "metadata.name") == "pool0"


@pytest.mark.parametrize("set_by", ["hand", "a dropped entry"])
def test_a_pause_does_not_cost_an_object_its_detach_on_delete(kubeconfig, space, set_by):
    """Resuming would take the annotation off, and a deletion would then reach the cloud."""
    skip, detach = f'metadata.annotations["{SKIP}"]', {"annotations": {SKIP: "detach-on-delete"}}
    kept, other = resource_group("kept"), resource_group("other")
    space.apply(cluster(), infrastructure(kept if set_by == "hand" else resource_group("kept", metadata=detach), other))
    with running(kubeconfig, with_packs(), OWNERS, space.name):
        space.until_there(other)
    if set_by == "hand":
        space.patch(kept, {"metadata": detach})
    else:
        space.apply(infrastructure(other))
    space.apply(cluster(paused=True))
    with running(kubeconfig, with_packs(), OWNERS, space.name) as controller:
        space.until(other, skip, "skip")
        controller.settle()
    assert space.get(kept, skip) == "detach-on-delete"
    assert "ResourceGroup kept" in space.until_event("Failed")
    assert space.get(infrastructure(), BLOCK_MOVE) == "true"


def test_a_pause_replaces_a_value_that_the_entry_no_longer_has(run, space):
    space.apply(cluster(), infrastructure(resource_group(metadata={"annotations": {SKIP: "manage"}})))
    space.until_there(resource_group())
    space.apply(cluster(paused=True))
    space.until_event("Conflict")
    space.apply(infrastructure(resource_group()))
    space.until(resource_group(), f'metadata.annotations["{SKIP}"]', "skip")
