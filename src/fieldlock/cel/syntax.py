"""Text to a syntax tree, through Google's parser. Macros stay plain calls."""

import re
import struct
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from fieldlock.cel.errors import CelCompileError
from fieldlock.cel.values import UInt


class Literal(NamedTuple):
    value: Any


class Name(NamedTuple):
    name: str


class Select(NamedTuple):
    operand: "Node"
    field: str


class Call(NamedTuple):
    """Operators too, under names such as `_+_`."""

    function: str
    target: "Node | None"
    arguments: tuple["Node", ...]


class ListOf(NamedTuple):
    items: tuple[tuple["Node", bool], ...]
    """Each item, and whether it is optional, as in `[?x]`."""


class MapOf(NamedTuple):
    entries: tuple[tuple["Node", "Node", bool], ...]
    """Each key, its value, and whether the entry is optional."""


Node: TypeAlias = Literal | Name | Select | Call | ListOf | MapOf

_ISSUE = re.compile(r"<input>:(-?\d+):(-?\d+): (.*)")
_FALSE_OVERLOAD = re.compile(r"found no matching overload for '([_!-][^a-z]*)' applied to '\((.*)\)'")
_NUMBERS = {"int", "uint", "double"}


def parse(source: str) -> Node:
    if "\0" in source:
        raise CelCompileError("the expression holds a NUL character; write \\x00")
    try:
        packed = _environment(macros=False).compile(source, disable_check=True).serialize()
    except (RuntimeError, TypeError) as error:
        if "recursion" in str(error):
            raise CelCompileError("the expression is nested too deeply: the parser takes 32 levels") from None
        issue = _ISSUE.search(str(error))
        raise CelCompileError(_placed(issue) if issue else "the text cannot be read as an expression") from None
    parsed = _fields(_fields(packed)[2][0])
    return _node(parsed[2][0])


def check_operators(source: str) -> None:
    """Refuses an operator that cannot work whatever the variables hold, as in `size(x) == 'a'`."""
    try:
        _environment(macros=True).compile(source)
    except RuntimeError as error:
        # The checker knows neither our variables nor our libraries, and passes over what it cannot name.
        for issue in _ISSUE.finditer(str(error)):
            overload = _FALSE_OVERLOAD.match(issue[3])
            types = set(overload[2].split(", ")) if overload else set()
            if types and types <= {*_NUMBERS, "string", "bool", "bytes"} and not types <= _NUMBERS:
                raise CelCompileError(_placed(issue)) from None


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Select):
        return (node.operand,)
    if isinstance(node, Call):
        return node.arguments if node.target is None else (node.target, *node.arguments)
    if isinstance(node, ListOf):
        return tuple(item for item, _ in node.items)
    if isinstance(node, MapOf):
        return tuple(part for key, value, _ in node.entries for part in (key, value))
    return ()


def dotted_name(node: Node | None) -> str | None:
    """`a.b.c`, if the node is nothing else."""
    if isinstance(node, Select):
        prefix = dotted_name(node.operand)
        return prefix and f"{prefix}.{node.field}"
    return node.name if isinstance(node, Name) else None


@cache
def _environment(*, macros: bool) -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_optional

    config = cel.NewEnvConfigFromYaml(f"stdlib: {{disable_macros: {'false' if macros else 'true'}}}")
    return cel.NewEnv(config=config, extensions=[ext_optional.ExtOptional()])


def _placed(issue: re.Match[str]) -> str:
    line, column = int(issue[1]), int(issue[2])
    text = re.sub(r" \[[A-Z_]+\]$", "", issue[3])
    text = text[:1].lower() + text[1:]
    if line < 1:
        return text
    return f"{text} (column {column})" if line == 1 else f"{text} (line {line}, column {column})"


# The parser hands over its tree only as a `cel.expr.ParsedExpr` message; the numbers below are its field numbers.


def _node(message: bytes) -> Node:
    expression = _fields(message)
    kind = max(expression)
    body = _fields(expression[kind][0])
    if kind == 3:
        return Literal(_constant(body))
    if kind == 4:
        return Name(body[1][0].decode().removeprefix("."))
    if kind == 5:
        return Select(_node(body[1][0]), body[2][0].decode())
    if kind == 6:
        target = _node(body[1][0]) if 1 in body else None
        return Call(body[2][0].decode(), target, tuple(map(_node, body.get(3, ()))))
    if kind == 7:
        optional = _packed_numbers(b"".join(body.get(2, ())))
        return ListOf(tuple((_node(item), index in optional) for index, item in enumerate(body.get(1, ()))))
    if kind == 9:
        # Only `optMap` and `optFlatMap` arrive expanded, into a loop that does nothing but bind a variable.
        return Call("bind", Name("cel"), (Name(body[3][0].decode()), _node(body[4][0]), _node(body[7][0])))
    if 1 in body:
        raise CelCompileError("there are no message types to construct; write a map as {'key': value}")
    entries = map(_fields, body.get(2, ()))
    return MapOf(tuple((_node(entry[3][0]), _node(entry[4][0]), 5 in entry) for entry in entries))


def _constant(body: dict[int, list[Any]]) -> Any:
    ((kind, (raw,)),) = body.items()
    if kind == 2:
        return bool(raw)
    if kind == 3:
        return raw - 2**64 if raw >= 2**63 else raw
    if kind == 4:
        return UInt(raw)
    if kind == 6:
        return raw.decode()
    return None if kind == 1 else raw


def _fields(message: bytes) -> dict[int, list[Any]]:
    fields: dict[int, list[Any]] = {}
    position = 0
    value: Any
    while position < len(message):
        tag, position = _varint(message, position)
        if tag & 7 == 1:
            (value,), position = struct.unpack_from("<d", message, position), position + 8
        else:
            value, position = _varint(message, position)
            if tag & 7 == 2:
                value, position = message[position : position + value], position + value
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def _packed_numbers(data: bytes) -> set[int]:
    numbers, position = set(), 0
    while position < len(data):
        number, position = _varint(data, position)
        numbers.add(number)
    return numbers


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while data[position] & 0x80:
        value |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return value | data[position] << shift, position + 1
