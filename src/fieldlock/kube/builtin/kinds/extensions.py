"""CustomResourceDefinitions and APIServices, as objects in their own right."""

from binascii import a2b_base64
from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.kinds.structural import schema_errors
from fieldlock.kube.builtin.locks import Breach, Update
from fieldlock.kube.field_errors import FieldError, below
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat
from fieldlock.model.objects import annotation_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at

_APPROVAL = "api-approved.kubernetes.io"
GROUP = ValueFormat(lambda group: "." in group and DNS_SUBDOMAIN.accepts(group), "a domain name with a dot in it")


def fill_names(names: JsonObject) -> None:
    if "kind" in names:
        names.setdefault("singular", names["kind"].lower())
        names.setdefault("listKind", f"{names['kind']}List")


def check_approval(definition: JsonObject) -> Iterator[FieldError]:
    group = text_at(definition, ("spec", "group"))
    if f".{group}".endswith((".k8s.io", ".kubernetes.io")):
        approval = annotation_of(definition, _APPROVAL) or ""
        if not approval.startswith("unapproved") and "://" not in approval:
            yield FieldError(
                ("metadata", "annotations", _APPROVAL), "must be a URL, or start with `unapproved`, in this group"
            )


def check_schema(version: JsonObject) -> list[FieldError]:
    path = ("schema", "openAPIV3Schema")
    schema = value_at(version, path, None)
    return [FieldError(path, "is required")] if schema is None else below(path, schema_errors(schema))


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


def stored_versions_removed(update: Update, path: FieldPath) -> Iterator[Breach]:
    old, new = update.at(path, [])
    recorded = value_at(update.old, ("status", "storedVersions"), [])
    stored = recorded if isinstance(recorded, list) else []
    kept = [version.get("name") for version in new]
    for index, version in enumerate(old):
        if (name := version.get("name")) in kept:
            continue
        if version.get("storage") or name in stored:
            yield Breach((*path, index), name, ABSENT)
        elif not stored:
            yield Breach((*path, index), name, ABSENT, "it is assumed never to have been the storage version", False)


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
