"""Expands both sides of an ApplicationSet for each cluster that it describes, if a change can reach that cluster."""

from collections.abc import Iterator
from itertools import islice
from typing import Final, TypeAlias

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildPair, Condition
from fieldlock.gitops.generators.sets.described_clusters import (
    ANOTHER,
    LABEL,
    AssumedCluster,
    Comparisons,
    Values,
    changed_requirements,
)
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.gitops.generators.sets.set_record import SetRecord
from fieldlock.gitops.generators.specs import failing, fingerprint
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.values import maps_at, value_at

_MOST_CLUSTERS: Final = 500
_TOO_MANY: Final = (
    f"its selectors, overrides and conditions describe more than {_MOST_CLUSTERS} clusters; "
    "add the Secrets of the real ones or a snapshot"
)
_Records: TypeAlias = tuple[SetRecord | None, SetRecord | None]


def has_only_unknown_clusters(*records: SetRecord | None) -> bool:
    return any(each and each.selectors for each in records) and not any(each and each.registered for each in records)


def conditional_builds(
    old: Build | None, new: Build | None, has_changed: bool
) -> Iterator[tuple[Condition, BuildPair]]:
    records = before, now = _record_of(old), _record_of(new)
    if (old and not before) or (new and not now) or not has_only_unknown_clusters(before, now):
        return
    is_recreated = bool(has_changed and old and new and old.key == new.key)
    reaches_all = is_recreated or any(map(_has_options, filter(None, records)))
    if not (has_changed or reaches_all):
        return
    for selector in sorted({text for each in records if each for text in each.selectors}):
        comparisons = _comparisons(records, selector)
        clusters = [*islice(comparisons.combinations(), _MOST_CLUSTERS + 1)]
        if len(clusters) > _MOST_CLUSTERS:
            failure = failing(UnavailableError(_TOO_MANY))
            left, right = (each and replace(each, run=failure, after=None) for each in (old, new))
            yield Condition("if there are other clusters"), (left, right)
            continue
        edited = frozenset(map(str, changed_requirements(*_selectors(records, selector))))
        for alike in _reached(records, selector, clusters, comparisons, reaches_all):
            common = [key for key, value in alike[0].items() if all(each[key] == value for each in alike)]
            pair = _builds(records, AssumedCluster(selector, alike[0], {*common, *comparisons.shown}))
            is_doubtful = _is_doubtful(records, selector, alike, pair)
            text = ",".join(filter(None, (comparisons.text_for(alike), selector if _has_several(records) else "")))
            cluster = f"a cluster with {text}" if text else "another cluster"
            yield Condition(f"if there {'already ' * is_doubtful}is {cluster}", is_doubtful, edited), pair


def _record_of(build: Build | None) -> SetRecord | None:
    return build.record if build and isinstance(build.record, SetRecord) else None


def _has_options(record: SetRecord) -> bool:
    """Whether the Applications may have build options. If not, each folder gives what it does as its own target."""
    specs = (each.value["spec"] for each in record.applications.values())
    sources = (source for spec in specs for source in (value_at(spec, ("source",)), *maps_at(spec, ("sources",))))
    return record.spec.template_patch is not None or any(
        value_at(source, (tool,), None) for source in sources for tool in ("helm", "kustomize", "directory")
    )


def _has_several(records: _Records) -> bool:
    return len({text for each in records if each for text in each.selectors}) > 1


def _builds(records: _Records, cluster: AssumedCluster) -> BuildPair:
    old, new = (each.build_for(cluster) if each else None for each in records)
    return old, new


def _selectors(records: _Records, selector: str) -> tuple[LabelSelector, LabelSelector]:
    """Its form in OLD and in NEW. If one side lacks it, both are the other's."""
    forms = [each.selectors[selector] for each in records if each and selector in each.selectors]
    return forms[0], forms[-1]


def _comparisons(records: _Records, selector: str) -> Comparisons:
    """Those of both sides, with what the selector itself asks of the same labels and of those that it changed."""
    sides = [each for each in records if each and selector in each.selectors]
    comparisons = sides[0].comparisons[selector].joined(sides[-1].comparisons[selector])
    comparisons.add_labels(changed_requirements(*_selectors(records, selector)))
    for own in _selectors(records, selector):
        comparisons.add_labels([each for each in own.requirements if LABEL + each.key in comparisons.values])
    return comparisons


def _reached(
    records: _Records, selector: str, clusters: list[Values], comparisons: Comparisons, reaches_all: bool
) -> list[list[Values]]:
    """The clusters that get other Applications than the unknown one, in groups that get the same.

    Those whose Applications are the same on both sides count only with `reaches_all`.
    """

    def applications(pair: BuildPair) -> tuple[bytes, ...]:
        made = (each.applications.values() if (each := _record_of(build)) else () for build in pair)
        return tuple(fingerprint([(each.value, each.sync) for each in side]) for side in made)

    plain = applications(_builds(records, AssumedCluster(selector, {})))
    groups: dict[object, list[Values]] = {}
    for values in clusters:
        pair = _builds(records, AssumedCluster(selector, values, comparisons.shown))
        before, now = map(_record_of, pair)
        if pair[0] and not before and None in values.values():
            continue  # The set needs that label, so every cluster has it.
        has_failed = any(build and not build.record for build in pair)
        is_open = has_failed or bool(before and (before.undecided != now.undecided if now else before.omits_overrides))
        made = applications(pair)
        if is_open or (made != plain and (made[0] != made[1] or reaches_all)):
            groups.setdefault((made, is_open), []).append(values)
    return [*groups.values()]


def _growth(pair: BuildPair) -> int | None:
    """How many more Applications NEW has."""
    old, new = map(_record_of, pair)
    return len(new.applications) - len(old.applications) if old and new else None


def _is_doubtful(records: _Records, selector: str, alike: list[Values], pair: BuildPair) -> bool:
    """Whether only NEW describes the cluster or only one side selects it, as happens when it is new or gone."""
    before, now = records
    if not (before and now and selector in before.selectors and selector in now.selectors):
        return False
    if _growth(pair) != _growth(_builds(records, AssumedCluster(selector, {}))):
        return True
    own = Comparisons()
    own.add_labels([*before.selectors[selector].requirements, *now.selectors[selector].requirements])
    known = own.joined(before.comparisons[selector])
    # Where NEW starts to ask whether a label is set, it describes the clusters that have it.
    unset = {key for key, values in now.comparisons[selector].values.items() if None in values} - known.values.keys()
    return not any(known.describe(each) and ANOTHER not in map(each.get, unset) for each in alike)
