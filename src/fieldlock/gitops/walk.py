"""Walks both sides of a target in step, and builds what the change can affect and what that needs."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Final, NamedTuple

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput
from fieldlock.gitops.clues import Clues
from fieldlock.gitops.generators.flux.sources import SOURCE_GROUP
from fieldlock.gitops.side import Node, Result, Side, UnitName
from fieldlock.inputs.options import Progress
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import CRD, GroupKind, ObjectId, id_of
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import differences, same, with_value
from fieldlock.system.temporary import TemporaryFolderError

_MAX_ROUNDS: Final = 60
_STORAGE_CLASS: Final = GroupKind("storage.k8s.io", "StorageClass")


class Interest(NamedTuple):
    """Which units the user wants planned."""

    includes: Callable[[Build], bool]
    excludes: Callable[[Build], bool]
    changed_paths: Sequence[str]
    """Changed charts and values files, which a HelmRelease in an unchanged unit may use."""


class Job(NamedTuple):
    side: Side
    name: UnitName

    def run(self, attempt: int) -> Result:
        try:
            return self.side.nodes[self.name].unit.build(attempt)
        except TemporaryFolderError:
            raise
        except FieldlockError as error:
            return error


class Walk:
    def __init__(self, name: str | None, old: Side, new: Side, interest: Interest, *, is_wanted: bool = False) -> None:
        """`is_wanted` has the roots built even if they did not change."""
        self.name = name
        self.old = old
        self.new = new
        self.is_wanted = is_wanted
        self._interest = interest
        self._needed: set[UnitName] = set()
        self._clues: dict[int, tuple[Build, Clues]] = {}

    @property
    def names(self) -> list[UnitName]:
        return list({**self.new.nodes, **self.old.nodes})

    def nodes(self, name: UnitName) -> list[Node]:
        return [side.nodes[name] for side in (self.new, self.old) if name in side.nodes]

    def has_changed(self, name: UnitName) -> bool:
        nodes = self.nodes(name)
        return len(nodes) == 1 or nodes[0].signature != nodes[1].signature

    def is_in_scope(self, name: UnitName) -> bool:
        units = [node.unit for each in self._line(name) for node in self.nodes(each)]
        return any(map(self._interest.includes, units)) and not any(map(self._interest.excludes, units))

    def is_cut_off(self, name: UnitName) -> bool:
        """Whether something above it failed on a side, so that it would only seem to be new or gone."""
        results = (side.result(parent) for parent in self._line(name)[1:] for side in (self.old, self.new))
        return any(isinstance(result, FieldlockError) for result in results)

    def matters_unplanned(self, name: UnitName) -> bool:
        """Whether the failure of a unit that is unchanged, or out of scope, may hide a change that is in scope."""
        if self.has_changed(name):
            return any(name in self._line(other) and self.is_in_scope(other) for other in self.names)
        return self.is_in_scope(name) and self._may_use(self._clues_of(name), self._changed_objects()[0])

    def next_builds(self) -> list[Job]:
        """Charts come last, when all that goes into them is known, since they may have to be pulled."""
        self.old.follow()
        self.new.follow()
        unbuilt = [name for name in self.names if self._builds(name) and not self.is_cut_off(name)]
        charts = dict.fromkeys(name for name in unbuilt if any(node.unit.is_chart for node in self.nodes(name)))
        others = [name for name in unbuilt if name not in charts]
        missed = _by_kind(self.old.missed | self.new.missed)
        chosen = (
            [name for name in others if self._is_due(name) or self._clues_of(name).may_define(missed)]
            or self._related(others)
            or [name for name in charts if self._is_due(name)]
        )
        self._needed.update(name for name in chosen if name not in charts)
        return [build for name in chosen for build in self._builds(name)]

    def chart_builds(self) -> list[Job]:
        """The changed charts that were templated, on each side."""
        return [
            Job(side, name)
            for side in (self.old, self.new)
            for name, node in side.nodes.items()
            if node.unit.is_chart and isinstance(side.result(name), BuildOutput) and self.has_changed(name)
        ]

    def _line(self, name: UnitName) -> list[UnitName]:
        return [name, *(parent for node in self.nodes(name) for parent in node.parents)]

    def _builds(self, name: UnitName) -> list[Job]:
        return [Job(side, name) for side in (self.old, self.new) if name in side.nodes and side.result(name) is None]

    def _clues_of(self, name: UnitName) -> Clues:
        unit = self.nodes(name)[0].unit
        if id(unit) not in self._clues:
            self._clues[id(unit)] = unit, Clues(unit.ingredients)
        return self._clues[id(unit)][1]

    def _is_due(self, name: UnitName) -> bool:
        return (
            name in self._needed
            or (self.is_wanted and not self.nodes(name)[0].parents)
            or (self.has_changed(name) and self.is_in_scope(name))
            or self._clues_of(name).leads_on
        )

    def _related(self, names: list[UnitName]) -> list[UnitName]:
        """Unchanged units with a release that uses something changed, or with what helps to judge a change."""
        if not names:
            return []
        changed, removed = self._changed_objects()
        custom = [each for each in changed if "." in each.group and not each.group.endswith((".k8s.io", ".fluxcd.io"))]
        has_claims = any(each.kind in ("PersistentVolumeClaim", "StatefulSet") for each in changed)
        wanted = _by_kind([*((each.group_kind, each.name) for each in removed), *[(_STORAGE_CLASS, None)] * has_claims])
        families: dict[str, list[ObjectId]] = {}
        for each in custom:
            families.setdefault(_family(each), []).append(each)

        def is_related(clues: Clues) -> bool:
            return (
                self._may_use(clues, changed)
                or clues.may_define(wanted)
                or any(_bears_on(clues, each) for name in families if clues.mentions(name) for each in families[name])
            )

        return [name for name in names if is_related(self._clues_of(name))]

    def _may_use(self, clues: Clues, changed: list[ObjectId]) -> bool:
        """Whether a unit may hold a release whose chart, source or values changed."""
        steering = (each.name for each in changed if each.group == SOURCE_GROUP or each.kind in ("ConfigMap", "Secret"))
        return clues.mentions("HelmRelease") and any(map(clues.mentions, {*steering, *self._interest.changed_paths}))

    def _changed_objects(self) -> tuple[list[ObjectId], list[ObjectId]]:
        """Those that differ, and of them those that are gone, though another unit may still apply them."""
        old, new = ({(c, id_of(m.value)): m.value for c, m in side.objects()} for side in (self.old, self.new))
        changed = [key[1] for key in {**old, **new} if not same(old.get(key), new.get(key))]
        return changed, [key[1] for key in old if key not in new]


def _by_kind(sought: Iterable[tuple[GroupKind, str | None]]) -> dict[GroupKind, str | None]:
    """The names of each kind, one to a line, or None if any name will do."""
    names: dict[GroupKind, list[str | None]] = {}
    for kind, name in sought:
        names.setdefault(kind, []).append(name)
    return {kind: None if None in listed else "\n".join(filter(None, listed)) for kind, listed in names.items()}


def _family(changed: ObjectId) -> str:
    return ".".join(changed.group.split(".")[-3:])


def _bears_on(clues: Clues, changed: ObjectId) -> bool:
    """Whether the unit has the object's CRD, or an object of its API that names it."""
    return clues.mentions(f"ame: {changed.name}\n") or (clues.mentions(changed.kind) and clues.may_define({CRD: None}))


