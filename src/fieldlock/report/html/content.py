"""What the page says, as the JSON that its script draws. The sentences are those of the other reports."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from fieldlock.model.findings import Finding
from fieldlock.model.objects import ObjectId
from fieldlock.model.phrases import listed
from fieldlock.model.values import Json, JsonObject
from fieldlock.plan.result import Plan, PlannedChange
from fieldlock.report import digest
from fieldlock.report.allow_advice import allow_advice
from fieldlock.report.overview import Repeats, repeats_of, versions_of
from fieldlock.report.status import meaning_of_status
from fieldlock.report.terminal import printable
from fieldlock.report.text_diff import ObjectDiff, diff_lines, targets_of
from fieldlock.report.unchecked import broken_builds, not_checked, unchecked_objects


def content_of(plan: Plan) -> JsonObject:
    """Each object names its entry, which says what happens to it, and its groups by their places in those lists."""
    entries = sorted(digest.entries_of(plan), key=_importance, reverse=True)
    changes = [(index, change) for index, entry in enumerate(entries) for change in entry.changes]
    # Objects with a generated name can have the same target and id.
    places = {id(change): place for place, (_, change) in enumerate(changes)}

    def places_of(some: Iterable[PlannedChange]) -> list[int]:
        return [places[id(change)] for change in some if id(change) in places]

    groups, repeats, advice = _Groups(), repeats_of(plan), allow_advice(plan)
    objects = [
        {
            **_named(change.id),
            "target": change.target,
            "application": change.sync,
            "entry": index,
            "groups": groups.above(change),
        }
        for index, change in changes
    ]
    targets = len({change.target for change in plan.changes})
    content = {
        "status": plan.status.value,
        "meaning": meaning_of_status(plan),
        "summary": digest.summary_of(plan),
        "notices": plan.notices,
        "allow": advice and {"lead": advice[0], "lines": [line for entry in advice[1] for line in entry]},
        "reasons": [*_reasons(plan)],
        "hasGaps": bool(plan.gaps),
        "versions": [
            {
                "title": f"{category} {name}",
                "category": category,
                "name": name,
                "old": old,
                "new": new,
                "targets": targets_of(some, targets),
                "objects": places_of(some),
            }
            for category, name, old, new, some in versions_of(plan)
        ],
        "repeats": [
            {
                "title": repeat.subject,
                "values": repeat.values,
                "where": repeat.where,
                "objects": places_of(repeat.changes),
            }
            for repeat in repeats
        ],
        "groups": groups.listed,
        "objects": objects,
        "entries": [_entry(entry, repeats) for entry in entries],
    }
    return {key: _printable(value) for key, value in content.items()}


def _importance(entry: digest.Entry) -> tuple[bool, bool, int]:
    change = entry.change
    return change.blocks, not entry.is_ordinary, list(digest.LOOKS).index(change.applied_verdict.action)


class _Groups:
    """The rows of the tree that are above objects."""

    def __init__(self) -> None:
        self.listed: list[JsonObject] = []
        self._places: dict[tuple[object, ...], int] = {}

    def above(self, change: PlannedChange) -> list[int]:
        """Places in `listed`, outermost first."""
        path: list[int] = []
        for group in _groups_above(change):
            place = self._places.setdefault((*path, group["title"]), len(self.listed))
            if place == len(self.listed):
                self.listed.append(group)
            path.append(place)
        return path


def _groups_above(change: PlannedChange) -> Iterator[JsonObject]:
    """Its target, and then what delivers it, or its namespace if the input does not show that."""
    if change.target:
        yield {"title": f"Target {change.target}", "name": change.target, "kind": "target"}
    if change.delivered_by:
        yield from map(_named, change.delivered_by)
    elif change.sync:
        yield {"title": change.sync, "name": change.sync, "kind": ""}
    elif namespace := change.id.namespace:
        yield {"title": f"Namespace {namespace}", "name": namespace, "kind": "namespace"}


def _named(key: ObjectId) -> JsonObject:
    return {"title": str(key), "kind": key.kind, "namespace": key.namespace, "name": key.name}


def _reasons(plan: Plan) -> Iterator[JsonObject]:
    """What was not checked, by headline. The gaps that block stand apart from those that do not."""
    for blocks in (True, False):
        part = Plan([], [gap for gap in plan.gaps if (gap in plan.blocking_gaps) == blocks])
        others = not_checked(part) if blocks else [*not_checked(part), *unchecked_objects(plan)]
        for is_broken, reasons in ((True, broken_builds(part)), (False, others)):
            for headline, group in groupby(reasons, lambda reason: reason.headline):
                listed = [reason._asdict() | {"reason": reason.reason.splitlines()} for reason in group]
                yield {"headline": headline, "blocks": blocks, "isBroken": is_broken, "reasons": listed}


def _entry(entry: digest.Entry, repeats: Repeats) -> JsonObject:
    change, look = entry.change, digest.look_of(entry.change)
    short = ObjectDiff(entry, diff_lines(change, repeats))
    whole = diff_lines(change, Repeats({})) if repeats and change.hunks else short.lines
    consequences = [*digest.consequences_of(change)]
    consequences += [(entry.also_hits, ("bold",))] if entry.also_hits else []
    consequences += (
        [(change.waiver_caution, ("yellow",))] if change.waiver_instruction and change.waiver_caution else []
    )
    return {
        "title": str(change.id),
        "sign": look.sign,
        "colour": look.colour,
        "phrase": look.phrase,
        "action": look.counted_as,
        "blocks": change.blocks,
        "isUnchecked": change.is_unchecked,
        "notes": [*filter(None, [listed(entry.syncs)]), *entry.notes],
        "destroys": digest.destruction_of(change),
        "findings": [_findings(group) for group in digest.finding_groups(change.applied_verdict.findings)],
        "consequences": [{"text": text, "styles": styles} for text, styles in consequences],
        "waiver": change.waiver_instruction,
        "diff": whole,
        "diffWithoutRepeats": None if short.lines == whole else short.lines,
        "isOnlyRepeats": short.is_only_repeats,
    }


def _findings(group: list[Finding]) -> JsonObject:
    """One finding has its values. Several that say the same have a line each, under the map that they are in."""
    finding = group[0]
    place, *members = digest.subjects_of(group) if len(group) > 1 else [digest.place_of(finding)]
    return {
        "place": place,
        "members": members,
        "values": () if members else digest.values_at(finding),
        "mark": digest.mark_of(finding),
        "isError": finding.is_error,
        "colour": digest.colour_of(finding),
        "message": finding.message,
        "hint": finding.hint,
        "source": digest.source_of(finding),
    }


def _printable(value: Json) -> Json:
    """A browser too obeys the marks that reorder text, and `-o html` can end up in a CI log."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {key: _printable(member) for key, member in value.items()}
    return [_printable(item) for item in value] if isinstance(value, list | tuple) else value
