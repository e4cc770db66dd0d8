"""Values for any schema, generated or real."""

import re2

from oracle.custom.scalars import FORMATTED, SCALARS

MAP_KEYS = ("a", "b", "example.com/b", "x-y")
_FIELDS = SCALARS | FORMATTED
_BY_FORMAT = {
    field.schema["format"]: field
    for field in _FIELDS.values()
    if field.schema.get("type") == "string" and "format" in field.schema
}
_TEXTS = [
    *(text for name in ("word", "quantity", "version", "duration text") for text in SCALARS[name].values[:9]),
    *("https://a.example/x", "10.0.0.1", "10.0.0.0/16", "a.example", "*.example.com", "/", "/a", "Secret", "Service"),
]
_FREE_FORM = [{}, {"a": 1}, {"a": 1.0}, {"b": 1}, {"a": {"b": [1, "x"]}}, {"a": None}, {"a": True, "b": "x"}]
_RESOURCES = [
    {"apiVersion": "v1", "kind": "ConfigMap"},
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "b"}},
    {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "A_b", "labels": {"a": "b"}}},
]


class Values:
    def __init__(self, random):
        self._random = random

    def good(self, schema, fullness=0.6):
        """Likely to be valid. `fullness` is the share of optional fields that are set."""
        random, kind = self._random, schema.get("type")
        if kind == "array":
            count = max(schema.get("minItems", 0), random.choice((0, 1, 1, 2, 2, 3)) if fullness > 0.1 else 1)
            items = [self.good(schema["items"], fullness * 0.8) for _ in range(min(count, schema.get("maxItems", 9)))]
            return _distinct(items, schema.get("x-kubernetes-list-map-keys"))
        if kind == "object" or schema.get("x-kubernetes-preserve-unknown-fields"):
            return self._object(schema, fullness)
        candidates = self.candidates(schema)
        fitting = [value for value in candidates if _fits(value, schema)] or candidates
        return random.choice(fitting if "enum" in schema or "description" not in schema else fitting[:4])

    def any(self, schema, fullness):
        """Of the right type, and as likely bad as good."""
        is_scalar = (
            schema.get("type") not in ("array", "object") and "x-kubernetes-preserve-unknown-fields" not in schema
        )
        if is_scalar and self._random.random() < 0.6:
            return self._random.choice(self.candidates(schema))
        return self.good(schema, fullness)

    def candidates(self, schema):
        if field := _FIELDS.get(schema.get("description")) or _BY_FORMAT.get(schema.get("format")):
            return field.values
        if "enum" in schema:
            return [*schema["enum"], "other" if schema.get("type") == "string" else 77]
        if schema.get("x-kubernetes-int-or-string"):
            return SCALARS["int or string"].values
        if schema.get("type") in ("integer", "number"):
            bounds = [schema[key] + step for key in ("minimum", "maximum") if key in schema for step in (0, -1, 1)]
            return [1, 2, 80, 0, *bounds, -1, 1.5, 2**31]
        return [True, False] if schema.get("type") == "boolean" else _TEXTS

    def _object(self, schema, fullness):
        random = self._random
        if schema.get("x-kubernetes-embedded-resource"):
            return random.choice(_RESOURCES)
        if isinstance(values := schema.get("additionalProperties"), dict):
            return {key: self.good(values, fullness * 0.8) for key in random.sample(MAP_KEYS, random.randint(0, 2))}
        if "properties" not in schema:
            return random.choice(_FREE_FORM)
        # A real schema can have hundreds of fields, and one bad value spoils the object.
        share = min(fullness, fullness * 7 / max(len(schema["properties"]), 1))
        return {
            key: self.good(member, fullness * 0.8)
            for key, member in schema["properties"].items()
            if key in schema.get("required", ()) or random.random() < share
        }


def _fits(value, schema):
    if "enum" in schema:
        return value in schema["enum"]
    if isinstance(value, str):
        long_enough = schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
        return long_enough and re2.search(schema.get("pattern", ""), value) is not None
    whole = schema.get("type") in ("number", "boolean") or type(value) is int
    return whole and schema.get("minimum", value) <= value <= schema.get("maximum", value)


def _distinct(items, keys):
    by_key = {repr([item.get(key) for key in keys] if keys else item): item for item in items}
    return list(by_key.values())
