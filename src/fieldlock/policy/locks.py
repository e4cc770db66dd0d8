"""A policy's `fields`, as rules."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from fieldlock.model.errors import MOST_SUGGESTIONS, suggest
from fieldlock.model.findings import Action, Enforcer, Finding, Severity
from fieldlock.model.paths import fixed_prefix, parse_pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, Difference, Json, describe, differences, identity_of, same, value_at
from fieldlock.policy.comparisons import Comparison
from fieldlock.policy.entry_rule import EVALUATION_FAILURES, EntryRule
from fieldlock.policy.expressions import Environment, old_is_stored
from fieldlock.policy.format import Field, Spec
from fieldlock.policy.places import changed_places, places
from fieldlock.policy.transitions import SHARED_RULES, Step


class Lock(EntryRule):
    """Refuses the changes of one field that its shared rule forbids."""

    def __init__(self, rule_id: str, field: Field, spec: Spec, environment: Environment) -> None:
        super().__init__(rule_id, field, spec, environment)
        self.field = field
        self.pattern = parse_pattern(field.path)
        self._prefix = fixed_prefix(self.pattern)
        self._comparison = Comparison(field.comparisons)
        self._shared = SHARED_RULES[field.rule]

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
        if self.field.filled and not old_is_stored(change) and self._was_filled(place):
            message = (
                f"cannot be judged: {self.field.filled.by} filled this in, "
                "and the change is accepted only if it gives that same value"
            )
            hint: str | None = "Compare with the stored object, or plan with --live."
            yield self.finding(
                change, place.path, message, severity=Severity.WARNING, old=place.old, new=place.new, hint=hint
            )
            return
        for breach in self._shared.breaches(Step(place.old, place.new, self._comparison, self.field.refuse)):
            action, hint = self.on_change, self.field.hint or self.spec.hint
            if action is Action.REPLACE and self._comparison.is_malformed(breach.new, beside=breach.old):
                action, hint = Action.REJECT, "Check the new value: it is not of the same sort as the old one."
            yield self.finding(
                change,
                place.path + breach.path,
                self.field.message or self._shared.message.format(verb=self._verb(breach)),
                action=action,
                old=breach.old,
                new=breach.new,
                hint=hint,
                provisional=self._rests_on_an_unset(breach) or self.may_be_defaulted(change, self.conditions),
            )

    def _was_filled(self, place: Difference) -> bool:
        if self.field.filled and self.field.filled.when == "empty":
            return place.old == "" and place.new is not ABSENT
        return self._comparison.is_absent(place.old)

    def _verb(self, breach: Difference) -> str:
        if self._comparison.is_absent(breach.old):
            return "set"
        return "unset" if self._comparison.is_absent(breach.new) else "changed"

    def _rests_on_an_unset(self, breach: Difference) -> bool:
        if self.spec.defaults_complete:
            return False
        return all(_is_blank(leaf.new) for leaf in differences(breach.old, breach.new))


def _is_blank(value: Json) -> bool:
    """What a defaulter written in Go cannot tell from absent."""
    return value is ABSENT or value in ("", [], {})


class AllowedValues:
    """Refuses a value outside the field's enum, so that a typo is never answered with `replace`.

    It stands for the kind's schema, so nobody is exempt and no waiver applies. As in the API server, a value that
    is already stored may stay.
    """

    def __init__(self, rule_id: str, field: Field, enforced_by: Enforcer = "fieldlock") -> None:
        self.id = rule_id
        # A schema answers 422, whatever the operator's webhook would.
        self._enforced_by: Enforcer = "webhook422" if enforced_by == "webhook403" else enforced_by
        self.pattern = parse_pattern(field.path)
        self.allowed = field.enum or ()
        self._comparison = Comparison(field.comparisons)
        self._plain = frozenset(value for value in self.allowed if isinstance(value, str))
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
                message=self._message,
                new=place.value,
                old=value_at(change.old, place.path),
                hint=self._hint(place.value) if number < MOST_SUGGESTIONS else None,
                enforced_by=self._enforced_by,
            )
            for number, place in enumerate(each for each in wrong if identity_of(each.value) not in stored)
        ]

    @cached_property
    def _identities(self) -> set[object]:
        return set(map(identity_of, self.allowed))

    @cached_property
    def _keys(self) -> set[object]:
        return set(map(self._comparison.key, self.allowed))

    @cached_property
    def _message(self) -> str:
        return f"must be one of {', '.join(map(describe, self.allowed))}"

    def _is_allowed(self, value: Json) -> bool:
        if value is ABSENT or identity_of(value) in self._identities:
            return True
        if isinstance(value, list):
            return all(map(self._is_allowed, value))
        return self._comparison.key(value) in self._keys

    def _hint(self, value: Json) -> str | None:
        advice = suggest(value, self._plain) if isinstance(value, str) else ""
        return advice[0].upper() + advice[1:] if advice.endswith("?") else None
