"""What server-side apply refuses before it validates anything, so that an old value excuses none of it."""

from collections.abc import Iterator

from fieldlock.kube.crd.fault import UNDECLARED, UNEVALUATED, Fault
from fieldlock.kube.crd.schema import Schema
from fieldlock.model.errors import nearest_name
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, identity_of

TYPE_NAMES = {"string": "a string", "integer": "an integer", "number": "a number", "boolean": "true or false"}
TYPE_NAMES |= {"object": "a map", "array": "a list"}

_FITTING: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int, float), "number": (int, float)}
_FITTING |= {"boolean": (bool,), "object": (dict,), "array": (list,)}


def structure_faults(value: Json, schema: Schema, path: FieldPath = (), is_open: bool = False) -> Iterator[Fault]:
    """Unknown fields, values of the wrong sort, and list items without a key of their own.

    Anywhere below a node that keeps unknown fields (`is_open`), apply lets one through, and storing drops it.
    """
    says = schema.says
    is_open = is_open or says.preserve_unknown_fields
    if schema.unreadable:
        message = f"was not checked: its schema in the CRD cannot be read ({schema.unreadable})"
        yield Fault(path, message, rule=UNEVALUATED, is_warning=True)
    elif value is not None and says.type in _FITTING and type(value) not in _FITTING[says.type]:
        yield wrong_type(path, value, says.type)
    elif isinstance(value, dict):
        yield from _map_faults(value, schema, path, is_open)
    elif isinstance(value, list):
        if says.list_type != "atomic":
            yield from _key_faults(value, schema, path)
        if items := schema.item():
            for index, item in enumerate(value):
                yield from structure_faults(item, items, (*path, index), is_open)


def wrong_type(path: FieldPath, value: Json, wanted: str) -> Fault:
    hint = None
    if value is None:
        hint = "leave the field out: server-side apply does not drop a null"
    elif wanted == "string" and isinstance(value, int | float):
        hint = "put the value in quotes"
    return Fault(path, f"must be {TYPE_NAMES.get(wanted, wanted)}", value, hint=hint)


def _map_faults(value: JsonObject, schema: Schema, path: FieldPath, is_open: bool) -> Iterator[Fault]:
    for key, member in value.items():
        if (below := schema.member(key)) is not None:
            yield from structure_faults(member, below, (*path, key), is_open)
        elif schema.keeps_unknown:
            continue
        elif schema.properties and not is_open:
            nearest = nearest_name(key, schema.properties)
            yield Fault((*path, key), UNDECLARED, hint=nearest and f"did you mean {nearest!r}?")
        else:
            yield Fault((*path, key), "is dropped by the server, since the CRD does not declare it", is_warning=True)


def _key_faults(items: list[Json], schema: Schema, path: FieldPath) -> Iterator[Fault]:
    keys = schema.list_keys
    seen = set()
    for index, item in enumerate(items):
        if item is None:
            yield Fault((*path, index), "cannot be null", item)
        elif not keys or isinstance(item, dict):
            if missing := [key for key in keys if key not in item]:
                yield Fault((*path, index, missing[0]), "is required")
            elif (identity := identity_of([item[key] for key in keys] if keys else item)) not in seen:
                seen.add(identity)
            elif keys:
                yield Fault((*path, index), f"has the same {' and '.join(keys)} as an earlier item")
            else:
                yield Fault((*path, index), "is in the list twice", item)
