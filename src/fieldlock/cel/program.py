"""Compile an expression once, evaluate it often.

cel-expr-python parses the text. Its runtime is not used: it has no place for the API server's unordered lists and
opaque types, cuts strings at a NUL, and copies its input, which alone takes longer than evaluating in place.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from fieldlock.cel.compiler import build
from fieldlock.cel.errors import CelCompileError, CelLimitError
from fieldlock.cel.macros import BUDGET, MOST_ITERATIONS
from fieldlock.cel.reads import paths_read
from fieldlock.cel.syntax import check_operators, parse
from fieldlock.cel.values import Value, to_json
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json


class Program:
    """Keeps no state between evaluations, so threads can share it."""

    def __init__(self, source: str, variables: Sequence[str]) -> None:
        self.source = source
        try:
            self.tree = parse(source)
            self._run = build(self.tree, dict.fromkeys(variables, False))
        except RecursionError:
            raise CelCompileError("the expression is nested too deeply") from None
        self.reads: Mapping[str, tuple[FieldPath, ...]] = paths_read(self.tree, variables)
        """The subtrees that can decide the result. A variable that is not used has no entry; `()` is all of one."""

    def evaluate(self, values: Mapping[str, Value]) -> Json:
        """The result as JSON, where an empty optional is null. Raises CelEvaluationError.

        Only what the expression reaches is looked at, however large the input. A NUL is a character like any other.
        """
        try:
            result = self._run({**values, BUDGET: [MOST_ITERATIONS]})
            return result if type(result) is bool else to_json(result)
        except (RecursionError, MemoryError, OverflowError):
            raise CelLimitError("a value is too large or nested too deeply") from None


def compile_expression(source: str, variables: Sequence[str]) -> Program:
    """Every variable is dynamically typed. Raises CelCompileError."""
    return _compile(source, tuple(variables))


@lru_cache(maxsize=4096)
def _compile(source: str, variables: tuple[str, ...]) -> Program:
    program = Program(source, variables)
    check_operators(source)
    return program
