"""What the controller writes to an owner: its finalizer, annotations, status and Events. Never its spec."""

import logging
from collections.abc import Callable, Mapping

from fieldlock.cluster.client import Client, address_of
from fieldlock.cluster.errors import ApiError, ClusterError
from fieldlock.controller.reader import Reader
from fieldlock.controller.records import FINALIZER, MANAGER, finalizers_of, resource_version_of, uid_of
from fieldlock.controller.status import timestamp
from fieldlock.model.objects import annotation_of, id_of, is_terminating
from fieldlock.model.values import JsonObject, with_value

_log = logging.getLogger(__name__)


class StaleRead(Exception):
    """The reconcile read something that has changed since. It is run again, and is no failure to report."""


def patch_if_unchanged(client: Client, obj: JsonObject, patch: JsonObject, subresource: str = "") -> JsonObject:
    """Raises StaleRead if the object has changed since it was read, because a merge patch replaces lists whole."""
    patch = with_value(patch, ("metadata", "resourceVersion"), resource_version_of(obj))
    try:
        return client.patch(*address_of(obj), patch, manager=MANAGER, subresource=subresource)
    except ApiError as error:
        if error.code in (404, 409):
            raise StaleRead from None
        raise


class Owner:
    """The owner in one reconcile. `writer` gives the client for a write, or raises if this replica no longer leads."""

    def __init__(self, value: JsonObject, writer: Callable[[], Client], reader: Reader) -> None:
        self.value = value
        self.id = id_of(value)
        self.writer = writer
        self._reader = reader

    def record(self, annotations: Mapping[str, str | None], finalizer: bool | None = None) -> None:
        """Sets annotations and the finalizer. None takes an annotation off, and leaves the finalizer as it is."""
        metadata: JsonObject = {}
        if changed := {key: value for key, value in annotations.items() if annotation_of(self.value, key) != value}:
            metadata["annotations"] = changed
        finalizers = finalizers_of(self.value)
        if finalizer is not None and finalizer != (FINALIZER in finalizers):
            others = [name for name in finalizers if name != FINALIZER]
            metadata["finalizers"] = [*others, FINALIZER] if finalizer else others
        if metadata:
            self._patch({"metadata": metadata})

    def write_status(self, changes: JsonObject) -> None:
        if changes:
            self._patch({"status": changes}, "status")

    def confirm(self) -> None:
        """Raises StaleRead unless the server has this very owner. A cached copy is not enough to delete by."""
        live = self.writer().find(*address_of(self.value))
        if live is None or resource_version_of(live) != resource_version_of(self.value):
            raise StaleRead

    def event(self, reason: str, message: str, warning: bool) -> bool:
        """Records an Event, and gives whether it was stored. A failure here does not fail the reconcile."""
        _log.log(logging.WARNING if warning else logging.INFO, "%s: %s: %s", self.id, reason, message)
        subject = {"apiVersion": self.value["apiVersion"], "kind": self.id.kind, "uid": uid_of(self.value)}
        event = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": f"{self.id.name[:50].rstrip('.-')}-", "namespace": self.id.namespace},
            "involvedObject": {**subject, "name": self.id.name, "namespace": self.id.namespace},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message,
            "source": {"component": MANAGER},
            "count": 1,
            **dict.fromkeys(("firstTimestamp", "lastTimestamp"), timestamp()),
        }
        try:
            self.writer().create(event, manager=MANAGER)
        except ClusterError as error:
            _log.warning("%s: cannot record an Event: %s", self.id, error)
            return False
        return True

    def _patch(self, patch: JsonObject, subresource: str = "") -> None:
        self.value = patch_if_unchanged(self.writer(), self.value, patch, subresource)
        if finalizers_of(self.value) or not is_terminating(self.value):
            self._reader.remember(self.value, is_child=False)
