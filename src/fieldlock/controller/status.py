"""An owner's status: what it should say, and how much of that its schema has room for."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cluster.client import Client
from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND
from fieldlock.cluster.discovery import APIResource
from fieldlock.controller.records import Kind
from fieldlock.model.objects import is_terminating, name_of
from fieldlock.model.values import Json, JsonObject, same, value_at
from fieldlock.policy.expressions import Expression
from fieldlock.policy.format import EmbeddedKind

_SCHEMA_SECONDS = 60


class Report(NamedTuple):
    """How a pass ended."""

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
    return {"resource": {**Kind.of(obj)._asdict(), "name": name_of(obj)}, "ready": ready}


def reported_resources(owner: JsonObject) -> list[tuple[Kind, str]]:
    entries = value_at(owner, ("status", "resources"))
    fields = ([value_at(entry, ("resource", key)) for key in (*Kind._fields, "name")] for entry in _items(entries))
    return [(Kind(*values[:3]), values[3]) for values in fields if all(isinstance(value, str) for value in values)]


class StatusRoom:
    """The schema of one owner kind's status. What the server would drop is not sent, or it would be sent for ever."""

    def __init__(self, client: Client, resource: APIResource) -> None:
        self._client = client
        self._resource = resource
        self._read: tuple[float, JsonObject] | None = None

    def changes(self, owner: JsonObject, report: Report) -> JsonObject:
        """The members of the status that must be written."""
        # Without the subresource, a status could not be written without changing the owner's generation.
        if "status" not in self._resource.subresources:
            return {}
        status: JsonObject = {"ready": report.ready, "conditions": _conditions(owner, report)}
        if report.resources is not None:
            status["resources"] = list(report.resources)
        fitted = _fitted(status, self._schema())
        return {key: value for key, value in fitted.items() if not same(value, value_at(owner, ("status", key), []))}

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


def _fitted(value: Json, schema: JsonObject) -> Json:
    if isinstance(value, list):
        return [_fitted(item, schema["items"]) for item in value] if "items" in schema else value
    if not isinstance(value, dict):
        return value
    members = ((key, member, _member_schema(schema, key)) for key, member in value.items())
    return {key: _fitted(member, below) for key, member, below in members if below and _suits(member, below)}


def _suits(value: Json, schema: JsonObject) -> bool:
    """An owner may use one of these names for something else, as in `ready: 2/3`."""
    types = {bool: "boolean", list: "array", dict: "object", str: "string", int: "integer"}
    return schema.get("type") in (None, types.get(type(value)))


def _conditions(owner: JsonObject, report: Report) -> list[JsonObject]:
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
