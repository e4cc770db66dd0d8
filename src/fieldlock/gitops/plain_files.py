"""Makes builds of the manifests that are in no generator's folder."""

import posixpath
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput
from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.generators.registry import BY_KIND
from fieldlock.gitops.layout import Layout
from fieldlock.gitops.merge import conflict_gap, is_conflict
from fieldlock.gitops.select import Changes
from fieldlock.inputs.files import documents_if_any
from fieldlock.inputs.line_ends import as_applier_reads
from fieldlock.inputs.objects import manifests_of, repeats_across_folders
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import InputError
from fieldlock.model.objects import ApplierName, Manifest, ObjectId, id_of
from fieldlock.model.targets import Gap
from fieldlock.model.values import same

_OLD_SIDE_FAILED = "the old side cannot be read, so there is nothing to compare with: "
_MAY_READ_CHANGE = "it may deliver a file that changed, and cannot be read: "


class PlainFiles:
    """Groups the plain files into builds. One that cannot be read is left out, with a gap if it bears on a change."""

    def __init__(
        self, layouts: Sequence[Layout], changes: Changes, applier: ApplierName | None, *, raises: bool
    ) -> None:
        """With `raises`, as for two folders that the user named, such a file is an error instead."""
        self.changes = changes
        self._applier = applier
        self.gaps: list[Gap] = []
        self.layouts = layouts
        self._raises = raises
        self._objects: dict[str, tuple[list[Manifest], list[Manifest]]] = {}

    def build(self, side: int, subject: str, names: Collection[str]) -> Build | None:
        """`side` is 0 for OLD and 1 for NEW. None if these files hold no object there."""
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
