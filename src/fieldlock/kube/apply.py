"""How server-side apply merges a manifest into a stored object."""

from collections import Counter
from collections.abc import Mapping

from fieldlock.kube.ownership import Ownership
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, Json, identity_of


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
