"""The controller's cache: one informer for each kind that a reconcile has needed, as in controller-runtime."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from fieldlock.cluster.client import Client, Watch
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, ClusterError, Unreachable, WatchExpired
from fieldlock.cluster.waiting import Backoff
from fieldlock.controller.records import (
    OWNER_LABEL,
    PAUSE_MANAGER,
    controller_of,
    is_marked_paused,
    resource_version_of,
)
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import LookupFailed, Query
from fieldlock.model.objects import ObjectId, id_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value

Index: TypeAlias = Callable[[JsonObject], Hashable]
"""Gives an object's key in one index, or None to leave it out."""

_BACKOFF = Backoff(0.1, 5)
_FIRST_LIST_SECONDS = 120
_log = logging.getLogger(__name__)


class FieldIndex(Struct, frozen=True):
    """Indexes objects by the strings at some paths."""

    paths: tuple[FieldPath, ...]

    def __call__(self, obj: JsonObject) -> Hashable:
        values = tuple(value_at(obj, path) for path in self.paths)
        return values if all(isinstance(value, str) for value in values) else None


class Indexer:
    """The watched objects of one kind, and which owners have read which of them.

    Reading and noting the reader are one step, so no change can fall between them. A change costs the same however
    many owners there are, since it enqueues only those that asked for its key.
    """

    def __init__(self, enqueue: Callable[[ObjectId], None], holds_owners: bool) -> None:
        self._enqueue = enqueue
        self._holds_owners = holds_owners
        self._lock = threading.Lock()
        self._objects: dict[ObjectId, JsonObject] = {}
        self._indexes: dict[Index, dict[Hashable, set[ObjectId]]] = {}
        self._readers: dict[tuple[Index, Hashable], set[ObjectId]] = defaultdict(set)
        self._reads: dict[ObjectId, set[tuple[Index, Hashable]]] = defaultdict(set)
        self._watched_to = ""

    def select(self, index: Index, key: Hashable, reader: ObjectId) -> list[JsonObject]:
        """The objects with this key. `reader` is enqueued when they change."""
        with self._lock:
            if index not in self._indexes:
                self._indexes[index] = defaultdict(set)
                for name, obj in self._objects.items():
                    if (own_key := index(obj)) is not None:
                        self._indexes[index][own_key].add(name)
            self._readers[index, key].add(reader)
            self._reads[reader].add((index, key))
            return [self._objects[name] for name in sorted(self._indexes[index].get(key, ()))]

    def forget(self, reader: ObjectId) -> None:
        with self._lock:
            for read in self._reads.pop(reader, ()):
                _discard(self._readers, read, reader)

    def enqueue_readers(self) -> None:
        with self._lock:
            for reader in self._reads:
                self._enqueue(reader)

    def replace(self, objects: Iterable[JsonObject], resource_version: str) -> None:
        """Takes a full listing."""
        listed = {id_of(obj): obj for obj in objects}
        with self._lock:
            self._watched_to = resource_version
            for name in self._objects.keys() - listed.keys():
                self._set(name, None)
            for name, obj in listed.items():
                if resource_version_of(obj) != self._version_held(name):
                    self._set(name, obj)

    def observe(self, obj: JsonObject, deleted: bool) -> None:
        """Takes a watch event, unless one of our own writes has already told us more."""
        name, version = id_of(obj), resource_version_of(obj)
        with self._lock:
            self._watched_to, held = version, self._version_held(name)
            if not _is_later(held, version) and (deleted or held != version):
                self._set(name, None if deleted else obj)

    def remember(self, obj: JsonObject) -> None:
        """Takes the answer to a write, so that the next reconcile sees it even if the watch lags."""
        name, version = id_of(obj), resource_version_of(obj)
        with self._lock:
            if _is_later(version, self._watched_to) and _is_later(version, self._version_held(name) or "0"):
                self._set(name, obj)

    def _version_held(self, name: ObjectId) -> str:
        return resource_version_of(self._objects.get(name, {}))

    def _set(self, name: ObjectId, obj: JsonObject | None) -> None:
        old = self._objects.pop(name, None)
        if obj is not None:
            # Managed fields are most of an object's size, and all that is needed of them is the mark of a pause.
            kept = [{"manager": PAUSE_MANAGER}] if is_marked_paused(obj) else ABSENT
            self._objects[name] = with_value(obj, ("metadata", "managedFields"), kept)
        for index, entries in self._indexes.items():
            before, after = (None if side is None else index(side) for side in (old, obj))
            if before is not None:
                _discard(entries, before, name)
            if after is not None:
                entries[after].add(name)
            for key in {before, after}:
                for reader in self._readers.get((index, key), ()):
                    self._enqueue(reader)
        if self._holds_owners and (obj or old):
            self._enqueue(name)


def _discard(sets: dict[Any, set[ObjectId]], key: Hashable, member: ObjectId) -> None:
    sets[key].discard(member)
    if not sets[key]:
        del sets[key]


def _is_later(resource_version: str, than: str) -> bool:
    """Resource versions count up. Where a server's are not numbers, only its watch is believed."""
    return resource_version.isdecimal() and than.isdecimal() and int(resource_version) > int(than)


