"""Documents to typed values, with errors that give the line and the nearest valid name."""

import re
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from fieldlock.model.errors import InputError, suggest
from fieldlock.model.objects import Origin
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import Json, value_at, with_value

T = TypeVar("T")

_TYPE_WORDS = {
    "str": "a string",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a map",
    "null": "nothing",
    "date": "a date",
}


def decode(value: Json, into: type[T], origin: Origin) -> T:
    """Raises InputError unless `value` fits the type."""
    try:
        return msgspec.convert(value, into)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        path = _path_in(place, value, into, str(error))
        cause, culprit = _explain(problem, path, value, into)
        raise InputError(f"{format_path(path)}: {cause}" if path else cause, origin.locate(culprit)) from None


def _path_in(place: str, value: Json, into: type[object], complaint: str) -> FieldPath:
    path: FieldPath = ()
    for name, index in re.findall(r"\.([^.\[`]+)|\[(\d+|\.{3})\]", place):
        if index != "...":
            path += (name or int(index),)
            continue
        # msgspec does not say which key of a map is at fault, so each is tried alone.
        for key, member in value_at(value, path).items():
            if _complaint_about(with_value(value, path, {key: member}), into) == complaint:
                path += (key,)
                break
    return path


def _complaint_about(value: Json, into: type[object]) -> str | None:
    try:
        msgspec.convert(value, into)
    except msgspec.ValidationError as error:
        return str(error)
    return None


def _explain(problem: str, path: FieldPath, value: Json, into: type[object]) -> tuple[str, FieldPath]:
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        return f"unknown key {unknown[1]!r}; {suggest(unknown[1], _names_at(into, path))}", (*path, unknown[1])
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"the key {missing[1]!r} is missing", path
    if problem.startswith("Invalid enum value"):
        written = str(value_at(value, path, ""))
        return f"unknown value {written!r}; {suggest(written, _names_at(into, path))}", path
    in_words = re.sub(r"`([a-z |]+)`", lambda match: _type_in_words(match[1]), problem)
    return in_words[0].lower() + in_words[1:], path


def _type_in_words(union: str) -> str:
    names = [name for name in union.split(" | ") if name != "null"] or ["null"]
    return " or ".join(_TYPE_WORDS.get(name, name) for name in names)


def _names_at(root: type[object], path: FieldPath) -> list[str]:
    """The keys, or the literal values, that the type allows at `path`."""

    def alternatives(info: Any) -> list[Any]:
        if isinstance(info, inspect.Metadata):
            return alternatives(info.type)
        if isinstance(info, inspect.UnionType):
            return [option for member in info.types for option in alternatives(member)]
        return [info]

    def below(info: Any, step: str | int) -> list[Any]:
        if isinstance(step, int):
            return [info.item_type] if hasattr(info, "item_type") else []
        if isinstance(info, inspect.DictType):
            return [info.value_type]
        return [field.type for field in getattr(info, "fields", ()) if field.encode_name == step]

    options = alternatives(inspect.type_info(root))
    for step in path:
        options = [option for info in options for child in below(info, step) for option in alternatives(child)]
    keys = [field.encode_name for info in options for field in getattr(info, "fields", ())]
    return keys + [str(literal) for info in options for literal in getattr(info, "values", ())]
