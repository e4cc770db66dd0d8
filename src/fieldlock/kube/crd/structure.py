"""What server-side apply refuses before it validates anything, so that an old value excuses none of it."""

from collections.abc import Iterator

from fieldlock.kube.crd.fault import UNEVALUATED, CrdFault
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.field_errors import UNDECLARED
from fieldlock.model.errors import nearest_name
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, identity_of, value_at

_TYPE_NAMES = {"string": "a string", "integer": "an integer", "number": "a number", "boolean": "true or false"}
_TYPE_NAMES |= {"object": "a map", "array": "a list"}

JSON_TYPES: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int, float), "number": (int, float)}
JSON_TYPES |= {"boolean": (bool,), "object": (dict,), "array": (list,)}
"""The values that decode as each type of a schema."""


def structure_faults(value: Json, schema: Schema, path: FieldPath = (), is_open: bool = False) -> Iterator[CrdFault]:
    """Unknown fields, values of the wrong type, and list items without a key of their own.

    Anywhere below a node that keeps unknown fields (`is_open`), apply lets one through, and storing drops it.
    """
    keywords = schema.keywords
    is_open = is_open or keywords.preserve_unknown_fields
    if schema.unreadable:
        message = f"was not checked: its schema in the CRD cannot be read ({schema.unreadable})"
        yield CrdFault(path, message, rule=UNEVALUATED, is_warning=True)
    elif value is not None and keywords.type in JSON_TYPES and type(value) not in JSON_TYPES[keywords.type]:
        yield wrong_type(path, value, keywords.type)
    elif isinstance(value, dict):
        yield from _map_faults(value, schema, path, is_open)
    elif isinstance(value, list):
        if keywords.list_type != "atomic":
            yield from (fault._replace(keyword="x-kubernetes-list-type") for fault in _key_faults(value, schema, path))
        if items := schema.item():
            for index, item in enumerate(value):
                yield from structure_faults(item, items, (*path, index), is_open)


def wrong_type(path: FieldPath, value: Json, wanted: str) -> CrdFault:
    hint = None
    if value is None:
        hint = "leave the field out: server-side apply does not drop a null"
    elif wanted == "string" and isinstance(value, int | float):
        hint = "put the value in quotes"
    return CrdFault(path, f"must be {_TYPE_NAMES.get(wanted, wanted)}", value, hint=hint, keyword="type")


def explaining_emptied(fault: CrdFault, old: JsonObject | None) -> CrdFault:
    """A null where a map was: the user most likely wrote `{}`."""
    before = value_at(old, fault.path)
    if fault.new is not None or not isinstance(before, dict) or not before:
        return fault
    return fault._replace(
        message="cannot be emptied: server-side apply makes it null, which the CRD does not allow",
        old=before,
        hint="leave the field out in one change and set it to {} in the next",
    )


def _map_faults(value: JsonObject, schema: Schema, path: FieldPath, is_open: bool) -> Iterator[CrdFault]:
    for key, member in value.items():
        if (below := schema.member(key)) is not None:
            yield from structure_faults(member, below, (*path, key), is_open)
        elif schema.keeps_unknown:
            continue
        elif schema.properties and not is_open:
            nearest = nearest_name(key, schema.properties)
            yield CrdFault(
                (*path, key), UNDECLARED, hint=nearest and f"did you mean {nearest!r}?", keyword="properties"
            )
        else:
            message = "is dropped by the server, since the CRD does not declare it"
            yield CrdFault((*path, key), message, is_warning=True, keyword="properties")


def _key_faults(items: list[Json], schema: Schema, path: FieldPath) -> Iterator[CrdFault]:
    keys = schema.list_keys
    seen = set()
    for index, item in enumerate(items):
        if item is None:
            yield CrdFault((*path, index), "cannot be null", item)
        elif not keys or isinstance(item, dict):
            if missing := [key for key in keys if key not in item]:
                yield CrdFault((*path, index, missing[0]), "is required")
            elif (identity := identity_of([item[key] for key in keys] if keys else item)) not in seen:
                seen.add(identity)
            elif keys:
                yield CrdFault((*path, index), f"has the same {' and '.join(keys)} as an earlier item")
            else:
                yield CrdFault((*path, index), "is in the list twice", item)
