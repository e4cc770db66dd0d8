"""The commonest ways in which a CRD's schema fails to be structural. CEL rules are not type-checked or costed."""

from collections.abc import Iterator

from msgspec.structs import fields

from fieldlock.cel.errors import CelCompileError, CelEvaluationError
from fieldlock.cel.library.strings import matches
from fieldlock.kube.crd.expressions import program_of
from fieldlock.kube.crd.schema import Keywords
from fieldlock.kube.crd.structure import JSON_TYPES
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import among
from fieldlock.model.objects import text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, value_at

_TYPE = among("object", "array", "string", "integer", "number", "boolean")
_UNSUPPORTED = frozenset(("$ref", "id", "definitions", "dependencies", "patternProperties", "additionalItems"))
_ACCEPTED_BUT_UNUSED = frozenset(("$schema", "example", "externalDocs", "title", "uniqueItems"))
_KEYWORDS = _UNSUPPORTED | _ACCEPTED_BUT_UNUSED | {field.encode_name for field in fields(Keywords)}
_PLAIN = frozenset(("type", "description", "format", "properties", "items", "required", "default", "enum", "pattern"))
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")


def schema_errors(root: Json) -> Iterator[FieldError]:
    if isinstance(root, dict) and root.get("type") not in ("object", None, ""):
        yield FieldError(("type",), "must be object at the root")
    # Under these the server takes any keyword, and drops those that it does not know.
    pending: list[tuple[FieldPath, Json, bool, bool]] = [((), root, True, True)]
    while pending:
        path, schema, strict, pairs_with_old = pending.pop()
        if not isinstance(schema, dict):
            if schema is not None:
                yield FieldError(path, "must be a schema")
            continue
        if not schema.keys() <= _PLAIN:
            yield from _keyword_errors(schema, path, strict)
            if not pairs_with_old:
                yield from _transition_rules(schema, path)
        # The server does not look at the defaults in a map's values.
        if schema.get("default") is not None and "additionalProperties" not in path:
            yield from _default_errors(schema, path)
        if "pattern" in schema and _is_unreadable(schema["pattern"]):
            yield FieldError((*path, "pattern"), "must be an RE2 expression, which cannot look ahead or behind")
        if not _TYPE.accepts(schema.get("type")) and (schema.get("type") or not _is_open(schema)):
            yield _TYPE.error((*path, "type"))
        if schema.get("type") == "array" and schema.get("items") is None:
            yield FieldError((*path, "items"), "is required for an array")
        if isinstance(properties := schema.get("properties"), dict):
            pending += [((*path, "properties", name), it, strict, pairs_with_old) for name, it in properties.items()]
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                is_keyed = key != "items" or schema.get("x-kubernetes-list-type") == "map"
                pending.append(((*path, key), schema[key], False, pairs_with_old and is_keyed))


def _is_open(schema: JsonObject) -> bool:
    return bool(schema.get("x-kubernetes-int-or-string") or schema.get("x-kubernetes-preserve-unknown-fields"))


def _keyword_errors(schema: JsonObject, path: FieldPath, strict: bool) -> Iterator[FieldError]:
    for key, value in schema.items():
        if (key in _UNSUPPORTED and value) or (strict and key not in _KEYWORDS):
            yield FieldError((*path, key), "is not supported in a CRD's schema")
    if schema.get("uniqueItems") is True:
        yield FieldError((*path, "uniqueItems"), "cannot be true", "use x-kubernetes-list-type: set")
    if schema.get("properties") and schema.get("additionalProperties") not in (None, True):
        yield FieldError((*path, "additionalProperties"), "cannot be set together with properties")
    if (schema.get("x-kubernetes-list-type") == "map") != bool(schema.get("x-kubernetes-list-map-keys")):
        yield FieldError((*path, "x-kubernetes-list-map-keys"), "is required for a list of type map, and only for one")
    keys, needed = schema.get("x-kubernetes-list-map-keys"), value_at(schema, ("items", "required"), None) or []
    for index, name in enumerate(keys if isinstance(keys, list) and isinstance(needed, list) else ()):
        if name not in needed and value_at(schema, ("items", "properties", str(name), "default"), None) is None:
            yield FieldError(
                (*path, "x-kubernetes-list-map-keys", index), "must be a required field, or have a default"
            )


def _default_errors(schema: JsonObject, path: FieldPath) -> Iterator[FieldError]:
    default, choices, wanted = schema["default"], schema.get("enum"), str(schema.get("type"))
    if wanted in JSON_TYPES and type(default) not in JSON_TYPES[wanted] and not _is_open(schema):
        yield FieldError((*path, "default"), f"must be of type {wanted}")
    elif isinstance(default, str) and isinstance(choices, list) and choices and default not in choices:
        yield FieldError((*path, "default"), "must be one of the values in enum")


def _is_unreadable(pattern: Json) -> bool:
    """Only a suspect is compiled, since a large CRD has hundreds of patterns."""
    if not isinstance(pattern, str) or not any(mark in pattern for mark in _LOOKAROUNDS):
        return False
    try:
        matches("", pattern)
    except CelEvaluationError:
        return True
    return False


def _transition_rules(schema: JsonObject, path: FieldPath) -> Iterator[FieldError]:
    rules = schema.get("x-kubernetes-validations")
    for index, rule in enumerate(rules if isinstance(rules, list) else ()):
        if _reads_old_self(text_at(rule, ("rule",))):
            message = "cannot use oldSelf inside a list whose items have no keys"
            hint = "give the list x-kubernetes-list-type: map, or put the rule on the list itself"
            yield FieldError((*path, "x-kubernetes-validations", index, "rule"), message, hint)


def _reads_old_self(source: str) -> bool:
    if "oldSelf" not in source:
        return False
    try:
        return "oldSelf" in program_of(source).reads
    except CelCompileError:
        return False
