"""The checks of the variables that a ClusterClass declares."""

from collections.abc import Iterator
from typing import Final

from fieldlock.cel.errors import CelCompileError
from fieldlock.cel.library.regexes import is_valid_pattern
from fieldlock.kube.crd.definition import with_defaults
from fieldlock.kube.crd.schema import Schema, Validation
from fieldlock.kube.crd.structure import JSON_TYPES
from fieldlock.kube.crd.validations import program_of
from fieldlock.model.findings import Finding
from fieldlock.model.objects import text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import Json, JsonObject
from fieldlock.packs.cluster_class.parts import items_at, map_at
from fieldlock.packs.cluster_class.shared_checks import refusal, repeated
from fieldlock.packs.cluster_class.variables import SCHEMA, value_faults

_RULES: Final = "x-kubernetes-validations"


def variables(change: Change) -> Iterator[Finding]:
    declared = items_at(change.new, ("spec", "variables"))
    yield from repeated(declared)
    for path, variable in declared:
        name = text_at(variable, ("name",))
        if name in ("", "builtin") or "." in name:
            yield refusal((*path, "name"), "must be a name without a dot, and cannot be builtin", new=name)
        yield from _schema_findings(map_at(variable, SCHEMA), (*path, *SCHEMA), in_list=False)


def _schema_findings(written: JsonObject, path: FieldPath, in_list: bool) -> Iterator[Finding]:
    schema = Schema(written)
    keywords = schema.keywords
    if schema.unreadable:
        yield refusal(path, f"is not a schema: {schema.unreadable}")
        return
    is_open = keywords.int_or_string or keywords.preserve_unknown_fields
    if keywords.type not in JSON_TYPES and (keywords.type or not is_open):
        yield refusal((*path, "type"), f"must be one of {', '.join(JSON_TYPES)}", new=written.get("type"))
        return
    if keywords.type == "array" and keywords.items is None:
        yield refusal((*path, "items"), "is required for an array")
    if keywords.properties and keywords.additional_properties is not None:
        yield refusal((*path, "additionalProperties"), "cannot be set together with properties")
    if not is_valid_pattern(keywords.pattern):
        yield refusal((*path, "pattern"), "must be an RE2 expression", new=keywords.pattern)
    for index, validation in enumerate(keywords.validations):
        yield from _rule_findings(validation, (*path, _RULES, index), in_list)
    yield from _sample_findings(written, schema, path)
    below: list[FieldPath] = [("properties", name) for name in keywords.properties]
    below += [(key,) for key in ("items", "additionalProperties") if isinstance(written.get(key), dict)]
    for step in below:
        yield from _schema_findings(map_at(written, step), (*path, *step), in_list or step == ("items",))


def _rule_findings(validation: Validation, path: FieldPath, in_list: bool) -> Iterator[Finding]:
    for key, source in (("rule", validation.rule), ("messageExpression", validation.message_expression)):
        try:
            if (source or key == "rule") and "oldSelf" in program_of(source).reads and in_list:
                yield refusal((*path, key), "cannot use oldSelf inside a list, whose items have no old value")
        except CelCompileError as error:
            yield refusal((*path, key), f"does not compile: {error}")


def _sample_findings(written: JsonObject, schema: Schema, path: FieldPath) -> Iterator[Finding]:
    """The default, the example and each value of the enum must fit the schema themselves."""
    samples: dict[FieldPath, Json] = {(key,): written.get(key) for key in ("default", "example")}
    samples |= {("enum", index): choice for index, choice in enumerate(schema.keywords.enum)}
    for place, sample in samples.items():
        faults = () if sample is None else value_faults(None, with_defaults(sample, schema), schema, written)
        errors = (fault for fault in faults if not fault.is_warning)
        yield from (refusal((*path, *place, *fault.path), fault.message) for fault in errors)
