"""Reduces a CRD's schema to the facts that are shipped, and marks those that an earlier release did not have."""

from collections.abc import Iterator

from fieldlock.model.paths import Items, Pattern
from fieldlock.model.values import JsonObject
from fieldlock.packs.schemas.tables import FORMER, NEWLY_REQUIRED, PLAIN_TYPES, RETYPED

_OPEN = "x-kubernetes-preserve-unknown-fields"
_LIST_TYPE, _LIST_KEYS = "x-kubernetes-list-type", "x-kubernetes-list-map-keys"
_INT_OR_STRING = "x-kubernetes-int-or-string"
_KEPT = (
    *("type", "nullable", "default", "enum", "required"),
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"),
    *(_INT_OR_STRING, _OPEN, _LIST_TYPE, _LIST_KEYS, "x-kubernetes-map-type", "x-kubernetes-embedded-resource"),
)
_IMPLIED = {"nullable": False, _LIST_TYPE: "atomic", "x-kubernetes-map-type": "granular", "required": [], _OPEN: False}
_OF_EVERY_OBJECT = ("apiVersion", "kind", "metadata")


def facts_of_root(schema: JsonObject) -> JsonObject:
    """Nobody writes a status, so it is left open."""
    own = {key: member for key, member in schema.get("properties", {}).items() if key not in _OF_EVERY_OBJECT}
    required = [key for key in schema.get("required", ()) if key not in (*_OF_EVERY_OBJECT, "status")]
    return facts_of({**schema, "properties": own | {"status": PLAIN_TYPES["anything"]}, "required": required})


def facts_of(schema: JsonObject) -> JsonObject:
    node = {key: schema[key] for key in _KEPT if key in schema and schema[key] != _IMPLIED.get(key)}
    if "required" in node:
        node["required"] = sorted(node["required"])
    if schema.get("properties"):
        node["properties"] = {key: facts_of(member) for key, member in sorted(schema["properties"].items())}
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            node[keyword] = facts_of(schema[keyword])
    if schema.get("additionalProperties") is True:
        node[_OPEN] = True
    return node


def places_in(schema: JsonObject, place: Pattern = ()) -> Iterator[tuple[Pattern, JsonObject]]:
    """Each node as it is written, parents first."""
    yield place, schema
    for key, member in schema.get("properties", {}).items():
        yield from places_in(member, (*place, key))
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            yield from places_in(schema[keyword], (*place, Items(tuple(schema.get(_LIST_KEYS, ())))))


def mark_differences(node: JsonObject, earlier: JsonObject) -> None:
    """Writes into `node` what a user of the earlier release may have that it does not allow."""
    if node == earlier:
        return
    if _type_of(node) != _type_of(earlier) and "type" in node and (_OPEN not in earlier or "type" in earlier):
        node[RETYPED] = True
    members, earlier_members = node.get("properties", {}), earlier.get("properties", {})
    _add(node, FORMER, earlier_members.keys() - members.keys())
    if "enum" in node:
        _add(node, FORMER, {value for value in earlier.get("enum", ()) if isinstance(value, str)} - set(node["enum"]))
    _add(node, NEWLY_REQUIRED, set(node.get("required", ())) - {*earlier.get("required", ())})
    _add(node, NEWLY_REQUIRED, {key for key in node.get("required", ()) if "default" in earlier_members.get(key, ())})
    for key in members.keys() & earlier_members.keys():
        mark_differences(members[key], earlier_members[key])
    for keyword in node.keys() & earlier.keys() & {"items", "additionalProperties"}:
        mark_differences(node[keyword], earlier[keyword])


def _type_of(node: JsonObject) -> object:
    return node.get("type"), node.get(_LIST_TYPE), node.get(_LIST_KEYS), node.get("nullable")


def _add(node: JsonObject, keyword: str, names: set[str]) -> None:
    if names:
        node[keyword] = sorted(names.union(node.get(keyword, ())))
