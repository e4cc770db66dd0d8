"""Finds the line behind a value in kustomize's output: in a resource, a patch or a kustomization."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Final

from msgspec import Struct

from fieldlock.documents.read import Document, read_documents
from fieldlock.gitops.render.kustomize.stage import GENERATED_KINDS, MOVED_IN, Stage, kustomization_in
from fieldlock.inputs.objects import objects_among
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import annotation_of, name_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, leaves_in, maps_at, same, value_at

ORIGIN: Final = "config.kubernetes.io/origin"


class SourceFiles:
    """Which file each object of one build came from.

    kustomize can note that on the objects, but then takes up to ten times as long. So it is asked only when the line
    of an object is wanted, and its kind and name do not show the file.
    """

    def __init__(
        self, stage: Stage, charts: Mapping[str, bytes], build_with_origins: Callable[[], Sequence[Document]] | None
    ) -> None:
        """`build_with_origins` is None if the objects have the notes already."""
        self.stage = stage
        self.are_noted = build_with_origins is None
        self._charts = charts
        self._build_with_origins = build_with_origins

    def file_of(self, value: JsonObject, position: int) -> str | None:
        """`position` is the object's place in the output."""
        if self.are_noted:
            return file_noted_on(value, self.stage)
        name = name_of(value)
        written = self._written.get(value["kind"], [])
        files = {file for own, file in written if own == name or (self._may_be_renamed(value) and own in name)}
        if len(files) == 1:
            return files.pop()
        return file_noted_on(self._noted[position].value, self.stage) if position < len(self._noted) else None

    def _may_be_renamed(self, value: JsonObject) -> bool:
        has_affix = any(each.get("namePrefix") or each.get("nameSuffix") for each in self.stage.kustomizations.values())
        return has_affix or value["kind"] in GENERATED_KINDS.values()

    @cached_property
    def _written(self) -> dict[str, list[tuple[str, str]]]:
        """The name and the file of each object, by kind."""
        stage, written = self.stage, dict[str, list[tuple[str, str]]]()
        objects = {file: stage.tree.index.objects(file) for file in stage.resources}
        for file, output in self._charts.items():
            with suppress(InputError):
                objects[file] = [*objects_among(read_documents(output, file))]
        for file, documents in objects.items():
            for each in documents:
                written.setdefault(each.value["kind"], []).append((name_of(each.value), file))
        for folder, kustomization in stage.kustomizations.items():
            for field, kind in GENERATED_KINDS.items():
                for entry in maps_at(kustomization, (field,)):
                    file = kustomization_in(stage.tree, folder) or folder
                    written.setdefault(kind, []).append((text_at(entry, ("name",)), file))
        return written

    @cached_property
    def _noted(self) -> Sequence[Document]:
        try:
            return self._build_with_origins() if self._build_with_origins else ()
        except FieldlockError:
            return ()


def file_noted_on(value: JsonObject, stage: Stage) -> str | None:
    """None for an object of a remote base."""
    note = annotation_of(value, ORIGIN) or ""
    named = re.search(r"(?m)^(?:path|configuredIn): ['\"]?(.+?)['\"]?$", note)
    if named is None or "\nrepo: " in note:
        return None
    return posixpath.normpath(posixpath.join(stage.folder, named[1])).rpartition(f"{MOVED_IN}/")[2]


class KustomizedOrigin(Struct, frozen=True):
    """Finds where a value of one object was written."""

    value: JsonObject
    """As kustomize printed it."""
    position: int
    sources: SourceFiles

    def locate(self, path: FieldPath) -> Location:
        stage, file = self.sources.stage, self.sources.file_of(self.value, self.position)
        if chart := next((each for each in stage.charts if each.file == file), None):
            return chart.location
        resource, wanted = self._resource(file), value_at(self.value, path)
        is_leaf = wanted is not ABSENT and not isinstance(wanted, dict | list)
        is_overridden = is_leaf and not (resource and same(value_at(resource.value, path), wanted))
        if is_overridden and (location := next(self._overrides(path, wanted), None)):
            return location
        if resource:
            return resource.locate(path)
        return Location(stage.tree.shown(file or kustomization_in(stage.tree, stage.folder) or stage.folder))

    def _resource(self, file: str | None) -> Document | None:
        stage = self.sources.stage
        documents = stage.tree.index.objects(file) if file and file in stage.read else []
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
        stage = self.sources.stage
        resources = set(stage.resources)
        others = (file for file in stage.read if file not in resources)
        documents = [document for file in others for document in stage.tree.index.documents(file)]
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
