"""A topology's variables: the defaults that Cluster API's webhook stores, and the values that it refuses."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from fieldlock.kube.crd.constraints import Constraints
from fieldlock.kube.crd.definition import with_defaults
from fieldlock.kube.crd.fault import CrdFault
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.validations import rule_faults, rule_inputs
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION, minor_of
from fieldlock.model.errors import nearest_name
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import text_at
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import ABSENT, Json, JsonObject, identity_of, value_at
from fieldlock.packs.cluster_class.parts import VARIABLES, ClusterClass, Role, items_at, map_at, parts_of

SCHEMA: FieldPath = ("schema", "openAPIV3Schema")


class VariableValue(NamedTuple):
    value: Json
    path: FieldPath | None
    """Where the Cluster writes it. None for a default."""


Variables: TypeAlias = dict[str, VariableValue]
VariableLists: TypeAlias = dict[tuple[Role, str] | None, Variables]
"""The overrides of each part by its key, and under None the variables of the whole Cluster."""


@lru_cache(maxsize=256)
def schemas_of(cluster_class: ClusterClass) -> dict[str, Schema]:
    return {name: Schema(value_at(each, SCHEMA, None)) for name, (_, each) in cluster_class.variables.items()}


def created_variables(cluster: JsonObject, cluster_class: ClusterClass | None) -> VariableLists:
    """As they are stored when the Cluster is created."""
    return _with_defaults(_written(cluster), cluster_class)


def updated_variables(
    old: JsonObject, stored: VariableLists, new: JsonObject, cluster_class: ClusterClass
) -> VariableLists:
    """As they are stored after a server-side apply, which leaves alone the defaults that neither manifest names."""
    before, after = _written(old), _written(new)
    for key, variables in after.items():
        if key is None and before.get(None) and value_at(new, VARIABLES) is ABSENT:
            continue  # The whole list goes, and the defaults in it too.
        for name, kept in stored.get(key, {}).items():
            was = before[key].get(name)
            if name in variables:
                value = _applied(kept.value, was and was.value, variables[name].value)
                variables[name] = variables[name]._replace(value=value)
            elif was is None:
                variables[name] = kept
    return _with_defaults(after, cluster_class)


def _written(cluster: JsonObject) -> VariableLists:
    paths: dict[tuple[Role, str] | None, FieldPath] = {None: VARIABLES}
    paths |= {part.key: (*part.path, "variables", "overrides") for part in parts_of(cluster)}
    return {
        key: {text_at(each, ("name",)): VariableValue(each.get("value"), at) for at, each in items_at(cluster, path)}
        for key, path in paths.items()
    }


def _applied(stored: Json, old: Json, new: Json) -> Json:
    if not (isinstance(stored, dict) and isinstance(new, dict)):
        return new
    old = old if isinstance(old, dict) else {}
    kept = {key: member for key, member in stored.items() if key not in old}
    return kept | {key: _applied(stored.get(key), old.get(key), member) for key, member in new.items()}


def _with_defaults(lists: VariableLists, cluster_class: ClusterClass | None) -> VariableLists:
    """An override gets only the defaults inside its value."""
    schemas = schemas_of(cluster_class) if cluster_class else {}
    defaults = {name: VariableValue(None, None) for name, each in schemas.items() if each.keywords.default is not None}
    return {
        key: {name: each._replace(value=with_defaults(each.value, schemas.get(name))) for name, each in named.items()}
        for key, named in {**lists, None: defaults | lists[None]}.items()
    }


def variable_findings(stored: VariableLists, updated: VariableLists, cluster_class: ClusterClass) -> Iterator[Finding]:
    """Values are left out, since a variable may be a password."""
    schemas, class_name = schemas_of(cluster_class), cluster_class.id.name
    for name, (_, definition) in cluster_class.variables.items():
        if definition.get("required") is True and name not in updated[None]:
            message = f"ClusterClass {class_name} requires the variable {name}, which is not set and has no default"
            yield Finding(path=VARIABLES, rule="", message=message)
    for key, variables in updated.items():
        for name, (value, path) in variables.items():
            if name in schemas:
                was = stored.get(key, {}).get(name)
                written = value_at(cluster_class.variables[name][1], SCHEMA)
                faults = value_faults(was and was.value, value, schemas[name], written)
                yield from (_as_finding(name, path, fault) for fault in faults)
            elif not cluster_class.discovers_variables:
                yield _undeclared(name, path, cluster_class)


def _undeclared(name: str, path: FieldPath | None, cluster_class: ClusterClass) -> Finding:
    message = f"ClusterClass {cluster_class.id.name} does not declare the variable {name}"
    if path is None:
        hint = "Keep the variable in the class until it has been removed from the stored Cluster."
        return Finding(path=VARIABLES, rule="", message=f"{message}, whose default is stored in the Cluster", hint=hint)
    nearest = nearest_name(name, cluster_class.variables)
    return Finding(path=(*path, "name"), rule="", message=message, hint=nearest and f"Did you mean {nearest!r}?")


def _as_finding(name: str, path: FieldPath | None, fault: CrdFault) -> Finding:
    subject = f"variable {format_path((name, *fault.path))}" + ("" if path else " (a default)")
    return Finding(
        path=(*path, "value", *fault.path) if path else VARIABLES,
        rule="",
        message=f"{subject}: {fault.message}",
        severity=Severity.WARNING if fault.is_warning else Severity.ERROR,
        hint=fault.hint,
    )


def value_faults(old: Json, new: Json, schema: Schema, written: Json) -> list[CrdFault]:
    """As for a custom resource, except that an old value excuses nothing and an unknown field is an error.

    `written` is the schema as the class has it, which may say `uniqueItems`.
    """
    nothing_forgiven = Ratchet(None, {}, schema)
    faults = Constraints(nothing_forgiven, minor_of(DEFAULT_KUBERNETES_VERSION)).faults(new, schema)
    faults += _structure_faults(new, written, ())
    if all(fault.is_warning for fault in faults):
        for subject in rule_inputs(old, new, schema):
            faults += rule_faults(subject, nothing_forgiven, False, None)
    return faults


def _structure_faults(value: Json, written: Json, path: FieldPath) -> Iterator[CrdFault]:
    wanted = value_at(written, ("type",))
    if isinstance(value, list) and wanted == "array":
        if written.get("uniqueItems") is True and len(set(map(identity_of, value))) < len(value):
            yield CrdFault(path, "must not have an item twice")
        for index, item in enumerate(value):
            yield from _structure_faults(item, written.get("items"), (*path, index))
    elif isinstance(value, dict) and wanted == "object":
        properties = map_at(written, ("properties",))
        for key, member in value.items():
            if (below := properties.get(key, written.get("additionalProperties"))) is not None:
                yield from _structure_faults(member, below, (*path, key))
            elif not written.get("x-kubernetes-preserve-unknown-fields"):
                nearest = nearest_name(key, properties)
                hint = nearest and f"Did you mean {nearest!r}?"
                yield CrdFault((*path, key), "is not a field that its schema declares", hint=hint)
