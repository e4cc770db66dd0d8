"""No function fails in any way but with a CelEvaluationError, whatever it is given."""

import math
from contextlib import suppress
from random import Random

import pytest

from fieldlock.cel.compiler import build
from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import FUNCTIONS
from fieldlock.cel.syntax import parse
from fieldlock.cel.values import MAX_INT, MIN_INT, UInt, to_json

TEXTS = [
    "",
    "a",
    "é\0",
    "\ud800",
    "%",
    "%.999f",
    "%e%s",
    "-",
    "9" * 5000,
    "1e999",
    "../x",
    "99:99",
    "x://[",
    "²",
    "1.²",
]
VALUES = [
    *TEXTS,
    *(0, -1, 2, MAX_INT, MIN_INT, UInt(0), UInt(2**64 - 1), 0.0, -1.5, 1e308, math.inf, math.nan),
    *(True, None, b"\xff", {}, {"a": None}, [], [1, "a"], [[], {}], [math.nan, 1.0], [None, None]),
]
OPAQUE = [
    *("quantity('1e999')", "quantity('-1n')", "semver('1.2.3-a')", "url('/')", "ip('::')", "cidr('0.0.0.0/0')"),
    *("duration('-2562047h')", "timestamp('0001-01-01T00:00:00Z')", "timestamp('9999-12-31T23:59:59+23:00')"),
    *("optional.none()", "optional.of([])", "format.datetime()", "int"),
]


@pytest.mark.parametrize("signature", list(FUNCTIONS), ids=lambda one: f"{one.name}/{one.arity}")
def test_awkward_arguments(signature):
    function, random = FUNCTIONS[signature], Random(1)
    values = [*VALUES, *(build(parse(source), {})({}) for source in OPAQUE)]
    for parameters, _ in function.overloads:
        choices = [[value for value in values if kind in (object, type(value))] for kind in parameters]
        assert all(choices)
        for _ in range(150):
            with suppress(CelEvaluationError):
                to_json(function(*map(random.choice, choices)))
