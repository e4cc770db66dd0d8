"""How a manifest is merged into a stored object, by server-side apply and by client-side apply."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

from fieldlock.appliers.registry import FIELD_MANAGERS
from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.model.objects import LAST_APPLIED, annotation_of, group_kind_of, is_stored, managed_fields_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, Json, JsonObject, identity_of, same, without_nulls

# In these, and in their items, the patch clears every key that the manifest lacks, a default included.
_RETAIN_KEYS = frozenset({"strategy", "volumes", "resourceClaims"})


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


def apply(stored: Json, owned: Ownership, new: Json, shape: Shape | None) -> Json:
    """Forced server-side apply: what `new` names is set, what the applier owned and `new` lacks goes.

    The rest of `stored` stays.
    """
    if shape is not None and shape.atomic:
        return new
    if isinstance(stored, dict) and (isinstance(new, dict) or new is None):
        # On the server, a map that loses its last member becomes null, even if `new` says `{}`.
        return _merge_map(stored, owned, new or {}, shape) or (None if stored and shape is not None else new)
    if shape is not None and isinstance(stored, list) and (isinstance(new, list) or new is None):
        return _merge_list(stored, owned, new or [], shape) or new
    return new


def _merge_map(stored: dict[str, Json], owned: Ownership, new: dict[str, Json], shape: Shape | None) -> Json:
    applier = owned.applier if isinstance(owned.applier, dict) else {}
    others = owned.others if isinstance(owned.others, dict) else {}
    merged = dict(new)
    for key, member in stored.items():
        if key in new and (member == new[key] or not isinstance(member, dict | list)):
            continue
        below = Ownership(applier.get(key, ABSENT), others.get(key, ABSENT))
        member_shape = None if shape is None else shape.member(key)
        is_field = shape is not None and not _has_free_keys(shape)
        if is_field and not (_claims_anything(below.applier, member_shape) and _claims_anything(member, member_shape)):
            below = below._replace(applier=ABSENT)
        if key in new:
            merged[key] = apply(member, below, new[key], member_shape)
            can_go = is_field and member and isinstance(new[key], list) == isinstance(member, list)
            claims = _claims_anything(new[key], member_shape) and _claims_anything(merged[key], member_shape)
            if claims or not can_go or below.applier is ABSENT:
                continue
        if (value := _left_out(member, below, member_shape)) is not ABSENT:
            merged[key] = value
        else:
            merged.pop(key, None)
    return merged


def _claims_anything(value: Json, shape: Shape | None) -> bool:
    """An empty list that merges by item gives its applier nothing to own, so it counts as left out."""
    if shape is None or shape.atomic or not isinstance(value, dict | list):
        return True
    if isinstance(value, list):
        return bool(value)
    if not value or _has_free_keys(shape):
        return True
    return any(_claims_anything(member, shape.member(key)) for key, member in value.items())


def _has_free_keys(shape: Shape) -> bool:
    """Whether this is a map rather than an object. Unlike a field's name, a map's key is itself owned."""
    return shape.member("") is not None


def _left_out(stored: Json, owned: Ownership, shape: Shape | None) -> Json:
    """What remains of a value that the new manifest does not name."""
    if owned.applier is ABSENT:
        return stored
    if owned.others is ABSENT:
        # The defaults inside it go with it.
        return ABSENT
    remainder = apply(stored, owned, None, shape)
    return stored if remainder is None else remainder


def _merge_list(stored: list[Json], owned: Ownership, new: list[Json], shape: Shape) -> list[Json]:
    defaults = {name: shape.key_default(name) for name in shape.list_keys}
    before, applier, others, wanted = (by_key(items, defaults) for items in (stored, owned.applier, owned.others, new))
    item_shape = shape.item()
    merged = [
        apply(before[key], Ownership(applier.get(key, ABSENT), others.get(key, ABSENT)), item, item_shape)
        if key in before
        else item
        for key, item in wanted.items()
    ]
    for index, (key, item) in enumerate(before.items()):
        if key in wanted or (key in applier and key not in others):
            continue
        if key in applier and isinstance(item, dict):
            keys = {name: item[name] for name in shape.list_keys if name in item}
            item = apply(item, Ownership(applier[key], others[key]), keys, item_shape)
        merged.insert(index, item)
    return merged


def by_key(items: Json, keys: Mapping[str, object]) -> dict[object, Json]:
    """The items of a list by the values of these fields, each given with its default; with no fields, by value.

    Items that share a key are kept apart, so that validation still sees them all.
    """
    keyed: dict[object, Json] = {}
    seen: Counter[object] = Counter()
    for item in items if isinstance(items, list) else ():
        has_keys = keys and isinstance(item, dict)
        key = identity_of([item.get(name, default) for name, default in keys.items()] if has_keys else item)
        keyed[key, seen[key]] = item
        seen[key] += 1
    return keyed


def client_side_apply(old: JsonObject, stored: JsonObject, manifest: JsonObject, shape: Shape | None) -> JsonObject:
    """The three-way patch of kubectl, Helm 3 and Argo CD.

    A built-in kind gets a strategic merge patch. Any other gets a JSON merge patch, which replaces lists whole.
    """
    applied = last_applied(old) if is_stored(old) else old
    if applied is ABSENT:
        applied = ownership_of(old).applier
    if isinstance(applied, dict):
        applied = {key: value for key, value in applied.items() if key != "status"}
    merged: JsonObject = _patched(stored, applied, manifest, shape if is_builtin(group_kind_of(manifest)) else None)
    return merged


def lists_without_keys(
    old: Json, new: Json, shape: Shape, *, changed_only: bool, path: FieldPath = ()
) -> Iterator[tuple[FieldPath, str]]:
    """Each list that a strategic merge patch would have to merge and cannot, with the key that an item lacks."""
    inner: list[tuple[str | int, Json, Json, Shape | None]] = []
    if isinstance(old, dict) and isinstance(new, dict):
        inner = [(key, old.get(key), member, shape.member(key)) for key, member in new.items()]
    elif isinstance(old, list) and isinstance(new, list) and old and shape.list_keys:
        key = shape.list_keys[0]
        if not all(isinstance(item, dict) for item in (*old, *new)):
            return
        if any(key not in item for item in (*old, *new)):
            yield path, key
            return
        stored = {identity_of(item[key]): item for item in old}
        inner = [(index, stored.get(identity_of(item[key])), item, shape.item()) for index, item in enumerate(new)]
    for step, before, after, below in inner:
        if below is not None and isinstance(before, dict | list) and not (changed_only and before == after):
            yield from lists_without_keys(before, after, below, changed_only=changed_only, path=(*path, step))


def _patched(stored: Json, applied: Json, new: Json, shape: Shape | None, retain: bool = False) -> Json:
    if isinstance(stored, dict) and isinstance(new, dict):
        return _patched_map(stored, applied if isinstance(applied, dict) else {}, new, shape, retain)
    if isinstance(stored, list) and isinstance(new, list) and shape is not None and shape.list_keys:
        return _patched_list(stored, applied, new, shape, retain)
    return without_nulls(new) if isinstance(new, dict) else new


def _patched_map(stored: JsonObject, applied: JsonObject, new: JsonObject, shape: Shape | None, retain: bool) -> Json:
    merged = {key: member for key, member in stored.items() if not (retain or key in applied or key in new)}
    for key, member in new.items():
        if member is not None:
            below = None if shape is None else shape.member(key)
            retains = below is not None and key in _RETAIN_KEYS
            merged[key] = _patched(stored.get(key), applied.get(key), member, below, retains)
    return merged


def _patched_list(stored: list[Json], applied: Json, new: list[Json], shape: Shape, retain: bool) -> list[Json]:
    # A patch pairs items by one field, such as a port's number without its protocol.
    before, owned, wanted = (by_key(items, {shape.list_keys[0]: None}) for items in (stored, applied, new))
    merged = [_patched(before.get(key), owned.get(key), item, shape.item(), retain) for key, item in wanted.items()]
    return [*merged, *(item for key, item in before.items() if key not in wanted and key not in owned)]
