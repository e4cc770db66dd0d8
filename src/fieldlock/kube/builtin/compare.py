"""Where two decoded values differ, by the server's idea of equality."""

from collections.abc import Iterator
from typing import Any

from fieldlock.kube.builtin.schema import FieldSchema
from fieldlock.model.ordered import amount
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, Json, differences, same, value_at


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
