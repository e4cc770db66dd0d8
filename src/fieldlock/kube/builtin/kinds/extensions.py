"""CustomResourceDefinitions and APIServices, as objects in their own right."""

from binascii import a2b_base64
from collections.abc import Iterator

from fieldlock.kube.builtin.checks import Check, Types, below, each, refuse, required, rules, unique
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.admission import CLIENT_TYPES, review_versions
from fieldlock.kube.builtin.kinds.common import MAP
from fieldlock.kube.builtin.kinds.structural import schema_problems
from fieldlock.kube.builtin.locks import Breach, Lock, Update, fixed, whole_change
from fieldlock.kube.formats import (
    DNS_SUBDOMAIN,
    LETTER_FIRST_LABEL,
    PATH_SEGMENT,
    Format,
    Problem,
    among,
    any_case,
    between,
    or_empty,
)
from fieldlock.model.objects import annotation_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at

_NEW_DEFINITION = "define a kind under a new name and move the objects to it; deleting this definition deletes them all"
_MIGRATE = (
    "keep the version with served: false, rewrite every object in the new storage version, "
    "take the old one out of status.storedVersions, and only then remove it"
)
_APPROVAL = "api-approved.kubernetes.io"
_GROUP = Format(lambda group: "." in group and DNS_SUBDOMAIN.accepts(group), "a domain name with a dot in it")


def _path_under(*roots: str) -> Format:
    return Format(lambda path: path.startswith(roots), f"a path that starts with {' or '.join(roots)}")


def _fill_names(names: JsonObject) -> None:
    if "kind" in names:
        names.setdefault("singular", names["kind"].lower())
        names.setdefault("listKind", f"{names['kind']}List")


def _definition(definition: JsonObject) -> Iterator[Problem]:
    group = text_at(definition, ("spec", "group"))
    if f".{group}".endswith((".k8s.io", ".kubernetes.io")):
        approval = annotation_of(definition, _APPROVAL) or ""
        if not approval.startswith("unapproved") and "://" not in approval:
            yield Problem(
                ("metadata", "annotations", _APPROVAL), "must be a URL, or start with `unapproved`, in this group"
            )


def _named(first: FieldPath, second: FieldPath, wanted: str) -> Check:
    def check(obj: JsonObject) -> Iterator[Problem]:
        for path in (("metadata", "name"), ("metadata", "generateName")):
            if text_at(obj, path) not in ("", f"{text_at(obj, first)}.{text_at(obj, second)}"):
                yield Problem(path, f"must be {wanted}")

    return check


def _version(version: JsonObject) -> list[Problem]:
    path = ("schema", "openAPIV3Schema")
    schema = value_at(version, path, None)
    return [Problem(path, "is required")] if schema is None else below(path, schema_problems(schema))


def _selectable_fields(version: JsonObject) -> Iterator[Problem]:
    for path, field in each(version, "selectableFields"):
        schema = value_at(version, ("schema", "openAPIV3Schema"))
        for name in field.get("jsonPath", "").split(".")[1:]:
            schema = value_at(schema, ("properties", name), value_at(schema, ("additionalProperties",)))
        if value_at(schema, ("type",)) not in ("string", "boolean", "integer"):
            yield Problem((*path, "jsonPath"), "must lead to a string, a boolean or an integer in the schema")


def _is_established(update: Update) -> bool:
    conditions = value_at(update.old, ("status", "conditions"))
    if not isinstance(conditions, list):
        return True
    return any((text_at(it, ("type",)), text_at(it, ("status",))) == ("Established", "True") for it in conditions)


def _stored_versions_removed(update: Update, path: FieldPath) -> Iterator[Breach]:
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


def _bundle_spoilt(update: Update, path: FieldPath) -> list[Difference]:
    was_usable, is_usable = (not it or b"-----BEGIN CERTIFICATE-----" in a2b_base64(it) for it in update.at(path, ""))
    return [whole_change(update, path)] if was_usable and not is_usable else []


def _api_service(spec: JsonObject) -> Iterator[Problem]:
    if "group" not in spec and spec.get("version") != "v1":
        yield Problem(("group",), "is required")
    if "insecureSkipTLSVerify" in spec and "caBundle" in spec:
        yield Problem(("insecureSkipTLSVerify",), "cannot be true with a caBundle")
    if "service" not in spec:
        yield from (Problem((key,), "needs a service") for key in ("caBundle", "insecureSkipTLSVerify") if key in spec)


