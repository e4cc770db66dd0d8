"""A policy's `fields`, as rules."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.json import encode

from fieldlock.model.errors import MOST_SUGGESTIONS, suggest
from fieldlock.model.findings import Action, Enforcer, Finding, Severity
from fieldlock.model.paths import fixed_prefix, parse_pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import (
    ABSENT,
    Difference,
    Json,
    JsonObject,
    describe,
    differences,
    identity_of,
    same,
    value_at,
)
from fieldlock.policy.checks import EVALUATION_FAILURES, EntryRule
from fieldlock.policy.comparisons import LOCK_RULES, ValueChange, ValueComparison
from fieldlock.policy.expressions import old_is_stored
from fieldlock.policy.format import Field
from fieldlock.policy.places import changed_places, places
from fieldlock.policy.policy import Policy


class Lock(EntryRule[Field]):
    """Refuses the changes of one field that its `rule` forbids."""

    def __init__(self, policy: Policy, field: Field) -> None:
        super().__init__(policy, field)
        self.on_change = Action(field.on_change or policy.spec.on_change)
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
            yield self.finding(
                change, place.path, message, severity=Severity.WARNING, old=place.old, new=place.new, hint=hint
            )
            return
        for breach in self._rule.breaches(ValueChange(place.old, place.new, self._comparison, self.entry.refuse)):
            action, hint = self.on_change, self.entry.hint or self.spec.hint
            if action is Action.REPLACE and self._comparison.is_malformed(breach.new, beside=breach.old):
                action, hint = Action.REJECT, "Check the new value: it is not of the same sort as the old one."
            yield self.finding(
                change,
                place.path + breach.path,
                self.entry.message or self._rule.message.format(verb=self._verb(breach)),
                action=action,
                old=breach.old,
                new=breach.new,
                hint=hint,
                provisional=self._rests_on_an_unset(breach) or self.may_be_defaulted(change, self.conditions),
            )

    def _was_filled(self, place: Difference) -> bool:
        if self.entry.filled and self.entry.filled.when == "empty":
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

    def __init__(self, policy: Policy, field: Field) -> None:
        self.id = policy.rule_id(field)
        self.entry = field
        enforced_by = policy.spec.enforced_by
        # A schema answers 422, whatever the operator's webhook would.
        self._enforced_by: Enforcer = "webhook422" if enforced_by == "webhook403" else enforced_by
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


class FieldRules:
    """A policy's locks and enums as one rule, which runs only those whose part of the object has changed."""

    def __init__(self, rules: Sequence[Lock | AllowedValues]) -> None:
        self._rules = rules
        self._always: list[int] = []
        self._below: dict[str, dict[str, list[int]]] = {}
        for number, rule in enumerate(rules):
            match fixed_prefix(rule.pattern):
                case (str(root), str(key), *_):
                    self._below.setdefault(root, {}).setdefault(key, []).append(number)
                case _:
                    self._always.append(number)

    def check(self, change: Change) -> Iterable[Finding]:
        old, new = change.old, change.new
        rules = self._rules if old is None or new is None else [self._rules[n] for n in self._touched(old, new)]
        return [finding for rule in rules for finding in rule.check(change)]

    def _touched(self, old: JsonObject, new: JsonObject) -> list[int]:
        touched = list(self._always)
        for root, by_key in self._below.items():
            before, after = old.get(root), new.get(root)
            if before is after:
                continue
            if type(before) is not dict or type(after) is not dict:
                return list(range(len(self._rules)))
            for key, numbers in by_key.items():
                was, now = before.get(key), after.get(key)
                if was is not now and (was != now or (type(was) is not str and not _written_alike(was, now))):
                    touched += numbers
        return sorted(touched)


def _written_alike(left: Json, right: Json) -> bool:
    """Python takes true for 1, and JSON does not. This is much quicker than walking both values."""
    try:
        return encode(left) == encode(right)
    except (TypeError, ValueError):
        return False
