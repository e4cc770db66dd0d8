"""An owner's status: its Ready condition and its resources, cut down to what its CRD would keep."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cluster.client import Client
from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND
from fieldlock.cluster.discovery import APIResource
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import GroupVersionKind, is_terminating, name_of
from fieldlock.model.values import Json, JsonObject, maps_at, same, value_at
from fieldlock.policy.expressions import Expression
from fieldlock.policy.format import EmbeddedKind

_SCHEMA_SECONDS = 60


class ReconcileResult(NamedTuple):
    """How a reconcile ended, as the Ready condition says it."""

    reason: str
    message: str
    resources: Sequence[JsonObject] | None = None
    """None leaves `status.resources` as it is."""
    retry: bool = False
    """Whether to reconcile again later, even if no watched object changes."""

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
    if is_kubernetes_group(listed.group) and "status" not in resource.subresources:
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
    for entry in maps_at(owner, ("status", "resources")):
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
            served = next((each for each in maps_at(crd, ("spec", "versions")) if each["name"] == version), {})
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
    conditions, before = maps_at(owner, ("status", "conditions")), _ready_condition(owner)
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
    return next((each for each in maps_at(obj, ("status", "conditions")) if each.get("type") == "Ready"), {})
