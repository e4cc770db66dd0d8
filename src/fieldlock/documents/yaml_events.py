"""Any YAML to values and lines, built from libyaml's events by kubectl's rules."""

import base64
import binascii
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from sys import intern
from typing import Any, Final, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent
from yaml._yaml import CParser

from fieldlock.documents.limits import MAX_DEPTH, TOO_DEEP, AliasBudget, TextError
from fieldlock.documents.lines import Lines
from fieldlock.documents.scalars import as_key, as_sent, plain_scalar
from fieldlock.model.values import Json

_TAG: Final = "tag:yaml.org,2002:"
_TAGGED_TYPES: Final = {f"{_TAG}int": int, f"{_TAG}float": float, f"{_TAG}bool": bool, f"{_TAG}null": type(None)}
_NODE_BYTES: Final = 16


def parse_yaml(text: str, budget: AliasBudget) -> list[Json]:
    """The value of each document."""
    with _parser_for(text) as parser:
        return [_ValueBuilder(parser, budget).node(root, 1) for root in _roots(parser)]


def yaml_lines(text: str) -> list[Lines]:
    """Where everything is, in each document of a text that is known to parse."""
    with _parser_for(text) as parser:
        return [_lines(parser, root, {}) for root in _roots(parser)]


@contextmanager
def _parser_for(text: str) -> Iterator[Any]:
    try:
        yield CParser(text)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position)
        raise TextError(f"YAML does not allow the character U+{error.character:04X}", line) from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> TextError:
    lines = text.rstrip("\n").split("\n")
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    problem = error.problem or "it cannot be parsed"
    if "nesting depth" in problem:
        return TextError(TOO_DEEP, line)
    if error.context_mark and (error.context or "").endswith(("simple key", "quoted scalar")):
        line = min(error.context_mark.line, line)
    if "\t" in lines[line][: len(lines[line]) - len(lines[line].lstrip())]:
        problem = "a tab cannot indent; use spaces"
    elif error.context:
        problem = f"{problem} {error.context}"
    return TextError(f"not valid YAML: {problem}", line)


def _roots(parser: Any) -> Iterator[Any]:
    while type(event := parser.get_event()) is not yaml.StreamEndEvent:
        if type(event) is yaml.DocumentStartEvent:
            yield parser.get_event()


class _Anchored(NamedTuple):
    value: Json
    size: int
    height: int


