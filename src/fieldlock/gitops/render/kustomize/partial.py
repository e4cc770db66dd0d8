"""Builds a kustomization without the parts that cannot be had, and works out which edits would reach their objects.

Only a part that just adds objects is left out. A component or a transformer could change any of the others.
"""

import posixpath
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Final

from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import MissingPart
from fieldlock.gitops.render.kustomize.stage import GENERATED_KINDS, OmittedPart, Stage
from fieldlock.inputs.files import KUSTOMIZATION_NAMES
from fieldlock.model.errors import InputError
from fieldlock.model.objects import name_of, text_at
from fieldlock.model.values import Json, JsonObject, maps_at, texts_in, value_at

_PATCH_FIELDS: Final = ("patches", "patchesJson6902", "patchesStrategicMerge")
# These only add objects, or say nothing of them.
_INERT_FIELDS: Final = ("apiVersion", "kind", "metadata", "resources", "bases", "generators", "sortOptions")
_HASHED_NAME: Final = re.compile(r".*-[a-z0-9]{10}")


class PartialStage:
    """A stage less some parts, and less the entries that kustomize would refuse for want of those parts' objects."""

    def __init__(self, stage: Stage, omissions: Sequence[OmittedPart], charts: Mapping[str, bytes]) -> None:
        """`charts` holds the output of the inline charts that are not left out."""
        self._charts = charts
        self._stage = stage
        self._omissions = omissions

    @property
    def files(self) -> dict[str, bytes]:
        """The kustomizations, to take the place of the stage's."""
        return {
            posixpath.join(folder, KUSTOMIZATION_NAMES[0]): to_yaml(self._reduced(folder, value)).encode()
            for folder, value in self._stage.kustomizations.items()
        }

    def missing(self, built: Iterable[JsonObject]) -> tuple[MissingPart, ...]:
        """`built` are the other objects. A hash in the name of one is written into whatever refers to it."""
        generated = (name_of(each) for each in built if each["kind"] in GENERATED_KINDS.values())
        hashed = frozenset(filter(_HASHED_NAME.fullmatch, generated))
        return tuple(
            MissingPart(
                each.reason,
                each.key,
                (*self._edits_of(each), hashed if each.may_hold_pods else None),
                each.kinds,
                each.location,
            )
            for each in self._omissions
        )

    def _reduced(self, folder: str, value: JsonObject) -> JsonObject:
        omitted = [each.reference for each in self._omissions if each.folder == folder]
        reduced = dict(value)
        for field, entries in value.items():
            if not isinstance(entries, list):
                continue
            if field in ("resources", "bases"):
                reduced[field] = [each for each in entries if each not in omitted]
            elif field == "replicas":
                reduced[field] = [each for each in entries if self._may_be_built("", text_at(each, ("name",)))]
            elif field in GENERATED_KINDS:
                reduced[field] = [each for each in entries if not self._amends_missing(field, each)]
            elif field in _PATCH_FIELDS:
                reduced[field] = [kept for each in entries for kept in self._applicable(folder, each)]
        return reduced

    def _applicable(self, folder: str, patch: Json) -> list[Json]:
        """A patch that has a `target` may match nothing, and one that names its object itself may not."""
        documents = self._documents(folder, patch)
        kept = [each for each in documents if self._may_be_built(text_at(each, ("kind",)), name_of(each))]
        if len(kept) == len(documents) or maps_at([value_at(patch, ("target",))], ()):
            return [patch]
        if isinstance(patch, dict):
            options = {key: member for key, member in patch.items() if key != "path"}
            return [{**options, "patch": to_yaml(each)} for each in kept]
        return [*map(to_yaml, kept)]

    def _amends_missing(self, field: str, entry: Json) -> bool:
        return _amends(entry) and not self._may_be_built(GENERATED_KINDS[field], text_at(entry, ("name",)))

    def _edits_of(self, part: OmittedPart) -> Iterator[Hashable]:
        """Equal on two sides only if the same is done to the part's objects."""
        for folder in self._folders_that_edit(part.folder):
            for field, member in sorted(self._stage.kustomizations.get(folder, {}).items()):
                entries = member if isinstance(member, list) else [member]
                for entry in entries if field not in _INERT_FIELDS else ():
                    if self._reaches(folder, field, entry, part):
                        yield field, to_yaml(entry), *self._contents(folder, entry)
                        yield from self._sources(folder, field, entry)

    def _folders_that_edit(self, folder: str) -> list[str]:
        """The kustomizations that include this one, and the components of all these."""
        folders = [folder]
        for each in folders:
            folders += (by for by, _, path in self._stage.includes if path == each and by not in folders)
        for each in folders:
            own = (path for by, field, path in self._stage.includes if by == each and field == "components")
            folders += (path for path in own if path not in folders)
        return folders

    def _reaches(self, folder: str, field: str, entry: Json, part: OmittedPart) -> bool:
        if field in _PATCH_FIELDS:
            target = value_at(entry, ("target",), None)
            named = ({"kind": each.get("kind"), "name": name_of(each)} for each in self._documents(folder, entry))
            return any(self._may_select(each, part) for each in ([target] if target else named))
        if field == "replacements":
            targets = (target for each in self._replacements(folder, entry) for target in maps_at(each, ("targets",)))
            return any(self._may_select(each.get("select"), part) for each in targets)
        if field in GENERATED_KINDS:
            return self._amends_missing(field, entry)
        if field == "replicas":
            return part.may_hold_pods and not any(name == text_at(entry, ("name",)) for _, name in self._built)
        return field != "components" and (part.may_hold_pods or field != "images")

    def _may_select(self, selector: Json, part: OmittedPart) -> bool:
        """Both fields are regular expressions. One that names an object that was built is taken to mean only that."""
        kind, name = text_at(selector, ("kind",)), text_at(selector, ("name",))
        is_other_kind = part.kinds is not None and kind.isalnum() and kind not in part.kinds
        return not is_other_kind and (kind, name) not in self._built

    def _sources(self, folder: str, field: str, entry: Json) -> Iterator[Hashable]:
        """What a value that is copied from another object depends on: any patch or generator may have written it."""
        if field not in ("replacements", "vars", "transformers"):
            return
        named = self._replacements(folder, entry) if field == "replacements" else [entry]
        kinds = {text_at(each, ("source", "kind")) or text_at(each, ("objref", "kind")) for each in named}
        if field == "transformers" and not self._may_copy_values:
            return
        index = self._stage.tree.index
        for file in self._stage.read:
            objects = index.objects(file) if file in self._stage.resources else []
            if not objects or "" in kinds or any(each.value["kind"] in kinds for each in objects):
                yield self._stage.tree.read(file)

    @cached_property
    def _may_copy_values(self) -> bool:
        """Also true of a folder of transformers, whose files are not followed here."""
        has_folder = any(field == "transformers" for _, field, _ in self._stage.includes)
        return has_folder or any(b"ReplacementTransformer" in each for each in self._stage.files.values())

    def _replacements(self, folder: str, entry: Json) -> list[Json]:
        read = self._parsed(self._staged(folder, text_at(entry, ("path",))))
        return [item for each in read for item in (each if isinstance(each, list) else [each])] or [entry]

    def _documents(self, folder: str, patch: Json) -> list[JsonObject]:
        text = patch if isinstance(patch, str) else text_at(patch, ("path",)) or text_at(patch, ("patch",))
        return maps_at(self._parsed(self._staged(folder, text) or text.encode()), ())

    def _contents(self, folder: str, entry: Json) -> Iterator[bytes]:
        """The files that an entry names, and those that they name in turn, as a transformer's does."""
        for _, text in texts_in([entry]):
            content = self._staged(folder, text.rpartition("=")[2])
            yield content
            yield from (self._staged(folder, inner) for _, inner in texts_in(self._parsed(content or text.encode())))

    def _staged(self, folder: str, reference: str) -> bytes:
        return self._stage.files.get(posixpath.normpath(posixpath.join(folder, reference)), b"")

    def _parsed(self, content: bytes) -> list[Json]:
        with suppress(InputError):
            return [each.value for each in read_documents(content, "", ends_last_line=False)]
        return []

    def _may_be_built(self, kind: str, name: str) -> bool:
        """Under this name, which may be that of a file with a prefix or a suffix."""
        values = self._stage.kustomizations.values()
        is_renamed = any(each.get("namePrefix") or each.get("nameSuffix") for each in values)
        names = (own for own_kind, own in self._built if kind in ("", own_kind))
        return any(own in name if is_renamed else own == name for own in names)

    @cached_property
    def _built(self) -> set[tuple[str, str]]:
        """The kind and name of each object that is not missing, before any is renamed."""
        stage = self._stage
        written = (each.value for file in stage.resources for each in stage.tree.index.objects(file))
        templated = (each for output in self._charts.values() for each in maps_at(self._parsed(output), ()))
        return {(text_at(each, ("kind",)), name_of(each)) for each in (*written, *templated)} | {
            (kind, text_at(entry, ("name",)))
            for value in stage.kustomizations.values()
            for field, kind in GENERATED_KINDS.items()
            for entry in maps_at(value, (field,))
            if not _amends(entry)
        }


def _amends(generator: Json) -> bool:
    return text_at(generator, ("behavior",)) in ("merge", "replace")
