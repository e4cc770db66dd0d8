"""The two ways in: a branch against its merge base, and two paths that hold something to build."""

import os
import posixpath
from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from fieldlock.documents.read import ParsedTexts
from fieldlock.gitops.bounds import bound_of
from fieldlock.gitops.builds import Build, BuildOutput
from fieldlock.gitops.harvest import Harvest
from fieldlock.gitops.hidden_changes import with_hidden_changes
from fieldlock.gitops.layout import Layout
from fieldlock.gitops.line_ends import as_applier_reads
from fieldlock.gitops.loose import LooseFiles
from fieldlock.gitops.moves import with_moves_followed
from fieldlock.gitops.render.helm.archive import ArchiveTree
from fieldlock.gitops.render.helm.chart import LocalChart, is_chart
from fieldlock.gitops.render.helm.folder import ValuesFile
from fieldlock.gitops.repository import Repository
from fieldlock.gitops.roots import Roots
from fieldlock.gitops.side import Outlook
from fieldlock.gitops.unread import UnreadFiles, stray_values
from fieldlock.gitops.walk import Builder, Interest, Walk
from fieldlock.inputs.git import GitRepository
from fieldlock.inputs.options import ChartOptions, SourceOptions, TargetOptions
from fieldlock.inputs.patterns import ignore_matcher
from fieldlock.inputs.tools import Toolbox
from fieldlock.inputs.tree import CopiedTree, DiskTree, Entry, Tree, ancestors, is_within
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import Manifest
from fieldlock.model.targets import Gap, Inputs, Target


def compare_branch(ref: str, paths: Sequence[str], options: SourceOptions) -> Inputs:
    with GitRepository() as git:
        old, new, changed, submodules = git.compare(ref)
        urls = git.remote_urls()
        repositories = Repository(old, new, urls, git.tree_at), Repository(new, old, urls, git.tree_at)
        survey = _Survey(repositories, options)
        scope = [survey.existing(_inside(git.root, path), path) for path in paths]
        scope = [] if "" in scope else scope
        values = [ValuesFile(file, _inside(git.root, file)) for file in options.chart.values]
        inputs = survey.named_targets(scope, changed) if options.targets else survey.all_targets(scope, changed, values)
        tops = scope or [path for target in options.targets for path in target.paths] or [""]
        watched = [
            path
            for path in sorted(changed)
            if any(is_within(path, top) for top in tops) and not survey.is_excluded(path)
        ]
        unread = UnreadFiles(old, repositories[1], survey.claimed, submodules)
        strays = (gap for target in inputs.targets for gap in stray_values(target, repositories[1]))
        return Inputs(inputs.targets, [*inputs.gaps, *strays, *unread.gaps(watched)])


def compare_paths(sides: Sequence[str | list[Manifest]], options: SourceOptions, parsed: ParsedTexts) -> Inputs:
    """Each side is a folder, a chart archive, or the objects of a file."""
    trees, bases = zip(*(_tree_around(side, parsed) for side in sides), strict=True)
    survey = _Survey((Repository(trees[0], trees[1]), Repository(trees[1], trees[0])), options)
    folders = [side for side in sides if isinstance(side, str)]
    values = [
        ValuesFile(file, next(filter(None, (_inside(folder, file) for folder in folders)), None))
        for file in options.chart.values
    ]
    layouts = survey.layouts(options.chart, values, options.kubernetes_version, bases)
    old, new = (
        _given(as_applier_reads(side, options.applier)) if isinstance(side, list) and side else None for side in sides
    )
    return survey.paths(layouts, (old, new))


def _tree_around(side: str | list[Manifest], parsed: ParsedTexts) -> tuple[Tree, str]:
    """The tree, and the folder's path in it."""
    if not isinstance(side, str):
        return CopiedTree(DiskTree(".", parsed), {}), ""
    if not os.path.isdir(side):
        return ArchiveTree(side, parsed), ""
    bound = bound_of(side)
    base = _inside(bound, side) or ""
    return DiskTree(side if not base else bound if os.path.isabs(side) else os.path.relpath(bound), parsed), base


def _given(manifests: list[Manifest]) -> Build:
    return Build(
        category="file", subject="given objects", key=id(manifests), build=lambda attempt: BuildOutput(manifests)
    )


def _inside(root: str, path: str) -> str | None:
    """A path of the user's as a path of the tree at `root`, if it is in it."""
    relative = os.path.relpath(os.path.realpath(path), os.path.realpath(root)).replace(os.sep, "/")
    return None if is_within(relative, "..") else "" if relative == "." else relative


