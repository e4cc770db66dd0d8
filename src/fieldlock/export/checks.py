"""A policy's `checks`, and its fields' enums, in CEL. Each gives a list of findings."""

from collections.abc import Sequence

from fieldlock.export import limits
from fieldlock.export.keys import Keys
from fieldlock.export.places import Spot, each_place, walkable
from fieldlock.export.rules import UNDECIDED, Rule, Scene, finding, found_if, meet
from fieldlock.export.terms import truth_of, typed
from fieldlock.export.writing import (
    EMPTY_LIST,
    EMPTY_MAP,
    FALSE,
    NULL,
    Inexpressible,
    Variables,
    all_of,
    any_of,
    choose,
    dyn,
    entry,
    first_of,
    is_a,
    let,
    list_of,
    literal,
    negated,
    quoted,
    read,
)
from fieldlock.model.findings import Action
from fieldlock.model.paths import FieldPath, Pattern, fixed_prefix
from fieldlock.model.rules import Operation
from fieldlock.model.values import describe
from fieldlock.policy.checks import CelCheck
from fieldlock.policy.expressions import Environment
from fieldlock.policy.format import Check, Field

_LONGEST_MESSAGE = 1000


def compiled(rule: Rule) -> CelCheck:
    """The webhook's own form of a check, which knows its operations and its remedy."""
    assert isinstance(rule.entry, Check)
    spec = rule.policy.spec
    return CelCheck(rule.id, rule.entry, spec, Environment(spec.params, spec.related), ())


def check_findings(
    rule: Rule, scene: Scene, hidden: Sequence[Pattern], unsure: Sequence[Pattern], variables: Variables
) -> str:
    """`hidden` are the sensitive places, and `unsure` those that lack a default which could not be exported."""
    check = compiled(rule)
    if scene.operation not in check.operations:
        return EMPTY_LIST
    applies = rule.applies(scene, variables)
    holds = truth_of(rule.term(check.entry.expression, scene, variables))
    about = rule.about(hint=check.entry.hint, waivable=scene.operation is not Operation.DELETE)
    path = rule.outer(check.path)
    old = NULL if scene.old is None else variables.read(scene.old, check.path)
    new = NULL if scene.operation is Operation.DELETE else variables.read(scene.new, check.path)
    breach = finding(
        about,
        literal(path),
        _message(rule, check.entry, scene, [*hidden, *unsure], variables),
        replaces=literal(check.on_change is Action.REPLACE and scene.operation is Operation.UPDATE),
        values=EMPTY_LIST if meet(path, hidden) else list_of((old, new)),
    )
    passes = any_of(applies.false, all_of(applies.true, holds.true))
    fails = FALSE if applies.is_total and holds.is_total else negated(all_of(applies.true, holds.false))
    found = choose(fails, finding(about, literal(path), quoted(UNDECIDED)), breach)
    return variables.define(f"check {rule.entry.name or rule.path}", found_if(negated(passes), found))


def _message(rule: Rule, check: Check, scene: Scene, unspoken: Sequence[Pattern], variables: Variables) -> str:
    plain = quoted(check.message or f"must satisfy {' '.join(check.expression.split())}")
    source = check.message_expression
    if source is None or any(meet(place, unspoken) for place in rule.reads(source, conditions=False)):
        return plain
    try:
        term = rule.term(source, scene, variables)
    except Inexpressible:
        return plain
    readable = f"0 < size({term.text}) && size({term.text}) <= {_LONGEST_MESSAGE}"
    return choose(all_of(*term.needs, term.present or "true", typed(term, "string"), readable), dyn(term.text), plain)


def enum_findings(rule: Rule, scene: Scene, sensitive: bool, variables: Variables) -> str:
    """As in a schema, nobody is exempt, no waiver applies, and a value that is already stored may stay."""
    field = rule.entry
    assert isinstance(field, Field)
    assert field.enum is not None
    about, prefix = rule.about(waivable=False), fixed_prefix(rule.pattern)
    says = quoted(f"must be one of {', '.join(map(describe, field.enum))}")
    allowed = _is_allowed(field)

    def strangers(obj: str) -> str:
        def visit(spot: Spot, item: str, path: FieldPath) -> str:
            value = read(item, path) if spot.loops else variables.read(item, path)
            return let("v", value, choose(allowed, EMPTY_MAP, entry(spot.key, list_of((spot.path, "v")))))

        found = each_place(obj, rule.pattern, visit, Spot(in_template=rule.in_template))
        return variables.define(f"strangers at {rule.path}", dyn(f"{found}.transformList(key, found, found)"))

    sides = [scene.new] if scene.old is None else [scene.new, scene.old]
    fresh = (
        "true"
        if scene.old is None
        else f"!(s[1] in {variables.define('stored', dyn(f'{strangers(scene.old)}.map(s, s[1])'))})"
    )
    breach = finding(about, "s[0]", says, values=EMPTY_LIST if sensitive else list_of(("s[1]", "s[1]")))
    small = all_of(*(variables.define(f"small {rule.path}", walkable(side, rule.pattern)) for side in sides))
    unchanged = (
        FALSE if scene.old is None else f"{variables.read(scene.old, prefix)} == {variables.read(scene.new, prefix)}"
    )
    cases = [
        (any_of(negated(rule.concerns_version), unchanged), EMPTY_LIST),
        (negated(small), list_of([finding(about, literal(rule.outer(prefix)), quoted(UNDECIDED))])),
    ]
    return variables.define(
        f"enum {rule.path}", first_of(cases, dyn(f"{strangers(scene.new)}.map(s, {fresh}, {breach})"))
    )


def _is_allowed(field: Field) -> str:
    """Of `v`: it is absent, one of the enum, or a list of such."""
    values = field.enum or ()
    if any(isinstance(value, dict | list) for value in values):
        raise Inexpressible("its enum holds a list or a map")
    keys = Keys(tuple(name for name in field.comparisons if name not in ("unordered", "set")))
    listed = f"x in {literal([*values, {}] if keys.empty_is_absent and '' in values else values)}"
    if keys.names:
        is_short = any_of(negated(is_a("x", "string")), f"size(x) <= {limits.SCANNED[1]}")
        by_key = f"{keys.of('x', 0)} in {list_of(map(keys.of_constant, values))}"
        listed = any_of(listed, all_of(is_short, negated(keys.beyond("x", 0)), by_key))

    def items(value: str, most: int) -> str:
        return choose(f"{is_a(value, 'list')} && size({value}) <= {most}", value, list_of([value]))

    outer, inner = items("v", limits.WALKED_ITEMS), items("item", limits.LOOP_ITEMS[-1])
    return any_of("v == null", f"{outer}.all(item, {inner}.all(x, {listed}))")
