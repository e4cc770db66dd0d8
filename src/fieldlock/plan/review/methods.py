"""The verdict for what an applier really sends, where that is not one server-side apply of the manifest."""

from msgspec import json
from msgspec.structs import replace

from fieldlock.engine import preconditions
from fieldlock.engine.simulate import Merge, put, server_side_apply
from fieldlock.kube.metadata import SCHEMA
from fieldlock.model.findings import Action, Finding, Severity, Verdict, worst
from fieldlock.model.objects import Manifest, is_stored
from fieldlock.model.paths import Path
from fieldlock.model.values import ABSENT, value_at
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.flux_normalize import without_unknown_fields
from fieldlock.plan.review.setups import Method, Setup

LAST_APPLIED_TOO_LONG = "client-side-apply/size"
_MOST_ANNOTATION_BYTES = 256 * 1024
_MANAGED_FIELDS: Path = ("metadata", "managedFields")


def merge_for(method: Method) -> Merge:
    if method is Method.CLIENT_SIDE:
        from fieldlock.engine.client_side import client_side_apply

        return client_side_apply
    return put if method is Method.PUT else server_side_apply


def verdict_under(change: PlannedChange, setup: Setup) -> Verdict:
    """The change's own verdict, the very object, unless this way of applying is answered otherwise."""
    verdict, trial, new = change.verdict, change.trial, change.new
    if new is None or trial is None:
        return verdict
    if setup.applier == "flux":
        verdict = without_unknown_fields(change)
    elif setup.method is not Method.SERVER_SIDE and (change.old or is_stored(new.value)):
        theirs = trial.verdict(merge_for(setup.method))
        if _refusals(theirs) != _refusals(verdict):
            # A server may have found more than the rules, which cannot then say that another method escapes it.
            by_rules = _refusals(trial.verdict())
            if _refusals(theirs) != by_rules and _refusals(verdict) <= by_rules:
                verdict = theirs
    keeps_a_copy = setup.method is Method.CLIENT_SIDE and setup.applier != "helm"
    if keeps_a_copy and _is_too_long(new) and not (change.old and _is_too_long(change.old)):
        verdict = _with_error(verdict, _too_long(new))
    if setup.applier and setup.method is Method.SERVER_SIDE and value_at(new.value, _MANAGED_FIELDS, None):
        verdict = _with_error(verdict, _managed_fields(new))
    if setup.applier in ("flux", "argocd") and change.old:
        verdict = _when_applied_again(verdict)
    return verdict


def refused_paths(verdict: Verdict) -> set[Path]:
    return {finding.path for finding in verdict.errors if finding.rule != preconditions.RULE}


def _refusals(verdict: Verdict) -> set[object]:
    return {(finding.path, finding.severity) for finding in verdict.findings if finding.may_refuse}


def _with_error(verdict: Verdict, error: Finding) -> Verdict:
    return replace(verdict, action=worst((verdict.action, error.action)), findings=(*verdict.findings, error))


def _when_applied_again(verdict: Verdict) -> Verdict:
    """A controller applies the manifest again and again, so a resourceVersion that it gains is sure to be stale."""
    for finding in verdict.warnings:
        is_added = finding.old is ABSENT and finding.path == preconditions.RESOURCE_VERSION
        if finding.rule == preconditions.RULE and is_added:
            rest = replace(verdict, findings=tuple(other for other in verdict.findings if other is not finding))
            return _with_error(rest, replace(finding, severity=Severity.ERROR, refused_if=None))
    return verdict


def _managed_fields(manifest: Manifest) -> Finding:
    return Finding(
        path=_MANAGED_FIELDS,
        rule=SCHEMA,
        message="server-side apply refuses a manifest that has this",
        action=Action.INVALID,
        on_update=Action.REJECT,
        hint="Remove it from the manifest: the server sets it.",
        location=manifest.origin.locate(_MANAGED_FIELDS),
    )


def _is_too_long(manifest: Manifest) -> bool:
    """An old object that is too long shows that it is not applied this way after all."""
    value = manifest.value
    if is_stored(value):
        value = {key: member for key, member in value.items() if key not in ("metadata", "status")}
    text = json.encode(value)
    # Go writes each of these as a six-byte escape.
    return len(text) + 5 * sum(map(text.count, (b"<", b">", b"&"))) > _MOST_ANNOTATION_BYTES


def _too_long(manifest: Manifest) -> Finding:
    return Finding(
        path=("metadata", "annotations"),
        rule=LAST_APPLIED_TOO_LONG,
        message="client-side apply copies the object into an annotation, and annotations may hold at most 256 KiB",
        action=Action.INVALID,
        on_update=Action.REPLACE,
        hint="Apply this object server-side.",
        location=manifest.origin.locate(()),
    )
