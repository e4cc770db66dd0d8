"""A plan with its outcomes, and with what blocks."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.engine.known_secrets import KnownSecrets
from fieldlock.inputs.allow import AllowEntry
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.targets import Gap
from fieldlock.model.values import Difference, JsonObject
from fieldlock.plan.changes import Plan, PlannedChange
from fieldlock.plan.review.allow import Allowance, AllowList
from fieldlock.plan.review.blocking import STRICT_NOTE, FailOn, blocks, gravity, is_unchecked
from fieldlock.plan.review.holders import with_holders
from fieldlock.plan.review.methods import merge_for
from fieldlock.plan.review.outcomes import Outcome, outcome_of
from fieldlock.plan.review.reactions import Result
from fieldlock.plan.review.secrets import secrets_of_plan, shown_outcome, with_secrets_hidden
from fieldlock.plan.review.setups import Sources, Told, setup_for, sources_by_target


class Terms(Struct, frozen=True, kw_only=True):
    """How a plan is to be reviewed."""

    told: Told = Told()
    allow: Sequence[AllowEntry] = ()
    fail_on: FailOn = "replace"
    strict: bool = False
    diff: bool = False
    today: date | None = None


class Item(Struct, frozen=True, gc=False):
    change: PlannedChange
    outcome: Outcome | None = None
    """None for an object that the change does not affect."""
    blocks: bool = False
    allowance: Allowance = Allowance()
    suggestion: JsonObject | None = None
    """The allow entry that would let it pass."""
    diff: Sequence[Difference] | None = None

    @property
    def verdict(self) -> Verdict:
        """For the way that the object is applied."""
        return self.outcome.verdict if self.outcome else self.change.verdict


class Review(Struct, frozen=True):
    items: list[Item]
    gaps: list[Gap]
    terms: Terms

    @property
    def failing_gaps(self) -> list[Gap]:
        gaps = (gap for gap in self.gaps if not gap.old_side_failed)
        return [gap for gap in gaps if self.terms.strict or (gap.broken and self.terms.fail_on != "never")]

    @property
    def fails(self) -> bool:
        return bool(self.failing_gaps) or any(item.blocks for item in self.items)


def review(plan: Plan, terms: Terms) -> Review:
    sources = sources_by_target(plan.changes)
    outcomes = [_outcome(change, terms.told, sources[change.target]) for change in plan.changes]
    allow = AllowList(terms.allow, terms.today or datetime.now(UTC).date())
    paired = zip(plan.changes, with_holders(plan.changes, outcomes), strict=True)
    secrets = secrets_of_plan(plan.changes, shows_diffs=terms.diff)
    items = [_item(change, outcome, allow, terms, secrets) for change, outcome in paired]
    gaps = [replace(gap, reason=secrets.hidden_in_name(gap.reason)) for gap in plan.gaps]
    return Review(_with_diffs(items, secrets) if terms.diff else items, gaps, terms)


def _outcome(change: PlannedChange, told: Told, sources: Sources) -> Outcome | None:
    if not change.affected:
        return None
    outcome = outcome_of(change, setup_for(change, told, sources))
    # What is no change to the stored object can still be refused for the way that it is sent.
    return None if outcome.verdict.action is Action.UNCHANGED else outcome


def _item(
    change: PlannedChange, outcome: Outcome | None, allow: AllowList, terms: Terms, secrets: KnownSecrets
) -> Item:
    own = change.verdict
    if own.findings:
        change = replace(change, verdict=with_secrets_hidden(own, change, secrets))
    if outcome is None:
        return Item(change)
    in_full = outcome.verdict
    shown = change.verdict if in_full is own else with_secrets_hidden(in_full, change, secrets)
    if own.findings or shown.findings:
        outcome = shown_outcome(outcome, shown, secrets)
    fails_strict = terms.strict and is_unchecked(outcome)
    if fails_strict:
        outcome = replace(outcome, notes=(*outcome.notes, STRICT_NOTE))
    elif gravity(outcome) is None:
        return Item(change, outcome)
    allowance, blocking = allow.allowance(change, outcome, in_full), blocks(outcome, terms.fail_on)
    if outcome.result is Result.GUARDED:
        useless = ("An allow entry does not get it past the guard.",) if allowance.entry else ()
        return Item(change, outcome, blocking or fails_strict, Allowance(None, useless))
    if allowance.entry or not blocking:
        return Item(change, outcome, fails_strict and not allowance.entry, allowance)
    return Item(change, outcome, True, allowance, allow.suggestion(change, outcome))


def _with_diffs(items: list[Item], secrets: KnownSecrets) -> list[Item]:
    from fieldlock.plan.review.diff import Differ

    differ = Differ(secrets)
    return [
        replace(item, diff=differ.fields(item.change.trial, merge_for(item.outcome.setup.method)))
        if item.outcome and item.change.trial and item.change.old and item.change.new
        else item
        for item in items
    ]
