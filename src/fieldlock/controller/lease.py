"""Leader election by Lease. Each replica goes by its own clock, so the clocks need not agree."""

import contextlib
import logging
import math
import secrets
import socket
import time
from datetime import UTC, datetime

from fieldlock.cluster.client import Client
from fieldlock.cluster.errors import ApiError, ClusterError
from fieldlock.controller.records import MANAGER, resource_version_of
from fieldlock.model.values import JsonObject

DEFAULT_LEASE = "fieldlock-reconcile"

_API_VERSION = "coordination.k8s.io/v1"
_log = logging.getLogger(__name__)


class Lease:
    """One replica's hold on the Lease. Unrenewed, it ends after two thirds of `seconds`; others wait for all of it."""

    def __init__(self, client: Client, namespace: str, name: str, seconds: float = 15) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self.period = seconds / 7.5
        """How often to call `try_acquire`."""
        self.failure: str | None = "the Lease has not been read yet"
        self._client = client
        self._metadata = {"namespace": namespace, "name": name}
        self._seconds = seconds
        self._held_until = -math.inf
        self._seen = ("", 0.0)

    def is_held(self) -> bool:
        return time.monotonic() < self._held_until

    def try_acquire(self) -> None:
        """Renews the Lease, or takes it if it is free or has run out."""
        started = time.monotonic()
        try:
            self._held_until = started + self._seconds * 2 / 3 if self._claim() else -math.inf
            self.failure = None
        except ClusterError as error:
            if isinstance(error, ApiError) and error.code == 409:
                return  # Another replica was quicker.
            if str(error) != self.failure:
                _log.warning("cannot take or renew the Lease: %s", error)
            self.failure = str(error)

    def release(self) -> None:
        """Lets the next replica start at once."""
        self._held_until = -math.inf
        with contextlib.suppress(ClusterError):
            lease = self._read()
            if lease and lease.get("spec", {}).get("holderIdentity") == self.identity:
                self._write({**lease, "spec": {**lease["spec"], "holderIdentity": ""}})

    def _claim(self) -> bool:
        lease = self._read() or {"apiVersion": _API_VERSION, "kind": "Lease", "metadata": self._metadata}
        spec, now = lease.get("spec", {}), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if resource_version_of(lease) != self._seen[0]:
            self._seen = resource_version_of(lease), time.monotonic()
        if (holder := spec.get("holderIdentity")) != self.identity:
            if holder and time.monotonic() < self._seen[1] + spec.get("leaseDurationSeconds", self._seconds):
                return False
            spec = {**spec, "acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        claim = {"holderIdentity": self.identity, "leaseDurationSeconds": math.ceil(self._seconds), "renewTime": now}
        self._write({**lease, "spec": {**spec, **claim}})
        return True

    def _read(self) -> JsonObject | None:
        name, namespace = self._metadata["name"], self._metadata["namespace"]
        return self._client.find(_API_VERSION, "Lease", name, namespace, timeout=self._seconds / 3)

    def _write(self, lease: JsonObject) -> None:
        send = self._client.update if resource_version_of(lease) else self._client.create
        send(lease, manager=MANAGER, timeout=self._seconds / 3)
