"""How one tool sets the engine up. Importing this does not load the engine."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

Function: TypeAlias = Callable[..., Any]


class Dialect(NamedTuple):
    library: Literal["none", "hermetic", "slim", "whole"] = "hermetic"
    """Which of Sprig's functions it has. `slim` is slim-sprig's hermetic set, and `whole` lacks only the host's."""
    added: tuple[tuple[str, Function], ...] = ()
    """The tool's own functions. They fail with TypeError or ValueError."""
    delimiters: tuple[str, str] = ("{{", "}}")
    values_function: str | None = None
    """The function that gives the values, if `.` does not."""


class TextMap(dict[str, str]):
    """Go's `map[string]string`, for which `index` gives the empty string where a key is missing."""
