"""A policy's `checks`, as rules."""

from collections.abc import Iterable
from functools import cached_property

from fieldlock.model.findings import Action, Finding
from fieldlock.model.paths import Pattern, overlaps, parse_path
from fieldlock.model.rules import Change, Operation
from fieldlock.model.values import value_at
from fieldlock.policy.entry_rule import EVALUATION_FAILURES, EntryRule
from fieldlock.policy.expressions import Environment, Expression, as_text
from fieldlock.policy.format import Check, Spec


class CelCheck(EntryRule):
    def __init__(
        self, rule_id: str, check: Check, spec: Spec, environment: Environment, sensitive: tuple[Pattern, ...]
    ) -> None:
        super().__init__(rule_id, check, spec, environment)
        self.entry = check
        self.path = parse_path(check.path)
        self.expression = Expression(check.expression)
        self._sensitive = sensitive
        self._message = None if check.message_expression is None else Expression(check.message_expression)

    @cached_property
    def reads_old_object(self) -> bool:
        return any(expression.reads("oldObject") for expression in (self.expression, *self.conditions))

    @cached_property
    def operations(self) -> frozenset[Operation]:
        if self.entry.operations:
            return frozenset(map(Operation, self.entry.operations))
        return frozenset({Operation.UPDATE} if self.reads_old_object else {Operation.CREATE, Operation.UPDATE})

    @cached_property
    def on_change(self) -> Action:
        # Re-creating cannot mend what is wrong with the new object alone.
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
        plain = self.entry.message or f"must satisfy {' '.join(self.entry.expression.split())}"
        if self._message is None or self._could_reveal(self._message):
            return plain
        try:
            return as_text(self.environment.evaluate(self._message, change)) or plain
        except EVALUATION_FAILURES:
            return plain

    def _could_reveal(self, expression: Expression) -> bool:
        paths = expression.reads("object") + expression.reads("oldObject")
        reads_secret = any(
            self.spec.related[name].kind == "Secret" for name in self.environment.related_read_by(expression)
        )
        return reads_secret or any(overlaps(pattern, path) for pattern in self._sensitive for path in paths)
