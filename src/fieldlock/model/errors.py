"""The errors that a user is meant to read."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

MOST_SUGGESTIONS = 20
"""How many wrong values of one object get a "did you mean". Each is compared with every valid value."""

_LONGEST_NAME = 100


class Location(NamedTuple):
    """A place in a user's file."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class FieldlockError(Exception):
    """A failure whose message is complete, so that it is shown without a traceback."""


class InputError(FieldlockError):
    """Something that a user wrote cannot be used."""

    def __init__(self, cause: str, location: Location | None = None) -> None:
        super().__init__(cause, location)
        self.cause = cause
        self.location = location

    def __str__(self) -> str:
        return self.cause if self.location is None else f"{self.location}: {self.cause}"


def nearest_name(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` is most likely a misspelling of."""

    def likeness(candidate: str) -> tuple[float, float]:
        # The second measure ignores order, so it settles a tie in favour of swapped letters.
        matcher = SequenceMatcher(None, candidate.casefold(), name[:_LONGEST_NAME].casefold())
        return matcher.ratio(), matcher.quick_ratio()

    nearest = max(valid, key=likeness, default=None)
    return nearest if nearest is not None and likeness(nearest)[0] >= 0.5 else None


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of an error message: the nearest valid name, or else all of them."""
    names = sorted(valid)
    if nearest := nearest_name(name, names):
        return f"did you mean {nearest!r}?"
    return f"expected one of: {', '.join(names)}" if names else "there is none to choose from"
