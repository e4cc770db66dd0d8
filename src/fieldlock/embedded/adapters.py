"""How mutators read and write a resource, whatever structure holds it."""

from typing import Protocol, TypeVar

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
