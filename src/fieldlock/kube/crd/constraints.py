"""The OpenAPI keywords of a schema, as the server validates them."""

import math
from collections.abc import Iterator

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.kube.crd.fault import UNEVALUATED, Fault
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Keywords, Schema
from fieldlock.kube.crd.structure import wrong_type
from fieldlock.model.errors import MOST_SUGGESTIONS, nearest_name
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import Json, describe, same

FORGIVEN = "let through because it has not changed; the object could not be created again"

_TYPES: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int,), "number": (int, float)}
_TYPES |= {"boolean": (bool,), "object": (dict,), "array": (list,)}
_MOST_CHOICES_SHOWN = 12


class Constraints:
    def __init__(self, ratchet: Ratchet, kubernetes_minor: int) -> None:
        self._ratchet = ratchet
        self._minor = kubernetes_minor
        self._suggestions = 0

    def faults(self, value: Json, schema: Schema, path: FieldPath = ()) -> list[Fault]:
        says = schema.says
        if fault := _type_fault(value, says, path):
            return [fault]
        found = [self._not_a_choice(value, says.enum, path)] if says.enum and not _is_choice(value, says.enum) else []
        if isinstance(value, str):
            found += self._text_faults(value, says, path)
        elif isinstance(value, dict):
            found += _count_faults(len(value), says.min_properties, says.max_properties, "field", path)
            found += (Fault((*path, key), "is required") for key in says.required if key not in value)
            for key, member in value.items():
                found += self._member_faults(member, schema.member(key), (*path, key))
        elif isinstance(value, list):
            found += _count_faults(len(value), says.min_items, says.max_items, "item", path)
            for index, item in enumerate(value):
                found += self._member_faults(item, schema.item(), (*path, index))
        elif type(value) in (int, float):
            found += (Fault(path, message, value) for message in _number_problems(value, says))
        if value is not None and (says.all_of or says.any_of or says.one_of or says.negated is not None):
            found += self._branch_faults(value, schema, path)
        return found

    def _not_a_choice(self, value: Json, choices: list[Json], path: FieldPath) -> Fault:
        shown = ", ".join(describe(choice) for choice in choices[:_MOST_CHOICES_SHOWN])
        more = f" and {len(choices) - _MOST_CHOICES_SHOWN} more" if len(choices) > _MOST_CHOICES_SHOWN else ""
        nearest = None
        if isinstance(value, str) and self._suggestions < MOST_SUGGESTIONS:
            self._suggestions += 1
            nearest = nearest_name(value, [choice for choice in choices if isinstance(choice, str)])
        return Fault(path, f"must be one of {shown}{more}", value, hint=nearest and f"did you mean {nearest!r}?")

    def _member_faults(self, value: Json, schema: Schema | None, path: FieldPath) -> list[Fault]:
        found = [] if schema is None else self.faults(value, schema, path)
        return [fault.as_warning(FORGIVEN) for fault in found] if found and self._ratchet.forgives(path) else found

    def _errors(self, value: Json, schema: Schema, path: FieldPath) -> list[Fault]:
        return [fault for fault in self.faults(value, schema, path) if not fault.is_warning]

    def _branch_faults(self, value: Json, schema: Schema, path: FieldPath) -> Iterator[Fault]:
        for branch in schema.all_of:
            yield from self.faults(value, branch, path)
        for name, branches in (("anyOf", schema.any_of), ("oneOf", schema.one_of)):
            failures = [self._errors(value, branch, path) for branch in branches]
            fitting = failures.count([])
            if branches and fitting == 0:
                reasons = dict.fromkeys(_relative(errors[0], path) for errors in failures)
                yield Fault(path, f"fits none of the forms in the schema's {name}: {', or '.join(reasons)}")
            elif fitting > 1 and name == "oneOf":
                yield Fault(path, f"fits {fitting} of the forms in the schema's oneOf, and must fit exactly one")
        if schema.negated and not self._errors(value, schema.negated, path):
            yield Fault(path, f"must not fit {describe(schema.says.negated)}")

    def _text_faults(self, text: str, says: Keywords, path: FieldPath) -> Iterator[Fault]:
        for fault in _count_faults(len(text), says.min_length, says.max_length, "character", path):
            yield fault._replace(new=text)
        if says.pattern:
            from fieldlock.cel.library.patterns import matches

            try:
                if not matches(text, says.pattern):
                    yield Fault(path, f"must match {says.pattern}", text)
            except CelEvaluationError:
                message = f"was not checked against the pattern {says.pattern}, which cannot be read"
                yield Fault(path, message, rule=UNEVALUATED, is_warning=True)
        if says.format:
            from fieldlock.kube.crd.formats import has_format

            if not has_format(text, says.format, self._minor):
                yield Fault(path, f"must have the format {says.format}", text)


def _type_fault(value: Json, says: Keywords, path: FieldPath) -> Fault | None:
    if value is None and says.nullable:
        return None
    if says.int_or_string:
        return None if type(value) in (int, str) else wrong_type(path, value, "an integer or a string")
    if says.type in _TYPES and type(value) not in _TYPES[says.type]:
        return wrong_type(path, value, says.type)
    return wrong_type(path, value, "a 64-bit integer") if says.type == "integer" and _overflows(value) else None


def _overflows(number: int) -> bool:
    return not -(2**63) <= number < 2**63


def _is_choice(value: Json, choices: list[Json]) -> bool:
    """The server converts the value to each choice's type first, which cuts off a fraction. No null is a choice."""
    if isinstance(value, str):
        return value in choices
    whole = int(value) if isinstance(value, float) and math.isfinite(value) else value
    return value is not None and any(same(whole if type(choice) is int else value, choice) for choice in choices)


def _count_faults(count: int, least: int | None, most: int | None, unit: str, path: FieldPath) -> Iterator[Fault]:
    if least is not None and count < least:
        yield Fault(path, f"must have at least {least} {unit}{'s' * (least != 1)}")
    if most is not None and count > most:
        yield Fault(path, f"must have at most {most} {unit}{'s' * (most != 1)}")


def _number_problems(number: float, says: Keywords) -> Iterator[str]:
    """For a whole number, the server cuts the fraction off each bound."""
    least, most, factor = (
        int(bound) if isinstance(number, int) and bound is not None and abs(bound) < 2**63 else bound
        for bound in (says.minimum, says.maximum, says.multiple_of)
    )
    if least is not None and (number <= least if says.exclusive_minimum else number < least):
        yield f"must be {'more than' if says.exclusive_minimum else 'at least'} {says.minimum}"
    if most is not None and (number >= most if says.exclusive_maximum else number > most):
        yield f"must be {'less than' if says.exclusive_maximum else 'at most'} {says.maximum}"
    if factor is not None and not _is_multiple(number, factor):
        yield f"must be a multiple of {says.multiple_of}"


def _is_multiple(number: float, factor: float) -> bool:
    if not factor > 0:
        return False
    if isinstance(number, int):
        return number % factor == 0
    times = abs(number / factor)
    return times < 2**53 and abs(times - round(times)) <= times * 1e-9


def _relative(fault: Fault, path: FieldPath) -> str:
    return f"{format_path(fault.path[len(path) :]) or 'it'} {fault.message}"
