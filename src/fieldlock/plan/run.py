"""Makes a plan, in one pass. The command and the library both call this.

pair -> strategy -> simulate -> judge -> dry run (optional) -> applier's warnings -> outcome -> diff -> redact -> gate
"""

from msgspec.structs import replace

from fieldlock.appliers.applier import Result
from fieldlock.kube.releases import release_notice
from fieldlock.model.errors import InputError
from fieldlock.model.findings import Action
from fieldlock.model.targets import Gap, Inputs, Target
from fieldlock.plan.applier_warnings import with_applier_warnings
from fieldlock.plan.gate import Gate
from fieldlock.plan.judging import JudgedPair, Server, TargetJudge
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.other_versions import only_other_versions
from fieldlock.plan.outcomes import outcomes_of
from fieldlock.plan.redact import redacted, secrets_of
from fieldlock.plan.result import Outcome, Plan, PlannedChange
from fieldlock.plan.shared_related import with_shared_related
from fieldlock.plan.snapshot_notices import snapshot_notices


def run(inputs: Inputs, options: PlanOptions, server: Server | None = None) -> Plan:
    """Raises InputError, except that a named target whose objects cannot be planned becomes a gap."""
    planned: list[tuple[JudgedPair, PlannedChange]] = []
    gaps, notices = list(inputs.gaps), list(inputs.notices)
    targets = _with_classes_linked(inputs.targets)
    if len(targets) > 1 and options.policies.kinds_found_by_name:
        targets, shared = with_shared_related(targets, options.policies)
        notices += shared
    for target in targets:
        try:
            judged = _judged(target, options, server)
            changes = [_change(it, outcome) for it, outcome in zip(judged, outcomes_of(judged), strict=True)]
            planned += zip(judged, changes, strict=True)
            gaps += (replace(gap, target=target.name) for it in judged for gap in it.topology.gaps)
            notices += snapshot_notices(target, changes, options.gate.today)
            notices += filter(None, [release_notice(target.kubernetes_version or options.kubernetes_version)])
        except InputError as error:
            if target.name is None:
                raise
            gap = Gap(category="target", subject=target.name, reason=error.cause, location=error.location)
            was_as_broken = _was_as_broken(target, options, error)
            gap = replace(gap, broken=not (target.may_not_exist or was_as_broken), was_as_broken=was_as_broken)
            gaps.append(replace(gap, is_undelivered=target.is_undelivered))
    # A Secret of one target can be copied into an object of another.
    secrets = secrets_of(planned)
    gaps += server.gaps if server else ()
    gate = Gate(options.gate)
    gaps = [gate.explained(replace(gap, reason=secrets.hidden_in_name(gap.reason))) for gap in gaps]
    changes = gate.decided(planned, (redacted(change, judged, secrets) for judged, change in planned))
    gaps += gate.gaps(changes)
    notices += gate.notices(changes)
    return Plan(
        changes, gaps, frozenset(filter(gate.fails_on, gaps)), bool(options.gate.allow), [*dict.fromkeys(notices)]
    )


def _was_as_broken(target: Target, options: PlanOptions, error: InputError) -> bool:
    """Whether OLD alone has the same fault. What follows a semicolon is a place, which may have moved."""
    try:
        TargetJudge(replace(target, new=target.old), options)
    except InputError as earlier:
        return earlier.cause.partition(";")[0] == error.cause.partition(";")[0]
    return False


def _with_classes_linked(targets: list[Target]) -> list[Target]:
    objects = (each.value for target in targets for side in (target.old, target.new) for each in side)
    if len(targets) < 2 or not any(each["kind"] == "ClusterClass" for each in objects):
        return targets
    from fieldlock.plan.shared_classes import with_shared_classes  # Most plans have no object of Cluster API.

    return with_shared_classes(targets)


def _judged(target: Target, options: PlanOptions, server: Server | None) -> list[JudgedPair]:
    judge = TargetJudge(server.load(target) if server else target, options)
    judged = [judge.judged(pair) for pair in judge.pairs]
    return with_applier_warnings(server.confirm(judge, judged) if server else judged)


def _change(judged: JudgedPair, outcome: Outcome | None) -> PlannedChange:
    pair, verdict, topology = judged.pair, judged.verdict, judged.topology
    if outcome and topology.notes and outcome.result is Result.APPLIED:
        outcome = replace(outcome, notes=(*outcome.notes, *topology.notes))
    has_outside_cause = (verdict.action is Action.UPDATE or topology.changes) and pair.is_untouched
    manifest = pair.manifest
    change = PlannedChange(
        id=pair.id,
        api_version=manifest.value["apiVersion"],
        target=judged.judge.target.name,
        verdict=verdict,
        affected=judged.affected,
        checked_by=judged.checked_by,
        outcome=outcome,
        cause=judged.outside_cause() if has_outside_cause else None,
        delivered_by=manifest.delivered_by,
        sync=manifest.sync.through if manifest.sync else None,
    )
    if outcome is None:
        return change
    if not verdict.checked:
        change = replace(change, policy_versions=only_other_versions(manifest.value, judged.judge.rulebook))
    # Finding a line can mean parsing its document again.
    is_plain = outcome.result in (Result.APPLIED, Result.DELETED) and not (outcome.message or outcome.destroys)
    if not is_plain or not verdict.checked or outcome.notes:
        change = replace(change, location=manifest.origin.locate(()))
    if not judged.judge.options.diff:
        return change
    from fieldlock.plan.hunks import with_diff  # Most plans show no diff.

    return with_diff(change, judged)
