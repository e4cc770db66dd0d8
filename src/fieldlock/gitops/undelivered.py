"""Finds the targets that none of the repository's own generators delivers. What is found in those does not block.

A wrong answer would pass a destructive change, so any generator that was not seen through is taken to deliver them.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import starmap
from typing import Final

from fieldlock.gitops.builds import Build, BuildOutput
from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.generators.registry import APPLYING_KINDS, BY_FILE_NAME, BY_KIND
from fieldlock.gitops.graph import BuildNode, BuildResult
from fieldlock.gitops.select import Selection
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.tree import Tree, ancestors
from fieldlock.model.values import leaves_in

_OF_OTHER_TOOLS: Final = re.compile(r"(?:^|/)(?:helmfile[^/]*(?:/.*)?|fleet\.yaml)$|\.(?:jsonnet|libsonnet|cue|tf)$")
_SCRIPT: Final = re.compile(r"(?i)(?:^|/)(?:make|just|jenkins|tilt)file$|\.(?:sh|tf|hcl|j2|\w*tm?pl)$")
# A key such as `path`, or an option of kubectl. The first name must be spelt out, so that the root is never meant.
_PATH: Final = re.compile(
    r"""(?:(?i:\b(?:\w+_)?(?:paths?|dir|directory|subpath))[ "']*[:=][\s"'\[-]*|\s-[fk] +["']?)\.?/?(\w[\w.*/-]*)"""
)
_VALUES_KEYS: Final = ("values", "valuesObject", "parameters", "data", "stringData")


def undelivered(selections: Sequence[Selection], claimed: Collection[str], changed: Collection[str]) -> list[Selection]:
    """`claimed` are the files that some build reads, and `changed` those that may differ."""
    delivering = [each for each in selections if any(_is_delivered(node) for node, _ in _builds(each))]
    others = [each for each in selections if each not in delivering and any(map(each.has_changed, each.names))]
    builds = [pair for each in selections for pair in _builds(each)]
    if not others or not any(_is_delivered(node) and node.build.inputs for node, _ in builds):
        return []
    trees = [graph.scope.repository.tree for graph in (selections[0].old, selections[0].new)]
    if any(_may_deliver_anything(*each) for each in builds) or any(_has_unread_generator(t, claimed) for t in trees):
        return []
    settings = "\n".join(_settings_of(node.build) for node, result in builds if _is_unseen_chart(node.build, result))
    scripts = "\n".join(t.index.text(real) for t in trees for path, real in t.walk("") if _OF_OTHER_TOOLS.search(path))
    tops = {*_tops_of_clusters(delivering), *(path for tree in trees for path in _paths_named_in(tree, claimed))}

    def may_be_delivered(folder: str, is_chart: bool) -> bool:
        is_below = any(fnmatchcase(f"{folder}/", f"{top}/*") for top in tops)
        return is_below or _is_named(folder, is_chart, settings, scripts)

    return [each for each in others if not any(starmap(may_be_delivered, _folders_of(each, changed)))]


def _builds(selection: Selection) -> Iterator[tuple[BuildNode, BuildResult | None]]:
    for graph in (selection.old, selection.new):
        yield from ((node, graph.result(name)) for name, node in graph.nodes.items())


def _is_delivered(node: BuildNode) -> bool:
    return any(each.group_kind in APPLYING_KINDS for each in node.delivered_by)


def _may_deliver_anything(node: BuildNode, result: BuildResult | None) -> bool:
    """Whether a build may hold a generator that was not followed, or applies a copy of files that may be these."""
    build, is_built = node.build, isinstance(result, BuildOutput)
    contents = BuildContents(build.inputs)
    if contents.templates_may_yield(APPLYING_KINDS) and not (is_built and node.parents):
        return True  # Whoever installs such a chart may give it other values.
    if any(part.tree.repository_path(file) is None for part in build.inputs for file in part.files):
        return True
    if not is_built and contents.applies_folders:
        return True
    if any(part.has_unknown_parts for part in build.inputs) and (_is_delivered(node) or contents.applies_folders):
        return not isinstance(result, BuildOutput) or bool(result.missing or result.caveat)
    if not node.delivered_by or node.delivered_by[-1].group_kind not in APPLYING_KINDS:
        return False
    if isinstance(result, BuildOutput):
        # A set takes only one of its branches for a value that is not known.
        has_unknown_values = build.always_runs and any(each.unknown for each in result.manifests)
        return bool(result.caveat) or build.may_yield_more or has_unknown_values
    return not build.merge_attempts and (result is not None or not build.inputs)


def _has_unread_generator(tree: Tree, claimed: Collection[str]) -> bool:
    """It may be excluded, broken, or applied by hand."""
    return any(file not in claimed and tree.index.may_hold(file, APPLYING_KINDS) for file in tree.index.files)


def _is_unseen_chart(build: Build, result: BuildResult | None) -> bool:
    is_seen = isinstance(result, BuildOutput) and not (result.missing or result.caveat)
    return not is_seen and bool(build.merge_attempts or not build.inputs)


def _settings_of(build: Build) -> str:
    """The values of a chart, and the name of one that is pulled."""
    leaves = (leaf for each in build.defined_by for leaf in leaves_in(each.value))
    own = (
        f"{path[-1]}: {value}"
        for path, value in leaves
        if path[-1] in ("chart", "url") or any(step in _VALUES_KEYS for step in path)
    )
    files = (part.tree.index.text(file) for part in build.inputs for file in part.files.difference(part.resources))
    is_used = bool(build.defined_by) or any(not part.has_templates and part.files for part in build.inputs)
    return "\n".join((*own, *files)) if is_used else ""


def _tops_of_clusters(delivering: Sequence[Selection]) -> Iterator[str]:
    """Whatever applies the outermost generators is not in the repository, and may apply the folders around them too.

    It does not if they deliver such a folder's files themselves. Any folder below `clusters` may be another cluster's.
    """
    nodes = [node for each in delivering for node, _ in _builds(each)]
    parts = (part for node in nodes if _is_delivered(node) for part in node.build.inputs)
    delivered = {folder for file in {file for part in parts for file in part.files} for folder in ancestors(file)}
    for folder in {part.folder for node in nodes if not node.parents for part in node.build.inputs[:1]}:
        yield from {folder, posixpath.dirname(folder)} - delivered
        yield from (each for each in ancestors(folder) if posixpath.basename(each) == "clusters")


def _paths_named_in(tree: Tree, claimed: Collection[str]) -> Iterator[str]:
    """By scripts, by values for a chart that is installed by hand, and by objects that are no generators to us."""
    charts = [name for name, generator in BY_FILE_NAME.items() if generator.owns_subfolders]
    for path, real in tree.walk(""):
        if not (is_manifest_name(path) or _SCRIPT.search(path)) or posixpath.basename(path) in BY_FILE_NAME:
            continue
        if (named := _PATH.findall(tree.index.text(real))) and not tree.is_below(path, charts):
            is_followed = real in claimed and (not tree.index.objects(real) or any(tree.index.find(BY_KIND, [real])))
            folders = (posixpath.dirname(each) if is_manifest_name(each) else each.rstrip("/") for each in named)
            yield from () if is_followed else filter(None, folders)


def _folders_of(selection: Selection, changed: Collection[str]) -> set[tuple[str, bool]]:
    """Each with whether it is a chart. Of the plain files that have no target of their own, only changed ones count."""
    parts = [part for node, _ in _builds(selection) if not node.parents for part in node.build.inputs[:1]]
    if selection.name is not None:
        return {(part.folder, part.has_templates) for part in parts}
    files = {(file, part.has_templates) for part in parts for file in part.files}
    edited = {each for each in files if each[0] in changed}
    return {(posixpath.dirname(file), is_chart) for file, is_chart in edited or files}


def _is_named(folder: str, is_chart: bool, settings: str, scripts: str) -> bool:
    """By a chart that makes generators from its values, by a release of a published copy, or by another tool."""
    top, name = re.escape(folder.partition("/")[0]), re.escape(posixpath.basename(folder))
    published = rf"|(?:chart|url|name): (?:\S*/)?{name}\b" if is_chart else ""
    return bool(re.search(rf"repoURL|(?i:path)\W+{top}\b{published}", settings) or re.search(rf"\b{name}\b", scripts))
