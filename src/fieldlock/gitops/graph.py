"""One side of a target: its root builds, the generators among their objects, the builds of those, and so on."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput, Condition, Scope
from fieldlock.gitops.generators.registry import BY_KIND
from fieldlock.gitops.remote import NotFetchedYetError
from fieldlock.gitops.repository import ObjectIndex, ObjectQuery
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import CRD, Manifest, ObjectId, group_kind_of, id_of
from fieldlock.model.values import JsonObject
from fieldlock.system.temporary import TemporaryFolderError

BuildResult: TypeAlias = BuildOutput | FieldlockError
_NAMES = (("metadata", "name"), ("metadata", "namespace"))


class BuildId(NamedTuple):
    """What pairs a build with that of the other side."""

    home: str
    """The cluster that holds its generator."""
    subject: str


class SyncId(NamedTuple):
    """A generator that is an object. It may have several builds, as an Application has for its sources."""

    home: str
    generator: ObjectId


class BuildNode(NamedTuple):
    build: Build
    cluster: str = ""
    parents: tuple[BuildId, ...] = ()
    delivered_by: tuple[ObjectId, ...] = ()
    """The generators that lead to it. Like `parents`, they start with the outermost."""
    condition: Condition | None = None

    @property
    def signature(self) -> Hashable:
        return self.build.key, self.build.secrets, self.build.branches, self.cluster

    @property
    def is_doubtful(self) -> bool:
        return self.condition is not None and self.condition.is_doubtful

    def delivered(self, manifests: Iterable[Manifest]) -> list[Manifest]:
        return [replace(each, delivered_by=self.delivered_by) if self.delivered_by else each for each in manifests]


class BuildGraph:
    """It grows as builds are run, since only their output shows the generators that they hold."""

    def __init__(self, scope: Scope, roots: Sequence[Build]) -> None:
        self.nodes: dict[BuildId, BuildNode] = {}
        self.missing: set[ObjectQuery] = set()
        """What a generator looked for and may be in a build that has not run."""
        self.builds_of: dict[SyncId, list[BuildId]] = {}
        self.holders: dict[SyncId, list[tuple[BuildId, Manifest]]] = {}
        """Every build that yields a generator, with its copy of that."""
        self.conditional: dict[BuildId, list[tuple[Condition, Build]]] = {}
        """The builds that go beside a build, each in a cluster of its own."""
        self.scope = scope
        self._roots = roots
        self._results: dict[tuple[BuildId, Hashable], BuildResult] = {}
        self._latest: dict[BuildId, BuildOutput] = {}
        self._expanded: dict[tuple[str, int], tuple[Scope, list[Build]]] = {}
        self._indexes: dict[str, ObjectIndex] = {}
        self._crds: dict[BuildId, list[JsonObject]] = {}
        self._successors: dict[tuple[int, int], tuple[Build, Build | None, Build]] = {}

    def run(self, name: BuildId, attempt: int) -> BuildResult:
        node = self.nodes[name]
        if node.build.run_with_crds is None:
            result = _result_of(partial(node.build.run, attempt))
            if isinstance(result, NotFetchedYetError):
                with suppress(UnavailableError):  # Its generator gets that when it asks again.
                    result.source.tree(self.scope.tools)
            return result
        # Every attempt gets those of the first, so that the attempts differ only in what is random.
        crds = [each.value for each in self._indexes[node.cluster].find(ObjectQuery(CRD, "", None))]
        return _result_of(partial(node.build.run_with_crds, attempt, self._crds.setdefault(name, crds)))

    def result(self, name: BuildId) -> BuildResult | None:
        return self._results.get((name, self.nodes[name].build.key)) if name in self.nodes else None

    def record(self, name: BuildId, result: BuildResult) -> None:
        if isinstance(result, NotFetchedYetError):
            return
        self._results[name, self.nodes[name].build.key] = result
        if isinstance(result, BuildOutput):
            self._latest[name] = result

    def objects(self) -> Iterator[tuple[str, Manifest]]:
        """Each object with its cluster. A build that is due to run again still shows what it had."""
        for name, node in self.nodes.items():
            for manifest in self._latest[name].manifests if name in self._latest else ():
                yield node.cluster, manifest

    def would_apply(self, sync: SyncId, other: "BuildGraph") -> set[ObjectId] | None:
        """The objects that a sync of the other side finds in this side's files.

        None if they are the same as there, or cannot be told.
        """
        manifest = other.holders[sync][0][1]
        generator = BY_KIND[group_kind_of(manifest.value)]
        if not generator.applies_folders or other.nodes[other.holders[sync][0][0]].cluster != sync.home:
            return None
        builds = generator.builds(
            manifest, replace(self.scope, objects=self._indexes[sync.home], answers={}, sources={})
        )
        if [build.key for build in builds] == [other.nodes[name].build.key for name in other.builds_of[sync]]:
            return None
        outputs = [_result_of(partial(build.run, 0)) for build in builds]
        found = [each for output in outputs if isinstance(output, BuildOutput) for each in output.manifests]
        is_whole = all(isinstance(output, BuildOutput) and not output.caveat for output in outputs)
        is_named = all(each.unknown.isdisjoint(_NAMES) for each in found)
        return {id_of(each.value) for each in found} if is_whole and is_named else None

    def expand(self, old: "BuildGraph | None" = None) -> None:
        """Works out the nodes again. Of two generators with one name, the one nearer to a root is kept."""
        by_cluster = defaultdict(list)
        for cluster, manifest in self.objects():
            by_cluster[cluster].append(manifest)
        indexes = defaultdict(lambda: ObjectIndex(()), {key: ObjectIndex(each) for key, each in by_cluster.items()})
        as_applied = self._applied_generators()
        self.nodes, self.missing, self._indexes = {}, set(), indexes
        self.builds_of, self.holders = {}, {}
        pending = deque(
            (BuildId(build.cluster, build.subject), BuildNode(build, build.cluster)) for build in self._roots
        )
        while pending:
            name, node = pending.popleft()
            if old and node.build.after:
                # A chart that is given as a whole side upgrades whatever the other side is.
                is_root = not (node.parents or node.cluster)
                before = old.nodes.get(name) or (next(iter(old.nodes.values()), None) if is_root else None)
                node = node._replace(build=self._after(node.build, before))
            if self.nodes.setdefault(name, node) is not node:
                continue
            if node.delivered_by:
                self.builds_of.setdefault(SyncId(name.home, node.delivered_by[-1]), []).append(name)
            for written in self._latest[name].manifests if name in self._latest else ():
                manifest = as_applied.get(id_of(written.value), written) if as_applied and not node.parents else written
                if not (builds := self._builds_of(manifest, node.cluster, indexes[node.cluster])):
                    continue
                chain = (*node.delivered_by, id_of(manifest.value))
                self.holders.setdefault(SyncId(node.cluster, chain[-1]), []).append((name, manifest))
                for build in builds:
                    cluster = node.condition.added_to(build.cluster) if node.condition else build.cluster
                    cluster = cluster if build.cluster else node.cluster
                    child = BuildNode(build, cluster, (*node.parents, name), chain, node.condition)
                    pending.append((own := BuildId(node.cluster, build.subject), child))
                    for condition, other in self.conditional.get(own, ()):
                        home = condition.added_to(node.cluster)
                        self.holders.setdefault(SyncId(home, chain[-1]), []).append((name, manifest))
                        beside = child._replace(build=other, cluster=home, condition=condition.within(node.condition))
                        pending.append((BuildId(home, build.subject), beside))

    def _applied_generators(self) -> dict[ObjectId, Manifest]:
        """Those that a root's own sync applies. A root's copy of one lacks that sync's patches and variables."""
        return {
            identity: each
            for name, node in self.nodes.items()
            if len(node.parents) == 1 and not node.cluster and name in self._latest
            for each in self._latest[name].manifests
            if group_kind_of(each.value) in BY_KIND and (identity := id_of(each.value)) not in node.delivered_by
        }

    def _after(self, build: Build, before: BuildNode | None) -> Build:
        old = before.build if before else None
        if build.after and (id(build), id(old)) not in self._successors:
            # Both are kept, so that their ids are not used again.
            self._successors[id(build), id(old)] = build, old, build.after(build, old)
        return self._successors[id(build), id(old)][2]

    def _builds_of(self, manifest: Manifest, cluster: str, objects: ObjectIndex) -> list[Build]:
        generator = BY_KIND.get(group_kind_of(manifest.value))
        if generator is None:
            return []
        scope, builds = self._expanded.get((cluster, id(manifest)), (None, []))
        if scope is None or _is_outdated(scope, objects):
            scope = replace(self.scope, objects=objects, answers={}, sources={})
            builds = generator.builds(manifest, scope)
            self._expanded[cluster, id(manifest)] = scope, builds
        self.missing.update(query for query, found in scope.answers.items() if not found or query.name is None)
        return builds


def _result_of(run: Callable[[], BuildOutput]) -> BuildResult:
    try:
        return run()
    except TemporaryFolderError:
        raise
    except FieldlockError as error:
        return error


def _is_outdated(scope: Scope, objects: ObjectIndex) -> bool:
    """Whether a generator would now get another answer than it did."""
    return any([*map(id, was)] != [*map(id, objects.find(query))] for query, was in scope.answers.items()) or any(
        was_fetched != scope.tools.has_begun(source) for source, was_fetched in scope.sources.items()
    )
