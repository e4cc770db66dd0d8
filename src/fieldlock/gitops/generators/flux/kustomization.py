"""Finds Flux Kustomizations, and what they name. `kustomize_controller` builds them."""

from fieldlock.appliers.flux import KUSTOMIZATION
from fieldlock.gitops.builds import Build, Generator, References, Scope
from fieldlock.gitops.generators.flux.names import BOOTSTRAP_NAME, holders_named
from fieldlock.model.objects import Manifest, text_at
from fieldlock.model.values import JsonObject


class FluxKustomization(Generator):
    kinds = (KUSTOMIZATION,)
    applies_folders = True
    bootstrap_folder = BOOTSTRAP_NAME

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        from fieldlock.gitops.generators.flux.kustomize_controller import build_of

        return [build_of(manifest, scope, self.references(manifest.value).values_from)]

    def references(self, value: JsonObject) -> References:
        path = text_at(value, ("spec", "path"))
        return References([path] if path else [], holders_named(value, "postBuild", "substituteFrom"))
