"""Writes the CEL that reads, binds and joins values, and keeps an admission policy's variables."""

import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path
from string import Template

from fieldlock.export.logic import FALSE, NULL, TRUE, choose, is_a
from fieldlock.export.values import EMPTY_LIST, EMPTY_MAP, Inexpressible, dyn, literal, quoted
from fieldlock.kube.releases import read_data
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject, with_texts

_IDENTIFIER = re.compile(r"(?!(?:true|false|null|in)$)[A-Za-z_][A-Za-z0-9_]*")
_REFERENCE = re.compile(r"\bvariables\.(\w+)")
# The server's parser gives up at 100,000 characters, and at 250 levels, of which each `+` in a row takes one.
_LONGEST_EXPRESSION = 90_000
_MOST_ADDENDS = 40


def read_table(file: str) -> JsonObject:
    """A YAML file of this package. In its CEL, `$NAME` stands for the text of that entry of `patterns.yaml`."""
    patterns = read_data(Path(__file__).with_name("patterns.yaml"))
    texts = {name: quoted(Template(pattern).safe_substitute(patterns)) for name, pattern in patterns.items()}
    table = read_data(Path(__file__).with_name(file))
    return dict(with_texts(table, lambda text: filled(text, **texts), keys=False))


def filled(cel: str, **values: str) -> str:
    """CEL of a YAML file on one line, with these values for their `$name`."""
    return Template(re.sub(r"\n *", " ", cel.rstrip())).safe_substitute(values)


def let(name: str, value: str, body: str) -> str:
    """`body` with `name` bound to the value. The server has no `cel.bind`."""
    return f"[{dyn(value)}].map({name}, {body})[0]"


def merged(maps: Iterable[str]) -> str:
    """The members of maps that have no key in common. It is also the server's only way to flatten."""
    kept = [members for members in maps if members != EMPTY_MAP]
    if len(kept) <= 1:
        return kept[0] if kept else EMPTY_MAP
    return f"dyn([{', '.join(map(dyn, kept))}].transformMapEntry(i, m, m))"


def joined_lists(lists: Iterable[str]) -> str:
    kept = [items for items in lists if items != EMPTY_LIST]
    if len(kept) > _MOST_ADDENDS:
        return joined_lists(joined_lists(kept[at : at + _MOST_ADDENDS]) for at in range(0, len(kept), _MOST_ADDENDS))
    return f"dyn({' + '.join(kept)})" if len(kept) > 1 else kept[0] if kept else EMPTY_LIST


def member(value: str, step: str | int) -> str:
    """A map's member or a list's item. It fails unless `holds(value, step)`."""
    return f"{value}.{step}" if isinstance(step, str) and _IDENTIFIER.fullmatch(step) else f"{value}[{literal(step)}]"


def has_key(value: str, key: str) -> str:
    return f"has({value}.{key})" if _IDENTIFIER.fullmatch(key) else f"{quoted(key)} in {value}"


def holds(value: str, step: str | int) -> str:
    """Whether the value has this key or index. The type comes first, because `has` and `.?` fail on a list."""
    if isinstance(step, int):
        return f"{is_a(value, 'list')} && size({value}) > {step}"
    return f"{is_a(value, 'map')} && {has_key(value, step)}"


def read(value: str, path: FieldPath) -> str:
    """The value at `path`, or null. It cannot fail, whatever is on the way."""
    conditions = []
    for step in path:
        conditions.append(holds(value, step))
        value = member(value, step)
    return f"({' && '.join(conditions)} ? {value} : null)" if conditions else value


def as_text(value: str) -> str:
    """Any value as text, in brackets. The server charges the same for this however large the value is."""
    return f"'%s'.format([[{value}]])"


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
        step = f".?{last}" if _IDENTIFIER.fullmatch(last) else f"[?{quoted(last)}]"
        return f"{parent}{step}.orValue(dyn(null))"

    def used_by(self, expressions: Iterable[str]) -> list[JsonObject]:
        """Those that the expressions need, each after those that it needs itself."""
        needed = {name for expression in expressions for name in _REFERENCE.findall(expression)}
        used = []
        for expression, name in reversed(self._names.items()):
            if name in needed:
                needed.update(_REFERENCE.findall(expression))
                used.append({"name": name, "expression": expression})
        return used[::-1]
