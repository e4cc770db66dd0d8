"""How mutators read and write a resource, whatever structure holds it."""

import dataclasses
import enum
import re
import types
import typing
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeVar

from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, with_value

T = TypeVar("T")

_TYPE_NAMES = {dict: "a map", list: "a list", str: "a string", bool: "true or false", int: "a whole number"}


class WrongShape(Exception):
    """The resource has no room for a value at or below `path`."""

    def __init__(self, path: FieldPath, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause


class Adapter(Protocol[T]):
    """Paths and values are always those of the resource's JSON form, so one mutator serves every structure."""

    def get(self, resource: T, path: FieldPath) -> Json:
        """The value at `path`, or ABSENT. Raises WrongShape."""
        ...

    def set(self, resource: T, path: FieldPath, value: Json) -> T:
        """A copy with `value` at `path`, and with the parents that this needs. Raises WrongShape."""
        ...


class RawJsonAdapter:
    """The default: dicts and lists, as decoded from JSON or YAML."""

    def get(self, resource: JsonObject, path: FieldPath) -> Json:
        value: Json = resource
        for depth, step in enumerate(path):
            container: type = list if isinstance(step, int) else dict
            if not has_type(value, container):
                raise WrongShape(path[:depth], wrong_type(container, value))
            if step >= len(value) if isinstance(step, int) else step not in value:
                return ABSENT
            value = value[step]
        return value

    def set(self, resource: JsonObject, path: FieldPath, value: Json) -> JsonObject:
        for depth, step in enumerate(path, 1):
            if isinstance(step, int) and self.get(resource, path[:depth]) is ABSENT:
                raise WrongShape(path[:depth], "is not there, and a list item is never made up")
        self.get(resource, path)
        changed: JsonObject = with_value(resource, path, value)
        return changed


def has_type(value: Json, wanted: type) -> bool:
    """As JSON has it: `true` is no number, and `2.0` is a whole one."""
    if wanted not in (int, float):
        return isinstance(value, wanted)
    return type(value) is int or (type(value) is float and (wanted is float or value.is_integer()))


def wrong_type(wanted: type, value: Json) -> str:
    found = "null" if value is None else _TYPE_NAMES.get(type(value), "a number")
    return f"must be {_TYPE_NAMES.get(wanted, 'a number')}, but is {found}"


class DataclassAdapter:
    """A field's JSON name is its own in camel case, or `field(metadata={"json": "enableRBAC"})`. None is absent.

    Fields may hold dataclasses, lists, dicts, enums and scalars. A missing parent is made from its type hint.
    """

    def get(self, resource: Any, path: FieldPath) -> Json:
        value = resource
        for depth, step in enumerate(path):
            if not dataclasses.is_dataclass(value):
                try:
                    return RawJsonAdapter().get(_to_json(value), path[depth:])
                except WrongShape as error:
                    raise WrongShape((*path[:depth], *error.path), error.cause) from None
            member = _members_of(value).get(step)
            value = member and getattr(value, member.name)
            if value is None:
                return ABSENT
        return _to_json(value)

    def set(self, resource: Any, path: FieldPath, value: Json) -> Any:
        return _with_value(resource, type(resource), path, 0, value)


class _Member(NamedTuple):
    name: str
    hint: Any


@cache
def _members(owner: type) -> dict[str | int, _Member]:
    hints = typing.get_type_hints(owner)
    return {
        field.metadata.get("json") or _camel_case(field.name): _Member(field.name, hints[field.name])
        for field in dataclasses.fields(owner)
    }


def _members_of(instance: object) -> dict[str | int, _Member]:
    owner: Any = type(instance)
    return _members(owner)


def _camel_case(name: str) -> str:
    return re.sub(r"_+([a-z0-9])", lambda match: match[1].upper(), name.rstrip("_"))


def _to_json(value: Any) -> Json:
    if dataclasses.is_dataclass(value):
        members = ((key, getattr(value, member.name)) for key, member in _members_of(value).items())
        return {key: _to_json(member) for key, member in members if member is not None}
    if isinstance(value, dict):
        return {key: _to_json(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    return value.value if isinstance(value, enum.Enum) else value


def _with_value(current: Any, hint: Any, path: FieldPath, depth: int, value: Json) -> Any:
    if depth == len(path):
        return _from_json(value, hint, path)
    step, hint = path[depth], _without_none(hint)
    if isinstance(step, int):
        if not isinstance(current, list | tuple) or step >= len(current):
            raise WrongShape(path[: depth + 1], "is not there, and a list item is never made up")
        item = _with_value(current[step], _item_hint(hint), path, depth + 1, value)
        return type(current)([*current[:step], item, *current[step + 1 :]])
    owner = hint if current is None else type(current)
    if isinstance(owner, type) and dataclasses.is_dataclass(owner):
        member = _member(owner, step, path[:depth])
        changed = {member.name: _with_value(getattr(current, member.name, None), member.hint, path, depth + 1, value)}
        return _construct(owner, changed, path[:depth]) if current is None else dataclasses.replace(current, **changed)
    if not isinstance(current, dict | None):
        raise WrongShape(path[:depth], wrong_type(dict, _to_json(current)))
    members = current or {}
    return {**members, step: _with_value(members.get(step), _item_hint(hint), path, depth + 1, value)}


def _from_json(value: Json, hint: Any, path: FieldPath) -> Any:
    hint = _without_none(hint)
    origin = typing.get_origin(hint) or hint
    if isinstance(origin, type) and issubclass(origin, enum.Enum):
        try:
            return origin(value)
        except ValueError:
            raise WrongShape(path, f"cannot hold the derived value, which is no {origin.__name__}") from None
    is_dataclass = isinstance(origin, type) and dataclasses.is_dataclass(origin)
    wanted = dict if is_dataclass else list if origin is tuple else origin
    if wanted not in (dict, list, str, bool, int, float):
        return value
    if not has_type(value, wanted):
        raise WrongShape(path, f"cannot hold the derived value, which {wrong_type(wanted, value)}")
    if is_dataclass:
        members = {key: _member(origin, key, path) for key in value}
        values = {member.name: _from_json(value[key], member.hint, (*path, key)) for key, member in members.items()}
        return _construct(origin, values, path)
    if wanted is dict:
        return {key: _from_json(member, _item_hint(hint), (*path, key)) for key, member in value.items()}
    if wanted is list:
        return origin(_from_json(item, _item_hint(hint), (*path, index)) for index, item in enumerate(value))
    return origin(value)


def _member(owner: type, key: str, parent: FieldPath) -> _Member:
    if key not in _members(owner):
        raise WrongShape((*parent, key), f"is not a field of {owner.__name__}")
    return _members(owner)[key]


def _construct(owner: type, values: dict[str, Any], path: FieldPath) -> Any:
    try:
        return owner(**values)
    except TypeError:
        raise WrongShape(path, f"cannot be made, since {owner.__name__} has other fields with no default") from None


def _without_none(hint: Any) -> Any:
    if typing.get_origin(hint) not in (typing.Union, types.UnionType):
        return hint
    options = [option for option in typing.get_args(hint) if option is not types.NoneType]
    return options[0] if len(options) == 1 else Any


def _item_hint(hint: Any) -> Any:
    return next((argument for argument in reversed(typing.get_args(hint)) if argument is not ...), Any)
