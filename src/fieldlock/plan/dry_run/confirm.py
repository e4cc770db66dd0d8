"""Chooses the pairs to try on a server, and judges them again with the server's responses in place of our rules."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.appliers.applier import Method
from fieldlock.cluster.dry_run import DryRun
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.findings import Action, Finding
from fieldlock.model.objects import GroupKind, ObjectId, id_of, is_crd, is_stored, version_of
from fieldlock.model.rules import Change, KindRules
from fieldlock.model.values import Json
from fieldlock.plan.as_sent import dropped_fields, without_fields
from fieldlock.plan.dry_run.inconclusive import inconclusive_if_unknown
from fieldlock.plan.dry_run.requests import DryRunRequest, DryRunResult, Unconfirmed
from fieldlock.plan.dry_run.server_findings import with_servers_findings
from fieldlock.plan.judging import JudgedPair

_SHARED_NAME = Unconfirmed("another object has the same generateName")


def requests_for(target: Sequence[JudgedPair]) -> dict[ObjectId, DryRunRequest]:
    """One for each object that the change could affect, under the name that the server would know it by."""
    shared, requests = _shared_names(target), {}
    for judged in target:
        pair, verdict = judged.pair, judged.verdict
        old, new = pair.sides()
        if new is None or pair.placed_as in shared:
            continue
        # An empty value is not stored, so sending it again can count as a change.
        could_be_refused = pair.id.group_kind in judged.judge.redefined or (not is_crd(new) and _holds_empty(new))
        if not pair.is_untouched or verdict.errors or could_be_refused:
            shape = judged.rules.shape if judged.rules else None
            new = without_fields(new, dropped_fields(judged, judged.strategy))
            requests[pair.placed_as] = DryRunRequest(old, new, shape, _method(judged), verdict.action.refused)
    return requests


def with_results(target: Sequence[JudgedPair], results: Mapping[ObjectId, DryRunResult]) -> list[JudgedPair]:
    results = {**results, **dict.fromkeys(_shared_names(target), _SHARED_NAME)}
    tried = ((judged, results.get(judged.pair.placed_as) if judged.pair.new else None) for judged in target)
    return [_with_result(judged, result) if result else judged for judged, result in tried]


def _shared_names(target: Sequence[JudgedPair]) -> set[ObjectId]:
    counts = Counter(judged.pair.placed_as for judged in target if judged.pair.new)
    return {key for key, count in counts.items() if count > 1}


def _method(judged: JudgedPair) -> Method:
    """The applier's own. An OLD that is no stored object is put into the sandbox by an apply, and updated by one."""
    return judged.strategy.method if is_stored(judged.pair.values()[0]) else Method.SERVER_SIDE


def _with_result(judged: JudgedPair, result: DryRunResult) -> JudgedPair:
    pair, judge, offline = judged.pair, judged.judge, judged.verdict
    if isinstance(result, DryRun):
        result = inconclusive_if_unknown(result, pair.manifest.value, pair.unknown) or result
    if offline.action is Action.UNCHANGED:
        if isinstance(result, Unconfirmed):
            return judged
        if not result.action.refused and (result.action is Action.UNCHANGED or not judged.affected):
            return replace(judged, verdict=replace(offline, checked=True))
    rulebook = Rulebook(judge.options.policies, [_ServersRules(judged, result)])
    verdict = judge.verdict(pair, judge.rules_of(pair, rulebook))
    if isinstance(result, Unconfirmed):
        return replace(judged, verdict=replace(verdict, checked=offline.checked))
    if {verdict.action, result.action} <= {Action.UNCHANGED, Action.UPDATE} and not verdict.refusals:
        verdict = replace(verdict, action=result.action)
    verdict = replace(verdict, findings=(*verdict.findings, *dropped_fields(judged, judged.strategy)))
    affected = judged.affected or (result.action.refused and pair.id.group_kind in judge.redefined)
    return replace(judged, verdict=replace(verdict, checked=True), affected=affected, confirmed_for=_method(judged))


class _ServersRules(Struct, frozen=True):
    """The API server's rules, with one dry run deciding for its object. Policies are judged as ever."""

    judged: JudgedPair
    result: DryRunResult

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        offline = self._offline(kind, version)
        return replace(offline or KindRules(), rules=(self,)) if kind == self.judged.pair.id.group_kind else offline

    def check(self, change: Change) -> list[Finding]:
        pair, rules = self.judged.pair, self.judged.rules
        offline = self._offline(pair.id.group_kind, version_of(pair.manifest.value)) or KindRules()
        findings = [finding for rule in offline.rules for finding in rule.check(change)]
        if id_of(change.subject) != pair.placed_as:
            return findings  # An embedded object of its owner's kind.
        is_main = change.old is not None or pair.old is None
        return with_servers_findings(findings, self.result, change, rules.sensitive if rules else (), is_main)

    def _offline(self, kind: GroupKind, version: str) -> KindRules | None:
        return next(filter(None, (each.rules_for(kind, version) for each in self.judged.judge.server_rules)), None)


def _holds_empty(value: Json) -> bool:
    if isinstance(value, dict | list):
        return not value or any(map(_holds_empty, value.values() if isinstance(value, dict) else value))
    return value is None