class Builder:
    """Runs the builds of many walks together, on every core."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._done = 0

    def complete(self, walks: Sequence[Walk]) -> None:
        active = list(walks)
        for round_number in range(_MAX_ROUNDS + 1):
            due = [(walk, builds) for walk in active if (builds := walk.next_builds())]
            active, builds = [walk for walk, _ in due], [build for _, each in due for build in each]
            if round_number == _MAX_ROUNDS:
                for build in builds:
                    build.side.record(build.name, UnavailableError("what it delivers is nested too deeply"))
            elif builds:
                for build, result in self._run(builds, 0):
                    build.side.record(build.name, result)
        # After all the first attempts, so that a value taken from the clock differs within a side if it does across.
        upgraded = {(walk.new, name) for walk in walks for name in walk.old.nodes}
        for build, again in self._run([build for walk in walks for build in walk.chart_builds()], 1):
            first = build.side.result(build.name)
            if isinstance(first, BuildOutput) and isinstance(again, BuildOutput):
                # An upgrade keeps the later attempt, so that a name with the revision in it is a new name.
                attempts = (again, first) if build in upgraded else (first, again)
                build.side.record(build.name, _with_random_unknown(*attempts))

    def _run(self, builds: Sequence[Job], attempt: int) -> Iterator[tuple[Job, Result]]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        pool, total = ThreadPoolExecutor(min(cores + 1, 16)), self._done + len(builds)
        try:
            # The two sides of a unit are kept apart, or one thread would idle while the other runs the same command.
            ordered = [*builds[::2], *builds[1::2]]
            futures = {pool.submit(build.run, attempt): build for build in ordered}
            for future in as_completed(futures):
                self._done += 1
                if self._progress:
                    self._progress(self._done, total)
                yield futures[future], future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _with_random_unknown(first: BuildOutput, again: BuildOutput) -> BuildOutput:
    """Two runs differ only in what the chart draws at random, or takes from the clock or its revision."""
    twins = {id_of(each.value): each for each in again.manifests}
    manifests = []
    for position, manifest in enumerate(first.manifests):
        twin = twins.get(id_of(manifest.value)) or (again.manifests[position : position + 1] or [manifest])[0]
        drawn = differences(manifest.value, twin.value) if twin.value["kind"] == manifest.value["kind"] else ()
        for path, value, _ in drawn:
            if isinstance(value, str) and "${" in value:
                # Or it would be compared as a fixed text around its variables.
                manifest = replace(manifest, value=with_value(manifest.value, path, value.replace("${", "{")))
            manifest = with_unknown(manifest, [path])
        manifests.append(manifest)
    return replace(first, manifests=manifests)
