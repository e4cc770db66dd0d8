"""Decides which changes and gaps fail the run."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from fieldlock.appliers.applier import LEFT_ALONE, Result
from fieldlock.engine.waiver import how_to_waive, waiver_caution
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.targets import DELIVERY_DOUBT_NOTE, MAY_NOT_EXIST_NOTE, UNDELIVERED_NOTE, Gap, Target
from fieldlock.plan.allow import AllowList, Candidate, Owners
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.options import FailOn, GateOptions
from fieldlock.plan.result import Outcome, PlannedChange

STRICT_NOTE = "--strict fails on an object that was not checked. A CRD (--crds) or a policy (--policy) adds its kind."

_WOULD_BLOCK = (
    "a change would block if there is such a cluster, which is not known; add the clusters' Secrets or a snapshot"
)


class Gate:
    """Applies `--fail-on`, `--strict` and the config file's `allow` entries."""

    def __init__(self, options: GateOptions) -> None:
        self._options = options
        self._allow = AllowList(options.allow, options.today or datetime.now(UTC).date())

    def fails_on(self, gap: Gap) -> bool:
        is_broken = gap.broken and not gap.is_undelivered and self._options.fail_on != "never"
        return not gap.old_side_failed and (self._options.strict or is_broken)

    def explained(self, gap: Gap) -> Gap:
        is_excused = gap.broken and gap.is_undelivered and not self._options.strict
        return replace(gap, reason=f"{gap.reason.rstrip('.')}. {UNDELIVERED_NOTE}") if is_excused else gap

    def decided(
        self, planned: Sequence[tuple[JudgedPair, PlannedChange]], shown: Iterable[PlannedChange]
    ) -> list[PlannedChange]:
        """Each change of `shown`, the redacted form of `planned`, with whether it blocks and the ways past."""
        owners = Owners([(judged.pair, change) for judged, change in planned])
        changes, blocked = [], {}
        for (judged, unredacted), change in zip(planned, shown, strict=True):
            if change.outcome is None and change.verdict.action is not Action.REJECT:
                changes.append(change)
                continue
            candidate = Candidate(change, unredacted, owners.of(judged.pair, change.target))
            decided, needs_entry = self._decided(candidate, _excuse_for(judged.judge.target))
            if needs_entry and decided.outcome and (doubt := judged.judge.target.delivery_doubt):
                notes = (*decided.outcome.notes, DELIVERY_DOUBT_NOTE.format(doubt))
                decided = replace(decided, outcome=replace(decided.outcome, notes=notes))
            if needs_entry:
                blocked[len(changes)] = candidate
            changes.append(decided)
        for index, entry in zip(blocked, self._allow.suggestions(list(blocked.values())), strict=True):
            changes[index] = replace(changes[index], suggested_entry=entry)
        return changes

    @staticmethod
    def gaps(changes: Sequence[PlannedChange]) -> list[Gap]:
        """One for each target with a change that would block if its cluster were known to exist."""
        excused = (each.target for each in changes if each.outcome and MAY_NOT_EXIST_NOTE in each.outcome.notes)
        return [Gap(category="target", subject=name or "", reason=_WOULD_BLOCK) for name in dict.fromkeys(excused)]

    def notices(self, changes: Sequence[PlannedChange]) -> Iterable[str]:
        return self._allow.warnings(changes)

    def _decided(self, candidate: Candidate, excuse: str | None) -> tuple[PlannedChange, bool]:
        """The change, and whether it blocks for want of an allow entry."""
        change = candidate.shown
        verdict, outcome, fail_on = change.applied_verdict, change.outcome, self._options.fail_on
        if verdict.action is Action.REJECT:
            caution = waiver_caution(verdict.errors, verdict.loses)
            change = replace(change, waiver_instruction=how_to_waive(verdict.errors), waiver_caution=caution)
        if outcome is None:
            return change, False
        level = _blocking_level(outcome, verdict)
        unchecked = self._options.strict and change.is_unchecked
        if unchecked:
            change = replace(change, outcome=replace(outcome, notes=(*outcome.notes, STRICT_NOTE)))
        elif level is None:
            return change, False
        blocks = fail_on != "never" and level in ("reject", fail_on)
        if blocks and excuse and not self._options.strict:
            return replace(change, outcome=replace(outcome, notes=(*outcome.notes, excuse))), False
        entry, notes = self._allow.lookup(candidate)
        if outcome.result is Result.GUARDED:
            useless = ("An allow entry does not get it past the guard.",) if entry else ()
            return replace(change, blocks=blocks or unchecked, allow_notes=useless), False
        if entry:
            return replace(change, allowed_by=entry), False
        return replace(change, blocks=blocks or unchecked, allow_notes=notes), blocks


def _excuse_for(target: Target) -> str | None:
    """Why nothing in a target blocks without `--strict`."""
    return UNDELIVERED_NOTE if target.is_undelivered else MAY_NOT_EXIST_NOTE if target.may_not_exist else None


def _blocking_level(outcome: Outcome, verdict: Verdict) -> FailOn | None:
    """The mildest `--fail-on` that the change would not pass, or None if it is harmless."""
    if outcome.result is Result.GUARDED:
        return "reject"
    if outcome.result in LEFT_ALONE or (outcome.intended and not outcome.destroys):
        return None
    if verdict.action in (Action.REJECT, Action.INVALID):
        return "reject"
    if outcome.destroys and any(finding.action is not Action.REPLACE for finding in verdict.refusals):
        return "reject"  # A waiver must not make the same deletion pass a milder --fail-on.
    return "replace" if verdict.action is Action.REPLACE or outcome.destroys else None
