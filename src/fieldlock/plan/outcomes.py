"""Works out what the applier does about each verdict, and says it in a sentence."""

from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Method, Result, Strategy
from fieldlock.appliers.registry import APPLIERS, UNKNOWN
from fieldlock.engine import preconditions
from fieldlock.engine.guard import PROTECT, UNGUARDED, is_protected
from fieldlock.engine.waiver import IF_THE_LOCK_IS_REAL
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.objects import Departure
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import differences
from fieldlock.plan.as_sent import LAST_APPLIED_TOO_LONG, NO_MERGE_KEY, verdict_as_sent, verdict_by_alternative
from fieldlock.plan.failed_syncs import with_failed_syncs
from fieldlock.plan.guards import kind_guard_answer, unless_guarded_by_kind, unless_protected
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.reactions import Reaction, can_be_created, describe_result, reaction_to, sentence_for
from fieldlock.plan.result import Outcome
from fieldlock.plan.strategies import appliers_that_exempt
from fieldlock.plan.taken_along import delete_contents

_GUARD_ADVICE = (
    "Do not count on fieldlock's webhook to refuse this first. The delete guard does stop the deletion: "
    f'give the object the label {PROTECT}: "true" in an earlier change.'
)
_SCHEMA_NOTE = (
    "The webhook helps only if the manifest has no unknown field, which the server would refuse first. "
    "Give the CRD with --crds to have that checked."
)
_APPLIER_RULES = tuple(f"{name}/" for name in APPLIERS)
_IGNORED_NOTE = "spec.ignore does not help: ignored fields are part of the dry run that comes first."
_WAIVER_NOTE = "The waiver lifts only fieldlock's rule, and the policy says that something else enforces this lock too."


def outcomes_of(target: Sequence[JudgedPair]) -> list[Outcome | None]:
    """One for each pair of a target: None where applying the object changes nothing."""
    own = [_own_outcome(judged) if judged.affected else None for judged in target]
    after = with_failed_syncs(target, own)
    outcomes = [outcome and unless_protected(judged, outcome) for judged, outcome in zip(target, after, strict=True)]
    taken_along = delete_contents(target, outcomes)
    return [
        outcome if outcome is None or index in taken_along else unless_guarded_by_kind(judged, outcome)
        for index, (judged, outcome) in enumerate(zip(target, outcomes, strict=True))
    ]


def _own_outcome(judged: JudgedPair) -> Outcome | None:
    """What becomes of the object if nothing else goes wrong."""
    pair, strategy = judged.pair, judged.strategy
    outcome = _deletion(judged, strategy) if pair.new is None else _application(judged, strategy)
    outcome = replace(outcome, applier=strategy.applier.name, method=strategy.method)
    # What is no change to the stored object can still be refused for the way that it is sent.
    if (outcome.verdict or judged.verdict).action is Action.UNCHANGED:
        return None
    if strategy.notes and outcome.result is not Result.APPLIED:
        outcome = replace(outcome, notes=(*outcome.notes, *strategy.notes))
    if pair.new and pair.departure and pair.departure.deletes:
        return _handed_over(judged, outcome, pair.departure)
    if strategy.applier_presumed and (judged.verdict.loses or judged.verdict.errors):
        note = f"Its annotation is for {strategy.applier.title}. If something else applies it, give --applier."
    elif (
        strategy.applier is UNKNOWN
        and (outcome.destroys or judged.verdict.errors)
        and (others := appliers_that_exempt(pair))
    ):
        titles, names = " or ".join(each.title for each in others), " or ".join(str(each.name) for each in others)
        note = f"{titles} would treat this object otherwise. If that is what applies it, give --applier {names}."
    else:
        return outcome
    return replace(outcome, notes=(*outcome.notes, note))


