"""Gathers the files that a kustomization names, without running anything.

The copy is what gets built. Files from outside a kustomization's folder are moved into it, so that kustomize's own
load restrictions can stay on, and yet a repository that needs them off builds as it does under Flux.
"""

import copy
import json
import posixpath
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Final, NamedTuple

from fieldlock.documents.read import Document, read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import BuildInputs
from fieldlock.gitops.render.kustomize import plugins
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.files import KUSTOMIZATION_NAMES
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree, is_within
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, maps_at, value_at, with_value

MOVED_IN: Final = "_from_repository_root"
NOTE_ORIGINS: Final = "originAnnotations"

_EACH: Final = "*"
_RESOURCE_FIELDS: Final = ("resources", "bases", "components")
_PLUGIN_FIELDS: Final = ("generators", "transformers", "validators")
GENERATED_KINDS: Final = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
_DATA_FILES: Final = (("files", _EACH), ("envs", _EACH), ("env",))
_FILE_FIELDS: Final = (
    *((field, _EACH) for field in ("crds", "configurations", "patchesStrategicMerge")),
    *((field, _EACH, "path") for field in ("patches", "patchesJson6902", "replacements")),
    *((field, _EACH, *files) for field in GENERATED_KINDS for files in _DATA_FILES),
    ("openapi", "path"),
)
_PATH_FIELDS: Final = (*((field, _EACH) for field in (*_RESOURCE_FIELDS, *_PLUGIN_FIELDS)), *_FILE_FIELDS)
_PLUGIN_FILE_FIELDS: Final = (("path",), ("paths", _EACH), ("targetFilePath",), ("replacements", _EACH, "path"))
_REMOTE: Final = re.compile(r"(?i)(?:git::)?(?:(?:https?|ssh)://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])")
_FORMER_CHARTS: Final = "helmChartInflationGenerator"
_MAX_NESTING: Final = 50
_NOT_A_FILE: Final = "this entry names no file of the repository; if it gives a value, it belongs under literals"


class InlineChart(NamedTuple):
    """An entry of `helmCharts`, whose output has to be written to `file` before the build."""

    folder: str
    home: str
    entry: JsonObject
    file: str
    location: Location


class OmittedPart(NamedTuple):
    """A part of a kustomization that only adds objects, and that the build goes without."""

    folder: str
    reference: str
    """Its entry under `resources`, if it has one."""
    reason: str
    key: Hashable
    kinds: frozenset[str] | None = None
    """Those of its objects, if they are known."""
    location: Location | None = None

    @property
    def may_hold_pods(self) -> bool:
        return self.kinds is None or not self.kinds <= {"", *GENERATED_KINDS.values()}


def kustomization_in(tree: Tree, folder: str) -> str | None:
    entries = tree.entries(folder)
    names = [name for name in KUSTOMIZATION_NAMES if name in entries]
    return tree.find(folder, names[0], EntryType.FILE) if names else None


