"""What every compiled entry of a policy shares: who it applies to, and what happens when it cannot be evaluated."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.lookup import LookupFailed, NothingToAsk
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change, Operation
from fieldlock.model.values import ABSENT, value_at
from fieldlock.policy.comparisons import NotComparable
from fieldlock.policy.expressions import Environment, Expression
from fieldlock.policy.format import RuleEntry, Spec

EVALUATION_FAILURES = (CelEvaluationError, NotComparable, LookupFailed, NothingToAsk)


class EntryRule:
    def __init__(self, rule_id: str, entry: RuleEntry, spec: Spec, environment: Environment) -> None:
        self.id = rule_id
        self.spec = spec
        self.environment = environment
        self.conditions = tuple(Expression(source) for source in (spec.when, entry.when) if source is not None)
        self._entry = entry
        self._exempt_users = frozenset(spec.exempt.users + entry.exempt.users)
        self._exempt_groups = frozenset(spec.exempt.groups + entry.exempt.groups)

    def applies(self, change: Change) -> bool:
        user = change.context.user
        if user.name in self._exempt_users or not self._exempt_groups.isdisjoint(user.groups):
            return False
        return not self.conditions or all(self.environment.holds(condition, change) for condition in self.conditions)

    @cached_property
    def on_change(self) -> Action:
        return Action(self._entry.on_change or self.spec.on_change)

    def finding(self, change: Change, path: FieldPath, message: str, **details: Any) -> Finding:
        usual: dict[str, Any] = {
            "severity": Severity(self._entry.severity),
            "hint": self._entry.hint,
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
        paths = (path for expression in expressions for path in expression.reads("object"))
        return any(
            value is ABSENT or isinstance(value, dict | list) for value in (value_at(change.new, p) for p in paths)
        )
