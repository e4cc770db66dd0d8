"""One side of a target: its root builds, the generators among their objects, the builds of those, and so on."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput, Scope
from fieldlock.gitops.generators.registry import BY_KIND
from fieldlock.gitops.repository import ObjectIndex, ObjectQuery
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import CRD, Manifest, ObjectId, group_kind_of, id_of
from fieldlock.model.values import JsonObject
from fieldlock.system.temporary import TemporaryFolderError

BuildResult: TypeAlias = BuildOutput | FieldlockError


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

    @property
    def signature(self) -> Hashable:
        return self.build.key, self.build.secrets, self.build.branches, self.cluster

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
        try:
            if node.build.run_with_crds is None:
                return node.build.run(attempt)
            # Every attempt gets those of the first, so that the attempts differ only in what is random.
            crds = [each.value for each in self._indexes[node.cluster].find(ObjectQuery(CRD, "", None))]
            return node.build.run_with_crds(attempt, self._crds.setdefault(name, crds))
        except TemporaryFolderError:
            raise
        except FieldlockError as error:
            return error

    def result(self, name: BuildId) -> BuildResult | None:
        return self._results.get((name, self.nodes[name].build.key)) if name in self.nodes else None

    def record(self, name: BuildId, result: BuildResult) -> None:
        self._results[name, self.nodes[name].build.key] = result
        if isinstance(result, BuildOutput):
            self._latest[name] = result

    def objects(self) -> Iterator[tuple[str, Manifest]]:
        """Each object with its cluster. A build that is due to run again still shows what it had."""
        for name, node in self.nodes.items():
            for manifest in self._latest[name].manifests if name in self._latest else ():
                yield node.cluster, manifest

    def expand(self, old: "BuildGraph | None" = None) -> None:
        """Works out the nodes again. Of two generators with one name, the one nearer to a root is kept."""
        by_cluster = defaultdict(list)
        for cluster, manifest in self.objects():
            by_cluster[cluster].append(manifest)
        indexes = defaultdict(lambda: ObjectIndex(()), {key: ObjectIndex(each) for key, each in by_cluster.items()})
        self.nodes, self.missing, self._indexes = {}, set(), indexes
        self.builds_of, self.holders = {}, {}
        pending = deque((BuildId("", build.subject), BuildNode(build)) for build in self._roots)
        while pending:
            name, node = pending.popleft()
            if old and node.build.after:
                # A chart that is given as a whole side upgrades whatever the other side is.
                before = old.nodes.get(name) or (None if node.parents else next(iter(old.nodes.values()), None))
                node = node._replace(build=self._after(node.build, before))
            if self.nodes.setdefault(name, node) is not node:
                continue
            if node.delivered_by:
                self.builds_of.setdefault(SyncId(name.home, node.delivered_by[-1]), []).append(name)
            for manifest in self._latest[name].manifests if name in self._latest else ():
                if not (builds := self._builds_of(manifest, node.cluster, indexes[node.cluster])):
                    continue
                chain = (*node.delivered_by, id_of(manifest.value))
                self.holders.setdefault(SyncId(node.cluster, chain[-1]), []).append((name, manifest))
                for build in builds:
                    child = BuildNode(build, build.cluster or node.cluster, (*node.parents, name), chain)
                    pending.append((BuildId(node.cluster, build.subject), child))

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
        if scope is None or any([*map(id, was)] != [*map(id, objects.find(q))] for q, was in scope.answers.items()):
            scope = replace(self.scope, objects=objects, answers={})
            builds = generator.builds(manifest, scope)
            self._expanded[cluster, id(manifest)] = scope, builds
        self.missing.update(query for query, found in scope.answers.items() if not found or query.name is None)
        return builds
