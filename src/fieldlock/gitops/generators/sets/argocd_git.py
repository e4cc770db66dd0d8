"""The git generator of an ApplicationSet: one set of parameters for each folder, or for each entry of some files."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.argocd.sources import remote_of
from fieldlock.gitops.generators.argocd.spec import Source
from fieldlock.gitops.generators.sets.argocd_spec import GitGenerator, GitPattern, controller_settings
from fieldlock.gitops.generators.sets.argocd_syntax import TemplateSyntax
from fieldlock.gitops.generators.sets.dialects import normalized
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree, is_within
from fieldlock.model.errors import InputError
from fieldlock.model.values import Json, JsonObject


def fixed_folder(pattern: str) -> str:
    """The part of a path before its first wildcard or template."""
    return "/".join(takewhile(lambda step: set(step).isdisjoint("*?[{"), pattern.split("/")))


class GitReader:
    """It notes what it reads, also where it goes on to fail."""

    def __init__(self, scope: Scope, syntax: TemplateSyntax) -> None:
        self.files: dict[Tree, set[str]] = {}
        self.folders: list[str] = []
        self.branches: list[str] = []
        self._scope = scope
        self._syntax = syntax

    def parameters(self, git: GitGenerator, *, has_url: bool) -> list[JsonObject]:
        """A URL that is not known means this repository if the paths are in it."""
        if not (git.directories or git.files):
            raise InputError("a git generator has neither directories nor files")
        source, repository = Source(repo_url=git.repo_url, target_revision=git.revision), self._scope.repository
        if self._is_this_repository(git, has_url):
            self.branches.append(source.branch)
            tree = repository.at(source.pinned_revision)
        elif has_url:
            # A set is always expanded, so there is no waiting to see whether it changed.
            tree = remote_of(source).tree(self._scope.tools)
        else:
            raise UnavailableError(f"its git generator reads {without_credentials(git.repo_url)}, not this repository")
        if git.directories:
            folders = _selected(git.directories, lambda pattern: folders_matching(tree, pattern))
            self.folders += folders
            found = [self._of_path(git, folder) for folder in folders]
        else:
            paths = _selected(git.files, lambda pattern: self._files(tree, pattern))
            self.files.setdefault(tree, set()).update(tree.resolve("", path) for path in paths)
            found = [
                {**self._syntax.shaped(entry), **self._of_path(git, *posixpath.split(path))}
                for path in paths
                for entry in _entries(tree, tree.resolve("", path))
            ]
        return [self._syntax.with_values(each, git.values) for each in found]

    def possible_reads(self, git: GitGenerator, *, has_url: bool) -> Json:
        """For a generator that could not be run: the folders or files that its paths, as globs, match here."""
        tree = self._scope.repository.tree
        if not self._is_this_repository(git, has_url):
            return None
        if git.directories:
            return _selected(git.directories, lambda pattern: folders_matching(tree, pattern))
        paths = _selected(git.files, lambda pattern: self._files(tree, pattern.lstrip("/")))
        return {path: tree.read(tree.resolve("", path)) for path in paths}

    def _is_this_repository(self, git: GitGenerator, has_url: bool) -> bool:
        repository = self._scope.repository
        hints = (
            fixed_folder(each.path) or next(folders_matching(repository.tree, each.path), "")
            for each in git.directories or git.files
        )
        return any(repository.may_be(git.repo_url if has_url else "", hint) for hint in hints)

    def _of_path(self, git: GitGenerator, folder: str, file: str = "") -> JsonObject:
        folder = folder or "."
        names = {"basename": posixpath.basename(folder), **({"filename": file} if file else {})}
        names |= {f"{key}Normalized": normalized(name) for key, name in names.items()}
        if self._syntax.is_go:
            nested = {"path": {"path": folder, "segments": folder.split("/"), **names}}
            return {git.path_param_prefix: nested} if git.path_param_prefix else nested
        key = f"{git.path_param_prefix}.path" if git.path_param_prefix else "path"
        segments = {f"{key}[{index}]": step for index, step in enumerate(folder.split("/"))}
        return {key: folder, **segments, **{f"{key}.{name}": text for name, text in names.items()}}

    def _files(self, tree: Tree, pattern: str) -> Iterator[str]:
        """By default a pattern goes to `git ls-files`, where a star crosses folders and a folder means its files."""
        pattern = posixpath.normpath(pattern)
        has_new_globbing = controller_settings(self._scope).has_new_globbing
        if pattern.startswith("/") and not has_new_globbing:
            raise InputError(f"the pattern {pattern} of a git generator must not start with a slash")
        pattern = pattern.lstrip("/")
        for path, _ in tree.walk(posixpath.dirname(pattern) if (top := fixed_folder(pattern)) == pattern else top):
            if glob_matches(pattern, path) if has_new_globbing else _matches(pattern, path) or is_within(path, pattern):
                yield path


def _selected(patterns: Sequence[GitPattern], find: Callable[[str], Iterator[str]]) -> list[str]:
    included, excluded = (
        {path for each in patterns if each.exclude is flag for path in find(each.path)} for flag in (False, True)
    )
    return sorted(included - excluded)


def folders_matching(tree: Tree, pattern: str) -> Iterator[str]:
    """A star stays within one folder's name. Hidden folders and links are passed over, and git has no empty ones."""
    found = [""]
    for step in pattern.split("/"):
        found = [
            posixpath.join(folder, name)
            for folder in found
            for name, entry in tree.entries(folder).items()
            if entry is EntryType.FOLDER and not name.startswith(".") and _matches(step, name)
        ]
    return (folder for folder in found if any(tree.walk(folder)))


def _matches(pattern: str, text: str) -> bool:
    return fnmatchcase(text, pattern.replace("[^", "[!"))


def _entries(tree: Tree, file: str) -> list[JsonObject]:
    """Only the first document counts, and an empty file is one entry."""
    for document in tree.documents(file):
        entries = document.value if isinstance(document.value, list) else [document.value]
        if not all(isinstance(each, dict | None) for each in entries):
            raise InputError("the file of a git generator must hold a map, or a list of maps", document.locate(()))
        return [each or {} for each in entries]
    return [{}]
