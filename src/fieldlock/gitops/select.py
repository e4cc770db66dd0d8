"""Chooses the builds that a change can affect and those that they need, and runs them. When in doubt, it builds."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Final, NamedTuple, TypeAlias

from fieldlock.gitops.builds import Build, BuildOutput, BuildPair, Condition
from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.departures import Departures
from fieldlock.gitops.generators.registry import BY_KIND
from fieldlock.gitops.graph import BuildGraph, BuildId, BuildNode, BuildResult
from fieldlock.gitops.shared_classes import SharedClasses, shared_classes
from fieldlock.gitops.shared_related import SharedRelated, shared_related
from fieldlock.inputs.objects import kinds_consulted_for
from fieldlock.inputs.options import Progress
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.errors import FieldlockError
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import CRD, GroupKind, ObjectId, id_of
from fieldlock.model.values import same
from fieldlock.packs.cluster_api import CLUSTER
from fieldlock.packs.cluster_class.needed import needed_for_topologies

_MAX_ROUNDS: Final = 60
_READING_KINDS: Final = [kind for kind, generator in BY_KIND.items() if generator.input_kinds]
_Pending: TypeAlias = list[tuple[BuildGraph, BuildId]]


class NestingError(UnavailableError):
    """A build was due and was not run. Whether it changed or not, what it delivers may have."""


class Changes(NamedTuple):
    """What differs in the repository as a whole, and which builds the user wants planned."""

    is_wanted: Callable[[Sequence[Build]], bool]
    """Takes a build and those above it."""
    paths: Callable[[], Collection[str]]
    """The files that differ, by every path that leads to them."""
    names: Callable[[GroupKind], Collection[str]]
    """The texts by which a generator of a kind would name a changed file, or a changed object that is in no build."""
    generator_names: Callable[[GroupKind], Collection[str]]
    """The same for unchanged files that may hold further generators."""
    crd_names: Callable[[GroupKind], Collection[str]]
    """The same for the files of charts that may hold CRDs."""


class Selection:
    """Both sides of a target, built in step."""

    def __init__(
        self, name: str | None, old: BuildGraph, new: BuildGraph, changes: Changes, builds_roots: bool
    ) -> None:
        self.name = name
        self.old = old
        self.new = new
        self.builds_roots = builds_roots
        """Whether the roots are built even if they did not change."""
        self.is_needed_elsewhere = False
        """Whether it is built for the Clusters, a ClusterClass or a policy of another target."""
        self.departures = Departures(old, new)
        self._changes = changes
        self._needed: set[BuildId] = set()
        self._sought_texts: set[str] = set()
        self._conditional: dict[object, list[tuple[Condition, BuildPair]]] = {}
        self._contents: dict[int, tuple[Build, BuildContents]] = {}

    @property
    def names(self) -> list[BuildId]:
        return list({**self.new.nodes, **self.old.nodes})

    def nodes(self, name: BuildId) -> list[BuildNode]:
        return [graph.nodes[name] for graph in (self.new, self.old) if name in graph.nodes]

    def has_changed(self, name: BuildId) -> bool:
        nodes = self.nodes(name)
        return len(nodes) == 1 or nodes[0].signature != nodes[1].signature or self.departures.is_torn_down(name)

    def is_wanted(self, name: BuildId) -> bool:
        return self._changes.is_wanted([node.build for each in self._lineage(name) for node in self.nodes(each)])

    def is_cut_off(self, name: BuildId) -> bool:
        """Whether a build above it failed on a side, so that it would only seem to be new or gone."""
        results = (graph.result(parent) for parent in self._lineage(name)[1:] for graph in (self.old, self.new))
        return any(isinstance(result, FieldlockError) for result in results)

    def failure_may_hide_change(self, name: BuildId) -> bool:
        """Whether a failed build leaves a gap though it is not planned itself, being unchanged or not wanted."""
        if self.has_changed(name):
            return any(name in self._lineage(other) and self.is_wanted(other) for other in self.names)
        contents = self._contents_of(name)
        return self.is_wanted(name) and (
            self._may_read(contents, self._changed_objects()[0])
            or (contents.applies_folders and contents.names_any(self._changes.paths()))
        )

    def next_builds(self) -> _Pending:
        """The builds to run now. Charts may have to be pulled, so they wait until all their values are known."""
        self._expand()
        if self._update_conditional():
            self._expand()
        unbuilt = [name for name in self.names if self._unbuilt(name) and not self.is_cut_off(name)]
        templated = dict.fromkeys(name for name in unbuilt if any(n.build.merge_attempts for n in self.nodes(name)))
        others = [name for name in unbuilt if name not in templated]
        queries = self.old.missing | self.new.missing
        missing = _by_kind((query.kind, query.name) for query in queries if not query.mentions)
        self._sought_texts = {query.mentions for query in queries if query.mentions}
        chosen = (
            [name for name in others if self._is_due(name) or self._contents_of(name).may_define(missing)]
            or self._related(others)
            or self._with_crds_first(unbuilt, templated)
        )
        self._needed.update(name for name in chosen if name not in templated)
        return [each for name in chosen for each in self._unbuilt(name)]

    def add_builds_for(self, needs: Sequence[SharedClasses | SharedRelated]) -> bool:
        """Whether it has builds that have not run, and that the topologies or policies of another target need."""
        unbuilt = filter(self._unbuilt, self.names)
        names = {name for name in unbuilt if any(each.are_met_in(self._contents_of(name)) for each in needs)}
        names -= self._needed
        self._needed |= names
        self.is_needed_elsewhere |= bool(names)
        return bool(names)

    def _expand(self) -> None:
        self.old.expand()
        self.new.expand(self.old)
        self.departures = Departures(self.old, self.new)

    def _update_conditional(self) -> bool:
        """Gives both sides their conditional builds, and says whether these are other ones than before."""
        found = {}
        for name in self.names:
            if (conditional := self.nodes(name)[0].build.conditional) and not self.is_cut_off(name):
                old, new = (graph.nodes[name].build if name in graph.nodes else None for graph in (self.old, self.new))
                state = name, old and old.key, new and new.key, (has_changed := self.has_changed(name))
                if state not in self._conditional:
                    self._conditional[state] = [*conditional(old, new, has_changed)]
                found[name] = self._conditional[state]
        earlier = self.old.conditional, self.new.conditional
        self.old.conditional, self.new.conditional = (
            {
                name: builds
                for name, pairs in found.items()
                if (builds := [(condition, build) for condition, pair in pairs if (build := pair[side])])
            }
            for side in (0, 1)
        )
        return earlier != (self.old.conditional, self.new.conditional)

    def _with_crds_first(self, unbuilt: list[BuildId], templated: Iterable[BuildId]) -> list[BuildId]:
        """The charts that are due. If one may ask which APIs are served, the builds that hold CRDs go before it."""
        sought, classes = self._needed_for_topologies(self._changed_objects()[0]) if templated else (set(), set())
        kinds = {kind for kind, _ in sought} | ({CLUSTER} if classes else set())
        due = [
            name
            for name in templated
            if self._is_due(name)
            or self._may_template_readers(name)
            or self._contents_of(name).templates_may_yield(kinds)
        ]
        asks = any(node.build.run_with_crds for name in due for node in self.nodes(name))
        return [name for name in unbuilt if asks and self._may_lead_to_crds(self._contents_of(name))] or due

    def _may_lead_to_crds(self, contents: BuildContents) -> bool:
        charts = (name for kind in _readers_in(contents) for name in self._changes.crd_names(kind))
        return contents.mentions(CRD.kind) or any(map(contents.mentions, charts))

    def _lineage(self, name: BuildId) -> list[BuildId]:
        return [name, *(parent for node in self.nodes(name) for parent in node.parents)]

    def _unbuilt(self, name: BuildId) -> _Pending:
        return [(graph, name) for graph in (self.old, self.new) if name in graph.nodes and graph.result(name) is None]

    def _contents_of(self, name: BuildId) -> BuildContents:
        build = self.nodes(name)[0].build
        if id(build) not in self._contents:
            self._contents[id(build)] = build, BuildContents(build.inputs)
        return self._contents[id(build)][1]

    def _is_due(self, name: BuildId) -> bool:
        return (
            name in self._needed
            or (self.builds_roots and not self.nodes(name)[0].parents)
            or (self.has_changed(name) and self.is_wanted(name))
            or any(node.build.always_runs for node in self.nodes(name))
            or self._contents_of(name).applies_folders
            or any(map(self._contents_of(name).mentions, self._sought_texts))
        )

    def _may_template_readers(self, name: BuildId) -> bool:
        """Whether a chart may yield a generator that looks up other objects. Its template does not show which."""
        contents = self._contents_of(name)
        return contents.templates_may_yield(_READING_KINDS) or self._may_read(contents, [])

    def _related(self, names: list[BuildId]) -> list[BuildId]:
        """Unchanged builds with a generator that reads something changed, or with what helps to judge a change."""
        if not names:
            return []
        changed, removed = self._changed_objects()
        consulted = {(kind, None) for each in changed for kind in kinds_consulted_for(each)}
        kinds = {each.group_kind for each in changed}
        related = (pair for pair in self.new.scope.related_kinds if kinds.intersection(pair))
        consulted |= {(kind, None) for pair in related for kind in pair}
        of_topologies, classes = self._needed_for_topologies(changed)
        sought = _by_kind([*((each.group_kind, each.name) for each in removed), *consulted, *of_topologies])
        families: dict[str, list[ObjectId]] = {}
        for each in changed:
            if not is_kubernetes_group(each.group):
                families.setdefault(".".join(each.group.split(".")[-3:]), []).append(each)

        def is_related(contents: BuildContents) -> bool:
            readers = _readers_in(contents)
            custom = (each for family in families if contents.mentions(family) for each in families[family])
            return (
                self._may_read(contents, changed)
                or any(any(map(contents.mentions, self._changes.generator_names(each))) for each in readers)
                or contents.may_define(sought)
                or (any(map(contents.mentions, classes)) and contents.mentions("topology"))
                or any(_helps_to_judge(contents, each) for each in custom)
            )

        return [name for name in names if is_related(self._contents_of(name))]

    def _needed_for_topologies(self, changed: list[ObjectId]) -> tuple[set[tuple[GroupKind, str | None]], set[str]]:
        built = (each.value for graph in (self.old, self.new) for _, each in graph.objects())
        return needed_for_topologies(changed, built)

    def _may_read(self, contents: BuildContents, changed: list[ObjectId]) -> bool:
        """Whether a generator in it may read a change. Any mention counts, since a patch may supply the name."""
        for kind in _readers_in(contents):
            names = {each.name for each in changed if each.group_kind in BY_KIND[kind].input_kinds}
            if any(map(contents.mentions, names.union(self._changes.names(kind)))):
                return True
        return False

    def _changed_objects(self) -> tuple[list[ObjectId], list[ObjectId]]:
        """The objects that differ, and those of them that are gone. A build that has not run may still apply these."""
        old, new = ({(c, id_of(m.value)): m.value for c, m in graph.objects()} for graph in (self.old, self.new))
        changed = [key[1] for key in {**old, **new} if not same(old.get(key), new.get(key))]
        return changed, [key[1] for key in old if key not in new]


def _readers_in(contents: BuildContents) -> list[GroupKind]:
    return [kind for kind in _READING_KINDS if contents.mentions(kind.kind)]


def _by_kind(sought: Iterable[tuple[GroupKind, str | None]]) -> dict[GroupKind, str | None]:
    """The names of each kind, one to a line, or None if any name will do."""
    names: dict[GroupKind, list[str | None]] = {}
    for kind, name in sought:
        names.setdefault(kind, []).append(name)
    return {kind: None if None in listed else "\n".join(filter(None, listed)) for kind, listed in names.items()}


def _helps_to_judge(contents: BuildContents, custom: ObjectId) -> bool:
    """Whether a build has a custom resource's definition, or an object of its API that names it."""
    return contents.may_refer_to(custom.name) or (contents.mentions(custom.kind) and contents.may_define({CRD: None}))


