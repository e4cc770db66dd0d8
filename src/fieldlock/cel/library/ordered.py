"""Quantities and semantic versions: `quantity('4Gi').isGreaterThan(quantity('500Mi'))`, `semver('1.2.3').major()`."""

import re
from fractions import Fraction

from semver import Version

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method, parser
from fieldlock.cel.values import MAX_INT, MAX_UINT, MIN_INT, Opaque, Value
from fieldlock.model.ordered import POWERS_OF_TEN, parse_quantity, parse_version

_PARTS = re.compile(r"[+-]?0*([0-9]*)\.?([0-9]*)(.*)")
_POWERS = {"": 0, **POWERS_OF_TEN}
_THREE_NUMBERS = re.compile(r"[0-9]+\.[0-9]+\.[0-9]")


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


@parser("quantity", "isQuantity", "a quantity")
def _quantity(text: str) -> Quantity | None:
    amount, parts = parse_quantity(text), _PARTS.fullmatch(text)
    if amount is None or parts is None or text != text.strip():
        return None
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
        return float("inf") * _compare(quantity.amount, 0)


@method("add", Quantity, Quantity | int)
def _add(left: Quantity, right: Quantity | int, sign: int = 1) -> Quantity:
    other = right if isinstance(right, Quantity) else Quantity(Fraction(right), True)
    whole = (left.whole or not left.amount) and (other.whole or not other.amount)
    return Quantity(left.amount + sign * other.amount, whole)


def _compare(left: Value, right: Value) -> int:
    return int(left > right) - int(left < right)


function("sign", Quantity)(lambda quantity: _compare(quantity.amount, 0))
method("sign", Quantity)(lambda quantity: _compare(quantity.amount, 0))
method("sub", Quantity, Quantity | int)(lambda left, right: _add(left, right, -1))


class Semver(Opaque, frozen=True):
    type_name = "kubernetes.Semver"
    version: Version
    text: str

    def identity(self) -> Version:
        return self.version

    def to_json(self) -> str:
        return self.text


@parser("semver", "isSemver", "a semantic version", bool | None)
def _semver(text: str, normalize: bool = False) -> Semver | None:
    if normalize:
        parts = [_without_leading_zeros(part) for part in text.removeprefix("v").split(".", 2)]
        if len(parts) < 3 and ("+" in parts[-1] or "-" in parts[-1]):
            return None
        text = ".".join([*parts, "0", "0"][:3])
    version = parse_version(text) if _THREE_NUMBERS.match(text) else None
    if version is None or max(version.major, version.minor, version.patch) > MAX_UINT:
        return None
    return Semver(version, text)


def _without_leading_zeros(part: str) -> str:
    if len(part) < 2:
        return part
    stripped = part.lstrip("0")
    return stripped if stripped[:1].isdigit() else f"0{stripped}"


method("major", Semver)(lambda semver: semver.version.major)
method("minor", Semver)(lambda semver: semver.version.minor)
method("patch", Semver)(lambda semver: semver.version.patch)


for _type in (Quantity, Semver):
    method("isLessThan", _type, _type)(lambda left, right: left.identity() < right.identity())
    method("isGreaterThan", _type, _type)(lambda left, right: left.identity() > right.identity())
    method("compareTo", _type, _type)(lambda left, right: _compare(left.identity(), right.identity()))
