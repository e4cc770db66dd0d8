"""What cannot change in an existing object: runs a kind's locks, and compares values as the server does."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fieldlock.kube.builtin.rule_files import UpdateRule, python_named
from fieldlock.kube.builtin.schema import FieldSchema
from fieldlock.model.ordered import amount
from fieldlock.model.paths import FieldPath, covers, parse_path, parse_pattern
from fieldlock.model.rules import Context
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, differences, same, value_at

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


class Violation(NamedTuple):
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


def violations_of(lock: UpdateRule, update: Update) -> Iterator[Violation]:
    if not lock.when or python_named(lock.when)(update):
        find = python_named(lock.find) if lock.find else Update.changes
        for found in find(update, _path_of(lock.path)):
            if not any(covers(parse_pattern(allowed), found.path) for allowed in lock.allows):
                yield Violation(*found)


def changes(node: FieldSchema | None, old: Json, new: Json, path: FieldPath) -> Iterator[Difference]:
    """The leaves that differ. An item or an optional struct that came or went counts as one leaf."""
    if same(old, new):
        return
    one_sided = old is ABSENT or new is ABSENT
    if node is None or node.form == "any":
        yield from differences(old, new, path)
    elif node.form == "map" or (node.form == "struct" and not (one_sided and node.pointer)):
        before, after = _or(old, {}), _or(new, {})
        for key in {**before, **after}:
            yield from changes(node.member(key), before.get(key, ABSENT), after.get(key, ABSENT), (*path, key))
    elif node.form == "list":
        yield from _list_changes(node, _or(old, []), _or(new, []), path)
    elif one_sided or node.form != "quantity" or amount(old) != amount(new):
        yield Difference(path, old, new)


def _list_changes(node: FieldSchema, old: list[Any], new: list[Any], path: FieldPath) -> Iterator[Difference]:
    before, after = _names(node, old), _names(node, new)
    if before is None or after is None or (len(old) == len(new) and set(before) != set(after)):
        if len(old) != len(new):
            yield Difference(path, old or ABSENT, new or ABSENT)
            return
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from changes(node.element, old_item, new_item, (*path, index))
        return
    for name, index in before.items():
        if name not in after:
            yield Difference((*path, index), old[index], ABSENT)
    for name, index in after.items():
        yield from changes(node.element, old[before[name]] if name in before else ABSENT, new[index], (*path, index))
    if [name for name in before if name in after] != [name for name in after if name in before]:
        yield Difference(path, list(before), list(after))


def _names(node: FieldSchema, items: list[Any]) -> dict[Json, int] | None:
    """Each item's place by its name, if all of them have names that differ."""
    places: tuple[FieldPath, ...] = (*((key,) for key in node.list_keys[:1]), ("name",), ("metadata", "name"))
    for place in places:
        names = {value_at(item, place): index for index, item in enumerate(items)}
        if ABSENT not in names and len(names) == len(items):
            return names
    return None


def _or(value: Json, empty: Json) -> Json:
    return empty if value is ABSENT else value
