"""One side of a target: the units that its roots lead to, given what has been built so far."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Final, NamedTuple, TypeAlias

from fieldlock.gitops import kinds
from fieldlock.gitops.builds import Build, BuildOutput, Scope, unusable
from fieldlock.gitops.generators.argocd.application import application_units
from fieldlock.gitops.generators.flux.kustomization import flux_kustomization_units
from fieldlock.gitops.generators.flux.release import helm_release_units
from fieldlock.gitops.repository import ByName, Repository, add_to_index
from fieldlock.inputs.tools import Toolbox, UnavailableError
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import GroupKind, Manifest, group_kind_of

Result: TypeAlias = BuildOutput | FieldlockError
_Index: TypeAlias = dict[GroupKind, ByName]
_Question: TypeAlias = tuple[GroupKind, str | None]


class UnitName(NamedTuple):
    home: str
    """The cluster that holds the object behind the unit."""
    subject: str


class Node(NamedTuple):
    unit: Build
    cluster: str
    parents: tuple[UnitName, ...]

    @property
    def signature(self) -> Hashable:
        return self.unit.key, self.unit.secrets, self.unit.branches, self.cluster


def _not_expanded(category: str) -> Callable[[Manifest, Scope], list[Build]]:
    def units(manifest: Manifest, site: Scope) -> list[Build]:
        return [unusable(category, UnavailableError(f"{manifest.value['kind']}s are not expanded"), [manifest], None)]

    return units


_EXPANDERS: Final = {
    kinds.FLUX_KUSTOMIZATION: flux_kustomization_units,
    kinds.HELM_RELEASE: helm_release_units,
    kinds.APPLICATION: application_units,
    kinds.APPLICATION_SET: _not_expanded("application set"),
    kinds.RESOURCE_SET: _not_expanded("resource set"),
}


class Outlook:
    """A Site that notes what it was asked, so that a unit is worked out again only if an answer changes."""

    def __init__(self, repository: Repository, tools: Toolbox, kubernetes_version: str) -> None:
        self.repository = repository
        self.tools = tools
        self.kubernetes_version = kubernetes_version
        self.index: _Index = {}
        self.answers: dict[tuple[GroupKind, str, str | None], list[Manifest]] = {}
        self.missed: set[_Question] = set()

    def over(self, index: _Index) -> "Outlook":
        outlook = Outlook(self.repository, self.tools, self.kubernetes_version)
        outlook.index = index
        return outlook

    def find(self, kind: GroupKind, namespace: str, name: str) -> Manifest | None:
        found = self.answers[kind, namespace, name] = _answer(self.index, kind, namespace, name)
        if not found:
            self.missed.add((kind, name))
        return found[0] if found else None

    def find_all(self, kind: GroupKind) -> list[Manifest]:
        self.missed.add((kind, None))
        return self.answers.setdefault((kind, "", None), _answer(self.index, kind, "", None))

    def still_holds(self, index: _Index) -> bool:
        return all(
            [*map(id, answer)] == [*map(id, _answer(index, *question))] for question, answer in self.answers.items()
        )


def _answer(index: _Index, kind: GroupKind, namespace: str, name: str | None) -> list[Manifest]:
    """With no name, every object of the kind. Otherwise the one in that namespace, or else one that may be."""
    by_name = index.get(kind, {})
    if name is None:
        return [each for (_, place), named in by_name.items() if place is None for each in named]
    return (by_name.get((name, namespace)) or by_name.get((name, "" if namespace else None), []))[:1]


class Side:
    def __init__(self, outlook: Outlook, roots: Sequence[Build]) -> None:
        self.nodes: dict[UnitName, Node] = {}
        self.missed: set[_Question] = set()
        """What was looked for and may be in a unit that is not built yet."""
        self._outlook = outlook
        self._roots = roots
        self._results: dict[tuple[UnitName, Hashable], Result] = {}
        self._latest: dict[UnitName, BuildOutput] = {}
        self._expanded: dict[tuple[str, int], tuple[Outlook, list[Build]]] = {}

    def result(self, name: UnitName) -> Result | None:
        return self._results.get((name, self.nodes[name].unit.key)) if name in self.nodes else None

    def record(self, name: UnitName, result: Result) -> None:
        self._results[name, self.nodes[name].unit.key] = result
        if isinstance(result, BuildOutput):
            self._latest[name] = result

    def objects(self) -> Iterator[tuple[str, Manifest]]:
        """Each object with its cluster. A unit that is due to be built again still shows what it had."""
        for name, node in self.nodes.items():
            for manifest in self._latest[name].manifests if name in self._latest else ():
                yield node.cluster, manifest

    def follow(self) -> None:
        """Works out the units again. Of two objects with one name, the one nearer to a root stands."""
        indexes: dict[str, _Index] = defaultdict(lambda: defaultdict(dict))
        for cluster, manifest in self.objects():
            add_to_index(indexes[cluster][group_kind_of(manifest.value)], manifest)
        self.nodes, self.missed = {}, set()
        pending = deque((UnitName("", unit.subject), Node(unit, "", ())) for unit in self._roots)
        while pending:
            name, node = pending.popleft()
            if self.nodes.setdefault(name, node) is not node or name not in self._latest:
                continue
            for manifest in self._latest[name].manifests:
                for unit in self._expand(manifest, node.cluster, indexes[node.cluster]):
                    child = Node(unit, unit.cluster or node.cluster, (*node.parents, name))
                    pending.append((UnitName(node.cluster, unit.subject), child))

    def _expand(self, manifest: Manifest, cluster: str, index: _Index) -> list[Build]:
        expander = _EXPANDERS.get(group_kind_of(manifest.value))
        if expander is None:
            return []
        known = self._expanded.get((cluster, id(manifest)))
        if known is None or not known[0].still_holds(index):
            outlook = self._outlook.over(index)
            known = self._expanded[cluster, id(manifest)] = outlook, expander(manifest, outlook)
        self.missed |= known[0].missed
        return known[1]
