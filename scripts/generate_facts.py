"""Writes src/fieldlock/kube/builtin/data/: `make facts`.

Types, scopes and list keys come from the server's OpenAPI documents. Those say little of defaults, and overstate
which fields are required and which enums are enforced, so the rest is found by experiment. Each type is sent inside
each kind that can hold it, and the audit log shows how the server read it, even when it then refused it.

A release that has no server gets only what differs from the release before it, which facts_from_go.py finds.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from facts_from_go import changes_since

from fieldlock.cluster.client import Client
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.kube.builtin.catalog import FieldFacts, facts_for, file_of
from fieldlock.kube.releases import NEWEST_SERVER_MINOR, SUPPORTED_MINORS
from fieldlock.model.values import ABSENT, Json, JsonObject, same, value_at

SCALARS = {"Quantity": "quantity", "IntOrString": "intOrString", "Time": "time", "MicroTime": "microTime"}
OPAQUE = ("RawExtension", "FieldsV1", "JSONSchemaProps", "CustomResourceSubresourceStatus")
ZEROS = {"string": "", "boolean": False, "int32": 0, "int64": 0, "intOrString": 0, "quantity": "0"}
SAMPLES = {
    **dict.fromkeys(ZEROS, 1),
    "string": "a",
    "boolean": True,
    "bytes": "YQ==",
    "time": None,
    "microTime": None,
    "any": {},
}
# These depend on other fields, so kube/builtin/kinds/ fills them in.
CONDITIONAL_DEFAULTS = {
    "Container": ("imagePullPolicy",),
    "DaemonSetUpdateStrategy": ("rollingUpdate",),
    "DeploymentStrategy": ("rollingUpdate",),
    "DeviceSubRequest": ("count",),
    "DeviceTaint": ("timeAdded",),
    "EphemeralContainer": ("imagePullPolicy",),
    "ExactDeviceRequest": ("count",),
    "NetworkPolicySpec": ("policyTypes",),
    "ServiceSpec": ("internalTrafficPolicy",),
    "StatefulSetUpdateStrategy": ("rollingUpdate", "type"),
    "Volume": ("emptyDir",),
}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Request", "users": ["admin"], "verbs": ["create"]}],
}


class Route(NamedTuple):
    """The way from a kind down to one of the types in it: each step is a type and one of its fields."""

    api_version: str
    kind: str
    steps: tuple[tuple[str, str], ...]


class Survey:
    def __init__(self, client: Client, audit_log: Path) -> None:
        self.client, self.audit_log = client, audit_log
        self.schemas: JsonObject = {}
        self.kinds: JsonObject = {}
        self.types: dict[str, dict[str, FieldFacts]] = {}
        self.routes: dict[str, list[Route]] = {}
        self.sent = 0

    def run(self) -> None:
        for path in self._document("/openapi/v3")["paths"]:
            if path == "api/v1" or (path.startswith("apis/") and path.count("/") == 2):
                self._read_group(path)
        for name, kind in self.kinds.items():
            self._find_routes(Route(*name.split(), ()), kind["type"])
        self._find_defaults_and_pointers()
        for name, fields in self.types.items():
            for key, field in fields.items():
                field.required = field.required and self._is_required(name, key)
                field.enum = field.enum if field.enum and self._enforces_enum(name, key) else ()

    def _document(self, path: str) -> Json:
        answer = self.client.request("GET", path)
        return json.loads(answer) if isinstance(answer, str) else answer

    def _read_group(self, path: str) -> None:
        schemas = self._document(f"/openapi/v3/{path}")["components"]["schemas"]
        self.schemas.update(schemas)
        api_version = path.partition("/")[2]
        group, _, version = api_version.rpartition("/")
        for resource in self.client.request("GET", f"/{path}")["resources"]:
            if "patch" in resource["verbs"] and "/" not in resource["name"]:
                wanted = [{"group": group, "version": version, "kind": resource["kind"]}]
                full = next(name for name, it in schemas.items() if it.get("x-kubernetes-group-version-kind") == wanted)
                entry = {"type": self._type_named(full), "namespaced": resource["namespaced"]}
                self.kinds[f"{api_version} {resource['kind']}"] = entry

    def _type_named(self, full_name: str) -> str:
        name = ".".join(full_name.split(".")[-3:])
        last = name.rpartition(".")[2]
        if last in SCALARS or last in OPAQUE:
            return SCALARS.get(last, "any")
        if name not in self.types:
            schema = self.schemas[full_name]
            self.types[name] = {}
            for key, member in schema.get("properties", {}).items():
                # Applying an object never sets its status.
                ignored = key == "status" and "x-kubernetes-group-version-kind" in schema
                field = FieldFacts("any", pointer=True) if ignored else self._field(member)
                field.required = key in schema.get("required", ())
                self.types[name][key] = field
        return name

    def _field(self, schema: JsonObject) -> FieldFacts:
        field = FieldFacts(
            self._type_of(schema), enum=tuple(schema.get("enum") or schema.get("items", {}).get("enum", ()))
        )
        referred = self.schemas.get(_reference(schema), {})
        if field.type.startswith("[]"):
            merged = "merge" in schema.get("x-kubernetes-patch-strategy", "")
            field.atomic = schema.get("x-kubernetes-list-type", "map" if merged else "atomic") == "atomic"
            merge_key = schema.get("x-kubernetes-patch-merge-key")
            keys = schema.get("x-kubernetes-list-map-keys", [merge_key] if merge_key else [])
            field.keys = () if field.atomic else tuple(keys)
        else:
            field.atomic = schema.get("x-kubernetes-map-type", referred.get("x-kubernetes-map-type")) == "atomic"
            field.pointer = field.type in ("any", "time", "microTime") or (
                field.type in self.types and "default" not in schema
            )
        if field.type in ZEROS:
            field.key_default = schema.get("default")
        return field

    def _type_of(self, schema: JsonObject) -> str:
        if _reference(schema):
            return self._type_named(_reference(schema))
        if schema["type"] == "array":
            return "[]" + self._type_of(schema["items"])
        if schema["type"] == "object":
            return "{}" + self._type_of(schema["additionalProperties"])
        return "bytes" if schema.get("format") == "byte" else str(schema.get("format", schema["type"]))

    def _find_routes(self, root: Route, root_type: str) -> None:
        """The shortest route from this kind to each type in it."""
        queue, seen = [(root, root_type)], {root_type}
        for route, name in queue:
            self.routes.setdefault(name, []).append(route)
            for key, field in self.types[name].items():
                inner = field.type.lstrip("[]{}")
                if inner in self.types and inner not in seen:
                    seen.add(inner)
                    queue.append((route._replace(steps=(*route.steps, (name, key))), inner))

    def _find_defaults_and_pointers(self) -> None:
        tags: dict[tuple[str, Route], tuple[str, str]] = {}
        for name, fields in self.types.items():
            zeros = {key: ZEROS[field.type] for key, field in fields.items() if field.type in ZEROS}
            for route in self.routes[name]:
                tags[name, route] = self._send(route, {})[0], self._send(route, zeros)[0]
        echoes = self._echoes()
        list_keys = {
            (field.type[2:], key) for fields in self.types.values() for field in fields.values() for key in field.keys
        }
        for name, fields in self.types.items():
            seen = [
                [value_at(echoes[tag], self._path(route)) for tag in tags[name, route]] for route in self.routes[name]
            ]
            for key, field in fields.items():
                if (name, key) not in list_keys:
                    field.key_default = None
                if key not in ("apiVersion", "kind") or "metadata" not in fields:
                    self._learn(name, key, [(value_at(empty, (key,)), value_at(zero, (key,))) for empty, zero in seen])

    def _learn(self, name: str, key: str, seen: list[tuple[Json, Json]]) -> None:
        """`seen` has, for each route, what the field became when it was left out and when it was zero."""
        field = self.types[name][key]
        zero = ZEROS.get(field.type, ABSENT)
        if zero is not ABSENT:
            field.pointer = any(same(if_zero, zero) and not same(if_absent, zero) for if_absent, if_zero in seen)
        default = seen[0][0]
        constant = default is not ABSENT and not same(default, zero) and all(same(it, default) for it, _ in seen)
        embedded = field.type == "any" or (field.type in self.types and not field.pointer)
        if constant and not embedded and key not in CONDITIONAL_DEFAULTS.get(name.rpartition(".")[2], ()):
            field.default = default
        defaulted = any(it is not ABSENT and not same(it, zero) for it, _ in seen)
        can_lack = embedded or defaulted or field.type == "boolean"
        # Owner references are checked with the rest of the metadata, and not at all in a template.
        field.required = field.required and not can_lack and name != "meta.v1.OwnerReference"

    def _is_required(self, name: str, key: str) -> bool:
        whole = self._sample(name)
        lacking = {other: value for other, value in whole.items() if other != key}
        return any(self._send(route, lacking)[1] - self._send(route, whole)[1] for route in self.routes[name])

    def _enforces_enum(self, name: str, key: str) -> bool:
        field, whole = self.types[name][key], self._sample(name)
        good, bad = ({**whole, key: [it] if field.type[0] == "[" else it} for it in (field.enum[-1], "Bogus"))
        return any(self._send(route, bad)[1] - self._send(route, good)[1] for route in self.routes[name])

    def _sample(self, type_name: str) -> Json:
        """A value with its required fields, so that validation gets as far into it as it can."""
        if type_name[0] in "[{":
            return _holding(type_name, self._sample(type_name[2:]))
        if type_name not in self.types:
            return SAMPLES[type_name]
        wanted = ((key, field) for key, field in self.types[type_name].items() if field.required)
        return {key: _holding(it.type, it.enum[-1]) if it.enum else self._sample(it.type) for key, it in wanted}

    def _path(self, route: Route) -> tuple[str | int, ...]:
        inside: dict[str, tuple[str | int, ...]] = {"[]": (0,), "{}": ("a",)}
        return tuple(it for name, key in route.steps for it in (key, *inside.get(self.types[name][key].type[:2], ())))

    def _send(self, route: Route, value: JsonObject) -> tuple[str, set[tuple[str, str]]]:
        """A dry-run create: its tag in the audit log, and the field and reason of each cause of refusal."""
        for name, key in reversed(route.steps):
            value = {**self._sample(name), key: _holding(self.types[name][key].type, value)}
        obj = {"metadata": {"name": "a"}, **value, "apiVersion": route.api_version, "kind": route.kind}
        self.sent += 1
        tag = f"probe-{self.sent}"
        try:
            self.client.create(obj, dry_run=True, manager=tag)
        except ApiError as refusal:
            return tag, {(cause.field, cause.reason + _emptiness(cause.message)) for cause in refusal.causes}
        return tag, set()

    def _echoes(self) -> dict[str, JsonObject]:
        deadline = time.monotonic() + 60
        while (log := self.audit_log.read_text()).count("\n") < self.sent and time.monotonic() < deadline:
            time.sleep(0.1)
        events = map(json.loads, log.splitlines())
        return {it["requestURI"].partition("fieldManager=")[2].partition("&")[0]: it["requestObject"] for it in events}


def _reference(schema: JsonObject) -> str:
    return str(schema.get("allOf", [schema])[0].get("$ref", "")).rpartition("/")[2]


def _holding(type_name: str, value: Any) -> Any:
    return [value] if type_name[0] == "[" else {"a": value} if type_name[0] == "{" else value


def _emptiness(message: str) -> str:
    return " when empty" if message.startswith(('Invalid value: "":', "Invalid value: 0:")) else ""


def _as_text(kinds: JsonObject, types: JsonObject) -> str:
    """One line a kind and one a type, so that a diff shows what changed."""
    kind_lines, type_lines = (
        ",\n".join(f'"{name}": {msgspec.json.encode(entries[name]).decode()}' for name in sorted(entries))
        for entries in (kinds, types)
    )
    return "\n".join(filter(None, ('{"kinds": {', kind_lines, '}, "types": {', type_lines, "}}\n")))


def generate(minor: int) -> str:
    if minor > NEWEST_SERVER_MINOR:
        return _as_text(*changes_since(facts_for(minor - 1), minor))
    with tempfile.TemporaryDirectory() as folder:
        policy, log = Path(folder, "policy.json"), Path(folder, "audit.log")
        policy.write_text(json.dumps(AUDIT_POLICY))
        with ControlPlane(f"1.{minor}", flags=[f"--audit-policy-file={policy}", f"--audit-log-path={log}"]) as plane:
            survey = Survey(plane.client, log)
            survey.run()
    return _as_text(survey.kinds, survey.types)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minors", nargs="*", type=int, default=SUPPORTED_MINORS, metavar="MINOR")
    for minor in parser.parse_args().minors:
        file_of(minor).write_text(generate(minor))
        print(f"wrote {file_of(minor)}")


if __name__ == "__main__":
    main()
