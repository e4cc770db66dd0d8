"""Go's own template functions and Sprig's, with limits, and with nil treated as Go treats it."""

import inspect
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, wraps
from math import prod
from typing import Any, Final

from gotpl import FunctionResult
from gotpl.funcs import slim_sprig, sprig
from gotpl.runtime.callables import PreparedFunctionRegistry
from gotpl.runtime.sync_vm import _builtin_functions
from gotpl.runtime.values import INVALID, UNTYPED_NIL

from fieldlock.gotemplate.dialect import Dialect, Function, TextMap
from fieldlock.gotemplate.errors import UnknownOutputError

MOST_SIZE: Final = 2_000_000
"""How many characters and items the function calls of one rendering may handle in all."""
size_left: ContextVar[int] = ContextVar("size_left")
given_values: ContextVar[object] = ContextVar("given_values")

# Sprig counts these as hermetic, although they use chance, the clock or the time zone. derivePassword takes seconds.
_UNKNOWN: Final = (
    "ago",
    "bcrypt",
    "derivePassword",
    "durationRound",
    "encryptAES",
    "gen",
    "htpasswd",
    "mustToDate",
    "randInt",
    "shuffle",
    "toDate",
)
# The result of these can be as large as the product of their arguments' sizes, or as their largest argument.
_MULTIPLYING: Final = ("indent", "join", "mustRegexReplace", "nindent", "regexReplace", "repeat", "replace", "wrapWith")
_COUNTING: Final = ("seq", "until")
_OF_THE_HOST: Final = ("env", "expandenv", "getHostByName")


@cache
def functions(dialect: Dialect = Dialect()) -> PreparedFunctionRegistry:  # noqa: B008
    builtins = _builtin_functions("go")
    equal = builtins["eq"]

    def eq(first: object, second: object, *others: object) -> bool:
        return any(first is it if first is None or it is None else equal(first, it) for it in (second, *others))

    def ne(first: object, second: object) -> bool:
        return not eq(first, second)

    def index(value: object, *keys: Any) -> object:
        for key in keys:
            value = value.get(key, "") if isinstance(value, TextMap) else builtins["index"](value, key)
        return value

    every = {**builtins, "eq": eq, "ne": ne, "index": index, **_library(dialect.library), **dict(dialect.added)}
    adapted = {name: _adapted(name, it) for name, it in every.items()}
    if dialect.values_function:
        adapted[dialect.values_function] = lambda: given_values.get()
    return PreparedFunctionRegistry(adapted, includes_builtins=True)


def _library(name: str) -> dict[str, Function]:
    if name == "none":
        return {}
    hermetic = dict((slim_sprig if name == "slim" else sprig).hermetic_text_func_map())
    others = (each for each in sprig.text_func_map() if name == "whole" and each not in _OF_THE_HOST)
    return {**{each: _unknown(each) for each in others}, **hermetic}


def _unknown(name: str) -> Function:
    def call(*arguments: object) -> object:
        raise UnknownOutputError(f"the result of the function {name} cannot be known")

    return call


def _adapted(name: str, function: Function) -> Function:
    if name.startswith(_UNKNOWN):
        return _unknown(name)
    takes_map = _map_parameters(name, function)

    @wraps(function)
    def call(*given: object) -> object:
        nil = UNTYPED_NIL if name in ("print", "println") else None
        arguments = [nil if it is None or it is INVALID or it is UNTYPED_NIL else it for it in given]
        arguments = [_as_map(it) if takes_map(index) else it for index, it in enumerate(arguments)]
        if name.startswith((*_MULTIPLYING, *_COUNTING)):
            sizes = [abs(it) if isinstance(it, int) else _size_of(it) for it in arguments]
            _check_size(max(sizes, default=0) if name.startswith(_COUNTING) else prod(sorted(sizes)[-2:]))
        if name == "printf" and arguments:
            _check_size(_widest(*arguments))
        _spend(_reading_cost(name, arguments))
        result = function(*arguments)
        _spend(_size_of(result.value if isinstance(result, FunctionResult) else result))
        return None if result is INVALID else result

    return call


def _widest(pattern: object, *arguments: object) -> int:
    """The sum of the widths and precisions of a format. A star takes its number from an argument."""
    options = " ".join(re.findall(r"%[-+# \d.*\[\]]*", str(pattern)))
    given = (abs(it) for it in arguments if isinstance(it, int) and "*" in options)
    return sum(int(digits.lstrip("0")[:18] or 0) for digits in re.findall("[0-9]+", options)) + sum(given)


def _reading_cost(name: str, arguments: list[object]) -> int:
    """A function can read much and give little. Reading text is a hundred times cheaper than comparing items."""
    items = max((len(it) for it in arguments if isinstance(it, list)), default=0)
    if (plain := name.removeprefix("must").lower()) in ("has", "uniq", "without"):
        return items * (items if plain == "uniq" else len(arguments) - 1)
    return (items + sum(len(it) for it in arguments if isinstance(it, str))) // 100


def _map_parameters(name: str, function: Function) -> Callable[[int], bool]:
    """Tells which arguments must be maps. gotpl checks the other types itself."""
    if "merge" in name.lower():
        return lambda index: True
    parameters = [it for it in inspect.signature(function).parameters.values() if it.kind is not it.KEYWORD_ONLY]
    are_maps = [str(it.annotation).startswith("dict[") for it in parameters]
    return lambda index: are_maps[min(index, len(are_maps) - 1)]


def _as_map(value: object) -> object:
    if value is not None and not isinstance(value, dict):
        raise TypeError("expected a map")
    return {} if value is None else value


def _size_of(value: object) -> int:
    """It stops counting past the limit, since a value can hold another many times, or itself."""
    size, pending = 0, [value]
    while pending and size <= MOST_SIZE:
        item = pending.pop()
        size += len(item) if isinstance(item, str | list | dict) else 0
        pending += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return size


def _spend(size: int) -> None:
    _check_size(size)
    size_left.set(size_left.get() - size)


def _check_size(size: int) -> None:
    if size > size_left.get():
        raise UnknownOutputError(f"the template's functions handle more than {MOST_SIZE:,} characters and items")
