"""A policy's `fields` and `checks` as rules."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

from msgspec.structs import replace

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.model.errors import MOST_SUGGESTIONS, suggest
from fieldlock.model.findings import Action, Enforcer, Finding, Severity
from fieldlock.model.lookup import LookupFailed, NothingToAsk
from fieldlock.model.paths import FieldPath, Pattern, fixed_prefix, overlaps, parse_path, parse_pattern
from fieldlock.model.rules import Change, Operation
from fieldlock.model.values import ABSENT, Difference, Json, describe, differences, identity_of, same, value_at
from fieldlock.policy.comparisons import LOCK_RULES, NotComparable, ValueChange, ValueComparison
from fieldlock.policy.expressions import Environment, Expression, as_text, expressions_of, old_is_stored
from fieldlock.policy.format import Check, Field
from fieldlock.policy.places import changed_places, places
from fieldlock.policy.policy import Policy, PythonCheck

E = TypeVar("E", bound=Field | Check | PythonCheck)

EVALUATION_FAILURES = (CelEvaluationError, NotComparable, LookupFailed, NothingToAsk)


class EntryRule(Generic[E]):
    """A rule made from one entry of a policy: who it applies to, and what happens when it cannot be evaluated."""

    def __init__(self, policy: Policy, entry: E) -> None:
        self.id = policy.rule_id(entry)
        self.entry = entry
        self.spec = spec = policy.spec
        self._plan_only = policy.plan_only
        self.enforced_by = entry.enforced_by or spec.enforced_by
        self.environment = Environment(spec)
        self.conditions = expressions_of(spec.when, entry.when)
        self._exempt_users = frozenset(spec.exempt.users + entry.exempt.users)
        self._exempt_groups = frozenset(spec.exempt.groups + entry.exempt.groups)

    def applies(self, change: Change) -> bool:
        user = change.context.user
        if user.name in self._exempt_users or not self._exempt_groups.isdisjoint(user.groups):
            return False
        return not self.conditions or all(self.environment.holds(condition, change) for condition in self.conditions)

    def finding(self, change: Change, path: FieldPath, message: str, **details: Any) -> Finding:
        usual: dict[str, Any] = {
            "severity": Severity(self.entry.severity),
            "hint": self.entry.hint,
            "enforced_by": self.enforced_by,
            "when_ignored": self.entry.when_ignored or self.spec.when_ignored,
            "upstream": str(self.spec.upstream) if self.spec.upstream else None,
            "plan_only": self._plan_only,
            # A deletion carries no new annotation.
            "waivable": self.spec.waivable and change.operation is not Operation.DELETE,
        }
        return Finding(path=path, rule=self.id, message=message, **usual | details)

    def failure(self, change: Change, path: FieldPath, error: Exception) -> Finding:
        """A rule that cannot be evaluated refuses the change; one that had nothing to ask only warns."""
        if isinstance(error, NothingToAsk):
            message = f"not checked: {error}"
            return self.finding(change, path, message, severity=Severity.WARNING, undecided=True, hint=None)
        message = f"the rule could not be evaluated: {error}"
        provisional = not self.spec.defaults_complete
        return self.finding(change, path, message, undecided=True, provisional=provisional, hint=None)

    def may_be_defaulted(self, change: Change, expressions: Iterable[Expression]) -> bool:
        """Whether a defaulter that we do not know of could still change what the expressions give."""
        if self.spec.defaults_complete or change.new is None:
            return False
        values = (value_at(change.new, path) for expression in expressions for path in expression.reads("object"))
        return any(value is ABSENT or isinstance(value, dict | list) for value in values)


class CelCheck(EntryRule[Check]):
    """One entry of `checks`. `sensitive` are the paths that its message may not quote."""

    def __init__(self, policy: Policy, check: Check, sensitive: tuple[Pattern, ...]) -> None:
        super().__init__(policy, check)
        self.path = parse_path(check.path)
        self.expression = Expression(check.expression)
        self.message = check.message or f"must satisfy {' '.join(check.expression.split())}"
        self._sensitive = sensitive

    @cached_property
    def _reads_old_object(self) -> bool:
        return any(expression.reads("oldObject") for expression in (self.expression, *self.conditions))

    @property
    def watched(self) -> list[FieldPath]:
        """The paths whose update can change its answer."""
        expressions = (self.expression, *self.conditions) if Operation.UPDATE in self.operations else ()
        return self.environment.read_by(expressions)

    @cached_property
    def operations(self) -> frozenset[Operation]:
        if self.entry.operations:
            return frozenset(map(Operation, self.entry.operations))
        return frozenset({Operation.UPDATE} if self._reads_old_object else {Operation.CREATE, Operation.UPDATE})

    @cached_property
    def on_change(self) -> Action:
        # Re-creating cannot fix what is wrong with the new object alone.
        inherited = self.spec.on_change if self._reads_old_object else "reject"
        return Action(self.entry.on_change or inherited)

    def check(self, change: Change) -> Iterable[Finding]:
        if change.operation not in self.operations:
            return ()
        try:
            if not self.applies(change) or self.environment.holds(self.expression, change):
                return ()
        except EVALUATION_FAILURES as error:
            return [self.failure(change, self.path, error)]
        action = self.on_change if change.operation is Operation.UPDATE else Action.REJECT
        finding = self.finding(
            change,
            self.path,
            self._message_for(change),
            action=action,
            on_update=Action.REJECT if action is Action.INVALID else None,
            old=value_at(change.old, self.path),
            new=value_at(change.new, self.path),
            provisional=self.may_be_defaulted(change, (self.expression, *self.conditions)),
        )
        return [finding]

    def _message_for(self, change: Change) -> str:
        source = self.entry.message_expression
        if source is None or self._could_reveal(expression := Expression(source)):
            return self.message
        try:
            return as_text(self.environment.evaluate(expression, change)) or self.message
        except EVALUATION_FAILURES:
            return self.message

    def _could_reveal(self, expression: Expression) -> bool:
        paths = expression.reads("object", "oldObject")
        kinds = (self.spec.related[name].kind for name in self.environment.related_read_by(expression))
        return "Secret" in kinds or any(overlaps(pattern, path) for pattern in self._sensitive for path in paths)


class PythonRule(EntryRule[PythonCheck]):
    """Runs a check that is written in Python, under its policy's conditions and overrides."""

    def __init__(self, policy: Policy, check: PythonCheck) -> None:
        super().__init__(policy, check)
        self.path = parse_path(check.path)
        self.operations = frozenset(map(Operation, check.operations))

    def check(self, change: Change) -> Iterable[Finding]:
        if change.operation not in self.operations or (change.context.at_admission and not self.entry.at_admission):
            return ()
        try:
            if self.entry.compares:
                findings = found if (found := list(self.entry.function(change))) and self.applies(change) else []
            else:
                findings = list(self.entry.function(change)) if self.applies(change) else []
            return [self._completed(change, finding) for finding in findings]
        except EVALUATION_FAILURES as error:
            return [self.failure(change, self.path, error)]
        except Exception as error:
            # Only the type is named: the text of an unforeseen error could hold a sensitive value.
            return [self.failure(change, self.path, RuntimeError(f"it raised {type(error).__name__}"))]

    def _completed(self, change: Change, finding: Finding) -> Finding:
        """The function's finding, with what the policy and its overrides say."""
        usual = self.finding(change, finding.path, finding.message)
        return replace(
            finding,
            rule=self.id,
            action=Action(self.entry.on_change) if self.entry.on_change else finding.action,
            severity=usual.severity if finding.is_error else Severity.WARNING,
            hint=finding.hint or usual.hint,
            waivable=usual.waivable,
            provisional=finding.provisional or not self.spec.defaults_complete,
            enforced_by=finding.enforced_by or usual.enforced_by,
            when_ignored=finding.when_ignored or usual.when_ignored,
            upstream=usual.upstream,
            plan_only=usual.plan_only or not self.entry.at_admission,
        )