class Stage:
    """The working copy for one build. A fault is kept in `problem`, so that the other files are still known."""

    def __init__(
        self,
        tree: Tree,
        folder: str,
        edit: Callable[[JsonObject], JsonObject],
        unedited: Mapping[str, "Stage"] = MappingProxyType({}),
    ) -> None:
        """`edit` gives the top kustomization from the one that is written, which is empty if the folder has none.

        `unedited` has the stages of some folders of this tree. They only spare going through a base again.
        """
        self.tree = tree
        self.folder = folder
        self.files: dict[str, bytes] = {}
        self.read: dict[str, None] = {}
        """The files of the tree that were used, from the top kustomization down."""
        self.resources: list[str] = []
        self.generated: list[tuple[str, str]] = []
        self.kustomizations: dict[str, JsonObject] = {}
        """As they are staged, by folder."""
        self.includes: list[tuple[str, str, str]] = []
        """The folder and field of a kustomization, and the folder that it names there."""
        self.remotes: list[str] = []
        self.remote_resources: list[tuple[str, str]] = []
        """The folder and the entry of each remote that is neither a component nor a patch."""
        self.plugins: list[OmittedPart] = []
        self.charts: list[InlineChart] = []
        self.problem: FieldlockError | None = None
        self.keeps_origins = False
        """Whether the kustomization itself has kustomize note the origin of each object."""
        self._entered: set[str] = set()
        self._edit = edit
        self._unedited = unedited
        self._too_deep: list[str] = []
        self._enter(folder, 0)
        # Nothing is built then, but a change to these files must still change the key.
        while self._too_deep:
            self._enter(self._too_deep.pop(), 1)

    @cached_property
    def key(self) -> Hashable:
        return frozenset(self.files.items()), self.folder, self.problem is None, *(each.key for each in self.plugins)

    @cached_property
    def inputs(self) -> BuildInputs:
        inputs = BuildInputs(self.tree, self.folder, frozenset(self.read), tuple(self.resources), tuple(self.generated))
        is_open = self.remotes or self.problem or any(each.may_hold_pods for each in self.plugins)
        return inputs._replace(has_unknown_parts=bool(is_open))

    def carried_over(self, new: Tree) -> "Stage | None":
        """This stage as one of the other side, if it would be the same. A fault or a plugin may rest on any file."""
        if self.problem or self.plugins or not new.agrees_with(self.tree, self.read, self._entered):
            return None
        stage = copy.copy(self)
        stage.tree = new
        vars(stage).pop("inputs", None)
        return stage

    def _enter(self, folder: str, depth: int) -> None:
        if folder in self._entered or (depth and self._adopt(self._unedited.get(folder), depth)):
            return
        if depth > _MAX_NESTING:
            self._too_deep.append(folder)
            raise UnavailableError(f"its kustomizations are nested more than {_MAX_NESTING} deep")
        self._entered.add(folder)
        file = kustomization_in(self.tree, folder)
        staged = posixpath.join(folder, KUSTOMIZATION_NAMES[0])
        try:
            if file is not None:
                self.read[file] = None
                self.files[staged] = self.tree.read(file)
            document = self._kustomization(folder, file)
            value = document.value if depth else self._edit(document.value)
            # Asking for origins would hide this from kustomize.
            if all(member in (None, "") for key, member in value.items() if key not in ("apiVersion", "kind")):
                raise InputError("kustomize refuses a kustomization that is empty", Location(document.file))
            if not depth:
                self.keeps_origins = NOTE_ORIGINS in listed(value, "buildMetadata")
            self.kustomizations[folder] = self._rewritten(folder, value, document, depth)
            self.files[staged] = _as_yaml(json.dumps(self.kustomizations[folder]))
        except FieldlockError as error:
            self.problem = self.problem or error

    def _adopt(self, base: "Stage | None", depth: int) -> bool:
        """Takes over the stage of a base, if entering its folder would give just that."""
        if base is None or base.problem or depth + len(base._entered) > _MAX_NESTING:
            return False
        if not (self._entered.isdisjoint(base._entered) and self.files.keys().isdisjoint(base.files)):
            return False
        self._entered |= base._entered
        self.files |= base.files
        self.read |= base.read
        self.kustomizations |= base.kustomizations
        self.resources += base.resources
        self.generated += base.generated
        self.includes += base.includes
        self.remotes += base.remotes
        self.remote_resources += base.remote_resources
        self.plugins += base.plugins
        self.charts += base.charts
        return True

    def _kustomization(self, folder: str, file: str | None) -> Document:
        if file and len(names := [name for name in KUSTOMIZATION_NAMES if name in self.tree.entries(folder)]) > 1:
            raise InputError(
                f"kustomize refuses a folder that has {' and '.join(names)}", Location(self.tree.shown(file))
            )
        documents = self.tree.documents(file) if file is not None else []
        if not documents:
            return Document({}, self.tree.shown(file or folder), "{}")
        if not isinstance(documents[0].value, dict):
            raise InputError("a kustomization must be a map", documents[0].locate(()))
        return documents[0]

    def _rewritten(self, folder: str, value: JsonObject, document: Document, depth: int) -> JsonObject:
        value, charts = self._without_generators(folder, value)
        fields = frozenset(map(str.casefold, value))
        for pattern in _patterns_for(fields):
            for path, reference in _references(value, pattern):
                try:
                    staged = self._follow(folder, pattern, reference, depth)
                    value = value if staged == reference else with_value(value, path, staged)
                except InputError as error:
                    is_literal = pattern[0] == "secretGenerator" and "=" in reference
                    cause = _NOT_A_FILE if is_literal else error.cause
                    self.problem = self.problem or InputError(cause, error.location or document.locate(path))
                except UnavailableError as error:
                    self.problem = self.problem or error
        for field in (each for each in GENERATED_KINDS if each.casefold() in fields):
            names = (name for _, name in _references(value, (field, _EACH, "name")))
            self.generated.extend((GENERATED_KINDS[field], name) for name in names)
        return self._without_charts(folder, value, document, charts)

    def _without_generators(self, folder: str, value: JsonObject) -> tuple[JsonObject, list[Document]]:
        """Takes out the generators that are plugins, and gives those that template a chart."""
        kept: list[Json] = []
        charts = []
        for entry in listed(value, "generators"):
            documents = self._configurations(folder, entry) if isinstance(entry, str) else []
            others = []
            for document in documents:
                if not plugins.is_built_in(document.value):
                    self._omit_plugin(folder, document.value)
                elif document.value.get("kind") == plugins.HELM_GENERATOR:
                    charts.append(document)
                else:
                    others.append(to_yaml(document.value))
            kept += [entry] if len(others) == len(documents) else others
        return {**value, "generators": kept} if "generators" in value else value, charts

    def _configurations(self, folder: str, entry: str) -> list[Document]:
        if _is_inline(entry):
            return read_documents(entry.encode(), self.tree.shown(folder), ends_last_line=False)
        if file := self.tree.find(folder, entry, EntryType.FILE):
            self.read[file] = None
        return self.tree.index.documents(file) if file else []

    def _omit_plugin(self, folder: str, plugin: Json) -> None:
        files = [*plugins.files_named_by(plugin, self.tree, folder)]
        self.read.update(dict.fromkeys(files))
        key, kinds = (to_yaml(plugin), *map(self.tree.read, files)), plugins.kinds_yielded_by(plugin, self.tree, files)
        self.plugins.append(OmittedPart(folder, "", plugins.why_not_run(plugin), key, kinds))

    def _without_charts(
        self, folder: str, value: JsonObject, document: Document, generators: list[Document]
    ) -> JsonObject:
        """Charts are templated by us, since --enable-helm would let a kustomization choose helm's arguments."""
        charts = [(each.value, text_at(each.value, ("chartHome",)), each.locate(("version",))) for each in generators]
        home, defaults = text_at(value, ("helmGlobals", "chartHome")), {"namespace": text_at(value, ("namespace",))}
        for index, entry in enumerate(listed(value, "helmCharts")):
            location = document.locate(("helmCharts", index, "version"))
            if not isinstance(entry, dict):
                raise InputError("an entry of helmCharts must be a map", location)
            charts.append((defaults | entry, home, location))
        for index, entry in enumerate(maps_at(value, (_FORMER_CHARTS,))):
            location = document.locate((_FORMER_CHARTS, index, "chartVersion"))
            charts.append((defaults | plugins.as_helm_chart(entry), text_at(entry, ("chartHome",)) or home, location))
        if not charts:
            return value
        resources = [*listed(value, "resources")]
        for index, (entry, home, location) in enumerate(charts):
            resources.append(f"{MOVED_IN}-chart-{index}.yaml")
            file = posixpath.join(folder, resources[-1])
            self.charts.append(InlineChart(folder, home or "charts", entry, file, location))
            self.files[file] = to_yaml(entry).encode()
        kept = {key: each for key, each in value.items() if key not in ("helmCharts", "helmGlobals", _FORMER_CHARTS)}
        return {**kept, "resources": resources}

    def _follow(self, folder: str, pattern: tuple[str, ...], reference: str, depth: int) -> str:
        """Stages what `reference` names, and gives the reference to write in its place."""
        field = pattern[0]
        is_inline = _is_inline(reference)
        if is_inline and field in _PLUGIN_FIELDS:
            documents = read_documents(reference.encode(), self.tree.shown(folder), ends_last_line=False)
            return self._plugins(folder, documents) or reference
        if is_inline and field in ("patchesStrategicMerge", "paths"):
            return reference
        if "files" in pattern:
            key, _, reference = reference.rpartition("=")
            return f"{key or posixpath.basename(reference)}={self._follow(folder, ('env',), reference, depth)}"
        if _REMOTE.match(reference):
            self.remotes.append(without_credentials(reference))
            self.remote_resources += [(folder, reference)] if field in ("resources", "bases") else []
            return reference
        path = self.tree.resolve(folder, reference)
        entry = self.tree.entry(path)
        if entry is EntryType.FILE:
            return self._file(folder, path, field)
        if entry is None or field not in (*_RESOURCE_FIELDS, *_PLUGIN_FIELDS):
            raise InputError(
                f"{without_credentials(reference)} {'is not a file' if entry else self.tree.absence(path)}"
            )
        if kustomization_in(self.tree, path) is None:
            if lack := self.tree.absence(posixpath.join(path, KUSTOMIZATION_NAMES[0]), ""):
                raise InputError(f"the kustomization of {reference} {lack}")
            raise InputError(f"the folder {reference} has no kustomization")
        known = len(self.resources)
        self.includes.append((folder, field, path))
        self._enter(path, depth + 1)
        if field in _PLUGIN_FIELDS:
            for file in self.resources[known:]:
                self._plugins(folder, self.tree.documents(file))
        return _relative(path, folder)

    def _file(self, folder: str, path: str, field: str) -> str:
        self.read[path] = None
        staged = path if is_within(path, folder) else posixpath.join(folder, MOVED_IN, path)
        self.files.setdefault(staged, self.tree.read(path))
        if field in _RESOURCE_FIELDS:
            self.resources.append(path)
        elif field in _PLUGIN_FIELDS and (rewritten := self._plugins(folder, self.tree.documents(path))):
            self.files[staged] = rewritten.encode()
        return _relative(staged, folder)

    def _plugins(self, folder: str, documents: list[Document]) -> str | None:
        """Stages the files of built-in plugins, and gives their new text if a path had to change."""
        values = []
        for document in documents:
            value = document.value
            if not plugins.is_built_in(value):
                raise UnavailableError(plugins.why_not_run(value))
            if value.get("kind") == plugins.HELM_GENERATOR:
                raise UnavailableError(f"its {plugins.HELM_GENERATOR} is not listed directly under generators")
            for pattern in (*_PLUGIN_FILE_FIELDS, *_DATA_FILES):
                for path, reference in _references(value, pattern):
                    value = with_value(value, path, self._follow(folder, pattern, reference, 0))
            values.append(value)
        return "---\n".join(map(to_yaml, values)) if values != [document.value for document in documents] else None


