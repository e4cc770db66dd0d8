"""Makes targets of two trees of files: a branch and its merge base, or two folders."""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from types import MappingProxyType

from msgspec.structs import replace

from fieldlock.documents.read import ParsedTexts
from fieldlock.gitops.builds import Build, BuildOutput, Scope
from fieldlock.gitops.discover import RootFinder, changes_between
from fieldlock.gitops.finish import inputs_of, with_settings
from fieldlock.gitops.gaps import unread_files, values_for_other_targets
from fieldlock.gitops.generators.names import is_generator_folder
from fieldlock.gitops.generators.registry import APPLYING_KINDS, BY_FILE_NAME, paths_applied_by
from fieldlock.gitops.layout import Layout
from fieldlock.gitops.merge import with_moves_followed
from fieldlock.gitops.moved_syncs import with_moved_syncs
from fieldlock.gitops.plain_files import PlainFiles
from fieldlock.gitops.references import with_broken_references
from fieldlock.gitops.repository import Repository, TreeAt
from fieldlock.gitops.select import Builder, Selection
from fieldlock.gitops.skipped_files import skipped_files
from fieldlock.gitops.targets import targets_from
from fieldlock.inputs.archive import ArchiveTree
from fieldlock.inputs.files import files_below, repository_root
from fieldlock.inputs.git import BranchTrees, GitRepository
from fieldlock.inputs.line_ends import as_applier_reads
from fieldlock.inputs.options import SourceOptions, TargetOptions, ValuesFile
from fieldlock.inputs.patterns import ignore_matcher
from fieldlock.inputs.tools import Toolbox
from fieldlock.inputs.tree import CopiedTree, DiskTree, DocumentIndex, Tree, is_within
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import Manifest
from fieldlock.model.targets import DELIVERY_DOUBT_NOTE, Gap, Inputs, Target


def read_branch(ref: str, paths: Sequence[str], options: SourceOptions, *, staged: bool = False) -> Inputs:
    """The working tree, or what is staged, against its merge base with `ref`. `paths` narrow the plan down."""
    with GitRepository() as git:
        return read_trees(git, git.compare(ref, staged=staged), paths, options)


def read_trees(git: GitRepository, trees: BranchTrees, paths: Sequence[str], options: SourceOptions) -> Inputs:
    """Any two states of a git repository."""
    old, new, changed, submodules = trees
    reader = _TreeReader((old, new), options, git.remote_urls(), git.tree_at)
    tops = [reader.existing(_inside(git.root, path), path) for path in paths]
    tops = [] if "" in tops else tops
    values = [ValuesFile(file, _inside(git.root, file)) for file in options.chart.values]
    if options.targets:
        inputs = reader.named_targets(tops, changed)
    else:
        inputs = reader.all_targets(tops, changed, values, are_named=bool(paths))
    tops = tops or [path for target in options.targets for path in target.paths] or [""]
    inputs = with_broken_references(inputs, old, new)
    within = sorted(path for path in changed if any(is_within(path, top) for top in tops))
    watched = [path for path in within if not reader.excludes(path)]
    unread = unread_files(watched, old, reader.scopes[1], reader.claimed, submodules)
    skipped = skipped_files(within, (old, new), reader.selections, reader.claimed, reader.excludes)
    inputs = replace(inputs, notices=[*inputs.notices, *skipped])
    return replace(inputs, gaps=[*inputs.gaps, *values_for_other_targets(inputs.targets, new), *unread])


def read_folders(
    paths: Sequence[str], files: Sequence[list[Manifest] | None], parsed: ParsedTexts, options: SourceOptions
) -> Inputs:
    """Two paths that need building. `files` has the objects of each side that is one file, and None for a folder."""
    trees, bases = zip(*(_tree_of(path, side, parsed) for path, side in zip(paths, files, strict=True)), strict=True)
    folders = [path for path, side in zip(paths, files, strict=True) if side is None]
    values = [
        ValuesFile(file, next(filter(None, (_inside(folder, file) for folder in folders)), None))
        for file in options.chart.values
    ]
    reader = _TreeReader(trees, options)
    given = tuple(_build_of(as_applier_reads(side, options.applier)) if side else None for side in files)
    return reader.two_folders(bases, values, given)


