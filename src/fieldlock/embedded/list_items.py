"""Finds a list item by its key, in an embedded object and in the object that it was applied as."""

import json
from collections.abc import Callable

from fieldlock.model.paths import FieldPath, Items, Pattern
from fieldlock.model.values import ABSENT, Json, JsonObject, same, value_at

_NAMES: tuple[FieldPath, ...] = (("name",), ("metadata", "name"))


def key_paths(items: Items) -> list[FieldPath]:
    return [tuple(key.split(".")) for key in items.keys]


def indexes_of(chosen: Items, items: list[Json]) -> list[int]:
    """The items that `[KEY=VALUE]` names. A value is compared as text, so `[port=80]` finds the number."""
    paths = key_paths(chosen)
    return [at for at, item in enumerate(items) if tuple(_text(value_at(item, p)) for p in paths) == chosen.values]


def _text(value: Json) -> str | None:
    if isinstance(value, str):
        return value
    return json.dumps(value) if isinstance(value, int | float) else None


def existing_value(existing: JsonObject, pattern: Pattern, path: FieldPath, read: Callable[[FieldPath], Json]) -> Json:
    """What an existing object has at `path`, or ABSENT. None if that is inside a list item which it does not have.

    `path` is the place that `pattern` names in the embedded object, and `read` gives that object's values. The two
    objects may have their items in another order, so these are paired by the pattern's keys, or else by their names.
    """
    value: Json = existing
    for depth, (step, written) in enumerate(zip(path, pattern, strict=True), 1):
        if isinstance(step, str):
            value = value_at(value, (step,))
            continue
        item = read(path[:depth])
        names = [name for name in _NAMES if value_at(item, name) is not ABSENT]
        keys = (key_paths(written) if isinstance(written, Items) else []) or names
        others = value if isinstance(value, list) else []
        paired = [other for other in others if all(same(value_at(other, key), value_at(item, key)) for key in keys)]
        if not (paired := paired if keys else others[step : step + 1]):
            return None
        value = paired[0]
    return value
