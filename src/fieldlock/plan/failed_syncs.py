"""What the refusal of one object does to the others of its sync."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.appliers.applier import DELETING, Result
from fieldlock.kube.builtin.source import RULE as NOT_SERVED
from fieldlock.kube.builtin.source import kind_meant_by
from fieldlock.model.findings import AFTER_ADMISSION, Action
from fieldlock.plan.guards import kind_guard_answer
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.result import Outcome


def with_failed_syncs(target: Sequence[JudgedPair], outcomes: Sequence[Outcome | None]) -> list[Outcome | None]:
    failures: dict[str, list[JudgedPair]] = defaultdict(list)
    for judged, outcome in zip(target, outcomes, strict=True):
        if (
            outcome
            and judged.pair.new
            and (sync := judged.pair.new.sync)
            and not sync.crds
            and _surely_fails(judged, outcome)
        ):
            failures[sync.through].append(judged)
    if not failures:
        return list(outcomes)
    installed = {each.pair.old.sync.through for each in target if each.pair.old and each.pair.old.sync}

    def after_failures(judged: JudgedPair, outcome: Outcome | None) -> Outcome | None:
        sync = judged.pair.manifest.sync if judged.pair.old else None
        if sync is None or not (failed := failures.get(sync.through)):
            return outcome
        if judged.pair.new is None:
            return outcome and _not_pruned_yet(judged, outcome, failed)
        if sync.release and sync.release.uninstalls_on_failure and sync.through in installed:
            return _uninstalled(judged, outcome, failed)
        return _left_deleted(judged, outcome, failed) if outcome and outcome.result is Result.RECREATED else outcome

    return list(map(after_failures, target, outcomes))


def _surely_fails(judged: JudgedPair, outcome: Outcome) -> bool:
    """Whether the object fails a sync that is under way. Our webhook counts only if it is known to be installed."""
    has_webhook = judged.installed.has_webhook
    is_guarded = outcome.result in DELETING and kind_guard_answer(judged).refuses
    if not (is_guarded or outcome.result in (Result.REFUSED, Result.LOST)) or judged.strategy.fault:
        return False
    errors = (outcome.verdict or judged.verdict).errors
    return any(
        (has_webhook and not error.plan_only) or error.enforced_by not in ("fieldlock", *AFTER_ADMISSION)
        for error in errors
    )


def _not_pruned_yet(judged: JudgedPair, outcome: Outcome, failed: list[JudgedPair]) -> Outcome:
    """It still counts as a deletion, since the plan of the change that mends the sync will not show it."""
    applier, key, departure = judged.strategy.applier, judged.pair.id, judged.pair.departure
    if not (applier.prunes_after_applying and outcome.result is Result.DELETED) or (
        departure and departure.deleted_with
    ):
        return outcome
    alike = (each for each in failed if (each.pair.id.namespace, each.pair.id.name) == (key.namespace, key.name))
    misspelt = next((each for each in alike if _is_misspelling(each, key.kind)), None)
    lead = f"{applier.title} prunes nothing while {(misspelt or failed[0]).pair.id} fails"
    if misspelt:
        message = f"{lead}; it deletes this only if that is removed instead of corrected"
        return replace(outcome, message=message, notes=())
    # An ordinary deletion is one line of the plan, and stays so.
    return replace(outcome, message=f"{lead}, and deletes this once that is mended") if outcome.destroys else outcome


def _is_misspelling(judged: JudgedPair, kind: str) -> bool:
    is_not_served = any(error.rule == NOT_SERVED for error in judged.verdict.errors)
    meant = kind_meant_by(judged.pair.id.group_kind) if is_not_served and judged.pair.old is None else None
    return meant is not None and meant.kind == kind


def _left_deleted(judged: JudgedPair, outcome: Outcome, failed: list[JudgedPair]) -> Outcome:
    """Flux deletes a forced object during its dry runs, and sends nothing of a stage in which one fails."""
    applier = judged.strategy.applier
    stage = applier.stage_of(judged.pair.manifest.value)
    others = (each for each in failed if each is not judged)
    other = next((each for each in others if applier.stage_of(each.pair.manifest.value) == stage), None)
    if stage is None or other is None:
        return outcome
    message = f"{applier.title} deletes it, and does not create it again for as long as {other.pair.id} fails"
    return replace(outcome, result=Result.LOST, message=message, intended=False)


def _uninstalled(judged: JudgedPair, outcome: Outcome | None, failed: list[JudgedPair]) -> Outcome | None:
    new, strategy = judged.pair.manifest, judged.strategy
    assert new.sync is not None
    if strategy.applier.why_not_cascaded(new.value, new.sync, judged.judge.target.tool_versions):
        return outcome
    outcome = outcome or Outcome(result=Result.APPLIED, applier=strategy.applier.name, method=strategy.method)
    verdict = outcome.verdict or judged.verdict
    return replace(
        outcome,
        result=Result.LOST if verdict.action is Action.INVALID else Result.RECREATED,
        verdict=replace(verdict, action=Action.UPDATE) if verdict.action is Action.UNCHANGED else outcome.verdict,
        message=f"the upgrade fails for {failed[0].pair.id}, so Flux uninstalls the release and installs it anew",
        notes=(
            *outcome.notes,
            f"{new.sync.through} asks for that with upgrade.remediation.strategy: uninstall.",
        ),
        destroys=judged.deletion_loses(),
        intended=False,
    )
