"""How an applier reacts when the server refuses an object, and the sentence that says so."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Method, Response, Result, Strategy
from fieldlock.appliers.registry import UNKNOWN
from fieldlock.embedded.embedding import embedding_of
from fieldlock.engine import preconditions
from fieldlock.engine.guard import is_protected
from fieldlock.model.findings import Action, Finding, Verdict
from fieldlock.model.objects import annotation_of
from fieldlock.packs.cluster_api import PROBE_ANNOTATION
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.responses import can_be_created, response_with_webhook, response_without_webhook

_WEBHOOK = "fieldlock's webhook is installed"


class Reaction(NamedTuple):
    """What becomes of an object. Nothing in a plan's input shows whether our webhook is installed."""

    without_webhook: Result
    with_webhook: Result
    condition: str | None = None
    """What this depends on, where it rests on a warning: a phrase such as "if the lock is real"."""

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
    return worst if sure == worst or sure.result in DELETING else worst._replace(condition=" or ".join(conditions))


def sentence_for(reaction: Reaction, judged: JudgedPair, strategy: Strategy, loses: str | None) -> str:
    without, with_webhook, condition = reaction

    def describe(result: Result) -> str:
        if result is Result.IGNORED:
            return f"{'it is ' if condition else ''}accepted, but {_left_behind(judged)} will not follow"
        return describe_result(result, strategy, loses)

    if without is Result.APPLIED:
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
            if any(finding.enforced_by == "cloud" for finding in refusing):
                return Result.IGNORED
            return Result.REFUSED if webhook_installed and any(f.is_error for f in refusing) else Result.APPLIED
        if not (strategy.force and response >= applier.deletes_on):
            return Result.REFUSED
        if can_be_created(findings, strategy.method, webhook_installed):
            return Result.RECREATED
        return applier.after_deleting((pair.old or pair.manifest).value)

    reaction = Reaction(result_of(without, False), result_of(with_webhook, True))
    if reaction.result not in DELETING and pair.old and is_protected(pair.old.value):
        # Only our webhook would ask for the deletion, and the delete guard comes with it.
        return reaction._replace(with_webhook=Result.REFUSED) if reaction.with_webhook in DELETING else reaction
    return reaction


def _left_behind(judged: JudgedPair) -> str:
    """What an owner embeds stands for a cloud resource only if the owner's policy says so."""
    embedding = embedding_of(judged.rules) if judged.rules else None
    if embedding is None or any(policy.spec.enforced_by == "cloud" for policy in embedding.policies):
        return "the cloud resource"
    return "what it embeds"