class _TreeReader:
    """The three ways to make targets of two trees."""

    def __init__(
        self, trees: Sequence[Tree], options: SourceOptions, urls: Sequence[str] = (), tree_at: TreeAt = lambda _: None
    ) -> None:
        repositories = [Repository(tree, trees, urls, tree_at) for tree in trees]
        tools, version = Toolbox(offline=options.offline), options.kubernetes_version
        self.scopes = [
            Scope(
                repository=each,
                tools=tools,
                kubernetes_version=version,
                tool_versions=options.tool_versions,
                snapshot=options.snapshot,
                chart=options.chart,
                runs_helmfile=options.runs_helmfile,
                related_kinds=options.related_kinds,
            )
            for each in repositories
        ]
        self.excludes = ignore_matcher(options.exclude)
        self.claimed: set[str] = set()
        self.selections: Sequence[Selection] = ()
        self._options = options
        self._builder = Builder(options.progress)

    def existing(self, path: str | None, given: str) -> str:
        if path is None:
            raise InputError("this is outside the repository", Location(given))
        if all(scope.repository.tree.entry(path) is None for scope in self.scopes):
            raise InputError("no such file or folder, now or at the merge base", Location(given))
        return path

    def all_targets(
        self, tops: Sequence[str], changed: Collection[str], values: Sequence[ValuesFile], *, are_named: bool
    ) -> Inputs:
        chart, layouts = self._options.chart, [Layout(replace(scope, values=values)) for scope in self.scopes]
        for layout in layouts:
            layout.add_all("", lambda name: name == ".github/" or self.excludes(name))
        changes = changes_between(layouts, changed, tops, self.excludes)
        files = PlainFiles(layouts, changes, self._options.applier, raises=False)
        named = tops if chart.values or chart.settings or chart.release_name else ()
        finder = RootFinder(files, named)
        selections = finder.build_each(self._builder, tops, builds_plain_files=False)
        self.claimed = finder.claimed
        if are_named or not any(node.parents for each in selections for node in each.new.nodes.values()):
            return self._inputs(selections, files.gaps)
        from fieldlock.gitops.undelivered import delivery_doubts

        return self._inputs(selections, files.gaps, delivery_doubts(selections, self.claimed, changed))

    def named_targets(self, tops: Sequence[str], changed: Collection[str]) -> Inputs:
        finders, plain_files = {}, []
        for target in self._options.targets:
            values = [ValuesFile(file, self.existing(file, file)) for file in target.chart.values]
            scopes = (replace(self._scope_of(target, scope), values=values) for scope in self.scopes)
            layouts = [*map(Layout, scopes)]
            for layout in layouts:
                for path in target.paths:
                    layout.add(self.existing(path, f"{path} of the target {target.name}"), self.excludes)
            changes = changes_between(layouts, changed, tops, self.excludes)
            plain_files.append(PlainFiles(layouts, changes, target.applier or self._options.applier, raises=False))
            finder = RootFinder(plain_files[-1], [path or "." for path in target.paths])
            finders[finder.as_one(target.name, (None, None), builds_roots=False)] = finder
        self._builder.complete(list(finders))
        self.claimed.update(*(finder.files_read_by(each) for each, finder in finders.items()))
        return self._inputs(list(finders), [gap for files in plain_files for gap in files.gaps], are_named=True)

    def two_folders(
        self, bases: Sequence[str], values: Sequence[ValuesFile], given: tuple[Build | None, ...]
    ) -> Inputs:
        layouts = [Layout(replace(s, base=base, values=values)) for s, base in zip(self.scopes, bases, strict=True)]
        for layout in layouts:
            layout.add(layout.scope.base, lambda name: _is_hidden_folder(name) or self.excludes(name))
        changes = changes_between(layouts, None, (), self.excludes)
        files = PlainFiles(layouts, changes, self._options.applier, raises=True)
        finder = RootFinder(files, ["."])
        if any(given) or any("." in layout.folders for layout in layouts):
            selections = [finder.as_one(None, given, builds_roots=True)]
            self._builder.complete(selections)
        else:
            selections = finder.build_each(self._builder, (), builds_plain_files=True)
        return self._inputs(selections, files.gaps)

    @staticmethod
    def _scope_of(target: TargetOptions, scope: Scope) -> Scope:
        return replace(
            scope,
            chart=target.chart,
            snapshot=target.snapshot or scope.snapshot,
            kubernetes_version=target.kubernetes_version or scope.kubernetes_version,
            tool_versions=target.tool_versions.over(scope.tool_versions),
        )

    def _inputs(
        self,
        selections: Sequence[Selection],
        gaps: list[Gap],
        doubts: Mapping[Selection, str | None] = MappingProxyType({}),
        *,
        are_named: bool = False,
    ) -> Inputs:
        self.selections = selections
        by_cluster: dict[str, list[Target]] = {}
        notices: list[str] = []
        options, gaps = self._options, list(dict.fromkeys(gaps))
        for number, selection in enumerate(selections):
            named = options.targets[number] if are_named else None
            targets, more_gaps, more_notices = targets_from(
                selection, (named and named.kubernetes_version) or options.kubernetes_version
            )
            if doubt := doubts.get(selection):
                targets = {cluster: replace(each, delivery_doubt=doubt) for cluster, each in targets.items()}
                note = DELIVERY_DOUBT_NOTE.format(doubt)
                more_gaps = [replace(g, reason=f"{g.reason.rstrip('.')}. {note}") if g.broken else g for g in more_gaps]
            elif selection in doubts:
                targets = {cluster: replace(each, is_undelivered=True) for cluster, each in targets.items()}
                more_gaps = [replace(each, is_undelivered=True) for each in more_gaps]
            for cluster, target in targets.items():
                by_cluster.setdefault(cluster, []).append(with_settings(target, options, named, cluster))
            gaps += more_gaps
            notices += more_notices
        groups = by_cluster.values() if are_named else map(with_moves_followed, by_cluster.values())
        inputs = inputs_of([target for group in groups for target in group], gaps)
        return replace(with_moved_syncs(inputs), notices=notices)


