"""Generates the objects of one topology."""

from collections.abc import Iterator, Mapping
from typing import Final

from msgspec.structs import replace

from fieldlock.gotemplate.errors import TemplateError
from fieldlock.model.objects import LAST_APPLIED, Manifest, name_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import drop_unknown_findings
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value
from fieldlock.packs.cluster_api import CLUSTER, CLUSTER_LABEL
from fieldlock.packs.cluster_class.naming import name_from, usual_name
from fieldlock.packs.cluster_class.parts import (
    NOUNS,
    VERSION,
    WORKER_ROLES,
    Part,
    TemplateRef,
    class_id,
    class_path,
    is_v1beta1,
    map_at,
    parts_of,
    read_class,
    topology_version,
)
from fieldlock.packs.cluster_class.patch_checks import GENERATING_EXTENSIONS
from fieldlock.packs.cluster_class.variables import VariableLists, variable_findings
from fieldlock.topology.builtin_variables import cluster_builtins, part_builtins
from fieldlock.topology.errors import ExpansionError, UnknownExpansionError
from fieldlock.topology.expansion import OWNED_LABEL, WORKER, Expansion, GeneratedKey, GeneratedObject
from fieldlock.topology.inputs import TopologyInputs
from fieldlock.topology.patches import Patcher, is_unknown_text
from fieldlock.topology.settings import TopologySetting, settings_of

_WORKER_KINDS: Final = {"machineDeployments": "MachineDeployment", "machinePools": "MachinePool"}
_NAME_LABELS: Final = {
    "machineDeployments": "topology.cluster.x-k8s.io/deployment-name",
    "machinePools": "topology.cluster.x-k8s.io/pool-name",
}
_NOT_PASSED_ON: Final = (
    LAST_APPLIED,
    "topology.cluster.x-k8s.io/defer-upgrade",
    "topology.cluster.x-k8s.io/hold-upgrade-sequence",
)
_TEMPLATE: Final[FieldPath] = ("spec", "template")
_MACHINE: Final[FieldPath] = (*_TEMPLATE, "spec")


def find_class(cluster: Manifest, inputs: TopologyInputs) -> Manifest:
    """Raises ExpansionError or UnknownExpansionError."""
    key = class_id(cluster.value)
    if (found := inputs.find(key)) is None:
        raise inputs.missing(key, cluster.origin.locate(class_path(cluster.value)))
    return found


