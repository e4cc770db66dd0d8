"""Plain files that belong to no kustomization or chart, grouped into units."""

import posixpath
from collections.abc import Collection

from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput
from fieldlock.gitops.layout import Layout
from fieldlock.gitops.line_ends import as_applier_reads
from fieldlock.gitops.merge import is_rival, rival_gap
from fieldlock.inputs.files import documents_if_any
from fieldlock.inputs.objects import manifests_of, repeats_across_folders
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import InputError
from fieldlock.model.objects import ApplierName, Manifest, ObjectId, id_of
from fieldlock.model.targets import Gap
from fieldlock.model.values import same


class LooseFiles:
    """A file that cannot be read fails alone: it is left out, with a gap if it changed."""

    def __init__(self, old: Layout, new: Layout, applier: ApplierName | None, *, raises: bool) -> None:
        self._applier = applier
        self.gaps: list[Gap] = []
        self._layouts = (old, new)
        self._raises = raises
        self._objects: dict[str, tuple[list[Manifest], list[Manifest]]] = {}

    def unit(self, side: int, subject: str, names: Collection[str]) -> Build | None:
        layout = self._layouts[side]
        files = {name: layout.loose[name] for name in sorted(names) if name in layout.loose and self._read(name)[side]}
        if not files:
            return None
        repeats = set() if self._raises else self._repeats(names)[side]
        built = BuildOutput([each for name in files for each in self._read(name)[side] if id(each) not in repeats])
        folder = posixpath.commonpath([posixpath.dirname(path) for path in files.values()])
        return Build(
            category="folder",
            subject=subject,
            key=frozenset((name, layout.tree.read(path)) for name, path in files.items()),
            build=lambda attempt: built,
            ingredients=(BuildInputs(layout.tree, folder, frozenset(files.values()), tuple(files.values())),),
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

        Of objects with one name, that of a file which changes it stays. Only a new repeat is a fault.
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
            self.gaps += (
                rival_gap(after[name]) for name in changed if is_rival(before[name], after[name], after[kept])
            )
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
            old, new = (self._manifests(layout, name) for layout in self._layouts)
            if isinstance(new, InputError):
                self._note(name, new, broken=not isinstance(old, InputError) and "not rendered" not in new.cause)
                old = new = []
            elif isinstance(old, InputError):
                self._note(name, old, old_side_failed=True)
                old = []
            self._objects[name] = old, new
        return self._objects[name]

    def _manifests(self, layout: Layout, name: str) -> list[Manifest] | InputError:
        if name not in layout.loose:
            return []
        tree, path = layout.tree, layout.loose[name]
        try:
            manifests = manifests_of(documents_if_any(tree.read(path), tree.shown(path), tree.parsed))
            return mark_written(as_applier_reads(manifests, self._applier))
        except InputError as error:
            if self._raises:
                raise
            return error

    def _note(self, name: str, error: InputError, *, broken: bool = False, old_side_failed: bool = False) -> None:
        old, new = (_content(layout, name) for layout in self._layouts)
        if old != new:
            prefix = "the old side cannot be read, so there is nothing to compare with: " if old_side_failed else ""
            reason, location = prefix + error.cause, error.location
            self.gaps.append(
                Gap(
                    category="file",
                    subject=name,
                    reason=reason,
                    location=location,
                    broken=broken,
                    old_side_failed=old_side_failed,
                )
            )


def _content(layout: Layout, name: str) -> bytes | None:
    try:
        return layout.tree.read(layout.loose[name]) if name in layout.loose else None
    except InputError:
        return b""
