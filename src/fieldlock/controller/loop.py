"""Watches the owners and reconciles them, for as long as this replica leads."""

import logging
import threading
from collections.abc import Callable, Iterable
from typing import Self

from fieldlock.cluster.client import Client
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.waiting import Backoff
from fieldlock.controller.cache import Cache, FieldIndex, Informer
from fieldlock.controller.owner import StaleRead
from fieldlock.controller.reconcile import OwnerState, Reconciliation, owner_kind, require_namespaced
from fieldlock.controller.work_queue import WorkQueue
from fieldlock.embedded.embedding import Embedding, embedding_for, embeddings_in
from fieldlock.model.errors import FieldlockError, InputError, suggest
from fieldlock.model.lookup import NAME
from fieldlock.model.objects import GroupKind, ObjectId
from fieldlock.policy.policy_set import PolicySet

_WORKERS = 4
_STOP_SECONDS = 20
_BY_NAME = FieldIndex((("metadata", "namespace"), NAME))
_BACKOFF = Backoff(0.2, 60)
_log = logging.getLogger(__name__)


class _NoLongerLeading(Exception):
    """Ends a reconcile before its next write."""


def owners_named(names: Iterable[str], policies: PolicySet) -> list[Embedding]:
    """The owner kinds that have these names, each `Kind` or `Kind.group`. Raises InputError."""
    known = embeddings_in(policies)
    chosen: dict[GroupKind, Embedding] = {}
    for name in names:
        found = [owner for owner in known if name.lower() in (owner.kind.kind.lower(), str(owner.kind).lower())]
        if not found:
            advice = suggest(name, (owner.kind.kind for owner in known))
            raise InputError(f"no policy says that {name} embeds resources; {advice}")
        if len(found) > 1:
            raise InputError(f"{name} could be {' or '.join(str(owner.kind) for owner in found)}; give the group too")
        chosen[found[0].kind] = found[0]
    return list(chosen.values())


def served_owner(client: Client, policies: PolicySet, kind: GroupKind) -> APIResource:
    """The version of an owner kind to watch. Raises KindNotServed or InputError."""
    resource = client.discovery.preferred(kind)
    require_namespaced(resource)
    if embedding_for(policies, kind, resource.api_version.rpartition("/")[2]):
        return resource
    matches = (policy.spec.match for policy in policies.policies_for(kind) if policy.embeds(kind))
    version = next(version for match in matches if match for version in match.versions)
    return client.discovery.resource(f"{kind.group}/{version}".removeprefix("/"), kind.kind)


class Controller:
    """Reconciles owners for the length of a `with` block. `may_write` is asked before every write."""

    def __init__(
        self,
        client: Client,
        policies: PolicySet,
        kinds: Iterable[GroupKind],
        namespace: str | None = None,
        may_write: Callable[[], bool] = lambda: True,
        backoff: Backoff = _BACKOFF,
    ) -> None:
        self._client = client
        self._resources = {kind: served_owner(client, policies, kind) for kind in kinds}
        self._may_write = may_write
        self._queue = WorkQueue(backoff)
        self._cache = Cache(client, namespace, self._queue.add)
        self._kinds = {kind: owner_kind(client, policies, resource) for kind, resource in self._resources.items()}
        self._informers: dict[GroupKind, Informer] = {}
        self._states: dict[ObjectId, OwnerState] = {}
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(_WORKERS)]

    @property
    def is_watching(self) -> bool:
        return all(informer.failure is None for informer in self._informers.values())

    @property
    def is_idle(self) -> bool:
        return self.is_watching and self._queue.is_idle

    def __enter__(self) -> Self:
        for kind, resource in self._resources.items():
            self._informers[kind] = self._cache.informer(resource, holds_owners=True)
        for worker in self._workers:
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.close()
        self._cache.stop()
        for worker in self._workers:
            worker.join(_STOP_SECONDS / _WORKERS)

    def _writer(self) -> Client:
        if self._queue.closed or not self._may_write():
            raise _NoLongerLeading
        return self._client

    def _work(self) -> None:
        while key := self._queue.take():
            finished = False
            try:
                finished = self._reconcile(key)
            except (StaleRead, _NoLongerLeading):
                pass
            except FieldlockError as error:
                _log.warning("%s: %s", key, error)
            except Exception as error:
                # Only the type is named: the text of an unforeseen error could hold a sensitive value.
                _log.error("%s: the reconcile failed with %s", key, type(error).__name__)
            self._queue.done(key, failed=not finished)

    def _reconcile(self, key: ObjectId) -> bool:
        kind = self._kinds[key.group_kind]
        self._cache.forget(key)
        for owner in self._informers[key.group_kind].select(_BY_NAME, (key.namespace, key.name), key):
            state = self._states.setdefault(key, OwnerState())
            return not Reconciliation(owner, kind, state, self._cache, self._writer).run().retry
        self._cache.forget(key)
        self._states.pop(key, None)
        return True
