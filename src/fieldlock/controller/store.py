"""The watched objects of one kind, and which owners' last passes read which of them."""

import threading
from collections.abc import Callable, Hashable, Iterable
from typing import TypeAlias

from msgspec import Struct

from fieldlock.controller.records import PAUSE_MANAGER, is_marked_paused, revision_of
from fieldlock.model.objects import ObjectId, id_of, name_of, namespace_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value

Index: TypeAlias = Callable[[JsonObject], Hashable]
"""Gives an object's key in one index, or None to leave it out."""
_Name: TypeAlias = tuple[str, str]


class ByText(Struct, frozen=True):
    """The index of the strings at some paths."""

    paths: tuple[FieldPath, ...]

    def __call__(self, obj: JsonObject) -> Hashable:
        values = tuple(value_at(obj, path) for path in self.paths)
        return values if all(isinstance(value, str) for value in values) else None


class Store:
    """Reading and noting the reader are one step, so no change can fall between them. A change costs the same
    however many owners there are, since it wakes only those that asked for its key.
    """

    def __init__(self, wake: Callable[[ObjectId], None], holds_owners: bool = False) -> None:
        self._wake = wake
        self._holds_owners = holds_owners
        self._lock = threading.Lock()
        self._objects: dict[_Name, JsonObject] = {}
        self._indexes: dict[Index, dict[Hashable, set[_Name]]] = {}
        self._readers: dict[tuple[Index, Hashable], set[ObjectId]] = {}
        self._reads: dict[ObjectId, set[tuple[Index, Hashable]]] = {}
        self._watched_to = ""

    def get(self, namespace: str, name: str) -> JsonObject | None:
        return self._objects.get((namespace, name))

    def select(self, index: Index, key: Hashable, reader: ObjectId) -> list[JsonObject]:
        """`reader` is woken when the answer changes."""
        with self._lock:
            if index not in self._indexes:
                self._indexes[index] = {}
                for name, obj in self._objects.items():
                    if (own_key := index(obj)) is not None:
                        self._indexes[index].setdefault(own_key, set()).add(name)
            self._readers.setdefault((index, key), set()).add(reader)
            self._reads.setdefault(reader, set()).add((index, key))
            return [self._objects[name] for name in sorted(self._indexes[index].get(key, ()))]

    def forget(self, reader: ObjectId) -> None:
        with self._lock:
            for read in self._reads.pop(reader, ()):
                self._readers[read].discard(reader)
                if not self._readers[read]:
                    del self._readers[read]

    def wake_readers(self) -> None:
        with self._lock:
            for reader in self._reads:
                self._wake(reader)

    def replace(self, objects: Iterable[JsonObject], revision: str) -> None:
        """Takes a full listing."""
        listed = {_name(obj): obj for obj in objects}
        with self._lock:
            self._watched_to = revision
            for name in self._objects.keys() - listed.keys():
                self._set(name, None)
            for name, obj in listed.items():
                if revision_of(obj) != revision_of(self._objects.get(name, {})):
                    self._set(name, obj)

    def observe(self, obj: JsonObject, deleted: bool) -> None:
        """Takes a watch event, unless one of our own writes has already told us more."""
        with self._lock:
            self._watched_to = revision_of(obj)
            held = revision_of(self._objects.get(_name(obj), {}))
            if not _is_later(held, revision_of(obj)) and (deleted or held != revision_of(obj)):
                self._set(_name(obj), None if deleted else obj)

    def remember(self, obj: JsonObject) -> None:
        """Takes the answer to a request, so that the next pass sees it even if the watch lags."""
        with self._lock:
            held = revision_of(self._objects.get(_name(obj), {})) or "0"
            if _is_later(revision_of(obj), self._watched_to) and _is_later(revision_of(obj), held):
                self._set(_name(obj), obj)

    def _set(self, name: _Name, obj: JsonObject | None) -> None:
        old = self._objects.get(name)
        if obj is None:
            self._objects.pop(name, None)
        else:
            self._objects[name] = _slimmed(obj)
        for index, entries in self._indexes.items():
            before, after = (None if side is None else index(side) for side in (old, obj))
            if before is not None:
                entries[before].discard(name)
                if not entries[before]:
                    del entries[before]
            if after is not None:
                entries.setdefault(after, set()).add(name)
            for key in {before, after}:
                for reader in self._readers.get((index, key), ()):
                    self._wake(reader)
        if self._holds_owners and (changed := obj or old):
            self._wake(id_of(changed))


def _name(obj: JsonObject) -> _Name:
    return namespace_of(obj), name_of(obj)


def _is_later(revision: str, than: str) -> bool:
    """Resource versions count up. Where a server's are not numbers, only its watch is believed."""
    return revision.isdecimal() and than.isdecimal() and int(revision) > int(than)


def _slimmed(obj: JsonObject) -> JsonObject:
    """Managed fields are most of an object's size, and all that is needed of them is the mark of a pause."""
    kept = [{"manager": PAUSE_MANAGER}] if is_marked_paused(obj) else ABSENT
    slimmed: JsonObject = with_value(obj, ("metadata", "managedFields"), kept)
    return slimmed
