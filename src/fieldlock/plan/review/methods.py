"""The verdict for what an applier really sends, where that is not one server-side apply of the manifest."""

from msgspec.structs import replace

from fieldlock.engine import preconditions
from fieldlock.engine.simulate import Merge, put, server_side_apply
from fieldlock.model.findings import Action, Finding, Severity, Verdict, worst
from fieldlock.model.objects import is_stored
from fieldlock.model.values import ABSENT
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.flux_normalize import without_unknown_fields
from fieldlock.plan.review.method_faults import method_faults
from fieldlock.plan.review.setups import Method, Setup


def merge_for(method: Method) -> Merge:
    if method is Method.CLIENT_SIDE:
        from fieldlock.kube.apply.client_side import client_side_apply

        return client_side_apply
    return put if method is Method.PUT else server_side_apply


def verdict_under(change: PlannedChange, setup: Setup) -> Verdict:
    """The change's own verdict, the very object, unless this way of applying is answered otherwise."""
    verdict, trial, new = change.verdict, change.trial, change.new
    if new is None or trial is None:
        return verdict
    is_sent_otherwise = setup.method is not Method.SERVER_SIDE and verdict.action is not Action.UNCHANGED
    if setup.applier == "flux":
        verdict = without_unknown_fields(change)
    elif is_sent_otherwise and (change.old or is_stored(new.value)):
        theirs = trial.verdict(merge_for(setup.method))
        if _refusal_places(theirs) != _refusal_places(verdict):
            # A server may have found more than the rules, which cannot then say that another method escapes it.
            by_rules = _refusal_places(trial.verdict())
            if _refusal_places(theirs) != by_rules and _refusal_places(verdict) <= by_rules:
                verdict = theirs
    if faults := [replace(fault, location=new.origin.locate(fault.path)) for fault in method_faults(change, setup)]:
        verdict = _with_findings(verdict, faults)
    return _when_applied_again(verdict) if setup.applier in ("flux", "argocd") else verdict


def _refusal_places(verdict: Verdict) -> set[object]:
    """Where a verdict refuses, and how surely. Two methods that agree on this may still word it differently."""
    return {(finding.path, finding.severity) for finding in verdict.refusals}


def _with_findings(verdict: Verdict, more: list[Finding]) -> Verdict:
    least = Action.UPDATE if verdict.action is Action.UNCHANGED else verdict.action
    action = worst((least, *(finding.action for finding in more if finding.is_error)))
    return replace(verdict, action=action, findings=(*verdict.findings, *more))


def _when_applied_again(verdict: Verdict) -> Verdict:
    """A controller applies the manifest again and again, so a resourceVersion that it gains is sure to go stale."""
    for finding in verdict.warnings:
        is_added = finding.old is ABSENT and finding.new is not ABSENT
        if (finding.rule, finding.path) == (preconditions.RULE, preconditions.RESOURCE_VERSION) and is_added:
            rest = replace(verdict, findings=tuple(other for other in verdict.findings if other is not finding))
            return _with_findings(
                rest, [replace(finding, action=Action.REJECT, severity=Severity.ERROR, refused_if=None)]
            )
    return verdict
