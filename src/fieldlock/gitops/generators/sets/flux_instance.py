"""The `sync` of a FluxInstance, for which the Flux Operator makes the cluster's first source and Kustomization.

Deleting the instance leaves the applied objects in place, but removing only its `sync` deletes them.
"""

from typing import Final

from msgspec.structs import replace

from fieldlock.appliers import flux, flux_operator
from fieldlock.gitops.builds import Build, BuildOutput, Generator, References, Scope
from fieldlock.gitops.generators import specs
from fieldlock.gitops.generators.flux.names import BOOTSTRAP_NAME, SOURCE_GROUP
from fieldlock.gitops.generators.flux.post_render import PostRenderer
from fieldlock.gitops.generators.sets.expansion import TemplateOrigin, expanded
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.unknown import mark_variables
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import Manifest, namespace_of, text_at
from fieldlock.model.values import JsonObject, maps_at, value_at

_CATEGORY: Final = "Flux instance"


class _InstanceSync(specs.PartialSpec, frozen=True):
    name: str = ""
    kind: str = ""
    url: str = ""
    ref: str = ""
    path: str = ""
    interval: str = "1m"


class _InstanceSpec(specs.PartialSpec, frozen=True):
    sync: _InstanceSync | None = None


class FluxInstance(Generator):
    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        try:
            build = _build(manifest, specs.read_spec(manifest, _InstanceSpec).sync, scope)
        except FieldlockError as error:
            build = specs.unusable(_CATEGORY, error, [manifest], value_at(manifest.value, ("spec", "sync"), None))
        # The operator stops the controllers before it deletes their objects, so what those applied stays.
        return [replace(build, cascades=False)]

    def references(self, value: JsonObject) -> References:
        path = text_at(value, ("spec", "sync", "path"))
        return References([path] if path else [])


def _build(instance: Manifest, sync: _InstanceSync | None, scope: Scope) -> Build:
    if sync is None:
        return expanded(_CATEGORY, instance, BuildOutput([]))
    # An artifact or a bucket is often made from this repository, under any name.
    if not scope.repository.may_be(sync.url, sync.path) and not scope.repository.may_be("", sync.path):
        raise UnavailableError(f"it syncs {without_credentials(sync.url)}, not this repository")
    origin, settings = TemplateOrigin(instance.origin, ("spec", "sync")), flux_operator.sync_settings(instance.value)
    objects = [Manifest(each, origin) for each in _objects(sync, namespace_of(instance.value) or BOOTSTRAP_NAME)]
    patches = [each for each in maps_at(instance.value, ("spec", "kustomize", "patches")) if _may_patch(each, sync)]
    renderer = specs.convert_spec({"kustomize": {"patches": patches}}, PostRenderer, "spec")

    def run(attempt: int) -> BuildOutput:
        patched = renderer.applied_to(objects, scope, (), origin.locate(())) if patches else objects
        return BuildOutput(specs.delivered(map(mark_variables, patched), settings))

    build = expanded(_CATEGORY, instance, BuildOutput(specs.delivered(objects, settings)))
    return replace(build, key=(build.key, specs.fingerprint(patches)), run=run)


def _objects(sync: _InstanceSync, namespace: str) -> list[JsonObject]:
    metadata = {"name": sync.name or namespace, "namespace": namespace}
    address: JsonObject = {"url": sync.url, "ref": {"name" if sync.kind == "GitRepository" else "tag": sync.ref}}
    if sync.kind == "Bucket":
        address = {"endpoint": sync.url, "bucketName": sync.ref}
    source = {"kind": sync.kind, "name": metadata["name"]}
    applied = {"interval": "10m0s", "path": sync.path, "prune": True, "sourceRef": source}
    return [
        {
            "apiVersion": f"{SOURCE_GROUP}/v1",
            "kind": sync.kind,
            "metadata": metadata,
            "spec": {"interval": sync.interval, **address},
        },
        {"apiVersion": f"{flux.GROUP}/v1", "kind": flux.KUSTOMIZATION.kind, "metadata": metadata, "spec": applied},
    ]


def _may_patch(patch: JsonObject, sync: _InstanceSync) -> bool:
    """Most patches are for the controllers, which are not planned."""
    kinds = (flux.KUSTOMIZATION.kind, sync.kind)
    if "target" in patch:
        return any(kind in text_at(patch, ("target", "kind")) for kind in kinds)
    return any(f"kind: {kind}" in text_at(patch, ("patch",)) for kind in kinds)
