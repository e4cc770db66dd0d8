"""Turns a syntax tree into nested Python functions, which read the input without copying it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeAlias

from fieldlock.cel import access, library  # noqa: F401 (importing it declares the functions)
from fieldlock.cel.cost import CHARACTERS_A_UNIT, METER, SIZE_COSTS, SIZED, cost_of_equality, cost_of_turn
from fieldlock.cel.errors import CelCompileError, CelEvaluationError, CelLimitError
from fieldlock.cel.functions import FUNCTIONS, Function, Signature
from fieldlock.cel.macros import MACRO_NAMES, Scope, Step, build_macro, macro_of
from fieldlock.cel.syntax import Call, ListOf, Literal, MapOf, Name, Node, Select, dotted_name
from fieldlock.cel.values import Optional, Type, Value, equal, no_overload
from fieldlock.model.errors import nearest_name, suggest

Names: TypeAlias = Mapping[str, bool]
"""The variables in sight, and for each whether `cel.bind` made it."""

_TYPES = frozenset(
    {"bool", "int", "uint", "double", "string", "bytes", "list", "map", "null_type", "type", "optional_type"}
    | {"google.protobuf.Timestamp", "google.protobuf.Duration", "net.IP", "net.CIDR"}
)
_NAMESPACES = frozenset({"optional", "sets", "lists", "strings", "format", "ip", "cel", "math", "base64"})
_ACCESSORS: dict[str, Callable[[Value, Value], Value]] = {
    "_?._": access.select_optional,
    "_[_]": access.index,
    "_[?_]": access.index_optional,
}


def build(node: Node, names: Names) -> Step:
    if isinstance(node, Literal):
        return _constant(node.value)
    if isinstance(node, Call):
        return _call(node, names)
    if isinstance(node, ListOf):
        return _list(node, names)
    if isinstance(node, MapOf):
        return _map(node, names)
    dotted = dotted_name(node)
    if dotted is not None and dotted in _TYPES and dotted.partition(".")[0] not in names:
        return _constant(Type(dotted))
    return _variable(node.name, names) if isinstance(node, Name) else _selection(node, names)


def _constant(value: Value) -> Step:
    return lambda scope: value


def _variable(name: str, names: Names) -> Step:
    if name not in names:
        raise CelCompileError(f"undeclared reference to {name!r}; {suggest(name, names)}")
    if names[name]:
        return lambda scope: scope[name]()

    def read(scope: Scope) -> Value:
        try:
            return scope[name]
        except KeyError:
            raise CelEvaluationError(f"{name} has no value here") from None

    return read


def _selection(node: Select, names: Names) -> Step:
    """A whole chain `a.b.c` is one step, since little else is as common."""
    fields: list[str] = []
    root: Node = node
    while isinstance(root, Select):
        fields.insert(0, root.field)
        root = root.operand
    start, select = build(root, names), access.select

    def walk(scope: Scope) -> Value:
        value = start(scope)
        for field in fields:
            value = value[field] if type(value) is dict and field in value else select(value, field)
        return value

    return walk


def _call(call: Call, names: Names) -> Step:
    if macro := macro_of(call):
        inner = {**names, **dict.fromkeys(macro.variables, macro.name == "bind")}
        subject, bodies = build(macro.subject, names), [build(body, inner) for body in macro.bodies]
        return build_macro(macro, subject, bodies, cost_of_turn(macro.name, macro.bodies, frozenset(inner)))
    if call.function == "has" and call.target is None:
        return _presence(call, names)
    name, target = call.function, call.target
    if isinstance(target, Name) and target.name in _NAMESPACES and target.name not in names:
        name, target = f"{target.name}.{name}", None
    elif isinstance(target, Name) and target.name == "ip" and name == "isCanonical" and call.arguments:
        name, target = "ip.isCanonical", None
    steps = [build(operand, names) for operand in (call.arguments if target is None else (target, *call.arguments))]
    signature = Signature(name, target is not None, len(steps))
    if signature == _OR_VALUE and (path := _optional_path(call.target, names)):
        return _path_or_value(*path, otherwise=steps[1], in_full=_fallback(name, *steps))
    if signature in _LAZY_FORMS:
        return _LAZY_FORMS[signature](*steps)
    if name in ("_==_", "_!=_"):
        return _equality(name == "_==_", *steps)
    if name in _ACCESSORS:
        (left, right), operate = steps, _ACCESSORS[name]
        return lambda scope: operate(left(scope), right(scope))
    function = FUNCTIONS.get(signature)
    if function is None:
        raise _unknown_function(signature)
    if name == "matches" and isinstance(pattern := call.arguments[-1], Literal):
        _check_pattern(function, pattern.value)
    # The server makes a set of a list of constants, in which looking something up is free.
    is_free = name == "@in" and isinstance(call.arguments[-1], ListOf)
    if name in SIZE_COSTS and not is_free:
        return _charged_application(function, steps, SIZE_COSTS[name])
    return _application(function, steps)


def _equality(wanted: bool, left_step: Step, right_step: Step) -> Step:
    def step(scope: Scope) -> bool:
        left, right = left_step(scope), right_step(scope)
        if type(left) is str and type(right) is str and len(right) < CHARACTERS_A_UNIT:
            return (left == right) is wanted  # The usual case, as in `== ''`, which costs nothing.
        if isinstance(left, SIZED) and (cost := cost_of_equality(left, right)):
            scope[METER].charge(cost)
        return equal(left, right) is wanted

    return step


def _charged_application(function: Function, steps: list[Step], cost_of: Callable[..., int]) -> Step:
    chosen, choose = function.chosen, function.choose

    def binary(scope: Scope) -> Value:
        left, right = steps[0](scope), steps[1](scope)
        if cost := cost_of(left, right):
            scope[METER].charge(cost)
        return (chosen.get((type(left), type(right))) or choose(left, right))(left, right)

    def general(scope: Scope) -> Value:
        arguments = [each(scope) for each in steps]
        if cost := cost_of(*arguments):
            scope[METER].charge(cost)
        return function(*arguments)

    return binary if len(steps) == 2 else general


def _application(function: Function, steps: list[Step]) -> Step:
    chosen, choose = function.chosen, function.choose

    def unary(scope: Scope) -> Value:
        value = steps[0](scope)
        return (chosen.get((type(value),)) or choose(value))(value)

    def binary(scope: Scope) -> Value:
        left, right = steps[0](scope), steps[1](scope)
        return (chosen.get((type(left), type(right))) or choose(left, right))(left, right)

    def general(scope: Scope) -> Value:
        return function(*[step(scope) for step in steps])

    return {1: unary, 2: binary}.get(len(steps), general)


def _check_pattern(matches: Function, pattern: Value) -> None:
    try:
        matches("", pattern)
    except CelEvaluationError:
        raise CelCompileError(f"{pattern!r} is not a regular expression in RE2's syntax") from None


def _unknown_function(signature: Signature) -> CelCompileError:
    name = signature.name
    forms = [known for known in (*FUNCTIONS, *_LAZY_FORMS) if known.name == name]
    if forms:
        usages = " or ".join(sorted(map(_usage, forms)))
        return CelCompileError(f"{_usage(signature)} does not exist; write {usages}")
    if name in MACRO_NAMES:
        return CelCompileError(f"{name}() is called on a value with a variable first, as in items.all(x, x > 0)")
    known = {known.name for known in (*FUNCTIONS, *_LAZY_FORMS) if known.name[0].isalpha()}
    nearest = nearest_name(name, sorted({*known, *MACRO_NAMES, "has", "cel.bind"}))
    return CelCompileError(f"unknown function {name!r}" + (f"; did you mean {nearest!r}?" if nearest else ""))


def _usage(signature: Signature) -> str:
    arguments = ", ".join("_" * (signature.arity - signature.is_method))
    return f"{'_.' if signature.is_method else ''}{signature.name}({arguments})"


def _presence(call: Call, names: Names) -> Step:
    argument = call.arguments[0] if len(call.arguments) == 1 else None
    if not isinstance(argument, Select):
        raise CelCompileError("has() takes one field selection, as in has(a.b); for a map's key write 'key' in a")
    operand, field = build(argument.operand, names), argument.field

    def has(scope: Scope) -> bool:
        value = operand(scope)
        return field in value if type(value) is dict else access.field_or_missing(value, field) is not access.MISSING

    return has


def _logic(name: str, decisive: bool, left: Step, right: Step) -> Step:
    """Either side can settle `&&` or `||`, even if the other fails."""

    def step(scope: Scope) -> Value:
        try:
            first = left(scope)
        except CelLimitError:
            raise
        except CelEvaluationError:
            if right(scope) is decisive:
                return decisive
            raise
        if first is decisive:
            return decisive
        second = right(scope)
        if second is decisive or (type(first) is bool and type(second) is bool):
            return second
        raise no_overload(name, first, second)

    return step


def _conditional(condition: Step, then: Step, otherwise: Step) -> Step:
    def step(scope: Scope) -> Value:
        value = condition(scope)
        if type(value) is not bool:
            raise no_overload("?:", value)
        return then(scope) if value else otherwise(scope)

    return step


def _fallback(name: str, first: Step, second: Step) -> Step:
    def step(scope: Scope) -> Value:
        value = first(scope)
        if type(value) is not Optional:
            raise no_overload(name, value)
        if not value.present:
            return second(scope)
        return value.value if name == "orValue" else value

    return step


def _optional_path(node: Node | None, names: Names) -> tuple[str, list[tuple[str, bool]]] | None:
    """For a path such as `a.b.?c.d`: its variable, and each field with whether it may be missing."""
    fields: list[tuple[str, bool]] = []
    while not isinstance(node, Name):
        if isinstance(node, Select):
            fields, node = [(node.field, False), *fields], node.operand
        elif isinstance(node, Call) and node.function == "_?._" and isinstance(key := node.arguments[1], Literal):
            # Every step after an optional one is optional too.
            fields, node = [(str(key.value), True), *((field, True) for field, _ in fields)], node.arguments[0]
        else:
            return None
    is_plain_variable = names.get(node.name) is False
    return (node.name, fields) if is_plain_variable and fields and fields[-1][1] else None


def _path_or_value(variable: str, fields: list[tuple[str, bool]], otherwise: Step, in_full: Step) -> Step:
    """`a.b.?c.orValue(d)`, which policies are full of, as one step. All but plain maps are left to `in_full`."""

    def step(scope: Scope) -> Value:
        value = scope.get(variable)
        for field, may_be_missing in fields:
            if type(value) is not dict:
                return in_full(scope)
            if field not in value:
                return otherwise(scope) if may_be_missing else in_full(scope)
            value = value[field]
        return value

    return step


_OR_VALUE = Signature("orValue", True, 2)

# These evaluate an argument only if they need it.
_LAZY_FORMS: dict[Signature, Callable[..., Step]] = {
    Signature("_&&_", False, 2): partial(_logic, "&&", False),
    Signature("_||_", False, 2): partial(_logic, "||", True),
    Signature("_?_:_", False, 3): _conditional,
    Signature("or", True, 2): partial(_fallback, "or"),
    _OR_VALUE: partial(_fallback, "orValue"),
}


def _list(node: ListOf, names: Names) -> Step:
    if all(isinstance(item, Literal) and not optional for item, optional in node.items):
        return _constant([item.value for item, _ in node.items if isinstance(item, Literal)])
    items = [(build(item, names), optional) for item, optional in node.items]
    return lambda scope: [value for step, optional in items for value in _contents(step(scope), optional)]


def _map(node: MapOf, names: Names) -> Step:
    entries = [(build(key, names), build(value, names), optional) for key, value, optional in node.entries]

    def step(scope: Scope) -> Value:
        made = {}
        for key_step, value_step, optional in entries:
            key = key_step(scope)
            if not isinstance(key, str | int):
                raise no_overload("{}", key)
            for value in _contents(value_step(scope), optional):
                made[key] = value
        return made

    return step


def _contents(value: Value, optional: bool) -> tuple[Value, ...]:
    if not optional:
        return (value,)
    if type(value) is not Optional:
        raise no_overload("?", value)
    return (value.value,) if value.present else ()
