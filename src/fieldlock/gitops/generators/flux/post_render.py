"""The `postRenderers` of a HelmRelease."""

from collections.abc import Iterable

from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.specs import PartialSpec
from fieldlock.gitops.render.kustomize.build import kustomize
from fieldlock.model.errors import Location
from fieldlock.model.objects import FixedOrigin, Manifest, id_of
from fieldlock.model.values import JsonObject


class _Kustomize(PartialSpec, frozen=True):
    patches: tuple[JsonObject, ...] = ()
    patches_strategic_merge: tuple[JsonObject, ...] = ()
    patches_json6902: tuple[JsonObject, ...] = ()
    images: tuple[JsonObject, ...] = ()


class PostRenderer(PartialSpec, frozen=True):
    kustomize: _Kustomize = _Kustomize()

    def applied_to(self, objects: list[Manifest], scope: Scope, secrets: Iterable[str], at: Location) -> list[Manifest]:
        edits = self.kustomize
        merged = ({"patch": patch} for patch in edits.patches_strategic_merge)
        patches = [*map(_inline_patch, (*edits.patches, *edits.patches_json6902, *merged))]
        files = {
            "kustomization.yaml": to_yaml({"resources": ["chart.yaml"], "images": edits.images, "patches": patches}),
            "chart.yaml": "---\n".join(to_yaml(each.value) for each in objects),
        }
        origins = {id_of(each.value): each.origin for each in objects}
        contents = {name: text.encode() for name, text in files.items()}
        documents = kustomize(contents, "", scope.tools, scope.repository.tree.parsed, secrets=secrets)
        return [Manifest(each.value, origins.get(id_of(each.value), FixedOrigin(at))) for each in documents]


def _inline_patch(patch: JsonObject) -> JsonObject:
    text = patch.get("patch")
    target = {"target": patch["target"]} if "target" in patch else {}
    return {"patch": text if isinstance(text, str) else to_yaml(text), **target}