def _needed_by_other_targets(selections: Sequence[Selection]) -> list[Selection]:
    """Those with more to build, as a ClusterClass or a related object may be in another root than its users."""
    if len(selections) < 2:
        return []
    sides = [(each.old, each.new) for each in selections]
    needs: list[SharedClasses | SharedRelated] = [*shared_related(sides, selections[0].new.scope.related_kinds)]
    needs += filter(any, [shared_classes(sides)])
    return [each for each in selections if needs and each.add_builds_for(needs)]


class Builder:
    """Runs the builds of many targets together, on every core."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._done = 0

    def complete(self, selections: Sequence[Selection]) -> None:
        active = selections
        for _ in range(_MAX_ROUNDS):
            due = {each: builds for each in active if (builds := each.next_builds())}
            active = list(due) or _needed_by_other_targets(selections)
            if not active:
                break
            for graph, name, result in self._run([build for builds in due.values() for build in builds], 0):
                graph.record(name, result)
        for graph, name in (build for each in active for build in each.next_builds()):
            graph.record(name, NestingError("what it delivers is nested too deeply"))
        self._run_again(selections)

    def _run_again(self, selections: Sequence[Selection]) -> None:
        """Templates each changed chart again. This comes last, so that the clock has moved on between the runs."""
        templated = {
            (graph, name): (node.build.merge_attempts, first, graph is each.new and name in each.old.nodes)
            for each in selections
            for graph in (each.old, each.new)
            for name, node in graph.nodes.items()
            if node.build.merge_attempts and isinstance(first := graph.result(name), BuildOutput)
            if each.has_changed(name)
        }
        for graph, name, again in self._run(list(templated), 1):
            merge, first, is_upgrade = templated[graph, name]
            if isinstance(again, BuildOutput):
                # An upgrade keeps the later attempt, so that a name with the revision in it is a new name.
                graph.record(name, merge(again, first) if is_upgrade else merge(first, again))

    def _run(self, builds: _Pending, attempt: int) -> Iterator[tuple[BuildGraph, BuildId, BuildResult]]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        pool, total = ThreadPoolExecutor(min(cores + 1, 16)), self._done + len(builds)
        try:
            # The two sides of a build are kept apart, or one thread would idle while the other runs the same command.
            ordered = [*builds[::2], *builds[1::2]]
            futures = {pool.submit(graph.run, name, attempt): (graph, name) for graph, name in ordered}
            for future in as_completed(futures):
                self._done += 1
                self._progress("Building", self._done, total)
                yield *futures[future], future.result()
        finally:
            pool.shutdown(cancel_futures=True)
