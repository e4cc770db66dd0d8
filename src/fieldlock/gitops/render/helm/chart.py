"""The files of a chart as helm loads them, with the dependencies that `helm dependency build` would add."""

import posixpath
import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from typing import Final, TypeAlias

from fieldlock.documents.limits import MAX_FILE_BYTES
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import BuildInputs
from fieldlock.gitops.render.helm.lock import is_stale
from fieldlock.gitops.render.helm.pull import RemoteChart, run_helm
from fieldlock.inputs.archive import CHART_FILE, IGNORE_FILE, ArchiveError, unpack
from fieldlock.inputs.tools import Toolbox, UnavailableError, scratch_folder
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import text_at
from fieldlock.model.values import JsonObject, value_at

_MAX_NESTING: Final = 10
_VALUES_FILE: Final = re.compile(r"(?:^|[/._-])values(?:[/._-].*)?\.ya?ml$")
_NOT_FOR_A_RELEASE: Final = re.compile(r"(?:^|/)(?:ci|tests?|examples?|docs|templates|\.github)/")
_PACKED_SUBCHART: Final = re.compile(r"charts/[^/_.][^/]*\.tgz")
_ARCHIVE_OF_A_SUBCHART: Final = re.compile(r"(?:charts/[^/]+/)*charts/[^/]+\.tgz")


def is_chart(tree: Tree, folder: str) -> bool:
    return CHART_FILE in tree.entries(folder)


def is_other_values_file(path: str) -> bool:
    """Whether a path, from a chart's folder, looks like the values of some release rather than the defaults."""
    return path != "values.yaml" and bool(_VALUES_FILE.search(path)) and not _NOT_FOR_A_RELEASE.search(path)


def values_file(tree: Tree, folder: str, reference: str, read: set[str]) -> bytes:
    """The content of a values file, whose path is added to `read`."""
    if "://" in reference:
        raise UnavailableError("it takes a values file from a URL")
    path = tree.resolve(folder, reference)
    if tree.entry(path) is not EntryType.FILE:
        raise InputError(f"the values file {tree.shown(path)} {tree.absence(path)}")
    read.add(path)
    return tree.read(path)


