"""The kustomization that Flux hands to kustomize: the folder's own or a made-up one, with the spec's settings added."""

import posixpath
import re
from collections.abc import Iterator
from typing import Final

from fieldlock.documents.scalars import as_key
from fieldlock.gitops.generators.flux.installation import FluxInstallation
from fieldlock.gitops.generators.flux.sources import ApplyingSpec
from fieldlock.gitops.generators.specs import fingerprint
from fieldlock.gitops.render.kustomize.edit import edited
from fieldlock.gitops.render.kustomize.stage import kustomization_in
from fieldlock.inputs.tree import Tree
from fieldlock.model.errors import InputError
from fieldlock.model.objects import text_at
from fieldlock.model.values import Json, JsonObject, maps_at


class KustomizeSettings(ApplyingSpec, frozen=True):
    """The fields of a Kustomization's spec that go into the kustomization."""

    target_namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False
    patches: tuple[JsonObject, ...] = ()
    patches_strategic_merge: tuple[JsonObject, ...] = ()
    patches_json6902: tuple[JsonObject, ...] = ()
    images: tuple[JsonObject, ...] = ()
    build_metadata: tuple[str, ...] = ()


def _fields(names: str, shape: Json = None) -> JsonObject:
    return dict.fromkeys(names.split(), shape)


# The fields that kustomize knows. `str` is text, for which Flux also takes a number or a boolean; None is anything.
_TEXTS: Final = {"*": str}
_SELECTOR: Final = _fields("group version kind name namespace") | _fields("annotationSelector labelSelector", str)
_PATCH: Final = _fields("path patch", str) | {"target": _SELECTOR, "options": None}
_IMAGE: Final = _fields("name newName newTag tagSuffix digest", str)
_OPTIONS: Final = _fields("labels annotations", _TEXTS) | _fields("disableNameSuffixHash immutable")
_GENERATOR: Final = _fields("namespace name behavior literals files envs env") | {"options": _OPTIONS}
_FIELD_OPTIONS: Final = _fields("delimiter index encoding create")
_REPLACEMENT: Final = _fields("path sourceValue") | {
    "source": _fields("group version kind name namespace fieldPath") | {"options": _FIELD_OPTIONS},
    "targets": [{"select": _SELECTOR, "reject": [_SELECTOR], "fieldPaths": None, "options": _FIELD_OPTIONS}],
}
_LABEL: Final = _fields("includeSelectors includeTemplates fields") | {"pairs": _TEXTS}
_KUSTOMIZATION: Final = {
    **_fields("apiVersion kind vars sortOptions helmGlobals helmCharts helmChartInflationGenerator"),
    **_fields("namespace namePrefix nameSuffix", str),
    **_fields("commonLabels commonAnnotations openapi", _TEXTS),
    **_fields("resources bases components crds configurations generators transformers validators", [str]),
    **_fields("patchesStrategicMerge buildMetadata", [str]),
    **_fields("patches patchesJson6902", [_PATCH]),
    **_fields("images imageTags", [_IMAGE]),
    "metadata": _fields("name namespace", str) | _fields("labels annotations", _TEXTS),
    "labels": [_LABEL],
    "replacements": [_REPLACEMENT],
    "replicas": [{"name": str, "count": None}],
    "configMapGenerator": [_GENERATOR],
    "secretGenerator": [_GENERATOR | {"type": str}],
    "generatorOptions": _OPTIONS,
}
_NOT_LOCAL: Final = re.compile(r"(?i)git::|gh:|ssh://|https?://|git@|github\.com[:/]|(?:file://)?/")


def top_kustomization(
    written: JsonObject, settings: KustomizeSettings, tree: Tree, folder: str, flux: FluxInstallation
) -> JsonObject:
    top: JsonObject
    if kustomization_in(tree, folder) is None:
        resources = [f"./{path.removeprefix(folder).lstrip('/')}" for path in _scan(tree, folder)]
        top = {"resources": resources} if resources else {"namespace": "_placeholder"}
    else:
        top = _read_leniently(written, _KUSTOMIZATION)
        # With this, and with the namespace above, Flux keeps kustomize from refusing an empty kustomization.
        top |= {} if top.get("resources") else {"buildMetadata": ["originAnnotations"]}
    if settings.build_metadata and not flux.is_before("2.9"):
        top["buildMetadata"] = [*settings.build_metadata]
    images = [_read_leniently(image, _fields("name newName newTag digest")) for image in settings.images]
    if flux.is_before("2.9.3"):
        # An entry took the place of the file's, where it now amends it.
        names = [text_at(image, ("name",)) for image in images]
        top["images"] = [
            {"name": own["name"]} if own.get("name") in names else own for own in maps_at(top, ("images",))
        ]
    edits = {
        "namespace": settings.target_namespace,
        "namePrefix": settings.name_prefix,
        "nameSuffix": settings.name_suffix,
        "patches": [_read_leniently(patch, {"patch": None, "target": _SELECTOR}) for patch in settings.patches],
        "patchesStrategicMerge": [as_json(patch) for patch in settings.patches_strategic_merge],
        "patchesJson6902": [{**patch, "patch": as_json(patch.get("patch"))} for patch in settings.patches_json6902],
        "components": [*_components(settings, tree, folder)],
        "images": images,
    }
    return edited(top, edits)


def as_json(value: Json) -> str:
    return fingerprint(value)[1:-1].decode()


def _read_leniently(value: Json, shape: Json) -> Json:
    """Unknown keys go, and known ones match in any case. What has the wrong type is left for kustomize to refuse."""
    if isinstance(shape, list) and isinstance(value, list):
        return [_read_leniently(item, shape[0]) for item in value]
    if isinstance(shape, dict) and isinstance(value, dict):
        if "*" in shape:
            return {key: _read_leniently(member, shape["*"]) for key, member in value.items()}
        known = {name.casefold(): name for name in shape}
        members = ((known.get(key.casefold()), member) for key, member in sorted(value.items()))
        return {name: _read_leniently(member, shape[name]) for name, member in members if name and member is not None}
    if shape is str and isinstance(value, int | float):
        # Go writes it as it writes a key: the tag `1.10` becomes `1.1`. Only infinity is spelt otherwise.
        return {".inf": "+Inf", "-.inf": "-Inf"}.get(text := as_key(value), text)
    return value


def _components(settings: KustomizeSettings, tree: Tree, folder: str) -> Iterator[str]:
    for component in settings.components:
        if _NOT_LOCAL.match(component):
            raise InputError("each of spec.components must be a relative path in the source")
        path = posixpath.normpath(posixpath.join(folder, component))
        if not settings.ignore_missing_components or tree.entry("" if path == "." else path):
            yield component


def _scan(tree: Tree, folder: str) -> list[str]:
    """The resources of a folder with no kustomization: its YAML files, and the folders below that have one."""
    nested: list[str] = []

    def enter(below: str) -> bool:
        has_own = kustomization_in(tree, below) is not None
        nested.extend([below] if has_own else [])
        return not has_own

    files = [path for path, _ in tree.walk(folder, enter) if path.endswith((".yaml", ".yml"))]
    return sorted([*files, *nested], key=lambda path: path.split("/"))
