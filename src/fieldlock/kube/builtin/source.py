"""The built-in kinds as a source of rules. Nothing is loaded until a kind is asked for."""

from fieldlock.kube.builtin.facts import NEWEST_MINOR, facts_for
from fieldlock.model.objects import GroupKind
from fieldlock.model.rules import KindRules
from fieldlock.model.versions import minor_of


class BuiltinKinds:
    def __init__(self, kubernetes_version: str = f"1.{NEWEST_MINOR}") -> None:
        self._minor = minor_of(kubernetes_version)
        self._known: dict[tuple[GroupKind, str], KindRules | None] = {}

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        if "." in kind.group and not kind.group.endswith(".k8s.io"):
            return None
        if (kind, version) not in self._known:
            self._known[kind, version] = self._load(kind, f"{kind.group}/{version}" if kind.group else version)
        return self._known[kind, version]

    def _load(self, group_kind: GroupKind, api_version: str) -> KindRules | None:
        from fieldlock.kube.builtin.catalog import is_builtin, kind_of
        from fieldlock.kube.builtin.rule import BuiltinRule
        from fieldlock.kube.builtin.schema import Schema

        # A group with a dot may be a CRD's, and may use a built-in kind's name for its own.
        if "." in group_kind.group and not is_builtin(group_kind):
            return None
        facts = facts_for(self._minor)
        served = facts.kinds.get(f"{api_version} {group_kind.kind}")
        if served is None:
            return self._unserved(group_kind, api_version)
        kind = kind_of(group_kind, self._minor)
        root = Schema(facts, kind.types, served.type).root
        rule = BuiltinRule(kind, root, namespaced=served.namespaced, knows_every_field=self._minor <= NEWEST_MINOR)
        return KindRules(
            rules=(rule,),
            defaulters=(rule.with_defaults,),
            shape=root,
            namespaced=served.namespaced,
            sensitive=kind.sensitive,
            loses=kind.loses,
            carry_over=rule.carry_over if kind.carry_over else None,
            judges_unchanged=kind.judges_unchanged,
        )

    def _unserved(self, group_kind: GroupKind, api_version: str) -> KindRules | None:
        from fieldlock.kube.builtin.catalog import builtin_kinds, kind_of
        from fieldlock.kube.builtin.served import NotServed, meant_by, not_served

        rule = not_served(group_kind, api_version, self._minor)
        meant = meant_by(group_kind, builtin_kinds())
        misspelt = meant is not None and meant.kind != group_kind.kind
        if meant and misspelt and not rule and any(known.group == group_kind.group for known in builtin_kinds()):
            rule = NotServed("is not a kind that Kubernetes has", f"did you mean {meant.kind}?", "kind")
        if rule is None:
            return None
        if meant is None:
            return KindRules(rules=(rule,))
        # Under a wrong apiVersion or spelling a Secret is still secret, and an old CRD still holds its objects.
        kind = kind_of(meant, self._minor)
        scopes = (facts for name, facts in facts_for(NEWEST_MINOR).kinds.items() if name.endswith(f" {meant.kind}"))
        loses = None if misspelt else kind.loses
        return KindRules(rules=(rule,), namespaced=next(scopes).namespaced, sensitive=kind.sensitive, loses=loses)
