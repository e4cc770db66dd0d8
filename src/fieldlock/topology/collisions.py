"""Finds two generated objects that stand for the same resource, as when two pools share a template."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Final, NamedTuple

from fieldlock.model.findings import Finding
from fieldlock.model.objects import name_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_class.naming import RANDOM
from fieldlock.packs.cluster_class.parts import items_at
from fieldlock.topology.expansion import Expansion, GeneratedKey
from fieldlock.topology.patches import is_unknown_text

RULE: Final = "topology/same-name"
_AZURE_POOL: Final = "Azure name of a node pool"
_POOL_HINT: Final = "Have a patch build the name from builtin.machinePool.topologyName."
_CLUSTER_HINT: Final = "Have a patch build the name from builtin.cluster.name."


class _ResourceName(NamedTuple):
    what: str
    name: str


class Collisions:
    """Finds the names that a change makes two generated objects share.

    `fleet` gives the expansion of each Cluster in NEW. It is called only if a change embeds a new name.
    """

    def __init__(self, fleet: Callable[[], Iterable[Expansion]]) -> None:
        self._fleet = fleet

    def caused_by(self, before: Expansion | None, after: Expansion) -> dict[GeneratedKey, Finding]:
        """At most one for each object, and none that `before` has too."""
        known = {(key, finding.path, finding.new) for key, finding in (_within(before) if before else ())}
        within = {key: found for key, found in _within(after) if (key, found.path, found.new) not in known}
        return dict(self._with_other_clusters(before, after)) | within

    def _with_other_clusters(
        self, before: Expansion | None, after: Expansion
    ) -> Iterator[tuple[GeneratedKey, Finding]]:
        had, cluster = {name for _, _, name in _names_in(before)}, after.cluster.value
        for key, path, name in _names_in(after):
            if name.what == _AZURE_POOL or name in had or is_unknown_text(name.name):
                continue
            users = self._clusters.get((namespace_of(cluster), name), ())
            if other := next((each for each in users if each != name_of(cluster)), None):
                yield key, _finding(path, name, f"Cluster {other}", _CLUSTER_HINT)

    @cached_property
    def _clusters(self) -> dict[tuple[str, _ResourceName], list[str]]:
        """The Clusters that use each name, by namespace."""
        users: dict[tuple[str, _ResourceName], list[str]] = {}
        for expansion in self._fleet():
            cluster = expansion.cluster.value
            for _, _, name in _names_in(expansion):
                users.setdefault((namespace_of(cluster), name), []).append(name_of(cluster))
        return users


def _within(expansion: Expansion) -> Iterator[tuple[GeneratedKey, Finding]]:
    first: dict[_ResourceName, GeneratedKey] = {}
    reported = set()
    for key, path, name in _names_in(expansion):
        if (other := first.setdefault(name, key)) != key and key not in reported:
            reported.add(key)
            yield key, _finding(path, name, str(expansion.objects[other].part), _POOL_HINT)


def _finding(path: FieldPath, name: _ResourceName, other: str, hint: str) -> Finding:
    message = f"{other} has this {name.what} too, so both would manage one resource"
    return Finding(path=path, rule=RULE, message=message, new=name.name, hint=hint)


def _names_in(expansion: Expansion | None) -> Iterator[tuple[GeneratedKey, FieldPath, _ResourceName]]:
    for key, generated in expansion.objects.items() if expansion else ():
        for path, what, name in _claimed_names(generated.value):
            if name and RANDOM not in name:
                yield key, path, _ResourceName(what, name)


def _claimed_names(obj: JsonObject) -> Iterator[tuple[FieldPath, str, str]]:
    if obj["kind"] == "AzureManagedMachinePool":
        yield ("spec", "name"), _AZURE_POOL, text_at(obj, ("spec", "name"))
    for path, entry in items_at(obj, ("spec", "resources")):
        yield (*path, "metadata", "name"), f"name of an embedded {entry.get('kind')}", name_of(entry)
        if entry.get("kind") == "ManagedClustersAgentPool":
            yield (*path, "spec", "azureName"), _AZURE_POOL, text_at(entry, ("spec", "azureName")) or name_of(entry)
