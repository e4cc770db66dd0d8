"""The vocabulary for saying what the server fills in and refuses in one type.

Checks and defaults see values that have the right types, and in which empty stands for absent unless the server
tells the two apart.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from fieldlock.kube.formats import Format, Problem
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, value_at

Check: TypeAlias = Callable[[JsonObject], Iterable[Problem]]


class TypeRules(NamedTuple):
    checks: tuple[Check, ...] = ()
    formats: Mapping[str, Format] = {}
    """For a field that is present, or for each of its items. One of these replaces the generated enum."""
    fill: Callable[[JsonObject], None] | None = None
    """Adds the defaults that depend on other fields. It may change its argument, but nothing inside it."""
    gated: tuple[str, ...] = ()
    """Fields that the server drops unless a feature gate is turned on."""
    keeps_empty: tuple[str, ...] = ()
    """Maps and lists whose being empty, rather than absent, matters to some rule."""


Types: TypeAlias = dict[str, TypeRules]
"""By a type's short name (`Container`), or its full one (`core.v1.ResourceClaim`) where two share it."""


def rules(
    *checks: Check,
    fill: Callable[[JsonObject], None] | None = None,
    gated: tuple[str, ...] = (),
    keeps_empty: tuple[str, ...] = (),
    formats: Mapping[str, Format] | None = None,
    **more_formats: Format,
) -> TypeRules:
    return TypeRules(checks, {**(formats or {}), **more_formats}, fill, gated, keeps_empty)


def required(*keys: str) -> Check:
    return lambda value: [Problem((key,), "is required") for key in keys if value.get(key) in (None, "")]


def at_most_one(*keys: str) -> Check:
    def check(value: JsonObject) -> Iterator[Problem]:
        given = [key for key in keys if key in value]
        for key in given[1:]:
            yield Problem((key,), f"cannot be set together with {given[0]}")

    return check


def exactly_one(*keys: str) -> Check:
    several = at_most_one(*keys)

    def check(value: JsonObject) -> Iterable[Problem]:
        count = len(value.keys() & keys)
        if count == 1:
            return ()
        return several(value) if count else [Problem((), f"needs one of {', '.join(keys)}")]

    return check


def unique(key: str, *parts: str) -> Check:
    """No two items of a list are alike in `parts`, or with no parts, alike at all. Items that lack them all pass."""

    def check(value: JsonObject) -> Iterator[Problem]:
        seen = set()
        for index, item in enumerate(value.get(key, ())):
            identity = tuple(item.get(part) for part in parts) if parts else (item,)
            if identity in seen and any(part is not None for part in identity):
                yield Problem((key, index, *parts[:1]), f"repeats the {' and '.join(parts) or 'value'} of another item")
            seen.add(identity)

    return check


def at_most_items(key: str, most: int) -> Check:
    return refuse(key, f"can hold at most {most} items", lambda value: len(value[key]) > most)


def refuse(key: str, message: str, when: Callable[[JsonObject], object], hint: str | None = None) -> Check:
    """A problem at `key` if it is present and `when` holds of the value that has it."""
    return lambda value: [Problem((key,), message, hint)] if key in value and when(value) else ()


def demand(key: str, message: str, when: Callable[[JsonObject], object]) -> Check:
    """A problem at `key` if it is absent and `when` holds."""
    return lambda value: [Problem((key,), f"is required {message}")] if key not in value and when(value) else ()


def only_with(key: str, switch: str, setting: Json, *, needed: bool = True) -> Check:
    """`key` belongs to one setting of `switch`, which unless said otherwise cannot do without it."""

    def check(value: JsonObject) -> Iterator[Problem]:
        if key in value and value.get(switch) != setting:
            yield Problem((key,), f"can be set only when {switch} is {setting}")
        elif needed and key not in value and value.get(switch) == setting:
            yield Problem((key,), f"is required when {switch} is {setting}")

    return check


def inside(path: FieldPath, check: Check) -> Check:
    """`check`, for the value at `path` if there is one."""

    def nested(value: JsonObject) -> Iterable[Problem]:
        inner = value_at(value, path, None)
        return () if inner is None else below(path, check(inner))

    return nested


def below(path: FieldPath, problems: Iterable[Problem]) -> list[Problem]:
    return [problem._replace(path=(*path, *problem.path)) for problem in problems]


def each(value: JsonObject, *keys: str) -> Iterator[tuple[FieldPath, Json]]:
    """The items of these lists, with their paths."""
    for key in keys:
        for index, item in enumerate(value.get(key, ())):
            yield (key, index), item
