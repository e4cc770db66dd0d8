"""YAML and JSON text to the values that kubectl would send."""

import gc
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.documents.json_text import NotJsonError, json_lines, parse_json
from fieldlock.documents.limits import MAX_FILE_BYTES, TOO_LARGE, AliasBudget, TextError
from fieldlock.documents.lines import Lines
from fieldlock.documents.yaml_events import parse_yaml, yaml_lines
from fieldlock.model.errors import InputError, Location
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, value_at

ParsedTexts: TypeAlias = dict[str, tuple[str, list[Json]]]
"""Texts that were parsed before. Reading two sides with one of these makes equal documents share one value."""

_SEPARATOR = re.compile(r"\n---[ \t]*(?:#.*)?(?=\n|\Z)")
_PASTED = (
    (r"(?m)^<{7} ", "a merge conflict is not resolved"),
    (r"\A\s*//", "neither JSON nor YAML has // comments; take it out"),
    (r"(?m)^```", "a Markdown code fence is not YAML; take it out"),
    (r"(?m)^ *(?:-|[\w./-]+:)?\u00a0", "a no-break space (U+00A0) stands where YAML needs a plain one"),
)
_TEMPLATE_ACTION = r"""(?m)^[^#\n"']*\{\{|\{\{-?\s*(?:\.|include\b)"""


class Document(Struct, frozen=True, gc=False):
    """One value and where it was written. Lines are worked out only when one is asked for."""

    value: Json
    file: str
    text: str
    first_line: int = 1
    is_json: bool = False
    index: int = 0
    """Which of the text's documents this is."""
    prefix: FieldPath = ()
    gained_line_end: bool = False
    """Whether the text's last character is a newline that the file lacks."""

    def locate(self, path: FieldPath) -> Location:
        """The line of `path` (of its key, in a map), or of its nearest ancestor that was written."""
        lines = _lines_of(self.text, self.is_json)[self.index]
        return Location(self.file, self.first_line + lines.line_of((*self.prefix, *path)))

    def part(self, path: FieldPath) -> "Document":
        """What is at `path`, as a document of its own."""
        return replace(self, value=value_at(self.value, path, None), prefix=(*self.prefix, *path))

    def repeated_keys(self) -> Iterator[tuple[FieldPath, list[int]]]:
        """Each key that one map of the whole document has more than once, with its lines. The last value counts."""
        for path, lines in _lines_of(self.text, self.is_json)[self.index].repeated_keys():
            yield path, [self.first_line + line for line in lines]

    def above(self, line: int) -> "Document | None":
        """The document as if it ended before this line, unless that leaves a bracket open."""
        text = "".join(self.text.splitlines(keepends=True)[: line - self.first_line])
        try:
            values = _values_of(text)
        except TextError:
            return None
        return replace(self, value=values[self.index], text=text) if self.index < len(values) else None

    def as_written(self) -> Json:
        """The value for a tool that does not end the file's last line."""
        if not self.gained_line_end:
            return self.value
        return value_at(_values_of(self.text[:-1])[self.index], self.prefix, None)


def read_documents(
    data: bytes, file: str, parsed: ParsedTexts | None = None, *, ends_last_line: bool = True
) -> list[Document]:
    """Every document that is not empty. `file` is the name that locations and errors give.

    kubectl ends a last line that has no newline, and so does a `|` scalar on that line. kustomize does not.
    """
    if len(data) > MAX_FILE_BYTES:
        raise InputError(TOO_LARGE, Location(file))
    parsed = {} if parsed is None else parsed
    try:
        with collector_paused():
            text = decode_text(data)
            if text[:4096].lstrip().startswith(("{", "[")):
                return _json_documents(text, file, parsed, ends_last_line)
            return _yaml_documents(text, file, parsed, ends_last_line)
    except TextError as error:
        raise InputError(error.cause, Location(file, error.line + 1)) from None


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32 as text with plain line ends. Raises TextError."""
    encoding = json.detect_encoding(data)
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n")
        name = encoding.removesuffix("-sig").upper()
        raise TextError(f"the text is not valid {name}; save the file as UTF-8", line) from None
    # Files joined with `cat` each bring their own byte order mark.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Values hold no cycles, and searching millions of new ones for some costs as much as parsing them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _yaml_documents(text: str, file: str, parsed: ParsedTexts, ends_last_line: bool) -> list[Document]:
    budget = AliasBudget(len(text))
    documents = []
    line = 0
    # Each piece starts with the end of its separator's line, so that its place in the file does not alter its text.
    pieces = _SEPARATOR.split(f"\n{text}")
    for number, piece in enumerate(pieces, 1):
        gains_line_end = ends_last_line and number == len(pieces) and not piece.endswith("\n")
        whole = f"{piece}\n" if number < len(pieces) or gains_line_end else piece
        if whole not in parsed:
            parsed[whole] = whole, _parse_piece(whole, line - 1, budget)
        whole, values = parsed[whole]
        for index, value in enumerate(values):
            if value is not None:
                documents.append(Document(value, file, whole, line, False, index, (), gains_line_end))
        line += whole.count("\n")
    return documents


def _parse_piece(text: str, offset: int, budget: AliasBudget) -> list[Json]:
    if "\n%" in text and all(line.lstrip()[:1] in ("", "#", "%") for line in text.split("\n")):
        return []
    try:
        return parse_yaml(text, budget)
    except TextError as error:
        raise _explained(error, text, offset) from None


def _explained(error: TextError, text: str, offset: int) -> TextError:
    """The error with its usual cause, where the text shows one."""
    for sign, cause in _PASTED:
        if found := re.search(sign, text):
            return TextError(cause, offset + text.count("\n", 0, found.end()))
    nearby = "\n".join(text.split("\n")[: error.line + 2])
    for action in re.finditer(_TEMPLATE_ACTION, nearby):
        line = text.count("\n", 0, action.start())
        if line >= error.line - 1 or action[0].strip() == "{{":
            cause = "this is a template that is not rendered; give the chart's folder, or the output of `helm template`"
            return TextError(cause, offset + line)
    return TextError(error.cause, offset + error.line)


def _json_documents(text: str, file: str, parsed: ParsedTexts, ends_last_line: bool) -> list[Document]:
    documents = []
    line, position = 1, 0
    try:
        for start, end, value in parse_json(text):
            line += text.count("\n", position, start)
            position = start
            piece = text[start:end]
            piece, (value,) = parsed.setdefault(piece, (piece, [value]))
            if value is not None:
                documents.append(Document(value, file, piece, line, True))
    except NotJsonError as error:
        try:
            return _yaml_documents(text, file, parsed, ends_last_line)
        except TextError:
            if re.match(r'[\s\[]*\{\s*["/]', text) and not _SEPARATOR.search(text):
                raise error from None
            raise
    return documents


@lru_cache(maxsize=1)
def _values_of(text: str) -> list[Json]:
    """Raises TextError. The items of a List all ask for the same one."""
    return _parse_piece(text, 0, AliasBudget(MAX_FILE_BYTES))


@lru_cache(maxsize=64)
def _lines_of(text: str, is_json: bool) -> list[Lines]:
    return json_lines(text) if is_json else yaml_lines(text)