def _deletion(judged: JudgedPair, strategy: Strategy) -> Outcome:
    verdict, applier, departure = judged.verdict, strategy.applier, judged.pair.departure
    if keeps := (not departure.deletes and departure.reason) if departure else strategy.keeps:
        return Outcome(result=Result.KEPT, message=f"{applier.title} leaves it in the cluster, as {keeps}")
    if verdict.errors:
        return _refusal(judged, verdict, replace(strategy, force=False))
    outcome = Outcome(result=Result.DELETED, message=applier.when_removed, destroys=verdict.loses)
    if departure and verdict.loses:
        advice = (f"To keep it, first {departure.remedy}, in a change of its own.",) if departure.remedy else ()
        return replace(outcome, message=f"{applier.title} deletes it, as {departure.reason}", notes=advice)
    return outcome


def _handed_over(judged: JudgedPair, outcome: Outcome, departure: Departure) -> Outcome:
    """For an object that one sync deletes and another applies. Either may be first, so the deletion counts."""
    title = (APPLIERS[departure.applier] if departure.applier else UNKNOWN).title
    message = f"{title} may delete it before it is applied again, as {departure.reason}"
    loses = judged.verdict.loses or judged.deletion_loses()
    if outcome.result in (Result.APPLIED, Result.SKIPPED):
        return replace(outcome, result=Result.RECREATED, message=message, destroys=loses, intended=True)
    return replace(outcome, notes=(*outcome.notes, f"Besides, {message}."), destroys=outcome.destroys or loses)


def _application(judged: JudgedPair, strategy: Strategy) -> Outcome:
    applier = strategy.applier
    if strategy.prunes:
        message = f"{applier.title} deletes it, as {strategy.prunes}"
        verdict = Verdict(Action.DELETE, checked=judged.verdict.checked, loses=judged.deletion_loses())
        return Outcome(result=Result.DELETED, verdict=verdict, message=message, destroys=verdict.loses)
    if strategy.skips:
        message = f"{applier.title} leaves it as it is, as {strategy.skips}"
        return Outcome(result=Result.SKIPPED, message=message)
    if strategy.recreates and judged.pair.old:
        return _routine_recreation(judged, strategy)
    as_sent = verdict_as_sent(judged, strategy)
    verdict, ignored = as_sent or judged.verdict, _changes_only_ignored_fields(judged, strategy)
    if verdict.refusals:
        outcome = replace(_refusal(judged, verdict, strategy), verdict=as_sent)
        if ignored:
            outcome = replace(outcome, notes=(*outcome.notes, _IGNORED_NOTE))
    elif ignored:
        message = f"{applier.title} leaves it as it is, as only fields that spec.ignore names have changed"
        return Outcome(result=Result.SKIPPED, message=message)
    else:
        outcome = Outcome(result=Result.APPLIED, verdict=as_sent, destroys=verdict.loses)
    return _with_other_method(outcome, judged, strategy)


def _changes_only_ignored_fields(judged: JudgedPair, strategy: Strategy) -> bool:
    (old, new), sync = judged.pair.values(), judged.pair.manifest.sync
    if not (old and sync and sync.ignored and (ignored := strategy.applier.ignored_paths(new, sync))):
        return False
    changed = [each.path for each in differences(old, new)]
    return bool(changed) and all(any(path[: len(each)] == each for each in ignored) for path in changed)


def _error_paths(verdict: Verdict) -> set[FieldPath]:
    """Where the object itself is at fault, as opposed to a pasted `uid` or `resourceVersion`, or the applier."""
    return {f.path for f in verdict.errors if f.rule != preconditions.RULE and not f.rule.startswith(_APPLIER_RULES)}


def _routine_recreation(judged: JudgedPair, strategy: Strategy) -> Outcome:
    # The object is created with a POST, whichever way it would have been updated.
    comes_back = can_be_created(judged.verdict.errors, Method.CLIENT_SIDE, with_webhook=False)
    result = Result.RECREATED if comes_back else Result.LOST
    message = f"{describe_result(result, strategy, None)}, as {strategy.recreates}"
    loses = judged.verdict.loses or judged.deletion_loses()
    return Outcome(result=result, message=message, destroys=loses, intended=comes_back)


