"""What AKS asks of a cluster's pools and versions, and of owners beside one another."""

import pytest

from fieldlock.model.findings import Action
from oracle.planner import Planner
from tests.packs.aso.fleet import (
    agent_pool,
    cluster,
    control_plane_owner,
    machine_pool,
    managed_cluster,
    pool,
    resource_group,
)
from tests.policy.support import error_paths, warning_paths

plan = Planner().plan_pair
SYSTEM, USER = pool(agent_pool(mode="System")), pool(agent_pool(mode="User"))
AROUND = [cluster(), machine_pool()]


def second_pool(mode):
    return [machine_pool("pool1"), pool(agent_pool("pool1", mode=mode), name="pool1")]


@pytest.mark.parametrize("new", [USER, None], ids=["made a User pool", "deleted"])
def test_the_last_system_pool_must_stay(new):
    assert error_paths(plan(SYSTEM, new, [*AROUND, *second_pool("User")])) == ["spec.resources[0].spec.mode"]
    assert plan(SYSTEM, new, [*AROUND, *second_pool("System")]).findings == ()
    assert (
        plan(
            SYSTEM,
            new,
            [*AROUND, agent_pool("alone", metadata={"namespace": SYSTEM["metadata"]["namespace"]}, mode="System")],
        ).findings
        == ()
    )


def test_without_its_cluster_the_last_system_pool_is_a_warning():
    judged = plan(SYSTEM, None, [machine_pool()])
    assert judged.action is Action.DELETE
    assert "may be its last System pool" in judged.warnings[0].message


def test_the_last_system_pool_that_stands_alone_is_a_warning():
    old, new = agent_pool(mode="System"), agent_pool(mode="User")
    assert warning_paths(plan(old, new, [managed_cluster()])) == ["spec.mode"]
    assert plan(old, new, [managed_cluster(agentPoolProfiles=[{"name": "a", "mode": "System"}])]).findings == ()


@pytest.mark.parametrize(
    ("spec", "action"),
    [
        ({"availabilityZones": ["1"]}, Action.REJECT),
        ({"scaleSetPriority": "Spot"}, Action.REJECT),
        ({"osType": "Windows"}, Action.REJECT),
        ({"osType": "Linux", "scaleSetPriority": "Regular", "availabilityZones": []}, Action.UPDATE),
    ],
)
def test_a_pool_that_does_not_say_has_no_zones_and_regular_linux_nodes(spec, action):
    assert plan(pool(), pool(agent_pool(**spec)), AROUND).action is action
    assert plan(pool(agent_pool(**spec)), pool(), AROUND).action is action


def test_a_system_pool_cannot_be_spot():
    assert error_paths(plan(None, agent_pool(mode="System", scaleSetPriority="Spot"))) == ["spec.mode"]


def test_two_owners_cannot_embed_one_name():
    around = [*AROUND, machine_pool("pool1"), pool()]
    assert error_paths(plan(None, pool(agent_pool("pool0"), name="pool1"), around)) == [
        "spec.resources[0].metadata.name"
    ]
    assert plan(None, pool(agent_pool("pool1"), resource_group("pool0"), name="pool1"), around).errors == ()


def test_a_control_plane_should_not_skip_a_minor_version():
    old, next_one, skipping = (control_plane_owner(version=each) for each in ("v1.32.1", "v1.33.0", "v1.34.0"))
    assert plan(old, next_one, [cluster()]).findings == ()
    assert warning_paths(plan(old, skipping, [cluster()])) == ["spec.resources[0].spec.kubernetesVersion"]


def test_a_pool_should_neither_pass_its_control_plane_nor_go_back():
    around = [cluster(), control_plane_owner(version="v1.33.2"), pool()]
    for version in ("v1.34.0", "v1.32.0"):
        assert warning_paths(plan(machine_pool(), machine_pool(version=version), around)) == [
            "spec.template.spec.version"
        ]
    old, new = agent_pool(orchestratorVersion="1.33"), agent_pool(orchestratorVersion="1.34")
    assert warning_paths(plan(old, new, [managed_cluster(kubernetesVersion="1.33.2")])) == ["spec.orchestratorVersion"]
    assert warning_paths(plan(new, old)) == ["spec.orchestratorVersion"]
