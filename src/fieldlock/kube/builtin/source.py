"""The built-in kinds as a source of rules. No rules are read until a kind is asked for."""

from collections.abc import Callable

from fieldlock.kube.builtin.catalog import builtin_kinds, is_builtin, is_namespaced
from fieldlock.kube.builtin.facts import facts_for
from fieldlock.kube.builtin.rule import BuiltinRule
from fieldlock.kube.builtin.rule_files import BuiltinKind, python_named, rules_of
from fieldlock.kube.builtin.schema import KindSchema
from fieldlock.kube.builtin.served import NotServed, meant_by, not_served
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION, NEWEST_MINOR
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import parse_pattern
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject
from fieldlock.model.versions import minor_of


class BuiltinKinds:
    def __init__(self, kubernetes_version: str = DEFAULT_KUBERNETES_VERSION) -> None:
        self._minor = minor_of(kubernetes_version)
        self._known: dict[tuple[GroupKind, str], KindRules | None] = {}

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        if "." in kind.group and not kind.group.endswith(".k8s.io"):
            return None
        if (kind, version) not in self._known:
            self._known[kind, version] = self._load(kind, f"{kind.group}/{version}" if kind.group else version)
        return self._known[kind, version]

    def _load(self, group_kind: GroupKind, api_version: str) -> KindRules | None:
        # A group with a dot may be a CRD's, and may use a built-in kind's name for its own.
        if "." in group_kind.group and not is_builtin(group_kind):
            return None
        served = facts_for(self._minor).kinds.get(f"{api_version} {group_kind.kind}")
        if served is None:
            return self._unserved(group_kind, api_version)
        kind, types = rules_of(group_kind, self._minor)
        root = KindSchema(self._minor, types, served.type).root
        rule = BuiltinRule(kind, root, namespaced=served.namespaced, knows_every_field=self._minor <= NEWEST_MINOR)
        return KindRules(
            rules=(rule,),
            defaulters=(rule.with_defaults,),
            shape=root,
            namespaced=served.namespaced,
            sensitive=tuple(map(parse_pattern, kind.sensitive)),
            loses=_loss_of(kind),
            carry_over=rule.carry_over if kind.carry_over else None,
            judges_unchanged=kind.judges_unchanged,
        )

    def _unserved(self, group_kind: GroupKind, api_version: str) -> KindRules | None:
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
        kind, _ = rules_of(meant, self._minor)
        loses = None if misspelt else _loss_of(kind)
        return KindRules(
            rules=(rule,),
            namespaced=is_namespaced(meant),
            sensitive=tuple(map(parse_pattern, kind.sensitive)),
            loses=loses,
        )


def _loss_of(kind: BuiltinKind) -> Callable[[JsonObject], str | None] | None:
    if kind.loses:
        return lambda _: kind.loses
    return python_named(kind.find_loss) if kind.find_loss else None