def _refusal(judged: JudgedPair, verdict: Verdict, strategy: Strategy) -> Outcome:
    loses, must_replace = verdict.loses or judged.deletion_loses(), verdict.action is Action.REPLACE

    def said(reaction: Reaction) -> str:
        # A replacement's loss has a line of its own.
        return sentence_for(reaction, judged, strategy, None if must_replace else loses)

    reaction = reaction_to(judged, verdict, strategy)
    if (strategy.force is None or reaction.condition) and kind_guard_answer(judged).refuses:
        # At worst the sync fails, as it does without force. So a change that may well be accepted need not block.
        strategy = replace(strategy, force=False)
        reaction = reaction_to(judged, verdict, strategy)
    worst = reaction
    notes = [_WAIVER_NOTE] if any(f.refused_if == IF_THE_LOCK_IS_REAL for f in verdict.findings) else []
    if strategy.force is None:
        forced = reaction_to(judged, verdict, replace(strategy, force=True))
        # With no applier known, this is worth a line only where the action does not already warn of it.
        surprises = forced.result is not Result.RECREATED or forced.condition or (loses and not must_replace)
        if forced.result in DELETING and (strategy.applier is not UNKNOWN or surprises):
            notes.append(f"{'Force makes it worse:' if forced.condition else 'If force is on,'} {said(forced)}.")
            worst = forced
    if note := _note_on_webhook(worst, judged, strategy, must_replace):
        notes.append(note)
    if strategy.remedy and must_replace and reaction.result is Result.REFUSED and not loses:
        notes.append(strategy.remedy)

    if reaction.result in DELETING or must_replace:
        destroys = loses
    else:
        destroys = judged.update_loses() if reaction.result is Result.IGNORED or not verdict.errors else None
    message = None if reaction.result is Result.APPLIED else said(reaction)
    return Outcome(
        result=reaction.result,
        message=None if message == UNKNOWN.when_refused else message,
        notes=tuple(notes),
        destroys=destroys,
        intended=strategy.force_asked and must_replace and reaction.result is not Result.LOST,
    )


def _note_on_webhook(reaction: Reaction, judged: JudgedPair, strategy: Strategy, must_replace: bool) -> str | None:
    """A warning where fieldlock's webhook does not stop a deletion, or may not."""
    pair = judged.pair
    can_be_guarded = pair.old and not is_protected(pair.old.value) and pair.id.group_kind not in UNGUARDED
    if reaction.with_webhook in DELETING and can_be_guarded and not must_replace:
        return _GUARD_ADVICE
    relies_on_webhook = reaction.without_webhook in DELETING and reaction.with_webhook is Result.REFUSED
    # Without a schema an unknown field goes unseen, and a forced client-side apply deletes the object for it.
    lacks_schema = strategy.method is Method.CLIENT_SIDE and not (judged.rules and judged.rules.shape)
    return _SCHEMA_NOTE if relies_on_webhook and lacks_schema else None


def _with_other_method(outcome: Outcome, judged: JudgedPair, strategy: Strategy) -> Outcome:
    """Notes where the object would fare otherwise under another method."""
    title = strategy.applier.title
    if alternative := strategy.alternative:
        lead, other = alternative.lead, verdict_by_alternative(judged, strategy, alternative.method)
    elif strategy.method is not Method.SERVER_SIDE:
        how = "sends the whole object" if strategy.method is Method.PUT else "applies client-side"
        lead, other = f"{(strategy.applier.name and title) or 'It'} {how}. Server-side apply", judged.verdict
    else:
        return outcome
    own = outcome.verdict or judged.verdict
    if own is other or _error_paths(own) == _error_paths(other):
        return outcome
    paths = ", ".join(dict.fromkeys(format_path(finding.path) for finding in other.errors))
    cause = "".join(f": {f.message}" for f in other.errors[:1] if f.rule in (LAST_APPLIED_TOO_LONG, NO_MERGE_KEY))
    note = f"{lead} is refused at {paths}{cause}." if paths else f"{lead} is accepted."
    applied = f"{title} applies it" if strategy.applier.name else "it is applied"
    message = outcome.message or (applied if outcome.result is Result.APPLIED else None)
    return replace(outcome, message=message, notes=(note, *outcome.notes))
