"""Finds HelmReleases, and the changes that reach them. `helm_controller` templates them."""

import posixpath
from collections.abc import Collection
from typing import Final

from fieldlock.gitops.builds import Build, Generator, References, Scope
from fieldlock.gitops.generators.flux.names import SOURCE_GROUP, SOURCE_IGNORE, holders_named
from fieldlock.gitops.generators.names import HELM_RELEASE
from fieldlock.gitops.render.helm.chart import LocalChart, is_chart
from fieldlock.gitops.repository import Repository
from fieldlock.inputs.tree import ancestors
from fieldlock.model.objects import GroupKind, Manifest
from fieldlock.model.values import JsonObject

_HOLDER_KINDS: Final = ("ConfigMap", "Secret")
_SOURCE_KINDS: Final = ("GitRepository", "HelmRepository", "OCIRepository", "Bucket", "HelmChart", "ExternalArtifact")


class HelmRelease(Generator):
    kinds = (HELM_RELEASE,)
    input_kinds = (
        *(GroupKind("", kind) for kind in _HOLDER_KINDS),
        *(GroupKind(SOURCE_GROUP, kind) for kind in _SOURCE_KINDS),
    )

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        from fieldlock.gitops.generators.flux.helm_controller import build_of

        return [build_of(manifest, scope, self.references(manifest.value).values_from)]

    def references(self, value: JsonObject) -> References:
        return References(values_from=holders_named(value, "valuesFrom"))

    def names_for(self, paths: Collection[str], repository: Repository) -> set[str]:
        """The files, and the charts that hold them or depend on one that does."""
        tree = repository.tree
        charts = {folder for path in paths for folder in ancestors(path) if is_chart(tree, folder)}
        for folder in map(posixpath.dirname, tree.index.mentioning("file://") if charts else ()):
            if is_chart(tree, folder) and not LocalChart(tree, folder).inputs.files.isdisjoint(paths):
                charts.add(folder)
        names = {*paths, *map(posixpath.basename, charts)}
        if has_rules := any(posixpath.basename(path) == SOURCE_IGNORE for path in paths):
            names.add("GitRepository")
        # Behind these two, a release names neither its chart nor that chart's source.
        if charts or has_rules or not set(paths).isdisjoint(tree.index.mentioning(SOURCE_GROUP)):
            names.update(("HelmChart", "ExternalArtifact"))
        return names
