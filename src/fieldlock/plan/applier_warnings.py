"""Adds to the verdicts what follows from who applies an object, even one whose manifest is the same."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from fieldlock.appliers.applier import Method, Strategy
from fieldlock.engine.simulate import as_manifest
from fieldlock.kube.apply import apply
from fieldlock.kube.ownership import Ownership
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import CLAIM, Manifest, id_of
from fieldlock.model.targets import BROKEN_REFERENCE
from fieldlock.model.values import ABSENT, texts_in
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.result import NEW_OWNER

_MAY_EXIST = "ownership/may-exist"
_SERVER_SIDE_DIFF = "argocd/server-side-diff"
_NEXT_VERSION = "helm/next-version"
APPLIER_WARNINGS = (NEW_OWNER, _MAY_EXIST, _SERVER_SIDE_DIFF, _NEXT_VERSION, BROKEN_REFERENCE)


def with_applier_warnings(target: Sequence[JudgedPair]) -> list[JudgedPair]:
    creates_claim = any(each.pair.old is None and each.pair.id.group_kind == CLAIM for each in target)
    mounted = set(_mounted_claims(target)) if creates_claim else set()
    return [_with_targets_warnings(_warned(each, mounted)) for each in target]


def _with_targets_warnings(judged: JudgedPair) -> JudgedPair:
    warnings, new, verdict = judged.judge.target.warnings, judged.pair.new, judged.verdict
    if not (warnings and new and (found := warnings.get(id_of(new.value)))):
        return judged
    return replace(judged, verdict=replace(verdict, findings=(*verdict.findings, *found)), affected=True)


def _warned(judged: JudgedPair, mounted: set[tuple[str, str]]) -> JudgedPair:
    pair, verdict = judged.pair, judged.verdict
    if pair.new is None or (pair.old and not (pair.new.sync or pair.old.departure)):
        return judged
    if pair.old is None:
        is_mounted = pair.id.group_kind == CLAIM and (pair.placed_as.namespace, pair.id.name) in mounted
        warnings, is_changed = [*_may_exist(judged.strategy, pair.new)] if is_mounted else [], False
        warnings += _next_version(judged, pair.new)
    else:
        warnings = [*_new_owner(judged, pair.new), *_server_side_diff(judged, pair.old, pair.new)]
        is_changed = verdict.action is Action.UNCHANGED and (bool(warnings) or _is_treated_anew(judged, pair.old))
    if not (warnings or is_changed):
        return judged
    located = (
        replace(f, severity=Severity.WARNING, location=f.location or pair.new.origin.locate(())) for f in warnings
    )
    action = Action.UPDATE if is_changed else verdict.action
    return replace(
        judged, verdict=replace(verdict, action=action, findings=(*verdict.findings, *located)), affected=True
    )


def _is_treated_anew(judged: JudgedPair, old: Manifest) -> bool:
    """Whether new settings alone have the object deleted or refused."""
    pair = judged.pair
    if old.sync is None or old.sync == pair.manifest.sync:
        return False
    strategies = (judged.judge.strategies.of(each) for each in (pair._replace(new=old), pair))
    before, after = ((each.recreates, each.prunes, each.fault) for each in strategies)
    return any(now and not then for then, now in zip(before, after, strict=True))


def _new_owner(judged: JudgedPair, new: Manifest) -> Iterator[Finding]:
    if (departure := judged.pair.departure) and departure.deletes:
        sequel = f"{new.sync.through} applies it" if new.sync else "it is still in the repository"
        steps = "merge that by itself, wait until it has been applied, and then make this change"
        hint = departure.remedy and f"first {departure.remedy}; {steps}"
        yield Finding(path=(), rule=NEW_OWNER, message=f"may be deleted, although {sequel}", hint=hint)


def _server_side_diff(judged: JudgedPair, old: Manifest, new: Manifest) -> Iterator[Finding]:
    """Warns where only the dry run of Argo CD's server-side diff is refused.

    Server-side apply does not own what client-side apply wrote, so that dry run keeps the fields that NEW drops.
    """
    pair, judge, rules = judged.pair, judged.judge, judged.rules
    if not (new.sync and new.sync.diffs_server_side and rules) or pair.is_untouched:
        return
    method = judged.strategy.method
    if method is Method.SERVER_SIDE or judge.verdict(pair, rules, method).errors:
        return
    compared = replace(new, value=apply(as_manifest(old.value), Ownership(ABSENT), new.value, rules.shape))
    for error in judge.verdict(pair._replace(new=compared), rules).errors:
        yield replace(
            error,
            rule=_SERVER_SIDE_DIFF,
            message=f"{error.message}, in the dry run of the server-side diff, which keeps the fields that NEW drops",
            hint="Argo CD cannot compare or sync the Application then; turn its server-side diff off for this change",
        )


def _next_version(judged: JudgedPair, new: Manifest) -> Iterator[Finding]:
    """A chart that writes its version into a field that cannot change installs, and can then never be upgraded."""
    if new.next_version is None or judged.verdict.errors:
        return
    upgrade = judged.pair._replace(old=new, new=replace(new, value=new.next_version))
    strategy = judged.judge.strategies.of(upgrade)
    for error in () if strategy.recreates or strategy.skips else judged.judge.verdict(upgrade, judged.rules).errors:
        yield Finding(
            path=error.path,
            rule=_NEXT_VERSION,
            message="changes with the chart's version, so the upgrade to the next version will be refused",
            hint="keep .Chart.Version and .Chart.AppVersion out of it before the chart is first released",
        )


def _mounted_claims(target: Sequence[JudgedPair]) -> Iterator[tuple[str, str]]:
    """The namespace and name of each claim that a pod of OLD mounts."""
    for pair in (each.pair for each in target):
        for path, text in texts_in(pair.old.value.get("spec")) if pair.old else ():
            if path[-2:] == ("persistentVolumeClaim", "claimName"):
                yield pair.placed_as.namespace, text


def _may_exist(strategy: Strategy, new: Manifest) -> Iterator[Finding]:
    lead = "may exist already, since OLD mounts a claim of this name"
    if objection := strategy.applier.objection_to_taking_over(new.sync):
        yield Finding(path=(), rule=_MAY_EXIST, message=f"{lead}. {objection.message}", hint=objection.hint)
    elif new.sync and new.sync.release:
        message = f"{lead}. The release then takes ownership of it and updates it, which was not checked"
        yield Finding(path=(), rule=_MAY_EXIST, message=message)
