"""What the controller writes to an owner: its finalizer, annotations, status and Events. Never its spec."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cluster.client import Client, address_of
from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, ClusterError
from fieldlock.controller.cache import Informer
from fieldlock.controller.records import FINALIZER, MANAGER, finalizers_of, resource_version_of, uid_of
from fieldlock.model.kinds import GroupVersionKind
from fieldlock.model.objects import annotation_of, id_of, is_terminating, name_of
from fieldlock.model.values import Json, JsonObject, same, value_at, with_value
from fieldlock.policy.expressions import Expression
from fieldlock.policy.format import EmbeddedKind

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

    def __init__(self, value: JsonObject, writer: Callable[[], Client], informer: Informer) -> None:
        self.value = value
        self.id = id_of(value)
        self.writer = writer
        self._informer = informer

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
            self._informer.indexer.remember(self.value)


_SCHEMA_SECONDS = 60


class ReconcileResult(NamedTuple):
    """How a reconcile ended, as the Ready condition says it."""

    reason: str
    message: str
    resources: Sequence[JsonObject] | None = None
    """None leaves `status.resources` as it is."""

    @property
    def ready(self) -> bool:
        return self.reason == "Ready"


def is_ready(live: JsonObject, listed: EmbeddedKind, resource: APIResource) -> bool:
    if is_terminating(live):
        return False
    if listed.ready_when is not None:
        try:
            return Expression(listed.ready_when, ("object",)).program.evaluate({"object": live}) is True
        except CelEvaluationError:
            return False  # As when the status is not there yet.
    is_builtin = "." not in listed.group or listed.group.endswith(".k8s.io")
    if is_builtin and "status" not in resource.subresources:
        return True
    condition = _ready_condition(live)
    observed = value_at(condition, ("observedGeneration",), 0)
    is_current = isinstance(observed, int) and observed >= value_at(live, ("metadata", "generation"), 0)
    return condition.get("status") == "True" and is_current


def resource_entry(obj: JsonObject, ready: bool) -> JsonObject:
    return {"resource": {**asdict(GroupVersionKind.of(obj)), "name": name_of(obj)}, "ready": ready}


def reported_resources(owner: JsonObject) -> list[tuple[GroupVersionKind, str]]:
    """The kind and name of each object in `status.resources`."""
    reported = []
    for entry in _items(value_at(owner, ("status", "resources"))):
        match entry.get("resource"):
            case {"group": str(group), "version": str(version), "kind": str(kind), "name": str(name)}:
                reported.append((GroupVersionKind(group, version, kind), name))
    return reported


class StatusSchema:
    """The schema of one owner kind's status. What the server would drop is not sent, or it would be sent for ever."""

    def __init__(self, client: Client, resource: APIResource) -> None:
        self._client = client
        self._resource = resource
        self._read: tuple[float, JsonObject] | None = None

    def changes(self, owner: JsonObject, report: ReconcileResult) -> JsonObject:
        """The members of the status that must be written."""
        # Without the subresource, a status could not be written without changing the owner's generation.
        if "status" not in self._resource.subresources:
            return {}
        status: JsonObject = {"ready": report.ready, "conditions": _conditions(owner, report)}
        if report.resources is not None:
            status["resources"] = list(report.resources)
        pruned = _pruned(status, self._schema())
        return {key: value for key, value in pruned.items() if not same(value, value_at(owner, ("status", key), []))}

    def _schema(self) -> JsonObject:
        if self._read is None or time.monotonic() > self._read[0]:
            group, _, version = self._resource.api_version.rpartition("/")
            crd = self._client.find(CRD_API_VERSION, CRD_KIND, f"{self._resource.plural}.{group}")
            served: JsonObject = next(
                (each for each in value_at(crd, ("spec", "versions"), ()) if each["name"] == version), {}
            )
            schema = _member_schema(value_at(served, ("schema", "openAPIV3Schema"), {}), "status")
            self._read = time.monotonic() + _SCHEMA_SECONDS, schema or {}
        return self._read[1]


def _member_schema(schema: JsonObject, key: str) -> JsonObject | None:
    anything = schema.get("x-kubernetes-preserve-unknown-fields")
    found: JsonObject | None = value_at(schema, ("properties", key), None)
    return found or ({"x-kubernetes-preserve-unknown-fields": True} if anything else None)


def _pruned(value: Json, schema: JsonObject) -> Json:
    if isinstance(value, list):
        return [_pruned(item, schema["items"]) for item in value] if "items" in schema else value
    if not isinstance(value, dict):
        return value
    members = ((key, member, _member_schema(schema, key)) for key, member in value.items())
    return {key: _pruned(member, below) for key, member, below in members if below and _has_type(member, below)}


def _has_type(value: Json, schema: JsonObject) -> bool:
    """An owner may use one of these names for something else, as in `ready: 2/3`."""
    types = {bool: "boolean", list: "array", dict: "object", str: "string", int: "integer"}
    return schema.get("type") in (None, types.get(type(value)))


def _conditions(owner: JsonObject, report: ReconcileResult) -> list[JsonObject]:
    conditions, before = _items(value_at(owner, ("status", "conditions"))), _ready_condition(owner)
    status = "True" if report.ready else "False"
    since = before.get("lastTransitionTime") if before.get("status") == status else None
    ready = {
        "type": "Ready",
        "status": status,
        "reason": report.reason,
        "message": report.message,
        "observedGeneration": value_at(owner, ("metadata", "generation"), 0),
        "lastTransitionTime": since or timestamp(),
    }
    return [ready if condition is before else condition for condition in conditions] if before else [*conditions, ready]


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _ready_condition(obj: JsonObject) -> JsonObject:
    return next((each for each in _items(value_at(obj, ("status", "conditions"))) if each.get("type") == "Ready"), {})


def _items(value: Json) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
