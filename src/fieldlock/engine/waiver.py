"""The annotation that lets one change past a lock."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.model.findings import Enforcer, Finding, Severity
from fieldlock.model.objects import annotation_of
from fieldlock.model.paths import PathSyntaxError, Pattern, covers, format_path, read_pattern
from fieldlock.model.values import JsonObject

WAIVE = "fieldlock.dev/waive"
IF_THE_LOCK_IS_REAL = "if the lock is real"

# The worst comes first. None of these may hold the words that make Flux delete an object.
_DESPITE_A_WAIVER: dict[Enforcer, str] = {
    "crd": "the API server still refuses the change, and a forced sync then deletes {deleted}",
    "webhook422": "the operator's webhook still refuses the change, and a forced sync then deletes {deleted}",
    "webhookImmutable": "the operator's webhook still refuses the change, and a forced Flux sync deletes {deleted}",
    "webhook403": "the operator's webhook still refuses the change, and a forced Flux sync may then delete {deleted}",
    "webhookPlain": "the operator's webhook still refuses the change",
    "controller": "the change is stored and does not take effect",
    "cloud": "the change is stored and does not take effect",
}


class Waiver(NamedTuple):
    pattern: Pattern
    reason: str


def parse_waivers(text: str) -> list[Waiver]:
    """Each line is `PATH: REASON` or `PATH, PATH: REASON`."""
    return [waiver for line in text.splitlines() if line.strip() for waiver in _parse_line(line.strip())]


def _parse_line(line: str) -> list[Waiver]:
    patterns = []
    while True:
        pattern, end = read_pattern(line)
        separator, line = line[end:].lstrip()[:1], line[end:].lstrip()[1:].strip()
        if not pattern or separator not in (",", ":") or not line:
            raise PathSyntaxError("write each line as `PATH: REASON`")
        patterns.append(pattern)
        if separator == ":":
            return [Waiver(pattern, line) for pattern in patterns]


def waive(findings: list[Finding], old: JsonObject | None, new: JsonObject | None) -> list[Finding]:
    """Turns waived errors into warnings, but only in the change that sets or alters the annotation."""
    text = None if new is None else annotation_of(new, WAIVE)
    if text is None or (old is not None and annotation_of(old, WAIVE) == text):
        return findings
    try:
        waivers = parse_waivers(text)
    except PathSyntaxError as error:
        message = f"the waiver has no effect: {error}"
        path = ("metadata", "annotations", WAIVE)
        return [*findings, Finding(path=path, rule="waiver", message=message, severity=Severity.WARNING)]
    return [_waived(finding, waivers) for finding in findings]


def _waived(finding: Finding, waivers: list[Waiver]) -> Finding:
    waiver = next((waiver for waiver in waivers if covers(waiver.pattern, finding.path)), None)
    if waiver is None or not finding.is_error:
        return finding
    if not finding.waivable:
        return replace(finding, message=f"{finding.message} (this rule cannot be waived)")
    message = f"{finding.message} (waived: {waiver.reason})"
    refused_if = IF_THE_LOCK_IS_REAL if finding.also_enforced_by else None
    return replace(finding, severity=Severity.WARNING, message=message, hint=None, refused_if=refused_if)


def waiver_advice(errors: Iterable[Finding], loses: str | None = None) -> str | None:
    """The way out, if there is one for any of these errors. `loses` is what deleting the object destroys."""
    errors = list(errors)
    return " ".join(filter(None, (waiver_caution(errors, loses), how_to_waive(errors)))) or None


def how_to_waive(errors: Sequence[Finding]) -> str | None:
    """The sentence that gives the annotation, if any of these errors can be waived."""
    paths = dict.fromkeys(format_path(finding.path) for finding in errors if finding.waivable)
    if not paths:
        return None
    return f"If the lock is wrong, add this annotation in the same change: {WAIVE}: '{', '.join(paths)}: REASON'"


def waiver_caution(errors: Sequence[Finding], loses: str | None) -> str | None:
    """What follows a waiver, if something other than fieldlock enforces one of these locks too."""
    enforcers = {finding.also_enforced_by for finding in errors if finding.waivable}
    sequel = next((text for enforcer, text in _DESPITE_A_WAIVER.items() if enforcer in enforcers), None)
    if sequel is None:
        return None
    deleted = f"the object, and with it {loses}" if loses else "the object"
    return f"A waiver lifts only fieldlock's rule: {IF_THE_LOCK_IS_REAL}, {sequel.format(deleted=deleted)}."
