"""One watch for each kind that a pass has needed, started when it is first needed."""

import threading
from collections.abc import Callable, Hashable, Sequence

from fieldlock.cluster.client import Client
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ClusterError
from fieldlock.controller.informer import Informer
from fieldlock.controller.records import OWNER_LABEL
from fieldlock.controller.store import ByText, Index, Store
from fieldlock.model.lookup import LookupFailed, Query
from fieldlock.model.objects import ObjectId
from fieldlock.model.values import JsonObject


class Caches:
    def __init__(self, client: Client, namespace: str | None, wake: Callable[[ObjectId], None]) -> None:
        self._client = client
        self._namespace = namespace
        self._wake = wake
        self._lock = threading.Lock()
        self._informers: dict[tuple[str, str, str | None], Informer] = {}
        self._stopped = False

    def of_owners(self, resource: APIResource) -> Informer:
        """Must be asked for before any pass runs, since these kinds may be related objects too."""
        return self._informer(resource, None, holds_owners=True)

    def of_applied(self, resource: APIResource) -> Informer:
        """Only the objects that the controller made, so that a cluster's other Secrets are not held in memory."""
        return self._informer(resource, OWNER_LABEL)

    def related(self, query: Query, reader: ObjectId) -> list[JsonObject]:
        try:
            resource = self._client.discovery.preferred(query.kind)
        except ClusterError as error:
            raise LookupFailed(f"cannot read {query.kind.kind} objects: {error}") from error
        if resource.namespaced and self._namespace not in (None, query.namespace):
            raise LookupFailed(f"cannot read {query.kind.kind} objects outside the namespace {self._namespace}")
        where = query.where if query.namespace is None else (*query.where, (("metadata", "namespace"), query.namespace))
        index = ByText(tuple(path for path, _ in where))
        return select(self._informer(resource, None), index, tuple(wanted for _, wanted in where), reader)

    def forget(self, reader: ObjectId) -> None:
        for informer in list(self._informers.values()):
            informer.store.forget(reader)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for informer in self._informers.values():
                informer.stop()

    def _informer(self, resource: APIResource, labels: str | None, holds_owners: bool = False) -> Informer:
        key = (resource.api_version, resource.kind, labels)
        with self._lock:
            if self._stopped:
                raise LookupFailed("the controller is stopping")
            if key not in self._informers:
                store = Store(self._wake, holds_owners)
                self._informers[key] = Informer(self._client, resource, store, self._namespace, labels)
            return self._informers[key]


def select(informer: Informer, index: Index, key: Hashable, reader: ObjectId) -> list[JsonObject]:
    """Raises LookupFailed rather than answer from a store that may be stale."""
    informer.await_first_list()
    was_current = informer.is_current
    found = informer.store.select(index, key, reader)
    informer.check()
    return found if was_current else informer.store.select(index, key, reader)


class CachedLookup:
    """The related objects of one owner, which is woken when any answer changes."""

    complete = True

    def __init__(self, caches: Caches, reader: ObjectId) -> None:
        self._caches = caches
        self._reader = reader

    def find(self, query: Query) -> Sequence[JsonObject]:
        return self._caches.related(query, self._reader)
