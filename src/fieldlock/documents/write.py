"""Values to YAML that kubectl, and any YAML 1.1 or 1.2 reader, reads back unchanged."""

import json
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType

from fieldlock.documents.scalars import plain_scalar
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json

_PLAIN = re.compile(r"(?:[A-Za-z_/$]|--?[A-Za-z]|[0-9]+(?:[KMGTPE]i|[mhsKMG])$)[ -~]*")
_ENDS_PLAIN = re.compile(r": | #|[: ]$")
_LONGEST_SIMPLE_KEY = 1000


class LiteralText(str):
    """Text that is written line by line whatever it holds. That is for people: it may not read back unchanged."""

    __slots__ = ()


def to_yaml(value: Json, comments: Mapping[FieldPath, str] = MappingProxyType({})) -> str:
    """One document in block style, in the value's own key order. A comment ends the line on which its path starts."""
    heading = [f"# {_one_line(comments[()])}"] if () in comments else []
    body = _block(value, (), comments) if _is_block(value) else [_scalar(value)]
    return "".join(f"{line}\n" for line in (*heading, *body))


def _is_block(value: Json) -> bool:
    return isinstance(value, dict | list | tuple) and bool(value)


def _block(value: Json, path: FieldPath, comments: Mapping[FieldPath, str]) -> Iterator[str]:
    if not isinstance(value, dict):
        for index, item in enumerate(value):
            yield from _entry("-", item, (*path, index), comments)
        return
    for key, member in value.items():
        label = _scalar(key)
        if len(label.encode()) > _LONGEST_SIMPLE_KEY:
            yield f"? {label}"
            label = ""
        yield from _entry(f"{label}:", member, (*path, key), comments)


def _entry(label: str, value: Json, path: FieldPath, comments: Mapping[FieldPath, str]) -> Iterator[str]:
    comment = f"  # {_one_line(comments[path])}" if path in comments else ""
    if _is_block(value):
        lines = _block(value, path, comments)
        yield f"- {next(lines)}" if label == "-" and not comment else f"{label}{comment}"
    elif _fits_literal(value):
        yield f"{label} {'|' if value[-1].isspace() else '|-'}{comment}"
        lines = iter(value.removesuffix("\n").split("\n"))
    else:
        yield f"{label} {_scalar(value)}{comment}"
        return
    yield from (f"  {line}" if line else "" for line in lines)


def _fits_literal(value: Json) -> bool:
    if isinstance(value, LiteralText):
        return True
    if not isinstance(value, str) or "\n" not in value:
        return False
    text = value.removesuffix("\n")
    return bool(text) and text == text.strip() and " \n" not in text and text.replace("\n", "").isprintable()


def _scalar(value: Json) -> str:
    if isinstance(value, float) and "e" in (text := repr(value)) and "." not in text:
        return text.replace("e", ".0e")
    if not isinstance(value, str):
        return json.dumps(value, allow_nan=False)
    if _PLAIN.fullmatch(value) and not _ENDS_PLAIN.search(value) and plain_scalar(value) == value:
        return str(value)
    return _escaped(json.dumps(value, ensure_ascii=False))


def _one_line(text: str) -> str:
    return _escaped(" ".join(text.split()))


def _escaped(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else _escape(ord(character)) for character in text)


def _escape(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
