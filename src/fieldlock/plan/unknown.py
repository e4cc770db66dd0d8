"""Values that cannot be known are never changed and never invalid."""

from fieldlock.model.findings import Finding
from fieldlock.model.paths import Path
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value
from fieldlock.sources.unknown import VARIABLE, surely_differ, texts_in


def mask_unknown(
    old: JsonObject, new: JsonObject, old_unknown: frozenset[Path], new_unknown: frozenset[Path]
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


def drop_unknown_findings(findings: list[Finding], unknown: frozenset[Path]) -> list[Finding]:
    """Called with each rule's findings, before they decide the action."""
    return [finding for finding in findings if not _rests_on_unknown(finding, unknown)]


def _rests_on_unknown(finding: Finding, unknown: frozenset[Path]) -> bool:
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
