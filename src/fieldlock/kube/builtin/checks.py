"""Turns the formats, defaults and checks of the files in kinds/ into functions.

These see decoded values: each has the right type, and an empty one is absent unless the server tells the two apart.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

from fieldlock.kube.builtin.rule_files import CheckSpec, ConditionSpec, DefaultSpec, FormatSpec, python_named
from fieldlock.kube.field_errors import FieldError, below
from fieldlock.kube.formats import ValueFormat, among, any_case, between, matching, size_of
from fieldlock.kube.metadata import label_errors
from fieldlock.model.paths import FieldPath, Items, Pattern, parse_pattern
from fieldlock.model.values import Json, JsonObject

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
    elif roots := spec.path_under:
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
        if holds(value):
            value |= {key: default for key, default in spec.set.items() if key not in value}

    return fill


def check_from(spec: str | CheckSpec) -> Check:
    if isinstance(spec, str):
        function: Check = python_named(spec)
        return function
    parts, holds = list(_parts_of(spec)), _condition_from(spec.when, spec.unless)
    forbidden, is_conditional = frozenset(spec.forbidden), bool(spec.when or spec.unless)

    def check(value: JsonObject) -> Iterable[FieldError]:
        # The condition under which a field is forbidden may count on the field being there.
        if (forbidden and forbidden.isdisjoint(value)) or (is_conditional and not holds(value)):
            return ()
        return [error for part in parts for error in part(value)]

    if spec.inside:
        return partial(_inside, parse_pattern(spec.inside), check)
    return parts[0] if len(parts) == 1 and not (forbidden or is_conditional) else check


def _parts_of(spec: CheckSpec) -> Iterator[Check]:
    if spec.required:
        yield partial(_required, spec.required, spec.message or "is required")
    if spec.forbidden:
        yield lambda value: [FieldError((key,), spec.message, spec.hint) for key in spec.forbidden if key in value]
    if spec.exactly_one or spec.at_most_one:
        yield partial(_one_of, spec.exactly_one or spec.at_most_one, bool(spec.exactly_one))
    if spec.unique:
        yield partial(_unique, spec.unique, spec.by)
    if spec.labels:
        yield lambda value: label_errors(value[spec.labels], (spec.labels,)) if spec.labels in value else ()
    for switch, setting in (spec.only_with | spec.exactly_with).items():
        yield partial(_only_with, spec.key, switch, setting, switch in spec.exactly_with)
    yield from (partial(_at_most_items, key, most) for key, most in spec.max_items.items())
    yield from (partial(_has_format, key, format_from(form)) for key, form in spec.formats.items())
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
    tests = [_field_test(key, wanted) for key, wanted in spec.items()]
    return lambda value: all(test(value) for test in tests)


def _field_test(key: str, wanted: Json) -> Condition:
    """`set`, the name of a format, or values of which the field must be one, or hold one if it is a list."""
    if wanted == "set":
        return lambda value: key in value
    if isinstance(wanted, str):
        form = format_from(wanted)
        return lambda value: key in value and form.accepts(value[key])
    return lambda value: any(it in wanted for it in found) if type(found := value.get(key)) is list else found in wanted


def _inside(pattern: Pattern, check: Check, value: JsonObject) -> list[FieldError]:
    return [error for path, inner in values_at(value, pattern) for error in below(path, check(inner))]


def _required(keys: tuple[str, ...], message: str, value: JsonObject) -> list[FieldError]:
    return [FieldError((key,), message) for key in keys if value.get(key) in (None, "")]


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


def _has_format(key: str, form: ValueFormat, value: JsonObject) -> list[FieldError]:
    return [form.error((key,))] if key in value and not form.accepts(value[key]) else []


def _keys_have_format(key: str, form: ValueFormat, value: JsonObject) -> list[FieldError]:
    wrong = [name for name in value.get(key, ()) if not form.accepts(name)]
    return [FieldError((key, name), f"the key must be {form.wanted}") for name in wrong]
