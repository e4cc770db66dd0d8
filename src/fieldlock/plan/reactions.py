"""What follows a refused update: the API server's response, with our webhook and without, and the applier's reaction.

The server decodes the request, calls the mutating webhooks (our early one among them), checks preconditions, validates,
runs its admission plugins, and last calls the validating webhooks, all at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Method, Response, Result, Strategy
from fieldlock.appliers.registry import UNKNOWN
from fieldlock.engine import preconditions
from fieldlock.engine.guard import is_protected
from fieldlock.kube.field_errors import CRD_SCHEMA, SCHEMA, is_undeclared_field
from fieldlock.model.findings import AFTER_ADMISSION, Action, Enforcer, Finding, Verdict
from fieldlock.model.objects import annotation_of
from fieldlock.model.rules import EmbeddedFinding
from fieldlock.packs.cluster_api import PROBE_ANNOTATION
from fieldlock.plan.judging import JudgedPair

_WEBHOOK = "fieldlock's webhook is installed"
_RESPONSES: dict[Enforcer | None, Response] = {
    "crd": Response.INVALID,
    "webhook422": Response.INVALID,
    "webhookImmutable": Response.FORBIDDEN_AS_IMMUTABLE,
    "webhookPlain": Response.FORBIDDEN,
}


class Reaction(NamedTuple):
    """What becomes of an object. Where the config file says that our webhook is installed, both results are with it."""

    without_webhook: Result
    with_webhook: Result
    condition: str | None = None
    """What this depends on, where it rests on a warning: a phrase such as "if the lock is real"."""
    when_ignored: str | None = None
    """What becomes of a change that is stored and does not take effect, if its rules say."""

    @property
    def result(self) -> Result:
        return self.with_webhook if self.without_webhook is Result.APPLIED else self.without_webhook


def reaction_to(judged: JudgedPair, verdict: Verdict, strategy: Strategy) -> Reaction:
    """What the applier does with the object, assuming that every finding which may refuse the change does."""
    worst = _reaction(judged, verdict.findings, strategy)
    conditions = dict.fromkeys(finding.refused_if for finding in verdict.findings if finding.refused_if)
    if not conditions:
        return worst
    sure = _reaction(judged, [finding for finding in verdict.findings if not finding.refused_if], strategy)
    # A deletion that happens anyway must not read as if it hung on a condition.
    return (
        worst if sure[:2] == worst[:2] or sure.result in DELETING else worst._replace(condition=" or ".join(conditions))
    )


def sentence_for(reaction: Reaction, judged: JudgedPair, strategy: Strategy, loses: str | None) -> str:
    without, with_webhook, condition, when_ignored = reaction

    def describe(result: Result) -> str:
        if result is Result.IGNORED:
            sequel = when_ignored or f"{_left_behind(judged)} will not follow"
            return f"{'it is ' if condition else ''}accepted, but {sequel}"
        return describe_result(result, strategy, loses)

    if without is Result.APPLIED and not judged.installed.has_webhook:
        sentence = describe(with_webhook)
        sentence += "" if sentence == UNKNOWN.when_refused else f", if {_WEBHOOK}"
    elif with_webhook is without:
        sentence = describe(without)
    elif with_webhook is Result.REFUSED:
        sentence = f"{describe(without)}, unless {_WEBHOOK} to refuse the change"
    else:
        sentence = f"{describe(without)}; if {_WEBHOOK}, {describe(with_webhook)}"
    return f"{condition}, {sentence}" if condition else sentence


def describe_result(result: Result, strategy: Strategy, loses: str | None) -> str:
    """A phrase such as "Flux deletes and re-creates it". `loses` is what deleting the object destroys."""
    name = strategy.applier.title
    phrases = {
        Result.REFUSED: strategy.applier.when_refused,
        Result.RECREATED: f"{name} deletes and re-creates it",
        Result.RESTORED: f"{name} deletes it, fails to create the new form, and creates the old form again",
        Result.LOST: f"{name} deletes it and {'cannot' if strategy.applier.name else 'may not'} bring it back",
    }
    return f"{phrases[result]}, which deletes {loses}" if loses and result in DELETING else phrases[result]


def _reaction(judged: JudgedPair, findings: Sequence[Finding], strategy: Strategy) -> Reaction:
    pair, applier = judged.pair, strategy.applier
    refusing = [finding for finding in findings if finding.may_refuse]
    if pair.old is None:
        # An object whose manifest was pasted from a cluster is most likely in that cluster, although OLD lacks it.
        exists = any(f.rule == preconditions.RULE and (f.refused_if or f.path != preconditions.UID) for f in refusing)
        strategy = replace(strategy, force=strategy.force and exists)
        refusing = [replace(finding, on_update=Action.REJECT) for finding in refusing]
    methods = (strategy.method,) if applier.name else (Method.SERVER_SIDE, Method.CLIENT_SIDE)
    without = max(response_without_webhook(refusing, method) for method in methods)
    with_webhook = max(response_with_webhook(refusing, method) for method in methods)
    if applier.dry_runs_first and annotation_of(pair.manifest.value, PROBE_ANNOTATION) is not None:
        # It decides on a dry run, and our webhook lets a dry run with this annotation through.
        with_webhook = min(with_webhook, Response.FORBIDDEN) if without is Response.ACCEPTED else without

    def result_of(response: Response, webhook_installed: bool) -> Result:
        if response is Response.ACCEPTED:
            if any(finding.enforced_by in AFTER_ADMISSION for finding in refusing):
                return Result.IGNORED
            is_refused = webhook_installed and any(f.is_error and not f.plan_only for f in refusing)
            return Result.REFUSED if is_refused else Result.APPLIED
        if not (strategy.force and response >= applier.deletes_on):
            return Result.REFUSED
        if can_be_created(findings, strategy.method, webhook_installed):
            return Result.RECREATED
        return applier.after_deleting((pair.old or pair.manifest).value)

    ours = result_of(with_webhook, True)
    reaction = Reaction(
        ours if judged.installed.has_webhook else result_of(without, False), ours, None, _when_ignored(refusing)
    )
    if reaction.result not in DELETING and pair.old and is_protected(pair.old.value):
        # Only our webhook would ask for the deletion, and the delete guard comes with it.
        return reaction._replace(with_webhook=Result.REFUSED) if reaction.with_webhook in DELETING else reaction
    return reaction


def _when_ignored(refusing: Sequence[Finding]) -> str | None:
    usual = {"controller": "the operator will not apply it"}
    phrases = (f.when_ignored or usual.get(f.enforced_by) for f in refusing if f.enforced_by in AFTER_ADMISSION)
    return ", and ".join(dict.fromkeys(filter(None, phrases))) or None


def _left_behind(judged: JudgedPair) -> str:
    """What an owner embeds stands for a cloud resource only if the owner's policy says so."""
    from fieldlock.embedded.embedding import embedding_of  # Most plans have no owner, and start sooner without.

    embedding = embedding_of(judged.rules) if judged.rules else None
    if embedding is None or any(policy.spec.enforced_by == "cloud" for policy in embedding.policies):
        return "the cloud resource"
    return "what it embeds"


