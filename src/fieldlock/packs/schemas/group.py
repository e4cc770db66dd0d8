"""The rules of the kinds of one API group."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.kube.crd.fault import VERSION, CrdFault
from fieldlock.kube.metadata import MetadataRule
from fieldlock.kube.releases import minor_of
from fieldlock.model.findings import Finding
from fieldlock.model.objects import GroupKind
from fieldlock.model.rules import Change, KindRules
from fieldlock.model.spelling import one_edit_apart
from fieldlock.model.values import ABSENT, JsonObject, with_value
from fieldlock.packs.schemas.faults import KindSchemas
from fieldlock.packs.schemas.near_miss import meant_by
from fieldlock.packs.schemas.overrides import KindOverrides
from fieldlock.packs.schemas.rule import PREEXISTING, CatalogueSchemaRule
from fieldlock.packs.schemas.tables import KindTable, table_of
from fieldlock.policy.format import Override

_API_VERSION = re.compile(r"v[0-9]+((alpha|beta)[0-9]*)?")


class CatalogueGroup:
    """The catalogue's kinds of one API group.

    A kind or an API version that the table lacks is not checked, unless it is a near miss.
    """

    def __init__(self, group: str, overrides: Sequence[Override], kubernetes_version: str) -> None:
        self._table = table_of(group)
        self._overrides = overrides
        self._minor = minor_of(kubernetes_version)

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        name = kind.kind if kind.kind in self._table.kinds else meant_by(kind.kind, self._table.kinds)
        if name is None:
            return None
        table = self._table.kinds[name]
        overrides = KindOverrides(self._overrides, GroupKind(kind.group, name), table)
        if not overrides.is_on:
            return None
        if not version:
            return KindRules(namespaced=table.namespaced)
        if name != kind.kind:
            return _misspelt("kind", name, table, version)
        if version not in table.versions:
            meant = _version_meant_by(version, table)
            return _misspelt("apiVersion", f"{kind.group}/{meant}", table, meant) if meant else None
        schemas = KindSchemas(kind, self._table, self._minor)
        return KindRules(
            rules=(MetadataRule(namespaced=table.namespaced), CatalogueSchemaRule(schemas, version, overrides)),
            checked_by=(f"catalogue {table.upstream(version)}",),
            has_catalogue_schema=True,
            defaulters=(lambda obj: schemas.defaulted(obj, version),),
            shape=schemas.schema_of(version),
            namespaced=table.namespaced,
            carry_over=_keep_status if table.versions[version].has_status else None,
        )


def _version_meant_by(version: str, table: KindTable) -> str | None:
    """Any name of the usual form may be a version that came later."""
    misspelt = (known for known in table.versions if version.lower() == known or one_edit_apart(version, known))
    return None if _API_VERSION.fullmatch(version) else next(misspelt, None)


class _Misspelt(NamedTuple):
    """The rule for a kind or an API version that is a near miss. If OLD has it too, some cluster knows it."""

    field: str
    meant: str
    upstream: str

    def check(self, change: Change) -> Iterator[Finding]:
        if change.new is not None:
            written, hint = change.new.get(self.field), f"did you mean {self.meant}?"
            fault = CrdFault((self.field,), "is not a known name", written, hint=hint, rule=VERSION, undecodable=True)
            is_preexisting = change.old is not None and change.old.get(self.field) == written
            fault = fault.as_warning(PREEXISTING) if is_preexisting else fault
            yield replace(fault.finding(), upstream=self.upstream)


def _misspelt(field: str, meant: str, table: KindTable, version: str) -> KindRules:
    rule = _Misspelt(field, meant, table.upstream(version))
    return KindRules(
        rules=(rule,),
        checked_by=(f"catalogue {rule.upstream}",),
        has_catalogue_schema=True,
        namespaced=table.namespaced,
    )


def _keep_status(stored: JsonObject, updated: JsonObject) -> JsonObject:
    kept: JsonObject = with_value(updated, ("status",), stored.get("status", ABSENT))
    return kept
