"""All the rules of one kind as one list of findings: engine.judge, in CEL."""

from collections.abc import Sequence
from typing import Literal

from fieldlock.export.defaults import Defaults
from fieldlock.export.guard import once_unprotected
from fieldlock.export.locks import Locks
from fieldlock.export.logic import FALSE, IS_SUBRESOURCE, TRUE, all_of, any_of, choose, first_of, negated
from fieldlock.export.rules import CelChange, ExportedRule, Omission, finding, found_if
from fieldlock.export.supported import unsupported_in, unsupported_rules
from fieldlock.export.values import EMPTY_LIST, Inexpressible, dyn, list_of, literal, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.waiver import not_waived, read_waiver
from fieldlock.export.writing import joined_lists, let, read
from fieldlock.model.findings import Action
from fieldlock.model.objects import LAST_APPLIED, GroupKind
from fieldlock.model.paths import fixed_prefix
from fieldlock.model.rules import Operation
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.format import Derive
from fieldlock.policy.policy import PythonMutator
from fieldlock.policy.rules import AllowedValues, CelCheck, Lock, PythonRule

_Rule = Lock | AllowedValues | CelCheck | PythonRule
CREATE, UPDATE, DELETE = Operation.CREATE, Operation.UPDATE, Operation.DELETE

# The findings that the stored object has already. The text names a variable in the output, so it cannot change.
_STORED = "standing"
_DERIVED = "a derived field is worked out from other objects and from the embedded ones, which takes the webhook"
_EMBEDDED = "the rules of embedded objects are enforced when those are applied, but not on their owner"
_UNCHECKED = "this cannot be checked without the webhook, so re-creating the object is not known to work"
_TOO_BIG = "the object has too many entries for its defaults to be worked out"