class Informer:
    """Keeps an Indexer in step with the API server: it lists, watches, and lists again when the watch has expired."""

    def __init__(
        self, client: Client, resource: APIResource, indexer: Indexer, namespace: str | None, labels: str | None
    ) -> None:
        self.indexer = indexer
        self.resource = resource
        self.failure: str | None = "they have not been listed yet"
        """Why the objects may be stale."""
        self._client = client
        self._resource_version: str | None = None
        self._watch: Watch | None = None
        self._tried = threading.Event()
        self._stopped = threading.Event()
        threading.Thread(target=self._run, args=(namespace, labels), name=f"watch {resource.kind}", daemon=True).start()

    def select(self, index: Index, key: Hashable, reader: ObjectId) -> list[JsonObject]:
        """Raises LookupFailed rather than give objects that may be stale. `reader` is enqueued when that ends."""
        self._tried.wait(_FIRST_LIST_SECONDS)
        was_synced = self.failure is None
        found = self.indexer.select(index, key, reader)
        if failure := self.failure:
            raise LookupFailed(f"cannot read {self.resource.kind} objects: {failure}")
        return found if was_synced else self.indexer.select(index, key, reader)

    def stop(self) -> None:
        self._stopped.set()
        self._tried.set()
        if watch := self._watch:
            watch.stop()

    def _run(self, namespace: str | None, labels: str | None) -> None:
        failures = 0
        while not self._stopped.is_set():
            started = time.monotonic()
            try:
                self._list_and_watch(namespace, labels)
            except WatchExpired:
                _log.info("the watch of %s objects expired; listing them again", self.resource.kind)
                self._resource_version = None
            except Exception as error:
                self._fail(error)
            # A watch that ends at once, for whatever reason, must not be asked for again at once.
            failures = failures + 1 if time.monotonic() - started < _BACKOFF.longest else 1
            self._stopped.wait(_BACKOFF.after(failures))

    def _list_and_watch(self, namespace: str | None, labels: str | None) -> None:
        kind = (self.resource.api_version, self.resource.kind, namespace)
        if self._resource_version is None:
            listing = self._client.list(*kind, labels=labels)
            self.indexer.replace(*listing)
            self._resource_version = listing.resource_version
        with self._client.watch(*kind, resource_version=self._resource_version, labels=labels) as watch:
            self._watch = watch
            if self._stopped.is_set():
                return
            if self.failure:
                self.failure = None
                self.indexer.enqueue_readers()
            self._tried.set()
            for event in watch:
                if event.type != "BOOKMARK":
                    self.indexer.observe(event.object, deleted=event.type == "DELETED")
                self._resource_version = watch.resource_version

    def _fail(self, error: Exception) -> None:
        failure = str(error) if isinstance(error, FieldlockError) else type(error).__name__
        if failure != self.failure and not self._stopped.is_set():
            _log.warning("cannot watch %s objects: %s", self.resource.kind, failure)
        if not isinstance(error, Unreachable):
            self._resource_version = None
        if isinstance(error, ApiError) and error.code == 404:
            self._client.discovery.refresh()
        self.failure = failure
        self._tried.set()


class Cache:
    """A Reader that answers from informers, each started when it is first asked for."""

    def __init__(self, client: Client, namespace: str | None, enqueue: Callable[[ObjectId], None]) -> None:
        self.client = client
        self.namespace = namespace
        self._enqueue = enqueue
        self._lock = threading.Lock()
        self._informers: dict[tuple[str, str, str | None], Informer] = {}
        self._stopped = False

    def informer(self, resource: APIResource, labels: str | None = None, holds_owners: bool = False) -> Informer:
        """The informer of a kind. Ask for the owners' first, since their kinds may be related objects too."""
        key = (resource.api_version, resource.kind, labels)
        with self._lock:
            if self._stopped:
                raise LookupFailed("the controller is stopping")
            if key not in self._informers:
                indexer = Indexer(self._enqueue, holds_owners)
                self._informers[key] = Informer(self.client, resource, indexer, self.namespace, labels)
            return self._informers[key]

    def related(self, owner: ObjectId) -> "InformerLookup":
        return InformerLookup(self, owner)

    def children(self, resource: APIResource, owner: ObjectId, uid: str) -> list[JsonObject]:
        # Only the objects that the controller made are watched, so that other Secrets are not held in memory.
        return self.informer(resource, OWNER_LABEL).select(controller_of, uid, owner)

    def remember(self, written: JsonObject, is_child: bool) -> None:
        resource = self.client.discovery.resource(written["apiVersion"], written["kind"])
        self.informer(resource, OWNER_LABEL if is_child else None).indexer.remember(written)

    def forget(self, reader: ObjectId) -> None:
        for informer in list(self._informers.values()):
            informer.indexer.forget(reader)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for informer in self._informers.values():
                informer.stop()


class InformerLookup(Struct):
    """The related objects of one owner, which is enqueued when any that it asked for change."""

    cache: Cache
    reader: ObjectId
    complete = True

    def find(self, query: Query) -> Sequence[JsonObject]:
        try:
            resource = self.cache.client.discovery.preferred(query.kind)
        except ClusterError as error:
            raise LookupFailed(f"cannot read {query.kind.kind} objects: {error}") from error
        if resource.namespaced and self.cache.namespace not in (None, query.namespace):
            raise LookupFailed(f"cannot read {query.kind.kind} objects outside the namespace {self.cache.namespace}")
        where = query.where
        if resource.namespaced and query.namespace is not None:
            where += ((("metadata", "namespace"), query.namespace),)
        index, key = FieldIndex(tuple(path for path, _ in where)), tuple(wanted for _, wanted in where)
        return self.cache.informer(resource).select(index, key, self.reader)
