"""Writes conditions and choices in CEL. What is already decided is left out."""

from collections.abc import Iterable

from fieldlock.export.values import closes_at_end, dyn

TRUE, FALSE, NULL = "true", "false", "null"
IS_SUBRESOURCE = "(request.?subResource.orValue('') != '')"


def all_of(*conditions: str) -> str:
    return _joined(conditions, " && ", TRUE, FALSE)


def any_of(*conditions: str) -> str:
    return _joined(conditions, " || ", FALSE, TRUE)


def _joined(conditions: Iterable[str], operator: str, neutral: str, decisive: str) -> str:
    kept = [condition for condition in dict.fromkeys(conditions) if condition != neutral]
    if decisive in kept:
        return decisive
    return f"({operator.join(kept)})" if len(kept) > 1 else kept[0] if kept else neutral


def negated(condition: str) -> str:
    if condition in (TRUE, FALSE):
        return TRUE if condition == FALSE else FALSE
    return f"!{condition}" if condition.startswith("(") and closes_at_end(condition) else f"!({condition})"


def choose(condition: str, then: str, otherwise: str) -> str:
    if condition in (TRUE, FALSE) or then == otherwise:
        return otherwise if condition == FALSE else then
    return f"({condition} ? {then} : {otherwise})"


def first_of(cases: Iterable[tuple[str, str]], otherwise: str) -> str:
    """The result of the first case whose condition is true."""
    for condition, result in reversed(list(cases)):
        otherwise = choose(condition, result, otherwise)
    return otherwise


def is_a(value: str, *types: str) -> str:
    if len(types) == 1:
        return f"type({value}) == {types[0]}"
    return f"type({value}) in [{', '.join(map(dyn, types))}]"
