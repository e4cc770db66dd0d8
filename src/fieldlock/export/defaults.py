"""Both objects with their defaults, as a chain of variables: each is the one before it with one default applied."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fieldlock.export import limits
from fieldlock.export.logic import FALSE, TRUE, all_of, any_of, choose, is_a, negated
from fieldlock.export.places import CelPlace, each_place, split, walkable
from fieldlock.export.rules import ExportedRule, finding, found_if, overlaps_any
from fieldlock.export.supported import unsupported_in
from fieldlock.export.terms import JSON_TYPES, Term, constant, either, total, truth_of
from fieldlock.export.translate import translate
from fieldlock.export.values import EMPTY_LIST, EMPTY_MAP, Inexpressible, dyn, entry, literal, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.writing import joined_lists, let, merged, read
from fieldlock.model.paths import FieldPath, Items, Pattern, fixed_prefix
from fieldlock.policy.format import Default
from fieldlock.policy.policy import TEMPLATE_SPEC

_FAILED = "the default could not be evaluated: a value is missing, of the wrong type, or too large"


class _CelDefault(NamedTuple):
    """Whether a default sets its place, to which value, and whether it cannot be worked out."""

    sets: str
    value: str
    fails: str


class Defaults:
    """The defaults of one kind. `omitted` holds the defaults that cannot be exported, each with the reason."""

    def __init__(self, rules: Iterable[ExportedRule], has_template: bool) -> None:
        self._has_template = has_template
        self._rules: list[ExportedRule] = []
        self.omitted: list[tuple[ExportedRule, str]] = []
        for rule in rules:
            try:
                assert isinstance(rule.entry, Default)
                if unknown := unsupported_in(rule.policy, rule.entry):
                    raise Inexpressible(unknown)
                reads = rule.reads(rule.entry.expression)
                self.require(reads)
                if split(rule.pattern)[1] and overlaps_any(rule.outer(rule.pattern), reads):
                    raise Inexpressible("it reads through `object` the list that it fills in; read `item` instead")
                _applied(rule, "object", PolicyVariables())
                self._rules.append(rule)
            except Inexpressible as error:
                self.omitted.append((rule, str(error)))

    def require(self, places: Iterable[Pattern]) -> None:
        """Raises Inexpressible if a default that is not exported could change one of these."""
        wanted = list(places)
        for rule, _ in self.omitted:
            if overlaps_any(rule.outer(rule.pattern), wanted):
                raise Inexpressible(f"it depends on the default {rule.id}, which is not exported")

    def view(self, raw: str, side: str, of_template: bool, variables: PolicyVariables) -> str:
        """The object as a policy sees it; for a template kind, with the template's spec as its own."""
        current, unwrapped = raw, False
        for rule in self._rules:
            current = variables.define(f"{side}Step", _reshaped(raw, current, unwrapped, rule.in_template))
            unwrapped = rule.in_template
            current = variables.define(f"{side}Step", _applied(rule, current, variables))
        return variables.define(side, dyn(_reshaped(raw, current, unwrapped, of_template)))

    def failures(self, raw: str, side: str, variables: PolicyVariables) -> str:
        """A finding for each place that is left open because its default cannot be worked out."""
        views = {flag: self.view(raw, side, flag, variables) for flag in {rule.in_template for rule in self._rules}}
        found = ((rule, _failures(rule, views[rule.in_template], variables)) for rule in self._rules)
        return joined_lists(variables.define(f"{side} lacks {rule.entry.path}", text) for rule, text in found)

    def is_small(self, raw: str, variables: PolicyVariables) -> str:
        """Whether what the defaults must copy is within the limits. Nothing else here may be evaluated otherwise."""
        patterns = [rule.outer(rule.pattern) for rule in self._rules]
        patterns += [(*TEMPLATE_SPEC, "")] if self._has_template else []
        parents = {parent: None for pattern in patterns for parent in _parents(fixed_prefix(pattern))}
        small = any_of(negated(is_a("parent", "list", "map")), f"size(parent) <= {limits.REBUILT_KEYS}")
        listed = ", ".join(dyn(variables.read(raw, parent)) for parent in parents)
        return all_of(f"[{listed}].all(parent, {small})" if parents else TRUE, *(walkable(raw, p) for p in patterns))


def _parents(path: FieldPath) -> Iterator[FieldPath]:
    return (path[:length] for length in range(len(path)))


def _reshaped(raw: str, current: str, unwrapped: bool, unwrap: bool) -> str:
    """Moves a template's spec up to `spec`, or back to its place, unless it is where it is wanted already."""
    if unwrap == unwrapped:
        return current
    if unwrap:
        return _with(current, ("spec",), let("spec", read(current, TEMPLATE_SPEC), "spec == null ? dyn({}) : spec"))
    wrapped = _with(read(raw, ("spec",)), TEMPLATE_SPEC[1:], f"{current}.spec")
    return let("spec", wrapped, _with(current, ("spec",), "spec"))


