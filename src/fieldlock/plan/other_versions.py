"""A policy's rules for other API versions than the manifest's, which the API server converts the write for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import with_defaults
from fieldlock.engine.versions import avoidable_locks, rules_only_in, version_sets
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import GroupKind, group_kind_of, kind_defined_by, text_at, version_of
from fieldlock.model.rules import Change, KindRules, Rule, combine
from fieldlock.model.values import ABSENT, JsonObject, maps_at, value_at
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.policy import in_versions
from fieldlock.policy.rules import Lock

RULE = "versions"
_GIVE_CRD = "If the kind has no conversion webhook, give its CRD with --crds."


def with_other_versions(
    rules: KindRules | None, old: JsonObject, new: JsonObject, rulebook: Rulebook, crds: Sequence[JsonObject]
) -> KindRules | None:
    """Runs them if the CRD shows that converting changes no field, and otherwise says that they are not checked."""
    kind, version = group_kind_of(new), version_of(new)
    policies = [compiled for compiled in rulebook.policies_of(kind) if not compiled.policy.plan_only]
    if not policies:
        return rules
    earlier = version_of(old) if old else version
    named = [versions for versions in version_sets(policies) if versions]
    missed = [versions for versions in named if version not in versions]
    if not missed and earlier == version:
        return rules
    if (served := _served_alike(kind, crds)) is not None:
        others = (next((each for each in versions if each in served), None) for versions in missed)
        rules = _also_in(rules, filter(None, others), policies)
    elif earlier == version and len(missed) < len(named):
        # Its own version has rules, which most likely say the same. A warning on every change would not be read.
        rules = _also_in(rules, (versions[0] for versions in missed), policies, only_warns=True)
    else:
        rules = _unconverted(rules, old, version, missed, policies)
    left = tuple(lock for lock in avoidable_locks(policies) if version not in lock.entry.versions)
    left = tuple(lock for lock in left if earlier in lock.entry.versions)
    return replace(rules, rules=(_LeavesLocks(rules.rules, left),)) if rules and left else rules


def only_other_versions(obj: JsonObject, rulebook: Rulebook) -> tuple[str, ...]:
    """The versions that the kind's policies match, or none if one of them matches the object's."""
    matched = [compiled.policy.versions for compiled in rulebook.policies_of(group_kind_of(obj))]
    if any(in_versions(version_of(obj), versions) for versions in matched):
        return ()
    return tuple(sorted({each for versions in matched for each in versions}))


def _served_alike(kind: GroupKind, crds: Sequence[JsonObject]) -> set[str] | None:
    """The kind's versions, if its CRD is at hand and has no conversion webhook."""
    crd = next((each for each in reversed(crds) if kind_defined_by(each) == kind), None)
    if crd is None or text_at(crd, ("spec", "conversion", "strategy")) == "Webhook":
        return None
    return {text_at(each, ("name",)) for each in maps_at(crd, ("spec", "versions")) if each.get("served")}


def _also_in(
    rules: KindRules | None, versions: Iterable[str], policies: Sequence[CompiledPolicy], only_warns: bool = False
) -> KindRules | None:
    """With the rules of these versions too, which read the fields as they are written."""
    others = {v: found for v in versions if (found := combine(each.rules_for(v) for each in policies))}
    if not others:
        return rules
    known = combine((rules, *(replace(each, defaulters=()) for each in others.values()))) or KindRules()
    in_each = _InEachVersion(rules.rules if rules else (), others, only_warns)
    return replace(known, rules=(in_each,), contents=rules and rules.contents)


def _unconverted(
    rules: KindRules | None,
    old: JsonObject,
    version: str,
    missed: Sequence[tuple[str, ...]],
    policies: Sequence[CompiledPolicy],
) -> KindRules | None:
    """With a warning for each side that some rule would need in another version."""
    reasons = []
    if missed:
        listed = " and ".join(sorted({each for versions in missed for each in versions}))
        reasons.append(f"the rules for {listed} are not checked, as only the cluster can convert it")
    if rules and old and (unsure := rules_only_in(policies, version, version_of(old))):
        reasons.append(
            f"the rules for {version} are checked only for the fields that the old manifest has at the same path, "
            f"as only the cluster can convert it from {version_of(old)}"
        )
        rules = replace(rules, rules=(_WhereOldHasTheField(rules.rules, unsure, old),))
    if not reasons:
        return rules
    known = rules or KindRules()
    return replace(known, rules=(*known.rules, *map(_NotConverted, reasons)), partial=True)


class _InEachVersion(NamedTuple):
    own: tuple[Rule, ...]
    others: dict[str, KindRules]
    only_warns: bool

    def check(self, change: Change) -> Iterable[Finding]:
        findings = [finding for rule in self.own for finding in rule.check(change)]
        for version, rules in self.others.items():
            said = {(finding.rule, finding.path) for finding in findings}
            api_version = f"{group_kind_of(change.subject).group}/{version}"
            sides = (
                side and with_defaults({**side, "apiVersion": api_version}, rules) for side in (change.old, change.new)
            )
            converted = Change(next(sides), next(sides), change.context)
            found = [f for rule in rules.rules for f in rule.check(converted) if (f.rule, f.path) not in said]
            if self.only_warns:
                # A rule that fails on these fields, or that the old side breaks too, shows only that they differ.
                unchanged = Change(converted.old, converted.old, change.context) if converted.old else None
                before = {f.rule for rule in rules.rules for f in rule.check(unchanged)} if unchanged else set()
                refused = {finding.path for finding in findings if finding.is_error}
                found = [
                    _as_warning(f, f"{f.message}, if {version} has this field at the same path", _GIVE_CRD)
                    for f in found
                    if f.is_error and not (f.undecided or f.rule in before or f.path in refused)
                ]
            findings += found
        return findings


class _WhereOldHasTheField(NamedTuple):
    """The old manifest's version may keep a value under another name, so a field that it lacks need not be new."""

    own: tuple[Rule, ...]
    unsure: set[str]
    old: JsonObject

    def check(self, change: Change) -> Iterable[Finding]:
        creation = Change(None, change.new, change.context)
        of_new_alone = {(f.path, f.message) for rule in self.own for f in rule.check(creation)}
        return [
            f
            for rule in self.own
            for f in rule.check(change)
            if f.rule not in self.unsure
            or value_at(self.old, f.path) is not ABSENT
            or (f.path, f.message) in of_new_alone
        ]


class _LeavesLocks(NamedTuple):
    """Warns of a change that gets past a lock only because the manifest moves to another version."""

    own: tuple[Rule, ...]
    locks: tuple[Lock, ...]

    def check(self, change: Change) -> Iterable[Finding]:
        findings = [finding for rule in self.own for finding in rule.check(change)]
        said = {finding.path for finding in findings}
        for lock in self.locks:
            message = f"is locked only for writes through {' and '.join(lock.entry.versions)}, so this is not checked"
            hint = "To have the lock hold through every version, move it to a policy with match.versions."
            # A field that the new manifest lacks has most likely been renamed.
            changed = (f for f in lock.check(change) if f.path not in said and f.new is not ABSENT)
            findings += (_as_warning(f, message, hint) for f in changed)
        return findings


class _NotConverted(NamedTuple):
    message: str

    def check(self, change: Change) -> Iterable[Finding]:
        if change.new is not None:
            yield Finding(
                path=("apiVersion",), rule=RULE, message=self.message, severity=Severity.WARNING, hint=_GIVE_CRD
            )


def _as_warning(finding: Finding, message: str, hint: str) -> Finding:
    return replace(finding, message=message, severity=Severity.WARNING, hint=hint, enforced_by=None, waivable=False)
