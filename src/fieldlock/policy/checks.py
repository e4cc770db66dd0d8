"""A policy's `checks`, in CEL or in Python, as rules; and what they share with its locks."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Generic, TypeVar

from msgspec.structs import replace

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.lookup import LookupFailed, NothingToAsk
from fieldlock.model.paths import FieldPath, Pattern, overlaps, parse_path
from fieldlock.model.rules import Change, Operation
from fieldlock.model.values import ABSENT, value_at
from fieldlock.policy.comparisons import NotComparable
from fieldlock.policy.expressions import Expression, as_text
from fieldlock.policy.format import Check, Field
from fieldlock.policy.policy import Policy, PythonCheck

E = TypeVar("E", bound=Field | Check | PythonCheck)

EVALUATION_FAILURES = (CelEvaluationError, NotComparable, LookupFailed, NothingToAsk)


class EntryRule(Generic[E]):
    """A rule made from one entry of a policy: who it applies to, and what happens when it cannot be evaluated."""

    def __init__(self, policy: Policy, entry: E) -> None:
        self.id = policy.rule_id(entry)
        self.entry = entry
        self.spec = spec = policy.spec
        self.environment = policy.environment
        self.conditions = self.environment.expressions(spec.when, entry.when)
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
            "enforced_by": self.spec.enforced_by,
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
    def __init__(self, policy: Policy, check: Check, sensitive: tuple[Pattern, ...]) -> None:
        super().__init__(policy, check)
        self.path = parse_path(check.path)
        self.expression = self.environment.expression(check.expression)
        self.message = check.message or f"must satisfy {' '.join(check.expression.split())}"
        self._sensitive = sensitive

    @cached_property
    def reads_old_object(self) -> bool:
        return any(expression.reads("oldObject") for expression in (self.expression, *self.conditions))

    @property
    def watched(self) -> list[FieldPath]:
        """The paths whose update can change its answer."""
        expressions = (self.expression, *self.conditions) if Operation.UPDATE in self.operations else ()
        paths = [path for expression in expressions for path in expression.reads("object")]
        reads_related = any(expression.reads("related") for expression in expressions)
        return paths + self.environment.read_to_find_related() if reads_related else paths

    @cached_property
    def operations(self) -> frozenset[Operation]:
        if self.entry.operations:
            return frozenset(map(Operation, self.entry.operations))
        return frozenset({Operation.UPDATE} if self.reads_old_object else {Operation.CREATE, Operation.UPDATE})

    @cached_property
    def on_change(self) -> Action:
        # Re-creating cannot fix what is wrong with the new object alone.
        inherited = self.spec.on_change if self.reads_old_object else "reject"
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
        if source is None or self._could_reveal(expression := self.environment.expression(source)):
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
    def __init__(self, policy: Policy, check: PythonCheck) -> None:
        super().__init__(policy, check)
        self.path = parse_path(check.path)
        self.operations = frozenset(map(Operation, check.operations))

    def check(self, change: Change) -> Iterable[Finding]:
        if change.operation not in self.operations or (change.context.at_admission and not self.entry.at_admission):
            return ()
        try:
            findings = self.entry.function(change) if self.applies(change) else ()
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
            enforced_by=usual.enforced_by,
        )
