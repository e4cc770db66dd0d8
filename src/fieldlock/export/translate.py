"""Rewrites a policy's own CEL so that the API server can run it and it cannot fail."""

from collections.abc import Mapping
from typing import TypeAlias

from fieldlock.cel.macros import Macro, macro_of
from fieldlock.cel.syntax import Call, ListOf, Literal, MapOf, Name, Node, Select, children, parse
from fieldlock.export import limits, terms
from fieldlock.export.functions import UNFORESEEN, call
from fieldlock.export.logic import FALSE, TRUE, all_of, any_of
from fieldlock.export.terms import FAILS, JSON_TYPES, Term, Truth, constant, plain, storable, truth_of, typed
from fieldlock.export.values import Inexpressible, dyn, list_of
from fieldlock.export.variables import PolicyVariables

Names: TypeAlias = Mapping[str, Term]

_TYPE_NAMES = (JSON_TYPES - {"dyn"}) | {"type", "uint", "bytes"}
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
            raise Inexpressible(UNFORESEEN.format(macro.name))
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
