"""Finds the roots among what the two sides hold, and builds each as a target."""

import posixpath
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from typing import Final, NamedTuple

from fieldlock.gitops.builds import Build, BuildInputs
from fieldlock.gitops.cluster_folders import cluster_folders
from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.generators.registry import APPLYING_KINDS, BY_FILE_NAME, BY_KIND, GENERATORS, paths_applied_by
from fieldlock.gitops.graph import BuildGraph
from fieldlock.gitops.layout import Layout
from fieldlock.gitops.plain_files import PlainFiles
from fieldlock.gitops.select import Builder, Changes, Selection
from fieldlock.inputs.tree import EntryType, ancestors, is_within
from fieldlock.model.objects import CRD, GroupKind, id_of

_PLAIN_FILES: Final = "plain files"


class _Root(NamedTuple):
    """A build that starts a target, unless another target turns out to deliver it."""

    folder: str
    builds: tuple[Build | None, ...]
    """The old build and the new one."""
    markers: frozenset[str]
    """The files that make it a root. It is none if other targets read all of them."""
    cluster_folder: str = ""

    @property
    def inputs(self) -> list[BuildInputs]:
        return [part for build in self.builds if build for part in build.inputs]

    @property
    def variants(self) -> Sequence[tuple[Build | None, ...]]:
        old, new = self.builds
        return new.variants(old) if new and new.variants and not (old and old.key == new.key) else [self.builds]

    @property
    def target(self) -> str | None:
        parent, name = posixpath.split(self.folder)
        folder = parent if any(name == each.bootstrap_folder for each in GENERATORS) else self.folder
        folder = self.cluster_folder or folder
        return None if folder in ("", ".") else folder


class RootFinder:
    """Decides which folders and plain files start a target."""

    def __init__(self, files: PlainFiles, named: Collection[str]) -> None:
        """`named` are the folders that are roots because the user said so."""
        self.claimed: set[str] = set()
        """The files that some root uses, on either side."""
        self._layouts = old, new = files.layouts
        self._files = files
        self._named = named
        # A file that a generator stops or starts using was not applied by itself on the other side.
        lasting = old.folders.keys() & new.folders.keys()
        held = {name for each in self._layouts for name in each.names_read_by(map(each.folders.__getitem__, lasting))}
        for layout in self._layouts:
            for name in layout.names_read_by(layout.folders.values()) | held:
                layout.plain.pop(name, None)

    def build_each(self, builder: Builder, paths: Collection[str], *, builds_plain_files: bool) -> list[Selection]:
        """Roots that apply other folders go first, since what they apply is no root."""
        folders = [(root, BuildContents(root.inputs).applies_folders) for root in self._folder_roots()]
        first = [*(root for root, applies in folders if applies), *self._plain_roots_that_apply_folders()]
        first = self._with_clusters_joined(first, [root for root, applies in folders if not applies])
        inner = self._probably_applied(first)
        selections = self._build_outermost([each for each in first if each.folder not in inner], builder)
        selections += self._build_outermost([each for each in first if each.folder in inner], builder)
        others = (root for root, applies in folders if not applies)
        later = [self._selection(root.target, [root]) for root in others if self._is_free(root)]
        names = [name for name in self._free_files() if not paths or any(is_within(name, top) for top in paths)]
        for folder, members in self._files.split(names).items():
            root = self._plain_root(folder, members, _PLAIN_FILES)
            later.append(self._selection(folder or None, [root], builds_plain_files))
        builder.complete(later)
        self.claimed.update(*map(self.files_read_by, later))
        return [*selections, *later]

    def as_one(self, name: str | None, given: tuple[Build | None, ...], *, builds_roots: bool) -> Selection:
        """Everything in one target. `given` is what each side has besides its tree."""
        roots = [*self._folder_roots(), self._plain_root("", self._free_files(), _PLAIN_FILES)]
        return self._selection(name, [*roots, _Root("", given, frozenset())], builds_roots, has_variants=False)

    def files_read_by(self, selection: Selection) -> set[str]:
        sides = zip(self._layouts, (selection.old, selection.new), strict=True)
        # What only a doubtful cluster reads is still a target of its own, in which a finding blocks.
        builds = ((layout, [n.build for n in graph.nodes.values() if not n.is_doubtful]) for layout, graph in sides)
        return {name for layout, read in builds for name in layout.names_read_by(read)}

    def _folder_roots(self) -> list[_Root]:
        old, new = self._layouts
        parts = (old.parts_of_others() | new.parts_of_others()) - set(self._named)
        return [
            _Root(
                name,
                (old.folders.get(name), new.folders.get(name)),
                frozenset(layout.markers[name] for layout in self._layouts if name in layout.folders),
            )
            for name in sorted((old.folders.keys() | new.folders.keys()) - parts)
        ]

    def _free_files(self) -> list[str]:
        return sorted({name for layout in self._layouts for name in layout.plain} - self.claimed)

    def _plain_root(self, folder: str, names: Collection[str], subject: str) -> _Root:
        return _Root(folder, tuple(self._files.build(side, subject, names) for side in (0, 1)), frozenset(names))

    def _plain_roots_that_apply_folders(self) -> list[_Root]:
        def applies_folders(name: str) -> bool:
            sides = (each for each in self._layouts if name in each.plain)
            return any(each.tree.index.may_hold(each.plain[name], APPLYING_KINDS) for each in sides)

        by_folder: dict[str, list[str]] = {}
        for name in self._free_files():
            by_folder.setdefault(posixpath.dirname(name), []).append(name)
        return [
            self._plain_root(folder, names, folder or ".")._replace(markers=markers)
            for folder, names in by_folder.items()
            if (markers := frozenset(filter(applies_folders, names)))
        ]

    def _with_clusters_joined(self, first: list[_Root], others: list[_Root]) -> list[_Root]:
        """The roots that apply folders, and whatever else lies in the folder of a cluster with them."""
        roots = {root.folder: root for root in (*others, *first) if not any(p.has_templates for p in root.inputs)}
        plain: dict[str, list[str]] = {}
        for name in self._free_files():
            plain.setdefault(posixpath.dirname(name), []).append(name)

        def root_at(folder: str) -> _Root:
            return roots.get(folder) or self._plain_root(folder, plain[folder], folder)

        applying = {root.folder for root in first}
        found = cluster_folders(self._layouts, applying & roots.keys(), {*roots, *plain}, lambda at: root_at(at).inputs)
        joined = (*first, *map(root_at, sorted(found.keys() - applying)))
        return [root._replace(cluster_folder=found.get(root.folder, "")) for root in joined]

    def _probably_applied(self, roots: list[_Root]) -> set[str]:
        """A guess, from the paths as written or patched, at which roots another one applies. It only spares builds."""
        owners: dict[str, set[str]] = {}
        for root in roots:
            for part in root.inputs:
                index, patches = part.tree.index, part.files.difference(part.resources)
                patched = (text for file in patches for key, text in index.fields(file) if key in ("path", "value"))
                folders = (text for text in patched if "/" in text and part.tree.entry(text) is EntryType.FOLDER)
                for path in (*paths_applied_by(index.find(APPLYING_KINDS, part.resources)), *folders):
                    owners.setdefault(self._layouts[1].name_of(path).removeprefix("."), set()).add(root.folder)
        return {
            folder
            for folder, *_ in roots
            if any(owner != folder for path in (folder, *ancestors(folder)) for owner in owners.get(path, ()))
        }

    def _build_outermost(self, roots: list[_Root], builder: Builder) -> list[Selection]:
        """Builds them all, and keeps the targets that no larger one turns out to hold."""
        by_target: dict[str | None, list[_Root]] = {}
        for each in filter(self._is_free, roots):
            by_target.setdefault(each.target, []).append(each)
        selections = [self._selection(target, members) for target, members in by_target.items()]
        builder.complete(selections)
        claims = {each.name: self.files_read_by(each) for each in selections}
        kept = set()
        for target in sorted(claims, key=lambda target: -len(claims[target])):
            if any(map(self._is_free, by_target[target])):
                kept.add(target)
                self.claimed |= claims[target]
        return [each for each in selections if each.name in kept]

    def _is_free(self, root: _Root) -> bool:
        return root.folder in self._named or not root.markers <= self.claimed

    def _selection(
        self, name: str | None, roots: Sequence[_Root], builds_roots: bool = False, *, has_variants: bool = True
    ) -> Selection:
        pairs = [pair for root in roots for pair in (root.variants if has_variants else [root.builds])]
        old, new = (
            BuildGraph(layout.scope, [build for pair in pairs if (build := pair[side])])
            for side, layout in enumerate(self._layouts)
        )
        return Selection(name, old, new, self._files.changes, builds_roots)


