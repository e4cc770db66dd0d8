"""A loaded policy, and the rules that it compiles to."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias, TypeVar

from msgspec import Struct

from fieldlock.model.objects import GroupKind, Origin
from fieldlock.model.paths import FieldPath, Pattern, overlaps, parse_pattern
from fieldlock.model.rules import KindRules, Rule
from fieldlock.model.values import JsonObject
from fieldlock.policy.checks import CelCheck
from fieldlock.policy.defaults import PolicyDefault, PolicyDefaults, copies_from
from fieldlock.policy.derive_entries import Lifecycle, PythonMutator
from fieldlock.policy.expressions import RULE_VARIABLES, Environment, Expression
from fieldlock.policy.field_rules import FieldRules
from fieldlock.policy.format import Check, Default, Derive, Field, Spec
from fieldlock.policy.locks import AllowedValues, Lock
from fieldlock.policy.python_rules import PythonCheck, PythonRule
from fieldlock.policy.templates import for_template

AnyEntry: TypeAlias = Default | Field | Check | PythonCheck | Derive | PythonMutator
E = TypeVar("E", bound=AnyEntry)


def entry_name(entry: AnyEntry) -> str:
    return entry.name or entry.path or getattr(getattr(entry, "function", None), "__name__", "")


class Policy(Struct, frozen=True, kw_only=True):
    name: str
    spec: Spec
    origin: Origin
    pack: str | None = None
    python_checks: tuple[PythonCheck, ...] = ()
    mutators: tuple[PythonMutator, ...] = ()
    lifecycle: Lifecycle | None = None

    @property
    def kinds(self) -> tuple[GroupKind, ...]:
        match = self.spec.match
        if match is None:
            return ()
        return tuple(GroupKind(match.group, kind) for kind in (match.kind, match.template) if kind)

    @property
    def sensitive(self) -> tuple[Pattern, ...]:
        paths = (*self.spec.sensitive, *(field.path for field in self.spec.fields if field.sensitive))
        of_secret = ("data", "stringData") if GroupKind("", "Secret") in self.kinds else ()
        hidden = list(map(parse_pattern, (*paths, *of_secret)))
        for default in self.spec.defaults if hidden else ():
            if copies_from(default, hidden):
                hidden.append(parse_pattern(default.path))
        return tuple(hidden)

    def embeds(self, kind: GroupKind, version: str | None = None) -> bool:
        """Whether this makes the kind an owner of embedded objects, in one version or (None) in any."""
        spec, match = self.spec, self.spec.match
        if match is None or kind != (match.group, match.kind) or not (spec.embedded or spec.derive or self.mutators):
            return False
        return not match.versions or version is None or version in match.versions

    def loses(self, obj: JsonObject) -> str | None:
        spares = self.lifecycle and self.lifecycle.spares
        return None if spares and spares(obj) else self.spec.deletion_loses

    def written_entries(self) -> Iterator[tuple[FieldPath, Default | Field | Check | Derive]]:
        """The entries of the file, each with its place there."""
        for section in ("defaults", "fields", "checks", "derive"):
            for index, entry in enumerate(getattr(self.spec, section)):
                yield ("spec", section, index), entry

    def may_read(self, path: FieldPath) -> bool:
        """Whether an entry's path or any CEL reaches this field of the matched object. Python is not looked into."""
        entries = [entry for _, entry in self.written_entries()]
        keys = ("when", "expression", "message_expression")
        sources = [self.spec.when, *(getattr(entry, key, None) for entry in entries for key in keys)]
        for related in self.spec.related.values():
            sources += (related.name, related.namespace, *related.where.values())
        expressions = (Expression(source, (*RULE_VARIABLES, "item", "resource")) for source in sources if source)
        read = [place for each in expressions for side in ("object", "oldObject") for place in each.reads(side)]
        return any(overlaps(place, path) for place in (*read, *(parse_pattern(entry.path) for entry in entries)))

    def rule_id(self, entry: AnyEntry) -> str:
        return f"{self.name}/{entry_name(entry)}"

    def is_template(self, kind: GroupKind) -> bool:
        return self.spec.match is not None and kind.kind == self.spec.match.template

    def in_force(self, entries: Iterable[E], kind: GroupKind, version: str | None = None) -> list[E]:
        """The entries that apply to a kind, in one version or (None) in any."""
        return [
            entry
            for entry in entries
            if entry.enabled
            and (not entry.kinds or kind.kind in entry.kinds)
            and (not entry.versions or version is None or version in entry.versions)
        ]

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        match = self.spec.match
        if match is None or kind not in self.kinds or (match.versions and version not in match.versions):
            return None
        rules = self._compile(kind, version)
        return for_template(rules) if self.is_template(kind) else rules

    def _compile(self, kind: GroupKind, version: str) -> KindRules:
        spec, sensitive = self.spec, self.sensitive
        environment = Environment(spec.params, spec.related)
        defaults = [
            PolicyDefault(self.rule_id(entry), entry, spec, environment)
            for entry in self.in_force(spec.defaults, kind, version)
        ]
        defaulters = (PolicyDefaults(defaults),) if defaults else ()
        rules: list[Rule] = [*defaulters]
        of_fields: list[Lock | AllowedValues] = []
        for field in self.in_force(spec.fields, kind, version):
            if field.rule != "mutable":
                of_fields.append(Lock(self.rule_id(field), field, spec, environment))
            if field.enum is not None:
                of_fields.append(AllowedValues(self.rule_id(field), field, spec.enforced_by))
        rules += [FieldRules(of_fields)] if of_fields else []
        for check in self.in_force(spec.checks, kind, version):
            rules.append(CelCheck(self.rule_id(check), check, spec, environment, sensitive))
        for function in self.in_force(self.python_checks, kind, version):
            rules.append(PythonRule(self.rule_id(function), function, spec, environment))
        return KindRules(
            rules=tuple(rules),
            defaulters=defaulters,
            sensitive=sensitive,
            loses=self.loses if spec.deletion_loses else None,
            judges_unchanged=True,
        )
