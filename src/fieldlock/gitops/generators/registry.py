"""The list of generators, which is all that the rest of `gitops` knows of them."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from typing import Final

from fieldlock.appliers.argocd import APPLICATION_SET
from fieldlock.appliers.flux_operator import FLUX_INSTANCE, RESOURCE_SET
from fieldlock.documents.read import Document
from fieldlock.gitops.builds import Build, ChangedFile, Generator, References, Scope
from fieldlock.gitops.generators.argocd.application import Application
from fieldlock.gitops.generators.chart import ChartFolder
from fieldlock.gitops.generators.flux.kustomization import FluxKustomization
from fieldlock.gitops.generators.flux.release import HelmRelease
from fieldlock.gitops.generators.kustomization import KustomizationFolder
from fieldlock.gitops.generators.not_expanded import OtherLanguages
from fieldlock.model.objects import GroupKind, Manifest, group_kind_of
from fieldlock.model.values import JsonObject


class _LoadedByKind(Generator):
    """Stands for the class that is named for the kind, in a module that only a plan with such an object imports."""

    applies_folders = True

    def __init__(self, kind: GroupKind, module: str) -> None:
        self.kinds = (kind,)
        self._module = f"{__package__}.{module}"

    @cached_property
    def _generator(self) -> Generator:
        generator: Generator = getattr(import_module(self._module), self.kinds[0].kind)()
        return generator

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        return self._generator.builds(manifest, scope)

    def references(self, value: JsonObject) -> References:
        return self._generator.references(value)

    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        tree = scope.repository.tree
        is_there = file.holds_settings and scope.tools.once((self, tree), lambda: any(tree.index.find(self.kinds)))
        return self._generator.unchecked(file, scope) if is_there else None


# Where two could claim a folder or a changed file, the earlier one does.
GENERATORS: Final[tuple[Generator, ...]] = (
    FluxKustomization(),
    HelmRelease(),
    Application(),
    OtherLanguages(),
    _LoadedByKind(APPLICATION_SET, "sets.application_set"),
    _LoadedByKind(RESOURCE_SET, "sets.resource_set"),
    _LoadedByKind(FLUX_INSTANCE, "sets.flux_instance"),
    KustomizationFolder(),
    ChartFolder(),
)
BY_KIND: Final = {kind: each for each in GENERATORS for kind in each.kinds}
BY_FILE_NAME: Final = {name: each for each in GENERATORS for name in each.file_names}
APPLYING_KINDS: Final = [kind for kind, each in BY_KIND.items() if each.applies_folders]
"""Those that apply folders of the repository."""


def paths_applied_by(generators: Iterable[Document | Manifest]) -> Iterator[str]:
    """The paths that these objects name, from the repository's root."""
    for each in generators:
        for path in BY_KIND[group_kind_of(each.value)].references(each.value).paths:
            yield posixpath.normpath(f"/{path}").lstrip("/")
