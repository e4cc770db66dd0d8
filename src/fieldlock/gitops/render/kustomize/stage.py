"""Gathers the files that a kustomization names, without running anything.

The copy is what gets built. Files from outside a kustomization's folder are moved into it, so that kustomize's own
load restrictions can stay on, and yet a repository that needs them off builds as it does under Flux.
"""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Final, NamedTuple

from fieldlock.documents.read import Document, read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import BuildInputs
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree, is_within
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, merge_patched, value_at, with_value

KUSTOMIZATION_NAMES: Final = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MOVED_IN: Final = "_from_repository_root"

_EACH: Final = "*"
_RESOURCE_FIELDS: Final = ("resources", "bases", "components")
_PLUGIN_FIELDS: Final = ("generators", "transformers", "validators")
_GENERATED_KINDS: Final = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
_DATA_FILES: Final = (("files", _EACH), ("envs", _EACH), ("env",))
_FILE_FIELDS: Final = (
    *((field, _EACH) for field in ("crds", "configurations", "patchesStrategicMerge")),
    *((field, _EACH, "path") for field in ("patches", "patchesJson6902", "replacements")),
    *((field, _EACH, *files) for field in _GENERATED_KINDS for files in _DATA_FILES),
    ("openapi", "path"),
)
_PLUGIN_FILE_FIELDS: Final = (("path",), ("paths", _EACH), ("targetFilePath",), ("replacements", _EACH, "path"))
_REMOTE: Final = re.compile(r"(?i)(?:git::)?(?:(?:https?|ssh)://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])")
_MAX_NESTING: Final = 50
_NOT_A_FILE: Final = "this entry names no file of the repository; if it gives a value, it belongs under literals"


class InlineChart(NamedTuple):
    """An entry of `helmCharts`, whose output has to be written to `file` before the build."""

    folder: str
    home: str
    entry: JsonObject
    file: str
    location: Location


def kustomization_in(tree: Tree, folder: str) -> str | None:
    entries = tree.entries(folder)
    names = [name for name in KUSTOMIZATION_NAMES if name in entries]
    return tree.find(folder, names[0], EntryType.FILE) if names else None


