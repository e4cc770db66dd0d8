"""JSON values. They are shared freely between objects and sides, so nothing changes one in place."""

import enum
import json
from collections.abc import Callable, Iterator
from typing import Any, Final, NamedTuple, TypeAlias

from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.paths import FieldPath

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]


class Marker(enum.Enum):
    """What a finding has in place of a value that is absent or sensitive."""

    ABSENT = "(absent)"
    HIDDEN = "(sensitive)"


ABSENT: Final = Marker.ABSENT
HIDDEN: Final = Marker.HIDDEN


class Difference(NamedTuple):
    path: FieldPath
    old: Json
    new: Json


def value_at(value: Json, path: FieldPath, default: Json = ABSENT) -> Json:
    """The value at `path`. A null counts as absent, as it does for the API server."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return default
    return default if value is None else value


def maps_at(value: Json, path: FieldPath) -> list[JsonObject]:
    """The maps in the list at `path`. There are none if that is not a list."""
    items = value_at(value, path)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def with_value(value: Json, path: FieldPath, new: Json) -> Json:
    """A copy with `new` at `path` (ABSENT removes it), making missing parent maps. The rest is shared."""
    if not path:
        return new
    step, rest = path[0], path[1:]
    if isinstance(step, int):
        if not isinstance(value, list) or step >= len(value):
            return value
        item = with_value(value[step], rest, new)
        return [*value[:step], *([] if item is ABSENT else [item]), *value[step + 1 :]]
    members = value if isinstance(value, dict) else {}
    if new is ABSENT and step not in members:
        return value
    copy = {**members, step: with_value(members.get(step), rest, new) if rest else new}
    if copy[step] is ABSENT:
        del copy[step]
    return copy


def without_nulls(value: Json) -> Json:
    """The value less every map entry that is null."""
    if isinstance(value, dict):
        return {key: without_nulls(member) for key, member in value.items() if member is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    return value


def same(left: Json, right: Json) -> bool:
    """JSON equality: `1` is `1.0`, but unlike in Python `true` is not `1`."""
    return left is right or (left == right and _booleans_agree(left, right))


def _booleans_agree(left: Json, right: Json) -> bool:
    if isinstance(left, dict):
        return all(_booleans_agree(member, right[key]) for key, member in left.items() if type(member) is not str)
    if isinstance(left, list):
        return all(map(_booleans_agree, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def differences(
    old: Json, new: Json, path: FieldPath = (), *, equal: Callable[[Json, Json], bool] = same, ordered: bool = True
) -> Iterator[Difference]:
    """The deepest places at which two values differ, in the old value's key order and then the new one's.

    `equal` is asked at every depth, and nothing is reported at or below a place where it holds. A null in a map is
    given to it, and reported, as ABSENT. Lists of one length are compared item by item. Others differ as a whole, as
    all lists do if they are not `ordered`.
    """
    if equal(old, new):
        return
    check_cpu_limit()
    parts: list[tuple[str | int, Json, Json]]
    if isinstance(old, dict) and isinstance(new, dict):
        parts = [(key, value_at(old, (key,)), value_at(new, (key,))) for key in {**old, **new}]
    elif ordered and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        parts = [(index, item, new[index]) for index, item in enumerate(old)]
    else:
        yield Difference(path, old, new)
        return
    for step, before, after in parts:
        yield from differences(before, after, (*path, step), equal=equal, ordered=ordered)


def identity_of(value: Json) -> object:
    """Something hashable that is equal exactly when the values are the same."""
    if isinstance(value, dict):
        return frozenset((key, identity_of(member)) for key, member in value.items())
    if isinstance(value, list):
        return tuple(map(identity_of, value))
    return (bool, value) if isinstance(value, bool) else value


def as_plain(value: Json) -> Json:
    """A finding's value for a program: None if absent, and a fixed text if hidden."""
    if value is HIDDEN:
        return HIDDEN.value
    return None if value is ABSENT else value


def describe(value: Json, limit: int = 120) -> str:
    """A value as it appears in a message: JSON on one line, cut to about `limit` characters."""
    if isinstance(value, Marker):
        return str(value.value)
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def leaves_in(value: Json, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Json]]:
    if isinstance(value, dict | list):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_in(part, (*path, step))
    else:
        yield path, value


def texts_in(value: Json, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    """Every string and key, with its place."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, member in value.items():
            yield (*path, key), key
            yield from texts_in(member, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from texts_in(item, (*path, index))


def with_texts(value: Json, change: Callable[[str], str], *, keys: bool = True) -> Json:
    """A copy with every string changed."""
    if isinstance(value, dict):
        return {change(key) if keys else key: with_texts(member, change, keys=keys) for key, member in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change, keys=keys) for item in value]
    return change(value) if isinstance(value, str) else value


def merge_patched(value: Json, patch: Json) -> Json:
    """A JSON merge patch (RFC 7386)."""
    if not isinstance(patch, dict):
        return patch
    members = value if isinstance(value, dict) else {}
    merged = {**members, **{key: merge_patched(members.get(key), member) for key, member in patch.items()}}
    return {key: member for key, member in merged.items() if key not in patch or member is not None}


def is_nested_deeper(value: Json, levels: int) -> bool:
    """Whether maps and lists go deeper than this. It does not recurse, so no value can exhaust the stack."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(levels):
        members = (each.values() if type(each) is dict else each for each in level)
        if not (level := [part for each in members for part in each if type(part) is dict or type(part) is list]):
            return False
    return True
