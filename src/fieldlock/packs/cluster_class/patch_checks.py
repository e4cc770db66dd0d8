"""The checks of a ClusterClass's patches. Whether a patch applies shows only when a topology is expanded."""

import re
from collections.abc import Iterator
from typing import Final

from fieldlock.gotemplate.errors import TemplateError, UnknownOutputError
from fieldlock.model.errors import suggest
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.cluster_class import parts
from fieldlock.packs.cluster_class.parts import ClusterClass, items_at, map_at, read_class
from fieldlock.packs.cluster_class.shared_checks import refusal, repeated

GENERATING_EXTENSIONS: Final = ("generateExtension", "generatePatchesExtension")
_VALIDATING_EXTENSIONS: Final = ("validateExtension", "validateTopologyExtension")
_METADATA: Final = "metadata.labels metadata.annotations"
_OF_WORKERS: Final = (
    f"class name replicas topologyName version {_METADATA} bootstrap.configRef.name infrastructureRef.name"
)
_BUILTINS: Final = {
    "cluster": f"name namespace uid {_METADATA} topology topology.version topology.class topology.classNamespace "
    "topology.classRef.name topology.classRef.namespace network network.serviceDomain network.services network.pods",
    "controlPlane": f"name replicas version {_METADATA} machineTemplate.infrastructureRef.name",
    "machineDeployment": _OF_WORKERS,
    "machinePool": _OF_WORKERS,
}
_BUILTIN_PATHS: Final = {
    f"builtin.{root}.{path}".removesuffix(".") for root, paths in _BUILTINS.items() for path in ("", *paths.split())
}


def patches(change: Change) -> Iterator[Finding]:
    cluster_class = read_class(change.subject)
    yield from repeated(cluster_class.patches)
    for path, patch in cluster_class.patches:
        if patch.get("name") == "inline":
            yield refusal((*path, "name"), "is a name that Cluster API keeps for itself", new="inline")
        yield from _template_findings(cluster_class, (*path, "enabledIf"))
        yield from _one_of(patch, path, "definitions", "external")
        extensions = (text_at(patch, ("external", key)) for key in (*GENERATING_EXTENSIONS, *_VALIDATING_EXTENSIONS))
        if patch.get("external") is not None and not any(extensions):
            yield refusal((*path, "external"), "must name an extension that generates patches or validates")
        for at, definition in items_at(cluster_class.value, (*path, "definitions")):
            yield from _selector_findings(map_at(definition, ("selector",)), (*at, "selector"), cluster_class)
            for place, operation in items_at(cluster_class.value, (*at, "jsonPatches")):
                yield from _operation_findings(operation, place, cluster_class)


def _one_of(holder: JsonObject, path: FieldPath, first: str, second: str) -> Iterator[Finding]:
    if (holder.get(first) is None) == (holder.get(second) is None):
        yield refusal(path, f"must have exactly one of {first} and {second}")


def _template_findings(cluster_class: ClusterClass, path: FieldPath) -> Iterator[Finding]:
    if not (text := text_at(cluster_class.value, path)):
        return
    from fieldlock.gotemplate.template import parse  # The engine is slow to load.

    try:
        parse(text)
    except TemplateError as error:
        yield refusal(path, f"does not parse as a Go template with Sprig's hermetic functions: {error}")
    except UnknownOutputError as error:
        yield refusal(path, f"not checked: {error}", severity=Severity.WARNING)


def _selector_findings(selector: JsonObject, path: FieldPath, cluster_class: ClusterClass) -> Iterator[Finding]:
    """Each flag and each name must find a template by itself."""
    matching = [
        part
        for part in cluster_class.parts
        if any(parts.selects_template(selector, each) for each in cluster_class.templates_of(part).values())
    ]
    results = {
        flag: any(part.role == role for part in matching)
        for role, flag in parts.SELECTOR_FLAGS.items()
        if value_at(selector, flag) is True
    }
    for role in parts.WORKER_ROLES:
        at, names = parts.selected_names(selector, role)
        for index, name in enumerate(names):
            results[*at, index] = any(part.role == role and parts.matches_name(name, part.name) for part in matching)
    if not results:
        yield refusal((*path, "matchResources"), "must select the infrastructure, the control plane or a worker class")
    wanted = f"{selector.get('kind')} of {selector.get('apiVersion')}"
    for place in (place for place, matches in results.items() if not matches):
        yield refusal(
            (*path, *place), f"selects no part of the class that has a {wanted}", new=value_at(selector, place)
        )


def _operation_findings(operation: JsonObject, path: FieldPath, cluster_class: ClusterClass) -> Iterator[Finding]:
    op, pointer = operation.get("op"), text_at(operation, ("path",))
    if op not in ("add", "replace", "remove"):
        yield refusal((*path, "op"), "must be add, replace or remove", new=op)
        return
    if not pointer.startswith("/spec"):
        yield refusal((*path, "path"), "must lie below /spec", new=pointer)
    indexes = [int(step) for step in pointer.split("/") if re.fullmatch("[-+]?[0-9]{1,18}", step)]
    if any(op != "add" or index for index in indexes):
        message = "cannot point into a list, except to add an item at its start (0) or at its end (-)"
        yield refusal((*path, "path"), message, new=pointer)
    if op == "remove":
        return
    yield from _one_of(operation, path, "value", "valueFrom")
    if operation.get("valueFrom") is not None:
        source = {key: value for key, value in map_at(operation, ("valueFrom",)).items() if value}
        yield from _one_of(source, (*path, "valueFrom"), "variable", "template")
        yield from _template_findings(cluster_class, (*path, "valueFrom", "template"))
        yield from _variable_findings(text_at(source, ("variable",)), (*path, "valueFrom", "variable"), cluster_class)


def _variable_findings(variable: str, path: FieldPath, cluster_class: ClusterClass) -> Iterator[Finding]:
    name = re.split(r"[.\[]", variable)[0]
    if variable.startswith("builtin."):
        if variable not in _BUILTIN_PATHS:
            yield refusal(path, f"is not a built-in variable; {suggest(variable, _BUILTIN_PATHS)}", new=variable)
    elif variable and name not in cluster_class.variables:
        yield refusal(
            path, f"is not declared in spec.variables; {suggest(name, cluster_class.variables)}", new=variable
        )
