"""Gaps for changes that bear on objects, though no build of those objects reads them."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Final

from fieldlock.gitops.clues import delivered_paths, leads_on
from fieldlock.gitops.kinds import APPLICATION_SET, DELIVERERS
from fieldlock.gitops.render.helm.chart import is_chart, is_other_values_file
from fieldlock.gitops.render.kustomize.stage import kustomization_in
from fieldlock.gitops.repository import Repository
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tree import Entry, Tree, ancestors, is_within
from fieldlock.model.errors import Location
from fieldlock.model.objects import ObjectId, group_kind_of, id_of, text_at
from fieldlock.model.targets import Gap, Target
from fieldlock.model.values import Json, JsonObject, same, texts_in, value_at

_NOT_EVALUATED: Final = re.compile(r"(?:^|/)helmfile[^/]*(?:/.*)?\.(?:ya?ml|gotmpl)$|\.(?:jsonnet|libsonnet|cue)$")
_UNUSED_VALUES: Final = "no release that was templated uses these values; give them with --values, or in a target"


class UnreadFiles:
    def __init__(self, old: Tree, new: Repository, claimed: Collection[str], submodules: Collection[str]) -> None:
        self._trees = (old, new.tree)
        self._repository = new
        self._claimed = claimed
        self._submodules = submodules

    def gaps(self, paths: list[str]) -> Iterator[Gap]:
        for path in paths:
            if reason := self._reason(path):
                yield Gap(category="file", subject=path, reason=reason, location=Location(self._trees[1].shown(path)))

    def _reason(self, path: str) -> str | None:
        is_free = path not in self._claimed
        if path in self._submodules:
            return "it is a submodule, whose old files are not read"
        if _NOT_EVALUATED.search(path):
            differs = len({tree.entry(path) and tree.read(path) for tree in self._trees}) > 1
            return "Jsonnet, CUE and Helmfile are not evaluated" if is_free and differs else None
        if is_free and (owner := self._unlisted_deliverer(path)):
            return f"{owner} is not followed, since it lies below a kustomization that does not list it"
        if not self._holds_changed_settings(path):
            return None
        for pattern, owner in self._generator_patterns:
            if glob_matches(pattern, path):
                return f"it may steer {owner}, and ApplicationSets are not expanded"
        is_present = self._trees[1].entry(path) is Entry.FILE
        return _UNUSED_VALUES if is_free and is_present and is_other_values_file(f"/{path}") else None

    def _values(self, path: str) -> list[list[Json]]:
        is_read = is_manifest_name(path)
        return [
            [each.value for each in tree.documents_or_none(path)] if is_read and tree.entry(path) is Entry.FILE else []
            for tree in self._trees
        ]

    def _unlisted_deliverer(self, path: str) -> str | None:
        """One that this file holds, or that delivers it. It may be switched off, or applied by hand."""
        old, new = self._values(path)
        if same(old, new):
            return None
        return next((owner for place, owner in self._unlisted if is_within(path, place)), None)

    @cached_property
    def _unlisted(self) -> list[tuple[str, str]]:
        tree = self._trees[1]
        return [
            (posixpath.normpath(f"/{place}").lstrip("/"), str(id_of(document.value)))
            for file in self._repository.files_with()
            if file not in self._claimed and leads_on(tree.read(file)) and _is_below_kustomization(tree, file)
            for document in tree.documents_or_none(file)
            if isinstance(document.value, dict) and group_kind_of(document.value) in DELIVERERS
            for place in (file, *(each for each in delivered_paths(document.value) if each.strip("./")))
        ]

    def _holds_changed_settings(self, path: str) -> bool:
        """Whether it is data other than objects and a chart's defaults, and differs in more than its layout."""
        folder, name = posixpath.split(path)
        if name == "values.yaml" and is_chart(self._trees[1], folder):
            return False
        old, new = self._values(path)
        return not same(old, new) and not any(isinstance(each, dict) and "apiVersion" in each for each in (*old, *new))

    @cached_property
    def _generator_patterns(self) -> list[tuple[str, str]]:
        """The files that each ApplicationSet takes its parameters and values from, as globs."""
        return [
            (pattern, str(id_of(document.value)))
            for document in self._repository.documents_with(APPLICATION_SET.kind)
            if group_kind_of(document.value) == APPLICATION_SET
            for place, text in texts_in(value_at(document.value, ("spec",)))
            if place[-2:-1] == ("valueFiles",) or (place[-3:-2], place[-1:]) == (("files",), ("path",))
            if (pattern := _as_glob(text))
        ]


def stray_values(target: Target, repository: Repository) -> Iterator[Gap]:
    """Changed ConfigMaps and Secrets that Flux may take values from, in a target that has nothing of Flux."""
    if any(group_kind_of(each.value) in DELIVERERS for each in target.new):
        return
    before = {id_of(each.value): each.value for each in target.old}
    for holder in target.new:
        identity = id_of(holder.value)
        if identity.kind in ("ConfigMap", "Secret") and not same(before.get(identity, holder.value), holder.value):
            users = (each.value for each in repository.documents_with(".toolkit.fluxcd.io/", "From", identity.name))
            if user := next((each for each in users if _takes_values(each, identity)), None):
                reason = f"{id_of(user)} may take values from it, but is in another target; name a target with both"
                location = holder.origin.locate(())
                yield Gap(
                    category="object", subject=str(identity), reason=reason, target=target.name, location=location
                )


def _takes_values(user: JsonObject, holder: ObjectId) -> bool:
    lists = (value_at(user, ("spec", *path)) for path in (("valuesFrom",), ("postBuild", "substituteFrom")))
    references = (each for found in lists if isinstance(found, list) for each in found)
    return any(
        (text_at(each, ("kind",)), text_at(each, ("name",))) == (holder.kind, holder.name) for each in references
    )


def _is_below_kustomization(tree: Tree, file: str) -> bool:
    return any(kustomization_in(tree, folder) for folder in ancestors(file))


def _as_glob(reference: str) -> str | None:
    """It matches the end of a path, since what a values file is relative to is itself a template."""
    pattern = re.sub(r"\{\{.*?\}\}|\*+", "**", re.sub(r"^(?:\$[\w-]+/|\.*/)+", "", reference))
    return f"**/{pattern}" if re.search(r"\w", posixpath.splitext(pattern)[0]) and "{" not in pattern else None
