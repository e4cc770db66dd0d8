"""One side of the repository being planned, and whether a URL in a manifest means it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

from fieldlock.documents.read import Document
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Entry, Tree
from fieldlock.model.objects import GroupKind, Manifest, group_kind_of, name_of, namespace_of
from fieldlock.model.values import same

ByName: TypeAlias = dict[tuple[str, str | None], list[Manifest]]
"""The objects of one kind by name and namespace, and under None those of every namespace."""


def add_to_index(index: ByName, manifest: Manifest) -> None:
    for namespace in (namespace_of(manifest.value), None):
        index.setdefault((name_of(manifest.value), namespace), []).append(manifest)


class Repository:
    def __init__(
        self,
        tree: Tree,
        other_side: Tree,
        remote_urls: Sequence[str] = (),
        tree_at: Callable[[str], Tree | None] = lambda revision: None,
    ) -> None:
        self.tree = tree
        self._sides = (tree, other_side)
        self._names = {_repository_name(url) for url in remote_urls}
        self._tree_at = tree_at
        self._files_with: dict[str, list[str]] = {}
        self._definitions: dict[GroupKind, ByName] = {}

    def may_be(self, url: str, path: str) -> bool:
        """Only the last part of a URL counts, so that a fork or a mirror is the same repository.

        Where no remote tells, a URL is taken to mean this repository if the path in it, other than the root, is here.
        """
        if url and _repository_name(url) in self._names:
            return True
        if url and self._is_named_in_files:
            return False
        return any(tree.find("", path.lstrip("/"), sort) for tree in self._sides for sort in (Entry.FILE, Entry.FOLDER))

    def at(self, revision: str | None) -> Tree:
        """The files at a pinned tag or commit, or else those of this side."""
        tree = self.tree if revision is None else self._tree_at(revision)
        if tree is None:
            raise UnavailableError(f"it is pinned to {revision}, which this clone does not have")
        return tree

    def only_definition(self, kind: GroupKind, namespace: str, name: str) -> Manifest | None:
        """The object as written anywhere in the repository, unless there are several that disagree."""
        if kind not in self._definitions:
            self._definitions[kind] = self._definitions_of(kind)
        written = self._definitions[kind]
        found = [
            each for place in ((namespace, "") if namespace else (None,)) for each in written.get((name, place), ())
        ]
        agree = all(same(other.value.get("spec"), found[0].value.get("spec")) for other in found)
        return found[0] if found and agree else None

    def _definitions_of(self, kind: GroupKind) -> ByName:
        written: ByName = {}
        for document in self.documents_with(kind.kind):
            if group_kind_of(document.value) == kind:
                add_to_index(written, Manifest(document.value, document))
        return written

    def files_with(self, *words: str) -> Iterator[str]:
        """The YAML and JSON files that hold all of these words. The search for the first is done only once."""
        first, *others = words or ("",)
        if first not in self._files_with:
            self._files_with[first] = [path for path in self._manifest_files if first.encode() in self.tree.read(path)]
        return (
            path for path in self._files_with[first] if all(word.encode() in self.tree.read(path) for word in others)
        )

    def documents_with(self, *words: str) -> Iterator[Document]:
        for path in self.files_with(*words):
            yield from (each for each in self.tree.documents_or_none(path) if isinstance(each.value, dict))

    @cached_property
    def _manifest_files(self) -> list[str]:
        return _manifest_files(self.tree)

    @cached_property
    def _is_named_in_files(self) -> bool:
        if not self._names:
            return False
        names = b"|".join(re.escape(name.encode(errors="replace")) for name in self._names)
        url = re.compile(rb"(?i:url)\"?: *\S+[/:](?i:%b)(?:\.git)?/?[\"'\s]" % names)
        return any(url.search(tree.read(path)) for tree in self._sides for path in _manifest_files(tree))


def other_branches(*revisions: str) -> frozenset[str]:
    """Those that are not a usual name of the default branch."""
    return frozenset(each.removeprefix("refs/heads/") for each in revisions) - {"", "HEAD", "main", "master"}


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", url)


def _manifest_files(tree: Tree) -> list[str]:
    return [real for path, real in tree.walk("") if is_manifest_name(path)]


def _repository_name(url: str) -> str:
    return re.split("[/:]", url.lower().rstrip("/").removesuffix(".git").rstrip("/"))[-1]
