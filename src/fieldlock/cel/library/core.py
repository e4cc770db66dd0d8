"""CEL's own operators, conversions and optional values."""

import math
import operator
import re
from collections.abc import Callable
from functools import partial

from fieldlock.cel import values
from fieldlock.cel.errors import CelEvaluationError, CelLimitError
from fieldlock.cel.functions import function, method
from fieldlock.cel.values import NONE, Opaque, Optional, Type, UInt, Value, no_overload, type_name

ORDERINGS = {"_<_": operator.lt, "_<=_": operator.le, "_>_": operator.gt, "_>=_": operator.ge}

_LONGEST = 2**24
_WHOLE = re.compile(r"[+-]?[0-9]{1,1000}")
_DECIMAL = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)|nan", re.IGNORECASE)
_BOOLEANS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True)
_BOOLEANS |= dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False)


def check_length(length: int) -> None:
    """Values can double at each step, and adding two lists costs nothing."""
    if length > _LONGEST:
        raise CelLimitError("the expression builds a value that is too large")


def checked_int(number: int) -> int:
    if not values.MIN_INT <= number <= values.MAX_INT:
        raise CelEvaluationError("integer overflow")
    return number


def _checked_uint(number: int) -> UInt:
    if not 0 <= number <= values.MAX_UINT:
        raise CelEvaluationError("unsigned integer overflow")
    return UInt(number)


def _order_numbers(compare: Callable[[float, float], Value], left: float, right: float) -> Value:
    if left != left or right != right:
        raise CelEvaluationError("NaN values cannot be ordered")
    return compare(left, right)


def _quotient(left: int, right: int) -> int:
    if right == 0:
        raise CelEvaluationError("division by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: int, right: int) -> int:
    if right == 0:
        raise CelEvaluationError("modulus by zero")
    return left - checked_int(_quotient(left, right)) * right if right < 0 or left < 0 else left % right


def _checking(operate: Callable[[int, int], int], check: Callable[[int], int]) -> Callable[[int, int], int]:
    return lambda left, right: check(operate(left, right))


_ARITHMETIC: dict[str, Callable[[int, int], int]]
_ARITHMETIC = {"_+_": operator.add, "_-_": operator.sub, "_*_": operator.mul, "_/_": _quotient, "_%_": _remainder}

for _name, _compare in ORDERINGS.items():
    for _kind in (int, str, bytes, bool):
        function(_name, _kind, _kind)(_compare)
    function(_name, int | UInt | float, int | UInt | float)(partial(_order_numbers, _compare))

for _name, _operate in _ARITHMETIC.items():
    function(_name, int, int)(_checking(_operate, checked_int))
    function(_name, UInt, UInt)(_checking(_operate, _checked_uint))

function("_+_", float, float)(operator.add)
function("_-_", float, float)(operator.sub)
function("_*_", float, float)(operator.mul)
function("size", str | bytes | list | dict)(len)
method("size", str | bytes | list | dict)(len)
function("!_", bool)(operator.not_)
function("-_", float)(operator.neg)
function("-_", int)(lambda number: checked_int(-number))
function("@in", object, dict)(lambda key, entries: isinstance(key, str | int | float) and key in entries)
function("dyn", object)(lambda value: value)
function("type", object)(lambda value: Type(type_name(value)))
method("contains", str, str)(operator.contains)
method("startsWith", str, str)(str.startswith)
method("endsWith", str, str)(str.endswith)


@function("_/_", float, float)
def _divide_doubles(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


@function("_+_", str, str)
@function("_+_", bytes, bytes)
@function("_+_", list, list)
def _concatenate(left: Value, right: Value) -> Value:
    check_length(len(left) + len(right))
    return left + right


@function("int", int | UInt | float | str)
def _to_int(value: float | str) -> int:
    if isinstance(value, str) and not _WHOLE.fullmatch(value):
        raise CelEvaluationError("the string is not a whole number")
    if isinstance(value, float) and not values.MIN_INT < value < values.MAX_INT:
        raise CelEvaluationError("integer overflow")
    return checked_int(int(value))


@function("uint", int | UInt | float | str)
def _to_uint(value: float | str) -> UInt:
    if isinstance(value, str) and not (_WHOLE.fullmatch(value) and value.isdigit()):
        raise CelEvaluationError("the string is not an unsigned number")
    if isinstance(value, float) and not 0 <= value < values.MAX_UINT:
        raise CelEvaluationError("unsigned integer overflow")
    return _checked_uint(int(value))


@function("double", int | UInt | float | str)
def _to_double(value: float | str) -> float:
    if isinstance(value, str) and (
        not _DECIMAL.fullmatch(value) or (math.isinf(float(value)) and "inf" not in value.lower())
    ):
        raise CelEvaluationError("the string is not a number")
    return float(value)


@function("bool", bool | str)
def _to_bool(value: bool | str) -> bool:
    if isinstance(value, bool):
        return value
    if value not in _BOOLEANS:
        raise CelEvaluationError("the string is not a boolean")
    return _BOOLEANS[value]


function("bytes", bytes)(bytes)
function("bytes", str)(lambda text: text.encode(errors="replace"))
function("string", str | int | UInt)(str)
function("string", bool)(lambda value: "true" if value else "false")


@function("string", bytes)
def _decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise CelEvaluationError("the bytes are not UTF-8") from None


@function("string", float)
def double_text(number: float) -> str:
    """As Go's `%g`: the fewest digits that give the number back, with an exponent from a million up."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else f"{'+' if number > 0 else '-'}Inf"
    if number == 0 or 1e-4 <= abs(number) < 1e6:
        return repr(number).removesuffix(".0")
    return next(text for digits in range(17) if float(text := f"{number:.{digits}e}") == number)


# The syntax of optionals, `or` and `orValue` are the compiler's, and the parser expands `optMap`.
function("optional.of", object)(lambda value: Optional(True, value))
function("optional.none")(lambda: NONE)
method("hasValue", Optional)(lambda optional: optional.present)
method("first", list)(lambda items: Optional(True, items[0]) if items else NONE)
method("last", list)(lambda items: Optional(True, items[-1]) if items else NONE)


@function("optional.ofNonZeroValue", object)
def _of_non_zero(value: Value) -> Optional:
    is_zero = value.identity() == 0 if isinstance(value, Opaque) else not value
    return NONE if is_zero else Optional(True, value)


@method("value", Optional)
def _value(optional: Optional) -> Value:
    if not optional.present:
        raise CelEvaluationError("value() was called on an empty optional")
    return optional.value


@function("optional.unwrap", list)
@method("unwrapOpt", list)
def _unwrap(items: list[Value]) -> list[Value]:
    if not all(isinstance(item, Optional) for item in items):
        raise no_overload("optional.unwrap", items)
    return [item.value for item in items if item.present]