_TYPES: Types = {
    **CLIENT_TYPES,
    "CustomResourceDefinition": rules(_definition),
    "CustomResourceDefinitionSpec": rules(
        required("versions"),
        unique("versions", "name"),
        refuse(
            "versions",
            "must have exactly one storage version",
            lambda it: sum("storage" in version for version in it["versions"]) != 1,
        ),
        refuse("preserveUnknownFields", "cannot be true", lambda _: True, "use x-kubernetes-preserve-unknown-fields"),
        group=_GROUP,
        scope=among("Namespaced", "Cluster"),
    ),
    "CustomResourceDefinitionNames": rules(
        refuse("listKind", "must differ from kind", lambda it: it["listKind"] == it.get("kind")),
        fill=_fill_names,
        formats=dict.fromkeys(("plural", "singular", "shortNames", "categories"), LETTER_FIRST_LABEL),
        kind=any_case(LETTER_FIRST_LABEL),
        listKind=any_case(LETTER_FIRST_LABEL),
    ),
    "CustomResourceDefinitionVersion": rules(
        _version,
        _selectable_fields,
        refuse("deprecationWarning", "needs deprecated to be true", lambda it: "deprecated" not in it),
        name=LETTER_FIRST_LABEL,
    ),
    "CustomResourceColumnDefinition": rules(
        type=among("integer", "number", "string", "boolean", "date"),
        format=among("int32", "int64", "float", "double", "byte", "date", "date-time", "password"),
        jsonPath=_path_under("."),
    ),
    "CustomResourceSubresources": rules(status=MAP),
    "CustomResourceSubresourceScale": rules(
        specReplicasPath=_path_under(".spec."),
        statusReplicasPath=_path_under(".status."),
        labelSelectorPath=or_empty(_path_under(".spec.", ".status.")),
    ),
    "SelectableField": rules(required("jsonPath"), jsonPath=_path_under(".")),
    "CustomResourceConversion": rules(
        refuse("webhook", "needs the strategy Webhook", lambda it: it["webhook"] and it.get("strategy") != "Webhook"),
        lambda it: _webhook_conversion(it) if it.get("strategy") == "Webhook" else (),
        strategy=among("None", "Webhook"),
    ),
    "WebhookConversion": rules(
        review_versions("conversionReviewVersions"),
        unique("conversionReviewVersions"),
        conversionReviewVersions=LETTER_FIRST_LABEL,
    ),
    "APIServiceSpec": rules(
        required("version"),
        _api_service,
        group=DNS_SUBDOMAIN,
        version=LETTER_FIRST_LABEL,
        groupPriorityMinimum=between(1, 20000),
        versionPriority=between(1, 1000),
    ),
}


def _webhook_conversion(conversion: JsonObject) -> list[Problem]:
    return below(("webhook",), required("clientConfig", "conversionReviewVersions")(conversion.get("webhook", {})))


def kinds(minor: int) -> dict[str, Kind]:
    established = "once the definition is established, as it is assumed to be without a status"
    locks = (
        *fixed("spec.group", "spec.names.plural", remedy=_NEW_DEFINITION),
        *(
            Lock(path, _NEW_DEFINITION, when=established, applies=_is_established)
            for path in ("spec.scope", "spec.names.kind")
        ),
        Lock(
            "spec.versions",
            _MIGRATE,
            "cannot lose a version",
            "that objects were stored in",
            find=_stored_versions_removed,
        ),
        Lock(
            "spec.conversion.webhook.clientConfig.caBundle",
            "leave caBundle out, rather than use a placeholder, if something injects it",
            "cannot become anything but PEM certificates",
            established,
            applies=_is_established,
            find=_bundle_spoilt,
        ),
    )
    service_name = _named(("spec", "version"), ("spec", "group"), "spec.version, a dot and spec.group")
    return {
        "CustomResourceDefinition": Kind(
            _TYPES,
            locks,
            create_checks=(_named(("spec", "names", "plural"), ("spec", "group"), "the plural, a dot and the group"),),
            rechecks_name=False,
            any_finalizer=True,
            loses=lambda _: "every object of the kind that it defines",
        ),
        "APIService": Kind({**_TYPES, "APIService": rules(service_name)}, name=PATH_SEGMENT, any_finalizer=True),
    }
