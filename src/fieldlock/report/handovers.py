"""The objects that one sync deletes while another applies them, as after a rename. Their cause is printed once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fieldlock.model.findings import Action
from fieldlock.model.phrases import counted, listed
from fieldlock.plan.result import NEW_OWNER, PlannedChange
from fieldlock.report import digest
from fieldlock.report.terminal import Painter


class Handover(NamedTuple):
    """Entries that have the same cause and remedy, and no other finding."""

    entries: list[digest.Entry]

    @property
    def lead(self) -> digest.Entry:
        """The worst, which gives the heading its look and its place."""
        return max(self.entries, key=lambda entry: (entry.change.blocks, bool(digest.destruction_of(entry.change))))

    @property
    def title(self) -> str:
        return str(self.lead.change.id) if len(self.entries) == 1 else counted(len(self.entries), "object")

    def lines(self, paint: Painter, indent: int) -> Iterator[str]:
        change, is_alone = self.lead.change, len(self.entries) == 1
        (finding,) = change.applied_verdict.findings
        by_loss: dict[str | None, dict[tuple[digest.Sentence, ...], list[PlannedChange]]] = {}
        for each in (entry.change for entry in self.entries):
            alike = by_loss.setdefault(digest.destruction_of(each), {})
            alike.setdefault(tuple(digest.remarks_on(each)), []).append(each)
        rest = by_loss.get(None, {}).pop((), [])
        below = "" if is_alone else "    "
        # What loses nothing comes first, so that it does not stand under another's loss.
        for destruction, alike in sorted(by_loss.items(), key=lambda each: bool(each[0])):
            yield from [paint(destruction, "red", "bold")] if destruction else []
            # Remarks follow the objects that share them, so those with none come last.
            for remarks, changes in sorted(alike.items(), key=lambda each: not each[0]):
                yield from (f"  {paint(f'{each.id} ({each.location})')}" for each in changes if not is_alone)
                for text, styles in remarks:
                    yield from (below + line for line in paint.prose(text, indent + len(below), *styles))
        if rest and not is_alone:
            names = listed([str(each.id) for each in rest])
            yield from paint.prose(f"No data is known to be lost with {len(rest)} of them: {names}.", indent)
        yield from paint.prose(f"{'It' if is_alone else 'Each'} {finding.message}.", indent)
        yield f"  {paint(digest.source_of(finding) if is_alone else f'rule {finding.rule}', 'dim')}"
        yield from (line for text, styles in digest.outcome_of(change) for line in paint.prose(text, indent, *styles))
        if finding.hint:
            yield from paint.prose(f"To prevent that, {finding.hint}.", indent, "cyan")


def with_handovers(entries: Iterable[digest.Entry]) -> list[tuple[digest.Entry, Handover | None]]:
    """The entries, of which each handover keeps only its lead."""
    causes = [(entry, _cause(entry)) for entry in entries]
    handovers: dict[object, Handover] = {}
    for entry, cause in causes:
        if cause:
            handovers.setdefault(cause, Handover([])).entries.append(entry)
    leads = {cause: handover.lead for cause, handover in handovers.items()}
    return [(entry, handovers.get(cause)) for entry, cause in causes if leads.get(cause, entry) is entry]


def _cause(entry: digest.Entry) -> object:
    change, verdict = entry.change, entry.change.applied_verdict
    if [finding.rule for finding in verdict.findings] != [NEW_OWNER] or verdict.action is not Action.UPDATE:
        return None
    if entry.others or change.outcome is None:
        return None
    # An object that has a diff to show keeps its own heading.
    own = change.id if change.hunks or change.derived else None
    return verdict.findings[0].message, verdict.findings[0].hint, change.outcome.message, tuple(entry.notes), own
