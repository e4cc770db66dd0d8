"""All the rules of one kind as one list of findings: engine.judge, in CEL."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from fieldlock.export.checks import check_findings, compiled, enum_findings
from fieldlock.export.defaults import Defaults
from fieldlock.export.guard import once_unprotected
from fieldlock.export.locks import Locks
from fieldlock.export.rules import Omission, Rule, Scene, finding, found_if, meet, sensitive_places
from fieldlock.export.waiver import not_waived, read_waiver
from fieldlock.export.writing import (
    EMPTY_LIST,
    FALSE,
    IS_SUBRESOURCE,
    TRUE,
    Inexpressible,
    Variables,
    all_of,
    any_of,
    choose,
    dyn,
    first_of,
    joined_lists,
    let,
    list_of,
    literal,
    negated,
    quoted,
    read,
)
from fieldlock.model.findings import Action
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import fixed_prefix
from fieldlock.model.rules import Operation
from fieldlock.policy.format import Check, Default, Field, RuleEntry
from fieldlock.policy.policy import AnyEntry, Policy
from fieldlock.policy.python_rules import PythonCheck

CREATE, UPDATE, DELETE = Operation.CREATE, Operation.UPDATE, Operation.DELETE

_IN_PYTHON = "it is written in Python"
_DERIVED = "a derived field is worked out from other objects and from the embedded ones, which takes the webhook"
_EMBEDDED = "the rules of embedded objects are enforced when those are applied, but not on their owner"
_UNCHECKED = "this cannot be checked without the webhook, so re-creating the object is not known to work"
_CROWDED = "the object has too many entries for its defaults to be worked out"


class Judgement:
    """The findings of one severity. `old` and `new` are CEL for the two objects as they arrive."""

    def __init__(
        self,
        kind: GroupKind,
        policies: Sequence[Policy],
        severity: Literal["error", "warning"],
        old: str = "dyn(oldObject)",
        new: str = "dyn(object)",
    ) -> None:
        self.variables = Variables()
        self.omissions: list[Omission] = []
        self.may_replace = False
        self._kind, self._policies, self._severity = kind, policies, severity
        self._raw = {"old": self.variables.define("oldGiven", old), "new": self.variables.define("newGiven", new)}
        self._raw["old"], self._only_unprotects = once_unprotected(self._raw["old"], self._raw["new"], self.variables)
        self._hidden = sensitive_places(policies, kind)
        defaults = (rule for policy in policies for rule in self._rules(policy, policy.spec.defaults))
        self._defaults = Defaults(defaults, any(policy.is_template(kind) for policy in policies))
        self._views: dict[tuple[str, bool], str] = {}
        self._locks = Locks(self.variables)
        self._found: dict[str, list[str]] = {name: [] for name in ("create", "update", "standing", "delete", "changed")}
        self._doubts: list[str] = []
        self.waiver = read_waiver(self._raw["old"], self._raw["new"], self.variables)
        if severity == "error":
            self._add_defaults()
        for policy in policies:
            self._add_policy(policy)
        self.findings = self._combined()

    def _rules(self, policy: Policy, entries: Iterable[AnyEntry]) -> Iterator[Rule]:
        for entry in policy.in_force(entries, self._kind):
            yield Rule(policy, self._kind, entry, policy.rule_id(entry), entry.path)

    def _graded(self, policy: Policy, entries: Iterable[AnyEntry]) -> Iterator[Rule]:
        return self._rules(policy, (e for e in entries if isinstance(e, RuleEntry) and e.severity == self._severity))

    def _scene(self, rule: Rule, operation: Operation, new: str = "new") -> Scene:
        for side in self._raw:
            if (side, rule.in_template) not in self._views:
                view = self._defaults.view(self._raw[side], side, rule.in_template, self.variables)
                self._views[side, rule.in_template] = view
        old = None if operation is CREATE else self._views["old", rule.in_template]
        return Scene(operation, self._views[new, rule.in_template], old)

    def _add_defaults(self) -> None:
        failures = self._defaults.failures(self._raw["new"], "new", self.variables)
        self._found["create"].append(failures)
        self._found["update"].append(failures)
        self._found["standing"].append(self._defaults.failures(self._raw["old"], "old", self.variables))
        for rule, reason in self._defaults.lost:
            self._omit(rule, f"its default: {reason}")

    def _add_policy(self, policy: Policy) -> None:
        locks = (field for field in policy.spec.fields if field.rule != "mutable")
        enums = (field for field in policy.spec.fields if field.enum is not None and self._severity == "error")
        work = [
            *((self._add_lock, rule, "") for rule in self._graded(policy, locks)),
            *((self._add_enum, rule, "its enum: ") for rule in self._rules(policy, enums)),
            *((self._add_check, rule, "") for rule in self._graded(policy, policy.spec.checks)),
        ]
        for add, rule, part in work:
            try:
                add(rule)
            except Inexpressible as error:
                self._omit(rule, f"{part}{error}", is_enum=bool(part))
        for rule in self._graded(policy, policy.python_checks):
            self._omit(rule, _IN_PYTHON)
        if policy.embeds(self._kind):
            for rule in self._graded(policy, (*policy.spec.derive, *policy.mutators)):
                self.omissions.append(Omission(self._kind.kind, rule.id, _DERIVED))
            if self._severity == "error":
                self.omissions.append(Omission(self._kind.kind, f"{policy.name}/embedded", _EMBEDDED))
                about = literal({"rule": f"{policy.name}/embedded", "hint": "", "waivable": False})
                self._doubts.append(list_of([finding(about, literal(["spec"]), quoted(_UNCHECKED))]))

    def _add_lock(self, rule: Rule) -> None:
        assert isinstance(rule.entry, Field)
        place = rule.outer(rule.pattern)
        self._defaults.require([rule.outer(fixed_prefix(rule.pattern)), *rule.reads()])
        self._locks.add(rule, self._scene(rule, UPDATE), meet(place, self._hidden))
        self.may_replace |= (rule.entry.on_change or rule.policy.spec.on_change) == "replace"

    def _add_enum(self, rule: Rule) -> None:
        place = rule.outer(rule.pattern)
        self._defaults.require([place])
        scenes = {"create": self._scene(rule, CREATE), "changed": self._scene(rule, UPDATE)}
        sensitive = meet(place, self._hidden)
        self._keep({name: enum_findings(rule, scene, sensitive, self.variables) for name, scene in scenes.items()})

    def _add_check(self, rule: Rule) -> None:
        check = compiled(rule)
        self._defaults.require(rule.reads(check.entry.expression))
        scenes = {
            "create": self._scene(rule, CREATE),
            "update": self._scene(rule, UPDATE),
            "standing": self._scene(rule, UPDATE, new="old"),
            "delete": self._scene(rule, DELETE, new="old"),
        }
        unsure = [lost.outer(lost.pattern) for lost, _ in self._defaults.lost]
        self._keep({name: check_findings(rule, s, self._hidden, unsure, self.variables) for name, s in scenes.items()})
        self.may_replace |= check.on_change is Action.REPLACE and UPDATE in check.operations

    def _keep(self, found: dict[str, str]) -> None:
        """All at once, so that a rule is never half exported."""
        for name, findings in found.items():
            self._found[name].append(findings)

    def _omit(self, rule: Rule, reason: str, is_enum: bool = False) -> None:
        self.omissions.append(Omission(self._kind.kind, rule.id, reason))
        # A Python function may report anywhere, so a waiver for its declared path settles nothing.
        about = rule.about(waivable=not is_enum and not isinstance(rule.entry, PythonCheck))
        doubt = finding(about, literal(rule.outer(fixed_prefix(rule.pattern))), quoted(_UNCHECKED))
        could_refuse = rule.concerns_version if is_enum else self._could_refuse(rule)
        self._doubts.append(self.variables.define("doubt", found_if(could_refuse, doubt)))

    def _could_refuse(self, rule: Rule) -> str:
        """Whether a rule that is not exported might refuse this update, or the create that would follow it."""
        entry = rule.entry
        if isinstance(entry, Default):
            return rule.concerns_version
        if isinstance(entry, Check | PythonCheck):
            operations = (
                compiled(rule).operations if isinstance(entry, Check) else set(map(Operation, entry.operations))
            )
        else:
            operations = {UPDATE}
        scenes = [self._scene(rule, operation) for operation in (CREATE, UPDATE) if operation in operations]
        try:
            self._defaults.require([*rule.reads(), *([rule.outer(rule.pattern)] if isinstance(entry, Field) else [])])
            applies = any_of(*(negated(rule.applies(scene, self.variables).false) for scene in scenes))
        except Inexpressible:
            return rule.concerns_request if scenes else FALSE
        if not isinstance(entry, Field):
            return applies
        old, new = (read(side or "null", fixed_prefix(rule.pattern)) for side in (scenes[0].old, scenes[0].new))
        return all_of(f"{old} != {new}", applies)

    def _combined(self) -> str:
        define, raw = self.variables.define, self._raw
        create, update, preexisting, delete, changed = (
            define(f"on {name}", joined_lists(found)) for name, found in self._found.items()
        )
        terminating = define("terminating", f"{read(raw['old'], ('metadata', 'deletionTimestamp'))} != null")
        if preexisting != EMPTY_LIST:
            twin = "s.about == f.about && s.path == f.path && s.says == f.says"
            # A write to a subresource cannot mend what is broken elsewhere, but answers for what it changes.
            moved = f"!{terminating} && size(f.values) == 2 && f.values[0] != f.values[1]"
            lenient = dyn(f"{update}.filter(f, {moved} || !{preexisting}.exists(s, {twin}))")
            update = choose(any_of(terminating, IS_SUBRESOURCE), lenient, update)
        update = define("on update", joined_lists((self._locks.findings(), changed, update)))
        if (create, update, delete) == (EMPTY_LIST,) * 3:
            return EMPTY_LIST
        if self._severity == "error":
            create, update = (self._unless_waived(findings) for findings in (create, update))
            update = choose(f"size({update}) == 0", EMPTY_LIST, self._with_doubts(joined_lists((update, create))))
        small = {side: define(f"{side} is small", self._defaults.affordable(raw[side], self.variables)) for side in raw}
        about = literal({"rule": "fieldlock/limits", "hint": "", "waivable": False})
        crowded = list_of([finding(about, literal(["spec"]), quoted(_CROWDED))])
        sheds_finalizers = all_of(terminating, f"{read(raw['old'], ('spec',))} == {read(raw['new'], ('spec',))}")
        cases = [
            ("request.operation == 'CREATE'", choose(small["new"], create, crowded)),
            ("request.operation == 'DELETE'", choose(TRUE if delete == EMPTY_LIST else small["old"], delete, crowded)),
            (self._only_unprotects if self._severity == "error" else FALSE, EMPTY_LIST),
            (all_of(*small.values()), update),
        ]
        return define("findings", first_of(cases, choose(sheds_finalizers, EMPTY_LIST, crowded)))

    def _unless_waived(self, findings: str) -> str:
        return (
            findings
            if findings == EMPTY_LIST
            else self.variables.define("not waived", not_waived(findings, self.waiver))
        )

    def _with_doubts(self, errors: str) -> str:
        """A `replace` stands only if no rule that was left out could have refused the change."""
        doubts = self._unless_waived(joined_lists(self._doubts)) if self.may_replace else EMPTY_LIST
        if doubts == EMPTY_LIST:
            return errors
        return let("found", errors, choose("found.all(f, f.replaces)", f"found + {doubts}", "found"))

    @property
    def withholds_replace(self) -> bool:
        return self.may_replace and joined_lists(self._doubts) != EMPTY_LIST
