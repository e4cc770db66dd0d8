"""Values for any place in a schema: plausible ones, and broken ones."""

from collections import defaultdict
from collections.abc import Iterable
from random import Random

from fieldlock.engine.simulate import SET_BY_SERVER
from fieldlock.kube.builtin.schema import FieldSchema
from fieldlock.model.values import Json, JsonObject

_ADDRESSES = ["192.0.2.20", "198.51.100.7"]
_RANGES = ["10.96.0.0/24", "10.96.0.0/16", "192.0.2.0/24", "2001:db8::/112"]
_CLUSTER_IPS = ["None", "10.0.0.53", "10.0.0.54"]
_CEL = ["true", "1 < 2"]
# What a person would write in a field of this name, where the seeds and the schema do not show it.
_BY_FIELD: dict[str, list[Json]] = {
    "cidr": _RANGES,
    "cidrs": _RANGES,
    "clusterIP": _CLUSTER_IPS,
    "clusterIPs": _CLUSTER_IPS,
    "controller": ["example.com/other"],
    "except": ["10.2.0.0/16", "192.0.2.0/24"],
    "expression": _CEL,
    "externalIPs": _ADDRESSES,
    "externalTrafficPolicy": ["Cluster", "Local"],
    "finalizers": ["example.com/cleanup", "orphan"],
    "fsGroupPolicy": ["File", "None", "ReadWriteOnceWithFSType"],
    "healthCheckNodePort": [30061, 30062],
    "image": ["other", "other:latest", "other:2", "localhost:5000/other", f"other@sha256:{'a' * 64}"],
    "ip": _ADDRESSES,
    "managedBy": ["example.com/queue", "kubernetes.io/job-controller"],
    "messageExpression": ["'no'"],
    "nameservers": _ADDRESSES,
    "nodePort": [30053, 30054, 30055],
    "podCIDR": _RANGES,
    "podCIDRs": _RANGES,
    "priorityClassName": ["high", "low"],
    "runtimeClassName": ["isolated"],
    "schedule": ["@daily", "*/5 * * * *", "0 0 1 jan,JUL *", "0 25 * * *", "TZ=UTC 0 0 * * *", "@every 90m"],
    "scope": ["Cluster", "Namespaced"],
    "storageClassName": ["standard", "fast", ""],
    "timeZone": ["Europe/Paris", "UTC"],
    "trafficDistribution": ["PreferClose", "PreferSameNode"],
    "url": ["https://webhook.invalid/check"],
    "valueExpression": ["'yes'"],
}
_BY_FORM: dict[str, list[Json]] = {
    "string": ["other", "web", "data-2", "example.com", "example.com/name", "/srv"],
    "boolean": [True, False],
    "int32": [0, 1, 2, 3, 30, 600, 8080],
    "int64": [0, 1, 2, 30, 1000, 3600],
    "intOrString": [0, 1, 8080, "http", "25%"],
    "quantity": ["100m", "1", 2, "256Mi", "1Gi", "1G", "20Gi", "1.5Gi"],
    "bytes": ["b3RoZXI=", "e30="],
    "time": ["2026-02-01T00:00:00Z"],
    "microTime": ["2026-02-01T00:00:00.000000Z"],
    "any": [{"type": "object"}],
}
_BROKEN_BY_FORM: dict[str, list[Json]] = {
    "string": ["Not Valid!", "UPPER", "-dash", "x" * 70, "../up", 7, True],
    "boolean": ["true", 1],
    "int32": [-1, 70000, "3", 1.5],
    "int64": [-1, 5_000_000_000, "3"],
    "intOrString": [-1, 70000, "8080", "150%", True],
    "quantity": ["1GB", "-1", "lots", True],
    "bytes": ["not base64", 7],
    "time": ["yesterday"],
    "microTime": ["2026-02-01T00:00:00Z"],
    "any": ["text"],
    "list": ["text", {"a": "b"}],
    "map": ["text", ["a"]],
    "struct": ["text", ["a"]],
}
_AMOUNT_KEYS = ["cpu", "memory", "storage", "ephemeral-storage", "example.com/gpu"]
_KEYS = ["app", "tier", "app.kubernetes.io/version", "example.com/note", "extra"]


class Values:
    def __init__(self, random: Random, seeds: Iterable[tuple[JsonObject, FieldSchema]]) -> None:
        self._random = random
        self._seen: dict[tuple[str, str], list[Json]] = defaultdict(list)
        for seed, root in seeds:
            self._harvest(root, "", seed)

    def _harvest(self, node: FieldSchema, field: str, value: Json) -> None:
        if value is None:
            return
        if "NNN" not in str(value) and value not in self._seen[node.facts.type, field]:
            self._seen[node.facts.type, field].append(value)
        if node.form == "list":
            for item in value:
                self._harvest(node.element, field, item)
        elif node.form == "struct":
            for key, member in value.items():
                self._harvest(node.member(key), key, member)

    def plausible(self, node: FieldSchema, field: str, enum: tuple[str, ...] = ()) -> Json:
        """Often valid, but not always: the server is the judge."""
        random, enum = self._random, node.facts.enum or enum
        seen = self._seen.get((node.facts.type, field))
        if node.element is not None and not (seen and random.random() < 0.5):
            value = self.plausible(node.element, field, enum)
            return [value] if node.form == "list" else {self.key(node): value}
        if enum and node.element is None:
            return random.choice(enum)
        if field in _BY_FIELD and node.form in ("string", "int32"):
            return random.choice(_BY_FIELD[field])
        if seen and (node.element is not None or random.random() < 0.6):
            return random.choice(seen)
        return self._struct(node) if node.form == "struct" else random.choice(_BY_FORM[node.form])

    def _struct(self, node: FieldSchema) -> JsonObject:
        fields = {key: field for key, field in node.struct.fields.items() if key not in SET_BY_SERVER}
        chosen = self._random.sample(sorted(fields), min(len(fields), self._random.choice((0, 1, 1, 2))))
        return {key: self.plausible(it, key) for key, it in fields.items() if key in chosen or it.facts.required}

    def key(self, node: FieldSchema) -> str:
        return self._random.choice(_AMOUNT_KEYS if node.element.form == "quantity" else _KEYS)

    def broken(self, node: FieldSchema) -> Json:
        return self._random.choice(_BROKEN_BY_FORM[node.form])
