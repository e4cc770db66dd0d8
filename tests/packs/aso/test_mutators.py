"""The pack's mutators. The labelled cases are model-labelled from the provider's code."""

import pytest

from fieldlock.model.errors import Location
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.paths import format_path
from fieldlock.model.values import with_value
from fieldlock.plan.render import render
from oracle.planner import Planner
from tests.labelled import cases_in
from tests.packs.aso.fleet import (
    CAPI,
    agent_pool,
    cluster,
    control_plane_owner,
    machine_pool,
    managed_cluster,
    pool,
)

PLANNER = Planner()
BOUNDS = {
    f"cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size": n for end, n in (("min", "3"), ("max", "9"))
}


def owners_in(objects):
    return render([Manifest(obj, FixedOrigin(Location("input"))) for obj in objects], PLANNER)


def derived(owner, *related):
    return owners_in([owner, *related])[0].derivation


@pytest.mark.parametrize("case", cases_in("mutations.jsonl"))
def test_labelled_case(case):
    wanted, expect = (case["owner"]["kind"], case["owner"]["name"]), case["expect"]
    (owner,) = (owner for owner in owners_in(case["objects"]) if (owner.id.kind, owner.id.name) == wanted)
    assert owner.resources == expect.get("resources", [])
    assert bool(owner.derivation.faults) is ("error" in expect)
    assert {format_path(conflict.path) for conflict in owner.derivation.conflicts} >= set(expect.get("conflict", ()))


@pytest.mark.parametrize(("metadata", "count"), [({}, 1), ({"annotations": BOUNDS}, 3), ({"uid": "stored"}, None)])
def test_absent_replicas_are_what_cluster_api_makes_of_them(metadata, count):
    (resource,) = derived(pool(), cluster(), machine_pool(replicas=None, metadata=metadata)).resources
    assert resource["spec"].get("count") == count


def test_profiles_follow_the_pools_own_names_and_leave_out_other_clusters():
    pools = [pool(agent_pool(azureName=azure), name=name) for name, azure in (("b", "a"), ("a", "z"), ("c", "c"))]
    machine_pools = [machine_pool("b"), machine_pool("a"), machine_pool("c", clusterName="other")]
    (resource,) = derived(control_plane_owner(), cluster(), *pools, *machine_pools).resources
    common = {"vmSize": "D2", "orchestratorVersion": "1.33.2", "count": 2}
    assert resource["spec"]["agentPoolProfiles"] == [{"name": "z", **common}, {"name": "a", **common}]


def test_a_labelled_pool_without_a_machine_pool_leaves_no_profiles_at_all():
    stray = pool(name="stray", metadata={"labels": {"cluster.x-k8s.io/cluster-name": "demo"}})
    (resource,) = derived(control_plane_owner(), cluster(), pool(), machine_pool(), stray).resources
    assert "agentPoolProfiles" not in resource["spec"]


def test_a_paused_pool_still_gives_its_profile():
    paused = pool(metadata={"annotations": {"cluster.x-k8s.io/paused": ""}})
    (resource,) = derived(control_plane_owner(), cluster(), paused, machine_pool()).resources
    assert resource["spec"]["agentPoolProfiles"][0]["count"] == 2


def test_a_pause_needs_no_cluster_except_for_a_pool():
    paused = {"annotations": {"cluster.x-k8s.io/paused": ""}}
    assert derived(control_plane_owner(metadata=paused)).ok
    assert not derived(pool(metadata=paused), machine_pool()).ok


def test_an_owner_reference_wins_over_a_reference_in_the_spec():
    owned = pool(metadata={"ownerReferences": [{"apiVersion": CAPI, "kind": "MachinePool", "name": "real"}]})
    (resource,) = derived(owned, cluster(), machine_pool(), machine_pool("real", replicas=8)).resources
    assert resource["spec"]["count"] == 8


def test_related_objects_are_looked_for_in_the_owners_namespace_alone():
    elsewhere = with_value(machine_pool(), ("metadata", "namespace"), "other")
    assert [fault.category for fault in derived(pool(), cluster(), elsewhere).faults] == ["missing"]


def test_only_the_first_entry_of_the_kind_is_the_target():
    first, second = derived(pool(agent_pool("a"), agent_pool("b", count=9)), cluster(), machine_pool()).resources
    assert (first["spec"]["count"], second) == (2, agent_pool("b", count=9))


def test_the_default_credentials_replace_the_secrets_whole():
    owner = control_plane_owner(managed_cluster(operatorSpec={"secrets": {"other": {}}}))
    (resource,) = derived(owner, cluster()).resources
    assert list(resource["spec"]["operatorSpec"]["secrets"]) == ["adminCredentials"]


def test_an_owner_that_is_being_deleted_has_nothing_to_apply():
    result = derived(control_plane_owner(metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"}))
    assert (result.ok, result.resources) == (True, [])
