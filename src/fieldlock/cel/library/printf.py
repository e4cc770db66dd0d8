"""Writing values as text: `'%s has %d'.format([name, count])` and `strings.quote(text)`."""

import math
import re

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method
from fieldlock.cel.library.core import check_length, double_text
from fieldlock.cel.values import Opaque, Type, UInt, Value, no_overload, type_name

_QUOTED = str.maketrans({char: f"\\{code}" for char, code in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)})
_CLAUSE = re.compile(r"%(?:%|(?:\.([0-9]{1,3}))?(.?))", re.DOTALL)
_SUPERSCRIPTS = str.maketrans("0123456789-", "\u2070\xb9\xb2\xb3\u2074\u2075\u2076\u2077\u2078\u2079\u207b", "+")
_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}


@function("strings.quote", str)
def _quote(text: str) -> str:
    return f'"{text.translate(_QUOTED)}"'


@method("format", str, list)
def _format(template: str, arguments: list[Value]) -> str:
    waiting = arguments[::-1]

    def fill(clause: re.Match[str]) -> str:
        code = clause[2]
        if clause[0] == "%%":
            return "%"
        if not waiting or not code or code not in "sdboxXfe":
            raise CelEvaluationError("format() has a clause that is not known, or too few arguments")
        if code in "fe":
            return _fractional(code, waiting.pop(), int(clause[1] or 6))
        return _text(waiting.pop()) if code == "s" else _whole(code, waiting.pop())

    text = _CLAUSE.sub(fill, template)
    check_length(len(text))
    return text


def _text(value: Value) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_member_text, value))}]"
    if isinstance(value, dict):
        entries = sorted((_member_text(key), _member_text(member)) for key, member in value.items())
        return "{" + ", ".join(f"{key}:{member}" for key, member in entries) + "}"
    if isinstance(value, Opaque):
        if not (isinstance(value, Type) or value.type_name.startswith("google.protobuf.")):
            raise no_overload("%s", value)
        return str(value.to_json())
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return double_text(value) if isinstance(value, float) else str(value)


def _member_text(value: Value) -> str:
    """Inside a list or a map, a value is written as its literal."""
    if isinstance(value, str | bytes):
        return ("b" if isinstance(value, bytes) else "") + _quote(_text(value))
    if isinstance(value, float):
        return f"{value:.6f}" if math.isfinite(value) else _quote(double_text(value))
    if type_name(value).startswith("google.protobuf."):
        return f'{type_name(value).rpartition(".")[2].lower()}("{_text(value)}")'
    return _text(value)


def _whole(code: str, value: Value) -> str:
    if code in "xX" and isinstance(value, str | bytes):
        digits = (value.encode(errors="replace") if isinstance(value, str) else value).hex()
        return digits if code == "x" else digits.upper()
    if type(value) not in (int, UInt) and not (code == "b" and type(value) is bool):
        raise no_overload(f"%{code}", value)
    return format(int(value), code)


def _fractional(code: str, value: Value, precision: int) -> str:
    """The server writes these as for an American reader: `1,234.50`."""
    number = _NOT_FINITE.get(value) if isinstance(value, str) else value
    if not isinstance(number, float):
        raise no_overload(f"%{code}", value)
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else f"{'-' if number < 0 else ''}\u221e"
    if code == "f":
        return f"{number:,.{precision}f}"
    digits, _, exponent = f"{number:.6e}".partition("e")
    return f"{digits}\xd710{exponent.translate(_SUPERSCRIPTS)}"
