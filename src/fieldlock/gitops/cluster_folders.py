"""Finds the folder of a Flux cluster that nothing in the repository names, as when Terraform installs Flux.

Flux reads such a folder with its subfolders, so they are one target.
"""

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Final

from fieldlock.gitops.builds import BuildInputs
from fieldlock.gitops.generators.registry import APPLYING_KINDS, BY_KIND, paths_applied_by
from fieldlock.gitops.layout import Layout
from fieldlock.inputs.objects import repeats_across_folders
from fieldlock.inputs.tree import ancestors, is_within
from fieldlock.model.objects import Manifest

_BOOTSTRAPPED_KINDS: Final = [kind for kind, each in BY_KIND.items() if each.bootstrap_folder]
_BOOTSTRAP_FOLDERS: Final = {each.bootstrap_folder for each in BY_KIND.values()}


def cluster_folders(
    layouts: Sequence[Layout],
    applying: Collection[str],
    roots: Collection[str],
    inputs_of: Callable[[str], Sequence[BuildInputs]],
) -> dict[str, str]:
    """The cluster's folder for each of the roots that lie in one. Roots are given by their own folders.

    `applying` are those that apply other folders. The files of any other are read only if it may belong to a cluster.
    """
    holders = {
        folder
        for folder in applying
        if any(
            part.tree.index.may_hold(file, _BOOTSTRAPPED_KINDS) for part in inputs_of(folder) for file in part.resources
        )
    }
    found: dict[str, str] = {}
    applied: set[str] | None = None
    for top in sorted({top for folder in holders for top in _tops_of(folder, holders)} - {"."}):
        members = [folder for folder in roots if is_within(folder, top) and folder not in found]
        if len(members) < 2 or any(posixpath.basename(folder) in _BOOTSTRAP_FOLDERS for folder in members):
            continue
        if any(top in layout.folders for layout in layouts):
            continue  # A kustomization lists what belongs to it.
        applied = _applied_in(layouts) if applied is None else applied
        members = [folder for folder in members if not any(is_within(folder, path) for path in applied)]
        if not any(_repeat_each_other(layout, {folder: inputs_of(folder) for folder in members}) for layout in layouts):
            found.update(dict.fromkeys(members, top))
    return found


def _tops_of(folder: str, holders: Collection[str]) -> list[str]:
    """The folder below one named `clusters`, or any that holds a Kustomization. The outermost is tried first."""
    chain = (each for each in (folder, *ancestors(folder)) if each)
    return [each for each in chain if each in holders or posixpath.basename(posixpath.dirname(each)) == "clusters"]


def _applied_in(layouts: Sequence[Layout]) -> set[str]:
    sides = ((each, paths_applied_by(each.tree.index.find(APPLYING_KINDS))) for each in layouts)
    return {layout.name_of(path) for layout, paths in sides for path in paths if path}


def _repeat_each_other(layout: Layout, roots: Mapping[str, Sequence[BuildInputs]]) -> bool:
    """If so, they are the folders of several clusters."""
    return repeats_across_folders(
        (f"{folder}/", Manifest(document.value, document))
        for folder, inputs in roots.items()
        for part in inputs
        if part.tree is layout.tree
        for file in part.resources
        for document in part.tree.index.objects(file)
    )
