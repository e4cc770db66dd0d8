"""Writes the CEL that reads, binds and joins values."""

import re
from collections.abc import Iterable

from fieldlock.export.logic import is_a
from fieldlock.export.values import EMPTY_LIST, EMPTY_MAP, dyn, literal, quoted
from fieldlock.model.paths import FieldPath

_IDENTIFIER = re.compile(r"(?!(?:true|false|null|in)$)[A-Za-z_][A-Za-z0-9_]*")
# The server's parser gives up at 250 levels, of which each `+` in a row takes one.
_MOST_ADDENDS = 40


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


def member_or_null(members: str, key: str) -> str:
    """For a value that is known to be a map."""
    step = f".?{key}" if _IDENTIFIER.fullmatch(key) else f"[?{quoted(key)}]"
    return f"{members}{step}.orValue(dyn(null))"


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
