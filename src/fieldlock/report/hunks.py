"""The diff of one object as lines of YAML. Each starts with a space, `+` or `-`, and is not yet escaped."""

from collections.abc import Container, Iterator
from itertools import groupby
from typing import NamedTuple

from fieldlock.documents.write import LiteralText, to_yaml
from fieldlock.model.paths import format_path
from fieldlock.model.values import ABSENT, HIDDEN, Json, as_plain, describe
from fieldlock.plan.result import CONTEXT_ROWS, Hunk, PlannedChange, Row
from fieldlock.report.line_diff import unified_diff

_LONGEST_LINE = 400
_LONGEST_CONTEXT = 120
_LONGEST_IN_A_FINDING = 80
_KEPT_BEFORE_A_DIFFERENCE = 60
_SKIPPED = "..."


class HunkText(NamedTuple):
    place: str
    """The map or list that the lines are in. It is empty at the top of the object."""
    lines: list[str]


def diff_of(change: PlannedChange, repeats: Container[tuple[Hunk, Row]] | None = None) -> list[HunkText]:
    """It leaves out the fields that an error or a derived value shows already, and those among `repeats`."""
    if change.body is not None:
        return [HunkText("", [_cut(f"+{line}") for line in _yaml(change.body)])]
    found: dict[int, tuple[Hunk, list[Row]]] = {}
    for hunk, row in changed_rows(change):
        if (hunk, row) not in (repeats or ()):
            found.setdefault(id(hunk), (hunk, []))[1].append(row)
    return [HunkText(format_path(hunk.place), [*_lines(hunk, rows)]) for hunk, rows in found.values()]


def changed_rows(change: PlannedChange) -> Iterator[tuple[Hunk, Row]]:
    """Those that no error and no derived value shows. Neither has room for more than a line."""
    if not change.hunks:
        return
    errors = change.applied_verdict.errors
    shown = {error.path for error in errors if (error.old, error.new) != (ABSENT, ABSENT)}
    shown |= {field.path for field in change.derived}
    for hunk in change.hunks:
        for row in hunk.rows:
            if not row.is_context and ((*hunk.path, row.step) not in shown or any(map(_is_long, (row.old, row.new)))):
                yield hunk, row


def _is_long(value: Json) -> bool:
    return "\n" in value if isinstance(value, str) else len(describe(value)) > _LONGEST_IN_A_FINDING


def _lines(hunk: Hunk, changed: list[Row]) -> Iterator[str]:
    positions = {row.position for row in changed}
    near = {position + by for position in positions for by in range(-CONTEXT_ROWS, CONTEXT_ROWS + 1)}
    previous = None
    for row in hunk.rows:
        if row.position in positions or (row.is_context and row.position in near):
            if previous is not None and row.position > previous + 1:
                yield f" {_SKIPPED}"
            previous = row.position
            yield from [_cut(f" {_context(row)}", _LONGEST_CONTEXT)] if row.is_context else _changed(row)


def _context(row: Row) -> str:
    if row.new is ABSENT:
        return _entry(row, None)[-1].removesuffix("null") + _SKIPPED
    return _entry(row, row.new)[0]


def _changed(row: Row) -> Iterator[str]:
    old, new = _entry(row, row.old), _entry(row, row.new)
    if old == new and len(old) > 1:
        old = new = _entry(row, HIDDEN)  # They differ only in what is hidden.
    if len(old) == len(new) == 1:
        yield from _line_pair(old[0], new[0])
    elif old[:1] != new[:1] and not (old and new and old[1:2] == new[1:2]):
        yield from (_cut(f"{sign}{line}") for sign, side in (("-", old), ("+", new)) for line in side)
    else:
        yield from [_cut(f" {new[0]}")] if old[0] == new[0] else _line_pair(old[0], new[0])
        yield from _line_by_line(old[1:], new[1:])


def _line_by_line(old: list[str], new: list[str]) -> Iterator[str]:
    for is_change, run in groupby(unified_diff(old, new, CONTEXT_ROWS), lambda line: line[0] in "+-"):
        lines = [*run]
        if is_change and [line[0] for line in lines] == ["-", "+"]:
            yield from _line_pair(lines[0][1:], lines[1][1:])
            continue
        for line in lines:
            if not line.startswith("@@"):
                yield _cut(line)
            elif not line.startswith(("@@ -1,", "@@ -1 ", "@@ -0,")):
                yield f"   {_SKIPPED}"


def _line_pair(old: str, new: str) -> Iterator[str]:
    """Two long lines are cut so that the first difference stays in view."""
    alike = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = alike - _KEPT_BEFORE_A_DIFFERENCE
    is_far = max(len(old), len(new)) >= _LONGEST_LINE and start > 2 * _KEPT_BEFORE_A_DIFFERENCE
    for sign, line in (("-", old), ("+", new)):
        yield _cut(sign + (f"{line[:_KEPT_BEFORE_A_DIFFERENCE]} {_SKIPPED} {line[start:]}" if is_far else line))


def _entry(row: Row, value: Json) -> list[str]:
    if value is ABSENT:
        return []
    return _yaml({row.step: value} if isinstance(row.step, str) else [value])


def _yaml(value: Json) -> list[str]:
    return to_yaml(_readable(value)).replace(f'"{HIDDEN.value}"', HIDDEN.value).removesuffix("\n").split("\n")


def _readable(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _readable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_readable(item) for item in value]
    return LiteralText(value) if isinstance(value, str) and "\n" in value else as_plain(value)


def _cut(line: str, longest: int = _LONGEST_LINE) -> str:
    return line if len(line) <= longest else line[:longest] + _SKIPPED
