"""The calls that bind a variable: `all`, `map` and the other loops, and `cel.bind`."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Final, NamedTuple, TypeAlias

from fieldlock.cel.cost import METER
from fieldlock.cel.errors import CelCompileError, CelEvaluationError, CelLimitError
from fieldlock.cel.library.lists import sorted_by
from fieldlock.cel.syntax import Call, Name, Node, dotted_name
from fieldlock.cel.values import Value, no_overload

Scope: TypeAlias = dict[str, Value]
Step: TypeAlias = Callable[[Scope], Value]
"""A compiled piece of an expression, which gives its value from the variables."""


class Macro(NamedTuple):
    name: str
    variables: tuple[str, ...]
    subject: Node
    """What the variables come from. It cannot see them."""
    bodies: tuple[Node, ...]


def macro_of(call: Call) -> Macro | None:
    if call.target is None:
        return None
    if call.function == "bind" and dotted_name(call.target) == "cel" and len(call.arguments) == 3:
        return Macro("bind", _names(call, 1), call.arguments[1], call.arguments[2:])
    count = _VARIABLE_COUNTS.get((call.function, len(call.arguments)))
    return None if count is None else Macro(call.function, _names(call, count), call.target, call.arguments[count:])


def _names(call: Call, count: int) -> tuple[str, ...]:
    names = tuple(argument.name for argument in call.arguments[:count] if isinstance(argument, Name))
    if len(set(names)) < count:
        wanted = "a variable name" if count == 1 else "two different variable names"
        raise CelCompileError(f"{call.function}() must start with {wanted}")
    return names


def build_macro(macro: Macro, subject: Step, bodies: list[Step], cost: int) -> Step:
    """`cost` is that of one turn of a loop."""
    name, variables = macro.name, macro.variables
    if name == "bind":
        # The value is worked out on first use, so its error counts only if it is needed.
        return lambda scope: bodies[0]({**scope, variables[0]: cache(lambda: subject(scope))})
    fold = _FOLDS[name]
    test = bodies[0] if len(bodies) == 2 or name == "filter" else None
    body = (lambda scope: scope[variables[0]]) if name == "filter" else bodies[-1]

    def loop(scope: Scope) -> Value:
        inner = scope.copy()
        keys = _iterate(name, subject(scope), variables, inner, cost)
        if test is not None:
            keys = (key for key in keys if _condition(name, test(inner)))
        return fold(keys, body, inner)

    return loop


def _iterate(name: str, subject: Value, variables: tuple[str, ...], scope: Scope, cost: int) -> Iterator[Value]:
    """Sets the variables in `scope` for each turn, and yields the first of them."""
    if not isinstance(subject, list | dict):
        raise no_overload(name, subject)
    pairs: Iterable[tuple[Value, Value]]
    if len(variables) == 1:
        pairs = zip(subject, subject, strict=True)
    else:
        pairs = subject.items() if isinstance(subject, dict) else enumerate(subject)
    first, last, charge = variables[0], variables[-1], scope[METER].charge
    for scope[first], scope[last] in pairs:
        charge(cost)
        yield scope[first]


def _condition(name: str, value: Value) -> bool:
    if type(value) is not bool:
        raise no_overload(name, value)
    return value


def _quantifier(name: str, decisive: bool, keys: Iterable[Value], body: Step, scope: Scope) -> bool:
    """`all` or `exists`. One decisive item settles it, even if another fails."""
    failure = None
    for _ in keys:
        try:
            if _condition(name, body(scope)) is decisive:
                return decisive
        except CelLimitError:
            raise
        except CelEvaluationError as error:
            failure = failure or error
    if failure is not None:
        raise failure
    return not decisive


def _exactly_one(keys: Iterable[Value], body: Step, scope: Scope) -> bool:
    return sum(_condition("exists_one", body(scope)) for _ in keys) == 1


def _to_list(keys: Iterable[Value], body: Step, scope: Scope) -> list[Value]:
    return [body(scope) for _ in keys]


def _merge_entries(keys: Iterable[Value], body: Step, scope: Scope) -> dict[Value, Value]:
    merged: dict[Value, Value] = {}
    for _ in keys:
        entries = body(scope)
        if not isinstance(entries, dict):
            raise no_overload("transformMapEntry", entries)
        if not merged.keys().isdisjoint(entries):
            raise CelEvaluationError("transformMapEntry() gave one key twice")
        merged |= entries
    return merged


def _sort_by(keys: Iterable[Value], body: Step, scope: Scope) -> list[Value]:
    pairs = [(item, body(scope)) for item in keys]
    return sorted_by([item for item, _ in pairs], [key for _, key in pairs])


# How each loop makes its result from the turns, its body and the scope that the turns set.
_FOLDS: dict[str, Callable[[Iterable[Value], Step, Scope], Value]] = {
    "all": partial(_quantifier, "all", False),
    "exists": partial(_quantifier, "exists", True),
    "exists_one": _exactly_one,
    "existsOne": _exactly_one,
    "map": _to_list,
    "filter": _to_list,
    "transformList": _to_list,
    "transformMap": lambda keys, body, scope: {key: body(scope) for key in keys},
    "transformMapEntry": _merge_entries,
    "sortBy": _sort_by,
}

# By the macro's name and its number of arguments.
_VARIABLE_COUNTS = {
    **{(name, 2): 1 for name in ("all", "exists", "exists_one", "existsOne", "map", "filter", "sortBy")},
    **{(name, 3): 2 for name in ("all", "exists", "exists_one", "existsOne")},
    **{(name, count): 2 for name in ("transformList", "transformMap", "transformMapEntry") for count in (3, 4)},
    ("map", 3): 1,
}
MACRO_NAMES: Final = frozenset(_FOLDS)
