"""Judges an object by the catalogue's schema and locks for its kind."""

from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.kube.crd.fault import VERSION, CrdFault
from fieldlock.kube.crd.structure import explaining_emptied
from fieldlock.model.findings import Action, Finding
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, Query, find_named
from fieldlock.model.objects import is_stored, name_of, namespace_of, version_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, JsonObject, differences, value_at
from fieldlock.packs.schemas.faults import KindSchemas, refuses_null
from fieldlock.packs.schemas.locks import broken_locks
from fieldlock.packs.schemas.overrides import KindOverrides
from fieldlock.packs.schemas.tables import NULL_STAYS

PREEXISTING = "OLD has this too, so your release, or the way it is applied, must let it through"


class CatalogueSchemaRule:
    """For one version of one kind. What OLD gets away with is no error, even in another object of the kind."""

    def __init__(self, schemas: KindSchemas, version: str, overrides: KindOverrides) -> None:
        self._schemas, self._version, self._overrides = schemas, version, overrides
        self._table = schemas.table
        self._upstream = schemas.table.upstream(version)
        self._seen_before: tuple[Lookup, set[object]] | None = None

    def check(self, change: Change) -> list[Finding]:
        if change.new is None:
            return []
        findings = [*self._schema_findings(change, change.new), *self._version_findings(change)]
        if change.old is not None and change.old is not change.new:
            emptied = {each.path: each for each in self._emptied_maps(change.old, change.new, change.context.related)}
            findings = [*(each for each in findings if each.path not in emptied), *emptied.values()]
            findings += broken_locks(change.old, change.new, self._schemas, self._version)
        if not findings:
            return []
        kept = (self._overrides.applied_to(replace(finding, upstream=self._upstream)) for finding in findings)
        return [finding for finding in kept if finding]

    def _schema_findings(self, change: Change, new: JsonObject) -> Iterator[Finding]:
        graded = self._schemas.faults(new, self._version)
        own = self._categories_in(change.old) if graded and change.old else set()
        for each in graded:
            fault, doubt = each
            if doubt is None or self._drops_required_value(fault, change.old):
                if each.category in own or each.category in self._categories_before(change.context.related_before):
                    yield fault.as_warning(PREEXISTING).finding()
                else:
                    # With a doubt, a create is only warned of, and so nothing else would rule out `replace`.
                    yield _without_recreation(fault.finding()) if doubt else fault.finding()
            elif each.category not in own:
                message = "is not a known field" if fault.keyword == "properties" else fault.message
                yield fault._replace(message=message, is_warning=False).as_warning(doubt).finding()

    def _drops_required_value(self, fault: CrdFault, old: JsonObject | None) -> bool:
        """Whether the field had a value, and no webhook gives it another."""
        if value_at(old, fault.path) is ABSENT:
            return False
        is_dropped = fault.keyword == "required" or fault.new == ""
        if self._table.frozen and is_dropped:
            return True
        return is_dropped and self._table.pack_has_defaults and self._schemas.needs_value(fault.path, self._version)

    def _version_findings(self, change: Change) -> Iterator[Finding]:
        versions = self._table.versions
        if versions[self._version].last_seen_in and not (change.old and version_of(change.old) == self._version):
            served = " or ".join(name for name, table in versions.items() if not table.last_seen_in)
            message = f"is no longer served by {self._table.project} {self._table.release}"
            hint = f"use {served}, if your release has it" if served else None
            yield CrdFault(("apiVersion",), message, hint=hint, rule=VERSION, is_warning=True).finding()

    def _emptied_maps(self, old: JsonObject, new: JsonObject, related: Lookup) -> Iterator[Finding]:
        """Server-side apply makes a null of a map that becomes `{}`. That is dropped by now; the manifest tells."""
        schema = self._schemas.schema_of(self._version)
        for path, before, after in differences(old, new, ordered=False):
            is_gone = after is ABSENT and isinstance(before, dict) and before and refuses_null(schema, path)
            if is_gone and value_at(self._manifest_of(new, related), path) == {}:
                fault = explaining_emptied(CrdFault(path, "", None), old)
                finding = fault.finding()
                if self._may_be_filled_in(path):
                    finding = fault.as_warning("its webhook may fill the field in").finding()
                    finding = replace(finding, refused_if="if the null stays")
                yield _without_recreation(finding)

    def _may_be_filled_in(self, path: FieldPath) -> bool:
        null_stays = self._schemas.node_at(path, self._version).get(NULL_STAYS)
        needs_value = self._table.pack_has_defaults and self._schemas.needs_value(path, self._version)
        return self._table.mutating_webhook and not (null_stays or needs_value)

    def _manifest_of(self, obj: JsonObject, related: Lookup) -> JsonObject | None:
        try:
            return find_named(related, self._schemas.kind, namespace_of(obj) or None, name_of(obj))
        except (LookupFailed, NothingToAsk):
            return None

    def _categories_in(self, old: JsonObject) -> set[object]:
        # What NEW leaves out of a stored object is carried over, whatever version it was written in.
        has_own_schema = version_of(old) in self._table.versions and not is_stored(old)
        version = version_of(old) if has_own_schema else self._version
        return {each.category for each in self._schemas.faults(self._schemas.defaulted(old, version), version)}

    def _categories_before(self, before: Lookup) -> set[object]:
        """The faults of all old objects of the kind. So moving or renaming an object raises no alarm either."""
        if self._seen_before is None or self._seen_before[0] is not before:
            try:
                objects = before.find(Query(self._schemas.kind))
            except (LookupFailed, NothingToAsk):
                objects = ()
            self._seen_before = before, {each for old in objects for each in self._categories_in(old)}
        return self._seen_before[1]


def _without_recreation(finding: Finding) -> Finding:
    """The server answers 422, yet the remedy is another change and not a re-creation."""
    return replace(finding, action=Action.REJECT, on_update=Action.REPLACE)
