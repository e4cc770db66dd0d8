"""What one tree holds: kustomizations, charts, and files that belong to neither."""

import posixpath
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput
from fieldlock.gitops.kinds import CHART_FILE, KUSTOMIZATION_NAMES
from fieldlock.gitops.render.helm.chart import chart_document, is_chart
from fieldlock.gitops.render.helm.folder import ValuesFile, chart_unit
from fieldlock.gitops.render.kustomize.folder import kustomization_unit
from fieldlock.gitops.render.kustomize.stage import kustomization_in
from fieldlock.gitops.side import Outlook
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.options import ChartOptions
from fieldlock.inputs.tree import Entry, ancestors
from fieldlock.inputs.unknown import mark_variables
from fieldlock.model.objects import text_at


class Layout:
    """Names are paths from `base`, so that they mean the same on both sides."""

    def __init__(self, outlook: Outlook, base: str, chart: ChartOptions, values: Sequence[ValuesFile]) -> None:
        self.outlook = outlook
        self.tree = outlook.repository.tree
        self.base = base
        self.folders: dict[str, Build] = {}
        """Every kustomization and chart."""
        self.libraries: set[str] = set()
        """Those of them that are never applied by themselves."""
        self.loose: dict[str, str] = {}
        """The resolved path of each file that is in none of them."""
        self.files: dict[str, str] = {}
        self._chart, self._values = chart, values

    def name_of(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.base}") if self.base else path or "."

    def is_root(self, path: str) -> bool:
        return kustomization_in(self.tree, path) is not None or is_chart(self.tree, path)

    def add_root(self, folder: str) -> None:
        """The kustomization in a folder, or else its chart."""
        name = self.name_of(folder)
        if file := kustomization_in(self.tree, folder):
            unit = _with_unknown_variables(kustomization_unit(self.tree, folder, self.outlook))
            is_library = text_at(chart_document(self.tree, "", file), ("kind",)) == "Component"
        else:
            unit = chart_unit(self.tree, self.base, folder, self.outlook, self._chart, self._values)
            is_library = text_at(chart_document(self.tree, folder, CHART_FILE), ("type",)) == "library"
        self.folders[name] = replace(unit, subject=name)
        self.libraries.update([name] if is_library else [])

    def add_all(self, top: str, is_skipped: Callable[[str], bool]) -> None:
        """`is_skipped` gets each name, that of a folder with a final slash."""
        if self.tree.entry(top) is Entry.FILE:
            self.loose[self.name_of(top)] = self.files[self.name_of(top)] = top
            return
        found = [
            (path, real)
            for path, real in self.tree.walk(top, lambda folder: not is_skipped(f"{self.name_of(folder)}/"))
            if (is_manifest_name(path) or path.endswith(KUSTOMIZATION_NAMES)) and not is_skipped(self.name_of(path))
        ]
        charts, kustomizations = (
            {posixpath.dirname(path) for path, _ in found if posixpath.basename(path) in names}
            for names in ((CHART_FILE,), KUSTOMIZATION_NAMES)
        )
        owners = charts | kustomizations
        for folder in sorted(owners):
            is_linked = self.tree.resolve("", folder) != folder
            if not is_linked and charts.isdisjoint(ancestors(folder)):
                self.add_root(folder)
        seen = set(self.loose.values())
        for path, real in sorted(found, key=lambda pair: pair[0] != pair[1]):
            self.files[self.name_of(path)] = real
            if real not in seen and owners.isdisjoint(ancestors(path)):
                self.loose[self.name_of(path)] = real
                seen.add(real)

    def names_read_by(self, units: Iterable[Build]) -> set[str]:
        paths = (part.tree.repository_path(file) for unit in units for part in unit.ingredients for file in part.files)
        return {self.name_of(path) for path in paths if path is not None}

    def marker_of(self, name: str) -> str:
        """The file that makes a folder a kustomization or a chart."""
        folder = self.tree.resolve(self.base, name)
        return self.name_of(kustomization_in(self.tree, folder) or posixpath.join(folder, CHART_FILE))

    def parts_of_others(self) -> set[str]:
        """The folders that another one includes. Of two that include each other neither counts, or both would hide."""
        reads = {name: self.names_read_by([unit]) for name, unit in self.folders.items()}
        markers = {name: self.marker_of(name) for name in self.folders}
        by_marker = {marker: name for name, marker in markers.items()}
        return {
            by_marker[file]
            for name, files in reads.items()
            for file in files & by_marker.keys()
            if by_marker[file] != name and markers[name] not in reads[by_marker[file]]
        }


def _with_unknown_variables(unit: Build) -> Build:
    """Whatever applies a kustomization that no Flux Kustomization here names may substitute its variables."""

    def build(attempt: int) -> BuildOutput:
        built = unit.build(attempt)
        if not any(b"${" in part.tree.read(file) for part in unit.ingredients for file in part.files):
            return built
        return replace(built, manifests=[*map(mark_variables, built.manifests)])

    return replace(unit, build=build)
