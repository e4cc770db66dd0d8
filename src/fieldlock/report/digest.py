"""What the reports for people have in common: which changes to show, in which order and in which words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Result
from fieldlock.model.findings import Action, Finding
from fieldlock.model.generated import GeneratedFinding
from fieldlock.model.objects import GroupKind, ObjectId
from fieldlock.model.paths import format_path
from fieldlock.model.phrases import counted
from fieldlock.model.targets import Gap
from fieldlock.model.values import ABSENT, HIDDEN, Json, describe, same
from fieldlock.plan.result import NEW_OWNER, Plan, PlannedChange
from fieldlock.report.terminal import Style

CONFIG_FILE = ".fieldlock.yaml"
ARROW = " -> "
_CLUSTER = GroupKind("cluster.x-k8s.io", "Cluster")

Sentence: TypeAlias = tuple[str, tuple[Style, ...]]


class Look(NamedTuple):
    """How an action is shown."""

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
    Result.KEPT: Look("-", "dim", "is no longer managed, and stays in the cluster", "left in the cluster"),
    Result.SKIPPED: Look("~", "dim", "is not applied", "not applied"),
}
_IGNORED = LOOKS[Action.REJECT]._replace(phrase="cannot take effect")
_HANDED_OVER = LOOKS[Action.UPDATE]._replace(phrase="may be deleted and created again")
_GUARDED = LOOKS[Action.DELETE]._replace(phrase="cannot be deleted")
_ORDER = [look.counted_as for look in (*LOOKS.values(), *_LOOKS_BY_RESULT.values())]
_MARKS = {Action.REPLACE: "forces replacement", Action.REJECT: "rejected", Action.INVALID: "invalid"}


class Entry(NamedTuple):
    """What a report prints under one heading: a change, and every target in which it is the same."""

    change: PlannedChange
    targets: list[str]
    others: list[ObjectId]
    """Further Clusters that the same cause hits in the same way."""
    changes: Sequence[PlannedChange] = ()
    """Every change that it stands for."""

    @property
    def syncs(self) -> tuple[str, ...]:
        """What applies it, which may have another name in each target."""
        return tuple(dict.fromkeys(change.sync for change in self.changes if change.sync))

    @property
    def also_hits(self) -> str | None:
        if not self.others:
            return None
        names = ", ".join(f"{key.namespace}/{key.name}".removeprefix("/") for key in self.others)
        return f"The same goes for {counted(len(self.others), 'more Cluster')}, each with its own objects: {names}."

    @property
    def notes(self) -> list[str]:
        change = self.change
        notes = [f"in {', '.join(self.targets)}"] if self.targets else []
        if change.is_unchecked:
            notes.append("not checked")
        if change.cause:
            notes.append(change.cause)
        if change.has_ignored_fields:
            notes.append("some changed fields are ignored")
        if change.verdict.action.refused and not change.affected:
            notes.append("as before this change, so it does not block")
        return notes

    @property
    def is_ordinary(self) -> bool:
        """Whether there is nothing to say of it but its action."""
        outcome = self.change.outcome
        return not (
            self.change.blocks
            or self.change.applied_verdict.findings
            or (outcome and (outcome.message or outcome.destroys or outcome.notes))
        )


def look_of(change: PlannedChange) -> Look:
    action, result = change.applied_verdict.action, change.outcome and change.outcome.result
    if result in _LOOKS_BY_RESULT:
        return _LOOKS_BY_RESULT[result]
    if not action.refused and change.applied_verdict.refusals and result in (Result.REFUSED, *DELETING):
        phrase = "may be refused" if result is Result.REFUSED else "may be deleted by force"
        return LOOKS[action]._replace(phrase=phrase)
    if action is Action.UPDATE and any(finding.rule == NEW_OWNER for finding in change.applied_verdict.findings):
        return _HANDED_OVER
    if result is Result.IGNORED and action is Action.REJECT:
        return _IGNORED
    return _GUARDED if result is Result.GUARDED and action is Action.DELETE else LOOKS[action]


def entries_of(plan: Plan) -> list[Entry]:
    """What is worth showing, with the worst last, next to the summary."""
    entries: dict[object, Entry] = {}
    members: dict[object, list[PlannedChange]] = {}
    for change in plan.changes:
        if change.applied_verdict.action is Action.UNCHANGED and not change.applied_verdict.findings:
            continue
        identity = _shared_cause(change) or (_identity(change) if change.target else len(entries))
        entry = entries.setdefault(identity, Entry(change, [], []))
        members.setdefault(identity, []).append(change)
        if change.id != entry.change.id:
            entry.others.append(change.id)
        elif change.target:
            entry.targets.append(change.target)
    rank = {action: index for index, action in enumerate(LOOKS)}
    found = (entry._replace(changes=members[identity]) for identity, entry in entries.items())
    return sorted(found, key=lambda entry: (entry.change.blocks, rank[entry.change.applied_verdict.action]))


def has_diff(plan: Plan) -> bool:
    return any(change.diff is not None or change.body is not None for change in plan.changes)


def _shared_cause(change: PlannedChange) -> object:
    """What Clusters have in common if one line of a class or a template does the same to them all."""
    verdict, outcome = change.applied_verdict, change.outcome
    if change.id.group_kind != _CLUSTER or outcome is None or change.diff or change.body:
        return None
    if not (change.cause or (verdict.findings and all(isinstance(f, GeneratedFinding) for f in verdict.findings))):
        return None
    # The message of a generated object's finding can hold the Cluster's name, and its line says what caused it.
    findings = frozenset(
        (f.rule, f.severity, (f.location, f.generated_path) if isinstance(f, GeneratedFinding) else f.message)
        for f in verdict.findings
    )
    said = (outcome.result, outcome.message, outcome.notes, bool(outcome.destroys))
    gated = (change.blocks, change.allowed_by, change.allow_notes)
    return change.target, change.cause, verdict.action, verdict.checked, findings, said, gated


def _identity(change: PlannedChange) -> object:
    verdict, outcome = change.applied_verdict, change.outcome
    findings = tuple((f.path, f.rule, f.message, f.severity, values_of(f.old, f.new)) for f in verdict.findings)
    said = outcome and (outcome.result, outcome.message, outcome.notes, outcome.destroys)
    judged = (verdict.action, verdict.checked, verdict.loses, change.affected, findings)
    gated = (change.blocks, change.allowed_by, change.allow_notes)
    rows = [(hunk.place, row[1:]) for hunk in change.hunks for row in hunk.rows if not row.is_context]
    diff = repr((rows, change.derived, change.body, change.has_ignored_fields))
    return change.id, change.cause, judged, said, gated, diff


def finding_groups(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings in a row that say the same of members of one map or list, or of parts of one selector."""
    groups = groupby(findings, lambda f: (f.rule, f.message, f.hint, mark_of(f), f.upstream, _grouped_at(f)))
    return [list(group) for _, group in groups]


