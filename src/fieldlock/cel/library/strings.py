"""String functions. Positions count code points."""

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import method
from fieldlock.cel.library.core import check_length
from fieldlock.cel.values import Value, no_overload

_CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_TO_LOWER = str.maketrans(_CAPITALS, _CAPITALS.lower())
_TO_UPPER = str.maketrans(_CAPITALS.lower(), _CAPITALS)
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

method("lowerAscii", str)(lambda text: text.translate(_TO_LOWER))
method("upperAscii", str)(lambda text: text.translate(_TO_UPPER))
method("trim", str)(lambda text: text.strip(_SPACES))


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
