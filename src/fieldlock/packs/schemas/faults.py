"""Validates an object against a schema of the catalogue, and decides which faults hold whatever the user's release."""

import re
from typing import NamedTuple

from fieldlock.kube.crd.constraints import Constraints
from fieldlock.kube.crd.definition import with_defaults
from fieldlock.kube.crd.fault import CrdFault
from fieldlock.kube.crd.quick_check import has_faults
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.structure import structure_faults
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject
from fieldlock.packs.schemas.near_miss import meant_by
from fieldlock.packs.schemas.tables import FORMER, NEWLY_REQUIRED, RETYPED, GroupTable

_PLACEHOLDER = re.compile(r"\$[{(A-Za-z_]|\{\{|^<.*>$|^ENC\[|^ref\+")
"""What some tool replaces before the object is applied, as `<path:...>` is by an Argo CD plugin."""

_OTHER_RELEASE = "another release may differ"


class GradedFault(NamedTuple):
    """A fault, and why it may be none in the user's cluster. Without a doubt, it is an error."""

    fault: CrdFault
    doubt: str | None = None

    @property
    def category(self) -> object:
        """What is the same for the same mistake in another object or list item."""
        path, value = self.fault.path, self.fault.new
        wrong = type(value) if self.fault.keyword == "type" else repr(value)
        return tuple(step for step in path if isinstance(step, str)), self.fault.keyword, wrong


class KindSchemas:
    """The schemas of each version of one kind."""

    def __init__(self, kind: GroupKind, group: GroupTable, kubernetes_minor: int) -> None:
        self.kind, self.table = kind, group.kinds[kind.kind]
        self._group, self._minor = group, kubernetes_minor
        self._expanded: dict[str, JsonObject] = {}
        self._versions: dict[str, tuple[JsonObject, Schema]] = {}

    def schema_of(self, version: str) -> Schema:
        if version not in self._versions:
            written = self._group.expanded(self.table.versions[version].schema, self._expanded)
            self._versions[version] = written, Schema(written, is_root=True)
        return self._versions[version][1]

    def defaulted(self, obj: JsonObject, version: str) -> JsonObject:
        """Less the nulls that the CRD does not allow. Charts are full of them, and most ways of applying drop them."""
        result: JsonObject = with_defaults(obj, self.schema_of(version), drop_nulls=True)
        return result

    def faults(self, obj: JsonObject, version: str) -> list[GradedFault]:
        """`obj` has its defaults."""
        schema = self.schema_of(version)
        if not has_faults(obj, schema, self._minor):
            return []
        faults = {fault.path: fault._replace(undecodable=True) for fault in structure_faults(obj, schema)}
        for fault in Constraints(Ratchet(None, obj, schema), self._minor).faults(obj, schema):
            faults.setdefault(fault.path, fault)
        graded = [self._graded(fault, version) for fault in faults.values() if not _is_placeholder(fault.new)]
        # A field that we do not know may be what another release takes in place of a required one.
        unfamiliar = {fault.path[:-1] for fault, doubt in graded if doubt and fault.keyword == "properties"}
        return [
            GradedFault(fault, doubt or _OTHER_RELEASE)
            if fault.keyword == "required" and fault.path[:-1] in unfamiliar
            else GradedFault(fault, doubt or self.table.only_warns_because or None)
            for fault, doubt in graded
        ]

    def _graded(self, fault: CrdFault, version: str) -> GradedFault:
        node, parent = self.node_at(fault.path, version), self.node_at(fault.path[:-1], version)
        name, is_sure = fault.path[-1] if fault.path else "", False
        match fault.keyword:
            case "properties" if not fault.is_warning:
                return _as_near_miss(fault, name, [*parent.get("properties", ())], parent)
            case "enum" | None if self.table.frozen:
                # A webhook writes the object out again, which may drop an empty value.
                is_sure = bool(fault.new) and fault.new is not ABSENT and fault.new not in node.get(FORMER, ())
            case "enum" if self.table.respells_values and str(fault.new).lower() in map(_lower, node["enum"]):
                pass
            case "enum":
                return _as_near_miss(fault, fault.new, node["enum"], node)
            case "required" if self.table.mutating_webhook:
                return GradedFault(fault, "its webhook may fill the field in")
            case "required":
                is_sure = name not in parent.get(NEWLY_REQUIRED, ())
            case "type" if fault.new is not None:
                # A webhook writes the object out again, which turns a quantity such as 0.5 into a string.
                is_sure = not node.get(RETYPED) and (fault.undecodable or not self.table.mutating_webhook)
            case "x-kubernetes-list-type":
                holder = parent if isinstance(name, int) else self.node_at(fault.path[:-2], version)
                is_sure = not holder.get(RETYPED)
        return GradedFault(fault, None if is_sure else _OTHER_RELEASE)

    def needs_value(self, path: FieldPath, version: str) -> bool:
        """Whether a field has always been required, and the zero value that a webhook may write is refused too."""
        return bool(path) and _needs_value(self.node_at(path[:-1], version), path[-1])

    def node_at(self, path: FieldPath, version: str) -> JsonObject:
        """As it is written, with our own keywords. It is empty where the schema has no such place."""
        node = self._versions[version][0]
        for step in path:
            below = node.get("items") if isinstance(step, int) else node.get("properties", {}).get(step)
            node = below or node.get("additionalProperties") or {}
        return node


def refuses_null(root: Schema, path: FieldPath) -> bool:
    schema: Schema | None = root
    for step in path:
        schema = schema and (schema.item() if isinstance(step, int) else schema.member(step))
    return schema is not None and schema.refuses_null


def _needs_value(parent: JsonObject, name: object) -> bool:
    if name not in parent.get("required", ()) or name in parent.get(NEWLY_REQUIRED, ()):
        return False
    node = parent.get("properties", {}).get(name, {})
    refuses_empty_text = bool(node.get("minLength")) or "" not in node.get("enum", [""])
    return refuses_empty_text or any(_needs_value(node, member) for member in node.get("required", ()))


def _as_near_miss(fault: CrdFault, name: Json, known: list[Json], node: JsonObject) -> GradedFault:
    is_new_name = isinstance(name, str) and name not in node.get(FORMER, ())
    meant = meant_by(name, (each for each in known if isinstance(each, str))) if is_new_name else None
    return GradedFault(fault._replace(hint=f"did you mean {meant!r}?")) if meant else GradedFault(fault, _OTHER_RELEASE)


def _lower(value: Json) -> str:
    return str(value).lower()


def _is_placeholder(value: Json) -> bool:
    return isinstance(value, str) and _PLACEHOLDER.search(value) is not None
