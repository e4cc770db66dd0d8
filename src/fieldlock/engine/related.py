"""Manifests as the related objects that a cluster would hold once they are applied."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import with_defaults
from fieldlock.model.lookup import NAME, Lookup, ObjectSet, Query
from fieldlock.model.objects import NAMESPACE, group_kind_of, id_of, name_of, namespace_of, version_of
from fieldlock.model.rules import RuleSource
from fieldlock.model.values import ABSENT, JsonObject, with_value
from fieldlock.policy.policy_set import PolicySet


class ManifestLookup:
    """A look-up in manifests, which are gathered only if a rule asks. They hide their namesakes in `cluster`.

    `objects` gives each one as it was written, and with the name and namespace that it is applied under.
    """

    def __init__(
        self,
        objects: Callable[[], Iterable[tuple[JsonObject, JsonObject]]],
        policies: PolicySet,
        server: Sequence[RuleSource],
        cluster: Lookup | None = None,
    ) -> None:
        self._objects, self._policies, self._server, self._cluster = objects, policies, server, cluster
        self.complete = cluster is not None and cluster.complete

    def find(self, query: Query) -> Sequence[JsonObject]:
        found = self._placed.find(query)
        if self._cluster is not None:
            found = [*found, *(obj for obj in self._cluster.find(query) if id_of(obj) not in self._ids)]
        if not found and query.kind in self._policies.kinds_found_by_name and NAME in dict(query.where):
            return self._unplaced.find(query)
        return found

    @cached_property
    def _placed(self) -> ObjectSet:
        kinds = {related for _, related in self._policies.related_kinds}
        objects = (placed for _, placed in self._objects())
        return ObjectSet(self._as_stored(obj) if kinds and group_kind_of(obj) in kinds else obj for obj in objects)

    @cached_property
    def _ids(self) -> set[object]:
        return {id_of(placed) for _, placed in self._objects()}

    @cached_property
    def _unplaced(self) -> ObjectSet:
        """The objects that name no namespace, of kinds whose scope is not known.

        A reference to one can only work if it is cluster-scoped, or is applied in the namespace that asks for it.
        """
        rulebook, kinds = Rulebook(self._policies, self._server), self._policies.kinds_found_by_name
        return ObjectSet(
            with_value(self._as_stored(placed), ("metadata", "namespace"), ABSENT)
            for written, placed in self._objects()
            if group_kind_of(written) in kinds and not namespace_of(written)
            if (rules := rulebook.rules_for(group_kind_of(written), "")) is None or rules.namespaced is None
        )

    def _as_stored(self, obj: JsonObject) -> JsonObject:
        """With the API server's defaults. Those of a policy are never written to an object."""
        if group_kind_of(obj) == NAMESPACE:
            obj = with_value(obj, ("metadata", "labels", "kubernetes.io/metadata.name"), name_of(obj))
        known = (source.rules_for(group_kind_of(obj), version_of(obj)) for source in self._server)
        return with_defaults(obj, rules) if (rules := next(filter(None, known), None)) else obj
