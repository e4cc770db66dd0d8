"""The built-in kinds as a source of rules, with the API versions and kinds that a release does not have.

No rules are read until a kind is asked for.
"""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.kube.builtin.catalog import builtin_kinds, facts_for, is_builtin, is_namespaced
from fieldlock.kube.builtin.other_releases import WithLaterReleases, flag_advice, releases_after
from fieldlock.kube.builtin.rule import FEATURE_GATE, VALIDATION, BuiltinRule
from fieldlock.kube.builtin.rule_files import BuiltinKind, python_named, rules_of
from fieldlock.kube.builtin.schema import KindSchema
from fieldlock.kube.releases import (
    DEFAULT_KUBERNETES_VERSION,
    SUPPORTED_MINORS,
    minor_of,
    nearest_supported,
    removed_in,
)
from fieldlock.model.findings import Finding
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import parse_pattern
from fieldlock.model.rules import Change, Context, KindRules
from fieldlock.model.values import JsonObject, value_at

RULE = "kubernetes/api-version"
_TYPO_LIKENESS = 0.8
# At admission, whoever writes an owner chooses the kinds that it embeds.
_MOST_REMEMBERED = 1024


class BuiltinKinds:
    def __init__(self, kubernetes_version: str = DEFAULT_KUBERNETES_VERSION) -> None:
        self._minor = minor_of(kubernetes_version)
        self._known = lru_cache(_MOST_REMEMBERED)(self._named)

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        return self._known(kind, version) if is_kubernetes_group(kind.group) else None

    def _named(self, kind: GroupKind, version: str) -> KindRules | None:
        rules = self._load(kind, f"{kind.group}/{version}" if kind.group else version)
        return rules and replace(rules, checked_by=(f"kubernetes 1.{nearest_supported(self._minor)}",))

    def _load(self, group_kind: GroupKind, api_version: str) -> KindRules | None:
        # A group with a dot may be a CRD's, and may use a built-in kind's name for its own.
        if "." in group_kind.group and not is_builtin(group_kind):
            return None
        served = facts_for(self._minor).kinds.get(f"{api_version} {group_kind.kind}")
        if served is None:
            return self._unserved(group_kind, api_version)
        kind, _ = rules_of(group_kind, self._minor)
        rule_in = partial(_rule_of, group_kind, api_version)
        rule = rule_in(self._minor)
        return KindRules(
            rules=(WithLaterReleases(rule, self._minor, rule_in, (VALIDATION, FEATURE_GATE)),),
            defaulters=(rule.with_defaults,),
            shape=rule.root,
            namespaced=served.namespaced,
            sensitive=tuple(map(parse_pattern, kind.sensitive)),
            losses=_losses_of(kind),
            carry_over=rule.carry_over if kind.carry_over else None,
            judges_unchanged=kind.judges_unchanged,
        )

    def _unserved(self, group_kind: GroupKind, api_version: str) -> KindRules | None:
        rule = _not_served(group_kind, api_version, self._minor)
        meant = kind_meant_by(group_kind)
        misspelt = meant is not None and meant.kind != group_kind.kind
        if meant and misspelt and not rule and any(known.group == group_kind.group for known in builtin_kinds()):
            rule = NotServed("is not a kind that Kubernetes has", f"did you mean {meant.kind}?", "kind")
        if rule is None:
            return None
        if meant is None:
            return KindRules(rules=(rule,))
        # Under a wrong apiVersion or spelling a Secret is still secret, and an old CRD still holds its objects.
        kind, _ = rules_of(meant, self._minor)
        losses = () if misspelt else _losses_of(kind)
        sensitive = tuple(map(parse_pattern, kind.sensitive))
        return KindRules(rules=(rule,), namespaced=is_namespaced(meant), sensitive=sensitive, losses=losses)


@cache
def _rule_of(group_kind: GroupKind, api_version: str, minor: int) -> BuiltinRule:
    """For a kind that this release serves."""
    served = facts_for(minor).kinds[f"{api_version} {group_kind.kind}"]
    kind, types = rules_of(group_kind, minor)
    return BuiltinRule(kind, KindSchema(minor, types, served.type).root, namespaced=served.namespaced, minor=minor)


def may_lose_data(builtin: GroupKind) -> bool:
    """Whether deleting some object of this kind does."""
    kind, _ = rules_of(builtin, minor_of(DEFAULT_KUBERNETES_VERSION))
    return bool(kind.loses or kind.find_loss)


def _losses_of(kind: BuiltinKind) -> tuple[Callable[[JsonObject, Context], str | None], ...]:
    return (lambda obj, _: python_named(kind.find_loss)(obj) if kind.find_loss else kind.loses,)


class NotServed(NamedTuple):
    """The rule for an API version, or a kind, that no request can use."""

    message: str
    hint: str | None
    field: str = "apiVersion"
    rule: str = RULE

    def check(self, change: Change) -> Iterator[Finding]:
        if change.new is not None:
            path = (self.field,)
            old, new = value_at(change.old, path), value_at(change.new, path)
            yield Finding(path=path, rule=self.rule, message=self.message, old=old, new=new, hint=self.hint)


def _not_served(kind: GroupKind, api_version: str, minor: int) -> NotServed | None:
    """For a version that the facts lack. None if some cluster may have it, as it may a beta that is turned on."""
    elsewhere = [name.split()[0] for name in facts_for(minor).kinds if name.endswith(f" {kind.kind}")]
    hint = f"use {' or '.join(elsewhere)}" if elsewhere else f"Kubernetes 1.{minor} has no stable {kind.kind}"
    removed = removed_in(api_version, kind.kind)
    if removed is not None:
        return NotServed(f"was removed in Kubernetes 1.{removed}", hint) if removed <= minor else None
    if "alpha" in api_version or "beta" in api_version or minor not in SUPPORTED_MINORS:
        return None
    later = [it for it in releases_after(minor) if f"{api_version} {kind.kind}" in facts_for(it).kinds]
    if later:
        hint = flag_advice(later[0], "has this kind")
    message = f"Kubernetes 1.{minor} has no {kind.kind} in this API version"
    return NotServed(message, hint) if elsewhere or later else None


def kind_meant_by(kind: GroupKind) -> GroupKind | None:
    """The built-in kind that this one names or misspells.

    A name further off may be a distribution's own, as `DeploymentConfig` and `Template` once were in the core group.
    """
    names = {known.kind.casefold(): known for known in builtin_kinds() if abs(len(known.kind) - len(kind.kind)) <= 2}
    close = get_close_matches(kind.kind.casefold(), names, 1, _TYPO_LIKENESS)
    return names[close[0]] if close else None