def _is_hidden_folder(name: str) -> bool:
    return name.endswith("/") and posixpath.basename(name[:-1]).startswith(".")


def _build_of(objects: list[Manifest]) -> Build:
    return Build(category="file", subject="given objects", key=id(objects), run=lambda attempt: BuildOutput(objects))


def _tree_of(path: str, objects: list[Manifest] | None, parsed: ParsedTexts) -> tuple[Tree, str]:
    """The tree, and the side's folder in it. That of a side whose objects were read from a file is empty."""
    if objects is not None:
        return CopiedTree(DiskTree(".", parsed), {}), ""
    if not os.path.isdir(path):
        return ArchiveTree(path, parsed), ""
    top = _top_above(os.path.realpath(path), parsed)
    base = _inside(top, path) or ""
    return DiskTree(path if not base else top if os.path.isabs(path) else os.path.relpath(top), parsed), base


def _inside(root: str, path: str) -> str | None:
    """A path of the user's as a path of the tree at `root`, if it is in it."""
    relative = os.path.relpath(os.path.realpath(path), os.path.realpath(root)).replace(os.sep, "/")
    return None if is_within(relative, "..") else "" if relative == "." else relative


def _top_above(folder: str, parsed: ParsedTexts) -> str:
    """The lowest folder that holds `folder` and what it refers to. All paths are real ones.

    It is never above a git repository's root. Outside a repository, only the folders of other generators count, and
    the paths that objects name only as far up as the current folder.
    """
    limit, files = repository_root(folder), list(files_below(folder, BY_FILE_NAME))
    index = DiskTree(folder, parsed).index
    pending = [folder, *(os.path.dirname(file) for file in files if os.path.basename(file) in BY_FILE_NAME)]
    reached = {folder}
    for current in pending:
        for path in _paths_above(current, index):
            is_generator = is_generator_folder(path)
            is_allowed = _inside(limit, path) is not None and os.path.exists(path) if limit else is_generator
            if is_allowed and path not in reached:
                reached.add(path)
                pending.extend([path] if is_generator else [])
    top = above = os.path.commonpath(list(reached))
    applied = set(paths_applied_by(index.find(APPLYING_KINDS, map(os.path.realpath, files)))) - {""}
    while applied and (rest := _inside(limit or os.curdir, above)) is not None:
        if any(os.path.isdir(os.path.join(above, path)) for path in applied):
            return above
        if not rest:
            break
        above = os.path.dirname(above)
    return top


def _paths_above(folder: str, index: DocumentIndex) -> Iterator[str]:
    for name, generator in BY_FILE_NAME.items():
        file = os.path.realpath(os.path.join(folder, name))
        for document in index.documents(file) if os.path.isfile(file) else ():
            for path in generator.references(document.value).paths:
                if path.startswith(("..", "./..")) and path.isprintable():
                    yield os.path.realpath(os.path.join(folder, path))
