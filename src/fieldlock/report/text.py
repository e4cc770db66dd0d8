"""A plan for the terminal."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding, Verdict
from fieldlock.model.paths import format_path
from fieldlock.model.targets import Gap
from fieldlock.model.values import ABSENT, describe
from fieldlock.plan.result import ChangedField, Plan, PlannedChange
from fieldlock.report import digest
from fieldlock.report.line_diff import unified_diff
from fieldlock.report.terminal import Painter, Style

INDENT = " " * 6
_MOST_DIFF_LINES = 40
_LONGEST_DIFF_VALUE = 400


def plan_as_text(plan: Plan, paint: Painter) -> str:
    blocks = [entry_lines(entry, paint) for entry in digest.entries_of(plan)]
    for headline, gaps in digest.gaps_by_headline(plan).items():
        heading = f"{paint('  ?', 'yellow', 'bold')} {paint(headline, 'bold')}"
        blocks.append([heading, *(INDENT + line for line in gap_lines(gaps, paint))])
    if advice := digest.allow_advice(plan):
        lead, entries = advice
        blocks.append([paint(lead), "", *(paint(line, "cyan") for entry in entries for line in entry)])
    blocks += [list(paint.prose(f"Note: {notice}", 0, "yellow")) for notice in plan.notices]
    lines: list[str] = []
    for index, block in enumerate(blocks):
        if index and (len(block) > 1 or len(blocks[index - 1]) > 1):
            lines.append("")
        lines += block
    return "\n".join([*lines, *([""] if lines else []), paint(digest.summary_of(plan), "bold"), ""])


def entry_lines(entry: digest.Section, paint: Painter) -> list[str]:
    look, notes = digest.look_of(entry.change), entry.notes
    heading = f"{paint(f'{look.sign:>3}', look.colour, 'bold')} {paint(str(entry.change.id), 'bold')} {look.phrase}"
    if notes:
        heading += f" {paint('(' + '; '.join(notes) + ')', 'dim')}"
    return [heading, *(INDENT + line for line in section_body(entry, paint))]


def section_body(entry: digest.Section, paint: Painter) -> Iterator[str]:
    yield from detail_lines(entry.change, paint)
    if entry.also_hits:
        yield from paint.prose(entry.also_hits, len(INDENT), "bold")


def detail_lines(change: PlannedChange, paint: Painter) -> Iterator[str]:
    verdict = change.applied_verdict
    if destruction := digest.destruction_of(change):
        yield paint(destruction, "red", "bold")
    explained = {finding.path for finding in verdict.errors}
    for difference in change.diff or ():
        if difference.path not in explained:
            yield from _difference(difference, paint)
            if difference.source:
                yield from _explanation(f"derived from {difference.source}", paint, "dim")
    for index, finding in enumerate(verdict.findings):
        yield from _finding(finding, paint)
        if finding.hint and not _hint_follows(verdict, index):
            yield from _explanation(finding.hint, paint, "cyan")
    for text, styles in digest.consequences_of(change):
        yield from paint.prose(text, len(INDENT), *styles)
    if change.waiver_instruction:
        if change.waiver_caution:
            yield from paint.prose(change.waiver_caution, len(INDENT), "yellow")
        # The annotation is to be copied, so its line is never wrapped.
        yield paint(change.waiver_instruction, "dim")


def _hint_follows(verdict: Verdict, index: int) -> bool:
    """Findings in a row that share a hint get it once, after the last."""
    return any(later.hint == verdict.findings[index].hint for later in verdict.findings[index + 1 : index + 2])


def _finding(finding: Finding, paint: Painter) -> Iterator[str]:
    colour: Style = digest.LOOKS[finding.action].colour if finding.is_error else "yellow"
    subject, mark = digest.subject_of(finding), f"# {digest.mark_of(finding)}"
    values = digest.values_of(finding.old, finding.new)
    if paint.fits(f"{subject}  {mark}", len(INDENT)) or len(values) != 2:
        yield f"{paint(subject)}  {paint(mark, colour)}"
    else:
        # One above the other, two long values show where they differ.
        old, new = values
        yield f"{paint(f'{digest.place_of(finding)}:')}  {paint(mark, colour)}"
        yield from (f"     {paint(old)}", f"  -> {paint(new)}")
    yield from _explanation(finding.message, paint)
    upstream = finding.upstream and f"from {finding.upstream}"
    source = ", ".join(map(str, filter(None, (finding.location, f"rule {finding.rule}", upstream))))
    yield f"  {paint(source, 'dim')}"


def _explanation(text: str, paint: Painter, *styles: Style) -> Iterator[str]:
    return (f"  {line}" for line in paint.prose(text, len(INDENT) + 2, *styles))


def _difference(difference: ChangedField, paint: Painter) -> Iterator[str]:
    path, old, new = format_path(difference.path), difference.old, difference.new
    if old is ABSENT:
        yield f"{paint('+', 'green')} {paint(f'{path}: {describe(new, _LONGEST_DIFF_VALUE)}')}"
    elif new is ABSENT:
        yield f"{paint('-', 'red')} {paint(f'{path}: {describe(old, _LONGEST_DIFF_VALUE)}')}"
    elif lines := _changed_lines(old, new):
        yield f"{paint('~', 'yellow')} {paint(f'{path}:')}"
        for line in lines[:_MOST_DIFF_LINES]:
            colours: dict[str, Style] = {"+": "green", "-": "red"}
            yield f"    {paint(line[:_LONGEST_DIFF_VALUE], colours.get(line[0], 'dim'))}"
        if len(lines) > _MOST_DIFF_LINES:
            yield f"    {paint(f'... and {len(lines) - _MOST_DIFF_LINES} more lines', 'dim')}"
    else:
        yield f"{paint('~', 'yellow')} {paint(f'{path}: {digest.ARROW.join(digest.values_of(old, new))}')}"


def _changed_lines(old: object, new: object) -> list[str]:
    """For text of several lines, such as a file in a ConfigMap."""
    if not (isinstance(old, str) and isinstance(new, str) and "\n" in old.strip() + new.strip()):
        return []
    return list(unified_diff(old.split("\n"), new.split("\n")))


def gap_lines(gaps: list[Gap], paint: Painter) -> Iterator[str]:
    alike: dict[object, list[Gap]] = {}
    for gap in gaps:
        # One class can leave the same gap in a whole fleet.
        alike.setdefault((gap.category == "cluster" or gap.subject, gap.reason), []).append(gap)
    for group in alike.values():
        first, subjects = group[0], ", ".join(dict.fromkeys(gap.subject for gap in group))
        targets = ", ".join(dict.fromkeys(gap.target for gap in group if gap.target))
        yield paint(f"{subjects} (in {targets})" if targets else subjects)
        for line in first.reason.splitlines():
            yield f"  {paint(line, 'red') if first.broken else paint(line)}"
        if first.location:
            yield f"  {paint(str(first.location), 'dim')}"
