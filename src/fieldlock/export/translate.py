"""Rewrites a policy's own CEL so that the API server can run it and it cannot fail."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from fieldlock.cel.errors import CelCompileError, CelEvaluationError
from fieldlock.cel.macros import Macro, macro_of
from fieldlock.cel.program import compile_expression
from fieldlock.cel.syntax import Call, ListOf, Literal, MapOf, Name, Node, Select, children, parse
from fieldlock.export import limits, terms
from fieldlock.export.logic import FALSE, TRUE, all_of, any_of
from fieldlock.export.terms import FAILS, JSON_TYPES, Term, Truth, constant, plain, storable, truth_of, typed
from fieldlock.export.values import Inexpressible, dyn, list_of
from fieldlock.export.writing import PolicyVariables, read_table

Names: TypeAlias = Mapping[str, Term]

_TYPE_NAMES = (JSON_TYPES - {"dyn"}) | {"type", "uint", "bytes"}
_UNFORESEEN = "its CEL calls {}(), which could fail in a way that the export cannot foresee"
_NAMESPACES = ("optional", "sets", "strings", "lists", "format", "ip")
_LOOPS = ("all", "exists", "exists_one", "existsOne", "map", "filter", "transformList", "transformMap")
# A part is repeated in the conditions of all that contain it, so a long one becomes a variable.
_LONGEST_INLINE = 160
_LONGEST_IN_A_LOOP = 30_000


def translate(source: str, names: Names, variables: PolicyVariables, loops: int = 0) -> Term:
    """Rewrites one expression for use inside this many loops. Raises Inexpressible."""
    tree = parse(source)
    nesting = loops + _nesting(tree)
    if nesting > len(limits.LOOP_ITEMS):
        raise Inexpressible(f"its CEL nests more than {len(limits.LOOP_ITEMS)} loops, which could cost too much")
    return _Translator(names, variables, loops, limits.LOOP_ITEMS[nesting - 1]).term(tree)


def _nesting(node: Node) -> int:
    macro = macro_of(node) if isinstance(node, Call) else None
    if macro and macro.name != "bind":
        return max(_nesting(macro.subject), 1 + max(map(_nesting, macro.bodies)))
    return max(map(_nesting, children(node)), default=0)


class _Translator:
    def __init__(self, names: Names, variables: PolicyVariables, loops: int, most_items: int) -> None:
        self._names = names
        self._variables = variables
        self._loops = loops
        self._most_items = most_items

    def term(self, node: Node) -> Term:
        term = self._term(node)
        needs = tuple(need for need in dict.fromkeys(term.needs) if need != TRUE)
        if sum(map(len, needs)) > _LONGEST_INLINE:
            needs = (self._short(all_of(*needs)),)
        # The server forgets its own types in a variable, and with them the methods that they have.
        keep = term.type not in JSON_TYPES or term.constant
        return term._replace(
            text=term.text if keep else self._short(term.text),
            needs=needs,
            present=term.present and self._short(term.present),
            false=term.false and self._short(term.false),
        )

    def _short(self, text: str) -> str:
        if self._loops and len(text) > _LONGEST_IN_A_LOOP:
            raise Inexpressible("its CEL would be longer than the API server accepts")
        return text if self._loops or len(text) <= _LONGEST_INLINE else self._variables.define("part", text)

    def _term(self, node: Node) -> Term:
        if isinstance(node, Literal):
            return constant(node.value)
        if isinstance(node, Name):
            return self._name(node.name)
        if isinstance(node, Select):
            found = terms.optional_field(operand := self.term(node.operand), node.field)
            return terms.value_of(found) if operand.present is None else found
        if isinstance(node, ListOf):
            return self._list(node)
        if isinstance(node, MapOf):
            return self._map(node)
        macro = macro_of(node)
        return self._macro(macro) if macro else self._call(node)

    def _name(self, name: str) -> Term:
        if name in self._names:
            return self._names[name]
        if name in _TYPE_NAMES:
            return Term(dyn(name), "type")
        if name == "related":
            raise Inexpressible("it reads related objects, which an admission policy cannot look up")
        raise Inexpressible(f"its CEL uses {name}, which the export does not know")

    def _list(self, node: ListOf) -> Term:
        items = [storable(self.term(item)) for item, _ in node.items]
        if all(item.constant for item in items):
            return constant([item.constant[0] for item in items if item.constant])
        return Term(list_of(item.text for item in items), "list", terms.needs_of(*items))

    def _map(self, node: MapOf) -> Term:
        pairs = [(plain(self.term(key)), storable(self.term(value))) for key, value, _ in node.entries]
        if any(key.type not in ("string", "dyn") for key, _ in pairs):
            raise Inexpressible("its CEL builds a map whose keys are not strings")
        text = "dyn({" + ", ".join(f"{dyn(key.text)}: {dyn(value.text)}" for key, value in pairs) + "})"
        needs = terms.needs_of(*(term for pair in pairs for term in pair))
        return Term(text, "map", (*needs, *(typed(key, "string") for key, _ in pairs)))

    def _call(self, node: Call) -> Term:
        name, target = node.function, node.target
        if name == "has" and isinstance(field := node.arguments[0], Select):
            return terms.has_value(terms.optional_field(self.term(field.operand), field.field))
        if isinstance(target, Name) and target.name in _NAMESPACES and target.name not in self._names:
            name, target = f"{target.name}.{name}", None
        operands = [self.term(operand) for operand in (node.arguments if target is None else (target, *node.arguments))]
        if name in terms.FORMS:
            return terms.FORMS[name](*operands)
        return call(name, operands, target is not None, self._loops)

    def _macro(self, macro: Macro) -> Term:
        subject = self.term(macro.subject)
        if macro.name == "bind":
            names = {**self._names, macro.variables[0]: subject}
            return _Translator(names, self._variables, self._loops, self._most_items).term(macro.bodies[0])
        if macro.name not in _LOOPS:
            raise Inexpressible(_UNFORESEEN.format(macro.name))
        if typed(plain(subject), "list", "map") == FALSE:
            return FAILS
        renamed = {name: Term(f"{name}_{self._loops}") for name in macro.variables}
        inner = _Translator({**self._names, **renamed}, self._variables, self._loops + 1, self._most_items)
        bodies = [inner.term(body) for body in macro.bodies]
        if subject.constant is not None and len(subject.constant[0]) <= self._most_items:
            needs = subject.needs
        else:
            needs = (*subject.needs, typed(subject, "list", "map"), f"size({subject.text}) <= {self._most_items}")
        return _loop(macro.name, subject.text, ", ".join(term.text for term in renamed.values()), needs, bodies)


def _loop(name: str, subject: str, declared: str, needs: tuple[str, ...], bodies: list[Term]) -> Term:
    def over(macro: str, *arguments: str) -> str:
        return f"{subject}.{macro}({declared}, {', '.join(arguments)})"

    def for_all(condition: str) -> str:
        return TRUE if condition == TRUE else over("all", condition)

    if name in ("all", "exists"):
        body, opposite = truth_of(bodies[0]), "exists" if name == "all" else "all"
        return terms.term_of(Truth(all_of(*needs, over(name, body.true)), all_of(*needs, over(opposite, body.false))))
    if name in ("exists_one", "existsOne", "filter"):
        test = truth_of(bodies[0])
        needs = (*needs, for_all(test.decided))
        if name == "filter":
            return Term(dyn(over(name, test.true)), "list", needs)
        return Term(over("existsOne" if "," in declared else "exists_one", test.true), "bool", needs)
    test, result = truth_of(bodies[0]) if len(bodies) == 2 else terms.total(TRUE), storable(bodies[-1])
    needs = (*needs, for_all(any_of(test.false, all_of(test.true, *result.needs))))
    text = over(name, *([test.true] if len(bodies) == 2 else []), dyn(result.text))
    return Term(dyn(text), "map" if name == "transformMap" else "list", needs)


class Overload(NamedTuple):
    """One signature in `functions.yaml`."""

    parameters: tuple[str, ...]
    result: str
    condition: str

    @classmethod
    def of(cls, signature: str, condition: str | None) -> "Overload":
        parameters, result = signature.split(" -> ")
        return cls(tuple(parameters.split()), result, condition or TRUE)


FUNCTIONS: dict[str, list[Overload]] = {
    name: [Overload.of(*overload) for overload in overloads.items()]
    for names, overloads in read_table("functions.yaml").items()
    for name in names.split()
}
_TAKE_A_PATTERN = ("matches", "find", "findAll")
_PLACEHOLDER = re.compile(r"\$([0-2]|scan|search)")


def call(name: str, operands: Sequence[Term], is_method: bool, loops: int) -> Term:
    """A call of a function of `functions.yaml`, inside this many loops."""
    overloads = [overload for overload in FUNCTIONS.get(name, ()) if len(overload.parameters) == len(operands)]
    if not overloads or (name == "ip" and is_method):
        raise Inexpressible(_UNFORESEEN.format(name))
    if name in _TAKE_A_PATTERN and operands[1].constant is None:
        raise Inexpressible("its CEL matches against a pattern that is not a constant, and so may not be a valid one")
    if name in _TAKE_A_PATTERN and _evaluated(f"''.find({operands[1].text}) == ''") == FALSE:
        return FAILS
    cases = dict(_cases(overloads, operands, _sizes(name, operands, loops)))
    if not cases:
        _refuse_other_types(name, operands)
        return FAILS
    results = set(cases.values())
    result = results.pop() if len(results) == 1 else "dyn"
    text = _spelt(name, [operand.text for operand in operands], is_method)
    needs = (*(need for operand in operands for need in operand.needs), any_of(*cases))
    return Term(dyn(text) if result in ("dyn", "list", "type") else text, result, needs)


def _sizes(name: str, operands: Sequence[Term], loops: int) -> dict[str, int]:
    scan = limits.SCANNED[loops]
    if name in _TAKE_A_PATTERN:
        # The server charges for the length of the text times that of the pattern.
        usual = limits.PATTERN_CHARACTERS[min(loops, 1)]
        scan = max(scan * usual // max(len(operands[1].text), usual), 64)
    return {"scan": scan, "search": limits.SEARCHED[loops]}


def _cases(overloads: list[Overload], operands: Sequence[Term], sizes: dict[str, int]) -> Iterator[tuple[str, str]]:
    """The condition for each overload that could apply, with its result."""
    for overload in overloads:
        tests = [_accepts(parameter, operand) for parameter, operand in zip(overload.parameters, operands, strict=True)]
        if FALSE not in tests and (condition := _filled(overload.condition, operands, sizes)) != FALSE:
            yield all_of(*tests, condition), overload.result


def _accepts(parameter: str, operand: Term) -> str:
    if parameter == "any":
        storable(operand)
        return TRUE
    return typed(plain(operand), *parameter.split("|"))


def _filled(template: str, operands: Sequence[Term], sizes: dict[str, int]) -> str:
    used = [operands[int(place)] for place in _PLACEHOLDER.findall(template) if place not in sizes]
    text = _PLACEHOLDER.sub(lambda at: str(sizes.get(at[1]) or operands[int(at[1])].text), template)
    # The server works out a constant conversion when it loads the policy, and refuses the policy if that fails.
    return _evaluated(text) if used and all(operand.constant for operand in used) else text


def _evaluated(condition: str) -> str:
    """TRUE or FALSE for a condition on constants. One that fails is false."""
    try:
        return TRUE if compile_expression(condition, ()).evaluate({}) else FALSE
    except (CelCompileError, CelEvaluationError):
        return FALSE


def _refuse_other_types(name: str, operands: Sequence[Term]) -> None:
    """The table lists every overload for JSON values, but only some for the rest."""
    for operand in operands:
        if operand.type not in JSON_TYPES:
            raise Inexpressible(f"its CEL uses {name.strip('_@')} on a {operand.type}, which could fail")


def _spelt(name: str, operands: list[str], is_method: bool) -> str:
    if name == "-_":
        return f"(-{operands[0]})"
    if name.startswith(("_", "@")):
        return f"({operands[0]} {name.strip('_@')} {operands[1]})"
    if is_method:
        return f"{operands[0]}.{name}({', '.join(operands[1:])})"
    return f"{name}({', '.join(operands)})"
