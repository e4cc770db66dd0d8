"""Which line each part of a document is on."""

from typing import NamedTuple

from fieldlock.model.paths import FieldPath


class Lines(NamedTuple):
    line: int
    """Counted from 0. For a member of a map, it is the line of the key."""
    parts: dict[str | int, "Lines"]

    def line_of(self, path: FieldPath) -> int:
        """The line of `path`, or of its nearest ancestor that was written."""
        lines = self
        for step in path:
            if step not in lines.parts:
                break
            lines = lines.parts[step]
        return lines.line
