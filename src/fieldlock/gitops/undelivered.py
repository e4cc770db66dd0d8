"""Finds the targets that none of the repository's own generators delivers. What is found in those does not block.

A wrong answer would pass a destructive change, so any generator that was not seen through is taken to deliver them.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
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


def delivery_doubts(
    selections: Sequence[Selection], claimed: Collection[str], changed: Collection[str]
) -> dict[Selection, str | None]:
    """The changed targets that are not known to be delivered, each with why they may be, or None if they are not.

    `claimed` are the files that some build reads, and `changed` those that may differ.
    """
    delivering = [each for each in selections if any(_is_delivered(node) for node, _ in _builds(each))]
    others = [each for each in selections if each not in delivering and any(map(each.has_changed, each.names))]
    builds = [pair for each in selections for pair in _builds(each)]
    if not others or not any(_is_delivered(node) and node.build.inputs for node, _ in builds):
        return {}
    trees = [graph.scope.repository.tree for graph in (selections[0].old, selections[0].new)]
    for node, result in builds:
        if _may_deliver_anything(node, result):
            cause = f": {result.missing[0].reason}" if isinstance(result, BuildOutput) and result.missing else ""
            return dict.fromkeys(others, f"not everything that {node.build.subject} delivers is known{cause}")
    if unread := next((file for tree in trees for file in _unread_generators(tree, claimed)), None):
        return dict.fromkeys(others, f"{unread} may hold a Kustomization or an Application, and no build reads it")
    charts = [node.build for node, result in builds if _is_unseen_chart(node.build, result)]
    settings = [(build.subject, _settings_of(build)) for build in charts]
    scripts = [(path, t.index.text(real)) for t in trees for path, real in t.walk("") if _OF_OTHER_TOOLS.search(path)]
    tops = {top: f"{file} names {top}" for tree in trees for top, file in _paths_named_in(tree, claimed)}
    tops |= {top: f"whatever applies {folder} may apply all of {top}" for top, folder in _tops_of_clusters(delivering)}

    def doubts(folder: str, is_chart: bool) -> Iterator[str]:
        yield from (tops[top] for top in sorted(tops) if fnmatchcase(f"{folder}/", f"{top}/*"))
        top, name = re.escape(folder.partition("/")[0]), re.escape(posixpath.basename(folder))
        # A chart may make generators from its values, and a release may install a published copy of the folder.
        published = rf"|(?:chart|url|name): (?:\S*/)?{name}\b" if is_chart else ""
        named = re.compile(rf"repoURL|(?i:path)\W+{top}\b{published}")
        yield from (f"the settings of {each} may refer to them" for each, text in settings if named.search(text))
        yield from (f"{path} may refer to them" for path, text in scripts if re.search(rf"\b{name}\b", text))

    return {
        each: next((doubt for folder in sorted(_folders_of(each, changed)) for doubt in doubts(*folder)), None)
        for each in others
    }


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


def _unread_generators(tree: Tree, claimed: Collection[str]) -> Iterator[str]:
    """Files that may be excluded, broken, or applied by hand."""
    return (file for file in tree.index.files if file not in claimed and tree.index.may_hold(file, APPLYING_KINDS))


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


def _tops_of_clusters(delivering: Sequence[Selection]) -> Iterator[tuple[str, str]]:
    """Whatever applies the outermost generators is not in the repository, and may apply the folders around them too.

    It does not if they deliver such a folder's files themselves. Any folder below `clusters` may be another cluster's.
    Each folder comes with that of the generators.
    """
    nodes = [node for each in delivering for node, _ in _builds(each)]
    parts = (part for node in nodes if _is_delivered(node) for part in node.build.inputs)
    delivered = {folder for file in {file for part in parts for file in part.files} for folder in ancestors(file)}
    for folder in sorted({part.folder for node in nodes if not node.parents for part in node.build.inputs[:1]}):
        yield from ((each, folder) for each in {folder, posixpath.dirname(folder)} - delivered)
        yield from ((each, folder) for each in ancestors(folder) if posixpath.basename(each) == "clusters")


def _paths_named_in(tree: Tree, claimed: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each with the file: a script, values for a chart that is installed by hand, or an object that is no generator."""
    charts = [name for name, generator in BY_FILE_NAME.items() if generator.owns_subfolders]
    for path, real in tree.walk(""):
        if not (is_manifest_name(path) or _SCRIPT.search(path)) or posixpath.basename(path) in BY_FILE_NAME:
            continue
        if (named := _PATH.findall(tree.index.text(real))) and not tree.is_below(path, charts):
            is_followed = real in claimed and (not tree.index.objects(real) or any(tree.index.find(BY_KIND, [real])))
            folders = (posixpath.dirname(each) if is_manifest_name(each) else each.rstrip("/") for each in named)
            yield from ((each, path) for each in folders if each and not is_followed)


def _folders_of(selection: Selection, changed: Collection[str]) -> set[tuple[str, bool]]:
    """Each with whether it is a chart. Of the plain files that have no target of their own, only changed ones count."""
    parts = [part for node, _ in _builds(selection) if not node.parents for part in node.build.inputs[:1]]
    if selection.name is not None:
        return {(part.folder, part.has_templates) for part in parts}
    files = {(file, part.has_templates) for part in parts for file in part.files}
    edited = {each for each in files if each[0] in changed}
    return {(posixpath.dirname(file), is_chart) for file, is_chart in edited or files}
