"""Reaching into a value: `a.b`, `a.?b`, `has(a.b)`, `a[k]` and `a[?k]`."""

import re
from typing import Final

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.values import NONE, NUMBERS, Optional, Record, Value, no_overload, type_name

MISSING: Final = object()
_RESERVED = "true false null in as break const continue else for function if import let loop package namespace return"
_WORDS = {f"__{word}__": word for word in f"{_RESERVED} var void while".split()}
_SIGNS = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}
_ESCAPE = re.compile(f"__({'|'.join(_SIGNS)})__")


def field_or_missing(value: Value, field: str) -> Value:
    """Looks through an optional. As on the server, what is no map simply has no fields."""
    if type(value) is Optional:
        value = value.value
    if type(value) is Record and "__" in field:
        field = unescape(field)
    return value.get(field, MISSING) if isinstance(value, dict) else MISSING


def select(value: Value, field: str) -> Value:
    found = field_or_missing(value, field)
    if type(value) is Optional:
        return _wrapped(found)
    if found is MISSING:
        detail = "" if isinstance(value, dict) else f" (in a value of type {type_name(value)})"
        raise CelEvaluationError(f"no such key: {field}{detail}")
    return found


def select_optional(value: Value, field: str) -> Optional:
    return _wrapped(field_or_missing(value, field))


def index(value: Value, key: Value) -> Value:
    if type(value) is Optional:
        return index_optional(value, key)
    if not isinstance(value, dict | list):
        raise no_overload("_[_]", value, key)
    found = _item_or_missing(value, key)
    if found is MISSING:
        raise CelEvaluationError("no such key" if isinstance(value, dict) else "index out of bounds")
    return found


def index_optional(value: Value, key: Value) -> Optional:
    return _wrapped(_item_or_missing(value.value if type(value) is Optional else value, key))


def _item_or_missing(value: Value, key: Value) -> Value:
    if isinstance(value, list):
        if type(key) not in NUMBERS or key % 1 != 0:
            raise no_overload("_[_]", value, key)
        return value[int(key)] if 0 <= key < len(value) else MISSING
    if type(key) is str:
        return field_or_missing(value, key)
    if not isinstance(key, int | float):
        raise no_overload("_[_]", value, key)
    return value.get(key, MISSING) if isinstance(value, dict) else MISSING


def _wrapped(found: Value) -> Optional:
    return NONE if found is MISSING else Optional(True, found)


def unescape(identifier: str) -> str:
    return _WORDS.get(identifier) or _ESCAPE.sub(lambda match: _SIGNS[match[1]], identifier)


def escape(name: str) -> str:
    if f"__{name}__" in _WORDS:
        return f"__{name}__"
    for word, sign in _SIGNS.items():
        name = name.replace(sign, f"__{word}__")
    return name
