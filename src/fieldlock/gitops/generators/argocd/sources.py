"""Finds the files behind a source of an Application: in this repository, in another, or in an OCI artifact."""

import re
from typing import Final

from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.argocd.spec import Source
from fieldlock.gitops.remote import NotFetchedYetError, RemoteSource
from fieldlock.gitops.render.helm.chart import is_chart
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Tree

_RANGE: Final = re.compile(r"[\^~<>=*|, ]|\d\.[xX]\b")


def tree_of(source: Source, path: str, scope: Scope) -> Tree:
    """`path` is what is wanted from it."""
    if not source.is_oci and scope.repository.may_be(source.repo_url, path):
        return scope.repository.at(source.pinned_revision)
    return scope.fetched(remote_of(source))


def remote_of(source: Source) -> RemoteSource:
    revision = str(source.target_revision)
    is_range = bool(_RANGE.search(revision))
    if source.is_oci:
        # It passes over layers such as signatures.
        return RemoteSource("oci", source.repo_url, revision or "latest", is_range, media_type="tar")
    return RemoteSource("git", source.repo_url, revision or "HEAD", is_range)


def is_pulled_chart(source: Source, scope: Scope) -> bool:
    """An OCI source with no folder and no options may be a chart or manifests, and only the artifact shows which."""
    if source.chart or not source.is_oci:
        return bool(source.chart)
    if source.path.strip("./") or source.types:
        return source.types == ["helm"] and not source.path.strip("./")
    try:
        tree = tree_of(source, "", scope)
    except NotFetchedYetError:
        raise
    except UnavailableError:
        return True  # helm may have it, or be able to pull it.
    return len(top := tree.entries("")) == 1 and is_chart(tree, next(iter(top)))
