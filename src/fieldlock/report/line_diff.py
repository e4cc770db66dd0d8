"""The unified diff of two texts, in time that grows with their length and not, as difflib's does, with its square.

Lines that each side has once are paired first, and Myers' algorithm fills in between them. The diff is always
correct, but where a text has been rewritten it may not be the shortest.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

_Pair: TypeAlias = tuple[int, int]
"""The index of a line in the old text, and that of an equal line in the new."""

_MOST_EDITS_AT_ONCE = 48


class _Edit(NamedTuple):
    removed: range
    added: range


class _Route(NamedTuple):
    """A way through both texts. It ends at `x` and `y`, after `length` equal lines."""

    x: int
    y: int
    length: int
    before: "_Route | None"


def unified_diff(old: Sequence[str], new: Sequence[str], context: int = 1) -> Iterator[str]:
    """The hunks, with so many lines of context."""
    hunks: list[list[_Edit]] = []
    for (x, y), (next_x, next_y) in pairwise([(-1, -1), *_kept_lines(old, new), (len(old), len(new))]):
        if next_x > x + 1 or next_y > y + 1:
            if not hunks or x + 1 - hunks[-1][-1].removed.stop > 2 * context:
                hunks.append([])
            hunks[-1].append(_Edit(range(x + 1, next_x), range(y + 1, next_y)))
    for edits in hunks:
        before = _with_context(edits[0].removed.start, edits[-1].removed.stop, len(old), context)
        after = _with_context(edits[0].added.start, edits[-1].added.stop, len(new), context)
        yield f"@@ -{_extent(before)} +{_extent(after)} @@"
        position = before.start
        for removed, added in edits:
            yield from (f" {line}" for line in old[position : removed.start])
            yield from (f"-{old[index]}" for index in removed)
            yield from (f"+{new[index]}" for index in added)
            position = removed.stop
        yield from (f" {line}" for line in old[position : before.stop])


def _with_context(start: int, stop: int, size: int, context: int) -> range:
    return range(max(start - context, 0), min(stop + context, size))


def _extent(lines: range) -> str:
    return str(lines.stop) if len(lines) == 1 else f"{lines.start + bool(lines)},{len(lines)}"


def _kept_lines(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    shared = set(old).intersection(new)
    xs, ys = ([index for index, line in enumerate(side) if line in shared] for side in (old, new))
    left, right = [old[x] for x in xs], [new[y] for y in ys]
    pairs = []
    for (x, y), (next_x, next_y) in pairwise([(-1, -1), *_unique_in_order(left, right), (len(left), len(right))]):
        pairs += [(x + 1 + i, y + 1 + j) for i, j in _myers(left[x + 1 : next_x], right[y + 1 : next_y])]
        pairs.append((next_x, next_y))
    return [(xs[x], ys[y]) for x, y in pairs[:-1]]


def _unique_in_order(old: list[str], new: list[str]) -> list[_Pair]:
    """The longest run, in the same order on both sides, of the lines that each has once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: y for y, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[_Route] = []
    for x, line in enumerate(old):
        if line in places:
            size = bisect_left(ends, places[line] + 1, key=lambda route: route.y)
            ends[size : size + 1] = [_Route(x + 1, places[line] + 1, 1, ends[size - 1] if size else None)]
    return _pairs_along(ends[-1] if ends else None)


def _myers(old: list[str], new: list[str]) -> list[_Pair]:
    """After so many edits it settles for the route that got furthest, and starts again from there."""

    def extended(x: int, y: int, before: _Route | None) -> _Route:
        start = x
        while x < len(old) and y < len(new) and old[x] == new[y]:
            x, y = x + 1, y + 1
        return _Route(x, y, x - start, before)

    best = extended(0, 0, None)
    routes = [best]
    while best.x + best.y < len(old) + len(new):
        # One route for each diagonal, in order. Each is one edit on from a neighbour of the round before.
        starts: dict[int, tuple[int, int, _Route]] = {}
        for route in routes if len(routes) <= _MOST_EDITS_AT_ONCE else [best]:
            for x, y in ((route.x, route.y + 1), (route.x + 1, route.y)):
                if x <= len(old) and y <= len(new) and (x - y not in starts or x > starts[x - y][0]):
                    starts[x - y] = x, y, route
        routes = [extended(*start) for start in starts.values()]
        best = max(routes, key=lambda route: route.x + route.y)
    return _pairs_along(best)


def _pairs_along(route: _Route | None) -> list[_Pair]:
    pairs: list[_Pair] = []
    while route:
        pairs += ((route.x - back, route.y - back) for back in range(1, route.length + 1))
        route = route.before
    return pairs[::-1]
