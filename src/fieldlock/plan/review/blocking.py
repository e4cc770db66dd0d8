"""Whether an outcome fails the run."""

from typing import Literal, TypeAlias

from fieldlock.model.findings import Action
from fieldlock.plan.review.outcomes import Outcome
from fieldlock.plan.review.reactions import Result

FailOn: TypeAlias = Literal["replace", "reject", "never"]

STRICT_NOTE = "--strict fails on an object that was not checked. A CRD (--crds) or a policy (--policy) adds its kind."


def gravity(outcome: Outcome) -> Literal["replace", "reject"] | None:
    """The mildest `--fail-on` that it would not pass, or None if it is harmless."""
    action = outcome.verdict.action
    if outcome.result is Result.GUARDED:
        return "reject"
    if outcome.result in (Result.KEPT, Result.SKIPPED) or (outcome.intended and not outcome.destroys):
        return None
    if action in (Action.REJECT, Action.INVALID):
        return "reject"
    if outcome.destroys and any(finding.action is not Action.REPLACE for finding in outcome.verdict.refusals):
        return "reject"  # A waiver must not make the same deletion pass a milder --fail-on.
    return "replace" if action is Action.REPLACE or outcome.destroys else None


def blocks(outcome: Outcome, fail_on: FailOn) -> bool:
    return fail_on != "never" and gravity(outcome) in ("reject", fail_on)


def is_unchecked(outcome: Outcome) -> bool:
    """Whether the applier creates, changes or deletes an object that nothing has checked."""
    return not outcome.verdict.checked and outcome.result not in (Result.KEPT, Result.SKIPPED)
