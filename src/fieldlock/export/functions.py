"""Rewrites a call of a function in `functions.yaml`, with the conditions under which it cannot fail."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fieldlock.cel.errors import CelCompileError, CelEvaluationError
from fieldlock.cel.program import compile_expression
from fieldlock.export import limits
from fieldlock.export.logic import FALSE, TRUE, all_of, any_of
from fieldlock.export.tables import read_table
from fieldlock.export.terms import FAILS, JSON_TYPES, Term, plain, storable, typed
from fieldlock.export.values import Inexpressible, dyn

UNFORESEEN = "its CEL calls {}(), which could fail in a way that the export cannot foresee"


class Overload(NamedTuple):
    """One signature in `functions.yaml`."""

    parameters: tuple[str, ...]
    result: str
    condition: str

    @classmethod
    def of(cls, signature: str, condition: str | None) -> "Overload":
        parameters, result = signature.split(" -> ")
        return cls(tuple(parameters.split()), result, condition or TRUE)


FUNCTIONS: dict[str, list[Overload]] = {
    name: [Overload.of(*overload) for overload in overloads.items()]
    for names, overloads in read_table("functions.yaml").items()
    for name in names.split()
}
_TAKE_A_PATTERN = ("matches", "find", "findAll")
_PLACEHOLDER = re.compile(r"\$([0-2]|scan|search)")


def call(name: str, operands: Sequence[Term], is_method: bool, loops: int) -> Term:
    """A call of a function of `functions.yaml`, inside this many loops."""
    overloads = [overload for overload in FUNCTIONS.get(name, ()) if len(overload.parameters) == len(operands)]
    if not overloads or (name == "ip" and is_method):
        raise Inexpressible(UNFORESEEN.format(name))
    if name in _TAKE_A_PATTERN and operands[1].constant is None:
        raise Inexpressible("its CEL matches against a pattern that is not a constant, and so may not be a valid one")
    if name in _TAKE_A_PATTERN and _evaluated(f"''.find({operands[1].text}) == ''") == FALSE:
        return FAILS
    cases = dict(_cases(overloads, operands, _sizes(name, operands, loops)))
    if not cases:
        _refuse_other_types(name, operands)
        return FAILS
    results = set(cases.values())
    result = results.pop() if len(results) == 1 else "dyn"
    text = _spelt(name, [operand.text for operand in operands], is_method)
    needs = (*(need for operand in operands for need in operand.needs), any_of(*cases))
    return Term(dyn(text) if result in ("dyn", "list", "type") else text, result, needs)


def _sizes(name: str, operands: Sequence[Term], loops: int) -> dict[str, int]:
    scan = limits.SCANNED[loops]
    if name in _TAKE_A_PATTERN:
        # The server charges for the length of the text times that of the pattern.
        usual = limits.PATTERN_CHARACTERS[min(loops, 1)]
        scan = max(scan * usual // max(len(operands[1].text), usual), 64)
    return {"scan": scan, "search": limits.SEARCHED[loops]}


def _cases(overloads: list[Overload], operands: Sequence[Term], sizes: dict[str, int]) -> Iterator[tuple[str, str]]:
    """The condition for each overload that could apply, with its result."""
    for overload in overloads:
        tests = [_accepts(parameter, operand) for parameter, operand in zip(overload.parameters, operands, strict=True)]
        if FALSE not in tests and (condition := _filled(overload.condition, operands, sizes)) != FALSE:
            yield all_of(*tests, condition), overload.result


def _accepts(parameter: str, operand: Term) -> str:
    if parameter == "any":
        storable(operand)
        return TRUE
    return typed(plain(operand), *parameter.split("|"))


def _filled(template: str, operands: Sequence[Term], sizes: dict[str, int]) -> str:
    used = [operands[int(place)] for place in _PLACEHOLDER.findall(template) if place not in sizes]
    text = _PLACEHOLDER.sub(lambda at: str(sizes.get(at[1]) or operands[int(at[1])].text), template)
    # The server works out a constant conversion when it loads the policy, and refuses the policy if that fails.
    return _evaluated(text) if used and all(operand.constant for operand in used) else text


def _evaluated(condition: str) -> str:
    """TRUE or FALSE for a condition on constants. One that fails is false."""
    try:
        return TRUE if compile_expression(condition, ()).evaluate({}) else FALSE
    except (CelCompileError, CelEvaluationError):
        return FALSE


def _refuse_other_types(name: str, operands: Sequence[Term]) -> None:
    """The table lists every overload for JSON values, but only some for the rest."""
    for operand in operands:
        if operand.type not in JSON_TYPES:
            raise Inexpressible(f"its CEL uses {name.strip('_@')} on a {operand.type}, which could fail")


def _spelt(name: str, operands: list[str], is_method: bool) -> str:
    if name == "-_":
        return f"(-{operands[0]})"
    if name.startswith(("_", "@")):
        return f"({operands[0]} {name.strip('_@')} {operands[1]})"
    if is_method:
        return f"{operands[0]}.{name}({', '.join(operands[1:])})"
    return f"{name}({', '.join(operands)})"
