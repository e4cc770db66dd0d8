"""Which fields of an object its applier owns, going by `managedFields` or the last-applied annotation."""

import json
from functools import reduce
from typing import NamedTuple

from fieldlock.appliers.registry import FIELD_MANAGERS
from fieldlock.model.objects import LAST_APPLIED, annotation_of, is_stored, managed_fields_of
from fieldlock.model.values import ABSENT, Json, JsonObject, same


class Ownership(NamedTuple):
    """The fields of the old object that the applier manages, and those that others do, each in the object's form."""

    applier: Json
    others: Json = ABSENT


def ownership_of(old: JsonObject) -> Ownership:
    if not is_stored(old):
        return Ownership(old)
    entries, ours = managed_fields_of(old), appliers_of(old)
    if not ours:
        return Ownership(last_applied(old))
    theirs = [entry for entry in entries if entry not in ours]
    return Ownership(_project(old, _fields_of(ours)), _project(old, _fields_of(theirs)) if theirs else ABSENT)


def appliers_of(old: JsonObject) -> list[JsonObject]:
    """The entries of its `managedFields` that belong to its applier."""
    entries = [entry for entry in managed_fields_of(old) if not entry.get("subresource")]
    known = [entry for entry in entries if str(entry.get("manager")) in FIELD_MANAGERS]
    applying = [entry for entry in entries if entry.get("operation") == "Apply"]
    return known or (applying if len(applying) == 1 else [])


def last_applied(old: JsonObject) -> Json:
    applied = _parsed(annotation_of(old, LAST_APPLIED) or "")
    return applied if isinstance(applied, dict) else ABSENT


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return ABSENT


def _fields_of(entries: list[JsonObject]) -> JsonObject:
    return reduce(_union, (entry.get("fieldsV1") for entry in entries), {})


def _union(left: JsonObject, right: Json) -> JsonObject:
    if not isinstance(right, dict):
        return left
    return {**left, **{key: _union(left.get(key, {}), below) for key, below in right.items()}}


def _project(value: Json, fields: JsonObject) -> Json:
    """The part of `value` that a set of managed fields names."""
    if isinstance(value, dict):
        return {key: _project(member, fields[f"f:{key}"]) for key, member in value.items() if f"f:{key}" in fields}
    if not isinstance(value, list) or not fields:
        return value
    items = []
    for name, below in fields.items():
        wanted = _parsed(name[2:])
        for item in value:
            if name.startswith("v:") and same(item, wanted):
                items.append(item)
            elif name.startswith("k:") and isinstance(wanted, dict) and _has_keys(item, wanted):
                items.append({**_project(item, below), **wanted})
    return items


def _has_keys(item: Json, keys: JsonObject) -> bool:
    return isinstance(item, dict) and all(same(item.get(key, wanted), wanted) for key, wanted in keys.items())
