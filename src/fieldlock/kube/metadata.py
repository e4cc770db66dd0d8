"""What the server demands of any object's `metadata`."""

from collections.abc import Iterator, Mapping

from fieldlock.kube.field_errors import SCHEMA, FieldError, type_error
from fieldlock.kube.formats import DNS_LABEL, DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME, ValueFormat, size_of
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import is_terminating
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, JsonObject, value_at

RULE = "kubernetes/metadata"
_ANNOTATION_BYTES = 256 * 1024
_TEXTS = ("name", "generateName", "namespace", "uid", "resourceVersion", "selfLink")
_TIMES = ("creationTimestamp", "deletionTimestamp")
_TYPES: dict[str, type] = {
    **dict.fromkeys((*_TEXTS, *_TIMES), str),
    **dict.fromkeys(("generation", "deletionGracePeriodSeconds"), int),
    **dict.fromkeys(("labels", "annotations"), dict),
    **dict.fromkeys(("finalizers", "ownerReferences", "managedFields"), list),
}
_MEMBER_TYPES = {"labels": str, "annotations": str, "finalizers": str, "ownerReferences": dict}
_TYPE_NAMES = {str: "a string", int: "an integer", dict: "a map", list: "a list"}


class MetadataRule:
    """Names, labels, annotations, finalizers and owner references, for an object that has no schema for them."""

    def __init__(self, name: ValueFormat = DNS_SUBDOMAIN, *, namespaced: bool = True) -> None:
        self._name = name
        self._namespaced = namespaced

    def check(self, change: Change) -> Iterator[Finding]:
        if change.new is None:
            return
        errors = self._errors(change.new)
        metadata = value_at(change.new, ("metadata",), {})
        is_decodable = not errors or (isinstance(metadata, dict) and not any(_type_errors(metadata)))
        known = self._errors(change.old) if errors and change.old is not None else []
        for error in errors:
            path = ("metadata", *error.path)
            value = value_at(change.new, path)
            # The stored object has it too, so this cluster, or the way it is applied, lets it through.
            tolerated = error in known and value == value_at(change.old, path)
            yield Finding(
                path=path,
                rule=RULE if is_decodable else SCHEMA,
                message=error.message,
                action=Action.REPLACE,
                severity=Severity.WARNING if tolerated else Severity.ERROR,
                new=value if len(path) > 2 or isinstance(value, str) else ABSENT,
                hint=error.hint,
            )
        if change.old is not None and not errors:
            yield from finalizers_added_while_terminating(change.old, change.new)

    def _errors(self, obj: JsonObject) -> list[FieldError]:
        metadata = value_at(obj, ("metadata",), {})
        if not isinstance(metadata, dict):
            return [type_error((), "a map", metadata)]
        return list(_type_errors(metadata)) or list(metadata_errors(metadata, self._name, self._namespaced))


def metadata_errors(metadata: JsonObject, name: ValueFormat, namespaced: bool) -> Iterator[FieldError]:
    """For metadata whose values have the right types."""
    if metadata.get("name") and not name.accepts(metadata["name"]):
        yield name.error(("name",))
    prefix = metadata.get("generateName")
    if prefix and not name.accepts(prefix[:-1] + "a" if len(prefix) > 1 and prefix.endswith("-") else prefix):
        yield name.error(("generateName",))
    if namespaced and metadata.get("namespace") and not DNS_LABEL.accepts(metadata["namespace"]):
        yield DNS_LABEL.error(("namespace",))
    yield from label_errors(metadata.get("labels") or {}, ("labels",))
    yield from annotation_errors(metadata.get("annotations") or {}, ("annotations",))
    finalizers = metadata.get("finalizers") or ()
    for index, finalizer in enumerate(finalizers):
        if not QUALIFIED_NAME.accepts(finalizer or ""):
            yield QUALIFIED_NAME.error(("finalizers", index))
    if "orphan" in finalizers and "foregroundDeletion" in finalizers:
        yield FieldError(("finalizers",), "cannot hold both orphan and foregroundDeletion")
    if metadata.get("ownerReferences"):
        yield from _owner_errors(metadata["ownerReferences"])


def label_errors(labels: Mapping[str, str | None], path: FieldPath) -> Iterator[FieldError]:
    for key, value in labels.items():
        if not QUALIFIED_NAME.accepts(key):
            yield FieldError((*path, key), f"the key must be {QUALIFIED_NAME.wanted}")
        if value and not LABEL_VALUE.accepts(value):
            yield LABEL_VALUE.error((*path, key))


def annotation_errors(annotations: Mapping[str, str | None], path: FieldPath) -> Iterator[FieldError]:
    size = 0
    for key, value in annotations.items():
        size += size_of(key) + size_of(value or "")
        if not QUALIFIED_NAME.accepts(key.lower()):
            yield FieldError((*path, key), f"the key must be {QUALIFIED_NAME.wanted}")
    if size > _ANNOTATION_BYTES:
        yield FieldError(path, f"must total at most {_ANNOTATION_BYTES} bytes")


def finalizers_added_while_terminating(old: JsonObject, new: JsonObject) -> Iterator[Finding]:
    path = ("metadata", "finalizers")
    before, after = value_at(old, path, []), value_at(new, path, [])
    if is_terminating(old) and isinstance(before, list) and isinstance(after, list):
        for index, finalizer in enumerate(after):
            if finalizer not in before:
                yield Finding(
                    path=(*path, index),
                    rule=RULE,
                    message="cannot be added to an object that is being deleted",
                    action=Action.REPLACE,
                    new=finalizer,
                    hint="wait until the object is gone, then apply it again",
                )


def _owner_errors(owners: list[JsonObject | None]) -> Iterator[FieldError]:
    for index, owner in enumerate(owners):
        for key in ("apiVersion", "kind", "name", "uid"):
            if not value_at(owner, (key,), ""):
                yield FieldError(("ownerReferences", index, key), "is required")
    if sum(value_at(owner, ("controller",)) is True for owner in owners) > 1:
        yield FieldError(("ownerReferences",), "can name only one controller")


def _type_errors(metadata: JsonObject) -> Iterator[FieldError]:
    for key, value in metadata.items():
        if key not in _TYPES:
            yield FieldError((key,), "is not a field of metadata")
        elif value is not None and type(value) is not _TYPES[key]:
            yield type_error((key,), _TYPE_NAMES[_TYPES[key]], value)
        elif key in _MEMBER_TYPES and isinstance(value, dict | list):
            for step, member in value.items() if isinstance(value, dict) else enumerate(value):
                if member is not None and type(member) is not _MEMBER_TYPES[key]:
                    yield type_error((key, step), _TYPE_NAMES[_MEMBER_TYPES[key]], member)
