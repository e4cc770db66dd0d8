"""The operations of RFC 6902 that a ClusterClass may use: add, replace and remove."""

import re

from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, value_at, with_value


class PointerError(ValueError):
    """The operation names a place that does not exist."""


def patched(document: Json, op: str, pointer: str, value: Json = ABSENT) -> tuple[Json, FieldPath]:
    """A copy of the document after one operation, and the place that it wrote. Raises PointerError."""
    steps = pointer.split("/")
    path: FieldPath = ()
    holder = document
    for depth, step in enumerate(steps[1:], 2):
        holder = value_at(document, path)
        key = _key_in(
            holder, step.replace("~1", "/").replace("~0", "~"), may_be_new=op == "add" and depth == len(steps)
        )
        if key is None:
            raise PointerError(f"there is nothing at {'/'.join(steps[: depth if _holds(holder) else depth - 1])}")
        path = (*path, key)
    if op == "add" and isinstance(index := path[-1], int):
        return with_value(document, path[:-1], [*holder[:index], value, *holder[index:]]), path
    return with_value(document, path, ABSENT if op == "remove" else value), path


def _holds(value: Json) -> bool:
    return isinstance(value, dict | list)


def _key_in(holder: Json, step: str, may_be_new: bool) -> str | int | None:
    if isinstance(holder, dict):
        return step if may_be_new or step in holder else None
    if not isinstance(holder, list) or not re.fullmatch("-|[0-9]{1,9}", step):
        return None
    index = len(holder) if step == "-" else int(step)
    return index if index < len(holder) + may_be_new else None
