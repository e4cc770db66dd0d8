"""A lock's `compare` and `rule`: when two values count as the same, and which changes of a value are refused."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from msgspec import UNSET

from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.ordered import parse_duration, parse_quantity, parse_version
from fieldlock.model.values import ABSENT, Difference, Json, differences, identity_of, value_at
from fieldlock.policy.format import ComparisonName, RuleName, Transition

ORDERED: dict[ComparisonName, Callable[[Json], Any]] = {
    "quantity": parse_quantity,
    "duration": parse_duration,
    "semver": parse_version,
}
"""The comparisons that give values an order, each with its parser."""

_ONCE_TRUE = Transition(from_=True)


class NotComparable(Exception):
    """The values are not of a type that the rule can judge."""


class ValueComparison:
    """One or more ways of comparing, applied at every depth of a value."""

    def __init__(self, names: tuple[ComparisonName, ...]) -> None:
        self._names = frozenset((*names, "emptyIsAbsent") if "zeroIsAbsent" in names else names)
        self._ordering = next((name for name in names if name in ORDERED), None)
        self.ignores_order = not self._names.isdisjoint({"unordered", "set"})

    def key(self, value: Json) -> object:
        """Something hashable that is equal exactly for equal values, and ABSENT for one that counts as absent."""
        if value is ABSENT or value is None:
            return ABSENT
        if isinstance(value, dict):
            check_cpu_limit()
            keys = ((name, self.key(member)) for name, member in value.items())
            members = frozenset((name, key) for name, key in keys if key is not ABSENT)
            return ABSENT if not members and "emptyIsAbsent" in self._names else ("map", members)
        if isinstance(value, list):
            check_cpu_limit()
            if not value and (self.ignores_order or "emptyIsAbsent" in self._names):
                return ABSENT
            return (
                "list",
                frozenset(self.counts(value).items()) if self.ignores_order else tuple(map(self.key, value)),
            )
        return self._scalar_key(value)

    def _scalar_key(self, value: Json) -> object:
        if "zeroIsAbsent" in self._names and value == 0:
            return ABSENT
        if self._ordering and (amount := ORDERED[self._ordering](value)) is not None:
            return ("amount", amount)
        if not isinstance(value, str):
            return identity_of(value)
        if "ignoreSpaces" in self._names:
            value = "".join(value.split())
        if "ignoreCase" in self._names:
            value = value.lower()
        return ABSENT if not value and "emptyIsAbsent" in self._names else value

    def counts(self, items: list[Json]) -> Counter[object]:
        keys = map(self.key, items)
        return Counter(set(keys) if "set" in self._names else keys)

    def equal(self, left: Json, right: Json) -> bool:
        return self.key(left) == self.key(right)

    def is_absent(self, value: Json) -> bool:
        return self.key(value) is ABSENT

    def is_lower(self, value: Json, than: Json) -> bool:
        amount, other = self._amount(value), self._amount(than)
        if amount is not None and other is not None:
            return bool(amount < other)
        # Text that is no version sorts below every version.
        if self._ordering == "semver" and (amount is not None or other is not None):
            return amount is None
        raise NotComparable(f"the {'new' if amount is None else 'old'} value is not a {self._ordering or 'number'}")

    def is_malformed(self, value: Json, beside: Json) -> bool:
        """Whether a value that takes the place of a good one is a typo: `4GB` for `4Gi`, or `[ip]` for `ip`."""
        if self.is_absent(value) or self.is_absent(beside):
            return False
        if any(isinstance(value, container) != isinstance(beside, container) for container in (dict, list)):
            return True
        return self._ordering is not None and self._amount(value) is None and self._amount(beside) is not None

    def _amount(self, value: Json) -> Any:
        if self._ordering:
            return ORDERED[self._ordering](value)
        return value if isinstance(value, int | float) and not isinstance(value, bool) else None


class ValueChange(NamedTuple):
    """A value before and after. The two are known to differ."""

    old: Json
    new: Json
    comparison: ValueComparison
    refuse: Transition | None = None

    @property
    def sets(self) -> bool:
        return self.comparison.is_absent(self.old)

    @property
    def unsets(self) -> bool:
        return self.comparison.is_absent(self.new)

    def leaves(self) -> Iterable[Difference]:
        return differences(self.old, self.new, equal=self.comparison.equal, ordered=not self.comparison.ignores_order)

    def whole(self) -> Iterable[Difference]:
        return [Difference((), self.old, self.new)]


def _one_way(change: ValueChange) -> Iterable[Difference]:
    refused = change.refuse or _ONCE_TRUE
    ends = ((refused.from_, change.old), (refused.to, change.new))
    return change.whole() if all(end is UNSET or change.comparison.equal(end, value) for end, value in ends) else ()


def _no_decrease(change: ValueChange) -> Iterable[Difference]:
    # An unset is refused, or any decrease could be made in two steps.
    if change.sets or change.unsets:
        return change.whole() if change.unsets else ()
    if isinstance(change.old, dict) and isinstance(change.new, dict):
        return [
            Difference((*leaf.path, *lower.path), lower.old, lower.new)
            for leaf in change.leaves()
            for lower in _no_decrease(change._replace(old=leaf.old, new=leaf.new))
        ]
    return change.whole() if change.comparison.is_lower(change.new, than=change.old) else ()


def _append_only(change: ValueChange) -> Iterable[Difference]:
    if change.sets or (change.unsets and change.old in ([], {})):
        return ()
    if change.unsets:
        return change.whole()
    if isinstance(change.old, dict) and isinstance(change.new, dict):
        return [leaf for leaf in change.leaves() if value_at(change.old, leaf.path[:1]) is not ABSENT]
    if not (isinstance(change.old, list) and isinstance(change.new, list)):
        raise NotComparable("the values are not both lists or both maps")
    if change.comparison.ignores_order:
        kept = change.comparison.counts(change.old) <= change.comparison.counts(change.new)
    else:
        kept = change.comparison.equal(change.old, change.new[: len(change.old)])
    return () if kept else change.whole()


class LockRule(NamedTuple):
    """What one value of `rule` means."""

    breaches: Callable[[ValueChange], Iterable[Difference]]
    message: str
    """`{verb}` is one of: set, unset, changed."""
    summary: str
    """For `explain`."""


LOCK_RULES: dict[RuleName, LockRule] = {
    "immutable": LockRule(ValueChange.leaves, "cannot be {verb} after creation", "cannot be changed, set or unset"),
    "setOnce": LockRule(
        lambda change: () if change.sets else change.leaves(),
        "cannot be {verb} once it has a value",
        "can be set, and is then locked",
    ),
    "noRemove": LockRule(
        lambda change: change.whole() if change.unsets else (),
        "cannot be removed once it is there",
        "cannot be removed",
    ),
    "unsetOnly": LockRule(
        lambda change: () if change.unsets else change.leaves(),
        "cannot be {verb}; it can only be kept or removed",
        "can only be kept or removed",
    ),
    "fixedIfBoth": LockRule(
        lambda change: () if change.sets or change.unsets else change.leaves(),
        "cannot be changed from one value to another",
        "cannot be changed from one value to another",
    ),
    "oneWay": LockRule(_one_way, "cannot be changed in this direction", "changes in one direction only"),
    "noDecrease": LockRule(_no_decrease, "cannot be lowered or removed", "cannot be lowered or removed"),
    "appendOnly": LockRule(_append_only, "can only be added to", "can only be added to"),
    "mutable": LockRule(lambda change: (), "", "can be changed"),
}
