"""Strings that have an order: resource quantities (`4Gi`), durations (`4h0m0s`) and semantic versions."""

import functools
import math
import re
from fractions import Fraction
from typing import Any

_QUANTITY = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?[0-9]{1,9}))?")
POWERS_OF_TEN = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_POWERS_OF_TWO = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_DECIMAL = ("n", "u", "m", "", "k", "M", "G", "T", "P", "E")
_NANO = 10**9
_LARGEST_BINARY = 2**63 - 1
# Bounds the arithmetic; nothing real comes near.
_MOST_DIGITS = 1000
_NANOSECONDS = {"ns": 1, "us": 10**3, "\u00b5s": 10**3, "\u03bcs": 10**3, "ms": 10**6, "s": 10**9}
_NANOSECONDS |= {"m": 60 * 10**9, "h": 3600 * 10**9}
_DURATION_PART = re.compile(rf"([0-9]{{1,30}}(?:\.[0-9]{{0,30}})?|\.[0-9]{{1,30}})({'|'.join(_NANOSECONDS)})")
_DURATION = re.compile(rf"[+-]?(?:0|(?:{_DURATION_PART.pattern})+)")
# Stricter than the library: only ASCII, a suffix only after three numbers, and no number too long to compare.
_VERSION = re.compile(r"v?\d{1,20}(\.\d{1,20}(\.\d{1,20}([-+](?!.*\d{256})[-+.\w]+)?)?)?", re.ASCII)


def parse_quantity(value: object) -> Fraction | None:
    """The amount as the server keeps it, rounded up to a whole nano; None if this is no quantity."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = str(value).strip()
    match = _QUANTITY.fullmatch(text) if 0 < len(text) <= _MOST_DIGITS else None
    if match is None:
        return None
    sign, whole, decimals, suffix, exponent = match.groups("")
    power = int(exponent) if exponent else POWERS_OF_TEN.get(suffix, 0)
    if abs(power) > _MOST_DIGITS:
        return None
    amount = int(whole + decimals or "0") * Fraction(10) ** (power - len(decimals))
    if suffix in _POWERS_OF_TWO:
        amount = min(amount * 2 ** _POWERS_OF_TWO[suffix], Fraction(_LARGEST_BINARY))
    rounded = Fraction(math.ceil(amount * _NANO), _NANO)
    return -rounded if sign == "-" else rounded


@functools.lru_cache(maxsize=4096)
def amount(quantity: str | None) -> Fraction:
    """The amount of a quantity that has been through decoding; zero for None."""
    return parse_quantity(quantity) or Fraction(0)


@functools.lru_cache(maxsize=4096, typed=True)
def canonical(value: str | int | float, *, whole_millis: bool = False) -> str | None:
    """The shortest spelling in the same family of units, as in `1Gi` for `1024Mi`; None if this is no quantity."""
    size = parse_quantity(value)
    if size is None:
        return None
    if whole_millis:
        size = Fraction(math.ceil(abs(size) * 1000), 1000) * (-1 if size < 0 else 1)
    if not size:
        return "0"
    if str(value).strip().endswith("i") and size.denominator == 1 and abs(size) >= 1024:
        return _scaled(int(size), 1024, _BINARY)
    return _scaled(int(size * 10**9), 1000, _DECIMAL)


def _scaled(number: int, step: int, suffixes: tuple[str, ...]) -> str:
    index = 0
    while number % step == 0 and index + 1 < len(suffixes):
        number //= step
        index += 1
    return f"{number}{suffixes[index]}"


def parse_duration(value: object) -> int | None:
    """The length in nanoseconds; None if this is no duration."""
    if not isinstance(value, str) or not _DURATION.fullmatch(value):
        return None
    total = sum(int(Fraction(number) * _NANOSECONDS[unit]) for number, unit in _DURATION_PART.findall(value))
    return -total if value.startswith("-") else total


def parse_version(value: object) -> Any:
    """A semver.Version. Takes a leading `v`, and `1.33` for `1.33.0`; None if this is no version."""
    from semver import Version

    if not isinstance(value, str) or not _VERSION.fullmatch(value):
        return None
    try:
        return Version.parse(value.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None
