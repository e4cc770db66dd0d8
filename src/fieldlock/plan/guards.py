"""What the delete guard and the guard by kind make of an outcome that deletes an object."""

from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Result
from fieldlock.engine.guard import UNPROTECT_HINT, is_protected
from fieldlock.engine.kind_guard import PERMIT, guarded_loss, guarded_users, how_to_permit, why_not_permitted
from fieldlock.model.findings import Action
from fieldlock.model.objects import UNKNOWN_USER, is_stored
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.result import Outcome

_SPENT_NOTE = f"Its annotation {PERMIT} gets it past the guard by kind, unless it was created again after that time."


class KindGuardAnswer(NamedTuple):
    """What the guard by kind says to the applier's deletion of one object."""

    refuses: str | None = None
    """Why it refuses: a phrase that can follow "as"."""
    note: str | None = None
    """Why it may let a deletion pass that loses something."""


def unless_protected(judged: JudgedPair, outcome: Outcome) -> Outcome:
    pair, verdict = judged.pair, outcome.verdict or judged.verdict
    needs_deleting = outcome.result is Result.REFUSED and verdict.action is Action.REPLACE
    if (_deletes(outcome) or needs_deleting) and pair.old and is_protected(pair.old.value):
        return protected(outcome, "it is protected", UNPROTECT_HINT)
    return outcome


def protected(outcome: Outcome, reason: str, hint: str) -> Outcome:
    message = f"the delete guard blocks this, as {reason}"
    sequel = f": {outcome.message}" if outcome.message else ""
    notes = (f"Where the guard is not installed, the label does nothing{sequel}.", hint)
    return replace(outcome, result=Result.GUARDED, message=message, notes=notes, intended=False)


def unless_guarded_by_kind(judged: JudgedPair, outcome: Outcome) -> Outcome:
    refuses, note = kind_guard_answer(judged) if _deletes(outcome) else KindGuardAnswer()
    if refuses is None:
        return replace(outcome, notes=(*outcome.notes, note)) if note else outcome
    notes = (f"Without the guard, {outcome.message or 'it is deleted'}.", how_to_permit(None))
    message = f"the guard by kind refuses the deletion, as {refuses}"
    return replace(outcome, result=Result.GUARDED, message=message, notes=notes, intended=False)


def kind_guard_answer(judged: JudgedPair) -> KindGuardAnswer:
    """It is taken to refuse only if the config file and the sync show that it does."""
    installed, old = judged.installed, judged.pair.sides()[0]
    users = guarded_users(installed.guard_kinds, installed.guard_users)
    if users is None or old is None or not (loses := guarded_loss(old, judged.deletion_rules, judged.judge.context)):
        return KindGuardAnswer()
    user = _deleting_user(judged)
    if user is None:
        return KindGuardAnswer(note="The guard by kind may refuse this; say who applies it in installed.appliedBy.")
    if user not in users:
        return KindGuardAnswer(note=f"The guard by kind lets this pass, since {user} is not one of its users.")
    if why := why_not_permitted(old, None):
        return KindGuardAnswer(refuses=f"it would delete {loses}; {why}")
    return KindGuardAnswer(note=None if is_stored(old) else _SPENT_NOTE)


def _deletes(outcome: Outcome) -> bool:
    return outcome.result is Result.DELETED or outcome.result in DELETING


def _deleting_user(judged: JudgedPair) -> str | None:
    """The user that the webhook sees, or None if nothing shows it."""
    pair, strategy = judged.pair, judged.strategy
    sync = pair.old.sync if pair.old and pair.is_deleted_by_old_sync else strategy.sync
    if sync and sync.user and sync.user != UNKNOWN_USER:
        return sync.user
    if judged.installed.applied_by or (sync and sync.user) or strategy.applier_presumed:
        return judged.installed.applied_by
    account = strategy.applier.own_account(sync)
    return account and f"system:serviceaccount:*:{account}"
