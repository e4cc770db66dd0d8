"""The OpenAPI keywords of a schema, and embedded resources, as the server validates them."""

import math
from collections.abc import Iterator
from itertools import chain

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.kube.crd.fault import UNEVALUATED, CrdFault
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Keywords, Schema
from fieldlock.kube.crd.structure import JSON_TYPES, wrong_type
from fieldlock.kube.formats import LETTER_FIRST_LABEL, PATH_SEGMENT
from fieldlock.kube.metadata import MetadataRule
from fieldlock.kube.releases import enforces_crd_format
from fieldlock.model.errors import MOST_SUGGESTIONS, nearest_name
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.rules import Change
from fieldlock.model.values import Json, JsonObject, describe, same

FORGIVEN = "let through because it has not changed; the object could not be created again"

_TYPES = JSON_TYPES | {"integer": (int,)}
_MOST_CHOICES_SHOWN = 12
_RANGES = {("integer", "int32"): (-(2**31), 2**31 - 1), ("number", "float"): (-3.4028235e38, 3.4028235e38)}


class Constraints:
    """Checks one object against its schema. A fault that ratcheting forgives is a warning."""

    def __init__(self, ratchet: Ratchet, kubernetes_minor: int) -> None:
        self._ratchet = ratchet
        self._minor = kubernetes_minor
        self._suggestions = 0

    def faults(self, value: Json, schema: Schema, path: FieldPath = ()) -> list[CrdFault]:
        keywords = schema.keywords
        if fault := _type_fault(value, keywords, path):
            return [fault]
        found: list[CrdFault] = []
        if keywords.enum and not _is_choice(value, keywords.enum):
            found.append(self._not_a_choice(value, keywords.enum, path))
        if isinstance(value, str):
            found += self._text_faults(value, keywords, path)
        elif isinstance(value, dict):
            found += _count_faults(len(value), keywords.min_properties, keywords.max_properties, "field", path)
            found += (
                CrdFault((*path, key), "is required", keyword="required")
                for key in keywords.required
                if key not in value
            )
            for key, member in value.items():
                found += self._member_faults(member, schema.member(key), (*path, key))
        elif isinstance(value, list):
            found += _count_faults(len(value), keywords.min_items, keywords.max_items, "item", path)
            for index, item in enumerate(value):
                found += self._member_faults(item, schema.item(), (*path, index))
        elif type(value) in (int, float):
            found += (CrdFault(path, message, value) for message in _number_messages(value, keywords))
            found += self._range_faults(value, keywords, path)
        if value is not None and schema.branches:
            found += self._branch_faults(value, schema, path)
        return found

    def _range_faults(self, number: float, keywords: Keywords, path: FieldPath) -> Iterator[CrdFault]:
        bounds = _RANGES.get((keywords.type, keywords.format))
        if bounds and not bounds[0] <= number <= bounds[1] and enforces_crd_format(keywords.format, self._minor):
            yield CrdFault(path, f"must fit the format {keywords.format}", number)

    def _not_a_choice(self, value: Json, choices: list[Json], path: FieldPath) -> CrdFault:
        shown = ", ".join(describe(choice) for choice in choices[:_MOST_CHOICES_SHOWN])
        more = f" and {len(choices) - _MOST_CHOICES_SHOWN} more" if len(choices) > _MOST_CHOICES_SHOWN else ""
        nearest = None
        if isinstance(value, str) and self._suggestions < MOST_SUGGESTIONS:
            self._suggestions += 1
            nearest = nearest_name(value, [choice for choice in choices if isinstance(choice, str)])
        hint = nearest and f"did you mean {nearest!r}?"
        return CrdFault(path, f"must be one of {shown}{more}", value, hint=hint, keyword="enum")

    def _member_faults(self, value: Json, schema: Schema | None, path: FieldPath) -> list[CrdFault]:
        found = [] if schema is None else self.faults(value, schema, path)
        return [fault.as_warning(FORGIVEN) for fault in found] if found and self._ratchet.forgives(path) else found

    def _branch_faults(self, value: Json, schema: Schema, path: FieldPath) -> Iterator[CrdFault]:
        for name, branches in schema.branches.items():
            found = [self.faults(value, branch, path) for branch in branches]
            failures = [[fault for fault in faults if not fault.is_warning] for faults in found]
            fitting = failures.count([])
            if name == "allOf":
                yield from chain.from_iterable(found)
            elif name != "not" and fitting == 0:
                reasons = dict.fromkeys(_relative(errors[0], path) for errors in failures)
                yield CrdFault(path, f"fits none of the forms in the schema's {name}: {', or '.join(reasons)}")
            elif name == "oneOf" and fitting > 1:
                yield CrdFault(path, f"fits {fitting} of the forms in the schema's oneOf, and must fit exactly one")
            elif name == "not" and fitting:
                yield CrdFault(path, f"must not fit {describe(schema.keywords.negated)}")

    def _text_faults(self, text: str, keywords: Keywords, path: FieldPath) -> Iterator[CrdFault]:
        for fault in _count_faults(len(text), keywords.min_length, keywords.max_length, "character", path):
            yield fault._replace(new=text)
        if keywords.pattern or keywords.format:
            yield from self._form_faults(text, keywords, path)

    def _form_faults(self, text: str, keywords: Keywords, path: FieldPath) -> Iterator[CrdFault]:
        # These load CEL's library, which is large, and which the catalogue's schemas do not need.
        from fieldlock.cel.library.regexes import matches
        from fieldlock.kube.crd.formats import has_format

        if keywords.pattern:
            try:
                if not matches(text, keywords.pattern):
                    yield CrdFault(path, f"must match {keywords.pattern}", text)
            except CelEvaluationError:
                message = f"was not checked against the pattern {keywords.pattern}, which cannot be read"
                yield CrdFault(path, message, rule=UNEVALUATED, is_warning=True)
        if keywords.format and not has_format(text, keywords.format, self._minor):
            yield CrdFault(path, f"must have the format {keywords.format}", text)


