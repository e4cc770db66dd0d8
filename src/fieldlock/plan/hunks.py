"""What `--diff` shows of one object: each changed field among its neighbours, or the body of a new object."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.engine.simulate import as_manifest
from fieldlock.model.paths import FieldPath, Items, Pattern
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, Json, same, value_at
from fieldlock.plan.diff import changed_fields, differences_by_key, paired, sealed, sealed_sides, unsealed
from fieldlock.plan.ignored_fields import without_ignored
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.result import CONTEXT_ROWS, Hunk, PlannedChange, Row
from fieldlock.plan.versions import changed_versions


class _Side(NamedTuple):
    """A value with its defaults, which decides what differs, and as it was written, which decides what is shown."""

    value: Json
    written: Json

    def at(self, step: str | int, value: Json) -> "_Side":
        written = value_at(self.written, (step,))
        if isinstance(step, int) and value_at(written, ("name",)) != value_at(value, ("name",)):
            written = ABSENT  # The server's list has other items than the manifest's.
        return _Side(value, written)

    def without_defaults(self) -> Json:
        value, written = self
        if isinstance(value, dict) and isinstance(written, dict) and written.keys() <= value.keys():
            return {key: self.at(key, value[key]).without_defaults() for key in written}
        if isinstance(value, list) and isinstance(written, list) and len(value) == len(written):
            return [self.at(index, item).without_defaults() for index, item in enumerate(value)]
        return value


class _BothSides(NamedTuple):
    step: str | int
    old: _Side
    new: _Side


def with_diff(change: PlannedChange, judged: JudgedPair) -> PlannedChange:
    pair, ignored = judged.pair, judged.judge.options.ignored_fields
    if pair.new is None:
        return change
    if pair.old is None:
        body = sealed(as_manifest(pair.new.value), judged.judge.rulebook)
        return replace(change, body=unsealed(without_ignored(body, pair.id, ignored)))
    whole, shape = sealed_sides(judged), judged.rules.shape if judged.rules else None
    sides = [without_ignored(side, pair.id, ignored) for side in whole]
    old, new = map(_Side, sides, (without_ignored(side, pair.id, ignored) for side in pair.values()))
    is_all_shown = not ignored or _same_differences(whole, sides, shape)
    return replace(
        change,
        diff=changed_fields(judged, *whole),
        hunks=tuple(_hunks(old, new, (), (), shape)),
        versions=changed_versions(*whole),
        has_ignored_fields=not is_all_shown,
    )


def _same_differences(whole: list[Json], kept: list[Json], shape: Shape | None) -> bool:
    before, after = ([found[1:] for found in differences_by_key(old, new, (), shape)] for old, new in (whole, kept))
    return before == after


def _hunks(old: _Side, new: _Side, path: FieldPath, place: Pattern, shape: Shape | None) -> Iterator[Hunk]:
    rows: list[Row] = []
    deeper: list[Hunk] = []
    for step, before, after in _members(old, new, shape):
        is_same = same(before.value, after.value)
        below = shape and (shape.member(step) if isinstance(step, str) else shape.item())
        if not is_same and not _is_divisible(before.value, after.value, below):
            rows.append(Row(len(rows), step, *_values(before, after)))
            continue
        if after.value is not ABSENT and (after.written is not ABSENT or isinstance(step, int)):
            rows.append(Row(len(rows), step, ABSENT, _outline(after.value, step), is_context=True))
        if not is_same:
            deeper += _hunks(before, after, (*path, step), (*place, _named(step, after.value)), below)
    near = {row.position + by for row in rows if not row.is_context for by in range(-CONTEXT_ROWS, CONTEXT_ROWS + 1)}
    if near:
        yield Hunk(path, place, tuple(row for row in rows if row.position in near))
    yield from deeper


def _members(old: _Side, new: _Side, shape: Shape | None) -> Iterator[_BothSides]:
    if isinstance(new.value, list):
        for index, before, after in sorted(paired(old.value, new.value, shape), key=lambda item: item[0]):
            yield _BothSides(index, old.at(index, before), new.at(index, after))
        return
    for key in _keys_in_order(old.value, {**(new.written if isinstance(new.written, dict) else {}), **new.value}):
        yield _BothSides(key, old.at(key, value_at(old.value, (key,))), new.at(key, value_at(new.value, (key,))))


def _keys_in_order(old: dict[str, Json], new: dict[str, Json]) -> list[str]:
    """Those of the new side, with each removed key after the one that it used to follow."""
    removed: dict[str | None, list[str]] = {}
    previous = None
    for key in old:
        if key in new:
            previous = key
        else:
            removed.setdefault(previous, []).append(key)
    return [*removed.get(None, ()), *(each for key in new for each in (key, *removed.get(key, ())))]


def _is_divisible(old: Json, new: Json, shape: Shape | None) -> bool:
    """Other lists read better compared line by line."""
    if not (old and new):
        return False
    if isinstance(old, list) and isinstance(new, list):
        return isinstance(new[0], dict) and bool(paired(old, new, shape))
    return isinstance(old, dict) and isinstance(new, dict)


def _values(old: _Side, new: _Side) -> tuple[Json, Json]:
    before, after = old.without_defaults(), new.without_defaults()
    is_only_defaults = same(before, after)
    return unsealed(old.value if is_only_defaults else before), unsealed(new.value if is_only_defaults else after)


def _outline(value: Json, step: str | int) -> Json:
    """A neighbour in one line: a scalar, or the first field of a list item. ABSENT stands for anything longer."""
    if isinstance(value, dict) and value and isinstance(step, int):
        key = "name" if "name" in value else next(iter(value))
        first = _outline(value[key], key)
        return ABSENT if first is ABSENT else {key: first}
    is_long = (isinstance(value, dict | list) and value) or (isinstance(value, str) and "\n" in value)
    return ABSENT if is_long else unsealed(value)


def _named(step: str | int, item: Json) -> str | int | Items:
    name = value_at(item, ("name",))
    return Items(("name",), (name,)) if isinstance(step, int) and isinstance(name, str) else step
