"""A policy's rules for other API versions than the manifest's, which the API server converts the write for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import with_defaults
from fieldlock.engine.versions import version_sets
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import GroupKind, group_kind_of, kind_defined_by, text_at, version_of
from fieldlock.model.rules import Change, KindRules, Rule, combine
from fieldlock.model.values import JsonObject, maps_at

RULE = "versions"


def with_other_versions(
    rules: KindRules | None, old: JsonObject, new: JsonObject, rulebook: Rulebook, crds: Sequence[JsonObject]
) -> KindRules | None:
    """Runs them if the CRD shows that converting changes no field, and otherwise says that they are not checked."""
    kind, version = group_kind_of(new), version_of(new)
    policies = [compiled for compiled in rulebook.policies_of(kind) if not compiled.policy.plan_only]
    named = [versions for versions in version_sets(policies) if versions]
    missed = [versions for versions in named if version not in versions]
    if not missed:
        return rules
    if (served := _served_alike(kind, crds)) is not None:
        others = dict.fromkeys(next((each for each in versions if each in served), None) for versions in missed)
        converted = {v: found for v in others if v and (found := combine(each.rules_for(v) for each in policies))}
        if not converted:
            return rules
        known = combine((rules, *(replace(each, defaulters=()) for each in converted.values()))) or KindRules()
        return replace(
            known, rules=(_InEachVersion(rules.rules if rules else (), converted),), contents=rules and rules.contents
        )
    keeps_version = not old or version_of(old) == version
    if keeps_version and len(missed) < len(named):
        return rules  # Its own version has rules, which most likely say the same.
    known = rules or KindRules()
    return replace(
        known, rules=(*known.rules, _NotConverted(sorted({v for each in missed for v in each}))), partial=True
    )


def _served_alike(kind: GroupKind, crds: Sequence[JsonObject]) -> set[str] | None:
    """The kind's versions, if its CRD is at hand and has no conversion webhook."""
    crd = next((each for each in reversed(crds) if kind_defined_by(each) == kind), None)
    if crd is None or text_at(crd, ("spec", "conversion", "strategy")) == "Webhook":
        return None
    return {text_at(each, ("name",)) for each in maps_at(crd, ("spec", "versions")) if each.get("served")}


class _InEachVersion(NamedTuple):
    own: tuple[Rule, ...]
    others: dict[str, KindRules]

    def check(self, change: Change) -> Iterable[Finding]:
        findings = [finding for rule in self.own for finding in rule.check(change)]
        for version, rules in self.others.items():
            said = {(finding.rule, finding.path) for finding in findings}
            api_version = f"{group_kind_of(change.subject).group}/{version}"
            sides = (
                side and with_defaults({**side, "apiVersion": api_version}, rules) for side in (change.old, change.new)
            )
            converted = Change(next(sides), next(sides), change.context)
            findings += [f for rule in rules.rules for f in rule.check(converted) if (f.rule, f.path) not in said]
        return findings


class _NotConverted(NamedTuple):
    versions: list[str]

    def check(self, change: Change) -> Iterable[Finding]:
        if change.new is not None:
            message = f"the rules for {' and '.join(self.versions)} are not checked, as only the cluster can convert it"
            hint = "If the kind has no conversion webhook, give its CRD with --crds."
            yield Finding(path=("apiVersion",), rule=RULE, message=message, severity=Severity.WARNING, hint=hint)
