"""The transition rules of the catalogue's CRDs, which are kept as paths and shapes and need no CEL."""

from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.kube.crd.edits import ChangedValue, edits_in
from fieldlock.kube.crd.fault import RULE, CrdFault
from fieldlock.kube.crd.schema import Schema
from fieldlock.model.findings import Finding
from fieldlock.model.objects import version_of
from fieldlock.model.paths import FieldPath, Items, Pattern, parse_pattern
from fieldlock.model.values import ABSENT, Json, JsonObject, describe, same, value_at, without_nulls
from fieldlock.packs.schemas.faults import KindSchemas
from fieldlock.packs.schemas.tables import SchemaLock

_STATEMENTS = {
    "fixedIfBoth": "cannot be changed once it has a value",
    "noRemove": "cannot be removed once it is there",
    "samePresence": "cannot be set or unset after creation",
    "noDecrease": "cannot be lowered",
}


def statement_of(lock: SchemaLock) -> str:
    statement = _STATEMENTS[lock.rule]
    if lock.only_from is not None:
        statement = f"cannot be changed once it is {describe(lock.only_from)}"
    ends = (("from", lock.except_from), ("to", lock.except_to))
    if exceptions := [f"{end} {describe(value)}" for end, value in ends if value is not None]:
        statement += f", except {' or '.join(exceptions)}"
    return f"{statement}, where {lock.while_set} is set" if lock.while_set else statement


def broken_locks(old: JsonObject, new: JsonObject, schemas: KindSchemas, version: str) -> Iterator[Finding]:
    """Both objects have their defaults."""
    root = schemas.schema_of(version)
    for lock in schemas.table.versions[version].locks:
        *above, name = parse_pattern(lock.path)
        assert isinstance(name, str)
        for holder, schema in _changed_maps(tuple(above), ChangedValue((), (), old, new), root):
            for edit in _refused_edits(lock, holder, name, schema.member(name)):
                finding = CrdFault(edit.path, statement_of(lock), edit.new, edit.old, rule=RULE)
                if version_of(old) != version:
                    doubt = f"the object is converted from {version_of(old)}, which may change the old value"
                elif root.reach(edit.path)[0] < len(edit.path):
                    doubt = "the server may drop this field"
                elif ABSENT in (edit.old, edit.new) and not schemas.node_at(edit.path, version):
                    doubt = "a field that the CRD does not declare may count only where both sides have it"
                elif schemas.table.mutating_webhook and lock.rule == "fixedIfBoth" and ABSENT in (edit.old, edit.new):
                    doubt = "a webhook may fill in the same value"
                else:
                    yield finding.finding()
                    continue
                yield replace(finding.as_warning(doubt).finding(), refused_if="if the value does change")


def _changed_maps(pattern: Pattern, at: ChangedValue, schema: Schema | None) -> Iterator[tuple[ChangedValue, Schema]]:
    """The maps at `pattern` that both sides have, as the server pairs them: list items only by their keys."""
    path, _, old, new = at
    if schema is None or type(old) is not type(new) or same(old, new):
        return
    if not pattern:
        yield from [(at, schema)] if isinstance(new, dict) else ()
        return
    step, rest = pattern[0], pattern[1:]
    if isinstance(new, dict):
        for key in new if isinstance(step, Items) else [str(step)]:
            yield from _changed_maps(rest, _at((*path, key), old.get(key), new.get(key)), schema.member(key))
    elif isinstance(new, list):
        old_items = schema.items_by_key(old)
        for index, item in enumerate(new):
            yield from _changed_maps(rest, _at((*path, index), old_items.get(schema.key_of(item)), item), schema.item())


def _at(path: FieldPath, old: Json, new: Json) -> ChangedValue:
    return ChangedValue(path, path, old, new)


def _refused_edits(lock: SchemaLock, holder: ChangedValue, name: str, schema: Schema | None) -> list[ChangedValue]:
    old, new = (without_nulls(value_at(side, (name,))) for side in (holder.old, holder.new))
    whole = _at((*holder.path, name), old, new)
    if lock.while_set and value_at(holder.old, (lock.while_set,)) is ABSENT:
        return []
    if ABSENT in (old, new):
        is_refused = old is not new and (lock.rule == "samePresence" or (lock.rule == "noRemove" and new is ABSENT))
        return [whole] if is_refused else []
    if lock.rule == "noDecrease":
        return [whole] if isinstance(old, int) and isinstance(new, int) and new < old else []
    is_excepted = same(old, lock.except_from) or same(new, lock.except_to)
    holds = lock.rule == "fixedIfBoth" and not is_excepted and (lock.only_from is None or same(old, lock.only_from))
    return list(edits_in(whole, schema)) if holds else []
