"""What an applier does about a verdict."""

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.engine import preconditions
from fieldlock.engine.guard import PROTECT, UNGUARDED, UNPROTECT_HINT, is_protected
from fieldlock.engine.waiver import IF_THE_LOCK_IS_REAL
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.answers import can_be_created
from fieldlock.plan.review.flux_normalize import droppable_fields
from fieldlock.plan.review.methods import verdict_under
from fieldlock.plan.review.reactions import (
    APPLIER_NAMES,
    DELETING,
    WHEN_REFUSED,
    Reaction,
    Result,
    describe_result,
    reaction_to,
    sentence_for,
)
from fieldlock.plan.review.setups import Method, Setup, setups_if_known

_GUARD_ADVICE = (
    "Do not count on fieldlock's webhook to refuse this first. The delete guard does stop the deletion: "
    f'give the object the label {PROTECT}: "true" in an earlier change.'
)
_SCHEMA_NOTE = (
    "The webhook helps only if the manifest has no unknown field, which the server would refuse first. "
    "Give the CRD with --crds to have that checked."
)
_FLUX_DROPS = "Flux ignores the unknown field if it is misspelt, and the sync stalls if a later Kubernetes has it"
_WAIVER_NOTE = "The waiver lifts only fieldlock's rule, and the policy says that something else enforces this lock too."


class Outcome(Struct, frozen=True, kw_only=True):
    result: Result
    verdict: Verdict
    """For the applier's own way of applying."""
    setup: Setup
    message: str | None = None
    """None where the action says it all."""
    notes: tuple[str, ...] = ()
    destroys: str | None = None
    intended: bool = False
    """The author asked for the re-creation, or the applier does it as a matter of course."""


def outcome_of(change: PlannedChange, setup: Setup) -> Outcome:
    outcome = _deletion(change, setup) if change.new is None else _application(change, setup)
    deletes = outcome.result is Result.DELETED or outcome.result in DELETING
    needs_deleting = outcome.result is Result.REFUSED and outcome.verdict.action is Action.REPLACE
    if (deletes or needs_deleting) and change.old and is_protected(change.old.value):
        return guarded(outcome, "it is protected", UNPROTECT_HINT)
    if setup.applier_presumed and (change.verdict.loses or change.verdict.errors):
        note = f"Its annotation is for {APPLIER_NAMES[setup.applier]}. If something else applies it, give --applier."
        return replace(outcome, notes=(*outcome.notes, note))
    if setup.applier is None and (outcome.destroys or outcome.verdict.errors):
        return replace(outcome, notes=(*outcome.notes, *_exemptions_elsewhere(change)))
    return outcome


def guarded(outcome: Outcome, reason: str, hint: str) -> Outcome:
    message = f"the delete guard blocks this, as {reason}"
    sequel = f": {outcome.message}" if outcome.message else ""
    notes = (f"Where the guard is not installed, the label does nothing{sequel}.", hint)
    return replace(outcome, result=Result.GUARDED, message=message, notes=notes, intended=False)


def _deletion(change: PlannedChange, setup: Setup) -> Outcome:
    verdict, name = change.verdict, APPLIER_NAMES[setup.applier]
    if setup.keeps:
        message = f"{name} leaves it in the cluster, as {setup.keeps}"
        return Outcome(result=Result.KEPT, verdict=verdict, setup=setup, message=message)
    if verdict.errors:
        return _refusal(change, verdict, replace(setup, force=False))
    only_if_pruning = "kubectl deletes it only with --prune" if setup.applier == "kubectl" else None
    return Outcome(result=Result.DELETED, verdict=verdict, setup=setup, message=only_if_pruning, destroys=verdict.loses)


def _application(change: PlannedChange, setup: Setup) -> Outcome:
    if setup.skips:
        message = f"{APPLIER_NAMES[setup.applier]} leaves it as it is, as {setup.skips}"
        return Outcome(result=Result.SKIPPED, verdict=change.verdict, setup=setup, message=message)
    if setup.recreates and change.old:
        return _routine_recreation(change, setup)
    verdict = verdict_under(change, setup)
    if verdict.refusals:
        outcome = _refusal(change, verdict, setup)
        if setup.applier == "flux" and verdict is change.verdict and droppable_fields(change):
            outcome = replace(outcome, message=_FLUX_DROPS)
    else:
        outcome = Outcome(result=Result.APPLIED, verdict=verdict, setup=setup, destroys=verdict.loses)
    if setup.method is Method.SERVER_SIDE or _error_paths(verdict) == _error_paths(change.verdict):
        return outcome
    return _with_method_named(outcome, change.verdict)


def _error_paths(verdict: Verdict) -> set[FieldPath]:
    """Where the object itself is at fault, as opposed to a pasted `uid` or `resourceVersion`."""
    return {finding.path for finding in verdict.errors if finding.rule != preconditions.RULE}


