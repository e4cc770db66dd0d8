"""What the two sides hold: folders that are generators, and plain files that belong to none."""

import posixpath
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, Generator, Scope
from fieldlock.gitops.generators.registry import BY_FILE_NAME, GENERATORS
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.tree import EntryType, ancestors
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest


class Layout:
    """One side. Names are paths from the scope's base, so that they mean the same on both sides."""

    def __init__(self, scope: Scope) -> None:
        self.tree = scope.repository.tree
        self.folders: dict[str, Build] = {}
        """The build of each folder that is a generator."""
        self.scope = replace(scope, folders=self.folders)
        self.markers: dict[str, str] = {}
        """The file that makes each of them one."""
        self.plain: dict[str, str] = {}
        """The resolved path of each file that is in no generator's folder."""

    def name_of(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.scope.base}") if self.scope.base else path or "."

    def content(self, path: str) -> bytes:
        """For comparing the sides. A file that cannot be read is reported by whatever needs it."""
        try:
            return self.tree.load(path)
        except InputError:
            return b""

    def add(self, path: str, is_skipped: Callable[[str], bool]) -> None:
        """A path that the user named. If it is a generator, the folders below it are not searched for more."""
        if self.tree.entry(path) is EntryType.FILE:
            if not self._add_file(path):
                self.plain[self.name_of(path)] = path
        elif not self._add_generator(path):
            self.add_all(path, is_skipped)

    def add_all(self, top: str, is_skipped: Callable[[str], bool]) -> None:
        """`is_skipped` gets each name, that of a folder with a final slash."""
        found = [
            (path, real)
            for path, real in self.tree.walk(top, lambda folder: not is_skipped(f"{self.name_of(folder)}/"))
            if (is_manifest_name(path) or _generator_of(path)) and not is_skipped(self.name_of(path))
        ]
        generators = [(posixpath.dirname(path), generator) for path, _ in found if (generator := _generator_of(path))]
        owners = {folder for folder, _ in generators}
        closed = {folder for folder, generator in generators if generator.owns_subfolders}
        for folder in sorted(owners):
            is_linked = self.tree.resolve("", folder) != folder
            if not is_linked and closed.isdisjoint(ancestors(folder)):
                self._add_generator(folder)
        if self.scope.runs_helmfile:
            for path, real in self.tree.walk(top, lambda folder: not is_skipped(f"{self.name_of(folder)}/")):
                if path == real and not is_skipped(self.name_of(path)):
                    self._add_file(path)
        seen = set(self.plain.values())
        for path, real in sorted(found, key=lambda pair: pair[0] != pair[1]):
            if real not in seen and owners.isdisjoint(ancestors(path)):
                self.plain[self.name_of(path)] = real
                seen.add(real)

    def names_read_by(self, builds: Iterable[Build]) -> set[str]:
        paths = (part.tree.repository_path(file) for build in builds for part in build.inputs for file in part.files)
        return {self.name_of(path) for path in paths if path is not None}

    def parts_of_others(self) -> set[str]:
        """Libraries, and folders that another one includes. Not two that include each other, which have to fail."""
        reads = {name: self.names_read_by([build]) for name, build in self.folders.items()}
        by_marker = {marker: name for name, marker in self.markers.items()}
        return {name for name, build in self.folders.items() if build.is_library} | {
            by_marker[file]
            for name, files in reads.items()
            for file in files & by_marker.keys()
            if by_marker[file] != name and self.markers[name] not in reads[by_marker[file]]
        }

    def _add_file(self, path: str) -> bool:
        builds = (each.build_of_file(path, self.scope) for each in GENERATORS if self.scope.runs_helmfile)
        if build := next(filter(None, builds), None):
            self.folders[build.subject], self.markers[build.subject] = build, build.subject
        return build is not None

    def _add_generator(self, folder: str) -> bool:
        name = self.name_of(folder)
        for file_name, generator in BY_FILE_NAME.items():
            if file_name in self.tree.entries(folder):
                file = self.tree.find(folder, file_name, EntryType.FILE) or posixpath.join(folder, file_name)
                origin = FixedOrigin(Location(self.tree.shown(file)))
                source = Manifest(self.tree.index.value(folder, file_name), origin)
                (build,) = generator.builds(source, replace(self.scope, folder=folder))
                self.folders[name], self.markers[name] = replace(build, subject=name), self.name_of(file)
                return True
        return False


def _generator_of(path: str) -> Generator | None:
    return BY_FILE_NAME.get(posixpath.basename(path))
