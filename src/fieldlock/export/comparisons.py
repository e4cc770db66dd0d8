"""A comparison in CEL: each value becomes a key, and two values are equal exactly when their keys are.

What counts as absent becomes null. A map or an ordered list becomes a map of its members' keys, by name or index.
An amount becomes `[amount]`, and an unordered list `[{item: count}]`.
"""

from typing import NamedTuple

from fieldlock.cel.program import compile_expression
from fieldlock.export import limits
from fieldlock.export.logic import FALSE, NULL, TRUE, all_of, any_of, choose, first_of, is_a
from fieldlock.export.tables import read_table
from fieldlock.export.values import EMPTY_LIST, Inexpressible, dyn, literal, quoted
from fieldlock.export.writing import as_text, let
from fieldlock.model.values import Json
from fieldlock.policy.format import ComparisonName

SPACE = r"\t-\r\x1c-\x20\x85\p{Z}"
"""What Python takes for white space, for use between brackets."""


class CelOrdering(NamedTuple):
    """Quantities, durations or versions, read as the policy format reads them. See `orderings.yaml`."""

    reads: str
    amount: str
    is_lower: str
    too_long: str = FALSE


ORDERINGS = {name: CelOrdering(**each) for name, each in read_table("orderings.yaml").items()}

# The server can lower the case of ASCII alone.
_OTHER_CAPITALS = r"[^\P{Lu}A-Z]|[\p{Lt}\x{2160}-\x{216f}\x{24b6}-\x{24cf}\x{1f130}-\x{1f189}]"
_DEEPEST_CONSTANT = 4


class CelComparison:
    """Writes the CEL for the keys of one `compare`. Raises Inexpressible for one that has no such keys."""

    def __init__(self, names: tuple[ComparisonName, ...]) -> None:
        self.names = frozenset(names) - {"exact"}
        self.ordering = next((ORDERINGS[name] for name in names if name in ORDERINGS), None)
        self.ignores_order = not self.names.isdisjoint({"unordered", "set"})
        self.empty_is_absent = "emptyIsAbsent" in self.names
        if self.ignores_order and "quantity" in self.names:
            cause = "the API server has no one spelling for a quantity, which comparing without order needs"
            raise Inexpressible(cause)

    def of(self, value: str, depth: int = limits.DEPTH) -> str:
        """The key of a value. It cannot fail, and is exact, unless `has_no_key(value)`."""
        if depth == 0:
            return self._scalar(value)
        inner, members = f"v{depth}", f"m{depth}"
        keyed = f"{value}.transformMap(k{depth}, {inner}, {self.of(inner, depth - 1)})"
        whole = choose(is_a(value, "map"), self._map(members), self._list(members))
        return choose(is_a(value, "list", "map"), let(members, keyed, whole), self._scalar(value))

    def of_constant(self, value: Json) -> str:
        depth = _depth(value)
        if depth > _DEEPEST_CONSTANT or compile_expression(self.has_no_key("v", depth), ("v",)).evaluate({"v": value}):
            raise Inexpressible("it compares with a value that is too large, or has capitals outside ASCII")
        return let("v", literal(value), self.of("v", depth))

    def has_no_key(self, value: str, depth: int = limits.DEPTH) -> str:
        """Whether the value is too deep or too long for a key, or has capitals that the server cannot lower."""
        nested = TRUE
        if depth:
            too_many = f"size({value}) > {limits.UNORDERED_ITEMS}" if self.ignores_order else FALSE
            deeper = f"{value}.exists(k{depth}, v{depth}, {self.has_no_key(f'v{depth}', depth - 1)})"
            nested = any_of(all_of(is_a(value, "list"), too_many), deeper)
        capitals = f"type({value}) == string && {value}.matches({quoted(_OTHER_CAPITALS)})"
        scalar = any_of(
            self.ordering.too_long.replace("@", value) if self.ordering else FALSE,
            capitals if "ignoreCase" in self.names else FALSE,
        )
        container = is_a(value, "list", "map")
        return all_of(container, nested) if scalar == FALSE else choose(container, nested, scalar)

    def _map(self, members: str) -> str:
        present = dyn(f"{members}.transformMap(k, x, x != null, x)")
        return choose(f"{members}.all(k, x, x == null)" if self.empty_is_absent else FALSE, NULL, present)

    def _list(self, members: str) -> str:
        empty = NULL if self.ignores_order or self.empty_is_absent else EMPTY_LIST
        if not self.ignores_order:
            return choose(f"size({members}) == 0", empty, members)
        count = "1" if "set" in self.names else "size(texts.filter(other, other == text))"
        bag = f"dyn([texts.transformMapEntry(i, text, texts.indexOf(text) == i, {{string(text): {count}}})])"
        texts = f"{members}.transformList(k, x, {as_text('x')})"
        return choose(f"size({members}) == 0", empty, let("texts", texts, bag))

    def _scalar(self, value: str) -> str:
        cases = []
        if self.ordering:
            amount = self.ordering.amount.replace("@", value)
            cases.append((self.ordering.reads.replace("@", value), f"dyn([{amount}])"))
        if self.ignores_order:
            # Items are told apart by their text, which must not round, nor tell 1 from 1.0.
            whole = f"{value} > -9.2e18 && {value} < 9.2e18 && double(int({value})) == {value}"
            cases.append((is_a(value, "double"), choose(whole, f"dyn(int({value}))", f"dyn(['', string({value})])")))
        text = value
        if "ignoreSpaces" in self.names:
            text = f"{text}.findAll({quoted(f'[^{SPACE}]+')}).join('')"
        if "ignoreCase" in self.names:
            text = f"{text}.lowerAscii()"
        if self.empty_is_absent:
            cases.append((f"{value} == ''" if text == value else f"{is_a(value, 'string')} && {text} == ''", NULL))
        if text != value:
            cases.append((is_a(value, "string"), dyn(text)))
        return first_of(cases, value)


def _depth(value: Json) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0
