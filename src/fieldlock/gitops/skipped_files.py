"""Notices for changed files that were left out as the repository or the user asked, lest they seem to have passed."""

from collections.abc import Callable, Collection, Iterator, Sequence

from fieldlock.gitops.generators.registry import BY_FILE_NAME
from fieldlock.gitops.select import Selection
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.phrases import listed


def skipped_files(
    paths: Sequence[str],
    trees: Sequence[Tree],
    selections: Sequence[Selection],
    claimed: Collection[str],
    is_excluded: Callable[[str], bool],
) -> Iterator[str]:
    """`paths` may have changed between the two `trees`, and `claimed` are the files that some build reads."""
    new = trees[1]

    def holders(path: str) -> list[Tree]:
        return [tree for tree in trees if tree.entry(path) is EntryType.FILE]

    def has_changed(path: str) -> bool:
        texts = [tree.index.text(path) for tree in holders(path)]
        return len(texts) == 1 or len(set(texts)) > 1

    def may_be_for_kubernetes(path: str) -> bool:
        """A workflow or a package.json is not, and nobody expects it in a plan."""
        return any(tree.is_below(path, BY_FILE_NAME) or "apiVersion" in tree.index.text(path) for tree in holders(path))

    names = [path for path in paths if is_manifest_name(path)]
    if excluded := [path for path in names if is_excluded(path) and has_changed(path) and may_be_for_kubernetes(path)]:
        # A build that is not excluded may include a file that is.
        wanted = (
            node for each in selections for name in filter(each.is_wanted, each.names) for node in each.nodes(name)
        )
        planned = {part.tree.repository_path(f) for node in wanted for part in node.build.inputs for f in part.files}
        if excluded := [new.shown(path) for path in excluded if path not in planned]:
            yield f"Excluded, and so left out of the plan: {listed(excluded)}."
    markers = [name for name, generator in BY_FILE_NAME.items() if not generator.owns_subfolders]
    unread = (path for path in names if path not in claimed and not is_excluded(path) and new.is_below(path, markers))
    present = (path for path in unread if new.entry(path) is EntryType.FILE and has_changed(path))
    if unlisted := [new.shown(path) for path in present if new.index.objects(path)]:
        yield f"Not included by any target's kustomizations, and so left out of the plan: {listed(unlisted)}."