class Stage:
    """The working copy for one build. A fault is kept in `problem`, so that the other files are still known."""

    def __init__(self, tree: Tree, folder: str, edit: Callable[[JsonObject], JsonObject]) -> None:
        """`edit` gives the top kustomization from the one that is written, which is empty if the folder has none."""
        self.tree = tree
        self.folder = folder
        self.files: dict[str, bytes] = {}
        self.read: dict[str, None] = {}
        """The files of the tree that were used, from the top kustomization down."""
        self.resources: list[str] = []
        self.generated: list[tuple[str, str]] = []
        self.remotes: list[str] = []
        self.charts: list[InlineChart] = []
        self.problem: FieldlockError | None = None
        self.keeps_origins = False
        self._entered: set[str] = set()
        self._edit = edit
        self._enter(folder, 0)

    @property
    def key(self) -> frozenset[tuple[str, bytes]]:
        return frozenset([*self.files.items(), ("", f"{self.folder} {self.problem is None}".encode(errors="replace"))])

    @property
    def inputs(self) -> BuildInputs:
        return BuildInputs(self.tree, self.folder, frozenset(self.read), tuple(self.resources), tuple(self.generated))

    def _with_origins(self, top: JsonObject) -> JsonObject:
        wanted = _listed(top, "buildMetadata")
        self.keeps_origins = "originAnnotations" in wanted
        return top if self.keeps_origins else {**top, "buildMetadata": [*wanted, "originAnnotations"]}

    def _enter(self, folder: str, depth: int) -> None:
        if folder in self._entered:
            return
        self._entered.add(folder)
        file = kustomization_in(self.tree, folder)
        staged = posixpath.join(folder, KUSTOMIZATION_NAMES[0])
        try:
            if file is not None:
                self.read[file] = None
                self.files[staged] = self.tree.read(file)
            if depth > _MAX_NESTING:
                raise InputError(f"kustomizations are nested more than {_MAX_NESTING} deep", Location(folder))
            document = self._kustomization(folder, file)
            value = document.value if depth else self._edit(document.value)
            # Asking for origins would hide this from kustomize.
            if all(member in (None, "") for key, member in value.items() if key not in ("apiVersion", "kind")):
                raise InputError("kustomize refuses a kustomization that is empty", Location(document.file))
            value = value if depth else self._with_origins(value)
            self.files[staged] = to_yaml(self._rewritten(folder, value, document, depth)).encode()
        except FieldlockError as error:
            self.problem = self.problem or error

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
        for pattern in (*((field, _EACH) for field in (*_RESOURCE_FIELDS, *_PLUGIN_FIELDS)), *_FILE_FIELDS):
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
        for field, kind in _GENERATED_KINDS.items():
            self.generated.extend((kind, name) for _, name in _references(value, (field, _EACH, "name")))
        return self._without_charts(folder, value, document) if "helmCharts" in value else value

    def _without_charts(self, folder: str, value: JsonObject, document: Document) -> JsonObject:
        """Charts are templated by us, since --enable-helm would let a kustomization choose helm's arguments."""
        home, resources = text_at(value, ("helmGlobals", "chartHome")) or "charts", [*_listed(value, "resources")]
        for index, entry in enumerate(_listed(value, "helmCharts")):
            resources.append(f"{MOVED_IN}-chart-{index}.yaml")
            location = document.locate(("helmCharts", index, "version"))
            if not isinstance(entry, dict):
                raise InputError("an entry of helmCharts must be a map", location)
            entry = {"namespace": text_at(value, ("namespace",)), **entry}
            self.charts.append(InlineChart(folder, home, entry, posixpath.join(folder, resources[-1]), location))
            self.files[self.charts[-1].file] = to_yaml(entry).encode()
        kept = {key: member for key, member in value.items() if key not in ("helmCharts", "helmGlobals")}
        return {**kept, "resources": resources}

    def _follow(self, folder: str, pattern: tuple[str, ...], reference: str, depth: int) -> str:
        """Stages what `reference` names, and gives the reference to write in its place."""
        field = pattern[0]
        is_inline = "\n" in reference or reference.lstrip().startswith("{")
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
            kind = text_at(value, ("kind",))
            if text_at(value, ("apiVersion",)) != "builtin" or kind == "HelmChartInflationGenerator":
                raise UnavailableError(f"it needs the kustomize plugin {kind}, and plugins are never run")
            for pattern in (*_PLUGIN_FILE_FIELDS, *_DATA_FILES):
                for path, reference in _references(value, pattern):
                    value = with_value(value, path, self._follow(folder, pattern, reference, 0))
            values.append(value)
        return "---\n".join(map(to_yaml, values)) if values != [document.value for document in documents] else None


def _listed(kustomization: JsonObject, field: str) -> list[Json]:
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


def _relative(path: str, folder: str) -> str:
    # The leading dot keeps kustomize from taking a path for a repository's address.
    return f"./{posixpath.relpath(f'/{path}', f'/{folder}')}"


def existing_folders(tree: Tree, folder: str, references: Sequence[str]) -> list[str]:
    return [each for each in references if tree.find(folder, each, EntryType.FOLDER) is not None]


def edited(kustomization: JsonObject, edits: Mapping[str, Json]) -> JsonObject:
    """As by `kustomize edit`: a text replaces the kustomization's own, and a map or a list adds to it."""
    result = dict(kustomization)
    for field in filter(edits.get, edits):
        if isinstance(edits[field], str | dict):
            result[field] = merge_patched(kustomization.get(field), edits[field])
        elif field in ("images", "replicas"):
            result[field] = _amended(_listed(kustomization, field), edits[field])
        else:
            result[field] = [*_listed(kustomization, field), *edits[field]]
    return result


def _amended(own: Sequence[Json], entries: Sequence[JsonObject]) -> list[Json]:
    """An entry amends the one of the same name. A tag and a digest replace each other."""
    merged = [*own]
    for entry in entries:
        names = [text_at(item, ("name",)) for item in merged]
        if (name := text_at(entry, ("name",))) and name in names:
            replaced = ("newTag", "digest") if entry.get("newTag") or entry.get("digest") else ()
            kept = {key: member for key, member in merged[names.index(name)].items() if key not in replaced}
            merged[names.index(name)] = {**kept, **entry}
        else:
            merged.append(entry)
    return merged
