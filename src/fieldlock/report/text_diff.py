"""The lines of `--diff` that the text and the Markdown report share."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.model.paths import format_path
from fieldlock.model.phrases import counted, listed
from fieldlock.model.values import ABSENT, describe
from fieldlock.plan.result import ChangedField, Plan, PlannedChange
from fieldlock.report.digest import ARROW, Entry, values_of
from fieldlock.report.hunks import diff_of
from fieldlock.report.overview import Repeat, Repeats, versions_of
from fieldlock.report.terminal import Painter, Style

MOST_LINES = 200
_COLOURS: dict[str, Style] = {"+": "green", "-": "red", "~": "yellow", "@": "cyan"}
_LONGEST_VALUE = 400
_TAB_WIDTH = 4


class ObjectDiff(NamedTuple):
    entry: Entry
    lines: list[str]
    """Each starts with its sign, or with `@@`, and is not yet escaped."""

    @property
    def is_only_repeats(self) -> bool:
        change = self.entry.change
        has_note = change.is_unchecked or change.has_ignored_fields or change.cause
        return bool(change.hunks) and not (self.lines or has_note) and self.entry.is_ordinary


def diffs_by_sync(entries: list[Entry], repeats: Repeats) -> dict[str, list[ObjectDiff]]:
    """Under the name of each release or application and its targets, or under "" where the input shows none."""
    groups: dict[str, list[ObjectDiff]] = {}
    for entry in entries:
        title, below = titled(entry)
        groups.setdefault(title, []).append(ObjectDiff(below, diff_lines(entry.change, repeats)))
    return dict(sorted(groups.items()))


def titled(entry: Entry) -> tuple[str, Entry]:
    """The title that it is printed under, and the entry less what the title says."""
    if not entry.syncs:
        return "", entry
    targets = f" (in {', '.join(entry.targets)})" if entry.targets else ""
    return listed(entry.syncs) + targets, entry._replace(targets=[])


def diff_lines(change: PlannedChange, repeats: Repeats) -> list[str]:
    lines = []
    for place, hunk in diff_of(change, repeats):
        lines += [f"@@ {place} @@"] if place else []
        lines += (f"{line[0]} {line[1:].expandtabs(_TAB_WIDTH)}" for line in hunk)
    explained = {finding.path for finding in change.applied_verdict.errors}
    for field in change.derived:
        if field.path not in explained:
            lines += [_derived(field), f"  derived from {field.source}"]
    return lines


def _derived(field: ChangedField) -> str:
    path = format_path(field.path)
    if field.old is ABSENT:
        return f"+ {path}: {describe(field.new, _LONGEST_VALUE)}"
    if field.new is ABSENT:
        return f"- {path}: {describe(field.old, _LONGEST_VALUE)}"
    return f"~ {path}: {ARROW.join(values_of(field.old, field.new))}"


def painted(lines: list[str], paint: Painter, most: int = MOST_LINES) -> Iterator[str]:
    yield from (paint(line, _COLOURS.get(line[0], "dim")) for line in lines[:most])
    if len(lines) > most:
        yield paint(f"... and {counted(len(lines) - most, 'more line')}, which -o html shows", "dim")


def only_repeats_line(diffs: list[ObjectDiff]) -> str | None:
    names = [_name(diff.entry) for diff in diffs if diff.is_only_repeats]
    if not names:
        return None
    return f"{counted(len(names), 'object')} will be updated with repeated changes only: {listed(names)}"


def _name(entry: Entry) -> str:
    return f"{entry.change.id} (in {listed(entry.targets)})" if entry.targets else str(entry.change.id)


def overview_lines(plan: Plan, repeats: Repeats) -> dict[str, list[str]]:
    """The lines that a diff opens with, by their title."""
    targets = len({change.target for change in plan.changes})
    return {
        "Versions": [f"{line}{targets_of(line.changes, targets)}" for line in versions_of(plan)],
        "Repeated changes": [line for repeat in repeats for line in _repeat(repeat)],
    }


def targets_of(changes: list[PlannedChange], in_plan: int) -> str:
    targets = dict.fromkeys(change.target for change in changes if change.target)
    return f" (in {listed(targets)})" if targets and in_plan > 1 else ""


def _repeat(repeat: Repeat) -> Iterator[str]:
    """Which objects get a chart's new label is of little interest, but which get any other change is."""
    yield f"{repeat.subject}: {repeat.values} (in {repeat.where})"
    if not repeat.is_metadata:
        yield f"  {', '.join(dict.fromkeys(str(change.id) for change in repeat.changes))}"
