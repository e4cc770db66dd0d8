"""Conditions for `when` and `unless` that take the names of fields, as in `conditions.exceeds(handSize, queues)`."""

import math

from fieldlock.model.values import JsonObject, identity_of, value_at

_HASH_BITS = 60


def exceeds(value: JsonObject, key: str, other: str) -> bool:
    """An absent number is zero."""
    return bool(value.get(key, 0) > value.get(other, 0))


def has_several(value: JsonObject, path: str) -> bool:
    return len(value_at(value, tuple(path.split(".")), ())) > 1


def repeats(value: JsonObject, key: str, part: str = "") -> bool:
    """Whether two items of a list are alike, or alike in one part. Two that both lack the part are."""
    items = value.get(key, ())
    return len({identity_of(item.get(part) if part else item) for item in items}) < len(items)


def mixes_a_wildcard(value: JsonObject, key: str) -> bool:
    return "*" in value.get(key, ()) and has_several(value, key)


def needs_too_many_hash_bits(value: JsonObject, picks: str, choices: str) -> bool:
    """Whether one hash is too short to make that many picks among that many choices, as shuffle sharding must."""
    return bool(value[picks] * math.log2(max(value[choices], 1)) > _HASH_BITS)
