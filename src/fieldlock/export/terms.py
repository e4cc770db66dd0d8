"""A piece of a policy's own CEL, rewritten together with the conditions under which it does not fail.

CEL cannot catch an error, but `false && error` is false. So a failure can be foreseen, and turned into a 403.
"""

from collections.abc import Callable
from typing import NamedTuple

from fieldlock.export.logic import FALSE, NULL, TRUE, all_of, any_of, choose, is_a, negated
from fieldlock.export.values import Inexpressible, dyn, literal
from fieldlock.export.writing import has_key, member
from fieldlock.model.values import Json

JSON_TYPES = frozenset({"dyn", "null_type", "bool", "int", "double", "string", "list", "map"})
_TYPE_OF = {type(None): "null_type", bool: "bool", int: "int", float: "double", str: "string", dict: "map"}


class Term(NamedTuple):
    """An expression, with its type and the conditions under which it does not fail."""

    text: str
    """Cannot fail once `needs` are met."""
    type: str = "dyn"
    """What `type()` would give, or `dyn` for any JSON value."""
    needs: tuple[str, ...] = ()
    """Each can be evaluated once those before it are true."""
    present: str | None = None
    """For an optional: whether it has a value. `text` and `type` are then that value's."""
    false: str | None = None
    """For logic that may survive a failed operand: when it is false. `text` then says when it is true."""
    constant: tuple[Json] | None = None


class Truth(NamedTuple):
    """Two conditions that cannot fail. If neither is true, the expression would have failed."""

    true: str
    false: str

    @property
    def is_total(self) -> bool:
        return self.false == negated(self.true) or self.true == negated(self.false)

    @property
    def decided(self) -> str:
        return TRUE if self.is_total else any_of(self.true, self.false)

    def then(self, other: "Truth") -> "Truth":
        """Both, where a failure of the first is final."""
        if self.is_total and other.is_total:
            return total(all_of(self.true, other.true))
        return Truth(all_of(self.true, other.true), any_of(self.false, all_of(self.true, other.false)))


def total(condition: str) -> Truth:
    """The Truth of a condition that cannot fail."""
    return Truth(condition, negated(condition))


FAILS = Term(dyn(NULL), needs=(FALSE,))


def constant(value: Json) -> Term:
    kind = "list" if isinstance(value, list) else _TYPE_OF.get(type(value))
    if kind is None:
        raise Inexpressible("its CEL uses bytes or an unsigned number")
    if kind == "int" and not -(2**63) <= value < 2**63:
        return constant(float(value))
    return Term(dyn(NULL) if value is None else literal(value), kind, constant=(value,))


def typed(term: Term, *types: str) -> str:
    """The condition that the value has one of these types."""
    if term.type != "dyn":
        return TRUE if term.type in types else FALSE
    return is_a(term.text, *types) if JSON_TYPES.issuperset(types) else FALSE


def plain(term: Term) -> Term:
    if term.present is not None:
        raise Inexpressible("its CEL uses an optional value other than through orValue, or, hasValue or value")
    return term


def storable(term: Term) -> Term:
    """The term, if it may be held as `dyn`. The server's own types fail when they are compared with others."""
    if plain(term).type not in JSON_TYPES and term.type != "type":
        raise Inexpressible(f"its CEL mixes a {term.type} with other values")
    return term


def truth_of(term: Term) -> Truth:
    if plain(term).false is not None:
        return Truth(term.text, term.false or FALSE)
    if term.type == "bool":
        true, false = term.text, negated(term.text)
    elif term.type == "dyn":
        true, false = f"{term.text} == true", f"{term.text} == false"
    else:
        return Truth(FALSE, FALSE)
    return Truth(all_of(*term.needs, true), all_of(*term.needs, false))


def term_of(truth: Truth) -> Term:
    text = truth.true if truth.true in (TRUE, FALSE) else f"({truth.true})"
    return Term(text, "bool") if truth.is_total else Term(text, "bool", (truth.decided,), false=truth.false)


def either(condition: str, then: Term, otherwise: Term) -> tuple[str, str]:
    """The text and type of a choice between two values."""
    if condition in (TRUE, FALSE):
        chosen = then if condition == TRUE else otherwise
        return chosen.text, chosen.type
    if then.type == otherwise.type:
        return choose(condition, then.text, otherwise.text), then.type
    one, other = (storable(term._replace(present=None)) for term in (then, otherwise))
    return choose(condition, dyn(one.text), dyn(other.text)), "dyn"


# The parts of CEL that are not plain functions: logic, equality, selection and optionals.


def needs_of(*terms: Term) -> tuple[str, ...]:
    return tuple(need for term in terms for need in term.needs)


