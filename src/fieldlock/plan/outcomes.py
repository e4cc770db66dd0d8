"""Works out what the applier does about each verdict, and says it in a sentence."""

from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Method, Result, Strategy
from fieldlock.appliers.registry import UNKNOWN
from fieldlock.engine import preconditions
from fieldlock.engine.guard import PROTECT, UNGUARDED, UNPROTECT_HINT, is_protected
from fieldlock.engine.waiver import IF_THE_LOCK_IS_REAL
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.objects import NAMESPACE, GroupKind, is_crd, kind_defined_by
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.plan.as_sent import dropped_fields, verdict_as_sent
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.pairing import Pair
from fieldlock.plan.reactions import Reaction, can_be_created, describe_result, reaction_to, sentence_for
from fieldlock.plan.result import Outcome
from fieldlock.plan.strategies import appliers_that_exempt

_GUARD_ADVICE = (
    "Do not count on fieldlock's webhook to refuse this first. The delete guard does stop the deletion: "
    f'give the object the label {PROTECT}: "true" in an earlier change.'
)
_SCHEMA_NOTE = (
    "The webhook helps only if the manifest has no unknown field, which the server would refuse first. "
    "Give the CRD with --crds to have that checked."
)
_DROPS_OR_STALLS = "ignores the unknown field if it is misspelt, and the sync stalls if a later Kubernetes has it"
_WAIVER_NOTE = "The waiver lifts only fieldlock's rule, and the policy says that something else enforces this lock too."


def outcomes_of(target: Sequence[JudgedPair]) -> list[Outcome | None]:
    """One for each pair of a target: None where applying the object changes nothing."""
    outcomes = [_outcome(judged) if judged.affected else None for judged in target]
    _delete_contents(target, outcomes)
    return outcomes


def _outcome(judged: JudgedPair) -> Outcome | None:
    pair, strategy = judged.pair, judged.strategy
    outcome = _deletion(judged, strategy) if pair.new is None else _application(judged, strategy)
    outcome = replace(outcome, applier=strategy.applier.name, method=strategy.method)
    verdict = outcome.verdict or judged.verdict
    # What is no change to the stored object can still be refused for the way that it is sent.
    if verdict.action is Action.UNCHANGED:
        return None
    deletes = outcome.result is Result.DELETED or outcome.result in DELETING
    needs_deleting = outcome.result is Result.REFUSED and verdict.action is Action.REPLACE
    if (deletes or needs_deleting) and pair.old and is_protected(pair.old.value):
        return _guarded(outcome, "it is protected", UNPROTECT_HINT)
    if strategy.applier_presumed and (judged.verdict.loses or judged.verdict.errors):
        note = f"Its annotation is for {strategy.applier.title}. If something else applies it, give --applier."
    elif (
        strategy.applier is UNKNOWN and (outcome.destroys or verdict.errors) and (others := appliers_that_exempt(pair))
    ):
        titles, names = " or ".join(each.title for each in others), " or ".join(str(each.name) for each in others)
        note = f"{titles} would treat this object otherwise. If that is what applies it, give --applier {names}."
    else:
        return outcome
    return replace(outcome, notes=(*outcome.notes, note))


def _guarded(outcome: Outcome, reason: str, hint: str) -> Outcome:
    message = f"the delete guard blocks this, as {reason}"
    sequel = f": {outcome.message}" if outcome.message else ""
    notes = (f"Where the guard is not installed, the label does nothing{sequel}.", hint)
    return replace(outcome, result=Result.GUARDED, message=message, notes=notes, intended=False)


def _deletion(judged: JudgedPair, strategy: Strategy) -> Outcome:
    verdict, applier = judged.verdict, strategy.applier
    if strategy.keeps:
        message = f"{applier.title} leaves it in the cluster, as {strategy.keeps}"
        return Outcome(result=Result.KEPT, message=message)
    if verdict.errors:
        return _refusal(judged, verdict, replace(strategy, force=False))
    return Outcome(result=Result.DELETED, message=applier.when_removed, destroys=verdict.loses)


def _application(judged: JudgedPair, strategy: Strategy) -> Outcome:
    applier = strategy.applier
    if strategy.skips:
        message = f"{applier.title} leaves it as it is, as {strategy.skips}"
        return Outcome(result=Result.SKIPPED, message=message)
    if strategy.recreates and judged.pair.old:
        return _routine_recreation(judged, strategy)
    as_sent = verdict_as_sent(judged, strategy)
    verdict = as_sent or judged.verdict
    if verdict.refusals:
        outcome = replace(_refusal(judged, verdict, strategy), verdict=as_sent)
        if as_sent is None and dropped_fields(judged, strategy):
            outcome = replace(outcome, message=f"{applier.title} {_DROPS_OR_STALLS}")
    else:
        outcome = Outcome(result=Result.APPLIED, verdict=as_sent, destroys=verdict.loses)
    if strategy.method is Method.SERVER_SIDE or _error_paths(verdict) == _error_paths(judged.verdict):
        return outcome
    return _with_method_named(outcome, strategy, judged.verdict)


def _error_paths(verdict: Verdict) -> set[FieldPath]:
    """Where the object itself is at fault, as opposed to a pasted `uid` or `resourceVersion`."""
    return {finding.path for finding in verdict.errors if finding.rule != preconditions.RULE}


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

    reaction = worst = reaction_to(judged, verdict, strategy)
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


def _with_method_named(outcome: Outcome, strategy: Strategy, server_side: Verdict) -> Outcome:
    title = strategy.applier.title
    how = "sends the whole object" if strategy.method is Method.PUT else "applies client-side"
    paths = ", ".join(dict.fromkeys(format_path(finding.path) for finding in server_side.errors))
    lead = strategy.method_caveat or f"{title} {how}. Server-side apply"
    note = f"{lead} is refused at {paths}." if paths else f"{lead} is accepted."
    return replace(outcome, message=outcome.message or f"{title} applies it", notes=(note, *outcome.notes))


def _delete_contents(target: Sequence[JudgedPair], outcomes: list[Outcome | None]) -> None:
    """Deleting a Namespace or a CRD deletes what it holds, whatever the applier means to do with that."""
    pairs = [judged.pair for judged in target]
    deleted = {
        held: index
        for index, outcome in enumerate(outcomes)
        if outcome and outcome.result is Result.DELETED and (held := _what_it_holds(pairs[index]))
    }
    contents = [
        (deleted[key], index, pair.old)
        for index, pair in enumerate(pairs if deleted else ())
        for key in (pair.id.namespace, pair.id.group_kind)
        if pair.old and key in deleted
    ]
    for holder, index, old in contents:
        if (outcome := outcomes[holder]) and outcome.result is Result.DELETED and is_protected(old.value):
            hint = f"To delete it, first take the label {PROTECT} off what it holds, in a change of its own."
            outcomes[holder] = _guarded(outcome, f"it holds the protected {pairs[index].id}", hint)
    for holder, index, _ in contents:
        outcome, holders = outcomes[index], outcomes[holder]
        if outcome and outcome.result is Result.KEPT and holders and holders.result is Result.DELETED:
            message, loses = (
                f"it is not pruned, but it is deleted with the {pairs[holder].id}",
                target[index].verdict.loses,
            )
            outcomes[index] = replace(outcome, result=Result.DELETED, message=message, destroys=loses)


def _what_it_holds(pair: Pair) -> str | GroupKind | None:
    if is_crd(pair.manifest.value):
        return kind_defined_by(pair.manifest.value)
    return pair.id.name if pair.id.group_kind == NAMESPACE else None
