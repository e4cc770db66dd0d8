"""A policy compiled for one of its kinds: its rules, the requests that they need, and what they read."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.json import encode
from msgspec.structs import replace

from fieldlock.model.findings import Finding
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import Pattern, fixed_prefix, parse_pattern
from fieldlock.model.rules import Change, KindRules, Operation, Rule
from fieldlock.model.values import Json, JsonObject, value_at, with_value
from fieldlock.policy.defaults import PolicyDefault, PolicyDefaults
from fieldlock.policy.policy import TEMPLATE_SPEC, Policy, in_template, in_versions
from fieldlock.policy.rules import AllowedValues, CelCheck, EntryRule, Lock, PythonRule
from fieldlock.policy.value_checks import ValueCheck, ValueChecks

R = TypeVar("R", bound=PolicyDefault | Lock | AllowedValues | CelCheck | ValueCheck | PythonRule)


class CompiledPolicy:
    """The rules that one policy has in force for one kind, in any API version."""

    def __init__(self, policy: Policy, kind: GroupKind) -> None:
        self.policy, self.kind = policy, kind
        spec, sensitive = policy.spec, policy.sensitive
        self.sensitive = tuple(policy.place_in(kind, pattern) for pattern in sensitive)
        self.defaults = [PolicyDefault(policy, entry) for entry in policy.in_force(spec.defaults, kind)]
        checks = policy.in_force(spec.checks, kind)
        self.checks = [CelCheck(policy, entry, sensitive) for entry in checks if not entry.each]
        self.value_checks = [ValueCheck(policy, entry) for entry in checks if entry.each]
        self.python_checks = [PythonRule(policy, entry) for entry in policy.in_force(policy.python_checks, kind)]
        self.fields = policy.in_force(spec.fields, kind)
        self.field_rules: list[Lock | AllowedValues] = []
        for field in self.fields:
            self.field_rules += [Lock(policy, field)] if field.rule != "mutable" else []
            self.field_rules += [AllowedValues(policy, field)] if field.enum is not None else []

    @property
    def operations(self) -> set[Operation]:
        """The operations that it must see at admission."""
        operations = {Operation.UPDATE} if self.field_rules else set()
        has_enum = any(isinstance(rule, AllowedValues) for rule in self.field_rules)
        if has_enum or self.policy.embeds(self.kind) or any(default.can_fail for default in self.defaults):
            operations = {Operation.CREATE, Operation.UPDATE}
        in_python = (check.operations for check in self.python_checks if check.entry.at_admission)
        of_values = (check.operations for check in self.value_checks)
        return operations.union(*(check.operations for check in self.checks), *of_values, *in_python)

    @property
    def watched(self) -> list[Pattern]:
        """The paths of the object whose update can break one of its rules."""
        paths = [parse_pattern(field.path) for field in self.fields] + [check.path for check in self.python_checks]
        paths += (path for check in self.checks for path in check.watched)
        paths += (path for check in self.value_checks for path in check.watched)
        return [self.policy.place_in(self.kind, path) for path in paths]

    @property
    def related(self) -> list[tuple[GroupKind, tuple[str, ...]]]:
        """The other kinds that its rules read, each with the RBAC verbs that this takes."""
        read: list[tuple[GroupKind, tuple[str, ...]]] = []
        for related in self.policy.spec.related.values():
            verbs = ("list",) if related.name is None else ("get", "list") if related.all_namespaces else ("get",)
            read.append((GroupKind(related.group, related.kind), verbs))
        return read + [(kind, ("get", "list")) for check in self.python_checks for kind in check.entry.reads]

    def rules_for(self, version: str, has_crd: bool = False) -> KindRules | None:
        """None if the policy does not match this version. A CRD that is at hand replaces the rules copied from one."""
        if not in_versions(version, self.policy.versions):
            return None

        def in_force(rules: Iterable[R]) -> list[R]:
            kept = (
                rule for rule in rules if not (has_crd and isinstance(rule, EntryRule) and rule.enforced_by == "crd")
            )
            return [rule for rule in kept if in_versions(version, rule.entry.versions)]

        defaulters = (PolicyDefaults(defaults),) if (defaults := in_force(self.defaults)) else ()
        fields = (FieldRules(field_rules),) if (field_rules := in_force(self.field_rules)) else ()
        values = (ValueChecks(value_checks),) if (value_checks := in_force(self.value_checks)) else ()
        checks: tuple[Rule, ...] = (*in_force(self.checks), *values, *in_force(self.python_checks))
        rules: tuple[Rule, ...] = (*defaulters, *fields, *checks)
        found = KindRules(
            rules=rules,
            checked_by=(self.policy.source,),
            defaulters=defaulters,
            sensitive=self.sensitive,
            judges_unchanged=not self.policy.of_family,
            partial=self.policy.partial,
        )
        if self.policy.is_template(self.kind):
            view = _TemplateView(found)
            return replace(found, rules=(view,), defaulters=(view.with_defaults,))
        return replace(found, losses=(self.policy.loses,) if self.policy.spec.deletion_loses else ())


class _TemplateView:
    """Runs a kind's rules on its template kind, which holds the same spec under `spec.template.spec`."""

    def __init__(self, rules: KindRules) -> None:
        self._rules = rules

    def check(self, change: Change) -> Iterable[Finding]:
        old, new = (None if side is None else _unwrapped(side) for side in (change.old, change.new))
        inner = Change(old, new, change.context)
        for rule in self._rules.rules:
            for finding in rule.check(inner):
                yield replace(finding, path=in_template(finding.path))

    def with_defaults(self, template: JsonObject) -> JsonObject:
        obj = _unwrapped(template)
        for defaulter in self._rules.defaulters:
            obj = defaulter(obj)
        wrapped: JsonObject = with_value({**obj, "spec": template.get("spec")}, TEMPLATE_SPEC, obj["spec"])
        return wrapped


