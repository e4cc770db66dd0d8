"""The rule that a change must not delete an object that another still refers to. The references are a table."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Final

from msgspec import Struct, convert

from fieldlock.documents.shipped import read_data
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import GroupKind, ObjectId, group_kind_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath, parse_pattern
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_api import CLUSTER, referenced_kind
from fieldlock.packs.cluster_class.parts import class_id, class_path
from fieldlock.policy.places import places

RULE: Final = "cluster-api/dangling-reference"


class ReferenceEntry(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """One entry of `references.yaml`, which explains the keys."""

    group: str
    kinds: tuple[str, ...] = ()
    paths: tuple[str, ...]
    target: tuple[str, str] = ("", "")
    any_namespace: bool = False
    warns: bool = False


@cache
def _table() -> list[ReferenceEntry]:
    return convert(read_data(Path(__file__).with_suffix(".yaml")), list[ReferenceEntry])


class DanglingReferences:
    """Finds an object's references to what the same change deletes.

    `deleted` are the objects that the change deletes. One that was never in the input may well exist.
    """

    def __init__(self, deleted: Collection[ObjectId]) -> None:
        # Without its CRD, an object of a cluster-scoped kind is taken to be in a namespace.
        self._deleted = {*deleted, *(key._replace(namespace="") for key in deleted)}
        self.deletes_credentials = any(key.kind.endswith(("Identity", "Secret")) for key in deleted)
        """These are all that a generated object can refer to outside its own topology."""

    def findings(self, obj: JsonObject) -> list[Finding]:
        return [
            Finding(
                path=path,
                rule=RULE,
                message=f"refers to {target}, which this change deletes",
                severity=Severity.WARNING if warns else Severity.ERROR,
                hint="Keep it, or refer to the object that takes its place.",
                enforced_by="controller",
                plan_only=True,
                when_ignored="it cannot be reconciled without what it refers to",
            )
            for path, target, warns in _references(obj)
            if target in self._deleted
        ]


def _references(obj: JsonObject) -> Iterator[tuple[FieldPath, ObjectId, bool]]:
    kind = group_kind_of(obj)
    if kind == CLUSTER:
        yield class_path(obj), class_id(obj), False
    for entry in _table():
        if entry.group == kind.group and (not entry.kinds or kind.kind in entry.kinds):
            for place in (place for path in entry.paths for place in places(parse_pattern(path), obj)):
                if isinstance(place.value, dict):
                    yield place.path, _target(obj, place.path, entry), entry.warns


def _target(obj: JsonObject, path: FieldPath, entry: ReferenceEntry) -> ObjectId:
    named, usual = referenced_kind(obj, path), GroupKind(*entry.target)
    namespace = "" if entry.any_namespace else text_at(obj, (*path, "namespace")) or namespace_of(obj)
    return ObjectId(named.group or usual.group, named.kind or usual.kind, namespace, text_at(obj, (*path, "name")))