def _applied(rule: ExportedRule, obj: str, variables: PolicyVariables) -> str:
    """The object with this one default filled in."""
    return dyn(choose(rule.concerns_version, _rewritten(rule, obj, obj, rule.pattern, 0, variables), obj))


def _rewritten(
    rule: ExportedRule, obj: str, value: str, pattern: Pattern, loops: int, variables: PolicyVariables
) -> str:
    prefix, items, rest = split(pattern)
    if items is None:
        default = _default_at(rule, obj, value, prefix, loops, variables)
        return choose(default.sets, _with(value, prefix, default.value), value)
    members, step, item = f"c{loops}", f"s{loops}", f"x{loops}"
    rewritten = f"{members}.transformMap({step}, {item}, {_rewritten(rule, obj, item, rest, loops + 1, variables)})"
    as_list = dyn(f"{members}.transformList(i, x, done[i])")
    rebuilt = let("done", rewritten, choose(is_a(members, "map"), "done", as_list))
    return let(members, read(value, prefix), choose(is_a(members, "list", "map"), _with(value, prefix, rebuilt), value))


def _default_at(
    rule: ExportedRule, obj: str, item: str, path: FieldPath, loops: int, variables: PolicyVariables
) -> _CelDefault:
    """For the place at `path` below `item`, which is the object itself where the default does not fan out."""
    default = rule.entry
    assert isinstance(default, Default)
    names = {
        "object": Term(obj, "map"),
        "item": Term(item) if loops else constant(None),
        "params": constant(rule.policy.spec.params),
    }
    wanted = total(TRUE) if default.when is None else truth_of(translate(default.when, names, variables, loops))
    value = (
        constant(default.value)
        if default.expression is None
        else translate(default.expression, names, variables, loops)
    )
    if value.type not in JSON_TYPES:
        raise Inexpressible(f"its CEL gives a {value.type}")
    text, _ = either(value.present or TRUE, value, constant(None))
    get = read if loops else variables.read
    current = get(item, path)
    is_open = {"absent": f"{current} == null", "empty": f"{current} in [dyn(null), dyn('')]", "anything": TRUE}
    is_open_with_room = all_of(
        is_open[default.over], _has_room(lambda above: get(item, above), path, default.create_parents, loops > 0)
    )
    sets = all_of(wanted.true, *value.needs)
    fails = FALSE if wanted.is_total and not value.needs else negated(any_of(wanted.false, sets))
    return _CelDefault(all_of(is_open_with_room, sets), text, all_of(is_open_with_room, fails))


def _has_room(value_at: Callable[[FieldPath], str], path: FieldPath, creates_parents: bool, in_item: bool) -> str:
    if not path:
        return TRUE
    parent = value_at(path[:-1])
    is_there = is_a(parent, "list" if isinstance(path[-1], int) else "map")
    if not creates_parents:
        return is_there
    ancestors = [above for above in _parents(path[:-1]) if above or in_item]
    if not ancestors and isinstance(path[-1], str):
        return is_a(parent, "map", "null_type")
    unblocked = (is_a(value_at(above), "map", "list", "null_type") for above in ancestors)
    return any_of(is_there, all_of(f"{parent} == null", *unblocked))


def _with(value: str, path: FieldPath, new: str) -> str:
    """A copy with `new` at `path`, making missing parent maps."""
    if not path:
        return dyn(new)
    step, here = path[0], f"at{len(path)}"
    if isinstance(step, int):
        copy = dyn(f"{here}.transformList(i, x, i == {step} ? {_with('x', path[1:], new)} : x)")
        return let(here, value, choose(is_a(here, "list"), copy, here))
    inner = _with(f"{here}[?{quoted(step)}].orValue(null)", path[1:], new)
    copy = merged((f"{here}.transformMap(k, x, k != {quoted(step)}, x)", entry(quoted(step), inner)))
    return let(here, choose(is_a(value, "map"), value, EMPTY_MAP), copy)


def _failures(rule: ExportedRule, obj: str, variables: PolicyVariables) -> str:
    about = rule.about()
    if not any(isinstance(step, Items) for step in rule.pattern):
        fails = _default_at(rule, obj, obj, fixed_prefix(rule.pattern), 0, variables).fails
        return found_if(
            all_of(rule.concerns_version, fails), finding(about, literal(rule.outer(rule.pattern)), quoted(_FAILED))
        )
    failing = []

    def visit(place: CelPlace, item: str, path: FieldPath) -> str:
        failing.append(_default_at(rule, obj, item, path, place.loops, variables).fails)
        return choose(failing[-1], entry(place.key, finding(about, place.path, quoted(_FAILED))), EMPTY_MAP)

    found = each_place(obj, rule.pattern, visit, CelPlace(in_template=rule.in_template))
    if failing == [FALSE]:
        return EMPTY_LIST
    return choose(rule.concerns_version, dyn(f"{found}.transformList(key, found, found)"), EMPTY_LIST)
