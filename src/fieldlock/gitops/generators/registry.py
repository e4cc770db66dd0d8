"""The list of generators, which is all that the rest of `gitops` knows of them."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Final

from fieldlock.documents.read import Document
from fieldlock.gitops.builds import Generator
from fieldlock.gitops.generators.argocd.application import Application
from fieldlock.gitops.generators.chart import ChartFolder
from fieldlock.gitops.generators.flux.kustomization import FluxKustomization
from fieldlock.gitops.generators.flux.release import HelmRelease
from fieldlock.gitops.generators.kustomization import KustomizationFolder
from fieldlock.gitops.generators.not_expanded import ApplicationSet, OtherLanguages, ResourceSet
from fieldlock.model.objects import group_kind_of

# Where two could claim a folder or a changed file, the earlier one does.
GENERATORS: Final[tuple[Generator, ...]] = (
    FluxKustomization(),
    HelmRelease(),
    Application(),
    OtherLanguages(),
    ApplicationSet(),
    ResourceSet(),
    KustomizationFolder(),
    ChartFolder(),
)
BY_KIND: Final = {kind: each for each in GENERATORS for kind in each.kinds}
BY_FILE_NAME: Final = {name: each for each in GENERATORS for name in each.file_names}
APPLYING_KINDS: Final = [kind for kind, each in BY_KIND.items() if each.applies_folders]
"""Those that apply folders of the repository."""


def paths_applied_by(generators: Iterable[Document]) -> Iterator[str]:
    """The paths that these objects name, from the repository's root."""
    for each in generators:
        for path in BY_KIND[group_kind_of(each.value)].references(each.value).paths:
            yield posixpath.normpath(f"/{path}").lstrip("/")
