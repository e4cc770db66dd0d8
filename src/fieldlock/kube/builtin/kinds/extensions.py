"""CustomResourceDefinitions and APIServices, as objects in their own right.

Of the ways in which a CRD's schema can fail to be structural, the commonest are checked. CEL is not typed or costed.
"""

from binascii import a2b_base64
from collections.abc import Iterator

from msgspec.structs import fields

from fieldlock.cel.errors import CelCompileError
from fieldlock.cel.library.regexes import is_valid_pattern
from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.locks import Update, Violation
from fieldlock.kube.crd.schema import Keywords
from fieldlock.kube.crd.structure import JSON_TYPES
from fieldlock.kube.crd.validations import program_of
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat, among
from fieldlock.model.objects import text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, value_at

GROUP = ValueFormat(lambda group: "." in group and DNS_SUBDOMAIN.accepts(group), "a domain name with a dot in it")
_TYPE = among("object", "array", "string", "integer", "number", "boolean")
_UNSUPPORTED = frozenset(("$ref", "id", "definitions", "dependencies", "patternProperties", "additionalItems"))
_ACCEPTED_BUT_UNUSED = frozenset(("$schema", "example", "externalDocs", "title", "uniqueItems"))
_KEYWORDS = _UNSUPPORTED | _ACCEPTED_BUT_UNUSED | {field.encode_name for field in fields(Keywords)}
_PLAIN = frozenset(("type", "description", "format", "properties", "items", "required", "default", "enum", "pattern"))
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")


def fill_names(names: JsonObject) -> None:
    if "kind" in names:
        names.setdefault("singular", names["kind"].lower())
        names.setdefault("listKind", f"{names['kind']}List")


def check_selectable_fields(version: JsonObject) -> Iterator[FieldError]:
    for path, field in each(version, "selectableFields"):
        schema = value_at(version, ("schema", "openAPIV3Schema"))
        for name in field.get("jsonPath", "").split(".")[1:]:
            schema = value_at(schema, ("properties", name), value_at(schema, ("additionalProperties",)))
        if value_at(schema, ("type",)) not in ("string", "boolean", "integer"):
            yield FieldError((*path, "jsonPath"), "must lead to a string, a boolean or an integer in the schema")


def is_established(update: Update) -> bool:
    conditions = value_at(update.old, ("status", "conditions"))
    if not isinstance(conditions, list):
        return True
    return any((text_at(it, ("type",)), text_at(it, ("status",))) == ("Established", "True") for it in conditions)


def stored_versions_removed(update: Update, path: FieldPath) -> Iterator[Violation]:
    old, new = update.at(path, [])
    recorded = value_at(update.old, ("status", "storedVersions"), [])
    stored = recorded if isinstance(recorded, list) else []
    kept = [version.get("name") for version in new]
    for index, version in enumerate(old):
        if (name := version.get("name")) in kept:
            continue
        if version.get("storage") or name in stored:
            yield Violation((*path, index), name, ABSENT)
        elif not stored:
            yield Violation((*path, index), name, ABSENT, "it is assumed never to have been the storage version", False)


def certificates_lost(update: Update, path: FieldPath) -> list[Difference]:
    was_usable, is_usable = (not it or b"-----BEGIN CERTIFICATE-----" in a2b_base64(it) for it in update.at(path, ""))
    return [update.whole_change(path)] if was_usable and not is_usable else []


def has_one_storage_version(spec: JsonObject) -> bool:
    return sum("storage" in version for version in spec["versions"]) == 1


def list_kind_is_kind(names: JsonObject) -> bool:
    return bool(names["listKind"] == names.get("kind"))


def check_definition_name(definition: JsonObject) -> Iterator[FieldError]:
    return _name_errors(definition, ("spec", "names", "plural"), "the plural, a dot and the group")


def check_api_service_name(service: JsonObject) -> Iterator[FieldError]:
    return _name_errors(service, ("spec", "version"), "spec.version, a dot and spec.group")


def _name_errors(obj: JsonObject, prefix: FieldPath, wanted: str) -> Iterator[FieldError]:
    for path in (("metadata", "name"), ("metadata", "generateName")):
        if text_at(obj, path) not in ("", f"{text_at(obj, prefix)}.{text_at(obj, ('spec', 'group'))}"):
            yield FieldError(path, f"must be {wanted}")


def check_schema(root: Json) -> Iterator[FieldError]:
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
            message = "must be a required field, or have a default"
            yield FieldError((*path, "x-kubernetes-list-map-keys", index), message)


def _default_errors(schema: JsonObject, path: FieldPath) -> Iterator[FieldError]:
    default, choices, wanted = schema["default"], schema.get("enum"), str(schema.get("type"))
    if wanted in JSON_TYPES and type(default) not in JSON_TYPES[wanted] and not _is_open(schema):
        yield FieldError((*path, "default"), f"must be of type {wanted}")
    elif isinstance(default, str) and isinstance(choices, list) and choices and default not in choices:
        yield FieldError((*path, "default"), "must be one of the values in enum")


def _is_unreadable(pattern: Json) -> bool:
    """Only a suspect is compiled, since a large CRD has hundreds of patterns."""
    return isinstance(pattern, str) and any(mark in pattern for mark in _LOOKAROUNDS) and not is_valid_pattern(pattern)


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
