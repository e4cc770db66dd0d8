"""Runs the rules of what cannot change in an existing object."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fieldlock.kube.builtin.compare import changes
from fieldlock.kube.builtin.rule_files import UpdateRule, python_named
from fieldlock.kube.builtin.schema import FieldSchema
from fieldlock.model.paths import FieldPath, covers, parse_path, parse_pattern
from fieldlock.model.rules import Context
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, same, value_at

_path_of = functools.cache(parse_path)


class Update(NamedTuple):
    """The stored object and the updated one, both decoded."""

    old: JsonObject
    new: JsonObject
    context: Context
    root: FieldSchema
    null_bytes: Sequence[FieldPath] = ()
    """Where the updated object has a null for binary data."""

    def at(self, path: FieldPath, default: Json = ABSENT) -> tuple[Json, Json]:
        return value_at(self.old, path, default), value_at(self.new, path, default)

    def changes(self, path: FieldPath) -> Iterator[Difference]:
        old, new = self.at(path)
        return changes(self.root.at(path), old, new, path)

    def whole_change(self, path: FieldPath) -> Difference:
        return Difference(path, *self.at(path))


class Breach(NamedTuple):
    """One change that an update rule refuses."""

    path: FieldPath
    old: Json
    new: Json
    note: str = ""
    """What was assumed, or is in doubt."""
    certain: bool = True
    """False if the answer rests on something that the input does not show. It is then a warning."""


def may_be_broken(lock: UpdateRule, old: JsonObject, new: JsonObject) -> bool:
    """A quick test that spares most updates the decoding of the stored object."""
    path = _path_of(lock.path)
    return lock.even_if_unchanged or not same(value_at(old, path), value_at(new, path))


def breaches_of(lock: UpdateRule, update: Update) -> Iterator[Breach]:
    if not lock.when or python_named(lock.when)(update):
        find = python_named(lock.find) if lock.find else Update.changes
        for found in find(update, _path_of(lock.path)):
            if not any(covers(parse_pattern(allowed), found.path) for allowed in lock.allows):
                yield Breach(*found)