class Lock(EntryRule[Field]):
    """Refuses the changes of one field that its `rule` forbids."""

    def __init__(self, policy: Policy, field: Field) -> None:
        super().__init__(policy, field)
        self.on_change = Action(field.on_change or policy.spec.on_change)
        self.hint = field.hint or policy.spec.hint
        self.pattern = parse_pattern(field.path)
        self._prefix = fixed_prefix(self.pattern)
        self._comparison = ValueComparison(field.comparisons)
        self._rule = LOCK_RULES[field.rule]

    def check(self, change: Change) -> Iterable[Finding]:
        old, new = change.old, change.new
        if old is None or new is None or old is new or same(value_at(old, self._prefix), value_at(new, self._prefix)):
            return ()
        return [finding for place in changed_places(self.pattern, old, new) for finding in self._judge(change, place)]

    def _judge(self, change: Change, place: Difference) -> list[Finding]:
        if self._comparison.equal(place.old, place.new):
            return []
        try:
            return list(self._findings(change, place)) if self.applies(change) else []
        except EVALUATION_FAILURES as error:
            return [self.failure(change, place.path, error)]

    def _findings(self, change: Change, place: Difference) -> Iterator[Finding]:
        if self.entry.filled and not old_is_stored(change) and self._was_filled(place):
            message = (
                f"cannot be judged: {self.entry.filled.by} filled this in, "
                "and the change is accepted only if it gives that same value"
            )
            hint: str | None = "Compare with the stored object, or plan with --live."
            values = {"old": place.old, "new": place.new}
            yield self.finding(change, place.path, message, severity=Severity.WARNING, hint=hint, **values)
            return
        for breach in self._rule.breaches(ValueChange(place.old, place.new, self._comparison, self.entry.refuse)):
            action, hint = self.on_change, self.hint
            if action is Action.REPLACE and self._comparison.is_malformed(breach.new, beside=breach.old):
                action, hint = Action.REJECT, "Check the new value: it is not of the same type as the old one."
            yield self.finding(
                change,
                place.path + breach.path,
                self.entry.message or self._rule.message.format(verb=self._verb(breach)),
                action=action,
                old=breach.old,
                new=breach.new,
                hint=hint,
                provisional=self._only_unsets(breach) or self.may_be_defaulted(change, self.conditions),
            )

    def _was_filled(self, place: Difference) -> bool:
        if self.entry.filled and self.entry.filled.when == "empty":
            return place.old == "" and place.new is not ABSENT
        return self._comparison.is_absent(place.old)

    def _verb(self, breach: Difference) -> str:
        if self._comparison.is_absent(breach.old):
            return "set"
        return "unset" if self._comparison.is_absent(breach.new) else "changed"

    def _only_unsets(self, breach: Difference) -> bool:
        """Whether an unknown defaulter could undo the change. One written in Go cannot tell empty from absent."""
        leaves = differences(breach.old, breach.new)
        return not self.spec.defaults_complete and all(leaf.new in (ABSENT, "", [], {}) for leaf in leaves)


