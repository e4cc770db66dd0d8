"""How a rule asks for related objects."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from fieldlock.model.errors import FieldlockError
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import GroupKind, group_kind_of, namespace_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject, value_at

T = TypeVar("T")

NAME: FieldPath = ("metadata", "name")


class Query(NamedTuple):
    """The objects of one kind, in any version, that have these strings at these paths."""

    kind: GroupKind
    namespace: str | None = None
    """None is every namespace. For a cluster-scoped kind it makes no difference."""
    where: tuple[tuple[FieldPath, str], ...] = ()

    def matches(self, obj: JsonObject) -> bool:
        """For a stored object, which lacks a namespace only if it is cluster-scoped."""
        in_scope = self.namespace is None or namespace_of(obj) in (self.namespace, "")
        return in_scope and all(value_at(obj, path) == wanted for path, wanted in self.where)


class LookupFailed(FieldlockError):
    """A cluster is at hand but did not answer. A rule that needed the answer refuses the change."""


class NothingToAsk(FieldlockError):
    """There is neither a cluster nor a set of manifests. A rule that needed the answer warns."""


class Lookup(Protocol):
    @property
    def complete(self) -> bool:
        """Whether an object that is not found does not exist: true of a cluster, not of some files."""
        ...

    def find(self, query: Query) -> Sequence[JsonObject]:
        """Raises LookupFailed or NothingToAsk."""
        ...


def find_named(lookup: Lookup, kind: GroupKind, namespace: str | None, name: str) -> JsonObject | None:
    return next(iter(lookup.find(Query(kind, namespace, ((NAME, name),)))), None)


def not_found(lookup: Lookup, kind: GroupKind, namespace: str | None, name: str) -> NothingToAsk:
    """The error for an object that was asked for by name, and not found."""
    if lookup.complete:
        return NothingToAsk(f"{kind.kind} {name} does not exist")
    message = f"{kind.kind} {name} is not in the input"
    if namespace and not is_kubernetes_group(kind.group) and find_named(lookup, kind, None, name):
        message += f" for the namespace {namespace}; if the kind is cluster-scoped, give its CRD"
    return NothingToAsk(message)


class NoLookup:
    """For a webhook that runs without a cluster."""

    complete = False

    def find(self, query: Query) -> Sequence[JsonObject]:
        raise NothingToAsk(f"there is no cluster to read {query.kind.kind} objects from")


class CachingLookup:
    """Passes each query on once and keeps the result, a failure too, so that all rules see the same objects."""

    def __init__(self, lookup: Lookup) -> None:
        self.complete = lookup.complete
        self._lookup = lookup
        self._results: dict[Hashable, Any] = {}

    def find(self, query: Query) -> Sequence[JsonObject]:
        return self._cached(query, lambda: self._lookup.find(query))

    def _cached(self, key: Hashable, fetch: Callable[[], T]) -> T:
        if key not in self._results:
            try:
                self._results[key] = fetch()
            except (LookupFailed, NothingToAsk) as error:
                self._results[key] = error
        result: T | FieldlockError = self._results[key]
        if isinstance(result, FieldlockError):
            raise result
        return result


def _has_no_namespace(obj: JsonObject) -> bool:
    return not namespace_of(obj)


class ObjectSet:
    """Answers from a set of manifests. Each form of query is indexed on first use, so a plan stays linear.

    Give `is_cluster_scoped` unless the objects have the namespaces that the server would give them.
    """

    complete = False

    def __init__(
        self, objects: Iterable[JsonObject], is_cluster_scoped: Callable[[JsonObject], bool] = _has_no_namespace
    ) -> None:
        self._is_cluster_scoped = is_cluster_scoped
        self._by_kind: dict[GroupKind, list[JsonObject]] = {}
        self._indexes: dict[object, dict[tuple[str | None, ...], list[JsonObject]]] = {}
        for obj in objects:
            self._by_kind.setdefault(group_kind_of(obj), []).append(obj)

    def find(self, query: Query) -> Sequence[JsonObject]:
        paths = tuple(path for path, _ in query.where)
        form = (query.kind, query.namespace is None, paths)
        if form not in self._indexes:
            index: dict[tuple[str | None, ...], list[JsonObject]] = {}
            for obj in self._by_kind.get(query.kind, ()):
                values = [value_at(obj, path) for path in paths]
                if all(isinstance(value, str) for value in values):
                    namespace = None if query.namespace is None or self._is_cluster_scoped(obj) else namespace_of(obj)
                    index.setdefault((namespace, *values), []).append(obj)
            self._indexes[form] = index
        index, wanted = self._indexes[form], [text for _, text in query.where]
        return index.get((query.namespace, *wanted)) or index.get((None, *wanted), ())
