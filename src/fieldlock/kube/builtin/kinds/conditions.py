"""Conditions for `when` and `unless` that take the names of fields, as in `conditions.exceeds(handSize, queues)`."""

from fieldlock.model.values import JsonObject, identity_of, value_at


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