@lru_cache(maxsize=4096)
def _as_yaml(kustomization: str) -> bytes:
    """Takes JSON, so that a base is written once however many overlays include it."""
    return to_yaml(json.loads(kustomization)).encode()


@lru_cache(maxsize=256)
def _patterns_for(fields: frozenset[str]) -> list[tuple[str, ...]]:
    return [each for each in _PATH_FIELDS if each[0].casefold() in fields]


def _is_inline(reference: str) -> bool:
    return "\n" in reference or reference.lstrip().startswith("{")


def listed(kustomization: JsonObject, field: str) -> list[Json]:
    items = value_at(kustomization, (field,), [])
    if not isinstance(items, list):
        raise InputError(f"{field} of a kustomization must be a list")
    return items


def _references(value: Json, pattern: tuple[str, ...], path: FieldPath = ()) -> list[tuple[FieldPath, str]]:
    """The strings at a pattern. Keys match in any case, as they do for kustomize."""
    if not pattern:
        return [(path, value)] if isinstance(value, str) and value else []
    steps: list[str | int] = []
    if pattern[0] == _EACH and isinstance(value, list):
        steps = [*range(len(value))]
    elif isinstance(value, dict):
        wanted = pattern[0].casefold()
        steps = [key for key in value if key.casefold() == wanted]
    return [found for step in steps for found in _references(value[step], pattern[1:], (*path, step))]


@lru_cache(maxsize=16384)
def _relative(path: str, folder: str) -> str:
    # The leading dot keeps kustomize from taking a path for a repository's address.
    return f"./{posixpath.relpath(f'/{path}', f'/{folder}')}"


def existing_folders(tree: Tree, folder: str, references: Sequence[str]) -> list[str]:
    return [each for each in references if tree.find(folder, each, EntryType.FOLDER) is not None]
