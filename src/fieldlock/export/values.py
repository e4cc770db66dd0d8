"""Writes values in CEL. Here and in the modules above, each text can be an operand, so nobody thinks of precedence.

The server checks types and wants every literal to be of one type, which is why so much is wrapped in `dyn`.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping

from fieldlock.model.values import Json

EMPTY_LIST, EMPTY_MAP = "dyn([])", "dyn({})"


class Inexpressible(Exception):
    """A rule has no form that the API server could run safely. The message says why."""


def quoted(text: str) -> str:
    return "'" + "".join(map(_character, text)) + "'"


def _character(character: str) -> str:
    if character in "'\\":
        return f"\\{character}"
    if "\ud800" <= character <= "\udfff":
        return "\\ufffd"
    code = ord(character)
    return character if character.isprintable() else f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def literal(value: Json) -> str:
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, list | tuple):
        uniform = all(isinstance(item, str) for item in value)
        return f"dyn([{', '.join(map(quoted, value))}])" if uniform else list_of(map(literal, value))
    if isinstance(value, dict):
        return map_of({key: literal(member) for key, member in value.items()})
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise Inexpressible("it holds a number that is not finite")
    number = repr(value if -(2**63) <= value < 2**63 else float(value))
    return f"({number})" if number.startswith("-") else number


def dyn(text: str) -> str:
    if text.startswith(("(", "dyn(")) and closes_at_end(text):
        return text if text.startswith("dyn") else dyn(text[1:-1])
    return f"dyn({text})"


def closes_at_end(text: str) -> bool:
    """Whether the first parenthesis is closed by the last character."""
    bare, depth = re.sub(r"'(?:[^'\\]|\\.)*'", "", text), 0
    for bracket in re.finditer(r"[()]", bare):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return bracket.end() == len(bare)
    return False


def list_of(items: Iterable[str]) -> str:
    return f"dyn([{', '.join(map(dyn, items))}])"


def map_of(members: Mapping[str, str]) -> str:
    return "dyn({" + ", ".join(f"{quoted(key)}: {dyn(member)}" for key, member in members.items()) + "})"


def entry(key: str, value: str) -> str:
    """A map of one member, whose key is an expression."""
    return f"dyn({{{key}: {value}}})"
