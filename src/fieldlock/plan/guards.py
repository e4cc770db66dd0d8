"""What the delete guard and the guard by kind make of an outcome that deletes an object."""

from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Applier, Result
from fieldlock.appliers.registry import APPLIERS
from fieldlock.engine.guard import UNPROTECT_HINT, is_protected
from fieldlock.engine.kind_guard import (
    PERMIT,
    guarded_loss,
    guarded_users,
    how_to_permit,
    is_opted_out,
    why_not_permitted,
)
from fieldlock.model.findings import Action
from fieldlock.model.objects import UNKNOWN_USER, SyncSettings, is_stored
from fieldlock.model.values import JsonObject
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
    if (_deletes(outcome) or needs_deleting) and pair.old and all(map(is_protected, _forms_when_deleted(judged))):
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
    if doubt := judged.judge.installation.why_guard_may_miss(judged.pair.id.group_kind):
        return KindGuardAnswer(note=f"The guard by kind may not see this, since {doubt}.")
    for user in _deleting_users(judged):
        if user is None:
            return KindGuardAnswer(note="The guard by kind may refuse this; say who applies it in installed.appliedBy.")
        if user not in users:
            return KindGuardAnswer(note=f"The guard by kind lets this pass, since {user} is not one of its users.")
    why = why_not_permitted(old, None)
    if why is None:
        return KindGuardAnswer(note=_note_on_permit(old))
    if any(is_opted_out(new) or not why_not_permitted(new, None) for new in _forms_when_deleted(judged)[1:]):
        return KindGuardAnswer(note="The new manifest gets it past the guard by kind, and may be applied first.")
    return KindGuardAnswer(refuses=f"it would delete {loses}; {why}")


def _note_on_permit(old: JsonObject) -> str | None:
    if why := why_not_permitted(old, datetime.now(UTC)):
        return f"For now the guard by kind refuses this, as {why}."
    return None if is_stored(old) else _SPENT_NOTE


def _forms_when_deleted(judged: JudgedPair) -> list[JsonObject]:
    """OLD; and NEW too where the update may be stored before something else deletes the object."""
    pair, sync = judged.pair, judged.strategy.sync
    may_uninstall = sync and sync.release and sync.release.uninstalls_on_failure
    is_raced = (pair.is_deleted_by_old_sync or may_uninstall) and not judged.verdict.errors
    return [side.value for side in (pair.old, pair.new if is_raced else None) if side]


def _deletes(outcome: Outcome) -> bool:
    return outcome.result is Result.DELETED or outcome.result in DELETING


def _deleting_users(judged: JudgedPair) -> list[str | None]:
    """Those that the webhook may see. A sync can get the commit before its own new settings, or after them."""
    pair, strategy = judged.pair, judged.strategy
    earlier = pair.old.sync if pair.old else None
    sync = earlier if pair.is_deleted_by_old_sync else strategy.sync
    if sync is None:
        return [_user_of(None, strategy.applier, judged)]
    settings = (sync, earlier, judged.judge.installation.new_syncs.get(sync.through))
    return [
        _user_of(each, APPLIERS[each.applier], judged) for each in settings if each and each.through == sync.through
    ]


def _user_of(sync: SyncSettings | None, applier: Applier, judged: JudgedPair) -> str | None:
    """None if nothing shows it."""
    if sync and sync.user and sync.user != UNKNOWN_USER:
        return sync.user
    if judged.installed.applied_by or (sync and sync.user) or judged.strategy.applier_presumed:
        return judged.installed.applied_by
    account = applier.own_account(sync)
    return account and f"system:serviceaccount:*:{account}"
