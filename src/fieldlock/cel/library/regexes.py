"""Regular expressions in RE2's syntax: `matches`, `find` and `findAll`. A CRD's `pattern` has that syntax too."""

from functools import lru_cache
from typing import Any

import re2

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    """RE2 has the server's syntax, and takes linear time."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        raise CelEvaluationError("the regular expression is not valid") from None


def is_valid_pattern(pattern: str) -> bool:
    try:
        _compiled(pattern)
    except CelEvaluationError:
        return False
    return True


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
