"""The table of functions, and the choice of an overload by the types of the arguments."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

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


_FUNCTIONS: dict[Signature, Function] = {}


def function(name: str, *parameters: type) -> Callable[[_F], _F]:
    """Declares `name(a, b)`. A parameter of `object` takes anything."""
    return _declaring(Signature(name, False, len(parameters)), parameters)


def method(name: str, *parameters: type) -> Callable[[_F], _F]:
    """Declares `a.name(b)`."""
    return _declaring(Signature(name, True, len(parameters)), parameters)


def _declaring(signature: Signature, parameters: tuple[type, ...]) -> Callable[[_F], _F]:
    def declare(implementation: _F) -> _F:
        _FUNCTIONS.setdefault(signature, Function(signature.name)).overloads.append((parameters, implementation))
        return implementation

    return declare


def find_function(signature: Signature) -> Function | None:
    return _FUNCTIONS.get(signature)


def known_signatures() -> list[Signature]:
    return list(_FUNCTIONS)
