"""Matches blocked changes with the config file's `allow` entries."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from fieldlock.inputs.allow import AllowEntry
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.objects import ObjectId
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import JsonObject
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.outcomes import Outcome

_SUGGESTED_LIFE = timedelta(days=7)
_REASON_TO_REPLACE = "say why this is intended"


class Allowance(NamedTuple):
    entry: AllowEntry | None = None
    misses: tuple[str, ...] = ()
    """Why each entry that names the object does not apply."""


class AllowList:
    def __init__(self, entries: Iterable[AllowEntry], today: date) -> None:
        self._today = today
        self._by_object: dict[str, list[AllowEntry]] = {}
        for entry in entries:
            # This also replaces the no-break space of an entry that was copied from a web page.
            self._by_object.setdefault(" ".join(entry.object.split()), []).append(entry)

    def allowance(self, change: PlannedChange, outcome: Outcome, in_full: Verdict) -> Allowance:
        """`in_full` is the outcome's verdict before Secrets were hidden in its paths. An entry may give either form."""
        misses = []
        for entry in (entry for name in _spellings(change.id) for entry in self._by_object.get(name, ())):
            if entry.target not in (None, change.target):
                continue
            if (miss := self._miss(entry, outcome, in_full)) is None:
                return Allowance(entry)
            misses.append(f"Its allow entry {miss}.")
        return Allowance(None, tuple(dict.fromkeys(misses)))

    def suggestion(self, change: PlannedChange, outcome: Outcome) -> JsonObject:
        """An entry for this change and no other."""
        verdict = outcome.verdict
        # A deletion or a replacement always loses the same. Otherwise it depends on force and on what is dropped.
        loss_varies = verdict.loses and verdict.action not in (Action.DELETE, Action.REPLACE)
        entry = {
            "object": _spellings(change.id)[0],
            "target": change.target,
            "action": verdict.action.value,
            "paths": _refused_paths(verdict),
            "loses": loss_varies and (outcome.destroys or "nothing"),
            "reason": _REASON_TO_REPLACE,
            "expires": (self._today + _SUGGESTED_LIFE).isoformat(),
        }
        return {key: value for key, value in entry.items() if value}

    def _miss(self, entry: AllowEntry, outcome: Outcome, in_full: Verdict) -> str | None:
        verdict = outcome.verdict
        if entry.expires < self._today:
            return f"expired on {entry.expires}"
        if entry.action not in (None, verdict.action.value):
            return f"is for the action {entry.action}, and this is {verdict.action.value}"
        if outcome.destroys and entry.loses not in (None, outcome.destroys):
            return f"does not cover the loss of {outcome.destroys}"
        if entry.paths is not None:
            allowed = set(entry.paths)
            pairs = zip(verdict.refusals, in_full.refusals, strict=True)
            uncovered = dict.fromkeys(
                format_path(shown.path)
                for shown, full in pairs
                if not (_is_below(shown.path, allowed) or _is_below(full.path, allowed))
            )
            if uncovered:
                return f"does not cover {', '.join(uncovered)}"
        return None


def _spellings(key: ObjectId) -> list[str]:
    """The most exact comes first."""
    name = f"{key.namespace}/{key.name}" if key.namespace else key.name
    kinds = dict.fromkeys((str(key.group_kind), key.kind))
    return [f"{kind}{separator}{name}" for kind in kinds for separator in " /"]


def _refused_paths(verdict: Verdict) -> list[str]:
    return list(dict.fromkeys(format_path(finding.path) for finding in verdict.refusals))


def _is_below(path: FieldPath, allowed: set[str]) -> bool:
    return format_path(path) in allowed or any(format_path(path[:end]) in allowed for end in range(1, len(path)))
