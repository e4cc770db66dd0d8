"""What the reports for people have in common: which changes to show, in which order and in which words."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.engine.simulate import as_manifest
from fieldlock.model.findings import Action, Finding
from fieldlock.model.paths import format_path
from fieldlock.model.rules import Change
from fieldlock.model.targets import Gap
from fieldlock.model.values import ABSENT, HIDDEN, Json, describe, same
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.reactions import DELETING, Result
from fieldlock.plan.review.review import Item, Review
from fieldlock.report.terminal import Style, printable

CONFIG_FILE = ".fieldlock.yaml"


class Look(NamedTuple):
    sign: str
    colour: Style
    phrase: str
    counted_as: str


LOOKS = {
    Action.UNCHANGED: Look("=", "dim", "is unchanged", "unchanged"),
    Action.CREATE: Look("+", "green", "will be created", "to create"),
    Action.UPDATE: Look("~", "yellow", "will be updated", "to update"),
    Action.DELETE: Look("-", "red", "will be deleted", "to delete"),
    Action.REPLACE: Look("-/+", "magenta", "must be replaced", "to replace"),
    Action.REJECT: Look("!", "red", "will be rejected", "rejected"),
    Action.INVALID: Look("x", "red", "is invalid", "invalid"),
}
_LOOKS_BY_RESULT = {
    Result.KEPT: Look("-", "dim", "leaves the source", "left in the cluster"),
    Result.SKIPPED: Look("~", "dim", "is not applied", "not applied"),
}
_IGNORED = LOOKS[Action.REJECT]._replace(phrase="cannot take effect")
_GUARDED = LOOKS[Action.DELETE]._replace(phrase="cannot be deleted")
_ORDER = [look.counted_as for look in (*LOOKS.values(), *_LOOKS_BY_RESULT.values())]
_MARKS = {Action.REPLACE: "forces replacement", Action.REJECT: "rejected", Action.INVALID: "invalid"}


class Entry(NamedTuple):
    """A change, and every target in which it is the same."""

    item: Item
    targets: list[str]

    @property
    def notes(self) -> list[str]:
        change = self.item.change
        notes = [f"in {', '.join(self.targets)}"] if self.targets else []
        if not change.verdict.checked:
            notes.append("not checked")
        if cause := _outside_cause(change):
            notes.append(cause)
        if change.verdict.action.refused and not change.affected:
            notes.append("as before this change, so it does not block")
        return notes

    @property
    def is_ordinary(self) -> bool:
        """Whether there is nothing to say of it but its action."""
        outcome = self.item.outcome
        return not (
            self.item.blocks or self.item.verdict.findings or (outcome and (outcome.message or outcome.destroys))
        )


def _outside_cause(change: PlannedChange) -> str | None:
    """Why an object is updated although its manifest is the same."""
    trial = change.trial
    if change.verdict.action is not Action.UPDATE or trial is None or not trial.pair.is_untouched:
        return None
    stored, updated, _ = trial.objects()
    if stored and updated and not same(as_manifest(stored), as_manifest(updated)):
        return "its defaults changed"
    contents = trial.rules and trial.rules.contents
    derives_anew = contents and contents.effect(Change(stored, updated, trial.context)).changes
    return "a related object changed what it derives" if derives_anew else None


def look_of(item: Item) -> Look:
    action, result = item.verdict.action, item.outcome and item.outcome.result
    if result in _LOOKS_BY_RESULT:
        return _LOOKS_BY_RESULT[result]
    if not action.refused and item.verdict.refusals and result in (Result.REFUSED, *DELETING):
        return LOOKS[action]._replace(
            phrase="may be refused" if result is Result.REFUSED else "may be deleted by force"
        )
    if result is Result.IGNORED and action is Action.REJECT:
        return _IGNORED
    return _GUARDED if result is Result.GUARDED and action is Action.DELETE else LOOKS[action]


def entries_of(review: Review) -> list[Entry]:
    """What is worth showing, with the worst last, next to the summary."""
    entries: dict[object, Entry] = {}
    for item in review.items:
        change = item.change
        if item.verdict.action is Action.UNCHANGED and not item.verdict.findings:
            continue
        entry = entries.setdefault(_sameness(item) if change.target else len(entries), Entry(item, []))
        if change.target:
            entry.targets.append(change.target)
    rank = {action: index for index, action in enumerate(LOOKS)}
    return sorted(entries.values(), key=lambda entry: (entry.item.blocks, rank[entry.item.verdict.action]))


def _sameness(item: Item) -> object:
    verdict, outcome = item.verdict, item.outcome
    findings = tuple((f.path, f.rule, f.message, f.severity, values_of(f.old, f.new)) for f in verdict.findings)
    said = outcome and (outcome.result, outcome.message, outcome.notes, outcome.destroys)
    judged = (verdict.action, verdict.checked, verdict.loses, item.change.affected, findings)
    return item.change.id, _outside_cause(item.change), judged, said, item.blocks, item.allowance, repr(item.diff)


def values_of(old: Json, new: Json) -> str:
    """`old -> new`, or the one value if it did not change, or nothing."""
    if old is ABSENT and new is ABSENT:
        return ""
    # What is hidden may differ.
    if same(old, new) and new is not HIDDEN and HIDDEN.value not in str(new):
        return describe(new)
    before, after = describe(old), describe(new)
    if before == after:
        # They differ past the point where they were cut.
        before, after = describe(old, 2000), describe(new, 2000)
    return f"{before} -> {after}"


def subject_of(finding: Finding) -> str:
    return ": ".join(filter(None, (format_path(finding.path) or "(the object)", values_of(finding.old, finding.new))))


def mark_of(finding: Finding) -> str:
    return _MARKS[finding.action] if finding.is_error else "warning"


def consequences_of(item: Item) -> Iterator[tuple[str, tuple[Style, ...]]]:
    """What the applier does, and what the allow entries have to say."""
    if outcome := item.outcome:
        if outcome.message:
            ending = "; this does not block" if outcome.intended and not outcome.destroys else ""
            yield f"Outcome: {outcome.message}{ending}.", ("red", "bold") if item.blocks else ("bold",)
        yield from ((note, ("yellow",)) for note in outcome.notes)
    if entry := item.allowance.entry:
        yield f"Allowed until {entry.expires}: {entry.reason.strip()}", ("green",)
    yield from ((miss, ("yellow",)) for miss in item.allowance.misses)


def destruction_of(item: Item) -> str | None:
    outcome = item.outcome
    if outcome is None or not outcome.destroys or outcome.result is Result.GUARDED:
        return None
    return f"DESTROYS {outcome.destroys}"


def allow_advice(review: Review) -> tuple[str, list[list[str]]] | None:
    """A lead, and the lines of each entry to paste. The first has the key too, unless the file has it already."""
    entries = [list(_entry_lines(item)) for item in review.items if item.suggestion]
    if not entries:
        return None
    if review.terms.allow:
        return f"If this is intended, give the reason and add it to the allow list in {CONFIG_FILE}:", entries
    lead = f"If this is intended, give the reason and add it to {CONFIG_FILE}:"
    return lead, [["allow:", *entries[0]], *entries[1:]]


def _entry_lines(item: Item) -> Iterator[str]:
    fails = item.outcome and item.outcome.result in (Result.REFUSED, Result.RESTORED, Result.LOST)
    for index, (key, value) in enumerate((item.suggestion or {}).items()):
        if key == "paths":
            text = f"[{', '.join(_scalar(path, quoted='[' in path) for path in value)}]"
        else:
            text = value if key == "expires" else _scalar(value)
        if (key, value) == ("action", Action.INVALID) and fails:
            text += "  # lets this check pass; the apply will still fail"
        elif (key, value) == ("loses", "nothing"):
            text += "  # does not allow a deletion by force"
        yield f"  {' ' if index else '-'} {key}: {text}"


def _scalar(text: str, quoted: bool = False) -> str:
    """The escapes of `printable` are YAML's too, inside double quotes."""
    from fieldlock.documents.write import to_yaml

    is_plain = not quoted and to_yaml(text) == f"{printable(text)}\n"
    return text if is_plain else printable(json.dumps(text, ensure_ascii=False))


