"""The places in an object that a pattern names, alone or paired across a change."""

from collections.abc import Iterator

from msgspec import Struct

from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.paths import FieldPath, Items, Pattern, fixed_prefix
from fieldlock.model.values import ABSENT, Difference, Json, identity_of, same, value_at


class Place(Struct, frozen=True, gc=False):
    path: FieldPath
    value: Json
    item: Json
    """The innermost list item or map value that the pattern fanned out over."""


def places(pattern: Pattern, value: Json, path: FieldPath = (), item: Json = None) -> Iterator[Place]:
    """Each place, whether or not it holds a value."""
    prefix = fixed_prefix(pattern)
    value, path = value_at(value, prefix), path + prefix
    if len(prefix) == len(pattern):
        yield Place(path, value, item)
        return
    check_cpu_limit()
    for step, member in _members(value):
        yield from places(pattern[len(prefix) + 1 :], member, (*path, step), member)


def changed_places(pattern: Pattern, old: Json, new: Json, path: FieldPath = ()) -> Iterator[Difference]:
    """Each place whose value differs, with its index in the new list.

    An item that is added or removed counts only if the pattern ends at the item: a lock on `users[name].role`
    does not stop users from coming and going. A removed item is reported at its list.
    """
    prefix = fixed_prefix(pattern)
    old, new, path = value_at(old, prefix), value_at(new, prefix), path + prefix
    if same(old, new):
        return
    check_cpu_limit()
    if len(prefix) == len(pattern):
        yield Difference(path, old, new)
        return
    items, rest = pattern[len(prefix)], pattern[len(prefix) + 1 :]
    assert isinstance(items, Items)
    # If the old list repeats a key, its last item is the one that is paired.
    before = {_pairing(items, step, member): (step, member) for step, member in _members(old)}
    kept = set()
    for step, member in _members(new):
        pairing = _pairing(items, step, member)
        if pairing in before:
            kept.add(pairing)
            yield from changed_places(rest, before[pairing][1], member, (*path, step))
        elif not rest:
            yield Difference((*path, step), ABSENT, member)
    for pairing, (step, member) in before.items():
        if not rest and pairing not in kept:
            yield Difference((*path, step) if isinstance(step, str) else path, member, ABSENT)


def spec_key_of(pattern: Pattern) -> str | None:
    """The member of `spec` that holds all of the pattern's places, if one does."""
    match pattern:
        case ("spec", str(key), *_):
            return key
    return None


def _members(value: Json) -> list[tuple[str | int, Json]]:
    if isinstance(value, list):
        return list(enumerate(value))
    return list(value.items()) if isinstance(value, dict) else []


def _pairing(items: Items, step: str | int, member: Json) -> object:
    if not items.keys or isinstance(step, str):
        return step
    return tuple(identity_of(value_at(member, (key,))) for key in items.keys)