class Judgement:
    """Writes the CEL for one kind's findings of one severity. `old` and `new` are CEL for the request's objects."""

    def __init__(
        self,
        kind: GroupKind,
        policies: Sequence[CompiledPolicy],
        severity: Literal["error", "warning"],
        old: str = "dyn(oldObject)",
        new: str = "dyn(object)",
    ) -> None:
        self.variables = PolicyVariables()
        self.omissions: list[Omission] = []
        self.may_replace = False
        self._kind, self._severity = kind, severity
        self._raw = {"old": self.variables.define("oldGiven", old), "new": self.variables.define("newGiven", new)}
        self._raw["old"], self._only_unprotects = once_unprotected(self._raw["old"], self._raw["new"], self.variables)
        self._hidden = [place for compiled in policies for place in compiled.sensitive]
        self._hidden += [("metadata", "annotations", LAST_APPLIED)] if self._hidden else []
        defaults = (ExportedRule(each, default.entry, self.variables) for each in policies for default in each.defaults)
        self._defaults = Defaults(defaults, any(compiled.policy.is_template(kind) for compiled in policies))
        self._views: dict[tuple[str, bool], str] = {}
        self._locks = Locks(self.variables)
        self._found: dict[str, list[str]] = {name: [] for name in ("create", "update", _STORED, "delete", "changed")}
        self._unchecked: list[str] = []
        self.waiver = read_waiver(self._raw["old"], self._raw["new"], self.variables)
        if severity == "error":
            self._add_defaults()
        for compiled in policies:
            self._add_policy(compiled)
        self.findings = self._combined()

    def _change(self, rule: ExportedRule, operation: Operation, new: str = "new") -> CelChange:
        for side in self._raw:
            if (side, rule.in_template) not in self._views:
                view = self._defaults.view(self._raw[side], side, rule.in_template, self.variables)
                self._views[side, rule.in_template] = view
        old = None if operation is CREATE else self._views["old", rule.in_template]
        return CelChange(operation, self._views[new, rule.in_template], old)

    def _add_defaults(self) -> None:
        failures = self._defaults.failures(self._raw["new"], "new", self.variables)
        self._found["create"].append(failures)
        self._found["update"].append(failures)
        self._found[_STORED].append(self._defaults.failures(self._raw["old"], "old", self.variables))
        for rule, reason in self._defaults.omitted:
            self._omit(rule, f"its default: {reason}", rule.concerns_version)

    def _add_policy(self, compiled: CompiledPolicy) -> None:
        policy = compiled.policy
        locks_then_enums = sorted(compiled.field_rules, key=lambda rule: isinstance(rule, AllowedValues))
        parts: list[_Rule] = [*locks_then_enums, *compiled.checks, *compiled.python_checks]
        for part in parts:
            severity = "error" if isinstance(part, AllowedValues) else part.entry.severity
            if severity == self._severity and not unsupported_in(policy, part.entry):
                self._add(ExportedRule(compiled, part.entry, self.variables, self._hidden), part)
        derived: list[Derive | PythonMutator] = [*policy.spec.derive, *policy.mutators]
        for entry in policy.in_force(derived, self._kind) if policy.embeds(self._kind) else ():
            if entry.severity == self._severity:
                self.omissions.append(Omission(self._kind.kind, policy.rule_id(entry), _DERIVED))
        if self._severity == "error":
            whole = [(f"{policy.name}/embedded", _EMBEDDED)] if policy.embeds(self._kind) else []
            for rule_id, reason in (*whole, *unsupported_rules(policy, self._kind)):
                self.omissions.append(Omission(self._kind.kind, rule_id, reason))
                about = literal({"rule": rule_id, "hint": "", "waivable": False})
                self._unchecked.append(list_of([finding(about, literal(["spec"]), quoted(_UNCHECKED))]))

    def _add(self, rule: ExportedRule, part: _Rule) -> None:
        try:
            if isinstance(part, Lock):
                self._add_lock(rule, part)
            elif isinstance(part, AllowedValues):
                self._add_enum(rule, part)
            elif isinstance(part, CelCheck):
                self._add_check(rule, part)
            else:
                raise Inexpressible("it is written in Python")
        except Inexpressible as error:
            if isinstance(part, AllowedValues):
                self._omit(rule, f"its enum: {error}", rule.concerns_version, waivable=False)
            else:
                # A Python function may report anywhere, so a waiver for its declared path is not enough.
                self._omit(rule, str(error), self._could_refuse(rule, part), waivable=not isinstance(part, PythonRule))

    def _add_lock(self, rule: ExportedRule, lock: Lock) -> None:
        self._defaults.require([rule.outer(fixed_prefix(rule.pattern)), *rule.reads()])
        self._locks.add(rule, lock, self._change(rule, UPDATE))
        self.may_replace |= lock.on_change is Action.REPLACE

    def _add_enum(self, rule: ExportedRule, enum: AllowedValues) -> None:
        self._defaults.require([rule.outer(rule.pattern)])
        changes = {"create": self._change(rule, CREATE), "changed": self._change(rule, UPDATE)}
        self._keep({name: rule.enum_findings(enum, each) for name, each in changes.items()})

    def _add_check(self, rule: ExportedRule, check: CelCheck) -> None:
        self._defaults.require(rule.reads(check.entry.expression))
        changes = {
            "create": self._change(rule, CREATE),
            "update": self._change(rule, UPDATE),
            _STORED: self._change(rule, UPDATE, new="old"),
            "delete": self._change(rule, DELETE, new="old"),
        }
        undefaulted = [each.outer(each.pattern) for each, _ in self._defaults.omitted]
        self._keep({name: rule.check_findings(check, each, undefaulted) for name, each in changes.items()})
        self.may_replace |= check.on_change is Action.REPLACE and UPDATE in check.operations

    def _keep(self, found: dict[str, str]) -> None:
        """Adds a rule's findings for every operation at once, so that a rule is never half exported."""
        for name, findings in found.items():
            self._found[name].append(findings)

    def _omit(self, rule: ExportedRule, reason: str, could_refuse: str, waivable: bool = True) -> None:
        self.omissions.append(Omission(self._kind.kind, rule.id, reason))
        path = literal(rule.outer(fixed_prefix(rule.pattern)))
        unchecked = finding(rule.about(waivable=waivable), path, quoted(_UNCHECKED))
        self._unchecked.append(self.variables.define("doubt", found_if(could_refuse, unchecked)))

    def _could_refuse(self, rule: ExportedRule, part: Lock | CelCheck | PythonRule) -> str:
        """Whether a rule that is not exported might refuse this update, or the create that would follow it."""
        operations = {UPDATE} if isinstance(part, Lock) else part.operations
        changes = [self._change(rule, operation) for operation in (CREATE, UPDATE) if operation in operations]
        try:
            self._defaults.require([*rule.reads(), *([rule.outer(rule.pattern)] if isinstance(part, Lock) else [])])
            applies = any_of(*(negated(rule.applies(change).false) for change in changes))
        except Inexpressible:
            return rule.concerns_request if changes else FALSE
        if not isinstance(part, Lock):
            return applies
        old, new = (read(side or "null", fixed_prefix(rule.pattern)) for side in (changes[0].old, changes[0].new))
        return all_of(f"{old} != {new}", applies)

    def _combined(self) -> str:
        define, raw = self.variables.define, self._raw
        create, update, preexisting, delete, changed = (
            define(f"on {name}", joined_lists(found)) for name, found in self._found.items()
        )
        terminating = define("terminating", f"{read(raw['old'], ('metadata', 'deletionTimestamp'))} != null")
        if preexisting != EMPTY_LIST:
            same = "s.about == f.about && s.path == f.path && s.says == f.says"
            # A write to a subresource cannot fix what is broken elsewhere, but answers for what it changes.
            moved = f"!{terminating} && size(f.values) == 2 && f.values[0] != f.values[1]"
            lenient = dyn(f"{update}.filter(f, {moved} || !{preexisting}.exists(s, {same}))")
            update = choose(any_of(terminating, IS_SUBRESOURCE), lenient, update)
        update = define("on update", joined_lists((self._locks.findings(), changed, update)))
        if (create, update, delete) == (EMPTY_LIST,) * 3:
            return EMPTY_LIST
        if self._severity == "error":
            create, update = (self._unless_waived(findings) for findings in (create, update))
            update = choose(f"size({update}) == 0", EMPTY_LIST, self._with_unchecked(joined_lists((update, create))))
        small = {side: define(f"{side} is small", self._defaults.is_small(raw[side], self.variables)) for side in raw}
        about = literal({"rule": "fieldlock/limits", "hint": "", "waivable": False})
        too_big = list_of([finding(about, literal(["spec"]), quoted(_TOO_BIG))])
        sheds_finalizers = all_of(terminating, f"{read(raw['old'], ('spec',))} == {read(raw['new'], ('spec',))}")
        cases = [
            ("request.operation == 'CREATE'", choose(small["new"], create, too_big)),
            (
                "request.operation == 'DELETE'",
                choose(TRUE if delete == EMPTY_LIST else small["old"], delete, too_big),
            ),
            (self._only_unprotects if self._severity == "error" else FALSE, EMPTY_LIST),
            (all_of(*small.values()), update),
        ]
        return define("findings", first_of(cases, choose(sheds_finalizers, EMPTY_LIST, too_big)))

    def _unless_waived(self, findings: str) -> str:
        if findings == EMPTY_LIST:
            return findings
        return self.variables.define("not waived", not_waived(findings, self.waiver))

    def _with_unchecked(self, errors: str) -> str:
        """A `replace` is kept only if no rule that was left out could have refused the change."""
        unchecked = self._unless_waived(joined_lists(self._unchecked)) if self.may_replace else EMPTY_LIST
        if unchecked == EMPTY_LIST:
            return errors
        return let("found", errors, choose("found.all(f, f.replaces)", f"found + {unchecked}", "found"))

    @property
    def withholds_replace(self) -> bool:
        return self.may_replace and joined_lists(self._unchecked) != EMPTY_LIST
