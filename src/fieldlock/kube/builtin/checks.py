"""Turns the formats, defaults and checks of the files in kinds/ into functions.

These see decoded values: each has the right type, and an empty one is absent unless the server tells the two apart.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

import msgspec

from fieldlock.kube.builtin import rule_files
from fieldlock.kube.builtin.rule_files import CheckSpec, ConditionSpec, DefaultSpec, FormatSpec, python_named
from fieldlock.kube.field_errors import FieldError, below
from fieldlock.kube.formats import ValueFormat, among, any_case, between, matching, size_of
from fieldlock.kube.metadata import label_errors
from fieldlock.model.paths import FieldPath, Items, Pattern, parse_path, parse_pattern
from fieldlock.model.values import ABSENT, Json, JsonObject, value_at

Check: TypeAlias = Callable[[JsonObject], Iterable[FieldError]]
Condition: TypeAlias = Callable[[JsonObject], object]


def each(value: JsonObject, *keys: str) -> Iterator[tuple[FieldPath, Json]]:
    """The items of these lists, with their paths."""
    for key in keys:
        for index, item in enumerate(value.get(key, ())):
            yield (key, index), item


def values_at(value: JsonObject, pattern: Pattern) -> list[tuple[FieldPath, Json]]:
    """The values that a pattern such as `rules[*].ports` names, with their paths."""
    found: list[tuple[FieldPath, Json]] = [((), value)]
    for step in pattern:
        if isinstance(step, Items):
            found = [((*path, index), item) for path, items in found for index, item in enumerate(items)]
        else:
            found = [((*path, step), parent[step]) for path, parent in found if step in parent]
    return found


def format_from(spec: FormatSpec) -> ValueFormat:
    if isinstance(spec, str):
        form: ValueFormat = python_named(spec)
        return form
    if isinstance(spec, list):
        return among(*spec)
    if spec.pattern:
        form = matching(spec.pattern, spec.must_be, spec.max_length)
    elif (least := spec.min) is not None:
        form = ValueFormat(lambda it: it >= least, f"{least} or more") if spec.max is None else between(least, spec.max)
    elif (most := spec.max_bytes) is not None:
        form = ValueFormat(lambda text: size_of(text) <= most, f"at most {most} bytes long")
    elif spec.contains:
        form = ValueFormat(lambda text: re.search(spec.contains, text) is not None, spec.must_be)
    elif roots := spec.starts_with:
        form = ValueFormat(lambda path: path.startswith(roots), f"a path that starts with {' or '.join(roots)}")
    elif spec.any_case:
        form = any_case(format_from(spec.any_case))
    elif spec.or_empty:
        inner = format_from(spec.or_empty)
        form = ValueFormat(lambda text: not text or inner.accepts(text), inner.wanted)
    else:
        options = [format_from(option) for option in spec.any_of]
        wanted = ", or ".join(option.wanted for option in options)
        form = ValueFormat(lambda value: any(option.accepts(value) for option in options), wanted)
    return form._replace(wanted=spec.must_be or form.wanted)


def default_from(spec: str | DefaultSpec) -> Callable[[JsonObject], None]:
    if isinstance(spec, str):
        function: Callable[[JsonObject], None] = python_named(spec)
        return function
    holds = _condition_from(spec.when, spec.unless)

    def fill(value: JsonObject) -> None:
        if spec.inside:
            # The inner value may be shared, so a copy of it is filled in.
            value[spec.inside] = dict(value.get(spec.inside, {}))
            value = value[spec.inside]
        if holds(value):
            value |= {key: default for key, default in spec.set.items() if key not in value}

    return fill


def check_from(spec: str | CheckSpec) -> Check:
    if isinstance(spec, str):
        function: Check = python_named(spec)
        return function
    parts, holds = list(_parts_of(spec)), _condition_from(spec.when, spec.unless)
    forbidden = frozenset(parse_pattern(path)[0] for path in spec.forbidden)
    is_conditional = bool(spec.when or spec.unless)

    def check(value: JsonObject) -> Iterable[FieldError]:
        # The condition under which a field is forbidden may count on the field being there.
        if (forbidden and forbidden.isdisjoint(value)) or (is_conditional and not holds(value)):
            return ()
        return [error for part in parts for error in part(value)]

    if spec.inside:
        places = [spec.inside] if isinstance(spec.inside, str) else spec.inside
        return partial(_inside, [parse_pattern(place) for place in places], check)
    return parts[0] if len(parts) == 1 and not (forbidden or is_conditional) else check


def _parts_of(spec: CheckSpec) -> Iterator[Check]:
    yield from (partial(_required, parse_path(path), spec.message or "is required") for path in spec.required)
    yield from (partial(_forbidden, parse_pattern(path), spec.message, spec.hint) for path in spec.forbidden)
    if spec.exactly_one or spec.at_most_one:
        yield partial(_one_of, spec.exactly_one or spec.at_most_one, bool(spec.exactly_one))
    if spec.unique:
        yield partial(_unique, spec.unique, spec.by)
    if spec.labels:
        yield lambda value: label_errors(value[spec.labels], (spec.labels,)) if spec.labels in value else ()
    for switch, setting in (spec.only_with | spec.exactly_with).items():
        yield partial(_only_with, spec.key, switch, setting, switch in spec.exactly_with)
    yield from (partial(_at_most_items, key, most) for key, most in spec.max_items.items())
    yield from (partial(_has_format, parse_pattern(path), format_from(form)) for path, form in spec.formats.items())
    yield from (partial(_keys_have_format, key, format_from(form)) for key, form in spec.keys.items())
    yield from map(check_from, spec.checks)


def _condition_from(when: ConditionSpec, unless: ConditionSpec) -> Condition:
    wanted, excluded = _test_from(when or {}), _test_from(unless or [])
    return lambda value: wanted(value) and not excluded(value)


def _test_from(spec: str | JsonObject | list[JsonObject]) -> Condition:
    if isinstance(spec, str):
        function: Condition = python_named(spec)
        return function
    if isinstance(spec, list):
        options = [_test_from(option) for option in spec]
        return lambda value: any(option(value) for option in options)
    tests = [_field_test(parse_path(path), wanted) for path, wanted in spec.items()]
    return lambda value: all(test(value) for test in tests)


def _field_test(path: FieldPath, wanted: Json) -> Condition:
    """`wanted` is `set`, a format, or values of which the field must be one, or hold one if it is a list."""
    if wanted == "set":
        return lambda value: value_at(value, path) is not ABSENT
    if isinstance(wanted, list):
        return lambda value: _is_among(value_at(value, path, None), wanted)
    form = format_from(wanted if isinstance(wanted, str) else msgspec.convert(wanted, rule_files.FormatOptions))
    return lambda value: (found := value_at(value, path)) is not ABSENT and form.accepts(found)


def _is_among(found: Json, wanted: list[Json]) -> bool:
    return any(item in wanted for item in found) if type(found) is list else found in wanted


def _inside(patterns: list[Pattern], check: Check, value: JsonObject) -> Iterator[FieldError]:
    for pattern in patterns:
        for path, inner in values_at(value, pattern):
            yield from below(path, check(inner))


def _required(path: FieldPath, message: str, value: JsonObject) -> list[FieldError]:
    return [FieldError(path, message)] if value_at(value, path, "") == "" else []


def _forbidden(pattern: Pattern, message: str, hint: str | None, value: JsonObject) -> list[FieldError]:
    return [FieldError(path, message, hint) for path, _ in values_at(value, pattern)]


def _has_format(pattern: Pattern, form: ValueFormat, value: JsonObject) -> list[FieldError]:
    return [form.error(path) for path, found in values_at(value, pattern) if not form.accepts(found)]


def _one_of(keys: tuple[str, ...], is_needed: bool, value: JsonObject) -> list[FieldError]:
    given = [key for key in keys if key in value]
    if is_needed and not given:
        return [FieldError((), f"needs one of {', '.join(keys)}")]
    return [FieldError((key,), f"cannot be set together with {given[0]}") for key in given[1:]]


def _unique(key: str, parts: tuple[str, ...], value: JsonObject) -> Iterator[FieldError]:
    """No two items of a list are alike in `parts`, or with no parts, alike at all. Items that lack them all pass."""
    seen = set()
    for index, item in enumerate(value.get(key, ())):
        identity = tuple(item.get(part) for part in parts) if parts else (item,)
        if identity in seen and any(part is not None for part in identity):
            yield FieldError((key, index, *parts[:1]), f"repeats the {' and '.join(parts) or 'value'} of another item")
        seen.add(identity)


def _only_with(key: str, switch: str, setting: str, is_needed: bool, value: JsonObject) -> Iterator[FieldError]:
    if key in value and value.get(switch) != setting:
        yield FieldError((key,), f"can be set only when {switch} is {setting}")
    elif is_needed and key not in value and value.get(switch) == setting:
        yield FieldError((key,), f"is required when {switch} is {setting}")


def _at_most_items(key: str, most: int, value: JsonObject) -> list[FieldError]:
    return [FieldError((key,), f"can hold at most {most} items")] if len(value.get(key, ())) > most else []


def _keys_have_format(key: str, form: ValueFormat, value: JsonObject) -> list[FieldError]:
    wrong = [name for name in value.get(key, ()) if not form.accepts(name)]
    return [FieldError((key, name), f"the key must be {form.wanted}") for name in wrong]
