"""What `explain` says of a kind from the catalogue's schemas."""

from collections.abc import Iterator
from functools import cached_property

from fieldlock.kube.crd.fault import RULE, CrdFault
from fieldlock.kube.crd.schema import Schema
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import Items, Pattern, format_path, parse_pattern
from fieldlock.model.values import describe
from fieldlock.packs.schemas.locks import statement_of
from fieldlock.packs.schemas.overrides import KindOverrides, checked_overrides
from fieldlock.packs.schemas.tables import KindTable, all_kinds, table_of
from fieldlock.policy.policy_set import PolicySet


class ExplainedSchemas:
    """The catalogue's kinds, with their schemas and locks. A kind that an override turns off is left out."""

    def __init__(self, policies: PolicySet) -> None:
        self._overrides = checked_overrides(policies)

    @cached_property
    def _tables(self) -> dict[GroupKind, KindTable]:
        tables = all_kinds().items()
        return {kind: table for kind, table in tables if KindOverrides(self._overrides, kind, table).is_on}

    @property
    def kinds(self) -> list[GroupKind]:
        return list(self._tables)

    def notes(self, kind: GroupKind, below: Pattern) -> list[str]:
        if (table := self._tables.get(kind)) is None:
            return []
        scope = "namespaced" if table.namespaced else "cluster-scoped"
        notes = [f"Schema: catalogue {table.project} {table.release} ({', '.join(table.versions)}; {scope})."]
        if not any(version.locks for version in table.versions.values()):
            notes.append("No transition rule of its CRD is known. A webhook or a controller can still lock a field.")
        versions_by_text: dict[str, list[str]] = {}
        for name, version in table.versions.items() if below else ():
            root = Schema(table_of(kind.group).expanded(version.schema, {}), is_root=True)
            versions_by_text.setdefault(_described(root, below), []).append(name)
        return notes + [f"In {', '.join(names)}, {format_path(below)} {it}." for it, names in versions_by_text.items()]

    def locks(self, kind: GroupKind) -> Iterator[tuple[Pattern, str, str, str, tuple[str, ...]]]:
        """The place of each, what it leads to, its statement, its source, and the versions if not all have it."""
        if (table := self._tables.get(kind)) is None:
            return
        overrides = KindOverrides(self._overrides, kind, table)
        for lock in dict.fromkeys(lock for version in table.versions.values() for lock in version.locks):
            names = [name for name, version in table.versions.items() if lock in version.locks]
            place = parse_pattern(lock.path)
            example = CrdFault(tuple(0 if isinstance(step, Items) else step for step in place), "")
            finding = overrides.applied_to(example.finding())
            leads_to = "off" if finding is None else finding.action.value if finding.is_error else "warning"
            details = (f"in {', '.join(names)}",) if len(names) < len(table.versions) else ()
            yield place, leads_to, statement_of(lock), f"{RULE}, from {table.upstream(names[-1])}", details


def _described(root: Schema, place: Pattern) -> str:
    parent = schema = root
    for step in place:
        if isinstance(step, str) and schema.item():
            schema = schema.item() or schema  # The list's brackets may be left out.
        parent, below = schema, schema.member(step) if isinstance(step, str) else schema.item() or schema.values
        if below is None:
            return "can be anything" if schema.keeps_unknown else "is not a known field"
        schema = below
    keywords = schema.keywords
    parts = [
        f"has the type {keywords.type or 'integer or string'}" if keywords.type or keywords.int_or_string else "",
        "is required" if place[-1] in parent.keywords.required else "is optional",
        f"is one of {', '.join(map(describe, keywords.enum))}" if keywords.enum else "",
        f"defaults to {describe(keywords.default)}" if keywords.default is not None else "",
        f"has its items paired by {' and '.join(schema.list_keys)}" if schema.list_keys else "",
    ]
    return "; ".join(filter(None, parts))
