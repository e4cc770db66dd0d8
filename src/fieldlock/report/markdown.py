"""A plan for a pull-request comment or a job summary.

Whatever a user wrote goes inside code, where it cannot become a link, a mention, an image or HTML.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fieldlock.plan.result import Plan
from fieldlock.report.digest import Section, allow_advice, counted, entries_of, gaps_by_headline, look_of, summary_of
from fieldlock.report.terminal import Painter, printable
from fieldlock.report.text import entry_lines, gap_lines, section_body

MARKER = "<!-- fieldlock plan -->"
# GitHub refuses a comment of more than 65,536 characters.
MOST_BYTES = 65_000
_SPARE_BYTES = 2_000
_LONGEST_LINE = 500
_MOST_LINES = 60
# Breaking up long runs of backticks bounds the fence around them.
_LONG_RUN = re.compile("`{20}")
_PLAIN = Painter(colour=False)


class _Room:
    """What is left of the size limit. The most important sections take theirs first."""

    def __init__(self, size: int) -> None:
        self._left = size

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


def plan_as_markdown(plan: Plan) -> str:
    entries = entries_of(plan)[::-1]
    notable = [entry for entry in entries if not entry.is_ordinary]
    ordinary = [entry for entry in reversed(entries) if entry.is_ordinary]
    lead, allow_entries = allow_advice(plan) or ("", [])
    room = _Room(MOST_BYTES - _SPARE_BYTES)
    blocking = room.take((_entry(entry) for entry in notable if entry.change.blocks), share=0.7)
    gaps = room.take(
        (f"**{headline}**\n\n{_block(gap_lines(gaps, _PLAIN))}" for headline, gaps in gaps_by_headline(plan).items()),
        share=0.7,
    )
    allow = room.take((_LONG_RUN.sub(r"\g<0> ", "\n".join(lines)) for lines in allow_entries), share=0.5)
    passing = room.take((_entry(entry) for entry in notable if not entry.change.blocks), share=0.8)
    rest = room.take("\n".join(_cut(entry_lines(entry, _PLAIN))) for entry in ordinary)

    parts = [f"{MARKER}\n### fieldlock: {'blocked' if plan.fails else 'nothing blocks'}", summary_of(plan)]
    if plan.notices:
        parts.append(_block(f"Note: {printable(notice)}" for notice in plan.notices))
    if blocking.parts or blocking.left_out:
        parts += ["#### Blocking", *blocking.parts, *blocking.rest]
    if allow_entries:
        parts += [lead, _fenced("\n".join(allow.parts), "yaml"), *allow.rest]
    if plan.gaps:
        parts += ["#### Not checked", *gaps.parts, *gaps.rest]
    if passing.parts or passing.left_out:
        parts += ["#### Not blocking", *passing.parts, *passing.rest]
    if ordinary:
        opening = f"<details><summary>{counted(len(ordinary), 'ordinary change')}</summary>"
        parts += [opening, _fenced("\n".join(rest.parts)), *rest.rest, "</details>"]
    return "\n\n".join(parts) + "\n"


def _entry(entry: Section) -> str:
    heading = f"**{_code(str(entry.change.id))} {look_of(entry.change).phrase}**"
    notes = f" {_code('; '.join(entry.notes))}" if entry.notes else ""
    return f"{heading}{notes}\n\n{_block(section_body(entry, _PLAIN))}"


def _block(lines: Iterable[str]) -> str:
    return _fenced("\n".join(_cut(lines)))


def _cut(lines: Iterable[str]) -> list[str]:
    """The end is kept, since the outcome is there."""
    kept = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in lines]
    if len(kept) > _MOST_LINES:
        kept[_MOST_LINES - 10 : -9] = [f"... {len(kept) - _MOST_LINES + 1} lines left out ..."]
    return [_LONG_RUN.sub(r"\g<0> ", line) for line in kept]


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _code(text: str) -> str:
    (text,) = _cut([printable(text)])
    fence = "`" * (_longest_run(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
