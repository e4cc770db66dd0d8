"""What the API server refuses in one field, and tests for the findings that appliers treat differently."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from fieldlock.model.findings import Finding
from fieldlock.model.paths import FieldPath

SCHEMA: Final = "kubernetes/schema"
"""The rule for what the server cannot decode."""
CRD_SCHEMA: Final = "crd/schema"
"""The rule for what does not fit a CRD's schema."""

UNKNOWN_FIELD: Final = "is not a field of this kind"
UNDECLARED: Final = "is not a field that the CRD declares"
_WRONG_TYPE: Final = "must be "


class FieldError(NamedTuple):
    """Something that the server's validation refuses, at a path below whatever was checked."""

    path: FieldPath
    message: str
    hint: str | None = None


def below(path: FieldPath, errors: Iterable[FieldError]) -> list[FieldError]:
    """The errors of the value at `path`, as errors of the value that holds it."""
    return [error._replace(path=(*path, *error.path)) for error in errors]


def type_error(path: FieldPath, wanted: str, value: object) -> FieldError:
    """`wanted` is the type in words, as in "a string"."""
    needs_quotes = wanted == "a string" and isinstance(value, int | float)
    return FieldError(path, _WRONG_TYPE + wanted, "put the value in quotes" if needs_quotes else None)


def is_unknown_field(finding: Finding) -> bool:
    """Whether the finding is of a field that a built-in kind does not have."""
    return finding.rule == SCHEMA and finding.message.startswith(UNKNOWN_FIELD)


def is_undeclared_field(finding: Finding) -> bool:
    """Whether the finding is of a field that a custom resource's CRD does not have."""
    return finding.rule == CRD_SCHEMA and finding.message.startswith(UNDECLARED)


def is_wrong_type(finding: Finding) -> bool:
    """Whether the finding is of a value of the wrong type, in a built-in kind or in any object's metadata."""
    return finding.rule == SCHEMA and finding.message.startswith(_WRONG_TYPE)
