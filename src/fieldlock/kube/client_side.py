"""How client-side apply merges a manifest into a stored object."""

from collections.abc import Iterator

from fieldlock.kube.apply import by_key
from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.kube.ownership import last_applied, ownership_of
from fieldlock.model.objects import group_kind_of, is_stored
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, Json, JsonObject, identity_of, without_nulls

# In these, and in their items, the patch clears every key that the manifest lacks, a default included.
_RETAIN_KEYS = frozenset({"strategy", "volumes", "resourceClaims"})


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
