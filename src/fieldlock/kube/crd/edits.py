"""The leaves at which two values differ, with list items paired as their schema says."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.kube.crd.schema import Schema
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, identity_of, same


class ChangedValue(NamedTuple):
    """A leaf that differs between the old and the new value, at its path in the new one."""

    path: FieldPath
    old_path: FieldPath
    """The same place in the old value, where an item of a map list may have another index."""
    old: Json
    new: Json


def edits_in(whole: ChangedValue, schema: Schema | None) -> Iterator[ChangedValue]:
    path, old_path, old, new = whole
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            edit = ChangedValue((*path, key), (*old_path, key), old.get(key, ABSENT), new.get(key, ABSENT))
            yield from edits_in(edit, schema and schema.member(key))
    elif isinstance(old, list) and isinstance(new, list) and (partners := _old_indexes(old, new, schema)):
        for index, old_index in enumerate(partners):
            edit = ChangedValue((*path, index), (*old_path, old_index), old[old_index], new[index])
            yield from edits_in(edit, schema and schema.item())
    else:
        yield whole


def _old_indexes(old: list[Json], new: list[Json], schema: Schema | None) -> list[int] | None:
    """The old index of each new item, unless items came or went."""
    if len(old) != len(new):
        return None
    if schema is None or schema.atomic:
        return list(range(len(new)))
    key_of = schema.key_of if schema.list_keys else identity_of
    places = {key_of(item): index for index, item in enumerate(old)}
    keys = [key_of(item) for item in new]
    return [places[key] for key in keys] if len(places) == len(old) and set(keys) == set(places) else None