def response_without_webhook(refusing: Sequence[Finding], method: Method) -> Response:
    return _decoders_response(refusing, method) or _servers_response(refusing) or _operators_response(refusing)


def response_with_webhook(refusing: Sequence[Finding], method: Method) -> Response:
    if response := _decoders_response(refusing, method):
        return response
    ours = [finding for finding in refusing if finding.enforced_by and finding.is_error and not finding.plan_only]
    if _our_response([finding for finding in ours if _is_refused_early(finding)]) is Response.FORBIDDEN:
        return Response.FORBIDDEN
    # Whichever validating webhook refuses first decides, and Flux tries until that is the one that makes it delete.
    return _servers_response(refusing) or max(_our_response(ours), _operators_response(refusing))


def can_be_created(findings: Sequence[Finding], method: Method, with_webhook: bool) -> bool:
    names_a_uid = any(f.rule == preconditions.RULE and f.path == preconditions.UID for f in findings)
    return not (names_a_uid and method is Method.SERVER_SIDE) and not any(
        finding.action is Action.INVALID
        and ((with_webhook and not finding.plan_only) or finding.enforced_by not in ("fieldlock", *AFTER_ADMISSION))
        for finding in findings
        if finding.may_refuse and finding.rule != preconditions.RULE
    )


def _decoders_response(refusing: Sequence[Finding], method: Method) -> Response | None:
    """No webhook is called for a request that cannot be decoded. Only a client-side patch gets a 422 for that."""
    # Outside server-side apply, the types of a custom resource's fields are left to validation.
    unreadable = (
        f
        for f in refusing
        if f.rule == SCHEMA
        or is_undeclared_field(f)
        or (f.rule == CRD_SCHEMA and _on_update(f) is Action.REJECT and method is not Method.CLIENT_SIDE)
    )
    if not any(map(_refuses_update, unreadable)):
        return None
    return Response.INVALID if method is Method.CLIENT_SIDE else Response.FORBIDDEN


def _servers_response(refusing: Sequence[Finding]) -> Response | None:
    own = [finding for finding in refusing if finding.enforced_by is None and _refuses_update(finding)]
    if any(_on_update(f) is Action.REPLACE or f.rule in (preconditions.RULE, CRD_SCHEMA) for f in own):
        return Response.INVALID
    return Response.FORBIDDEN if own else None


def _operators_response(refusing: Sequence[Finding]) -> Response:
    updates = [finding for finding in refusing if _refuses_update(finding) and not finding.undecided]
    return max(map(_enforcers_response, updates), default=Response.ACCEPTED)


def _enforcers_response(finding: Finding) -> Response:
    if finding.enforced_by == "webhook403":
        return Response.FORBIDDEN_AS_IMMUTABLE if _on_update(finding) is Action.REPLACE else Response.FORBIDDEN
    return _RESPONSES.get(finding.enforced_by, Response.ACCEPTED)


def _our_response(errors: Sequence[Finding]) -> Response:
    if not any(map(_refuses_update, errors)):
        return Response.ACCEPTED
    return Response.INVALID if all(finding.action is Action.REPLACE for finding in errors) else Response.FORBIDDEN


def _is_refused_early(finding: Finding) -> bool:
    """Of what is wrong inside an embedded object, the webhook is sure to refuse only what a policy forbids there."""
    return not finding.provisional and (not isinstance(finding, EmbeddedFinding) or bool(finding.entry_enforced_by))


def _on_update(finding: Finding) -> Action:
    return finding.on_update or finding.action


def _refuses_update(finding: Finding) -> bool:
    """False for a fault that only a create would have."""
    return _on_update(finding) is not Action.INVALID
