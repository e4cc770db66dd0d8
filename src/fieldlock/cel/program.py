"""A compiled CEL expression: its value for some input, and the parts of the input that it reads.

cel-expr-python parses the text. Its runtime is not used: it has no place for the API server's unordered lists and
opaque types, cuts strings at a NUL, and copies its input, which alone takes longer than evaluating in place.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from fieldlock.cel.compiler import build
from fieldlock.cel.cost import METER, Meter
from fieldlock.cel.errors import CelCompileError, CelLimitError
from fieldlock.cel.macros import macro_of
from fieldlock.cel.syntax import Call, Literal, Name, Node, Select, check_operators, children, parse
from fieldlock.cel.values import Value, to_json
from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json

# The variable comes first in each path. A local name has a path only if it is another name for that place.
_Places: TypeAlias = Mapping[str, FieldPath | None]


class Program:
    """A compiled expression. It keeps no state between evaluations, so threads can share it."""

    def __init__(self, source: str, variables: Sequence[str]) -> None:
        try:
            self.tree = parse(source)
            self._run = build(self.tree, dict.fromkeys(variables, False))
        except RecursionError:
            raise CelCompileError("the expression is nested too deeply") from None
        check_operators(source)
        self.reads: Mapping[str, tuple[FieldPath, ...]] = _paths_read(self.tree, variables)
        """The subtrees that can decide the result. A variable that is not used has no entry; `()` is all of one."""

    def paths_in(self, variable: str) -> list[FieldPath]:
        """Every path that it names inside a variable. Unlike in `reads`, one may lie inside another."""
        return [path[1:] for path in dict.fromkeys(_reads(self.tree, {variable: (variable,)}))]

    def evaluate(self, values: Mapping[str, Value]) -> Json:
        """The result as JSON, where an empty optional is null. Raises CelEvaluationError.

        Only what the expression reaches is looked at, however large the input. A NUL is a character like any other.
        """
        check_cpu_limit()
        try:
            result = self._run({**values, METER: Meter()})
            return result if type(result) is bool else to_json(result)
        except (RecursionError, OverflowError):
            raise CelLimitError("a value is too large or nested too deeply") from None


def compile_expression(source: str, variables: Sequence[str]) -> Program:
    """Every variable is dynamically typed. Raises CelCompileError."""
    return _compile(source, tuple(variables))


_compile = lru_cache(maxsize=4096)(Program)


def _paths_read(node: Node, variables: Sequence[str]) -> dict[str, tuple[FieldPath, ...]]:
    """For each variable that is used, the subtrees that decide the result. None of them lies inside another."""
    found = dict.fromkeys(_reads(node, {variable: (variable,) for variable in variables}))
    reads: dict[str, tuple[FieldPath, ...]] = {}
    for path in found:
        if not any(path[:length] in found for length in range(1, len(path))):
            reads[str(path[0])] = (*reads.get(str(path[0]), ()), path[1:])
    return reads


def _reads(node: Node, places: _Places) -> Iterator[FieldPath]:
    if (path := _place(node, places)) is not None:
        yield path
    elif isinstance(node, Call) and (macro := macro_of(node)):
        alias = _place(macro.subject, places) if macro.name == "bind" else None
        inner = {**places, **dict.fromkeys(macro.variables, alias)}
        found = [path for body in macro.bodies for path in _reads(body, inner)]
        if alias is None or not any(path[: len(alias)] == alias for path in found):
            yield from _reads(macro.subject, places)
        yield from found
    else:
        for child in children(node):
            yield from _reads(child, places)


def _place(node: Node, places: _Places) -> FieldPath | None:
    if isinstance(node, Name):
        return places.get(node.name)
    if isinstance(node, Select):
        parent = _place(node.operand, places)
        return parent and (*parent, node.field)
    if isinstance(node, Call) and node.function in ("_?._", "_[_]", "_[?_]"):
        operand, key = node.arguments
        if isinstance(key, Literal) and isinstance(key.value, str):
            parent = _place(operand, places)
            return parent and (*parent, key.value)
    return None
