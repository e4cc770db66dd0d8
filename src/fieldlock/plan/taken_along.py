"""What the deletion of a Namespace or a CRD does to the objects that it holds."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Result
from fieldlock.engine.guard import PROTECT, is_protected
from fieldlock.engine.judge import judge_manifests
from fieldlock.model.objects import NAMESPACE, GroupKind, is_crd, kind_defined_by
from fieldlock.model.phrases import counted, listed
from fieldlock.plan.guards import kind_guard_answer, protected
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.pairing import Pair
from fieldlock.plan.result import Outcome


def delete_contents(target: Sequence[JudgedPair], outcomes: list[Outcome | None]) -> set[int]:
    """Deleting a Namespace or a CRD deletes what it holds, whatever the applier means to do with that.

    Gives the indexes of what goes that way, which the guard by kind does not stop.
    """
    pairs = [judged.pair for judged in target]
    deleted = {
        held: index
        for index, outcome in enumerate(outcomes)
        if outcome and outcome.result in (Result.DELETED, *DELETING) and (held := what_it_holds(pairs[index]))
    }
    contents = [
        (deleted[key], index, pair.old)
        for index, pair in enumerate(pairs if deleted else ())
        for key in (pair.placed_as.namespace, pair.id.group_kind)
        if pair.old and key in deleted
    ]
    for holder, index, old in contents:
        if (outcome := outcomes[holder]) and outcome.result is not Result.GUARDED and is_protected(old.value):
            hint = f"To delete it, first take the label {PROTECT} off what it holds, in a change of its own."
            outcomes[holder] = protected(outcome, f"it holds the protected {pairs[index].id}", hint)
    gone = {
        holder
        for holder in deleted.values()
        if (outcome := outcomes[holder]) and outcome.result is not Result.GUARDED
        if not kind_guard_answer(target[holder]).refuses
    }
    for holder, index, _ in contents:
        if (outcome := outcomes[index]) and outcome.result is Result.KEPT and holder in gone:
            message, loses = (
                f"it is not pruned, but it is deleted with the {pairs[holder].id}",
                target[index].verdict.loses,
            )
            outcomes[index] = replace(outcome, result=Result.DELETED, message=message, destroys=loses)
        elif outcome and outcome.destroys and holder in gone and _needs_own_remedy(pairs[holder], pairs[index]):
            note = f"Keep the {pairs[holder].id} too: deleting that deletes this, whatever its annotations say."
            outcomes[index] = replace(outcome, notes=(*outcome.notes, note))
    for holder, remaining in _still_in_new(target, {key: at for key, at in deleted.items() if at in gone}).items():
        if outcome := outcomes[holder]:
            outcomes[holder] = replace(outcome, notes=(*outcome.notes, _note_on(remaining)))
    return {index for holder, index, _ in contents if holder in gone}


def _needs_own_remedy(holder: Pair, held: Pair) -> bool:
    """Whether the advice on keeping an object may leave its Namespace or CRD to be deleted."""
    remedy = held.departure and held.departure.remedy
    return bool(remedy) and remedy != (holder.departure and holder.departure.remedy)


def _still_in_new(target: Sequence[JudgedPair], holders: dict[str | GroupKind, int]) -> dict[int, list[JudgedPair]]:
    """By the index of their Namespace or CRD. Their own entries, if they have any, show no deletion."""
    found = defaultdict(list)
    for judged in target if holders else ():
        pair = judged.pair
        for key in (pair.placed_as.namespace, pair.id.group_kind):
            if pair.old and pair.new and key in holders:
                found[holders[key]].append(judged)
    return found


def _note_on(remaining: Sequence[JudgedPair]) -> str:
    """It says "at least" because a plan sees only the objects that were given or built."""
    losing: list[str] = []
    others: list[str] = []
    for judged in remaining:
        deletion = judge_manifests(judged.pair.sides()[0], None, judged.deletion_rules, judged.judge.context)
        (losing if deletion.loses else others).append(str(judged.pair.id))
    lead = f"Deleting it also deletes at least {counted(len(remaining), 'object')} still in your manifests"
    if not losing:
        return f"{lead}: {listed(others)}."
    rest = f" The rest: {listed(others)}." if others else ""
    return f"{lead}. That loses the data or cloud resource of {listed(losing)}.{rest}"


def what_it_holds(pair: Pair) -> str | GroupKind | None:
    """The namespace of a Namespace's objects, or the kind of a CRD's. None for any other object."""
    if is_crd(pair.manifest.value):
        return kind_defined_by(pair.manifest.value)
    return pair.id.name if pair.id.group_kind == NAMESPACE else None
