"""The table of functions, and the choice of an overload by the types of the arguments."""

from collections.abc import Callable
from itertools import product
from types import NoneType, UnionType
from typing import NamedTuple, TypeAlias, TypeVar, get_args

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.values import MapList, Record, SetList, Unreadable, Value, no_overload

Implementation: TypeAlias = Callable[..., Value]
_F = TypeVar("_F", bound=Implementation)

_PLAIN: dict[type, type] = {Record: dict, SetList: list, MapList: list}


class Signature(NamedTuple):
    """How a function is called, apart from the types of its arguments."""

    name: str
    is_method: bool
    arity: int
    """The receiver of a method counts."""


class Function:
    """The overloads of one signature."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.overloads: list[tuple[tuple[type, ...], Implementation]] = []
        self.chosen: dict[tuple[type, ...], Implementation] = {}

    def choose(self, *arguments: Value) -> Implementation:
        """Looks up what `chosen` lacks, and remembers it."""
        given = tuple(map(type, arguments))
        plain = [_PLAIN.get(kind, kind) for kind in given]
        for parameters, implementation in self.overloads:
            fits = all(wanted in (kind, object) for wanted, kind in zip(parameters, plain, strict=True))
            if fits and Unreadable not in given:
                self.chosen[given] = implementation
                return implementation
        raise no_overload(self.name, *arguments)

    def __call__(self, *arguments: Value) -> Value:
        return (self.chosen.get(tuple(map(type, arguments))) or self.choose(*arguments))(*arguments)


FUNCTIONS: dict[Signature, Function] = {}


def function(name: str, *parameters: type | UnionType, is_method: bool = False) -> Callable[[_F], _F]:
    """Declares `name(a, b)`. `object` takes anything, `int | str` either type, and `int | None` can be left out."""

    def declare(implementation: _F) -> _F:
        for choice in product(*(get_args(parameter) or (parameter,) for parameter in parameters)):
            types = tuple(kind for kind in choice if kind is not NoneType)
            signature = Signature(name, is_method, len(types))
            FUNCTIONS.setdefault(signature, Function(name)).overloads.append((types, implementation))
        return implementation

    return declare


def method(name: str, *parameters: type | UnionType) -> Callable[[_F], _F]:
    """Declares `a.name(b)`."""
    return function(name, *parameters, is_method=True)


def parser(name: str, test: str, wanted: str, *options: type | UnionType) -> Callable[[_F], Implementation]:
    """Declares a pair such as `ip(text)` and `isIP(text)`, from a function that gives None for what it cannot read."""

    def declare(read: _F) -> Implementation:
        @function(name, str, *options)
        def parse(*arguments: Value) -> Value:
            if (value := read(*arguments)) is None:
                raise CelEvaluationError(f"the string is not {wanted}")
            return value

        function(test, str, *options)(lambda *arguments: read(*arguments) is not None)
        return parse

    return declare
