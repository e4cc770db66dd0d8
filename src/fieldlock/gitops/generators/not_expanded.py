"""Generators that are recognised and not run, so that a change to one is a gap."""

import posixpath
import re
from typing import Final

from fieldlock.gitops.builds import Build, ChangedFile, Generator, Scope
from fieldlock.gitops.generators.specs import unusable
from fieldlock.gitops.render.helm.chart import is_chart
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Tree
from fieldlock.model.objects import GroupKind, Manifest, ObjectId, id_of
from fieldlock.model.values import texts_in, value_at

_OTHER_LANGUAGE: Final = re.compile(r"(?:^|/)helmfile[^/]*(?:/.*)?\.(?:ya?ml|gotmpl)$|\.(?:jsonnet|libsonnet|cue)$")


class OtherLanguages(Generator):
    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        is_unchecked = not file.is_read and _OTHER_LANGUAGE.search(file.path)
        return "Jsonnet, CUE and Helmfile are not evaluated" if is_unchecked else None


class ResourceSet(Generator):
    kinds = (GroupKind("fluxcd.controlplane.io", "ResourceSet"),)

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        return [unusable("resource set", UnavailableError("ResourceSets are not expanded"), [manifest], None)]


class ApplicationSet(Generator):
    kinds = (GroupKind("argoproj.io", "ApplicationSet"),)

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        return [unusable("application set", UnavailableError("ApplicationSets are not expanded"), [manifest], None)]

    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        tree, (folder, name) = scope.repository.tree, posixpath.split(file.path)
        if not file.holds_settings or (name == "values.yaml" and is_chart(tree, folder)):
            return None
        globs = scope.tools.once((self, tree), lambda: self._globs(tree))
        owner = next((owner for pattern, owner in globs if glob_matches(pattern, file.path)), None)
        return f"it may steer {owner}, and ApplicationSets are not expanded" if owner else None

    def _globs(self, tree: Tree) -> list[tuple[str, ObjectId]]:
        """The files that each one takes its parameters and values from."""
        return [
            (pattern, id_of(document.value))
            for document in tree.index.find(self.kinds)
            for place, text in texts_in(value_at(document.value, ("spec",)))
            if place[-2:-1] == ("valueFiles",) or (place[-3:-2], place[-1:]) == (("files",), ("path",))
            if (pattern := _as_glob(text))
        ]


def _as_glob(reference: str) -> str | None:
    """It matches the end of a path, since what a values file is relative to is itself a template."""
    pattern = re.sub(r"\{\{.*?\}\}|\*+", "**", re.sub(r"^(?:\$[\w-]+/|\.*/)+", "", reference))
    return f"**/{pattern}" if re.search(r"\w", posixpath.splitext(pattern)[0]) and "{" not in pattern else None
