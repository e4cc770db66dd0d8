"""Keeps the values of sensitive fields out of findings. `known_secrets` hides their copies in other fields."""

from msgspec.structs import replace

from fieldlock.model.findings import Finding
from fieldlock.model.objects import LAST_APPLIED
from fieldlock.model.paths import FieldPath, Pattern, overlaps
from fieldlock.model.values import ABSENT, HIDDEN, Json

# It repeats the whole object, sensitive fields included.
_LAST_APPLIED: Pattern = ("metadata", "annotations", LAST_APPLIED)


def is_sensitive(path: FieldPath, sensitive: tuple[Pattern, ...]) -> bool:
    """Whether the value at `path` is sensitive, or holds something that is."""
    return bool(sensitive) and any(overlaps(pattern, path) for pattern in (*sensitive, _LAST_APPLIED))


def hidden(value: Json) -> Json:
    return ABSENT if value is ABSENT else HIDDEN


def without_secrets(finding: Finding, sensitive: tuple[Pattern, ...]) -> Finding:
    if finding.quoting and is_sensitive(finding.quoting.source, sensitive):
        finding = replace(finding, message=finding.quoting.plain_message, quoting=None)
    if not is_sensitive(finding.path, sensitive):
        return finding
    return replace(finding, old=hidden(finding.old), new=hidden(finding.new))
