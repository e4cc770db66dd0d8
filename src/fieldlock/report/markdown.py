"""A plan for a pull-request comment or a job summary.

Whatever a user wrote goes inside code, where it cannot become a link, a mention, an image or HTML.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from fieldlock.model.phrases import counted
from fieldlock.plan.result import Plan
from fieldlock.report import digest
from fieldlock.report.allow_advice import allow_advice
from fieldlock.report.digest import Entry, look_of
from fieldlock.report.handovers import Handover, with_handovers
from fieldlock.report.status import meaning_of_status
from fieldlock.report.terminal import Painter, printable
from fieldlock.report.text import entry_body, entry_lines, reason_lines
from fieldlock.report.unchecked import Reason, broken_builds, not_checked

if TYPE_CHECKING:
    from fieldlock.report.text_diff import ObjectDiff

MARKER = "<!-- fieldlock plan -->"
# GitHub refuses a comment of more than 65,536 characters.
MOST_BYTES = 65_000
_SPARE_BYTES = 2_000
_LONGEST_LINE = 500
_MOST_LINES = 60
# For each object of a diff. The first with which all objects fit is used.
_LINES_FOR_EACH = (200, 60, 20, 6, 0)
_MOST_LINES_UNFOLDED = 250
_MOST_OBJECTS_IN_A_PART = 50
# Breaking up long runs of backticks bounds the fence around them.
_LONG_RUN = re.compile("`{20}")
_PLAIN = Painter(colour=False)


class _Room:
    """What is left of the size limit. The most important sections take theirs first."""

    def __init__(self, size: int) -> None:
        self._left = size

    def fits(self, parts: list[str]) -> bool:
        return sum(len(part.encode()) + 2 for part in parts) <= self._left

    def take(self, parts: Iterable[str], share: float = 1) -> "_Taken":
        every, taken = list(parts), []
        floor = self._left * (1 - share)
        for part in every:
            size = len(part.encode()) + 2
            if self._left - size < floor:
                break
            self._left -= size
            taken.append(part)
        return _Taken(taken, len(every) - len(taken))


class _Taken(NamedTuple):
    parts: list[str]
    left_out: int

    @property
    def rest(self) -> list[str]:
        return [f"_{self.left_out} more left out for size. `fieldlock plan` prints them all._"] if self.left_out else []

    def under(self, title: str) -> list[str]:
        return [f"#### {title}", *self.parts, *self.rest] if self.parts or self.left_out else []


def plan_as_markdown(plan: Plan) -> str:
    entries = digest.entries_of(plan)
    notable = [(entry, handover) for entry, handover in reversed(with_handovers(entries)) if not entry.is_ordinary]
    lead, allow_entries = allow_advice(plan) or ("", [])
    room = _Room(MOST_BYTES - _SPARE_BYTES)
    notices = room.take((_block([f"Note: {printable(notice)}"]) for notice in plan.notices), share=0.1)
    broken = room.take(_reasons(broken_builds(plan)), share=0.4)
    blocking = room.take((_entry(entry, handover) for entry, handover in notable if entry.change.blocks), share=0.7)
    gaps = room.take(_reasons(not_checked(plan)), share=0.7)
    allow = room.take((_LONG_RUN.sub(r"\g<0> ", "\n".join(lines)) for lines in allow_entries), share=0.5)
    passing = room.take((_entry(entry, handover) for entry, handover in notable if not entry.change.blocks), share=0.8)

    parts = [f"{MARKER}\n<!-- status: {plan.status} -->\n### fieldlock: {plan.status}"]
    parts += [f"{meaning_of_status(plan)} {digest.summary_of(plan)}", *notices.parts, *notices.rest]
    parts += [*broken.under("Does not build"), *blocking.under("Blocking")]
    if allow_entries:
        parts += [lead, _fenced("\n".join(allow.parts), "yaml"), *allow.rest]
    parts += [*gaps.under("Not checked"), *passing.under("Not blocking")]
    parts += _diff(plan, entries, room) if digest.has_diff(plan) else _ordinary(entries, room)
    return "\n\n".join(parts) + "\n"


def _reasons(reasons: list[Reason]) -> Iterator[str]:
    for headline, group in groupby(reasons, lambda reason: reason.headline):
        yield f"**{headline}**\n\n{_block(reason_lines([*group], _PLAIN))}"


def _ordinary(entries: list[Entry], room: _Room) -> list[str]:
    ordinary = [entry for entry in entries if entry.is_ordinary]
    taken = room.take("\n".join(_cut(entry_lines(entry, _PLAIN))) for entry in ordinary)
    opening = f"<details><summary>{counted(len(ordinary), 'ordinary change')}</summary>"
    return [opening, _fenced("\n".join(taken.parts)), *taken.rest, "</details>"] if ordinary else []


def _diff(plan: Plan, entries: list[Entry], room: _Room) -> list[str]:
    from fieldlock.report import text_diff  # Most plans show no diff.
    from fieldlock.report.overview import repeats_of

    repeats = repeats_of(plan)
    parts = []
    for title, lines in text_diff.overview_lines(plan, repeats).items():
        parts += room.take([_block(map(printable, lines))] if lines else [], share=0.5).under(title)
    # A long release goes into several parts, so that it need not be left out whole.
    groups = [
        (sync, diffs[start : start + _MOST_OBJECTS_IN_A_PART])
        for sync, diffs in text_diff.diffs_by_sync(entries, repeats).items()
        for start in range(0, len(diffs), _MOST_OBJECTS_IN_A_PART)
    ]
    is_short = sum(len(diff.lines) + 1 for _, diffs in groups for diff in diffs) <= _MOST_LINES_UNFOLDED
    for most in _LINES_FOR_EACH:
        printed = [_sync(sync, diffs, most, is_open=is_short) for sync, diffs in groups]
        if room.fits(printed):
            break
    taken = room.take(printed)
    left_out = sum(len(diffs) for _, diffs in groups[len(taken.parts) :])
    return [*parts, *taken._replace(left_out=left_out).under("Changes")]


def _sync(name: str, diffs: list["ObjectDiff"], most_lines: int, *, is_open: bool) -> str:
    from fieldlock.report.text_diff import only_repeats_line, painted

    lines = []
    for diff in diffs:
        if not diff.is_only_repeats:
            entry = diff.entry
            notes = f" ({'; '.join(entry.notes)})" if entry.notes else ""
            lines.append(printable(f"# {entry.change.id} {look_of(entry.change).phrase}{notes}"))
            lines += [*painted(diff.lines, _PLAIN, most_lines), ""] if diff.lines and most_lines else []
    lines += [printable(f"# {line}")] if (line := only_repeats_line(diffs)) else []
    counts = Counter(look_of(diff.entry.change).counted_as for diff in diffs)
    summary = ", ".join(f"{count} {action}" for action, count in counts.items())
    if not most_lines:
        summary += " (the diffs are left out for size)"
    opening = f"<details{' open' if is_open else ''}><summary>{summary}</summary>"
    body = _fenced("\n".join(map(_short, lines)).rstrip("\n"), "diff")
    return "\n\n".join([*([f"**{_code(name)}**"] if name else []), opening, body, "</details>"])


def _entry(entry: Entry, handover: Handover | None) -> str:
    heading = f"**{_code(handover.title if handover else str(entry.change.id))} {look_of(entry.change).phrase}**"
    notes = f" {_code('; '.join(entry.notes))}" if entry.notes else ""
    return f"{heading}{notes}\n\n{_block(entry_body(entry, _PLAIN, handover))}"


def _block(lines: Iterable[str]) -> str:
    return _fenced("\n".join(_cut(lines)))


def _cut(lines: Iterable[str]) -> list[str]:
    """The end is kept, since the outcome is there."""
    kept = list(map(_short, lines))
    if len(kept) > _MOST_LINES:
        kept[_MOST_LINES - 10 : -9] = [f"... {len(kept) - _MOST_LINES + 1} lines left out ..."]
    return kept


def _short(line: str) -> str:
    return _LONG_RUN.sub(r"\g<0> ", line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}...")


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _code(text: str) -> str:
    text = _short(printable(text))
    fence = "`" * (_longest_run(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
