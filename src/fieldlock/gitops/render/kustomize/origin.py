"""Finds the line behind a value that kustomize produced: in the resource, in a patch or in a kustomization."""

from collections.abc import Iterator

from msgspec import Struct

from fieldlock.documents.read import Document
from fieldlock.gitops.render.kustomize.stage import Stage, kustomization_in
from fieldlock.model.errors import Location
from fieldlock.model.objects import name_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, leaves_in, same, value_at


class KustomizedOrigin(Struct, frozen=True):
    value: JsonObject
    """As kustomize printed it."""
    stage: Stage
    file: str | None

    def locate(self, path: FieldPath) -> Location:
        resource, wanted = self._resource(), value_at(self.value, path)
        is_leaf = wanted is not ABSENT and not isinstance(wanted, dict | list)
        if is_leaf and not (resource and same(value_at(resource.value, path), wanted)):
            for location in self._overrides(path, wanted):
                return location
        if resource:
            return resource.locate(path)
        tree = self.stage.tree
        return Location(tree.shown(self.file or kustomization_in(tree, self.stage.folder) or self.stage.folder))

    def _resource(self) -> Document | None:
        documents = self.stage.tree.documents_or_none(self.file) if self.file in self.stage.read and self.file else []
        same_kind = [document for document in documents if self._has_kind(document)]
        named = [document for document in same_kind if name_of(document.value) in name_of(self.value)]
        return max(named or same_kind, key=self._likeness, default=None)

    def _likeness(self, document: Document) -> tuple[int, bool]:
        path = ("metadata", "namespace")
        return len(name_of(document.value)), text_at(document.value, path) == text_at(self.value, path)

    def _has_kind(self, document: Document) -> bool:
        return text_at(document.value, ("kind",)) == self.value.get("kind")

    def _overrides(self, path: FieldPath, wanted: Json) -> Iterator[Location]:
        """Where patches and kustomizations write this value, the outermost first."""
        tree, resources = self.stage.tree, set(self.stage.resources)
        documents = [
            document for file in self.stage.read if file not in resources for document in tree.documents_or_none(file)
        ]
        keys = [step for step in path if isinstance(step, str)]
        for document in documents:
            if self._has_kind(document):
                for place in _places(document.value, wanted):
                    if [step for step in place if isinstance(step, str)] == keys:
                        yield document.locate(place)
        for document in documents:
            if text_at(document.value, ("kind",)) in ("", "Kustomization", "Component"):
                for place in _places(document.value, wanted):
                    if place and place[-1] in (path[-1], "value", "count"):
                        yield document.locate(place)
                yield from _in_inline_patches(document, keys[-1], wanted)


def _places(value: Json, wanted: Json) -> Iterator[FieldPath]:
    return (path for path, leaf in leaves_in(value) if same(leaf, wanted))


def _in_inline_patches(document: Document, key: str, wanted: Json) -> Iterator[Location]:
    patches = value_at(document.value, ("patches",))
    text = str(wanted).lower() if isinstance(wanted, bool) else str(wanted)
    for index in range(len(patches) if isinstance(patches, list) else 0):
        path = ("patches", index, "patch")
        for offset, line in enumerate(text_at(document.value, path).split("\n"), 1):
            name, _, written = line.partition(": ")
            if name.strip(" -") in (key, "value") and written.strip(" \"'") == text:
                start = document.locate(path)
                yield Location(start.file, (start.line or 0) + offset)
