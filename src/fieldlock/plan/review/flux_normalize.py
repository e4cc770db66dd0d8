"""Flux reads most built-in kinds into their Go types before it applies them, which drops any unknown field."""

from msgspec.structs import replace

from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.kube.metadata import SCHEMA
from fieldlock.model.findings import Finding, Severity, Verdict
from fieldlock.model.values import ABSENT, with_value
from fieldlock.plan.changes import PlannedChange

# Flux exempts the first two, and client-go has no types for the others.
_SENT_AS_WRITTEN = frozenset({"Role", "ClusterRole", "CustomResourceDefinition", "APIService"})
_UNKNOWN = "is not a field of this kind"


def without_unknown_fields(change: PlannedChange) -> Verdict:
    """The verdict for what Flux sends, with a warning for each field that it drops."""
    verdict, trial, new = change.verdict, change.trial, change.new
    unknown = [finding for finding in verdict.errors if _is_unknown_field(finding)]
    if not (unknown and trial and new and is_builtin(change.id.group_kind)) or change.id.kind in _SENT_AS_WRITTEN:
        return verdict
    if any(finding.rule == SCHEMA and finding.message.startswith("must be ") for finding in verdict.errors):
        return verdict  # With a value of the wrong type it cannot be read, and is sent as it is.
    value = new.value
    for finding in unknown:
        value = with_value(value, finding.path, ABSENT)
    sent = replace(trial, pair=trial.pair._replace(new=replace(new, value=value))).verdict()
    message = f"{_UNKNOWN}, and Flux drops it without a word"
    dropped = (replace(finding, severity=Severity.WARNING, message=message) for finding in unknown)
    return replace(sent, findings=(*sent.findings, *dropped))


def _is_unknown_field(finding: Finding) -> bool:
    return finding.rule == SCHEMA and finding.message.startswith(_UNKNOWN)
