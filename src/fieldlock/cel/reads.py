"""Which parts of its variables an expression can read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from fieldlock.cel.macros import macro_of
from fieldlock.cel.syntax import Call, Literal, Name, Node, Select, children
from fieldlock.model.paths import FieldPath

# The variable comes first in each path. A local name has a path only if it is another name for that place.
_Places: TypeAlias = Mapping[str, FieldPath | None]


def paths_read(node: Node, variables: Sequence[str]) -> dict[str, tuple[FieldPath, ...]]:
    """For each variable that is used, the subtrees that decide the result. None of them lies inside another."""
    found = dict.fromkeys(_reads(node, {variable: (variable,) for variable in variables}))
    reads: dict[str, tuple[FieldPath, ...]] = {}
    for path in found:
        if not any(path[:length] in found for length in range(1, len(path))):
            reads[str(path[0])] = (*reads.get(str(path[0]), ()), path[1:])
    return reads


def _reads(node: Node, places: _Places) -> Iterator[FieldPath]:
    if (path := _place(node, places)) is not None:
        yield path
    elif isinstance(node, Call) and (macro := macro_of(node)):
        alias = _place(macro.subject, places) if macro.name == "bind" else None
        inner = {**places, **dict.fromkeys(macro.variables, alias)}
        found = [path for body in macro.bodies for path in _reads(body, inner)]
        if alias is None or not any(path[: len(alias)] == alias for path in found):
            yield from _reads(macro.subject, places)
        yield from found
    else:
        for child in children(node):
            yield from _reads(child, places)


def _place(node: Node, places: _Places) -> FieldPath | None:
    if isinstance(node, Name):
        return places.get(node.name)
    if isinstance(node, Select):
        parent = _place(node.operand, places)
        return parent and (*parent, node.field)
    if isinstance(node, Call) and node.function in ("_?._", "_[_]", "_[?_]"):
        operand, key = node.arguments
        if isinstance(key, Literal) and isinstance(key.value, str):
            parent = _place(operand, places)
            return parent and (*parent, key.value)
    return None
