"""A ResourceSet, as the Flux Operator expands it for its own inputs and those of Static providers."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Final, Literal

from msgspec import field
from msgspec.structs import replace

from fieldlock.appliers import flux_operator
from fieldlock.documents.read import read_documents
from fieldlock.gitops.builds import Build, BuildOutput, Generator, References, Scope
from fieldlock.gitops.generators import specs
from fieldlock.gitops.generators.flux.sources import ApplyingSpec
from fieldlock.gitops.generators.sets.dialects import FLUX_OPERATOR
from fieldlock.gitops.generators.sets.expansion import TemplateOrigin, existing_paths, expanded, faults_at, not_expanded
from fieldlock.gitops.generators.sets.go_yaml import as_go_yaml
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.gitops.generators.sets.placeholders import Placeholders
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import GroupKind, Manifest, ObjectId, annotation_of, id_of, name_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import Json, JsonObject, maps_at, value_at

_CATEGORY: Final = "resource set"
_PROVIDER: Final = GroupKind(flux_operator.GROUP, "ResourceSetInputProvider")
_COPY_FROM: Final = f"{flux_operator.GROUP}/copyFrom"
_MOST_PERMUTATIONS: Final = 10_000


class _ProviderReference(specs.PartialSpec, frozen=True):
    name: str = ""
    selector: LabelSelector | None = None


class _InputStrategy(specs.PartialSpec, frozen=True):
    name: Literal["Flatten", "Permute"] = "Flatten"
    include_empty_providers: bool = False


class _Step(specs.PartialSpec, frozen=True):
    resources: tuple[JsonObject, ...] = ()
    resources_template: str = ""


class _ResourceSetSpec(ApplyingSpec, frozen=True):
    inputs: tuple[JsonObject, ...] = ()
    inputs_from: tuple[_ProviderReference, ...] = ()
    input_strategy: _InputStrategy = field(default_factory=_InputStrategy)
    resources: tuple[JsonObject, ...] = ()
    resources_template: str = ""
    steps: tuple[_Step, ...] = ()


class ResourceSet(Generator):
    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        placeholders, providers = Placeholders(), list[Manifest]()
        try:
            spec = specs.read_spec(manifest, _ResourceSetSpec)
            providers = _providers(manifest, spec, scope)
            owner, *others = (
                replace(each, value=placeholders.hidden(each.value)) if each.unknown else each
                for each in (manifest, *providers)
            )
            with faults_at(owner, "spec", "inputs"):
                inputs = _combined(spec, [(each, _inputs_of(each, placeholders)) for each in (owner, *others)])
            objects = [] if spec.inputs_from and not inputs else _objects(owner, spec, inputs or [{}])
            finished = (
                _with_copied_data(spec.with_common_metadata(placeholders.restored(each)), scope) for each in objects
            )
            output = BuildOutput(specs.delivered(finished, flux_operator.sync_settings(manifest.value)))
            build = expanded(_CATEGORY, manifest, output)
        except FieldlockError as error:
            read = (
                [each.value.get("spec") for each in providers],
                existing_paths(self.references(manifest.value), scope),
            )
            build = not_expanded(_CATEGORY, manifest, error, placeholders, read)
        built = [each for found in scope.answers.values() for each in found]
        in_target = {name_of(each.value): any(each is other for other in built) for each in providers}
        cascades = not flux_operator.is_paused(manifest.value)
        return [
            replace(build, cascades=cascades, may_lack_values=bool(manifest.unknown), record=in_target, after=_after)
        ]

    def references(self, value: JsonObject) -> References:
        applied = (each for each in maps_at(value, ("spec", "resources")) if each.get("kind") == "Kustomization")
        paths = (re.sub(r"[^/]*<<.*", "", text_at(each, ("spec", "path"))) for each in applied)
        return References([path for path in paths if path.strip("./")])


def _after(build: Build, old: Build | None) -> Build:
    """A provider whose file stays is found all the same, though a kustomization that drops it may have it pruned."""
    before, now = old and old.record, build.record
    if isinstance(before, dict) and isinstance(now, dict):
        for name in (name for name, is_in_target in now.items() if before.get(name) and not is_in_target):
            error = UnavailableError(f"its {_PROVIDER.kind} {name} is still written, and no longer in its target")
            return replace(build, key=(build.key, name), run=specs.failing(error))
    return build


def _providers(owner: Manifest, spec: _ResourceSetSpec, scope: Scope) -> list[Manifest]:
    """In the order of their names. One that its target lacks may be applied by hand."""
    namespace, found = namespace_of(owner.value), {}
    for reference in spec.inputs_from:
        if name := reference.name:
            provider = scope.find(_PROVIDER, namespace, name) or scope.repository.only_definition(
                _PROVIDER, namespace, name
            )
            if provider is None:
                raise UnavailableError(f"its {_PROVIDER.kind} {name} is not in the repository")
            found[name] = provider
        elif reference.selector:
            for each in _all_providers(scope):
                labels = value_at(each.value, ("metadata", "labels"), {})
                is_near = not namespace or namespace_of(each.value) in ("", namespace)
                if is_near and isinstance(labels, dict) and reference.selector.selects(labels):
                    found.setdefault(name_of(each.value), each)
    return [found[name] for name in sorted(found)]


def _all_providers(scope: Scope) -> list[Manifest]:
    built = scope.find_all(_PROVIDER)
    if built:
        return built
    if not any(each for tree in scope.repository.sides for each in tree.index.find([_PROVIDER])):
        raise UnavailableError(f"it selects {_PROVIDER.kind}s, and the repository has none")
    return mark_written([Manifest(each.value, each) for each in scope.repository.tree.index.find([_PROVIDER])])


def _inputs_of(source: Manifest, placeholders: Placeholders) -> list[JsonObject]:
    value = source.value
    if value["kind"] != _PROVIDER.kind:
        inputs = maps_at(value, ("spec", "inputs"))
    elif (sort := text_at(value, ("spec", "type"))) == "Static":
        defaults = value_at(value, ("spec", "defaultValues"))
        # The operator makes the id from the provider's uid.
        own = {"id": placeholders.word_for(f"${{ID:{name_of(value)}}}")}
        inputs = [{**(defaults if isinstance(defaults, dict) else {}), **own}]
    else:
        raise UnavailableError(f"{id_of(value)} is of the type {sort}, which needs an API")
    provider = {
        "apiVersion": value["apiVersion"],
        "kind": value["kind"],
        "name": name_of(value),
        "namespace": namespace_of(value),
    }
    return [{**each, "provider": provider} for each in inputs]


def _combined(spec: _ResourceSetSpec, sources: list[tuple[Manifest, list[JsonObject]]]) -> list[JsonObject]:
    if spec.input_strategy.name == "Flatten":
        return [each for _, inputs in sources for each in inputs]
    sources = [each for each in sources if each[1] or spec.input_strategy.include_empty_providers]
    if prod(len(inputs) for _, inputs in sources) > _MOST_PERMUTATIONS:
        raise InputError(f"its inputs have more than {_MOST_PERMUTATIONS:,} permutations")
    keys = ["_".join(re.findall("[a-z0-9]+", name_of(source.value).lower())) for source, _ in sources]
    combined = []
    for choice in product(*(enumerate(inputs) for _, inputs in sources)) if sources else ():
        chosen = [*zip(keys, choice, strict=True)]
        address = "/".join(f"{key}={index}" for key, (index, _) in chosen)
        combined.append({**{key: each for key, (_, each) in chosen}, "id": str(zlib.adler32(address.encode()))})
    return combined


def _objects(owner: Manifest, spec: _ResourceSetSpec, inputs: Sequence[JsonObject]) -> list[Manifest]:
    """Within a step, the first object of a name counts."""
    if spec.steps and (spec.resources or spec.resources_template):
        raise InputError(
            "steps does not go with resources or resourcesTemplate", owner.origin.locate(("spec", "steps"))
        )
    objects: dict[ObjectId, tuple[FieldPath, Manifest]] = {}
    steps: list[FieldPath] = [("spec", "steps", index) for index in range(len(spec.steps))]
    for step in steps or [("spec",)]:
        for place, text in _templates(owner.value, step):
            with faults_at(owner, *place):
                rendered = [value for each in inputs for value in _rendered(text, each)]
            for value in rendered:
                if not flux_operator.is_left_out(value):
                    manifest = Manifest(value, TemplateOrigin(owner.origin, place))
                    if objects.setdefault(id_of(value), (step, manifest))[0] != step:
                        raise InputError(f"two steps make {id_of(value)}", owner.origin.locate(place))
    return [manifest for _, manifest in objects.values()]


def _templates(owner: JsonObject, step: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    for index, resource in enumerate(maps_at(owner, (*step, "resources"))):
        yield (*step, "resources", index), as_go_yaml(resource)
    if text := text_at(owner, (*step, "resourcesTemplate")):
        yield (*step, "resourcesTemplate"), text


def _rendered(text: str, inputs: JsonObject) -> list[JsonObject]:
    if FLUX_OPERATOR.delimiters[0] in text:
        from fieldlock.gotemplate.template import render  # The engine is slow to load.

        text = render(text, inputs, strict=True, dialect=FLUX_OPERATOR)
    return [each.value for each in objects_among(read_documents(text.encode(errors="replace"), ""))]


def _with_copied_data(manifest: Manifest, scope: Scope) -> Manifest:
    """A ConfigMap or Secret can take its data from another, which is often not in the repository."""
    value: Json = manifest.value
    if value["apiVersion"] != "v1" or value["kind"] not in ("ConfigMap", "Secret"):
        return manifest
    namespace, _, name = (annotation_of(value, _COPY_FROM) or "").partition("/")
    if not name:
        return manifest
    if (original := scope.find(GroupKind("", value["kind"]), namespace, name)) is None:
        if value["kind"] == "Secret" and "type" not in value:
            manifest = with_unknown(replace(manifest, value={**value, "type": "${COPIED_TYPE}"}), [("type",)])
        return with_unknown(manifest, [("data",)])
    copied = {key: original.value[key] for key in ("data", "binaryData", "stringData", "type") if key in original.value}
    unknown = manifest.unknown.union(path for path in original.unknown if path[0] in copied)
    own_type = {"type": value["type"]} if "type" in value else {}
    return replace(manifest, value={**value, **copied, **own_type}, unknown=unknown)
