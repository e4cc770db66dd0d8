"""Values that cannot be known: encrypted, random or not substituted. They never count as changed or as invalid."""

import re
from collections.abc import Iterable
from typing import Final

from msgspec.structs import replace

from fieldlock.model.findings import Finding
from fieldlock.model.objects import Manifest
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, texts_in, value_at, with_value

ENCRYPTED: Final = "ENC[AES256_GCM,"
VARIABLE: Final = re.compile(r"(?<!\$)\$\{#?[A-Za-z_][A-Za-z0-9_]*(?:[:=^,#%/-][^}]*)?\}")


def with_unknown(manifest: Manifest, paths: Iterable[FieldPath]) -> Manifest:
    unknown = manifest.unknown.union(paths)
    return manifest if unknown == manifest.unknown else replace(manifest, unknown=unknown)


def surely_differ(old: Json, new: Json) -> bool:
    """Whether two values, of which at least one holds a variable, differ whatever the variables stand for."""
    if not (isinstance(old, str) and isinstance(new, str)) or ENCRYPTED in old or ENCRYPTED in new:
        return False
    old_names, new_names = VARIABLE.findall(old), VARIABLE.findall(new)
    if old_names == new_names:
        return bool(old_names) and old != new
    if old_names and new_names:
        return False
    # One is plain text, so it must hold the other's fixed pieces in order.
    text, pieces = (new, VARIABLE.split(old)) if old_names else (old, VARIABLE.split(new))
    position = len(pieces[0]) if text.startswith(pieces[0]) else -1
    for piece in pieces[1:-1]:
        found = text.find(piece, position) if position >= 0 else -1
        position = found + len(piece) if found >= 0 else -1
    return position < 0 or not text[position:].endswith(pieces[-1])


def mask_unknown(
    old: JsonObject, new: JsonObject, old_unknown: frozenset[FieldPath], new_unknown: frozenset[FieldPath]
) -> tuple[JsonObject, JsonObject]:
    """Both sides, made to agree wherever both have a value and the two could be the same."""
    for path in sorted(old_unknown | new_unknown, key=len):
        before, after = value_at(old, path), value_at(new, path)
        if before is ABSENT or after is ABSENT or surely_differ(before, after):
            continue
        if path in new_unknown:
            new = with_value(new, path, before)
        else:
            old = with_value(old, path, after)
    return old, new


def drop_unknown_findings(findings: list[Finding], unknown: frozenset[FieldPath]) -> list[Finding]:
    """Called with each rule's findings, before they decide the action."""
    return [finding for finding in findings if not _rests_on_unknown(finding, unknown)]


def _rests_on_unknown(finding: Finding, unknown: frozenset[FieldPath]) -> bool:
    if surely_differ(finding.old, finding.new):
        return False
    if any(finding.path[:length] in unknown for length in range(len(finding.path) + 1)):
        return True
    if finding.old is not ABSENT:
        return False
    if finding.path[-1:] == ("labels",) and any("selector" in path for path in unknown):
        return True
    # A check of several fields at once is reported at one of them, or above them.
    quoted = (finding.message, *(text for _, text in texts_in(finding.new)))
    return any(map(VARIABLE.search, quoted))