def _grouped_at(finding: Finding) -> object:
    path = finding.path
    if len(path) < 2 or isinstance(finding, GeneratedFinding):
        return id(finding)
    return path[: path.index("selector") + 1] if "selector" in path[:-1] else path[:-1]


def values_of(old: Json, new: Json) -> tuple[str, ...]:
    """The old and the new value as text, or the one value if it did not change, or nothing."""
    if old is ABSENT and new is ABSENT:
        return ()
    # What is hidden may differ.
    if same(old, new) and new is not HIDDEN and HIDDEN.value not in str(new):
        return (describe(new),)
    before, after = describe(old), describe(new)
    if before == after:
        # They differ past the point where they were cut.
        before, after = describe(old, 2000), describe(new, 2000)
    return before, after


def place_of(finding: Finding) -> str:
    return format_path(finding.path) or "(the object)"


def values_at(finding: Finding) -> tuple[str, ...]:
    # An object with another apiVersion or kind is a new one, but these two were never absent.
    names_type = finding.old is ABSENT and finding.path in (("apiVersion",), ("kind",))
    return values_of(finding.new if names_type else finding.old, finding.new)


def subject_of(finding: Finding) -> str:
    return ": ".join(filter(None, (place_of(finding), ARROW.join(values_at(finding)))))


