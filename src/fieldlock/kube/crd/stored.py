"""What the server adds to an object and takes from it: defaults and pruning."""

from collections.abc import Iterator

from fieldlock.kube.crd.schema import Schema
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json


def with_defaults(value: Json, schema: Schema | None) -> Json:
    """A null gives way to a default unless it is allowed. Whole numbers become integers, as they do on the wire."""
    if isinstance(value, dict):
        if schema is None:
            return {key: with_defaults(member, None) for key, member in value.items()}
        members = value | {key: default for key, default in schema.defaults.items() if key not in value}
        return {key: with_defaults(member, schema.member(key)) for key, member in members.items()}
    if isinstance(value, list):
        items = None if schema is None else schema.item()
        return [with_defaults(item, items) for item in value]
    if value is None and schema is not None and schema.keywords.default is not None and not schema.keywords.nullable:
        return with_defaults(schema.keywords.default, schema)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value


def pruned(value: Json, schema: Schema | None, keep_unknown: bool = False) -> Json:
    """The value less the fields that its schema does not declare, and the nulls that it does not allow."""
    keep_unknown = keep_unknown or (schema is not None and schema.keywords.preserve_unknown_fields)
    if schema is None and keep_unknown:
        return value
    if isinstance(value, list):
        return [pruned(item, schema and schema.item(), keep_unknown) for item in value]
    if not isinstance(value, dict):
        return value
    if schema is None:
        return {}
    kept = {}
    for key, member in value.items():
        if (below := schema.member(key)) is not None:
            if member is not None or below.keywords.nullable:
                kept[key] = pruned(member, below)
        elif keep_unknown or schema.keywords.additional_properties is True:
            kept[key] = pruned(member, None, keep_unknown)
    return kept


def refused_nulls(value: Json, schema: Schema | None, path: FieldPath = ()) -> Iterator[FieldPath]:
    """The fields that are null and may not be."""
    if schema is not None and isinstance(value, dict):
        for key, member in value.items():
            below = schema.member(key)
            if member is None and below is not None and not below.keywords.nullable:
                yield (*path, key)
            yield from refused_nulls(member, below, (*path, key))
    elif schema is not None and isinstance(value, list):
        for index, item in enumerate(value):
            yield from refused_nulls(item, schema.item(), (*path, index))
