"""Resource quantities: `quantity('4Gi').isGreaterThan(quantity('500Mi'))`."""

import re
from fractions import Fraction

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method
from fieldlock.cel.values import MAX_INT, MIN_INT, Opaque
from fieldlock.model.ordered import POWERS_OF_TEN, parse_quantity

_PARTS = re.compile(r"[+-]?0*([0-9]*)\.?([0-9]*)(.*)")
_POWERS = {"": 0, **POWERS_OF_TEN}


class Quantity(Opaque, frozen=True):
    type_name = "kubernetes.Quantity"
    amount: Fraction
    whole: bool
    """Whether the server holds it as a whole number. It holds `1000m` and `1.0` otherwise."""

    def identity(self) -> Fraction:
        return self.amount

    def to_json(self) -> str:
        if self.amount.denominator == 1:
            return str(self.amount)
        scaled = ((self.amount * 1000**step, suffix) for step, suffix in enumerate("mun", 1))
        return next(f"{amount}{suffix}" for amount, suffix in scaled if amount.denominator == 1)


def _amount(text: str) -> Fraction | None:
    return parse_quantity(text) if text == text.strip() else None


@function("quantity", str)
def _quantity(text: str) -> Quantity:
    amount, parts = _amount(text), _PARTS.fullmatch(text)
    if amount is None or parts is None:
        raise CelEvaluationError("the string is not a quantity")
    digits, decimals, suffix = parts[1] or "0", parts[2], parts[3]
    if suffix.endswith("i"):
        return Quantity(amount, not decimals and len(digits) + 3 * ("KMGTPE".index(suffix[0]) + 1) <= 14)
    power = _POWERS[suffix] if suffix in _POWERS else int(suffix[1:])
    return Quantity(amount, len(digits + decimals) <= 18 and power >= len(decimals))


@method("isInteger", Quantity)
def _is_integer(quantity: Quantity) -> bool:
    return quantity.whole and MIN_INT <= quantity.amount <= MAX_INT


@method("asInteger", Quantity)
def _as_integer(quantity: Quantity) -> int:
    if not _is_integer(quantity):
        raise CelEvaluationError("the quantity cannot be converted to an integer")
    return int(quantity.amount)


@method("asApproximateFloat", Quantity)
def _as_float(quantity: Quantity) -> float:
    try:
        return float(quantity.amount)
    except OverflowError:
        return float("inf") * _sign(quantity.amount)


@method("add", Quantity, Quantity)
@method("add", Quantity, int)
def _add(left: Quantity, right: Quantity | int, sign: int = 1) -> Quantity:
    other = right if isinstance(right, Quantity) else Quantity(Fraction(right), True)
    whole = (left.whole or not left.amount) and (other.whole or not other.amount)
    return Quantity(left.amount + sign * other.amount, whole)


def _sign(amount: Fraction) -> int:
    return (amount > 0) - (amount < 0)


function("isQuantity", str)(lambda text: _amount(text) is not None)
function("sign", Quantity)(lambda quantity: _sign(quantity.amount))
method("sign", Quantity)(lambda quantity: _sign(quantity.amount))
method("sub", Quantity, Quantity)(lambda left, right: _add(left, right, -1))
method("sub", Quantity, int)(lambda left, right: _add(left, right, -1))
method("isLessThan", Quantity, Quantity)(lambda left, right: left.amount < right.amount)
method("isGreaterThan", Quantity, Quantity)(lambda left, right: left.amount > right.amount)
method("compareTo", Quantity, Quantity)(lambda left, right: _sign(left.amount - right.amount))
