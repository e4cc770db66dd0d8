"""Flux reads most built-in kinds into their Go types before it applies them, which drops any unknown field."""

from msgspec.structs import replace

from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.kube.formats import UNKNOWN_FIELD
from fieldlock.kube.metadata import SCHEMA
from fieldlock.model.findings import Finding, Severity, Verdict
from fieldlock.model.values import ABSENT, with_value
from fieldlock.plan.changes import PlannedChange

# Flux exempts the first two, and client-go has no types for the others.
_SENT_AS_WRITTEN = frozenset({"Role", "ClusterRole", "CustomResourceDefinition", "APIService"})


def droppable_fields(change: PlannedChange) -> list[Finding]:
    """The errors for unknown fields that Flux drops, unless its types are of a later release and have them."""
    errors = change.verdict.errors
    # With a value of the wrong type the object cannot be read, and is sent as it is.
    is_mistyped = any(finding.rule == SCHEMA and finding.message.startswith("must be ") for finding in errors)
    if is_mistyped or not is_builtin(change.id.group_kind) or change.id.kind in _SENT_AS_WRITTEN:
        return []
    return [finding for finding in errors if _is_unknown_field(finding)]


def without_unknown_fields(change: PlannedChange) -> Verdict:
    """The verdict for what is left, if that is refused too: force can act on that refusal, and not on this one."""
    trial, new, unknown = change.trial, change.new, droppable_fields(change)
    if not (unknown and trial and new):
        return change.verdict
    value = new.value
    for finding in unknown:
        value = with_value(value, finding.path, ABSENT)
    sent = replace(trial, pair=trial.pair._replace(new=replace(new, value=value))).verdict()
    message = f"{UNKNOWN_FIELD}, and Flux drops a field that it does not know"
    dropped = (replace(finding, severity=Severity.WARNING, message=message) for finding in unknown)
    return replace(sent, findings=(*sent.findings, *dropped)) if sent.refusals else change.verdict


def _is_unknown_field(finding: Finding) -> bool:
    return finding.rule == SCHEMA and finding.message.startswith(UNKNOWN_FIELD)
