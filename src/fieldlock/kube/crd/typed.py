"""JSON as a rule sees it: with the types that its schema gives it."""

import binascii
from collections.abc import Callable

from fieldlock.cel.access import escape
from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.library.times import Duration, parse_timestamp
from fieldlock.cel.values import MapList, Record, SetList, Unreadable, Value
from fieldlock.kube.crd.formats import schema_duration
from fieldlock.kube.crd.schema import Schema
from fieldlock.model.values import Json, JsonObject

_PLAIN: dict[str, type] = {"string": str, "integer": int, "boolean": bool}


def typed(value: Json, schema: Schema) -> Value:
    keywords = schema.keywords
    if value is None:
        return None if keywords.nullable else Unreadable()
    if keywords.type == "object" and isinstance(value, dict):
        return _typed_object(value, schema)
    if keywords.type == "array" and isinstance(value, list) and (item_schema := schema.item()):
        items = [typed(item, item_schema) for item in value]
        if schema.list_keys:
            # The server looks a key up by its escaped name, so one that needs escaping tells no items apart.
            return MapList.of(items, tuple(map(escape, schema.list_keys)))
        return SetList.of(items, value) if keywords.list_type == "set" else items
    if keywords.type == "number" and type(value) in (int, float) and abs(value) < 2**1023:
        return float(value)
    if keywords.type == "string" and isinstance(value, str) and keywords.format in _READERS:
        try:
            return _READERS[keywords.format](value)
        except (CelEvaluationError, ValueError):
            return Unreadable()
    fits = not keywords.type or keywords.int_or_string or type(value) is _PLAIN.get(keywords.type)
    return value if fits else Unreadable()


def _typed_object(value: JsonObject, schema: Schema) -> Value:
    if not schema.properties and schema.values is not None:
        return {key: typed(member, schema.values) for key, member in value.items()}
    record = Record()
    record.hidden = {}
    for key, member in value.items():
        if member is not None and (below := schema.member(key)) is not None:
            record[key] = typed(member, below)
        else:
            record.hidden[key] = member
    return record


def _duration(text: str) -> Value:
    nanoseconds = schema_duration(text)
    return Unreadable() if nanoseconds is None else Duration(nanoseconds)


def _bytes(text: str) -> Value:
    """The server validates one base64 alphabet and decodes the other, so a rule cannot read `+` or `/`."""
    return Unreadable() if "+" in text or "/" in text else binascii.a2b_base64(text, strict_mode=True)


_READERS: dict[str, Callable[[str], Value]] = {
    "duration": _duration,
    "date-time": parse_timestamp,
    "date": lambda text: parse_timestamp(f"{text}T00:00:00Z"),
    "byte": _bytes,
}