def changes_between(
    layouts: Sequence[Layout], changed: Collection[str] | None, paths: Sequence[str], is_excluded: Callable[[str], bool]
) -> Changes:
    """`changed` are the files that may differ, or None if any may. `paths` narrow the plan down."""
    old, new = layouts

    @cache
    def differing() -> tuple[set[str], set[str]]:
        """On each side. A file counts under its own path, and under that of each link to it."""
        before, after = ({each.name_of(pair[0]): pair for pair in each.tree.walk("")} for each in layouts)
        names = before.keys() ^ after.keys()
        for name in before.keys() & after.keys():
            old_file, new_file = before[name][1], after[name][1]
            may_differ = changed is None or old_file != new_file or new_file in changed
            if may_differ and old.content(old_file) != new.content(new_file):
                names.add(name)
        return {before[name][0] for name in names & before.keys()}, {after[name][0] for name in names & after.keys()}

    def is_wanted(builds: Sequence[Build]) -> bool:
        parts = (build.inputs[0] for build in builds if build.inputs)
        if any(is_excluded(f"{(old if part.tree is old.tree else new).name_of(part.folder)}/") for part in parts):
            return False
        return not paths or any(is_within(name, top) for name in new.names_read_by(builds) for top in paths)

    @cache
    def names(kind: GroupKind) -> set[str]:
        generator = BY_KIND[kind]
        sides = [(each.scope.repository, files) for each, files in zip(layouts, differing(), strict=True)]
        # Custom resources are often installed by hand, so a generator looks for them in the whole repository.
        kinds = [each for each in generator.input_kinds if each.group]
        found = (each.tree.index.find(kinds, files.intersection(each.tree.index.files)) for each, files in sides)
        before, after = ({id_of(document.value): document.value for document in side} for side in found)
        objects = {key.name for key in {**before, **after} if before.get(key) != after.get(key)}
        return objects.union(*(generator.names_for(files, repository) for repository, files in sides))

    @cache
    def chart_names(texts: frozenset[str], kind: GroupKind) -> set[str]:
        owners = [name for name, each in BY_FILE_NAME.items() if each.owns_subfolders]
        files = new.tree.index.mentioning(*texts)
        owned = [file for file in files if new.tree.is_below(file, owners)]
        return BY_KIND[kind].names_for(owned, new.scope.repository)

    generator_names = partial(chart_names, frozenset(each.group for each in BY_KIND))
    crd_names = partial(chart_names, frozenset([CRD.kind]))
    return Changes(is_wanted, lambda: set().union(*differing()), names, generator_names, crd_names)