def optional_field(operand: Term, field: str) -> Term:
    """`operand.?field`, which looks through an optional."""
    if operand.constant and operand.present is None and isinstance(known := operand.constant[0], dict):
        return constant(known[field])._replace(present=TRUE) if field in known else _none()
    is_map = typed(operand, "map")
    if is_map == FALSE:
        return _none()._replace(needs=operand.needs)
    present = all_of(operand.present or TRUE, is_map, has_key(operand.text, field))
    return Term(member(operand.text, field), "dyn", operand.needs, present)


def _selected(operand: Term, field: Term) -> Term:
    assert field.constant is not None
    return optional_field(operand, field.constant[0])


def _optional_item(operand: Term, key: Term) -> Term:
    """`operand[?key]`."""
    is_list, is_map, is_number = typed(operand, "list"), typed(operand, "map"), typed(storable(key), "int")
    there = operand.present or TRUE
    needs = (
        *needs_of(operand, key),
        any_of(is_number, all_of(typed(key, "string", "bool", "double"), negated(all_of(there, is_list)))),
    )
    if key.constant and isinstance(key.constant[0], str):
        return optional_field(operand, key.constant[0])._replace(needs=needs)
    in_list = all_of(is_list, is_number, f"0 <= {key.text} && {key.text} < size({operand.text})")
    present = all_of(there, any_of(in_list, all_of(is_map, f"{key.text} in {operand.text}")))
    return Term(FAILS.text if present == FALSE else f"{operand.text}[{key.text}]", "dyn", needs, present)


def _item(operand: Term, key: Term) -> Term:
    found = _optional_item(operand, key)
    return found if operand.present is not None else value_of(found)


def _none() -> Term:
    return Term(FAILS.text, present=FALSE)


def value_of(optional: Term) -> Term:
    if optional.present is None:
        return FAILS
    return optional._replace(needs=(*optional.needs, optional.present), present=None)


def has_value(optional: Term) -> Term:
    if optional.present is None:
        return FAILS
    return term_of(total(optional.present))._replace(needs=optional.needs)


def _or_value(optional: Term, fallback: Term) -> Term:
    return _or(optional, plain(fallback)._replace(present=TRUE))._replace(present=None)


def _or(optional: Term, fallback: Term) -> Term:
    if optional.present is None or fallback.present is None:
        return FAILS
    needs = (*optional.needs, any_of(optional.present, all_of(*fallback.needs)))
    return Term(*either(optional.present, optional, fallback), needs, any_of(optional.present, fallback.present))


def _conditional(condition: Term, then: Term, otherwise: Term) -> Term:
    test = truth_of(condition)
    if then.needs or otherwise.needs:
        need = any_of(all_of(test.true, *then.needs), all_of(test.false, *otherwise.needs))
    else:
        need = test.decided
    if then.present is None or otherwise.present is None:
        return Term(*either(test.true, plain(then), plain(otherwise)), (need,))
    return Term(*either(test.true, then, otherwise), (need,), choose(test.true, then.present, otherwise.present))


def _logical_and(left: Term, right: Term) -> Term:
    one, other = truth_of(left), truth_of(right)
    true = all_of(one.true, other.true)
    return term_of(total(true) if one.is_total and other.is_total else Truth(true, any_of(one.false, other.false)))


def _logical_or(left: Term, right: Term) -> Term:
    one, other = truth_of(left), truth_of(right)
    true = any_of(one.true, other.true)
    return term_of(total(true) if one.is_total and other.is_total else Truth(true, all_of(one.false, other.false)))


def _not(operand: Term) -> Term:
    truth = truth_of(operand)
    return term_of(Truth(truth.false, truth.true))


def _equal(left: Term, right: Term, sign: str = "==") -> Term:
    needs = needs_of(left, right)
    if left.present is not None and right.present is not None:
        same = _equal(left._replace(present=None), right._replace(present=None)).text
        text = choose(left.present, all_of(right.present, same), negated(right.present))
        return Term(f"({text if sign == '==' else negated(text)})", "bool", needs)
    if plain(left).type == plain(right).type:
        return Term(f"({left.text} {sign} {right.text})", "bool", needs)
    loose = storable(left).type == "dyn" or storable(right).type == "dyn"
    return Term(f"({left.text if loose else dyn(left.text)} {sign} {storable(right).text})", "bool", needs)


FORMS: dict[str, Callable[..., Term]] = {
    "_&&_": _logical_and,
    "_||_": _logical_or,
    "!_": _not,
    "_?_:_": _conditional,
    "_==_": _equal,
    "_!=_": lambda left, right: _equal(left, right, "!="),
    "_?._": _selected,
    "_[_]": _item,
    "_[?_]": _optional_item,
    "or": _or,
    "orValue": _or_value,
    "hasValue": has_value,
    "value": value_of,
    "optional.of": lambda value: plain(value)._replace(present=TRUE, false=None),
    "optional.none": _none,
    "dyn": lambda value: value,
}
