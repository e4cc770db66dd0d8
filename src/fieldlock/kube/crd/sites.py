"""The values of an object that have rules, each with the old value that the server pairs it with."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.kube.crd.schema import Schema
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json


class Site(NamedTuple):
    path: FieldPath
    schema: Schema
    old: Json
    """None if nothing pairs with the new value."""
    new: Json


def sites_of(old: Json, new: Json, schema: Schema | None, path: FieldPath = ()) -> Iterator[Site]:
    """No rule runs on a null or an absent value. Only the items of a map list have old partners."""
    if schema is None or new is None:
        return
    if schema.says.validations:
        yield Site(path, schema, old, new)
    if isinstance(new, dict):
        before = old if isinstance(old, dict) else {}
        for key, member in new.items():
            yield from sites_of(before.get(key), member, schema.member(key), (*path, key))
    elif isinstance(new, list):
        partners = schema.items_by_key(old) if schema.list_keys else {}
        for index, item in enumerate(new):
            yield from sites_of(partners.get(schema.key_of(item)), item, schema.item(), (*path, index))