def subjects_of(group: list[Finding]) -> list[str]:
    """The map or list that a group of findings is in, and then each member with its values."""
    steps = zip(*(finding.path[:-1] for finding in group), strict=False)
    shared = len([*takewhile(lambda step: len(set(step)) == 1, steps)])
    members = (replace(finding, path=finding.path[shared:]) for finding in group)
    return [f"{format_path(group[0].path[:shared])}:", *map(subject_of, members)]


def colour_of(finding: Finding) -> Style:
    return LOOKS[finding.action].colour if finding.is_error else "yellow"


def source_of(finding: Finding) -> str:
    upstream = finding.upstream and f"from {finding.upstream}"
    return ", ".join(map(str, filter(None, (finding.location, f"rule {finding.rule}", upstream))))


def mark_of(finding: Finding) -> str:
    return _MARKS[finding.action] if finding.is_error else "warning"


def consequences_of(change: PlannedChange) -> list[Sentence]:
    return [*outcome_of(change), *remarks_on(change)]


def outcome_of(change: PlannedChange) -> Iterator[Sentence]:
    if (outcome := change.outcome) and outcome.message:
        ending = "; this does not block" if outcome.intended and not outcome.destroys else ""
        yield f"Outcome: {outcome.message}{ending}.", ("red", "bold") if change.blocks else ("bold",)


def remarks_on(change: PlannedChange) -> Iterator[Sentence]:
    """The outcome's notes, and what the allow entries have to say."""
    if outcome := change.outcome:
        yield from ((note, ("yellow",)) for note in outcome.notes)
    if entry := change.allowed_by:
        yield f"Allowed until {entry.expires}: {entry.reason.strip()}", ("green",)
        if outcome and outcome.result is Result.REFUSED and change.applied_verdict.errors:
            until = " until the object is deleted" if change.applied_verdict.action is Action.REPLACE else ""
            yield f"That only lets this check pass. A refused apply will keep failing{until}.", ("yellow",)
    yield from ((miss, ("yellow",)) for miss in change.allow_notes)


def destruction_of(change: PlannedChange) -> str | None:
    outcome = change.outcome
    if outcome is None or not outcome.destroys or outcome.result is Result.GUARDED:
        return None
    return f"DESTROYS {outcome.destroys}"


def summary_of(plan: Plan) -> str:
    looks = Counter(look_of(change).counted_as for change in plan.changes)
    unchanged = LOOKS[Action.UNCHANGED].counted_as
    counts = ", ".join(f"{looks[name]} {name}" for name in (*_ORDER[1:], unchanged) if looks[name])
    changed = looks[unchanged] < len(plan.changes)
    sentences = [f"Plan: {counts}." if changed or (counts and plan.gaps) else _no_changes(plan)]
    if warnings := sum(
        len(change.applied_verdict.warnings) for change in plan.changes if change.applied_verdict.findings
    ):
        sentences.append(f"{counted(warnings, 'warning')}.")
    if unchecked := sum(change.is_unchecked for change in plan.changes):
        sentences.append(f"{counted(unchecked, 'changed object')} not checked.")
    alike: dict[object, list[Gap]] = {}
    for gap in sorted(plan.gaps, key=lambda gap: not gap.does_not_build):
        alike.setdefault((gap.category, gap.does_not_build), []).append(gap)
    sentences += [f"{gap_headline(gaps)}." for gaps in alike.values()]
    if allowed := sum(change.allowed_by is not None for change in plan.changes):
        sentences.append(f"{allowed} allowed.")
    if blocking := sum(change.blocks for change in plan.changes):
        sentences.append(f"Blocked by {counted(blocking, 'object')}.")
    return " ".join(sentences)


def _no_changes(plan: Plan) -> str:
    if plan.gaps:
        return "Plan: nothing could be compared."
    return f"No changes ({len(plan.changes)} unchanged)." if plan.changes else "No changes."


def gap_headline(gaps: Sequence[Gap]) -> str:
    """For gaps of one category, of which all or none build."""
    count = len({gap.subject for gap in gaps})
    subject = counted(count, gaps[0].category)
    if gaps[0].does_not_build:
        return f"{subject} {'does' if count == 1 else 'do'} NOT build"
    return f"{subject} changed and {'was' if count == 1 else 'were'} NOT checked"
