"""What a plan's status means, in a sentence or two."""

from collections import Counter

from fieldlock.appliers.applier import LEFT_ALONE
from fieldlock.model.phrases import counted
from fieldlock.model.targets import MAY_NOT_EXIST_NOTE, UNDELIVERED_NOTE
from fieldlock.plan.result import Outcome, Plan, PlannedChange, Status

_EXCUSES = {
    UNDELIVERED_NOTE: "nothing in this repository delivers {}",
    MAY_NOT_EXIST_NOTE: "the cluster of {} may not exist",
}


def status_line(plan: Plan) -> str:
    return f"Status: {plan.status}. {meaning_of_status(plan)}"


def meaning_of_status(plan: Plan) -> str:
    """It never calls a change fine that only an allow entry or `--fail-on` lets pass."""
    if plan.status is Status.BLOCKED:
        if any(gap.broken for gap in plan.blocking_gaps):
            return "Something does not build with this change."
        is_refused = any(change.blocks and not change.is_unchecked for change in plan.changes)
        return "Some changes should not be merged as they are." if is_refused else "Not everything was checked."
    harm = _harm_that_passes(plan)
    if plan.status is Status.PASSED:
        return f"Every change was checked. {harm}" if harm else "Every change was checked, and nothing blocks."
    if any(gap.does_not_build for gap in plan.gaps):
        lack = "something does not build"
    elif any(change.outcome and not change.is_unchecked for change in plan.changes):
        lack = "some changes were not checked"
    else:
        lack = "no change was checked"
    return f"Nothing blocks, but {lack}. {harm}".rstrip()


def _harm_that_passes(plan: Plan) -> str:
    reasons = Counter(
        _why_it_passes(change, outcome)
        for change in plan.changes
        if (outcome := change.outcome) and outcome.result not in LEFT_ALONE
        if change.applied_verdict.action.refused or outcome.destroys
    )
    why = " and ".join(reason.format(counted(count, "change")) for reason, count in reasons.items())
    return why and f"Some will be refused or destroy something, but {why}."


def _why_it_passes(change: PlannedChange, outcome: Outcome) -> str:
    if change.allowed_by:
        return "the config file allows {}"
    if outcome.intended and not outcome.destroys:
        return "the applier is meant to re-create the object in {}"
    return next((_EXCUSES[note] for note in outcome.notes if note in _EXCUSES), "--fail-on lets {} pass")
