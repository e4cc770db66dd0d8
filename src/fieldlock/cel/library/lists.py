"""Lists and sets: Kubernetes' own functions, and the extensions that it turns on."""

from collections.abc import Callable, Iterator
from functools import cmp_to_key, partial, reduce
from itertools import pairwise

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import FUNCTIONS, Signature, function, method
from fieldlock.cel.library.core import check_length
from fieldlock.cel.values import Value, equal, hash_key, type_name

_less = FUNCTIONS[Signature("_<_", False, 2)]
_plus = FUNCTIONS[Signature("_+_", False, 2)]


def sorted_by(items: list[Value], keys: list[Value]) -> list[Value]:
    if len(set(map(type_name, keys))) > 1:
        raise CelEvaluationError("only items of one type can be sorted")
    if keys:
        _less(keys[0], keys[0])
    order = cmp_to_key(lambda left, right: -1 if _less(left, right) else 0)
    return [items[place] for place in sorted(range(len(items)), key=lambda place: order(keys[place]))]


method("sort", list)(lambda items: sorted_by(items, items))
method("reverse", list | str)(lambda items: items[::-1])
method("isSorted", list)(lambda items: not any(_less(after, before) for before, after in pairwise(items)))
method("sum", list)(lambda items: reduce(_plus, items) if items else 0)


def _extreme(name: str, beats: Callable[[Value, Value], Value], items: list[Value]) -> Value:
    if not items:
        raise CelEvaluationError(f"{name}() was called on an empty list")
    return reduce(lambda best, item: item if beats(item, best) else best, items)


method("min", list)(partial(_extreme, "min", _less))
method("max", list)(partial(_extreme, "max", lambda item, best: _less(best, item)))


@method("indexOf", list, object)
def _first_place(items: list[Value], wanted: Value) -> int:
    return next((place for place, item in enumerate(items) if equal(item, wanted)), -1)


@method("lastIndexOf", list, object)
def _last_place(items: list[Value], wanted: Value) -> int:
    return next((place for place in reversed(range(len(items))) if equal(items[place], wanted)), -1)


@method("slice", list, int, int)
def _slice(items: list[Value], start: int, end: int) -> list[Value]:
    if not 0 <= start <= end <= len(items):
        raise CelEvaluationError("the slice is out of range")
    return items[start:end]


@method("flatten", list, int | None)
def _flatten(items: list[Value], depth: int = 1) -> list[Value]:
    if depth < 0:
        raise CelEvaluationError("the depth must not be negative")
    flat: list[Value] = []
    for item in items:
        flat += _flatten(item, depth - 1) if depth and isinstance(item, list) else [item]
        check_length(len(flat))
    return flat


@method("distinct", list)
def _distinct(items: list[Value]) -> list[Value]:
    first: dict[object, Value] = {}
    for item in items:
        first.setdefault(hash_key(item), item)
    return list(first.values())


@function("lists.range", int)
def _range(count: int) -> list[int]:
    check_length(count * 16)
    return list(range(count))


@function("@in", object, list)
def _is_in(wanted: Value, items: list[Value]) -> bool:
    return wanted in items if type(wanted) is str else any(equal(wanted, item) for item in items)


def _memberships(items: list[Value], wanted: list[Value]) -> Iterator[bool]:
    strings = {item for item in items if isinstance(item, str)}
    return (item in strings if isinstance(item, str) else _is_in(item, items) for item in wanted)


function("sets.contains", list, list)(lambda items, wanted: all(_memberships(items, wanted)))
function("sets.intersects", list, list)(lambda items, wanted: any(_memberships(items, wanted)))
function("sets.equivalent", list, list)(lambda one, two: all(_memberships(one, two)) and all(_memberships(two, one)))
