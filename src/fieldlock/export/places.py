"""The places that a pattern names, alone or paired across a change, as CEL.

Results are maps, under keys that only have to differ, since merging maps is the server's one way to flatten.
"""

from collections.abc import Callable
from typing import NamedTuple

from fieldlock.export import limits
from fieldlock.export.logic import NULL, TRUE, all_of, any_of, choose, is_a, negated
from fieldlock.export.values import EMPTY_LIST, EMPTY_MAP, dyn, entry, list_of, literal
from fieldlock.export.writing import as_text, let, merged, read
from fieldlock.model.paths import FieldPath, Items, Pattern, fixed_prefix
from fieldlock.policy.policy import in_template


class CelPlace(NamedTuple):
    """Where a walk has got to."""

    key: str = "''"
    path: str = EMPTY_LIST
    loops: int = 0
    in_template: bool = False
    """Whether the walk starts at a template's view, whose spec is reported where it really is."""

    def below(self, steps: FieldPath) -> "CelPlace":
        if not steps:
            return self
        if self.path == EMPTY_LIST:
            return self._replace(path=literal(in_template(steps) if self.in_template else steps))
        return self._replace(path=f"({self.path} + {literal(steps)})")

    def inside(self, step: str) -> "CelPlace":
        return CelPlace(f"{self.key} + {as_text(step)}", f"({self.path} + [{step}])", self.loops + 1)


def split(pattern: Pattern) -> tuple[FieldPath, Items | None, Pattern]:
    """What comes before the first fan-out, that fan-out, and what comes after."""
    prefix = fixed_prefix(pattern)
    items = next((step for step in pattern if isinstance(step, Items)), None)
    return prefix, items, pattern[len(prefix) + 1 :]


def members_of(value: str) -> str:
    return choose(is_a(value, "list", "map"), value, EMPTY_LIST)


def walkable(value: str, pattern: Pattern) -> str:
    """Whether the lists and maps that the pattern fans out over are within the limits."""
    prefix, items, _ = split(pattern)
    if items is None:
        return TRUE
    small = all_of(limits.fits("whole", limits.WALKED_TOKENS), _short_lists("whole", pattern[len(prefix) :], 0))
    return let("whole", read(value, prefix), any_of(negated(is_a("whole", "list", "map")), small))


def _short_lists(value: str, pattern: Pattern, loops: int) -> str:
    prefix, items, rest = split(pattern)
    if items is None:
        return TRUE
    members, inner = f"c{loops}", _short_lists(f"x{loops}", rest, loops + 1)
    deeper = TRUE if inner == TRUE else f"{members}.all(s{loops}, x{loops}, {inner})"
    return let(members, members_of(read(value, prefix)), all_of(f"size({members}) <= {limits.WALKED_ITEMS}", deeper))


def each_place(value: str, pattern: Pattern, visit: Callable[[CelPlace, str, FieldPath], str], place: CelPlace) -> str:
    """`visit` gets a place, the innermost item above it and the path from there, and gives a map."""
    prefix, items, rest = split(pattern)
    place = place.below(prefix)
    if items is None:
        return visit(place, value, prefix)
    step, item = f"s{place.loops}", f"x{place.loops}"
    inner = each_place(item, rest, visit, place.inside(step))
    return dyn(f"{members_of(read(value, prefix))}.transformMapEntry({step}, {item}, {inner})")


def changed_places(
    old: str,
    new: str,
    pattern: Pattern,
    record: Callable[[str, str, str], str],
    place: CelPlace,
    get: Callable[[str, FieldPath], str] = read,
) -> str:
    """`record` gets the path and both values of a place that differs, and gives what to keep of it."""
    prefix, items, rest = split(pattern)
    place = place.below(prefix)
    old, new = get(old, prefix), get(new, prefix)
    if items is None:
        return choose(f"{old} == {new}", EMPTY_MAP, entry(place.key, record(place.path, old, new)))
    before, after = f"old{place.loops}", f"new{place.loops}"
    body = _changed_items(before, after, items, rest, record, place)
    return let(before, old, let(after, new, choose(f"{before} == {after}", EMPTY_MAP, body)))


def _changed_items(
    old: str, new: str, items: Items, rest: Pattern, record: Callable[[str, str, str], str], place: CelPlace
) -> str:
    step, item, partner = (f"{name}{place.loops}" for name in ("s", "x", "partner"))
    old_keys, new_keys = f"oldKeys{place.loops}", f"newKeys{place.loops}"
    identity = list_of(read(item, (key,)) for key in items.keys)

    def place_in(keys: str) -> str:
        """The step at which the other side has this item. Of several with one key, the last counts."""
        return choose(is_a(step, "int"), f"dyn({keys}.lastIndexOf({identity}))", step) if items.keys else step

    def is_in(other: str) -> str:
        in_range = choose(is_a(partner, "int"), f"0 <= {partner} && {partner} < size({other})", f"{partner} in {other}")
        return f"type({old}) == type({new}) && {in_range}"

    inside = place.inside(step)
    added = EMPTY_MAP if rest else entry(inside.key, record(inside.path, NULL, item))
    paired = choose(is_in(old), changed_places(f"{old}[{partner}]", item, rest, record, inside), added)
    found = [f"{members_of(new)}.transformMapEntry({step}, {item}, {let(partner, place_in(old_keys), paired)})"]
    if not rest:
        gone = all_of(f"{place_in(old_keys)} == {step}", negated(let(partner, place_in(new_keys), is_in(new))))
        path = choose(is_a(step, "int"), place.path, inside.path)
        removed = entry(f"{inside.key} + 'removed'", record(path, item, NULL))
        found.append(f"{members_of(old)}.transformMapEntry({step}, {item}, {gone}, {removed})")
    body = dyn(merged(found))
    for keys, side in ((old_keys, old), (new_keys, new))[: 1 if rest else 2] if items.keys else ():
        body = let(keys, choose(is_a(side, "list"), dyn(f"{side}.map({item}, {identity})"), EMPTY_LIST), body)
    return body