class AllowedValues:
    """Refuses a value outside the field's enum, so that a typo is never answered with `replace`.

    It does the job of the kind's schema, so nobody is exempt and no waiver applies. As in the API server, a value
    that is already stored may stay.
    """

    def __init__(self, policy: Policy, field: Field) -> None:
        self.id = policy.rule_id(field)
        self.entry = field
        enforced_by = field.enforced_by or policy.spec.enforced_by
        # A schema answers 422, whatever the operator's webhook would.
        self._enforced_by: Enforcer = "webhook422" if enforced_by.startswith("webhook") else enforced_by
        self.pattern = parse_pattern(field.path)
        self._comparison = ValueComparison(field.comparisons)
        allowed = field.enum or ()
        self.message = f"must be one of {', '.join(map(describe, allowed))}"
        self._texts = frozenset(value for value in allowed if isinstance(value, str))
        self._identities = set(map(identity_of, allowed))
        self._keys = set(map(self._comparison.key, allowed))
        self._prefix = fixed_prefix(self.pattern)

    def check(self, change: Change) -> Iterable[Finding]:
        written = ABSENT if change.old is change.new else value_at(change.new, self._prefix)
        if written is ABSENT or (change.old is not None and same(written, value_at(change.old, self._prefix))):
            return ()
        stored = {identity_of(place.value) for place in places(self.pattern, change.old)}
        wrong = (place for place in places(self.pattern, change.new) if not self._is_allowed(place.value))
        return [
            Finding(
                path=place.path,
                rule=self.id,
                message=self.message,
                new=place.value,
                old=value_at(change.old, place.path),
                hint=self._hint(place.value) if number < MOST_SUGGESTIONS else None,
                enforced_by=self._enforced_by,
            )
            for number, place in enumerate(each for each in wrong if identity_of(each.value) not in stored)
        ]

    def _is_allowed(self, value: Json) -> bool:
        if value is ABSENT or identity_of(value) in self._identities:
            return True
        if isinstance(value, list):
            return all(map(self._is_allowed, value))
        return self._comparison.key(value) in self._keys

    def _hint(self, value: Json) -> str | None:
        advice = suggest(value, self._texts) if isinstance(value, str) else ""
        return advice[0].upper() + advice[1:] if advice.endswith("?") else None
