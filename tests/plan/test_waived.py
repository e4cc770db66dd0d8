"""A waiver lifts fieldlock's own rule, and no other."""

import pytest

from fieldlock.engine.refusal import refusal_for
from fieldlock.engine.waiver import WAIVE
from fieldlock.inputs.options import AllowEntry
from fieldlock.model.objects import id_of
from oracle.planner import Planner
from tests.plan.samples import TODAY, database, item, marked, policies, pool_owner
from tests.webhook.reviews import FLUX_DELETES

MOVED = database(region="south")
WAIVED = marked(MOVED, {WAIVE: "spec.region: agreed"})


def planner(enforcer, **more):
    return Planner(policies(enforcedBy=enforcer, **{"deletionLoses": "the data"} | more))


@pytest.mark.parametrize(
    ("enforcer", "on_change", "applier", "force", "result", "blocks"),
    [
        ("fieldlock", "reject", "flux", True, "applied", False),
        ("webhook422", "reject", "flux", True, "recreated", True),
        ("webhook422", "reject", "kubectl", True, "recreated", True),
        ("webhook422", "reject", "flux", False, "refused", False),
        ("webhook422", "replace", "flux", False, "refused", False),
        ("webhook422", "reject", "helm", True, "refused", False),
        ("webhook403", "reject", "flux", True, "refused", False),
        ("webhook403", "replace", "flux", True, "recreated", True),
        ("webhook403", "replace", "kubectl", True, "refused", False),
        ("cloud", "reject", "flux", True, "ignored", False),
    ],
)
def test_the_outcome_is_that_of_whatever_else_enforces_the_lock(enforcer, on_change, applier, force, result, blocks):
    planned = item(database(), WAIVED, applier, force=force, planner=planner(enforcer, onChange=on_change))

    assert (planned.applied_verdict.action, planned.outcome.result, planned.blocks) == ("update", result, blocks)
    assert planned.outcome.destroys == ("the data" if blocks else None)
    assert planned.applied_verdict.loses == (None if enforcer == "fieldlock" else "the data")
    assert "unless" not in (planned.outcome.message or "")


def test_neither_a_milder_fail_on_nor_an_allow_entry_for_another_path_lets_the_deletion_pass():
    def blocks(**terms):
        return item(database(), WAIVED, "flux", force=True, planner=planner("webhook422"), **terms).blocks

    def allowing(path):
        return [AllowEntry(object="Database shop/web", paths=(path,), reason="agreed", expires=TODAY)]

    assert (blocks(fail_on="reject"), blocks(allow=allowing("spec.size"))) == (True, True)
    assert not blocks(allow=allowing("spec.region"))


def test_a_deletion_that_loses_nothing_does_not_block():
    planned = item(database(), WAIVED, "flux", force=True, planner=planner("webhook422", deletionLoses=None))

    assert (planned.outcome.message, planned.blocks) == ("if the lock is real, Flux deletes and re-creates it", False)


def test_with_force_unknown_it_says_what_force_would_do():
    notes = item(database(), WAIVED, planner=planner("webhook422")).outcome.notes

    assert "if the lock is real, the applier deletes and re-creates it, which deletes the data" in notes[1]
    assert "fieldlock.dev/protect" in notes[2]


def test_what_would_stop_a_create_decides_whether_it_comes_back_and_refuses_no_update():
    check = {"path": "spec.region", "name": "open", "operations": ["create"], "expression": "false"}
    rules = planner("webhook422", fields=[{"path": "spec.size"}], checks=[check])
    resized = marked(database(size=2), {WAIVE: "spec.size: agreed"})

    planned = item(database(), resized, "flux", force=True, planner=rules)

    assert (planned.applied_verdict.action, planned.outcome.result) == ("update", "lost")


def test_a_waiver_does_not_hide_what_the_same_update_prunes():
    waived = marked(pool_owner(a="large"), {WAIVE: "spec.resources[0].spec.vmSize: agreed"})

    planned = item(pool_owner(a="small", b="small"), waived, "flux")

    assert (planned.outcome.result, planned.blocks) == ("ignored", True)
    assert planned.outcome.destroys.endswith("(ManagedClustersAgentPool b)")
    assert "AgentPool a" not in planned.outcome.destroys


@pytest.mark.parametrize(
    ("enforcer", "sequel"),
    [
        ("webhook422", "a forced sync then deletes the object, and with it the data."),
        ("webhook403", "the operator's webhook still refuses the change"),
        ("cloud", "does not take effect"),
    ],
)
def test_a_refusal_that_recommends_a_waiver_says_what_follows_if_the_lock_is_real(enforcer, sequel):
    message = refusal_for(planner(enforcer).plan_pair(database(), MOVED), id_of(MOVED)).message

    assert sequel in message.partition("if the lock is real")[2]
    assert message.endswith(f"{WAIVE}: 'spec.region: REASON'")
    assert not FLUX_DELETES.search(message)


def test_it_has_no_such_warning_where_fieldlock_alone_enforces_the_lock():
    message = refusal_for(planner("fieldlock").plan_pair(database(), MOVED), id_of(MOVED)).message

    assert (WAIVE in message, "is real" in message) == (True, False)
