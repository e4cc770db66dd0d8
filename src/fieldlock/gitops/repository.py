"""One side of the repository being planned, and finding the objects and URLs in it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.objects import GroupKind, Manifest, id_of
from fieldlock.model.values import same, texts_in

TreeAt = Callable[[str], Tree | None]
"""Gives the files of a tag or commit, if the clone has it."""


class ObjectQuery(NamedTuple):
    """What a generator asks for when it looks up other objects."""

    kind: GroupKind
    namespace: str
    name: str | None
    """None asks for every object of the kind."""
    mentions: str = ""
    """A key or a text that the object must have. Only the builds that mention it are searched."""


class ObjectIndex:
    """Objects by kind, name and namespace."""

    def __init__(self, manifests: Iterable[Manifest]) -> None:
        self._found: dict[tuple[str | None, ...], list[Manifest]] = defaultdict(list)
        for manifest in manifests:
            group, kind, namespace, name = id_of(manifest.value)
            for key in ((group, kind, None), (group, kind, name), (group, kind, name, namespace)):
                self._found[key].append(manifest)

    def find(self, query: ObjectQuery) -> list[Manifest]:
        """Those in the namespace, and then those that name none and so may be in it."""
        key = (*query.kind, query.name)
        keys = [(*key, query.namespace), (*key, "")] if query.namespace else [(*key, ""), key]
        found = [each for key in keys for each in self._found.get(key, ())]
        if query.mentions:
            return [each for each in found if any(text == query.mentions for _, text in texts_in(each.value))]
        return found


class Repository:
    """One side's files, and what tells whether a URL or a revision means this repository."""

    def __init__(self, tree: Tree, both_sides: Sequence[Tree], remote_urls: Sequence[str], tree_at: TreeAt) -> None:
        self.tree = tree
        self.sides = both_sides
        self._names = {_repository_name(url) for url in remote_urls}
        self._tree_at = tree_at
        self._written: dict[GroupKind, ObjectIndex] = {}

    def may_be(self, url: str, path: str) -> bool:
        """Whether a URL may mean this repository. Only its last part counts, so that a fork or a mirror matches.

        If no file names one of the remotes, it is enough that `path` exists here and is not the root.
        """
        if url and _repository_name(url) in self._names:
            return True
        if url and self._is_named_in_files:
            return False
        types = (EntryType.FILE, EntryType.FOLDER)
        return any(tree.find("", path.lstrip("/"), each) for tree in self.sides for each in types)

    def at(self, revision: str | None) -> Tree:
        """The files at a pinned tag or commit, or else those of this side."""
        tree = self.tree if revision is None else self._tree_at(revision)
        if tree is None:
            raise UnavailableError(f"it is pinned to {revision}, which this clone does not have")
        return tree

    def only_definition(self, kind: GroupKind, namespace: str, name: str) -> Manifest | None:
        """The object as written anywhere in the repository, unless there are several that disagree."""
        if kind not in self._written:
            self._written[kind] = ObjectIndex(Manifest(each.value, each) for each in self.tree.index.find([kind]))
        found = self._written[kind].find(ObjectQuery(kind, namespace, name))
        agree = all(same(other.value.get("spec"), found[0].value.get("spec")) for other in found)
        return found[0] if found and agree else None

    @cached_property
    def _is_named_in_files(self) -> bool:
        return any(
            key.lower().endswith("url") and _repository_name(text) == name != text.lower()
            for name in self._names
            for index in (tree.index for tree in self.sides)
            for path in index.mentioning("url", "URL", "Url")
            if name in index.text(path).lower()
            for key, text in index.fields(path)
        )


def without_credentials(url: str) -> str:
    """The URL, or each URL in a text, less its user and password. As in Go, a password may hold an `@`."""
    return re.sub(r"(?<=://)[^/\s]*@", "", url)


def _repository_name(url: str) -> str:
    return re.split("[/:]", url.lower().rstrip("/").removesuffix(".git").rstrip("/"))[-1]
