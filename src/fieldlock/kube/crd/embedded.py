"""What the server demands of a value marked `x-kubernetes-embedded-resource`."""

from collections.abc import Iterator

from fieldlock.kube.crd.fault import Fault
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.formats import LETTER_FIRST_LABEL, PATH_SEGMENT
from fieldlock.kube.metadata import MetadataRule
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import Json, JsonObject

_METADATA = MetadataRule(PATH_SEGMENT)


def embedded_faults(value: Json, schema: Schema | None, path: FieldPath = ()) -> Iterator[Fault]:
    if schema is None:
        return
    if isinstance(value, dict):
        if path and schema.is_resource:
            yield from _resource_faults(value, path)
        for key, member in value.items():
            if isinstance(member, dict | list):
                yield from embedded_faults(member, schema.member(key), (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from embedded_faults(item, schema.item(), (*path, index))


def _resource_faults(resource: JsonObject, path: FieldPath) -> Iterator[Fault]:
    for key in ("apiVersion", "kind"):
        if resource.get(key, "") == "":
            yield Fault((*path, key), "is required")
    api_version, kind = resource.get("apiVersion"), resource.get("kind")
    if isinstance(api_version, str) and api_version.count("/") > 1:
        yield Fault((*path, "apiVersion"), "must be a version, or a group and a version", api_version)
    if isinstance(kind, str) and kind and not LETTER_FIRST_LABEL.accepts(kind.lower()):
        yield Fault((*path, "kind"), "must be at most 63 letters, digits or '-', starting with a letter", kind)
    for finding in _METADATA.check(Change(None, resource)):
        yield Fault((*path, *finding.path), finding.message, finding.new, hint=finding.hint)
