"""String functions, regular expressions and `'%s has %d'.format([name, count])`. Positions count code points."""

import math
import re
from functools import lru_cache
from typing import Any

import re2

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method
from fieldlock.cel.library.core import check_length, double_text
from fieldlock.cel.values import Opaque, Type, UInt, Value, no_overload, type_name

_CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_TO_LOWER = str.maketrans(_CAPITALS, _CAPITALS.lower())
_TO_UPPER = str.maketrans(_CAPITALS.lower(), _CAPITALS)
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_QUOTED = str.maketrans({char: f"\\{code}" for char, code in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)})
_CLAUSE = re.compile(r"%(?:%|(?:\.([0-9]{1,3}))?(.?))", re.DOTALL)
_SUPERSCRIPTS = str.maketrans("0123456789-", "\u2070\xb9\xb2\xb3\u2074\u2075\u2076\u2077\u2078\u2079\u207b", "+")
_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}

method("lowerAscii", str)(lambda text: text.translate(_TO_LOWER))
method("upperAscii", str)(lambda text: text.translate(_TO_UPPER))
method("trim", str)(lambda text: text.strip(_SPACES))


@function("strings.quote", str)
def _quote(text: str) -> str:
    return f'"{text.translate(_QUOTED)}"'


def _position(text: str, position: int) -> int:
    if not 0 <= position <= len(text):
        raise CelEvaluationError("index out of range")
    return position


@method("charAt", str, int)
def _char_at(text: str, position: int) -> str:
    return text[_position(text, position) : position + 1]


@method("indexOf", str, str, int | None)
def _index_of(text: str, part: str, start: int = 0) -> int:
    if not part:
        return start
    if start < 0:
        raise CelEvaluationError("index out of range")
    return text.find(part, start)


@method("lastIndexOf", str, str, int | None)
def _last_index_of(text: str, part: str, start: int | None = None) -> int:
    if start is None:
        return text.rfind(part)
    if not part:
        return start
    if start < 0:
        raise CelEvaluationError("index out of range")
    return text.rfind(part, 0, start + len(part)) if start < len(text) else -1


@method("replace", str, str, str, int | None)
def _replace(text: str, old: str, new: str, most: int = -1) -> str:
    check_length(text.count(old) * len(new))
    return text.replace(old, new, most)


@method("split", str, str, int | None)
def _split(text: str, separator: str, most: int = -1) -> list[str]:
    if most == 0:
        return []
    if separator:
        return text.split(separator, max(most - 1, -1))
    return [*text[: most - 1], text[most - 1 :]] if 0 < most < len(text) else list(text)


@method("substring", str, int, int | None)
def _substring(text: str, start: int, end: int | None = None) -> str:
    end = len(text) if end is None else end
    if start > end:
        raise CelEvaluationError("the substring starts after its end")
    return text[_position(text, start) : _position(text, end)]


@method("join", list, str | None)
def _join(parts: list[Value], separator: str = "") -> str:
    if not all(isinstance(part, str) for part in parts):
        raise no_overload("join", next(part for part in parts if not isinstance(part, str)))
    check_length(sum(map(len, parts)) + len(parts) * len(separator))
    return separator.join(parts)


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    """RE2 has the server's syntax, and takes linear time."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        raise CelEvaluationError("the regular expression is not valid") from None


@function("matches", str, str)
@method("matches", str, str)
def matches(text: str, pattern: str) -> bool:
    """Whether the pattern is found anywhere in the text. Raises CelEvaluationError for a bad pattern."""
    return _compiled(pattern).search(text.encode(errors="replace")) is not None


@method("find", str, str)
def _find(text: str, pattern: str) -> str:
    return next(iter(_find_all(text, pattern, 1)), "")


@method("findAll", str, str, int | None)
def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    data = text.encode(errors="replace")
    found: list[str] = []
    previous_end = -1
    for match in _compiled(pattern).finditer(data):
        start, end = match.span()
        inside_character = start < len(data) and data[start] & 0xC0 == 0x80
        if len(found) == most:
            break
        # Go passes over an empty match that touches the match before it.
        if start < end or not (start == previous_end or inside_character):
            found.append(data[start:end].decode(errors="replace"))
        previous_end = end
    return found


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