class LocalChart:
    """A chart in a folder of the repository."""

    def __init__(self, tree: Tree, folder: str, *, obeys_lock: bool = False) -> None:
        """With `obeys_lock` the lock file gives the versions even if it is out of date, as it does for Flux."""
        self.tree = tree
        self.folder = folder
        self._obeys_lock = obeys_lock
        self._paths: dict[str, str] = {}
        self._local: dict[str, list[str]] = {}
        """The files of the chart and of each `file://` dependency, by the folder that they get in the chart."""
        self._remote: dict[str, RemoteChart] = {}
        self._problem: FieldlockError | None = None
        self._too_deep: list[str] = []
        self._gather(folder, "", ())
        # Nothing is built then, but a change to these files must still change the key.
        for number, each in enumerate(self._too_deep):
            self._gather(each, f"charts/too-deep-{number}/", ())
        self.contents = {name: tree.read(path) for name, path in self._paths.items()}

    @property
    def key(self) -> Hashable:
        return frozenset(self.contents.items())

    @property
    def inputs(self) -> BuildInputs:
        templates = tuple(path for name, path in self._paths.items() if "templates/" in name)
        used = (path for name, path in self._paths.items() if "charts/" in name or not is_other_values_file(name))
        return BuildInputs(self.tree, self.folder, frozenset(used), templates, has_templates=True)

    @property
    def may_ask_for_apis(self) -> bool:
        asks = (b"APIVersions" in content or name.endswith(".tgz") for name, content in self.contents.items())
        return bool(self._remote) or any(asks)

    def files(self, tools: Toolbox) -> dict[str, bytes]:
        """Every file by its path in the chart, pulling the dependencies that have to be pulled."""
        if self._problem:
            raise self._problem
        if len(self._local) == 1 and not self._remote and not any(map(_PACKED_SUBCHART.fullmatch, self.contents)):
            return dict(self.contents)
        files: dict[str, bytes] = {}
        for prefix, names in self._local.items():
            own = _without_ignored({name: self.contents[prefix + name] for name in names}, tools)
            files.update((prefix + name, content) for name, content in _with_subcharts_unpacked(own).items())
        for prefix, chart in self._remote.items():
            files.update((f"{prefix}{name}", content) for name, content in chart.files(tools).items())
        return files

    def location_of(self, name: str) -> Location:
        """Where a file of the chart is in the repository."""
        return Location(self.tree.shown(self._paths.get(name) or posixpath.join(self.folder, CHART_FILE)))

    def _gather(self, folder: str, prefix: str, above: tuple[str, ...]) -> None:
        location = Location(self.tree.shown(posixpath.join(folder, CHART_FILE)))
        if not is_chart(self.tree, folder) or folder in above:
            lack = self.tree.absence(posixpath.join(folder, CHART_FILE), "")
            lack = f"this file {lack}" if lack else "no such file"
            cause = "charts depend on each other in a circle" if folder in above else lack
            self._problem = self._problem or InputError(cause, location)
            return
        if len(above) > _MAX_NESTING or (above and self._too_deep):
            self._too_deep += [] if folder in self._too_deep else [folder]
            self._problem = self._problem or UnavailableError(f"its charts are nested more than {_MAX_NESTING} deep")
            return
        paths = {path.removeprefix(folder).lstrip("/"): real for path, real in self.tree.walk(folder)}
        self._local[prefix] = list(paths)
        self._paths.update((prefix + name, real) for name, real in paths.items())
        for index, (name, repository, version) in enumerate(self._missing_dependencies(folder)):
            below = f"{prefix}charts/dependency-{index}/"
            if not repository.startswith("file://"):
                self._remote[below] = RemoteChart(re.sub("^alias:", "@", repository), name, version)
            elif self._problem is None or self._too_deep:
                try:
                    path = self.tree.resolve(folder, repository.removeprefix("file://"), location)
                    self._gather(path, below, (*above, folder))
                except InputError as error:
                    self._problem = error

    def _missing_dependencies(self, folder: str) -> Iterator[tuple[str, str, str]]:
        """The name, repository and version of each one that is not under `charts/`. The lock file settles a range."""
        wanted = self._dependencies(folder, CHART_FILE, "requirements.yaml")
        locked = self._dependencies(folder, "Chart.lock", "requirements.lock")
        if locked and not self._obeys_lock and is_stale(self.tree.index.value(folder, "Chart.lock"), wanted):
            locked = []
        charts = self.tree.find(folder, "charts", EntryType.FOLDER)
        present = self.tree.entries(charts) if charts else {}
        seen = set()
        for dependency in wanted:
            name, repository = text_at(dependency, ("name",)), text_at(dependency, ("repository",))
            version = str(dependency.get("version") or "")
            # The lock file has no aliases: a chart that is used twice is in it twice, in the same order.
            entry = next((entry for entry in locked if entry.get("name") == name), {})
            locked = [other for other in locked if other is not entry]
            is_exact = re.fullmatch(r"v?\d+\.\d+\.\d+\S*", version) is not None
            archive = re.escape(f"{name}-{version}.tgz") if is_exact else rf"{re.escape(name)}-v?\d.*\.tgz"
            if self._obeys_lock or not is_exact:
                version = str(entry.get("version") or version)
            is_present = name in present or any(re.fullmatch(archive, file) for file in present)
            if repository and not is_present and (name, version) not in seen:
                seen.add((name, version))
                yield name, repository, version

    def _dependencies(self, folder: str, *files: str) -> list[JsonObject]:
        lists = [value_at(self.tree.index.value(folder, file), ("dependencies",)) for file in files]
        return [entry for found in lists if isinstance(found, list) for entry in found if isinstance(entry, dict)]


Chart: TypeAlias = LocalChart | RemoteChart


def _without_ignored(files: Mapping[str, bytes], tools: Toolbox) -> dict[str, bytes]:
    """Applies `.helmignore` and drops it, since it must not reach into the dependencies that we add as folders."""
    if IGNORE_FILE not in files:
        return dict(files)
    # Its rules differ between releases of helm, so helm is asked which files it would package, given blank ones.
    blanks = {name: _blank(name) for name in files if not _ARCHIVE_OF_A_SUBCHART.fullmatch(name)}
    blanks[IGNORE_FILE] = files[IGNORE_FILE]
    kept = tools.once(("helm package", frozenset(blanks.items())), lambda: _packaged(blanks))
    return {name: content for name, content in files.items() if name in kept or name not in blanks}


def _with_subcharts_unpacked(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """So that their templates are treated as the chart's own. One that cannot be unpacked is left to helm."""
    result, size = dict(files), 0
    for name in sorted(filter(_PACKED_SUBCHART.fullmatch, files)):
        with suppress(ArchiveError):
            subchart = unpack(files[name])
            if (size := size + sum(map(len, subchart.values()))) > MAX_FILE_BYTES:
                break
            del result[name]
            result.update((f"{name}.unpacked/{path}", content) for path, content in subchart.items())
    return result


def _blank(name: str) -> bytes:
    folder, base = posixpath.split(name)
    if base != CHART_FILE:
        return b"{}"
    # A subchart is packaged under its name, and requirements.yaml only in version 1.
    return to_yaml({"apiVersion": "v1", "name": posixpath.basename(folder) or "chart", "version": "1.0.0"}).encode()


def _packaged(files: Mapping[str, bytes]) -> set[str]:
    with scratch_folder({f"chart/{name}": content for name, content in files.items()}) as scratch:
        run_helm(["package", f"--destination={scratch}", f"{scratch}/chart"], scratch)
        with open(f"{scratch}/chart-1.0.0.tgz", "rb") as stream:
            return set(unpack(stream.read()))
