"""The objects that edits start from."""

import json
from pathlib import Path

from fieldlock.documents.read import read_documents
from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.builtin.schema import FieldSchema, KindSchema
from fieldlock.kube.releases import NEWEST_SERVER_MINOR, minor_of
from fieldlock.model.objects import annotation_of
from fieldlock.model.values import JsonObject

NAMESPACE = "oracle"
_FOLDER = Path(__file__).parent


def _objects_in(file: Path) -> list[JsonObject]:
    return [document.value for document in read_documents(file.read_bytes(), str(file))]


def surroundings() -> list[JsonObject]:
    return _objects_in(_FOLDER / "surroundings.yaml")


def seeds_for(minor: int) -> list[tuple[JsonObject, FieldSchema]]:
    """Each seed that this version serves, with its bare schema: the generator knows nothing of the written rules."""
    facts, seeds = facts_for(minor), []
    for file in sorted((_FOLDER / "objects").glob("*.yaml")):
        for obj in _objects_in(file):
            name = f"{obj['apiVersion']} {obj['kind']}"
            if (kind := facts.kinds.get(name)) and minor >= minor_of(annotation_of(obj, "since") or "1.0"):
                if kind.namespaced:
                    obj["metadata"]["namespace"] = NAMESPACE
                # An edit to a field that no server has could not be judged.
                release = min(minor, NEWEST_SERVER_MINOR) if name in facts_for(NEWEST_SERVER_MINOR).kinds else minor
                seeds.append((obj, KindSchema(release, {}, kind.type).root))
    return seeds


def numbered(seed: JsonObject, round_number: int) -> JsonObject:
    """The seed under a name of its own. The number has four digits, so that it also fits an IPv6 address."""
    return json.loads(json.dumps(seed).replace("NNN", str(1000 + round_number % 9000)))
