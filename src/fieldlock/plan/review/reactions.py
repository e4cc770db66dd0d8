"""How an applier reacts when the server refuses an object, and the sentence that says so."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.engine import preconditions
from fieldlock.engine.guard import is_protected
from fieldlock.model.findings import Action, Finding, Verdict
from fieldlock.model.objects import ApplierName, GroupKind, annotation_of
from fieldlock.model.values import value_at
from fieldlock.packs.cluster_api import PROBE_ANNOTATION
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.answers import Answer, answer_with_webhook, answer_without_webhook, can_be_created
from fieldlock.plan.review.setups import Method, Setup

APPLIER_NAMES: dict[ApplierName | None, str] = {
    "flux": "Flux",
    "argocd": "Argo CD",
    "helm": "Helm",
    "kubectl": "kubectl",
    None: "the applier",
}
WHEN_REFUSED: dict[ApplierName | None, str] = {
    "flux": "the sync stalls, and Flux keeps retrying",
    "argocd": "the sync stalls, and Argo CD marks it as failed",
    "helm": "the Helm upgrade fails",
    "kubectl": "kubectl apply fails",
    None: "it is refused",
}
_WEBHOOK = "fieldlock's webhook is installed"
_JOB = GroupKind("batch", "Job")


class Result(enum.StrEnum):
    APPLIED = "applied"
    DELETED = "deleted"
    KEPT = "kept"
    """Left in the cluster although it left the source."""
    SKIPPED = "skipped"
    REFUSED = "refused"
    RECREATED = "recreated"
    RESTORED = "restored"
    """Deleted, and created again in its old form."""
    LOST = "lost"
    IGNORED = "ignored"
    """Accepted by Kubernetes, and not followed by the cloud or by an embedded object."""
    GUARDED = "guarded"


DELETING = (Result.RECREATED, Result.RESTORED, Result.LOST)
"""The results in which an apply deletes the stored object."""


class Reaction(NamedTuple):
    """What becomes of an object. Nothing in a plan's input shows whether our webhook is installed."""

    without_webhook: Result
    with_webhook: Result
    condition: str | None = None
    """What this depends on, where it rests on a warning: a phrase such as "if the lock is real"."""

    @property
    def result(self) -> Result:
        return self.with_webhook if self.without_webhook is Result.APPLIED else self.without_webhook


def reaction_to(change: PlannedChange, verdict: Verdict, setup: Setup) -> Reaction:
    """What the applier does with the object, assuming that every finding which may refuse the change does."""
    worst = _reaction(change, verdict.findings, setup)
    conditions = dict.fromkeys(finding.refused_if for finding in verdict.findings if finding.refused_if)
    if not conditions:
        return worst
    sure = _reaction(change, [finding for finding in verdict.findings if not finding.refused_if], setup)
    # A deletion that happens anyway must not read as if it hung on a condition.
    return worst if sure == worst or sure.result in DELETING else worst._replace(condition=" or ".join(conditions))


def sentence_for(reaction: Reaction, change: PlannedChange, setup: Setup, loses: str | None) -> str:
    without, with_webhook, condition = reaction

    def describe(result: Result) -> str:
        if result is Result.IGNORED:
            return f"{'it is ' if condition else ''}accepted, but {_left_behind(change)} will not follow"
        return describe_result(result, setup, loses)

    if without is Result.APPLIED:
        sentence = describe(with_webhook)
        sentence += "" if sentence == WHEN_REFUSED[None] else f", if {_WEBHOOK}"
    elif with_webhook is without:
        sentence = describe(without)
    elif with_webhook is Result.REFUSED:
        sentence = f"{describe(without)}, unless {_WEBHOOK} to refuse the change"
    else:
        sentence = f"{describe(without)}; if {_WEBHOOK}, {describe(with_webhook)}"
    return f"{condition}, {sentence}" if condition else sentence


def describe_result(result: Result, setup: Setup, loses: str | None) -> str:
    """A phrase such as "Flux deletes and re-creates it". `loses` is what deleting the object destroys."""
    name = APPLIER_NAMES[setup.applier]
    phrases = {
        Result.REFUSED: WHEN_REFUSED[setup.applier],
        Result.RECREATED: f"{name} deletes and re-creates it",
        Result.RESTORED: f"{name} deletes it, fails to create the new form, and creates the old form again",
        Result.LOST: f"{name} deletes it and {'cannot' if setup.applier else 'may not'} bring it back",
    }
    return f"{phrases[result]}, which deletes {loses}" if loses and result in DELETING else phrases[result]


def _reaction(change: PlannedChange, findings: Sequence[Finding], setup: Setup) -> Reaction:
    refusing = [finding for finding in findings if finding.may_refuse]
    if change.old is None:
        # An object whose manifest was pasted from a cluster is most likely in that cluster, although OLD lacks it.
        exists = any(f.rule == preconditions.RULE and (f.refused_if or f.path != preconditions.UID) for f in refusing)
        setup = replace(setup, force=setup.force and exists)
        refusing = [replace(finding, on_update=Action.REJECT) for finding in refusing]
    methods = (setup.method,) if setup.applier else (Method.SERVER_SIDE, Method.CLIENT_SIDE)
    without = max(answer_without_webhook(refusing, method) for method in methods)
    with_webhook = max(answer_with_webhook(refusing, method) for method in methods)
    if _acts_like_flux(setup) and annotation_of(change.manifest.value, PROBE_ANNOTATION) is not None:
        # Flux decides on a dry run, and our webhook lets a dry run with this annotation through.
        with_webhook = min(with_webhook, Answer.FORBIDDEN) if without is Answer.ACCEPTED else without

    def result_of(answer: Answer, webhook_installed: bool) -> Result:
        if answer is Answer.ACCEPTED:
            if any(finding.enforced_by == "cloud" for finding in refusing):
                return Result.IGNORED
            return Result.REFUSED if webhook_installed and any(f.is_error for f in refusing) else Result.APPLIED
        if not (setup.force and answer >= (Answer.WORDED if _acts_like_flux(setup) else Answer.INVALID)):
            return Result.REFUSED
        if can_be_created(findings, setup.method, webhook_installed):
            return Result.RECREATED
        return Result.LOST if _acts_like_flux(setup) or _has_generated_selector(change) else Result.RESTORED

    reaction = Reaction(result_of(without, False), result_of(with_webhook, True))
    if reaction.result not in DELETING and change.old and is_protected(change.old.value):
        # Only our webhook would ask for the deletion, and the delete guard comes with it.
        return reaction._replace(with_webhook=Result.REFUSED) if reaction.with_webhook in DELETING else reaction
    return reaction


def _acts_like_flux(setup: Setup) -> bool:
    """An unknown applier counts as Flux, which deletes most readily and restores nothing."""
    return setup.applier in ("flux", None)


def _has_generated_selector(change: PlannedChange) -> bool:
    """kubectl restores the object as it was stored, and the server refuses a Job with another Job's selector."""
    return (
        change.id.group_kind == _JOB
        and value_at((change.old or change.manifest).value, ("spec", "manualSelector")) is not True
    )


def _left_behind(change: PlannedChange) -> str:
    """What an owner embeds stands for a cloud resource only if the owner's policy says so."""
    from fieldlock.embedded.embedding import embedding_of

    rules = change.trial and change.trial.rules
    embedding = embedding_of(rules) if rules else None
    if embedding is None or any(policy.spec.enforced_by == "cloud" for policy in embedding.policies):
        return "the cloud resource"
    return "what it embeds"
