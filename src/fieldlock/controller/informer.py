"""Keeps a store in step with the API server: list, watch, and list again when the watch has expired."""

import logging
import threading
import time

from fieldlock.cluster.client import Client
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, Unreachable, WatchExpired
from fieldlock.cluster.watch import Watch
from fieldlock.controller.store import Store
from fieldlock.controller.work_queue import Backoff
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import LookupFailed

_BACKOFF = Backoff(0.1, 5)
_FIRST_LIST_SECONDS = 120
_log = logging.getLogger(__name__)


class Informer:
    def __init__(
        self, client: Client, resource: APIResource, store: Store, namespace: str | None, labels: str | None
    ) -> None:
        self.store = store
        self._client = client
        self._resource = resource
        self._namespace = namespace
        self._labels = labels
        self._revision: str | None = None
        self._watch: Watch | None = None
        self._failure: str | None = "they have not been listed yet"
        self._tried = threading.Event()
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name=f"watch {resource.kind}", daemon=True).start()

    @property
    def is_current(self) -> bool:
        return self._failure is None

    def await_first_list(self) -> None:
        self._tried.wait(_FIRST_LIST_SECONDS)

    def check(self) -> None:
        """Raises LookupFailed while the store may be stale. Its readers are woken when that ends."""
        if failure := self._failure:
            raise LookupFailed(f"cannot read {self._resource.kind} objects: {failure}")

    def stop(self) -> None:
        self._stopped.set()
        self._tried.set()
        if watch := self._watch:
            watch.stop()

    def _run(self) -> None:
        failures = 0
        while not self._stopped.is_set():
            started = time.monotonic()
            try:
                self._follow()
            except WatchExpired:
                _log.info("the watch of %s objects expired; listing them again", self._resource.kind)
                self._revision = None
            except Exception as error:
                self._fail(error)
            # A watch that ends at once, for whatever reason, must not be asked for again at once.
            failures = failures + 1 if time.monotonic() - started < _BACKOFF.longest else 1
            self._stopped.wait(_BACKOFF.after(failures))

    def _follow(self) -> None:
        kind = (self._resource.api_version, self._resource.kind, self._namespace)
        if self._revision is None:
            self._revision = self._list()
        with self._client.watch(*kind, resource_version=self._revision, labels=self._labels) as watch:
            self._watch = watch
            if self._stopped.is_set():
                return
            if self._failure:
                self._failure = None
                self.store.wake_readers()
            self._tried.set()
            for event in watch:
                if event.type != "BOOKMARK":
                    self.store.observe(event.object, deleted=event.type == "DELETED")
                self._revision = watch.resource_version

    def _list(self) -> str:
        listing = self._client.list(
            self._resource.api_version, self._resource.kind, self._namespace, labels=self._labels
        )
        self.store.replace(*listing)
        return listing.resource_version

    def _fail(self, error: Exception) -> None:
        failure = str(error) if isinstance(error, FieldlockError) else type(error).__name__
        if failure != self._failure and not self._stopped.is_set():
            _log.warning("cannot watch %s objects: %s", self._resource.kind, failure)
        if not isinstance(error, Unreachable):
            self._revision = None
        if isinstance(error, ApiError) and error.code == 404:
            self._client.discovery.refresh()
        self._failure = failure
        self._tried.set()