def summary_of(review: Review) -> str:
    looks = Counter(look_of(item).counted_as for item in review.items)
    unchanged = LOOKS[Action.UNCHANGED].counted_as
    counts = ", ".join(f"{looks[name]} {name}" for name in (*_ORDER[1:], unchanged) if looks[name])
    changed = looks[unchanged] < len(review.items)
    sentences = [f"Plan: {counts}." if changed or (counts and review.gaps) else _no_changes(review)]
    if warnings := sum(len(item.verdict.warnings) for item in review.items if item.verdict.findings):
        sentences.append(f"{counted(warnings, 'warning')}.")
    if unchecked := sum(not item.change.verdict.checked for item in review.items):
        sentences.append(f"{counted(unchecked, 'object')} not checked.")
    sentences += [f"{headline}." for headline in gaps_by_headline(review)]
    if allowed := sum(item.allowance.entry is not None for item in review.items):
        sentences.append(f"{allowed} allowed.")
    if blocking := sum(item.blocks for item in review.items):
        sentences.append(f"Blocked by {counted(blocking, 'object')}.")
    return " ".join(sentences)


def _no_changes(review: Review) -> str:
    if review.gaps:
        return "Plan: nothing could be compared."
    return f"No changes ({len(review.items)} unchanged)." if review.items else "No changes."


def gaps_by_headline(review: Review) -> dict[str, list[Gap]]:
    by_category: dict[str, list[Gap]] = {}
    for gap in review.gaps:
        by_category.setdefault(gap.category, []).append(gap)
    counts = {category: len({gap.subject for gap in gaps}) for category, gaps in by_category.items()}
    return {
        f"{counted(count, category)} changed and {'was' if count == 1 else 'were'} NOT checked": by_category[category]
        for category, count in counts.items()
    }


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
