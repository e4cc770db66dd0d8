"""Finds two objects of one topology that stand for the same resource, as when two pools share a template."""

from collections.abc import Iterator
from typing import Final

from fieldlock.model.findings import Finding
from fieldlock.model.objects import name_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_class.naming import RANDOM
from fieldlock.packs.cluster_class.parts import items_at
from fieldlock.topology.expansion import Expansion, GeneratedKey

RULE: Final = "topology/same-name"
_AZURE_POOL: Final = "Azure name of a node pool"


def collisions_in(expansion: Expansion) -> Iterator[tuple[GeneratedKey, Finding]]:
    first: dict[tuple[str, str], GeneratedKey] = {}
    for key, generated in expansion.objects.items():
        for path, what, name in _claimed_names(generated.value):
            if name and RANDOM not in name and (other := first.setdefault((what, name), key)) != key:
                message = f"{expansion.objects[other].part} has this {what} too, so both would manage one resource"
                hint = "Have a patch build the name from builtin.machinePool.topologyName."
                yield key, Finding(path=path, rule=RULE, message=message, new=name, hint=hint)
                break


def _claimed_names(obj: JsonObject) -> Iterator[tuple[FieldPath, str, str]]:
    if obj["kind"] == "AzureManagedMachinePool":
        yield ("spec", "name"), _AZURE_POOL, text_at(obj, ("spec", "name"))
    for path, entry in items_at(obj, ("spec", "resources")):
        yield (*path, "metadata", "name"), f"name of an embedded {entry.get('kind')}", name_of(entry)
        if entry.get("kind") == "ManagedClustersAgentPool":
            yield (*path, "spec", "azureName"), _AZURE_POOL, text_at(entry, ("spec", "azureName")) or name_of(entry)
