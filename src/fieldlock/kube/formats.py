"""The forms that Kubernetes demands of names, labels and numbers."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from fieldlock.kube.field_errors import FieldError
from fieldlock.model import names
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json


class ValueFormat(NamedTuple):
    """A form that the value of a field must have."""

    accepts: Callable[[Json], bool]
    wanted: str
    """Completes `must be ...`."""

    def error(self, path: FieldPath) -> FieldError:
        return FieldError(path, f"must be {self.wanted}")


def _cached(accepts: Callable[[str], bool], wanted: str) -> ValueFormat:
    """The same few names recur all through a plan."""
    return ValueFormat(functools.lru_cache(maxsize=4096)(accepts), wanted)


def matching(pattern: str, wanted: str, longest: int = 253) -> ValueFormat:
    return _cached(lambda text: len(text) <= longest and re.fullmatch(pattern, text) is not None, wanted)


def between(least: int, most: int) -> ValueFormat:
    return ValueFormat(lambda number: least <= number <= most, f"between {least} and {most}")


def among(*values: str) -> ValueFormat:
    return ValueFormat(values.__contains__, "one of " + ", ".join(value or '""' for value in values))


def any_case(inner: ValueFormat) -> ValueFormat:
    return ValueFormat(lambda text: inner.accepts(text.lower()), inner.wanted.replace("lower-case ", ""))


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


_ENDS = "with a letter or digit at each end"

DNS_LABEL = _cached(names.is_dns_label, f"at most 63 lower-case letters, digits or '-', {_ENDS}")
DNS_SUBDOMAIN = _cached(names.is_dns_subdomain, f"at most 253 lower-case letters, digits, '-' or '.', {_ENDS}")
LETTER_FIRST_LABEL = _cached(
    names.is_letter_first_label,
    "at most 63 lower-case letters, digits or '-', starting with a letter and not ending in '-'",
)
LABEL_VALUE = _cached(names.is_label_value, f"at most 63 letters, digits, '-', '_' or '.', {_ENDS}")
QUALIFIED_NAME = _cached(
    names.is_qualified_name, f"{LABEL_VALUE.wanted}, after an optional prefix such as example.com/"
)
PREFIXED_NAME = ValueFormat(lambda name: "/" in name and QUALIFIED_NAME.accepts(name), "a name with a domain")
PATH_SEGMENT = ValueFormat(
    lambda text: text not in (".", "..") and "/" not in text and "%" not in text,
    "a name without '/' or '%', other than '.' and '..'",
)
NOT_EMPTY = ValueFormat(bool, "more than an empty string")
USER_ID = between(0, 2**31 - 1)
MAP = ValueFormat(lambda value: isinstance(value, dict), "a map")
PORT = between(1, 65535)
PORT_NAME = matching(
    "(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*", "at most 15 lower-case letters, digits or inner '-', with a letter", 15
)
PORT_OR_NAME = ValueFormat(
    lambda port: (PORT if isinstance(port, int) else PORT_NAME).accepts(port),
    f"a number {PORT.wanted}, not in quotes, or a name of {PORT_NAME.wanted}",
)
DATA_KEY = matching(r"(?!\.$|\.\.)[-._a-zA-Z0-9]+", "at most 253 letters, digits, '-', '_' or '.'")
DRIVER_NAME = ValueFormat(
    lambda name: len(name) <= 63 and any_case(DNS_SUBDOMAIN).accepts(name), "a domain name of at most 63 characters"
)
_URL_PATH = matching(r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+", "a path")
DOMAIN_AND_PATH = ValueFormat(
    lambda text: DNS_SUBDOMAIN.accepts(text.partition("/")[0]) and _URL_PATH.accepts(text.partition("/")[2]),
    "a domain and a path, as in example.com/name",
)
NO_BACKSTEPS = ValueFormat(lambda path: ".." not in path.split("/"), "a path without '..'")
RELATIVE_PATH = ValueFormat(lambda path: path[:1] != "/" and NO_BACKSTEPS.accepts(path), "a relative path without '..'")
_PERCENT = matching("[0-9]+%", "a percentage")
COUNT_OR_PERCENT = ValueFormat(
    lambda value: value >= 0 if isinstance(value, int) else _PERCENT.accepts(value),
    "a number that is not negative, or a percentage such as 25%",
)
COUNT_OR_SHARE = ValueFormat(
    lambda value: COUNT_OR_PERCENT.accepts(value) and (isinstance(value, int) or int(value[:-1]) <= 100),
    "a number that is not negative, or a percentage of at most 100%",
)
