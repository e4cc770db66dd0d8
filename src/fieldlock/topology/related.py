"""Lets the generated objects of a topology find each other as related objects."""

from collections.abc import Sequence

from fieldlock.model.lookup import Lookup, ObjectSet, Query
from fieldlock.model.objects import id_of, label_of, namespace_of
from fieldlock.model.values import ABSENT, JsonObject, with_value
from fieldlock.packs.cluster_api import CLUSTER_LABEL
from fieldlock.topology.expansion import OWNED_LABEL, Expansion


class ExpansionLookup:
    """The Cluster and its generated objects, in place of those that `others` has of the same topology."""

    def __init__(self, expansion: Expansion, others: Lookup) -> None:
        # Nothing of a paused Cluster is reconciled, so its objects are judged for the time after the pause.
        cluster = with_value(expansion.cluster.value, ("spec", "paused"), ABSENT)
        self.complete = others.complete
        self._cluster_id, self._others = id_of(cluster), others
        self._own = ObjectSet([cluster, *(generated.value for generated in expansion.objects.values())])

    def find(self, query: Query) -> Sequence[JsonObject]:
        return [*self._own.find(query), *(obj for obj in self._others.find(query) if not self._is_replaced(obj))]

    def _is_replaced(self, obj: JsonObject) -> bool:
        is_of_cluster = (namespace_of(obj), label_of(obj, CLUSTER_LABEL)) == self._cluster_id[2:]
        return id_of(obj) == self._cluster_id or (is_of_cluster and label_of(obj, OWNED_LABEL) is not None)
