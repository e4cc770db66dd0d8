"""When two values count as the same, and which is lower."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, Json, identity_of, value_at
from fieldlock.policy.format import ComparisonName

ORDERED: frozenset[ComparisonName] = frozenset({"quantity", "duration", "semver"})


class NotComparable(Exception):
    """The values are not of a sort that the rule can judge."""


def _parser(name: ComparisonName) -> Callable[[Json], Any]:
    # Imported here because most policies need none of them, and `fractions` is slow to load.
    if name == "quantity":
        from fieldlock.model.quantity import parse_quantity

        return parse_quantity
    if name == "duration":
        from fieldlock.model.duration import parse_duration

        return parse_duration
    from fieldlock.model.semver import parse_version

    return parse_version


class Comparison:
    """One or more ways of comparing, applied at every depth of a value."""

    def __init__(self, names: tuple[ComparisonName, ...]) -> None:
        self._names = frozenset(names)
        self._scale = next((name for name in names if name in ORDERED), None)
        self.ignores_order = not self._names.isdisjoint({"unordered", "set"})

    def key(self, value: Json) -> object:
        """Something hashable that is equal exactly for equal values, and ABSENT for one that counts as absent."""
        if value is ABSENT or value is None:
            return ABSENT
        if isinstance(value, dict):
            keys = ((name, self.key(member)) for name, member in value.items())
            members = frozenset((name, key) for name, key in keys if key is not ABSENT)
            return ABSENT if not members and "emptyIsAbsent" in self._names else ("map", members)
        if isinstance(value, list):
            if not value and (self.ignores_order or "emptyIsAbsent" in self._names):
                return ABSENT
            return ("list", frozenset(self.bag(value).items()) if self.ignores_order else tuple(map(self.key, value)))
        return self._scalar_key(value)

    def _scalar_key(self, value: Json) -> object:
        if self._scale and (amount := _parser(self._scale)(value)) is not None:
            return ("amount", amount)
        if not isinstance(value, str):
            return identity_of(value)
        if "ignoreSpaces" in self._names:
            value = "".join(value.split())
        if "ignoreCase" in self._names:
            value = value.lower()
        return ABSENT if not value and "emptyIsAbsent" in self._names else value

    def bag(self, items: list[Json]) -> Counter[object]:
        keys = map(self.key, items)
        return Counter(set(keys) if "set" in self._names else keys)

    def equal(self, left: Json, right: Json) -> bool:
        return self.key(left) == self.key(right)

    def is_absent(self, value: Json) -> bool:
        return self.key(value) is ABSENT

    def differences(self, old: Json, new: Json, path: FieldPath = ()) -> Iterator[Difference]:
        """The deepest places at which the values differ."""
        if self.equal(old, new):
            return
        if isinstance(old, dict) and isinstance(new, dict):
            for name in {**old, **new}:
                yield from self.differences(value_at(old, (name,)), value_at(new, (name,)), (*path, name))
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and not self.ignores_order:
            for index, items in enumerate(zip(old, new, strict=True)):
                yield from self.differences(items[0], items[1], (*path, index))
        else:
            yield Difference(path, old, new)

    def is_lower(self, value: Json, than: Json) -> bool:
        amount, other = self._amount(value), self._amount(than)
        if amount is not None and other is not None:
            return bool(amount < other)
        # Text that is no version sorts below every version.
        if self._scale == "semver" and (amount is not None or other is not None):
            return amount is None
        raise NotComparable(f"the {'new' if amount is None else 'old'} value is not a {self._scale or 'number'}")

    def is_malformed(self, value: Json, beside: Json) -> bool:
        """Whether a value that takes the place of a good one is a slip: `4GB` for `4Gi`, or `[ip]` for `ip`."""
        if self.is_absent(value) or self.is_absent(beside):
            return False
        if any(isinstance(value, sort) != isinstance(beside, sort) for sort in (dict, list)):
            return True
        return self._scale is not None and self._amount(value) is None and self._amount(beside) is not None

    def _amount(self, value: Json) -> Any:
        if self._scale:
            return _parser(self._scale)(value)
        return value if isinstance(value, int | float) and not isinstance(value, bool) else None
