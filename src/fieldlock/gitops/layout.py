"""What the two sides hold: folders that are generators, and plain files that belong to none."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, Generator, Scope
from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.generators.registry import BY_FILE_NAME, BY_KIND, GENERATORS
from fieldlock.gitops.merge import conflict_gap, is_conflict
from fieldlock.gitops.select import Changes
from fieldlock.inputs.files import documents_if_any, is_manifest_name
from fieldlock.inputs.line_ends import as_applier_reads
from fieldlock.inputs.objects import manifests_of, repeats_across_folders
from fieldlock.inputs.tree import EntryType, ancestors
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import ApplierName, FixedOrigin, Manifest, ObjectId, id_of
from fieldlock.model.targets import Gap
from fieldlock.model.values import same

_OLD_SIDE_FAILED = "the old side cannot be read, so there is nothing to compare with: "
_MAY_READ_CHANGE = "it may deliver a file that changed, and cannot be read: "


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


class PlainFiles:
    """Groups the plain files into builds. One that cannot be read is left out, with a gap if it bears on a change."""

    def __init__(
        self, layouts: Sequence[Layout], changes: Changes, applier: ApplierName | None, *, raises: bool
    ) -> None:
        self.changes = changes
        self._applier = applier
        self.gaps: list[Gap] = []
        self.layouts = layouts
        self._raises = raises
        self._objects: dict[str, tuple[list[Manifest], list[Manifest]]] = {}

    def build(self, side: int, subject: str, names: Collection[str]) -> Build | None:
        layout = self.layouts[side]
        files = {name: layout.plain[name] for name in sorted(names) if name in layout.plain and self._read(name)[side]}
        if not files:
            return None
        repeats = set() if self._raises else self._repeats(names)[side]
        built = BuildOutput([each for name in files for each in self._read(name)[side] if id(each) not in repeats])
        folder = posixpath.commonpath([posixpath.dirname(path) for path in files.values()])
        return Build(
            category="folder",
            subject=subject,
            key=frozenset((name, layout.tree.read(path)) for name, path in files.items()),
            run=lambda attempt: built,
            inputs=(BuildInputs(layout.tree, folder, frozenset(files.values()), tuple(files.values())),),
        )

    def split(self, names: Collection[str], folder: str = "") -> dict[str, list[str]]:
        """One group; or, where folders repeat each other's objects as those of two clusters do, one for each."""
        parts: dict[str, list[str]] = {}
        for name in names:
            step, is_deeper, _ = name.removeprefix(folder).lstrip("/").partition("/")
            parts.setdefault(posixpath.join(folder, step) if is_deeper else folder, []).append(name)
        if not self._repeats_across_folders(names):
            return self._with_variants_apart(folder, names)
        groups = self._with_variants_apart(folder, parts.pop(folder)) if folder in parts else {}
        for below, members in parts.items():
            groups.update(self.split(members, below))
        return groups

    def _with_variants_apart(self, folder: str, names: Collection[str]) -> dict[str, list[str]]:
        """Files that repeat each other on both sides, as `dev.yaml` and `prod.yaml` do, are each a group."""
        old, new = (self._by_identity(names, side) for side in (0, 1))
        repeated = (identity for identity, written in new.items() if len(written) > 1)
        holders = (dict(old.get(identity, ())).keys() & dict(new[identity]).keys() for identity in repeated)
        variants = {name for files in holders if len(files) > 1 for name in files}
        return {folder: [name for name in names if name not in variants], **{name: [name] for name in sorted(variants)}}

    def _repeats(self, names: Collection[str]) -> tuple[set[int], set[int]]:
        """The objects to leave out on each side, so that a folder of variants does not stop every plan.

        Of several copies of an object, one that changed is kept. Only a new repeat is a fault.
        """
        old, new = (self._by_identity(names, side) for side in (0, 1))
        left_out: tuple[set[int], set[int]] = set(), set()
        for identity, written in new.items():
            earlier = old.get(identity, [])
            if len(written) == 1 and len(earlier) <= 1:
                continue
            if len(earlier) <= 1:
                cause = f"{identity} is given twice; the first is at {written[0][1].origin.locate(())}"
                file, second = written[1]
                self.gaps.append(
                    Gap(category="file", subject=file, reason=cause, location=second.origin.locate(()), broken=True)
                )
            before, after = dict(earlier), dict(written)
            lasting = [name for name in after if name in before]
            changed = [name for name in lasting if not same(before[name].value, after[name].value)]
            kept = [*changed, *lasting, *after][0]
            conflicts = (name for name in changed if is_conflict(before[name], after[name], after[kept]))
            self.gaps += (conflict_gap(after[name]) for name in conflicts)
            left_out[0].update(id(each) for _, each in earlier if each is not before.get(kept, each))
            left_out[1].update(id(each) for _, each in written if each is not after[kept])
        return left_out

    def _by_identity(self, names: Collection[str], side: int) -> dict[ObjectId, list[tuple[str, Manifest]]]:
        found: dict[ObjectId, list[tuple[str, Manifest]]] = {}
        for name in sorted(names):
            for manifest in self._read(name)[side]:
                if (identity := id_of(manifest.value)).name:
                    found.setdefault(identity, []).append((name, manifest))
        return found

    def _repeats_across_folders(self, names: Collection[str]) -> bool:
        return any(
            repeats_across_folders([(name, each) for name in names for each in self._read(name)[side]])
            for side in (0, 1)
        )

    def _read(self, name: str) -> tuple[list[Manifest], list[Manifest]]:
        if name not in self._objects:
            old, new = (self._manifests(layout, name) for layout in self.layouts)
            if isinstance(new, InputError):
                self._note(name, new, broken=not isinstance(old, InputError) and "not rendered" not in new.cause)
                old = new = []
            elif isinstance(old, InputError):
                self._note(name, old, _OLD_SIDE_FAILED, old_side_failed=True)
                old = []
            self._objects[name] = old, new
        return self._objects[name]

    def _manifests(self, layout: Layout, name: str) -> list[Manifest] | InputError:
        if name not in layout.plain:
            return []
        tree, path = layout.tree, layout.plain[name]
        try:
            manifests = manifests_of(documents_if_any(tree.read(path), tree.shown(path), tree.parsed))
            return mark_written(as_applier_reads(manifests, self._applier))
        except InputError as error:
            if self._raises:
                raise
            return error

    def _note(self, name: str, error: InputError, prefix: str = "", **flags: bool) -> None:
        old, new = (each.content(each.plain[name]) if name in each.plain else None for each in self.layouts)
        if old != new or self._may_deliver_change(name):
            reason = (prefix if old != new else _MAY_READ_CHANGE) + error.cause
            gap = Gap(category="file", subject=name, reason=reason, location=error.location)
            self.gaps.append(replace(gap, **flags))

    def _may_deliver_change(self, name: str) -> bool:
        tree, path = self.layouts[1].tree, self.layouts[1].plain[name]
        contents = BuildContents([BuildInputs(tree, "", frozenset([path]))])
        if not tree.index.may_hold(path, BY_KIND):
            return False
        kinds = {kind for generator in BY_KIND.values() for kind in generator.input_kinds}
        inputs = tree.index.find(kinds, set(self.changes.paths()).intersection(tree.index.files))
        return contents.names_any(self.changes.paths()) or any(
            contents.mentions(id_of(each.value).name) for each in inputs
        )
