"""Reconciles one owner when asked, for a program that watches the owners and elects its leader itself."""

import threading
from functools import cache, lru_cache, partial

from fieldlock.cluster.client import Client, address_of
from fieldlock.controller.owner import StaleRead
from fieldlock.controller.reader import DirectReader
from fieldlock.controller.reconcile import DELETED, OwnerState, Reconciliation, owner_kind
from fieldlock.controller.records import uid_of
from fieldlock.controller.status import ReconcileResult
from fieldlock.model.objects import id_of
from fieldlock.model.values import JsonObject
from fieldlock.policy.policy_set import PolicySet

_ATTEMPTS = 5
_MOST_REMEMBERED = 10_000


class OnDemandController:
    """Reconciles the owner that it is given.

    Threads may share it. The reconciles of one owner run one after the other.
    """

    def __init__(self, client: Client, policies: PolicySet) -> None:
        self._client = client
        self._kind_of = cache(partial(owner_kind, client, policies))
        # Nothing says when an owner has gone for good, so those that were reconciled longest ago are forgotten.
        self._state_of = lru_cache(_MOST_REMEMBERED)(lambda _: (threading.Lock(), OwnerState()))
        self._states_lock = threading.Lock()

    def reconcile(self, owner: JsonObject) -> ReconcileResult:
        """The owner is read again, as the caller's copy may be old. Raises InputError or ClusterError."""
        client = self._client
        kind = self._kind_of(client.discovery.resource(owner["apiVersion"], owner["kind"]))
        with self._states_lock:
            lock, state = self._state_of(id_of(owner))
        with lock:
            for _ in range(_ATTEMPTS):
                stored = client.find(*address_of(owner))
                if stored is None or uid_of(owner) not in ("", uid_of(stored)):
                    return DELETED
                try:
                    return Reconciliation(stored, kind, state, DirectReader(client), lambda: client).run()
                except StaleRead:
                    continue
        return ReconcileResult("Failed", "the owner or its resources changed during each attempt to reconcile it")
