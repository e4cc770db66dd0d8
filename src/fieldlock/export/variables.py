"""The `variables` of one admission policy."""

import re
from collections.abc import Iterable
from itertools import chain, count

from fieldlock.export.logic import FALSE, NULL, TRUE, choose, is_a
from fieldlock.export.values import EMPTY_LIST, EMPTY_MAP, Inexpressible
from fieldlock.export.writing import member_or_null, read
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject

_REFERENCE = re.compile(r"\bvariables\.(\w+)")
# The server's parser gives up at 100,000 characters.
_LONGEST_EXPRESSION = 90_000


class PolicyVariables:
    """An admission policy's variables. The server works each out on first use, and at most once."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()

    def define(self, hint: str, expression: str) -> str:
        """How to refer to the expression. Equal ones share a variable."""
        if expression in (TRUE, FALSE, NULL, EMPTY_LIST, EMPTY_MAP) or _REFERENCE.fullmatch(expression):
            return expression
        if len(expression) > _LONGEST_EXPRESSION:
            raise Inexpressible("its CEL would be longer than the API server accepts")
        if expression not in self._names:
            stem = "_".join(re.findall(r"[A-Za-z0-9]+", hint))[:60].rstrip("_")
            names = chain([stem], (f"{stem}_{number}" for number in count(2)))
            self._names[expression] = name = next(name for name in names if name not in self._taken)
            self._taken.add(name)
        return f"variables.{self._names[expression]}"

    def read(self, obj: str, path: FieldPath) -> str:
        """As `read`, for an object in a variable. It is shorter, since the maps on the way become variables too."""
        if not path or not all(isinstance(step, str) for step in path):
            return read(obj, path)
        parent, last = obj, str(path[-1])
        if len(path) > 1:
            above = self.read(obj, path[:-1])
            hint = " ".join((obj.removeprefix("variables."), *map(str, path[:-1])))
            parent = self.define(hint, choose(is_a(above, "map"), above, EMPTY_MAP))
        return member_or_null(parent, last)

    def used_by(self, expressions: Iterable[str]) -> list[JsonObject]:
        """Those that the expressions need, each after those that it needs itself."""
        needed = {name for expression in expressions for name in _REFERENCE.findall(expression)}
        used = []
        for expression, name in reversed(self._names.items()):
            if name in needed:
                needed.update(_REFERENCE.findall(expression))
                used.append({"name": name, "expression": expression})
        return used[::-1]
