"""Runs mutators on resources that are dataclasses."""

import dataclasses
import enum
import re
import types
import typing
from functools import cache
from typing import Any, NamedTuple

from fieldlock.embedded.adapters import RawJsonAdapter, WrongShape, has_type, wrong_type
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json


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