def _type_fault(value: Json, keywords: Keywords, path: FieldPath) -> CrdFault | None:
    if value is None and keywords.nullable:
        return None
    if keywords.int_or_string:
        return None if type(value) in (int, str) else wrong_type(path, value, "an integer or a string")
    if keywords.type in _TYPES and type(value) not in _TYPES[keywords.type]:
        return wrong_type(path, value, keywords.type)
    overflows = keywords.type == "integer" and not -(2**63) <= value < 2**63
    return wrong_type(path, value, "a 64-bit integer") if overflows else None


def _is_choice(value: Json, choices: list[Json]) -> bool:
    """The server converts the value to each choice's type first, which cuts off a fraction. No null is a choice."""
    if isinstance(value, str):
        return value in choices
    whole = int(value) if isinstance(value, float) and math.isfinite(value) else value
    return value is not None and any(same(whole if type(choice) is int else value, choice) for choice in choices)


def _count_faults(count: int, least: int | None, most: int | None, unit: str, path: FieldPath) -> Iterator[CrdFault]:
    if least is not None and count < least:
        yield CrdFault(path, f"must have at least {least} {unit}{'s' * (least != 1)}")
    if most is not None and count > most:
        yield CrdFault(path, f"must have at most {most} {unit}{'s' * (most != 1)}")


def _number_messages(number: float, keywords: Keywords) -> Iterator[str]:
    """For a whole number, the server cuts the fraction off each bound."""
    least, most, factor = (
        int(bound) if isinstance(number, int) and bound is not None and abs(bound) < 2**63 else bound
        for bound in (keywords.minimum, keywords.maximum, keywords.multiple_of)
    )
    if least is not None and (number <= least if keywords.exclusive_minimum else number < least):
        yield f"must be {'more than' if keywords.exclusive_minimum else 'at least'} {keywords.minimum}"
    if most is not None and (number >= most if keywords.exclusive_maximum else number > most):
        yield f"must be {'less than' if keywords.exclusive_maximum else 'at most'} {keywords.maximum}"
    if factor is not None and not _is_multiple(number, factor):
        yield f"must be a multiple of {keywords.multiple_of}"


def _is_multiple(number: float, factor: float) -> bool:
    if not factor > 0:
        return False
    if isinstance(number, int):
        return number % factor == 0
    times = abs(number / factor)
    return times < 2**53 and abs(times - round(times)) <= times * 1e-9


def _relative(fault: CrdFault, path: FieldPath) -> str:
    return f"{format_path(fault.path[len(path) :]) or 'it'} {fault.message}"


_METADATA = MetadataRule(PATH_SEGMENT)


def embedded_faults(value: Json, schema: Schema | None, path: FieldPath = ()) -> Iterator[CrdFault]:
    """What the server demands of each value marked `x-kubernetes-embedded-resource`."""
    if schema is None:
        return
    if isinstance(value, dict):
        if path and schema.is_resource:
            yield from _resource_faults(value, path)
        for key, member in value.items():
            if isinstance(member, dict | list):
                yield from embedded_faults(member, schema.member(key), (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from embedded_faults(item, schema.item(), (*path, index))


def _resource_faults(resource: JsonObject, path: FieldPath) -> Iterator[CrdFault]:
    for key in ("apiVersion", "kind"):
        if resource.get(key, "") == "":
            yield CrdFault((*path, key), "is required")
    api_version, kind = resource.get("apiVersion"), resource.get("kind")
    if isinstance(api_version, str) and api_version.count("/") > 1:
        yield CrdFault((*path, "apiVersion"), "must be a version, or a group and a version", api_version)
    if isinstance(kind, str) and kind and not LETTER_FIRST_LABEL.accepts(kind.lower()):
        yield CrdFault((*path, "kind"), "must be at most 63 letters, digits or '-', starting with a letter", kind)
    for finding in _METADATA.check(Change(None, resource)):
        yield CrdFault((*path, *finding.path), finding.message, finding.new, hint=finding.hint)
