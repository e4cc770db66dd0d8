"""The forms that Kubernetes demands of names, labels and numbers."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json

UNKNOWN_FIELD = "is not a field of this kind"


class Problem(NamedTuple):
    """Something that the server's validation refuses, at a path below whatever was checked."""

    path: FieldPath
    message: str
    hint: str | None = None


class Format(NamedTuple):
    accepts: Callable[[Json], bool]
    wanted: str
    """Completes `must be ...`."""

    def problem(self, path: FieldPath) -> Problem:
        return Problem(path, f"must be {self.wanted}")


def matching(pattern: str, wanted: str, longest: int = 253) -> Format:
    # The same few names recur all through a plan, and most plans need few of the patterns.
    @functools.lru_cache(maxsize=4096)
    def accepts(text: str) -> bool:
        return len(text) <= longest and re.fullmatch(pattern, text) is not None

    return Format(accepts, wanted)


def between(least: int, most: int) -> Format:
    return Format(lambda number: least <= number <= most, f"between {least} and {most}")


def at_least(least: int) -> Format:
    return Format(lambda number: number >= least, f"{least} or more")


def among(*values: str) -> Format:
    return Format(values.__contains__, "one of " + ", ".join(value or '""' for value in values))


def either(first: Format, second: Format) -> Format:
    return Format(lambda value: first.accepts(value) or second.accepts(value), f"{first.wanted}, or {second.wanted}")


def or_empty(inner: Format) -> Format:
    return Format(lambda text: not text or inner.accepts(text), inner.wanted)


def any_case(inner: Format) -> Format:
    return Format(lambda text: inner.accepts(text.lower()), inner.wanted.replace("lower-case ", ""))


def at_most_bytes(most: int) -> Format:
    return Format(lambda text: size_of(text) <= most, f"at most {most} bytes long")


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_ENDS = "with a letter or digit at each end"

DNS_LABEL = matching(_LABEL, f"at most 63 lower-case letters, digits or '-', {_ENDS}", 63)
DNS_SUBDOMAIN = matching(rf"{_LABEL}(\.{_LABEL})*", f"at most 253 lower-case letters, digits, '-' or '.', {_ENDS}")
LETTER_FIRST_LABEL = Format(
    lambda text: DNS_LABEL.accepts(text) and not text[0].isdigit(),
    "at most 63 lower-case letters, digits or '-', starting with a letter and not ending in '-'",
)
LABEL_VALUE = matching(
    "([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?", f"at most 63 letters, digits, '-', '_' or '.', {_ENDS}", 63
)
PATH_SEGMENT = Format(
    lambda text: text not in (".", "..") and "/" not in text and "%" not in text,
    "a name without '/' or '%', other than '.' and '..'",
)


@functools.lru_cache(maxsize=4096)
def _is_qualified(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name) and LABEL_VALUE.accepts(name) and (not slash or DNS_SUBDOMAIN.accepts(prefix))


QUALIFIED_NAME = Format(_is_qualified, f"{LABEL_VALUE.wanted}, after an optional prefix such as example.com/")
