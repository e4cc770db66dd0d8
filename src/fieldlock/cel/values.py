"""The CEL values that JSON lacks, and CEL's equality. JSON input is used as it is, without conversion."""

import math
from binascii import b2a_base64
from typing import Any, ClassVar, Final, TypeAlias

from msgspec import Struct

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.model.values import Json, same

Value: TypeAlias = Any

MIN_INT: Final = -(2**63)
MAX_INT: Final = 2**63 - 1
MAX_UINT: Final = 2**64 - 1


class UInt(int):
    __slots__ = ()


class Record(dict[str, Value]):
    """An object of a schema. Unlike a map's keys, its fields are selected by their escaped names."""

    __slots__ = ("hidden",)
    hidden: dict[str, Json]
    """The fields that are null or not declared. Only `==` sees them."""


class SetList(list[Value]):
    """A list whose order does not count, and to which `+` adds only what is new."""

    __slots__ = ("members",)
    members: set[object]

    @staticmethod
    def of(items: list[Value], written: list[Value]) -> "SetList":
        """The server looks typed items up among the written ones, so a set of durations equals no other."""
        made = SetList(items)
        made.members = set(map(SetList.member_key, written))
        return made

    @staticmethod
    def member_key(item: Value) -> object:
        return type(item) is float, hash_key(item)

    def __add__(self, other: list[Value]) -> "SetList":
        added = {key: item for item in other if (key := self.member_key(item)) not in self.members}
        united = [*self, *added.values()]
        return SetList.of(united, united)


class MapList(list[Value]):
    """A list whose items are paired by their keys, in comparisons and by `+`."""

    __slots__ = ("keys",)
    keys: tuple[str, ...]

    @staticmethod
    def of(items: list[Value], keys: tuple[str, ...]) -> "MapList":
        made = MapList(items)
        made.keys = keys
        return made

    def key_of(self, item: Value) -> object:
        return tuple(hash_key(item.get(key)) for key in self.keys) if isinstance(item, dict) else None

    def __add__(self, other: list[Value]) -> "MapList":
        places = {self.key_of(item): place for place, item in enumerate(self)}
        merged = MapList.of(self, self.keys)
        for item in other:
            if (place := places.get(self.key_of(item))) is None:
                merged.append(item)
            else:
                merged[place] = item
        return merged


class Opaque(Struct, frozen=True):
    """A value of a type that JSON lacks."""

    type_name: ClassVar[str]

    def identity(self) -> object:
        """What decides equality, and order if the type has one."""
        return self

    def to_json(self) -> Json:
        raise CelEvaluationError(f"the result is a {self.type_name}, which JSON cannot hold")


class Type(Opaque, frozen=True):
    type_name = "type"
    name: str

    def to_json(self) -> Json:
        return self.name


class Optional(Opaque, frozen=True):
    type_name = "optional_type"
    present: bool
    value: Value = None

    def to_json(self) -> Json:
        return to_json(self.value)


class Unreadable(Opaque, frozen=True):
    """Input that does not fit its schema. Any use of it is an error."""

    type_name = "value that does not fit its schema"


NONE: Final = Optional(False)

_TYPE_NAMES: dict[type, str] = {type(None): "null_type", bool: "bool", int: "int", UInt: "uint", float: "double"}
_TYPE_NAMES |= {str: "string", bytes: "bytes", list: "list", SetList: "list", MapList: "list"}
_TYPE_NAMES |= {dict: "map", Record: "map"}
NUMBERS: Final = frozenset({int, UInt, float})


def type_name(value: Value) -> str:
    if isinstance(value, Opaque):
        return value.type_name
    return _TYPE_NAMES.get(type(value)) or Unreadable.type_name


def no_overload(function: str, *arguments: Value) -> CelEvaluationError:
    shown = function.strip("_@") if function != "_[_]" else "[]"
    return CelEvaluationError(f"no such overload: '{shown}' does not take ({', '.join(map(type_name, arguments))})")


def equal(left: Value, right: Value) -> bool:
    """CEL's `==`. As on the server, the left list decides whether order counts."""
    kind = type(left)
    if kind is str or kind is bool or left is None:
        if type(right) is Unreadable:
            raise no_overload("==", left, right)
        return kind is type(right) and left == right
    if isinstance(left, dict):
        return isinstance(right, dict) and _equal_entries(left, right)
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and _equal_items(left, right)
    if kind is Unreadable or type(right) is Unreadable:
        raise no_overload("==", left, right)
    if kind in NUMBERS:
        return type(right) in NUMBERS and left == right
    if kind is not type(right):
        return False
    if kind is Optional:
        return left.present == right.present and equal(left.value, right.value)
    return bool(left.identity() == right.identity() if isinstance(left, Opaque) else left == right)


def _equal_entries(left: dict[Value, Value], right: dict[Value, Value]) -> bool:
    ours = left.hidden if isinstance(left, Record) else {}
    theirs = right.hidden if isinstance(right, Record) else {}
    if len(left) + len(ours) != len(right) + len(theirs):
        return False
    for key, member in left.items():
        if key not in right or not equal(member, right[key]):
            return False
    # The server compares an undeclared field only if both sides have it.
    return not ours or all(key not in right and same(member, theirs.get(key, member)) for key, member in ours.items())


def _equal_items(left: list[Value], right: list[Value]) -> bool:
    if isinstance(left, SetList):
        return all(left.member_key(item) in left.members for item in right)
    if isinstance(left, MapList):
        by_key = {left.key_of(item): item for item in left}
        return all((key := left.key_of(item)) in by_key and equal(by_key[key], item) for item in right)
    return all(map(equal, left, right))


def hash_key(value: Value) -> object:
    """Something hashable that is equal when the values are, the order of every list counting."""
    if isinstance(value, dict):
        return frozenset((key, hash_key(member)) for key, member in value.items())
    if isinstance(value, list):
        return tuple(map(hash_key, value))
    if isinstance(value, Optional):
        return (Optional, value.present, hash_key(value.value))
    if isinstance(value, Opaque):
        return (type(value), value.identity())
    return (bool, value) if isinstance(value, bool) else value


def to_json(value: Value) -> Json:
    """An empty optional becomes null; bytes become base64; times, quantities and the like become their text."""
    kind = type(value)
    if kind is bool or kind is str or kind is int or value is None:
        return value
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise CelEvaluationError("the result is a map whose keys are not all strings, which JSON cannot hold")
        return {key: to_json(member) for key, member in value.items()}
    if isinstance(value, Opaque):
        return value.to_json()
    if kind is UInt:
        return int(value)
    if kind is bytes:
        return b2a_base64(value, newline=False).decode()
    if kind is not float or not math.isfinite(value):
        raise CelEvaluationError("the result is not a finite number or another value that JSON can hold")
    return value
