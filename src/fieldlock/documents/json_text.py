"""A stream of JSON values to values and lines, read as Go reads them."""

import json
import re
from collections.abc import Iterator

from fieldlock.documents.limits import MAX_DEPTH, TOO_DEEP, TextError
from fieldlock.documents.lines import Lines
from fieldlock.documents.scalars import NOT_FINITE, as_sent
from fieldlock.model.values import Json, is_nested_deeper, with_texts

_SPACE = r"[ \t\n]*"
_TOKEN = r'"[^"\\]*(?:\\.[^"\\]*)*"|[^\s,:\[\]{}"]+|[\[\]{}\n]'
_SURROGATE_ESCAPE = r"\\u[dD][89a-fA-F]"


class NotJsonError(TextError):
    """The text breaks JSON's grammar, though it may still be YAML."""


def parse_json(text: str) -> Iterator[tuple[int, int, Json]]:
    """The start, end and value of each top-level value."""
    decoder = json.JSONDecoder(parse_float=_float, parse_int=_integer, parse_constant=_float)
    space, surrogate = re.compile(_SPACE), re.compile(_SURROGATE_ESCAPE)
    end = 0
    while (gap := space.match(text, end)) and (start := gap.end()) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
            if is_nested_deeper(value, MAX_DEPTH):
                raise RecursionError
        except json.JSONDecodeError as error:
            problem = error.msg.removesuffix(" at").removesuffix(" starting")
            raise NotJsonError(f"not valid JSON: {problem[0].lower()}{problem[1:]}", error.lineno - 1) from None
        except RecursionError:
            raise TextError(TOO_DEEP, text.count("\n", 0, start)) from None
        except OverflowError as error:
            place = re.compile(rf"[:\[,]\s*({re.escape(error.args[0])})").search(text, start)
            raise TextError(NOT_FINITE, text.count("\n", 0, place.start(1) if place else start)) from None
        yield start, end, with_texts(value, _without_surrogates) if surrogate.search(text, start, end) else value


def json_lines(text: str) -> list[Lines]:
    """Where everything is, in one value that is known to parse."""
    top = Lines(0, {})
    parents = [(top, False)]
    member: Lines | None = None
    line = 0
    for token in re.findall(_TOKEN, text):
        parent, is_map = parents[-1]
        if token == "\n":
            line += 1
        elif token in ("}", "]"):
            parents.pop()
        elif is_map and member is None:
            key = json.loads(token) if "\\" in token else token[1:-1]
            member = parent.parts[key] = parent.parts[key].again(line, {}) if key in parent.parts else Lines(line, {})
        else:
            if member is None:
                member = parent.parts[len(parent.parts)] = Lines(line, {})
            if token in ("{", "["):
                parents.append((member, token == "{"))
            member = None
    return list(top.parts.values())


def _float(text: str) -> float:
    if (number := float(text)) - number != 0:
        raise OverflowError(text)
    return number


def _integer(text: str) -> Json:
    if len(text) < 19:
        return int(text)
    return as_sent(int(text)) if len(text) <= 20 else _float(text)


def _without_surrogates(text: str) -> str:
    """Half of a surrogate pair cannot be encoded again, and Go reads it as U+FFFD."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
