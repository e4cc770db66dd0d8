"""Decides the response to one admission request."""

import logging
import traceback
from typing import Literal, TypeAlias

from msgspec.structs import replace

from fieldlock.engine.judge import filtered, judge, without_standing_errors
from fieldlock.engine.refusal import defuse, explain, forbidden, refusal_for
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import Simulation, with_defaults
from fieldlock.model.findings import Action, Finding, Verdict
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import id_of
from fieldlock.model.rules import Context, KindRules, User
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_api import is_template_probe
from fieldlock.webhook.deletion import guard_findings
from fieldlock.webhook.review import AdmissionResponse, Request
from fieldlock.webhook.scale import judge_scale

Phase: TypeAlias = Literal["early", "validate"]

_ALLOWED = AdmissionResponse()
_NO_RULES = Verdict(Action.UPDATE, checked=False)
# Past 4,096 characters in all, the API server cuts every warning short.
_MOST_WARNINGS = 20
_log = logging.getLogger(__name__)


def admit(request: Request, phase: Phase, rulebook: Rulebook, related: Lookup) -> AdmissionResponse:
    """`early` runs before other defaulters, so it refuses only what no default can mend. `validate` decides."""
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
    if phase == "early" and verdict.action not in (Action.REJECT, Action.INVALID):
        return _ALLOWED
    warnings = tuple(defuse(explain(finding)) for finding in verdict.warnings[:_MOST_WARNINGS])
    return AdmissionResponse(
        refusal_for(verdict, id_of(subject)) if verdict.action.refused else None, warnings, verdict
    )


def _rules_for(request: Request, subject: JsonObject, phase: Phase, rulebook: Rulebook) -> KindRules | None:
    kind = request.kind
    rules = rulebook.rules_for(kind.group_kind, kind.version) if kind else rulebook.rules_of(subject)
    return filtered(rules, _definite) if rules and phase == "early" else rules


def _judge(request: Request, rules: KindRules | None, context: Context) -> Verdict:
    if rules is None:
        return _NO_RULES
    old = None if request.operation == "CREATE" else request.old_object
    new = None if request.operation == "DELETE" else request.object
    stored = None if old is None else with_defaults(old, rules)
    updated = None if new is None else with_defaults(new, rules)
    if request.sub_resource and stored is not None:
        return judge(Simulation(stored, updated, None), without_standing_errors(rules, stored, context), context)
    return judge(Simulation(stored, updated, updated), rules, context)


def _definite(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if not finding.provisional]


def as_warning(answer: AdmissionResponse) -> AdmissionResponse:
    """For `--mode warn`: the request passes, and its sender is told what would have happened."""
    if answer.refusal is None:
        return answer
    errors = answer.verdict.errors[:_MOST_WARNINGS] if answer.verdict else ()
    reasons = [explain(finding) for finding in errors] or [answer.refusal.message]
    would = "ask for re-creation" if answer.verdict and answer.verdict.action is Action.REPLACE else "refuse this"
    return AdmissionResponse(
        None, (*(defuse(f"fieldlock would {would}: {reason}") for reason in reasons), *answer.warnings)
    )
