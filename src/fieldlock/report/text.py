"""A plan for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fieldlock.model.findings import Finding
from fieldlock.plan.result import Plan, PlannedChange, Status
from fieldlock.report import digest
from fieldlock.report.allow_advice import allow_advice
from fieldlock.report.handovers import Handover, with_handovers
from fieldlock.report.status import status_line
from fieldlock.report.terminal import Painter, Style
from fieldlock.report.unchecked import Reason, broken_builds, not_checked

INDENT = " " * 6
_STATUS_COLOURS: dict[Status, Style] = {Status.PASSED: "green", Status.INCOMPLETE: "yellow", Status.BLOCKED: "red"}


def plan_as_text(plan: Plan, paint: Painter) -> str:
    entries = digest.entries_of(plan)
    if digest.has_diff(plan):
        blocks = [*_blocks_with_diff(plan, entries, paint)]
    else:
        blocks = [entry_lines(entry, paint, handover=handover) for entry, handover in with_handovers(entries)]
    blocks += _gap_blocks(not_checked(plan), paint("  ?", "yellow", "bold"), paint)
    blocks += _gap_blocks(broken_builds(plan), paint("  x", "red", "bold"), paint, "red")
    if advice := allow_advice(plan):
        lead, allow_entries = advice
        blocks.append([paint(lead), "", *(paint(line, "cyan") for entry in allow_entries for line in entry)])
    blocks += [list(paint.prose(f"Note: {notice}", 0, "yellow")) for notice in plan.notices]
    lines: list[str] = []
    for index, block in enumerate(blocks):
        if index and (len(block) > 1 or len(blocks[index - 1]) > 1):
            lines.append("")
        lines += block
    # With nothing above it, the summary says that nothing changed.
    status = ["", paint(status_line(plan), _STATUS_COLOURS[plan.status], "bold")] if lines else []
    return "\n".join([*lines, *status, paint(digest.summary_of(plan), "bold"), ""])


def _blocks_with_diff(plan: Plan, entries: list[digest.Entry], paint: Painter) -> Iterator[list[str]]:
    from fieldlock.report import text_diff  # Most plans show no diff.
    from fieldlock.report.overview import repeats_of

    repeats = repeats_of(plan)
    for title, lines in text_diff.overview_lines(plan, repeats).items():
        if lines:
            yield [paint(title, "bold"), *(f"    {paint(line)}" for line in lines)]
    for sync, diffs in text_diff.diffs_by_sync([entry for entry in entries if entry.is_ordinary], repeats).items():
        blocks = [
            entry_lines(diff.entry, paint, [*text_diff.painted(diff.lines, paint)])
            for diff in diffs
            if not diff.is_only_repeats
        ]
        if line := text_diff.only_repeats_line(diffs):
            blocks.append([f"{paint('  ~', 'yellow', 'bold')} {paint(line)}"])
        if sync:
            blocks[0].insert(0, paint(sync, "bold", "cyan"))
        yield from blocks
    notable = ((*text_diff.titled(it), handover) for it, handover in with_handovers(entries) if not it.is_ordinary)
    for sync, group in groupby(notable, lambda each: each[0]):
        heading = [paint(sync, "bold", "cyan")] if sync else []
        for _, entry, handover in group:
            lines = text_diff.diff_lines(entry.change, repeats)
            yield [*heading, *entry_lines(entry, paint, [*text_diff.painted(lines, paint)], handover)]
            heading = []


def entry_lines(
    entry: digest.Entry, paint: Painter, diff: Sequence[str] = (), handover: Handover | None = None
) -> list[str]:
    look, notes = digest.look_of(entry.change), entry.notes
    title = handover.title if handover else str(entry.change.id)
    heading = f"{paint(f'{look.sign:>3}', look.colour, 'bold')} {paint(title, 'bold')} {look.phrase}"
    if notes:
        heading += f" {paint('(' + '; '.join(notes) + ')', 'dim')}"
    return [heading, *(INDENT + line for line in (*entry_body(entry, paint, handover), *diff))]


def entry_body(entry: digest.Entry, paint: Painter, handover: Handover | None) -> Iterator[str]:
    yield from handover.lines(paint, len(INDENT)) if handover else detail_lines(entry.change, paint)
    if entry.also_hits:
        yield from paint.prose(entry.also_hits, len(INDENT), "bold")


def detail_lines(change: PlannedChange, paint: Painter) -> Iterator[str]:
    verdict = change.applied_verdict
    if destruction := digest.destruction_of(change):
        yield paint(destruction, "red", "bold")
    groups = digest.finding_groups(verdict.findings)
    for index, group in enumerate(groups):
        yield from _findings(group, paint)
        # Findings in a row that share a hint get it once, after the last.
        if (hint := group[0].hint) and all(later[0].hint != hint for later in groups[index + 1 : index + 2]):
            yield from _explanation(hint, paint, "cyan")
    for text, styles in digest.consequences_of(change):
        yield from paint.prose(text, len(INDENT), *styles)
    if change.waiver_instruction:
        if change.waiver_caution:
            yield from paint.prose(change.waiver_caution, len(INDENT), "yellow")
        # The annotation is to be copied, so its line is never wrapped.
        yield paint(change.waiver_instruction, "dim")


def _findings(group: list[Finding], paint: Painter) -> Iterator[str]:
    finding = group[0]
    colour = digest.colour_of(finding)
    subject, mark = digest.subject_of(finding), f"# {digest.mark_of(finding)}"
    values = digest.values_at(finding)
    if len(group) > 1:
        parent, *members = digest.subjects_of(group)
        yield f"{paint(parent)}  {paint(mark, colour)}"
        yield from (f"    {paint(member)}" for member in members)
    elif paint.fits(f"{subject}  {mark}", len(INDENT)) or len(values) != 2:
        yield f"{paint(subject)}  {paint(mark, colour)}"
    else:
        # One above the other, two long values show where they differ.
        old, new = values
        yield f"{paint(f'{digest.place_of(finding)}:')}  {paint(mark, colour)}"
        yield from (f"     {paint(old)}", f"  -> {paint(new)}")
    yield from _explanation(finding.message, paint)
    yield f"  {paint(digest.source_of(finding), 'dim')}"


def _explanation(text: str, paint: Painter, *styles: Style) -> Iterator[str]:
    return (f"  {line}" for line in paint.prose(text, len(INDENT) + 2, *styles))


def _gap_blocks(reasons: list[Reason], sign: str, paint: Painter, *styles: Style) -> Iterator[list[str]]:
    for headline, group in groupby(reasons, lambda reason: reason.headline):
        lines = reason_lines([*group], paint, *styles)
        yield [f"{sign} {paint(headline, 'bold')}", *(INDENT + line for line in lines)]


def reason_lines(reasons: list[Reason], paint: Painter, *styles: Style) -> Iterator[str]:
    for remedy, group in groupby(reasons, lambda reason: reason.remedy):
        for reason in group:
            yield from map(paint, reason.subjects)
            yield from (f"  {paint(line, *styles)}" for line in reason.reason.splitlines())
        if remedy:
            yield from paint.prose(remedy, len(INDENT), "cyan")