class _Survey:
    def __init__(self, repositories: tuple[Repository, Repository], options: SourceOptions) -> None:
        self.is_excluded = ignore_matcher(options.exclude)
        self.claimed: set[str] = set()
        self._repositories = repositories
        self._trees = [repository.tree for repository in repositories]
        self._options = options
        self._tools = Toolbox(offline=options.offline)
        self._builder = Builder(options.progress)

    def existing(self, path: str | None, given: str) -> str:
        if path is None:
            raise InputError("this is outside the repository", Location(given))
        if all(tree.entry(path) is None for tree in self._trees):
            raise InputError("no such file or folder, now or at the merge base", Location(given))
        return path

    def layouts(
        self, chart: ChartOptions, values: Sequence[ValuesFile], version: str, bases: Sequence[str] = ("", "")
    ) -> tuple[Layout, Layout]:
        old, new = (
            Layout(Outlook(repository, self._tools, version), base, chart, values)
            for repository, base in zip(self._repositories, bases, strict=True)
        )
        return old, new

    def all_targets(self, scope: Sequence[str], changed: Collection[str], values: Sequence[ValuesFile]) -> Inputs:
        chart = self._options.chart
        layouts = self.layouts(chart, values, self._options.kubernetes_version)
        for layout in layouts:
            layout.add_all("", lambda name: name == ".github/" or self.is_excluded(name))
        loose = LooseFiles(*layouts, self._options.applier, raises=False)
        named = scope if chart.values or chart.settings or chart.release_name else ()
        roots = Roots(layouts, loose, self._interest(layouts, scope, changed), named)
        walks = roots.walk_each(self._builder, scope, wants_plain_files=False)
        self.claimed = roots.claimed
        return self._inputs([(walk, None) for walk in walks], loose.gaps)

    def named_targets(self, scope: Sequence[str], changed: Collection[str]) -> Inputs:
        walks, files, chosen = [], [], []
        for target in self._options.targets:
            values = [ValuesFile(file, self.existing(file, file)) for file in target.chart.values]
            layouts = self.layouts(target.chart, values, target.kubernetes_version or self._options.kubernetes_version)
            for layout in layouts:
                for path in target.paths:
                    self._add(layout, self.existing(path, f"{path} of the target {target.name}"), self.is_excluded)
            files.append(LooseFiles(*layouts, target.applier or self._options.applier, raises=False))
            interest = self._interest(layouts, scope, changed)
            roots = Roots(layouts, files[-1], interest, [path or "." for path in target.paths])
            walks.append((roots.walk_as_one(target.name, (None, None), is_wanted=False), target))
            chosen.append(roots)
        self._builder.complete([walk for walk, _ in walks])
        self.claimed.update(*(roots.claims(walk) for roots, (walk, _) in zip(chosen, walks, strict=True)))
        return self._inputs(walks, [gap for loose in files for gap in loose.gaps])

    def paths(self, layouts: tuple[Layout, Layout], given: tuple[Build | None, Build | None]) -> Inputs:
        for layout in layouts:
            self._add(layout, layout.base, lambda name: _is_hidden_folder(name) or self.is_excluded(name))
        loose = LooseFiles(*layouts, self._options.applier, raises=True)
        old, new = ({name: layout.tree.read(path) for name, path in layout.files.items()} for layout in layouts)
        changed = [name for name in old.keys() | new.keys() if old.get(name) != new.get(name)]
        roots = Roots(layouts, loose, self._interest(layouts, (), changed), ["."])
        if any(given) or any("." in layout.folders for layout in layouts):
            walks = [roots.walk_as_one(None, given, is_wanted=True)]
            self._builder.complete(walks)
        else:
            walks = roots.walk_each(self._builder, (), wants_plain_files=True)
        return self._inputs([(walk, None) for walk in walks], loose.gaps)

    def _add(self, layout: Layout, path: str, is_skipped: Callable[[str], bool]) -> None:
        if layout.tree.entry(path) is Entry.FOLDER and layout.is_root(path):
            layout.add_root(path)
        else:
            layout.add_all(path, is_skipped)

    def _interest(self, layouts: tuple[Layout, Layout], scope: Sequence[str], changed: Collection[str]) -> Interest:
        old, new = layouts

        def includes(unit: Build) -> bool:
            return not scope or any(is_within(name, top) for name in new.names_read_by([unit]) for top in scope)

        def excludes(unit: Build) -> bool:
            part = unit.ingredients[0] if unit.ingredients and self._options.exclude else None
            layout = old if part and part.tree is old.tree else new
            return part is not None and self.is_excluded(f"{layout.name_of(part.folder)}/")

        charts = (
            folder
            for each, layout in zip(self._repositories, layouts, strict=True)
            for folder in _changed_charts(each, [posixpath.join(layout.base, name) for name in changed])
        )
        return Interest(includes, excludes, [*map(posixpath.basename, charts), *changed])

    def _inputs(self, walks: Sequence[tuple[Walk, TargetOptions | None]], gaps: list[Gap]) -> Inputs:
        by_cluster: dict[str, list[Target]] = {}
        gaps = list(dict.fromkeys(gaps))
        for walk, named in walks:
            version = named.kubernetes_version if named else None
            harvest = Harvest(walk, version or self._options.kubernetes_version)
            applier = (named.applier if named else None) or self._options.applier
            for cluster, target in harvest.targets():
                by_cluster.setdefault(cluster, []).append(replace(target, applier=applier, kubernetes_version=version))
            gaps += harvest.gaps
        groups = by_cluster.values() if self._options.targets else map(with_moves_followed, by_cluster.values())
        return with_hidden_changes([target for group in groups for target in group], gaps)


def _is_hidden_folder(name: str) -> bool:
    return name.endswith("/") and posixpath.basename(name[:-1]).startswith(".")


def _changed_charts(repository: Repository, changed: Collection[str]) -> set[str]:
    """The folders of the charts that hold a changed file, or depend on a chart that does."""
    tree = repository.tree
    charts = {folder for path in changed for folder in ancestors(path) if is_chart(tree, folder)}
    for path in repository.files_with("file://") if charts else ():
        folder = posixpath.dirname(path)
        if is_chart(tree, folder) and not LocalChart(tree, folder).ingredients.files.isdisjoint(changed):
            charts.add(folder)
    return charts
