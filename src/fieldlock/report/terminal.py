"""Text that is safe to show on a terminal, and colour where it is wanted."""

import os
import re
from textwrap import wrap
from typing import Literal, TextIO, TypeAlias

Style: TypeAlias = Literal["bold", "dim", "red", "green", "yellow", "magenta", "cyan"]

_CODES: dict[Style, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
_NARROWEST = 40
# Control characters, line separators, and the marks that reorder text.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# A CI runner obeys a line that starts with `::`, and `##[` or `##vso[` anywhere in one.
_RUNNER_COMMAND = r"^(\s*):(?=:)|(##(?:vso)?)\["


def printable(text: str) -> str:
    """One line, with whatever a terminal or a CI runner would act on written as an escape."""
    if not text.isprintable():
        text = re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)
    if "::" in text or "##" in text:
        text = re.sub(_RUNNER_COMMAND, lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):02x}", text)
    return text


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def width_of(stream: TextIO) -> int | None:
    """None for a pipe or a file, where a long line is better left whole."""
    try:
        return os.get_terminal_size(stream.fileno()).columns or None
    except (OSError, ValueError):
        return None


class Painter:
    """Every piece of text passes through `printable`, so only the painter's own escapes reach the terminal."""

    def __init__(self, colour: bool, width: int | None = None) -> None:
        self._colour = colour
        self._width = width

    def fits(self, text: str, indent: int) -> bool:
        return self._width is None or len(text) + indent <= self._width

    def prose(self, text: str, indent: int, *styles: Style) -> list[str]:
        """The lines of a sentence that starts `indent` columns in. It stays on one line unless there is a width."""
        if self._width is None or self.fits(text, indent):
            return [self(text, *styles)]
        width = max(self._width - indent, _NARROWEST)
        lines = wrap(printable(text), width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
        return [self(line, *styles) for line in lines]

    def __call__(self, text: str, *styles: Style) -> str:
        text = printable(text)
        if not (self._colour and styles):
            return text
        return f"\x1b[{';'.join(str(_CODES[style]) for style in styles)}m{text}\x1b[0m"
