"""Ratcheting: on an update, the server forgives a value that breaks the schema if it has not changed."""

from typing import NamedTuple

from fieldlock.kube.crd.schema import Schema
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, same


class _Pair(NamedTuple):
    old: Json
    new: Json
    schema: Schema


class Ratchet:
    """Says which values are unchanged. It is asked only where there is a fault, so a valid object costs nothing."""

    def __init__(self, old: JsonObject | None, new: JsonObject, schema: Schema) -> None:
        self._root = None if old is None else _Pair(old, new, schema)
        self._old_items: dict[int, dict[object, Json]] = {}
        self._forgiven: dict[FieldPath, bool] = {}

    def forgives(self, path: FieldPath) -> bool:
        """Whether the nearest place at or above `path` that pairs with an old one is unchanged. The root never is."""
        pair = self._root
        if pair is None or path[:1] in (("apiVersion",), ("kind",)):
            return False
        for depth, step in enumerate(path):
            if (below := self._below(pair, step)) is None:
                path = path[:depth]
                break
            pair = below
        # Every item of an atomic list asks about the whole list.
        if path not in self._forgiven:
            self._forgiven[path] = pair is not self._root and self._unchanged(pair)
        return self._forgiven[path]

    def _below(self, pair: _Pair, step: str | int) -> _Pair | None:
        old, new, schema = pair
        if isinstance(step, str):
            member = schema.member(step)
            paired = isinstance(old, dict) and isinstance(new, dict) and step in old and step in new
            return _Pair(old[step], new[step], member) if paired and member and not member.implied else None
        items = schema.item()
        if not schema.list_keys or items is None or not isinstance(new, list):
            return None
        if id(old) not in self._old_items:
            self._old_items[id(old)] = schema.items_by_key(old)
        old_item = self._old_items[id(old)].get(schema.key_of(new[step]))
        return None if old_item is None else _Pair(old_item, new[step], items)

    def _unchanged(self, pair: _Pair) -> bool:
        """The order of a map list does not count, and a field with no schema always counts as changed."""
        old, new, schema = pair
        if type(old) is not type(new) or not (isinstance(new, dict) or (isinstance(new, list) and schema.list_keys)):
            return same(old, new)
        steps: list[str | int] = [*new] if isinstance(new, dict) else [*range(len(new))]
        members = (self._below(pair, step) for step in steps)
        return len(old) == len(new) and all(member is not None and self._unchanged(member) for member in members)
