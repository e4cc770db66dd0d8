"""A policy's checks that have `each`, as rules."""

from collections.abc import Iterable, Sequence

from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.paths import FieldPath, Pattern, fixed_prefix, parse_pattern
from fieldlock.model.rules import Change, Operation
from fieldlock.model.values import ABSENT, same, value_at
from fieldlock.policy.expressions import RULE_VARIABLES, Expression, old_is_stored
from fieldlock.policy.format import Check
from fieldlock.policy.places import Place, places, spec_key_of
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
        self.prefix = fixed_prefix(self.pattern)

    @property
    def watched(self) -> list[Pattern]:
        """The paths whose update can change its answer."""
        if Operation.UPDATE not in self.operations:
            return []
        read = self.environment.read_by((self.expression, *self.conditions))
        return [self.pattern, *read, *((*self.pattern[:-1], *path) for path in self.expression.reads("parent"))]

    def check(self, change: Change) -> Iterable[Finding]:
        """`ValueChecks` calls this only for a change of one of its operations."""
        found = places(self.pattern, change.subject)
        return [finding for place in found if place.value is not ABSENT and (finding := self._judge(change, place))]

    def _judge(self, change: Change, place: Place) -> Finding | None:
        try:
            if self._holds(change, place.path):
                return None
            was_there = same(value_at(change.old, place.path), place.value)
            if was_there and self._old_manifest_fails(change, place.path):
                message = f"{self.message} (the old manifest breaks this too, so it may not be what was applied)"
                return self.finding(change, place.path, message, severity=Severity.WARNING, new=place.value)
        except EVALUATION_FAILURES as error:
            return self.failure(change, place.path, error)
        # In a list, the old value at the same index may be another item's.
        is_comparable = self.pattern == self.prefix and not isinstance(place.value, dict | list)
        old = value_at(change.old, place.path) if is_comparable and not was_there else ABSENT
        provisional = not self.spec.defaults_complete
        return self.finding(change, place.path, self.message, old=old, new=place.value, provisional=provisional)

    def _holds(self, change: Change, path: FieldPath) -> bool:
        parent = value_at(change.subject, path[:-1])
        value = value_at(parent, path[-1:])
        return not self.applies(change) or self.environment.holds(self.expression, change, self=value, parent=parent)

    def _old_manifest_fails(self, change: Change, path: FieldPath) -> bool:
        """Then it could not have been created as it stands: it has a placeholder, or another release took it."""
        if change.new is None or Operation.CREATE not in self.operations or old_is_stored(change):
            return False
        return not self._holds(Change(None, change.old, change.context), path)


class ValueChecks:
    """A policy's value checks as one rule, which runs only those whose part of the object is there."""

    def __init__(self, checks: Sequence[ValueCheck]) -> None:
        self._checks = {
            operation: [(spec_key_of(check.pattern), check) for check in checks if operation in check.operations]
            for operation in Operation
        }

    def check(self, change: Change) -> Iterable[Finding]:
        if change.old is change.new:
            return ()
        subject = change.subject
        spec = subject.get("spec")
        keys = spec if type(spec) is dict else ()
        return [
            finding
            for key, check in self._checks[change.operation]
            if (key in keys or key is None) and value_at(subject, check.prefix) is not ABSENT
            for finding in check.check(change)
        ]
