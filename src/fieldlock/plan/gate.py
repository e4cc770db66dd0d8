"""Decides which changes and gaps fail the run."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from fieldlock.appliers.applier import Result
from fieldlock.engine.waiver import how_to_waive, waiver_caution
from fieldlock.inputs.options import AllowEntry
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.objects import ObjectId
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.targets import UNDELIVERED_NOTE, Gap
from fieldlock.model.values import JsonObject
from fieldlock.plan.options import FailOn, GateOptions
from fieldlock.plan.result import Outcome, PlannedChange

STRICT_NOTE = "--strict fails on an object that was not checked. A CRD (--crds) or a policy (--policy) adds its kind."

_SUGGESTED_LIFE = timedelta(days=7)
_LEFT_ALONE = (Result.KEPT, Result.SKIPPED)


class Gate:
    """Applies `--fail-on`, `--strict` and the config file's `allow` entries."""

    def __init__(self, options: GateOptions) -> None:
        self._options = options
        self._today = options.today or datetime.now(UTC).date()
        self._entries: dict[str, list[AllowEntry]] = {}
        for entry in options.allow:
            # This also replaces the no-break space of an entry that was copied from a web page.
            self._entries.setdefault(" ".join(entry.object.split()), []).append(entry)

    def fails_on(self, gap: Gap) -> bool:
        is_broken = gap.broken and not gap.is_undelivered and self._options.fail_on != "never"
        return not gap.old_side_failed and (self._options.strict or is_broken)

    def explained(self, gap: Gap) -> Gap:
        is_excused = gap.broken and gap.is_undelivered and not self._options.strict
        return replace(gap, reason=f"{gap.reason.rstrip('.')}. {UNDELIVERED_NOTE}") if is_excused else gap

    def decided(
        self, change: PlannedChange, unredacted: PlannedChange, *, is_undelivered: bool = False
    ) -> PlannedChange:
        """The change with whether it blocks, and the ways past. An allow entry may give a path in either form."""
        verdict, outcome, fail_on = change.applied_verdict, change.outcome, self._options.fail_on
        if verdict.action is Action.REJECT:
            caution = waiver_caution(verdict.errors, verdict.loses)
            change = replace(change, waiver_instruction=how_to_waive(verdict.errors), waiver_caution=caution)
        if outcome is None:
            return change
        level = _blocking_level(outcome, verdict)
        unchecked = self._options.strict and not verdict.checked and outcome.result not in _LEFT_ALONE
        if unchecked:
            change = replace(change, outcome=replace(outcome, notes=(*outcome.notes, STRICT_NOTE)))
        elif level is None:
            return change
        blocks = fail_on != "never" and level in ("reject", fail_on)
        if blocks and is_undelivered and not self._options.strict:
            return replace(change, outcome=replace(outcome, notes=(*outcome.notes, UNDELIVERED_NOTE)))
        named = (entry for name in _spellings(change.id) for entry in self._entries.get(name, ()))
        misses = [(e, self._miss(e, change, unredacted)) for e in named if e.target in (None, change.target)]
        entry = next((entry for entry, miss in misses if miss is None), None)
        if outcome.result is Result.GUARDED:
            useless = ("An allow entry does not get it past the guard.",) if entry else ()
            return replace(change, blocks=blocks or unchecked, allow_notes=useless)
        if entry:
            return replace(change, allowed_by=entry)
        notes = tuple(dict.fromkeys(f"Its allow entry {miss}." for _, miss in misses))
        suggested = self._entry_for(change, outcome) if blocks else None
        return replace(change, blocks=blocks or unchecked, allow_notes=notes, suggested_entry=suggested)

    def _entry_for(self, change: PlannedChange, outcome: Outcome) -> JsonObject:
        """An allow entry for this change and no other."""
        verdict = change.applied_verdict
        # A deletion or a replacement always loses the same. Otherwise it depends on force and on what is dropped.
        loss_varies = verdict.loses and verdict.action not in (Action.DELETE, Action.REPLACE)
        entry = {
            "object": _spellings(change.id)[0],
            "target": change.target,
            "action": verdict.action.value,
            "paths": list(dict.fromkeys(format_path(finding.path) for finding in verdict.refusals)),
            "loses": loss_varies and (outcome.destroys or "nothing"),
            "reason": "say why this is intended",
            "expires": (self._today + _SUGGESTED_LIFE).isoformat(),
        }
        return {key: value for key, value in entry.items() if value}

    def _miss(self, entry: AllowEntry, change: PlannedChange, unredacted: PlannedChange) -> str | None:
        """Why the entry does not apply, or None if it does."""
        verdict, destroys = change.applied_verdict, change.outcome and change.outcome.destroys
        if entry.expires < self._today:
            return f"expired on {entry.expires}"
        if entry.action not in (None, verdict.action.value):
            return f"is for the action {entry.action}, and this is {verdict.action.value}"
        if destroys and entry.loses not in (None, destroys):
            return f"does not cover the loss of {destroys}"
        if entry.paths is None:
            return None
        allowed = set(entry.paths)
        uncovered = dict.fromkeys(
            format_path(shown.path)
            for shown, full in zip(verdict.refusals, unredacted.applied_verdict.refusals, strict=True)
            if not (_is_below(shown.path, allowed) or _is_below(full.path, allowed))
        )
        return f"does not cover {', '.join(uncovered)}" if uncovered else None


def _blocking_level(outcome: Outcome, verdict: Verdict) -> FailOn | None:
    """The mildest `--fail-on` that the change would not pass, or None if it is harmless."""
    if outcome.result is Result.GUARDED:
        return "reject"
    if outcome.result in _LEFT_ALONE or (outcome.intended and not outcome.destroys):
        return None
    if verdict.action in (Action.REJECT, Action.INVALID):
        return "reject"
    if outcome.destroys and any(finding.action is not Action.REPLACE for finding in verdict.refusals):
        return "reject"  # A waiver must not make the same deletion pass a milder --fail-on.
    return "replace" if verdict.action is Action.REPLACE or outcome.destroys else None


def _spellings(key: ObjectId) -> list[str]:
    """The most exact comes first."""
    name = f"{key.namespace}/{key.name}" if key.namespace else key.name
    kinds = dict.fromkeys((str(key.group_kind), key.kind))
    return [f"{kind}{separator}{name}" for kind in kinds for separator in " /"]


def _is_below(path: FieldPath, allowed: set[str]) -> bool:
    return format_path(path) in allowed or any(format_path(path[:end]) in allowed for end in range(1, len(path)))
