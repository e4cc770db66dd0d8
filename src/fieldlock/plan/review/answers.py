"""What the answer to an update looks like to the applier, with our webhook and without it.

The server decodes the request, calls the mutating webhooks (our early one among them), checks preconditions, validates,
runs its admission plugins, and last calls the validating webhooks, all at once.
"""

import enum
from collections.abc import Sequence

from fieldlock.engine import preconditions
from fieldlock.kube.crd.fault import SCHEMA as CRD_SCHEMA
from fieldlock.kube.crd.fault import UNDECLARED
from fieldlock.kube.metadata import SCHEMA
from fieldlock.model.findings import Action, Finding
from fieldlock.model.rules import EmbeddedFinding
from fieldlock.plan.review.setups import Method


class Answer(enum.IntEnum):
    """In the order of how many appliers answer it by deleting the object."""

    ACCEPTED = enum.auto()
    FORBIDDEN = enum.auto()
    WORDED = enum.auto()
    """A 403 that says `immutable field`, which only Flux answers by deleting."""
    INVALID = enum.auto()
    """A 422 or a 409, which every forced applier answers by deleting."""


def answer_without_webhook(refusing: Sequence[Finding], method: Method) -> Answer:
    return _decoders_answer(refusing, method) or _servers_answer(refusing) or _operators_answer(refusing)


def answer_with_webhook(refusing: Sequence[Finding], method: Method) -> Answer:
    if answer := _decoders_answer(refusing, method):
        return answer
    ours = [finding for finding in refusing if finding.enforced_by and finding.is_error]
    if _our_answer([finding for finding in ours if _is_refused_early(finding)]) is Answer.FORBIDDEN:
        return Answer.FORBIDDEN
    # Whichever validating webhook refuses first decides, and Flux tries until that is the one that makes it delete.
    return _servers_answer(refusing) or max(_our_answer(ours), _operators_answer(refusing))


def can_be_created(findings: Sequence[Finding], method: Method, with_webhook: bool) -> bool:
    names_a_uid = any(f.rule == preconditions.RULE and f.path == preconditions.UID for f in findings)
    return not (names_a_uid and method is Method.SERVER_SIDE) and not any(
        finding.action is Action.INVALID and (with_webhook or finding.enforced_by not in ("fieldlock", "cloud"))
        for finding in findings
        if finding.may_refuse and finding.rule != preconditions.RULE
    )


def _decoders_answer(refusing: Sequence[Finding], method: Method) -> Answer | None:
    """No webhook is called for a request that cannot be decoded. Only a client-side patch gets a 422 for that."""
    # Outside server-side apply, the types of a custom resource's fields are left to validation.
    unreadable = (
        f
        for f in refusing
        if f.rule == SCHEMA
        or (f.rule == CRD_SCHEMA and f.message.startswith(UNDECLARED))
        or (f.rule == CRD_SCHEMA and _on_update(f) is Action.REJECT and method is not Method.CLIENT_SIDE)
    )
    if not any(map(_refuses_update, unreadable)):
        return None
    return Answer.INVALID if method is Method.CLIENT_SIDE else Answer.FORBIDDEN


def _servers_answer(refusing: Sequence[Finding]) -> Answer | None:
    own = [finding for finding in refusing if finding.enforced_by is None and _refuses_update(finding)]
    if any(_on_update(f) is Action.REPLACE or f.rule in (preconditions.RULE, CRD_SCHEMA) for f in own):
        return Answer.INVALID
    return Answer.FORBIDDEN if own else None


def _operators_answer(refusing: Sequence[Finding]) -> Answer:
    updates = [finding for finding in refusing if _refuses_update(finding) and not finding.undecided]
    if any(finding.enforced_by == "webhook422" for finding in updates):
        return Answer.INVALID
    actions = {_on_update(finding) for finding in updates if finding.enforced_by == "webhook403"}
    if not actions:
        return Answer.ACCEPTED
    return Answer.WORDED if Action.REPLACE in actions else Answer.FORBIDDEN


def _our_answer(errors: Sequence[Finding]) -> Answer:
    if not any(map(_refuses_update, errors)):
        return Answer.ACCEPTED
    return Answer.INVALID if all(finding.action is Action.REPLACE for finding in errors) else Answer.FORBIDDEN


def _is_refused_early(finding: Finding) -> bool:
    """Of what is wrong inside an embedded object, the webhook is sure to refuse only what a policy forbids there."""
    return not finding.provisional and (not isinstance(finding, EmbeddedFinding) or bool(finding.entry_enforced_by))


def _on_update(finding: Finding) -> Action:
    return finding.on_update or finding.action


def _refuses_update(finding: Finding) -> bool:
    """False for a fault that only a create would have."""
    return _on_update(finding) is not Action.INVALID
