"""What an expression costs, in the API server's units.

Nothing here may cost more than it does in a CRD's rule, or a rule that the server evaluates would be stopped.
So only what is sure to run is counted, and a function that is quicker here than there is charged for what it does here.
"""

from collections.abc import Callable
from typing import Final

from fieldlock.cel.errors import CelLimitError
from fieldlock.cel.syntax import Call, ListOf, Literal, MapOf, Name, Node, Select, children, dotted_name
from fieldlock.cel.values import Value
from fieldlock.model.cpu_limit import check_cpu_limit

COST_LIMIT: Final = 1_000_000
"""The API server's limit for one expression."""
METER: Final = "#meter"
"""Where a scope keeps its Meter."""
SIZED: Final = (str, list, dict)

_SECONDS_A_UNIT = 3e-7
CHARACTERS_A_UNIT = 10
_NEW_LIST, _NEW_MAP = 10, 30
# What a loop's own bookkeeping costs for each item.
_BOOKKEEPING = {"all": 3, "exists": 4}
_OPERATORS = frozenset({"_-_", "_*_", "_/_", "_%_", "!_", "size"})
# Only the first operand of these is sure to be evaluated, or to be counted by the server.
_FIRST_ONLY = frozenset({"_&&_", "_||_", "_?_:_", "or", "orValue", "_[_]", "_[?_]"})


class Meter:
    """What is left of the limit in one evaluation."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = COST_LIMIT

    def charge(self, cost: int) -> None:
        """Before the work is done. Raises CelLimitError."""
        self.left -= cost
        if self.left < 0:
            raise CelLimitError(f"the expression passed the cost limit of {COST_LIMIT:,}")
        check_cpu_limit(cost * _SECONDS_A_UNIT)


def cost_of_turn(loop: str, bodies: tuple[Node, ...], variables: frozenset[str]) -> int:
    """For each item of a loop. Of a test and a transformation, only the test is sure to run."""
    body = _least_cost(bodies[0], variables)
    # The server makes a list of each new item, and does that beforehand for a constant.
    makes_list = loop in ("map", "transformList") and len(bodies) == 1 and body > 0
    return max(1, body + (_NEW_LIST + 1 if makes_list else _BOOKKEEPING.get(loop, 0)))


def _least_cost(node: Node, variables: frozenset[str]) -> int:
    """Without the turns of its loops and the sizes of its arguments, which are charged as they come."""
    if isinstance(node, Name | Select) and (dotted := dotted_name(node)):
        return dotted.count(".") + 1 if dotted.partition(".")[0] in variables else 0
    parts = list(children(node))
    if isinstance(node, Call):
        if node.function == "has" and node.target is None:
            return max(0, _least_cost(parts[0], variables) - 1)
        # A method whose first argument is a name may be a macro, whose other arguments need not run.
        if node.function in _FIRST_ONLY or (node.target is not None and len(parts) > 2 and isinstance(parts[1], Name)):
            return _least_cost(parts[0], variables)
    cost = sum(_least_cost(part, variables) for part in parts)
    if not cost or isinstance(node, Literal | Select):
        return cost  # The server works out constants beforehand.
    if isinstance(node, ListOf | MapOf):
        return cost + (_NEW_LIST if isinstance(node, ListOf) else _NEW_MAP)
    return cost + (isinstance(node, Call) and node.function in _OPERATORS)


def cost_of_equality(left: Value, right: Value) -> int:
    return min(len(left), len(right)) // CHARACTERS_A_UNIT if isinstance(right, SIZED) else 0


def _reading(subject: Value, *_: Value) -> int:
    return len(subject) // CHARACTERS_A_UNIT if isinstance(subject, (str, bytes)) else 0


def _each_item(subject: Value, *_: Value) -> int:
    """The server counts a string by its length, even as an item, so a short one is free."""
    if not isinstance(subject, list):
        return _reading(subject)
    return sum(map(_reading, subject)) if subject and isinstance(subject[0], str | bytes) else len(subject)


def _concatenation(left: Value, right: Value) -> int:
    return len(left) // CHARACTERS_A_UNIT + _reading(right) if type(left) is str else 0


def _membership(wanted: Value, items: Value) -> int:
    if not isinstance(items, list):
        return 0
    return len(items) // CHARACTERS_A_UNIT if type(wanted) is str else len(items)


def _sets(one: Value, other: Value) -> int:
    """Strings are looked up by their hash, and anything else is compared with each item."""
    if not (isinstance(one, list) and isinstance(other, list) and one and other):
        return 0
    return max(len(one), len(other), len(one) * sum(not isinstance(item, str) for item in other))


def _search(text: Value, pattern: Value, *_: Value) -> int:
    return _reading(text) * (len(pattern) // 4 or len(pattern[:1])) if isinstance(pattern, str) else 0


_READS_TEXT = ("lowerAscii", "upperAscii", "trim", "substring", "replace", "split", "format", "strings.quote")
_PARSES_TEXT = ("url", "quantity", "isQuantity", "isIP", "cidr", "isCIDR", "semver", "isSemver")

SIZE_COSTS: Final[dict[str, Callable[..., int]]] = {
    **dict.fromkeys((*_READS_TEXT, *_PARSES_TEXT), _reading),
    **dict.fromkeys(("isSorted", "sum", "min", "max", "indexOf", "lastIndexOf"), _each_item),
    **dict.fromkeys(("matches", "find", "findAll"), _search),
    **dict.fromkeys(("sets.contains", "sets.intersects", "sets.equivalent"), _sets),
    **dict.fromkeys(("sort", "distinct", "flatten"), lambda items, *_: len(items) if isinstance(items, list) else 0),
    "contains": lambda text, part: _reading(text) if part else 0,
    "join": lambda parts, *_: sum(map(_reading, parts)) if isinstance(parts, list) else 0,
    "lists.range": lambda count: max(count, 0) if type(count) is int else 0,
    "_+_": _concatenation,
    "@in": _membership,
}
"""By function, the cost that depends on its arguments, which may be of any type."""
