"""Deleting a Namespace or a CRD deletes what it holds, whatever the applier means to do with that."""

from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.engine.guard import PROTECT, is_protected
from fieldlock.model.objects import NAMESPACE, GroupKind, is_crd, text_at
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.outcomes import Outcome, guarded
from fieldlock.plan.review.reactions import Result


def with_holders(changes: Sequence[PlannedChange], outcomes: list[Outcome | None]) -> list[Outcome | None]:
    """The outcomes, each at its change's index, corrected for the holders that are deleted."""
    doomed = {
        (change.target, held): index
        for index, (change, outcome) in enumerate(zip(changes, outcomes, strict=True))
        if outcome and outcome.result is Result.DELETED and (held := _what_it_holds(change))
    }
    if not doomed:
        return outcomes
    contents = [
        (doomed[change.target, key], index)
        for index, change in enumerate(changes)
        for key in (change.id.namespace, change.id.group_kind)
        if change.old and (change.target, key) in doomed
    ]
    corrected = list(outcomes)
    for holder, index in contents:
        outcome, old = corrected[holder], changes[index].old
        if outcome and outcome.result is Result.DELETED and old and is_protected(old.value):
            hint = f"To delete it, first take the label {PROTECT} off what it holds, in a change of its own."
            corrected[holder] = guarded(outcome, f"it holds the protected {changes[index].id}", hint)
    for holder, index in contents:
        outcome, holders = corrected[index], corrected[holder]
        if outcome and outcome.result is Result.KEPT and holders and holders.result is Result.DELETED:
            message = f"it is not pruned, but it is deleted with the {changes[holder].id}"
            corrected[index] = replace(outcome, result=Result.DELETED, message=message, destroys=outcome.verdict.loses)
    return corrected


def _what_it_holds(change: PlannedChange) -> str | GroupKind | None:
    obj = change.manifest.value
    if is_crd(obj):
        return GroupKind(text_at(obj, ("spec", "group")), text_at(obj, ("spec", "names", "kind")))
    return change.id.name if change.id.group_kind == NAMESPACE else None