class _ValueBuilder:
    """Builds one document. An alias shares its anchor's value, and is charged for the size that it stands for."""

    def __init__(self, parser: Any, budget: AliasBudget) -> None:
        self._next = parser.get_event
        self._budget = budget
        self._anchors: dict[str, _Anchored | None] = {}
        self._measured: dict[int, _Anchored] = {}

    def node(self, event: Any, depth: int) -> Json:
        event_type = type(event)
        if event_type is ScalarEvent or event_type is AliasEvent:
            value = self._leaf(event, depth)
            try:
                return value if type(value) is str else as_sent(value)
            except ValueError as error:
                raise TextError(str(error), event.start_mark.line) from None
        if depth > MAX_DEPTH:
            raise TextError(TOO_DEEP, event.start_mark.line)
        if (anchor := event.anchor) is not None:
            self._anchors[anchor] = None
        value = self._mapping(depth + 1) if event_type is MappingStartEvent else self._sequence(depth + 1)
        if anchor is not None and self._anchors[anchor] is None:
            self._anchors[anchor] = self._measure(value)
        return value

    def _leaf(self, event: Any, depth: int) -> Json:
        if type(event) is AliasEvent:
            return self._alias(event, depth)
        value = _scalar(event)
        if event.anchor is not None:
            self._anchors[event.anchor] = self._measure(value)
        return value

    def _sequence(self, depth: int) -> list[Json]:
        items = []
        while type(event := self._next()) is not SequenceEndEvent:
            items.append(self.node(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Json]:
        members: dict[str, Json] = {}
        next_event = self._next
        while type(event := next_event()) is not MappingEndEvent:
            # Most keys and values are just text, and are spared the steps that others need.
            if type(event) is ScalarEvent and not (event.tag or event.anchor) and (key := _sure_text(event.value)):
                is_simple = type(event := next_event()) is ScalarEvent and not (event.tag or event.anchor)
                members[key] = (is_simple and _sure_text(event.value)) or self.node(event, depth)
            elif _is_merge(event):
                members.update(_merged(self.node(self._next(), depth), event.start_mark.line))
            else:
                key = self._key(event, depth)
                members[key] = self.node(self._next(), depth)
        return members

    def _key(self, event: Any, depth: int) -> str:
        is_leaf = type(event) is ScalarEvent or type(event) is AliasEvent
        if not is_leaf or isinstance(key := self._leaf(event, depth), dict | list):
            raise TextError("a key cannot be a map or a list", event.start_mark.line)
        try:
            return intern(as_key(key))
        except ValueError as error:
            raise TextError(str(error), event.start_mark.line) from None

    def _alias(self, event: Any, depth: int) -> Json:
        line = event.start_mark.line
        if event.anchor not in self._anchors:
            raise TextError("an alias names no anchor of this document; quote the value if * is part of it", line)
        anchored = self._anchors[event.anchor]
        if anchored is None:
            raise TextError("an alias is inside its own anchor", line)
        if depth + anchored.height - 1 > MAX_DEPTH:
            raise TextError(TOO_DEEP, line)
        self._budget.spend(anchored.size, line)
        return anchored.value

    def _measure(self, value: Json) -> _Anchored:
        if not isinstance(value, dict | list):
            return _Anchored(value, _NODE_BYTES + (len(value) if isinstance(value, str) else 0), 0)
        if id(value) not in self._measured:
            parts = [self._measure(part) for part in ([*value, *value.values()] if isinstance(value, dict) else value)]
            height = 1 + max((part.height for part in parts), default=0)
            self._measured[id(value)] = _Anchored(value, _NODE_BYTES + sum(part.size for part in parts), height)
        return self._measured[id(value)]


@lru_cache(maxsize=4096)
def _sure_text(scalar: str) -> str | None:
    """The scalar if it is text whether or not it is quoted, as `web` is and `80` is not."""
    return scalar if scalar != "<<" and type(plain_scalar(scalar)) is str else None


def _is_merge(event: Any) -> bool:
    return type(event) is ScalarEvent and event.value == "<<" and (event.implicit[0] or event.tag == f"{_TAG}merge")


def _merged(source: Json, line: int) -> dict[str, Json]:
    """What `<<` brings in. Of several maps, the first wins."""
    members: dict[str, Json] = {}
    for part in reversed(source) if isinstance(source, list) else [source]:
        if not isinstance(part, dict):
            raise TextError("the merge key << needs a map or a list of maps", line)
        members.update(part)
    return members


def _scalar(event: Any) -> Json:
    if event.tag is None:
        return plain_scalar(event.value) if event.implicit[0] else event.value
    if event.tag == f"{_TAG}binary":
        try:
            return base64.b64decode(event.value.replace("\n", ""), validate=True).decode(errors="replace")
        except (binascii.Error, ValueError):
            raise TextError("a !!binary value is not base64", event.start_mark.line) from None
    wanted = _TAGGED_TYPES.get(event.tag)
    if wanted is None:
        return event.value
    value = plain_scalar(event.value)
    if wanted is float and type(value) is int:
        return float(value)
    if type(value) is not wanted:
        raise TextError(f"the value does not fit its tag !!{event.tag.removeprefix(_TAG)}", event.start_mark.line)
    return value


def _lines(parser: Any, event: Any, anchors: dict[str, tuple[Any, Lines]]) -> Lines:
    event_type = type(event)
    if event_type is AliasEvent:
        return Lines(event.start_mark.line, anchors[event.anchor][1].parts)
    lines = Lines(event.start_mark.line, {})
    if event.anchor is not None:
        anchors[event.anchor] = event, lines
    if event_type is MappingStartEvent:
        own: dict[str, Lines] = {}  # To override a key that `<<` brings in is not to repeat it.
        while type(key := parser.get_event()) is not MappingEndEvent:
            _lines(parser, key, anchors)
            written = anchors[str(key.anchor)][0] if type(key) is AliasEvent else key
            parts = _lines(parser, parser.get_event(), anchors).parts
            if not _is_merge(key):
                name, line = as_key(_scalar(written)), key.start_mark.line
                lines.parts[name] = own[name] = own[name].again(line, parts) if name in own else Lines(line, parts)
                continue
            for source in reversed([item.parts for item in parts.values()]) if 0 in parts else [parts]:
                lines.parts.update(source)
    elif event_type is not ScalarEvent:
        while type(item := parser.get_event()) is not SequenceEndEvent:
            lines.parts[len(lines.parts)] = _lines(parser, item, anchors)
    return lines