def _unwrapped(template: JsonObject) -> JsonObject:
    return {**template, "spec": value_at(template, TEMPLATE_SPEC, {})}


class FieldRules:
    """A policy's locks and enums as one rule, which runs only those whose part of the object has changed."""

    def __init__(self, rules: Sequence[Lock | AllowedValues]) -> None:
        self._rules = rules
        self._always: list[int] = []
        self._below: dict[str, dict[str, list[int]]] = {}
        for number, rule in enumerate(rules):
            match fixed_prefix(rule.pattern):
                case (str(root), str(key), *_):
                    self._below.setdefault(root, {}).setdefault(key, []).append(number)
                case _:
                    self._always.append(number)

    def check(self, change: Change) -> Iterable[Finding]:
        old, new = change.old, change.new
        if old is new:
            return ()
        rules = self._rules if old is None or new is None else [self._rules[n] for n in self._touched(old, new)]
        return [finding for rule in rules for finding in rule.check(change)]

    def _touched(self, old: JsonObject, new: JsonObject) -> list[int]:
        touched = list(self._always)
        for root, by_key in self._below.items():
            before, after = old.get(root), new.get(root)
            if before is after:
                continue
            if type(before) is not dict or type(after) is not dict:
                return list(range(len(self._rules)))
            olds, news = list(map(before.get, by_key)), list(map(after.get, by_key))
            if olds == news and _written_alike(olds, news):
                continue
            for was, now, numbers in zip(olds, news, by_key.values(), strict=True):
                if was is not now and (was != now or (type(was) is not str and not _written_alike(was, now))):
                    touched += numbers
        return sorted(touched)


def _written_alike(left: Json, right: Json) -> bool:
    """Python takes true for 1, and JSON does not. This is much quicker than walking both values."""
    try:
        return encode(left) == encode(right)
    except (TypeError, ValueError):
        return False
