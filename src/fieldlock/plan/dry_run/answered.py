"""A planner in which a server's answers stand in for what we know of servers. Policies are judged as ever."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.findings import Finding
from fieldlock.model.objects import GroupKind, ObjectId, id_of
from fieldlock.model.paths import Pattern
from fieldlock.model.rules import Change, KindRules, Rule, RuleSource
from fieldlock.model.values import JsonObject
from fieldlock.plan.dry_run.questions import Outcome
from fieldlock.plan.dry_run.reconcile import reconciled
from fieldlock.plan.planner import Planner
from fieldlock.policy.policy_set import PolicySet


class AnsweredPlanner(Planner):
    """`updated` are the objects that have an old form."""

    def __init__(self, offline: Planner, outcomes: Mapping[ObjectId, Outcome], updated: Iterable[ObjectId]) -> None:
        version, namespace = offline.kubernetes_version, offline.namespace
        super().__init__(offline.policies, crds=offline.crds, kubernetes_version=version, namespace=namespace)
        self._without_policies = Planner(PolicySet(()), crds=offline.crds, kubernetes_version=version)
        self._answers = _Answers(outcomes, frozenset(updated))

    def rulebook(self, crds: Iterable[JsonObject] = (), kubernetes_version: str | None = None) -> Rulebook:
        server = self._without_policies.rulebook(crds, kubernetes_version)
        return Rulebook(self.policies, [_AnsweredKinds(server, self.policies, self._answers)])


class _Answers(Struct, frozen=True):
    outcomes: Mapping[ObjectId, Outcome]
    updated: frozenset[ObjectId]


class _AnsweredKinds:
    def __init__(self, server: RuleSource, policies: RuleSource, answers: _Answers) -> None:
        self._server = server
        self._policies = policies
        self._answers = answers
        self._kinds = {key.group_kind for key in answers.outcomes}

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        offline = self._server.rules_for(kind, version)
        if kind not in self._kinds:
            return offline
        offline = offline or KindRules()
        sensitive = offline.sensitive + (self._policies.rules_for(kind, version) or KindRules()).sensitive
        return replace(offline, rules=(_AnsweredRule(offline.rules, sensitive, self._answers),), judges_unchanged=True)


class _AnsweredRule(Struct, frozen=True):
    offline: tuple[Rule, ...]
    sensitive: tuple[Pattern, ...]
    answers: _Answers

    def check(self, change: Change) -> list[Finding]:
        findings = [finding for rule in self.offline for finding in rule.check(change)]
        key = id_of(change.subject)
        outcome = self.answers.outcomes.get(key)
        if outcome is None:
            return findings
        is_main = change.old is not None or key not in self.answers.updated
        return reconciled(findings, outcome, change, self.sensitive, is_main)
