"""Which line each part of a document is on."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.model.paths import FieldPath


class Lines(NamedTuple):
    line: int
    """Counted from 0. For a member of a map, it is the line of the key."""
    parts: dict[str | int, "Lines"]
    earlier: tuple[int, ...] = ()
    """The lines on which the same map has this key before. Only the last value counts."""

    def again(self, line: int, parts: dict[str | int, "Lines"]) -> "Lines":
        return Lines(line, parts, (*self.earlier, self.line))

    def repeated_keys(self, path: FieldPath = ()) -> Iterator[tuple[FieldPath, tuple[int, ...]]]:
        for step, part in self.parts.items():
            if part.earlier:
                yield (*path, step), (*part.earlier, part.line)
            yield from part.repeated_keys((*path, step))

    def line_of(self, path: FieldPath) -> int:
        """The line of `path`, or of its nearest ancestor that was written."""
        lines = self
        for step in path:
            if step not in lines.parts:
                break
            lines = lines.parts[step]
        return lines.line
