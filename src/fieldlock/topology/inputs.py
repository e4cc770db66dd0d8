"""Finds the class and the templates of a topology on one side of a change."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import simulate
from fieldlock.model.errors import Location
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, find_named
from fieldlock.model.objects import FixedOrigin, Manifest, ObjectId
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject
from fieldlock.topology.errors import ExpansionError, UnknownExpansionError

_IN_CLUSTER = FixedOrigin(Location("(cluster)"))


class TopologyInputs:
    """The classes and templates on one side of a change.

    `manifests` have their namespaces. What they lack is sought in `lookup`, unless the change deletes it.
    """

    def __init__(
        self,
        manifests: Mapping[ObjectId, Manifest],
        lookup: Lookup,
        rulebook: Rulebook,
        deleted: Collection[ObjectId] = (),
    ) -> None:
        self.lookup, self.rulebook = lookup, rulebook
        self._manifests, self._deleted = manifests, deleted
        self._stored: dict[ObjectId, Manifest] = {}

    def find(self, key: ObjectId) -> Manifest | None:
        if key in self._manifests or key in self._deleted:
            return self._manifests.get(key)
        try:
            found = find_named(self.lookup, key.group_kind, key.namespace, key.name)
        except (LookupFailed, NothingToAsk):
            return None
        return None if found is None else Manifest(found, _IN_CLUSTER)

    def is_gone(self, key: ObjectId) -> bool:
        """Whether it surely does not exist."""
        if key in self._manifests or key in self._deleted:
            return key in self._deleted
        try:
            return self.lookup.complete and find_named(self.lookup, key.group_kind, key.namespace, key.name) is None
        except (LookupFailed, NothingToAsk):
            return False

    def missing(self, key: ObjectId, named_at: Location) -> ExpansionError | UnknownExpansionError:
        if not self.is_gone(key):
            return UnknownExpansionError(f"{key} is not in the input", named_at)
        fate = "this change deletes" if key in self._deleted else "does not exist"
        return ExpansionError(f"the topology needs {key}, which {fate}", named_at)

    def stored(self, key: ObjectId) -> Manifest | None:
        """With its defaults, since a patch applies to the template that the API server holds."""
        if key not in self._stored and (found := self.find(key)):
            self._stored[key] = replace(found, value=self.defaulted(found.value))
        return self._stored.get(key)

    def defaulted(self, obj: JsonObject) -> JsonObject:
        return simulate(None, obj, self.rulebook.rules_of(obj) or KindRules()).recreated or obj
