"""A policy's checks that have `each`, as rules."""

from collections.abc import Iterable

from fieldlock.model.findings import Action, Finding
from fieldlock.model.paths import Pattern, fixed_prefix, parse_pattern
from fieldlock.model.rules import Change, Operation
from fieldlock.model.values import ABSENT, value_at
from fieldlock.policy.expressions import RULE_VARIABLES, Expression
from fieldlock.policy.format import Check
from fieldlock.policy.places import Place, places
from fieldlock.policy.policy import Policy
from fieldlock.policy.rules import EVALUATION_FAILURES, EntryRule

VALUE_VARIABLES = (*RULE_VARIABLES, "self", "parent")


class ValueCheck(EntryRule[Check]):
    """Tests every value at a path, as a CRD's rule does. Its CEL is not even compiled while there is none."""

    on_change = Action.REJECT

    def __init__(self, policy: Policy, check: Check) -> None:
        super().__init__(policy, check)
        self.pattern = parse_pattern(check.path)
        self.expression = Expression(check.each, VALUE_VARIABLES)
        self.message = check.message or f"must satisfy {' '.join(check.each.split())}"
        self.operations = frozenset(map(Operation, check.operations or ("create", "update")))
        self._prefix = fixed_prefix(self.pattern)

    @property
    def watched(self) -> list[Pattern]:
        """The paths whose update can change its answer."""
        if Operation.UPDATE not in self.operations:
            return []
        read = (path for expression in (self.expression, *self.conditions) for path in expression.reads("object"))
        return [self.pattern, *read, *((*self.pattern[:-1], *path) for path in self.expression.reads("parent"))]

    def check(self, change: Change) -> Iterable[Finding]:
        subject = change.subject
        if change.old is change.new or value_at(subject, self._prefix) is ABSENT:
            return ()
        if change.operation not in self.operations:
            return ()
        present = (place for place in places(self.pattern, subject) if place.value not in (ABSENT, None))
        return [finding for place in present if (finding := self._judge(change, place))]

    def _judge(self, change: Change, place: Place) -> Finding | None:
        variables = {"self": place.value, "parent": value_at(change.subject, place.path[:-1])}
        try:
            if not self.applies(change) or self.environment.holds(self.expression, change, **variables):
                return None
        except EVALUATION_FAILURES as error:
            return self.failure(change, place.path, error)
        # In a list, the old value at the same index may be another item's.
        is_comparable = self.pattern == self._prefix and not isinstance(place.value, dict | list)
        old = value_at(change.old, place.path) if is_comparable else ABSENT
        provisional = not self.spec.defaults_complete
        return self.finding(change, place.path, self.message, old=old, new=place.value, provisional=provisional)
