"""What an unquoted YAML scalar means to kubectl, which reads YAML 1.1 with Go's number syntax and sends JSON."""

import math
import re
import struct
from decimal import Decimal
from functools import lru_cache
from typing import Final

from fieldlock.model.values import Json

_WORDS: Final[dict[str, Json]] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]+)|0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_INT64: Final = range(-(2**63), 2**63)

NOT_FINITE: Final = "infinity and NaN cannot be sent to Kubernetes; quote the value if it is text"


@lru_cache(maxsize=4096)
def plain_scalar(text: str) -> Json:
    """The value of unquoted text, before it has been through JSON."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if text[0] == "." and re.search(r"(?<![0-9])_|_(?![0-9])", text):
        return text
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match["octal"] else 0)
        if integer in _INT64 or (0 <= integer < 2**64 and digits[0] != "+"):
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return number
    return text


def as_sent(value: Json) -> Json:
    """A scalar after its trip through JSON: `1.0` is an integer, and what overflows 64 bits is not.

    Raises ValueError for infinity and NaN.
    """
    if type(value) is float:
        if not math.isfinite(value):
            raise ValueError(NOT_FINITE)
        if value.is_integer() and abs(value) < 2**63:
            return int(value) if abs(value) < 2**53 else int(Decimal(repr(value)))
    elif type(value) is int and value not in _INT64:
        return float(value)
    return value


def as_key(value: Json) -> str:
    """The JSON key that a scalar becomes. Raises ValueError for null."""
    if isinstance(value, str):
        return value
    if value is None:
        raise ValueError("a key cannot be null; quote it if it is text")
    if isinstance(value, bool):
        return "true" if value else "false"
    return _float_key(value) if isinstance(value, float) else str(value)


def _float_key(value: float) -> str:
    """Go's shortest `%g` form of the value in single precision."""
    if math.isnan(value):
        return ".nan"
    if abs(value) > 3.4028235e38:
        return ".inf" if value > 0 else "-.inf"
    single = struct.pack("f", value)
    rounded = struct.unpack("f", single)[0]
    candidates = (f"{rounded:.{precision}e}" for precision in range(9))
    shortest = next(text for text in candidates if struct.pack("f", float(text)) == single)
    return f"{float(shortest):.9g}" if -4 <= int(shortest.partition("e")[2]) < 6 else shortest