class Expander:
    """Expands one Cluster. Its methods raise ExpansionError or UnknownExpansionError, and so does making one."""

    def __init__(
        self, cluster: Manifest, cluster_class: Manifest, variables: VariableLists, inputs: TopologyInputs
    ) -> None:
        self._cluster, self._class_manifest, self._variables, self._inputs = cluster, cluster_class, variables, inputs
        self._class = read_class(cluster_class.value)
        self._name, self._version = name_of(cluster.value), topology_version(cluster.value)
        self._labels = {CLUSTER_LABEL: self._name, OWNED_LABEL: ""}
        self._check_inputs()

    def _check_inputs(self) -> None:
        # The controller reads every template of the class, also those that this Cluster does not use.
        for template in self._class.templates:
            if self._inputs.is_gone(template.id):
                raise self._inputs.missing(template.id, self._class_manifest.origin.locate(template.path))
        findings = [finding for finding in variable_findings({}, self._variables, self._class) if finding.is_error]
        for finding in drop_unknown_findings(findings, self._cluster.unknown):
            raise ExpansionError(finding.message, self._cluster.origin.locate(finding.path))
        for path, patch in self._class.patches:
            if any(text_at(patch, ("external", key)) for key in GENERATING_EXTENSIONS):
                cause = (
                    f"patch {patch.get('name')} of {self._class.id} comes from a runtime extension, which is not run"
                )
                raise UnknownExpansionError(cause, self._class_manifest.origin.locate(path))

    def expand(self, names: Mapping[GeneratedKey, str], as_v1beta1: bool) -> Expansion:
        """`names` are those that are already drawn. `as_v1beta1` is for the workers' own API version."""
        cluster = self._cluster.value
        cluster = with_value(cluster, ("metadata", "labels"), map_at(cluster, ("metadata", "labels")) | self._labels)
        builtins = cluster_builtins(cluster)
        objects: dict[GeneratedKey, GeneratedObject] = {}
        for part in parts_of(cluster):
            objects.update(self._objects_of(part, names, builtins, as_v1beta1))
        for key, generated in objects.items():
            if key.use == key.role:
                cluster = with_value(cluster, ("spec", f"{key.role}Ref"), _ref(generated.value, is_v1beta1(cluster)))
        return Expansion(replace(self._cluster, value=cluster), self._class_manifest, objects)

    def _objects_of(
        self, part: Part, names: Mapping[GeneratedKey, str], builtins: JsonObject, as_v1beta1: bool
    ) -> Iterator[tuple[GeneratedKey, GeneratedObject]]:
        made_from = self._class_part(part)
        references = self._class.templates_of(made_from)
        keys = {use: GeneratedKey(*part.key, use) for use in (*references, WORKER)}
        templates = {use: self._template(reference) for use, reference in references.items()}

        def name(use: str) -> str:
            return names.get(keys[use]) or self._new_name(keys[use], part, made_from)

        # A patch can read the names and the metadata of the objects, so those come first.
        heads = {use: self._head(keys[use], name(use), it.value, part, made_from) for use, it in templates.items()}
        settings = {}
        if part.role in WORKER_ROLES:
            heads[WORKER] = self._worker(name(WORKER), part, made_from, heads, as_v1beta1)
            version = TopologySetting((*_MACHINE, "version"), self._version, VERSION)
            settings[WORKER] = (version, *settings_of(part, made_from, as_v1beta1))
            yield keys[WORKER], _set(GeneratedObject(value=heads[WORKER], part=part), settings[WORKER])
        elif part.role == "controlPlane":
            settings[part.role] = tuple(self._control_plane_settings(part, made_from, heads, templates[part.role]))

        given = self._variables[None] | self._variables.get(part.key, {})
        variables = {name: each for name, each in given.items() if name in self._class.variables}
        values = {name: each.value for name, each in variables.items()}
        values["builtin"] = {"cluster": builtins, **part_builtins(part, heads, self._version)}
        patcher = Patcher(self._class_manifest, made_from, part, values, self._inputs)
        for use, template in templates.items():
            generated = GeneratedObject(value=heads[use], part=part, template=template, variables=variables)
            filled = _copy if keys[use].is_copy else self._instance
            yield keys[use], _set(filled(generated, template.value, references[use], patcher), settings.get(use, ()))

    def _class_part(self, part: Part) -> Part:
        if found := self._class.by_key.get(part.class_key):
            return found
        name = part.class_key[1]
        failure = UnknownExpansionError if is_unknown_text(name) else ExpansionError
        cause = f"{self._class.id} has no {NOUNS[part.role]} class {name}"
        raise failure(cause, self._cluster.origin.locate((*part.path, "class")))

    def _template(self, reference: TemplateRef) -> Manifest:
        template = self._inputs.stored(reference.id)
        if template and template.value["apiVersion"] == reference.api_version:
            return template
        location = self._class_manifest.origin.locate(reference.path)
        if template is None:
            raise self._inputs.missing(reference.id, location)
        cause = f"the class reads {reference.id} as {reference.api_version}, and only its provider can convert it"
        raise UnknownExpansionError(cause, location)

    def _new_name(self, key: GeneratedKey, part: Part, made_from: Part) -> str:
        if key.use == key.role and (known := text_at(self._cluster.value, ("spec", f"{key.role}Ref", "name"))):
            return known
        path = self._class.naming_path(made_from)
        if key.use not in (WORKER, key.role) or not (template := text_at(self._class.value, path)):
            return usual_name(self._name, part)
        try:
            return name_from(template, self._name, part)
        except TemplateError as error:
            cause = f"the naming template of {part} fails: {error}"
            raise ExpansionError(cause, self._class_manifest.origin.locate(path)) from None

    def _own_labels(self, part: Part) -> JsonObject:
        return self._labels | ({_NAME_LABELS[part.role]: part.name} if part.role in WORKER_ROLES else {})

    def _metadata(self, part: Part, *layers: JsonObject) -> JsonObject:
        """Labels and annotations. A later layer wins."""
        labels, annotations = (
            {key: value for layer in layers for key, value in map_at(layer, (section,)).items()}
            for section in ("labels", "annotations")
        )
        annotations = {key: value for key, value in annotations.items() if key not in _NOT_PASSED_ON}
        return {"labels": labels | self._own_labels(part), **({"annotations": annotations} if annotations else {})}

    def _named(self, api_version: str, kind: str, name: str, metadata: JsonObject) -> JsonObject:
        metadata = {"name": name, "namespace": namespace_of(self._cluster.value), **metadata}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata}

    def _head(self, key: GeneratedKey, name: str, template: JsonObject, part: Part, made_from: Part) -> JsonObject:
        """The object that a template gives, without its spec."""
        kind = template["kind"] if key.is_copy else template["kind"].removesuffix("Template")
        own = map_at(template, ("metadata",) if key.is_copy else (*_TEMPLATE, "metadata"))
        passed_on = _written_metadata(made_from, part) if key.use == "controlPlane" else ()
        return self._named(template["apiVersion"], kind, name, self._metadata(part, own, *passed_on))

    def _worker(
        self, name: str, part: Part, made_from: Part, heads: Mapping[str, JsonObject], as_v1beta1: bool
    ) -> JsonObject:
        metadata = self._metadata(part, *_written_metadata(made_from, part))
        machine = {
            "clusterName": self._name,
            "bootstrap": {"configRef": _ref(heads["bootstrap"], as_v1beta1)},
            "infrastructureRef": _ref(heads["infrastructure"], as_v1beta1),
        }
        selector = {"selector": {"matchLabels": self._own_labels(part)}} if part.role == "machineDeployments" else {}
        spec = {"clusterName": self._name, **selector, "template": {"metadata": metadata, "spec": machine}}
        api_version = f"{CLUSTER.group}/{'v1beta1' if as_v1beta1 else 'v1beta2'}"
        return {**self._named(api_version, _WORKER_KINDS[part.role], name, metadata), "spec": spec}

    def _control_plane_settings(
        self, part: Part, made_from: Part, heads: Mapping[str, JsonObject], template: Manifest
    ) -> Iterator[TopologySetting]:
        # Cluster API reads this from a label of the CRD. Providers with machines number their versions after it.
        has_old_contract = not heads["controlPlane"]["apiVersion"].endswith("/v1beta2")
        yield TopologySetting(("spec", "version"), self._version, VERSION)
        yield from settings_of(part, made_from, has_old_contract)
        if machines := heads.get("machineInfrastructure"):
            path = ("spec", "machineTemplate", *(() if has_old_contract else ("spec",)), "infrastructureRef")
            yield TopologySetting(
                path, _ref(machines, has_old_contract), (*made_from.path, "machineInfrastructure"), True
            )
            own = map_at(template.value, (*_MACHINE, "machineTemplate", "metadata"))
            metadata = self._metadata(part, own, *_written_metadata(made_from, part))
            yield TopologySetting(("spec", "machineTemplate", "metadata"), metadata, (*part.path, "metadata"))

    def _instance(
        self, generated: GeneratedObject, template: JsonObject, reference: TemplateRef, patcher: Patcher
    ) -> GeneratedObject:
        head = generated.value
        metadata = {section: map_at(head, ("metadata", section)) for section in ("labels", "annotations")}
        template, writes = patcher.run(with_value(template, (*_TEMPLATE, "metadata"), metadata), reference)
        metadata = self._metadata(generated.part, map_at(template, (*_TEMPLATE, "metadata")))
        value = self._named(head["apiVersion"], head["kind"], name_of(head), metadata)
        moved = tuple(write._replace(path=write.path[len(_TEMPLATE) :]) for write in writes)
        return replace(generated, value=with_value(value, ("spec",), value_at(template, _MACHINE)), writes=moved)


def _copy(
    generated: GeneratedObject, template: JsonObject, reference: TemplateRef, patcher: Patcher
) -> GeneratedObject:
    template, writes = patcher.run(template, reference)
    value = with_value(generated.value, ("spec",), template.get("spec", ABSENT))
    return replace(generated, value=value, writes=tuple(writes))


def _set(generated: GeneratedObject, settings: tuple[TopologySetting, ...]) -> GeneratedObject:
    value = generated.value
    for setting in settings:
        value = with_value(value, setting.path, setting.value)
    return replace(generated, value=value, settings=settings)


def _written_metadata(*parts: Part) -> list[JsonObject]:
    return [map_at(part.written, part.metadata_path) for part in parts]


def _ref(obj: JsonObject, as_v1beta1: bool) -> JsonObject:
    api_version = obj["apiVersion"]
    if as_v1beta1:
        return {"apiVersion": api_version, "kind": obj["kind"], "name": name_of(obj), "namespace": namespace_of(obj)}
    return {"apiGroup": api_version.rpartition("/")[0], "kind": obj["kind"], "name": name_of(obj)}