def _routine_recreation(change: PlannedChange, setup: Setup) -> Outcome:
    verdict = change.verdict
    # The object is created with a POST, whichever way it would have been updated.
    comes_back = can_be_created(verdict.errors, Method.CLIENT_SIDE, with_webhook=False)
    result = Result.RECREATED if comes_back else Result.LOST
    message = f"{describe_result(result, setup, None)}, as {setup.recreates}"
    loses = _loses(change, verdict)
    return Outcome(result=result, verdict=verdict, setup=setup, message=message, destroys=loses, intended=comes_back)


def _loses(change: PlannedChange, verdict: Verdict) -> str | None:
    """What deleting the object destroys, whether or not its verdict foresees a deletion."""
    rules = change.trial and change.trial.rules
    return verdict.loses or (rules.loses((change.old or change.manifest).value) if rules and rules.loses else None)


def _refusal(change: PlannedChange, verdict: Verdict, setup: Setup) -> Outcome:
    loses, must_replace = _loses(change, verdict), verdict.action is Action.REPLACE

    def said(reaction: Reaction) -> str:
        # A replacement's loss has a line of its own.
        return sentence_for(reaction, change, setup, None if must_replace else loses)

    reaction = worst = reaction_to(change, verdict, setup)
    notes = [_WAIVER_NOTE] if any(f.refused_if == IF_THE_LOCK_IS_REAL for f in verdict.findings) else []
    if setup.force is None:
        forced = reaction_to(change, verdict, replace(setup, force=True))
        # With no applier known, this is worth a line only where the action does not already warn of it.
        surprises = forced.result is not Result.RECREATED or forced.condition or (loses and not must_replace)
        if forced.result in DELETING and (setup.applier or surprises):
            notes.append(f"{'Force makes it worse:' if forced.condition else 'If force is on,'} {said(forced)}.")
            worst = forced
    if note := _note_on_webhook(worst, change, setup, must_replace):
        notes.append(note)

    if reaction.result in DELETING or must_replace:
        destroys = loses
    elif change.trial and (reaction.result is Result.IGNORED or not verdict.errors):
        destroys = change.trial.contents_lost()
    else:
        destroys = None
    message = None if reaction.result is Result.APPLIED else said(reaction)
    return Outcome(
        result=reaction.result,
        verdict=verdict,
        setup=setup,
        message=None if message == WHEN_REFUSED[None] else message,
        notes=tuple(notes),
        destroys=destroys,
        intended=setup.force_asked and must_replace and reaction.result is not Result.LOST,
    )


def _note_on_webhook(reaction: Reaction, change: PlannedChange, setup: Setup, must_replace: bool) -> str | None:
    """A warning where fieldlock's webhook does not stop a deletion, or may not."""
    can_be_guarded = change.old and not is_protected(change.old.value) and change.id.group_kind not in UNGUARDED
    if reaction.with_webhook in DELETING and can_be_guarded and not must_replace:
        return _GUARD_ADVICE
    relies_on_webhook = reaction.without_webhook in DELETING and reaction.with_webhook is Result.REFUSED
    return _SCHEMA_NOTE if relies_on_webhook and _lacks_schema(change, setup) else None


def _lacks_schema(change: PlannedChange, setup: Setup) -> bool:
    """Whether an unknown field could have gone unseen, under an applier that would delete the object for it."""
    rules = change.trial and change.trial.rules
    return setup.method is Method.CLIENT_SIDE and not (rules and rules.shape)


def _with_method_named(outcome: Outcome, server_side: Verdict) -> Outcome:
    setup = outcome.setup
    how = "sends the whole object" if setup.method is Method.PUT else "applies client-side"
    paths = ", ".join(dict.fromkeys(format_path(finding.path) for finding in server_side.errors))
    other = f"is refused at {paths}" if paths else "is accepted"
    note = f"{APPLIER_NAMES[setup.applier]} {how}. Server-side apply {other}."
    if setup.method_presumed:
        note = f"This is for Helm 3, or a release that it installed. Helm 4's server-side apply {other}."
    message = outcome.message or f"{APPLIER_NAMES[setup.applier]} applies it"
    return replace(outcome, message=message, notes=(note, *outcome.notes))


def _exemptions_elsewhere(change: PlannedChange) -> list[str]:
    """What does not show the applier by itself takes effect only once that is known."""
    honoured = [setup.applier for setup in setups_if_known(change) if setup.exempts(deleting=change.new is None)]
    if not honoured:
        return []
    names, flags = " or ".join(APPLIER_NAMES[applier] for applier in honoured), " or ".join(map(str, honoured))
    return [f"{names} would treat this object otherwise. If that is what applies it, give --applier {flags}."]
