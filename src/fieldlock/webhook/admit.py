"""Decides the response to one admission request."""

import logging
import traceback
from typing import Literal, TypeAlias

from msgspec.structs import replace

from fieldlock.engine.judge import NO_RULES, definite, filtered, judge, without_preexisting_errors
from fieldlock.engine.refusal import defuse, explain, forbidden, refusal_for
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import Simulation, with_defaults
from fieldlock.engine.versions import may_be_refused_elsewhere
from fieldlock.model.findings import Action, Finding, Verdict
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import (
    group_kind_of,
    id_of,
    version_of,
)
from fieldlock.model.rules import Context, KindRules, User
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_api import is_template_probe
from fieldlock.webhook.deletion import guard_findings, kind_guard_finding
from fieldlock.webhook.review import AdmissionResponse, Request
from fieldlock.webhook.scale import judge_scale

Phase: TypeAlias = Literal["early", "validate", "guard"]

_ALLOWED = AdmissionResponse()
# Past 4,096 characters in all, the API server cuts every warning short.
_MOST_WARNINGS = 20
_log = logging.getLogger(__name__)


def admit(request: Request, phase: Phase, rulebook: Rulebook, related: Lookup) -> AdmissionResponse:
    """`early` runs before other defaulters, so it refuses only what no default can mend. `validate` decides.

    `guard` is the guard by kind, and judges nothing else.
    """
    try:
        return _admit(request, phase, rulebook, related)
    except Exception as error:
        # Only the type and place are named: the text of an unforeseen error could hold a sensitive value.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        _log.error("review %s failed with %s at %s:%s", request.uid, type(error).__name__, frame.filename, frame.lineno)
        # Early too: a refusal that waited for the validating phase could lose to another webhook's 422.
        return AdmissionResponse(
            forbidden(f"fieldlock could not judge this change ({type(error).__name__}), so it is refused")
        )


def _admit(request: Request, phase: Phase, rulebook: Rulebook, related: Lookup) -> AdmissionResponse:
    subject = request.object or request.old_object or {}
    if request.operation == "CONNECT" or (request.dry_run and is_template_probe(request.object or {}, True)):
        return _ALLOWED
    if phase == "early" and request.sub_resource:
        # The server has not yet dropped the fields that the subresource cannot write.
        return _ALLOWED
    user = User(request.user_info.username, request.user_info.groups or ())
    if phase == "guard":
        return _guard_by_kind(request, user, rulebook, related)
    context = Context(related=related, related_before=related, user=user, at_admission=True)
    if request.sub_resource == "scale":
        subject, verdict = judge_scale(request, rulebook, context)
    else:
        verdict = _judge(request, _rules_for(request, subject, phase, rulebook), context)

    if request.operation == "DELETE" and (guarded := guard_findings(subject, related)):
        action = Action.REJECT if any(finding.is_error for finding in guarded) else verdict.action
        verdict = replace(verdict, action=action, findings=(*guarded, *verdict.findings))
    if not verdict.findings:
        return _ALLOWED
    if verdict.action is Action.REPLACE and (request.sub_resource or request.operation == "DELETE"):
        # Whoever sent this holds no manifest to create the object from again.
        verdict = replace(verdict, action=Action.REJECT)
    if verdict.action is Action.REPLACE and phase == "validate":
        verdict = _unless_refused_elsewhere(verdict, subject, rulebook)
    if phase == "early" and verdict.action not in (Action.REJECT, Action.INVALID):
        return _ALLOWED
    warnings = tuple(defuse(explain(finding)) for finding in verdict.warnings[:_MOST_WARNINGS])
    refusal = refusal_for(verdict, id_of(subject)) if verdict.action.refused else None
    return AdmissionResponse(refusal, warnings, verdict)


def _guard_by_kind(request: Request, user: User, rulebook: Rulebook, related: Lookup) -> AdmissionResponse:
    stored = request.old_object if request.operation == "DELETE" else None
    if not stored or not (finding := kind_guard_finding(stored, user, rulebook, related)):
        return _ALLOWED
    verdict = Verdict(Action.REJECT, (finding,))
    return AdmissionResponse(refusal_for(verdict, id_of(stored)), (), verdict)


def _unless_refused_elsewhere(verdict: Verdict, subject: JsonObject, rulebook: Rulebook) -> Verdict:
    """Another review judges this write in another version. Our 422 could arrive before its 403."""
    version = version_of(subject)
    if not may_be_refused_elsewhere(rulebook.policies_of(group_kind_of(subject)), version):
        return verdict
    message = f"the kind has rules for versions other than {version}, so re-creating the object is not known to work"
    doubt = Finding(path=("apiVersion",), rule="versions", message=message, undecided=True)
    return replace(verdict, action=Action.REJECT, findings=(*verdict.findings, doubt))


def _rules_for(request: Request, subject: JsonObject, phase: Phase, rulebook: Rulebook) -> KindRules | None:
    kind = request.kind
    rules = rulebook.rules_for(kind.group_kind, kind.version) if kind else rulebook.rules_of(subject)
    return filtered(rules, definite) if rules and phase == "early" else rules


def _judge(request: Request, rules: KindRules | None, context: Context) -> Verdict:
    if rules is None:
        return NO_RULES
    old = None if request.operation == "CREATE" else request.old_object
    new = None if request.operation == "DELETE" else request.object
    stored = None if old is None else with_defaults(old, rules)
    updated = None if new is None else with_defaults(new, rules)
    if request.sub_resource and stored is not None:
        return judge(Simulation(stored, updated, None), without_preexisting_errors(rules, stored, context), context)
    return judge(Simulation(stored, updated, updated), rules, context)


def as_warning(answer: AdmissionResponse) -> AdmissionResponse:
    """For `--mode warn`: the request passes, and its sender is told what would have happened."""
    if answer.refusal is None:
        return answer
    errors = answer.verdict.errors[:_MOST_WARNINGS] if answer.verdict else ()
    reasons = [explain(finding) for finding in errors] or [answer.refusal.message]
    would = "ask for re-creation" if answer.verdict and answer.verdict.action is Action.REPLACE else "refuse this"
    warnings = (defuse(f"fieldlock would {would}: {reason}") for reason in reasons)
    return AdmissionResponse(None, (*warnings, *answer.warnings))
