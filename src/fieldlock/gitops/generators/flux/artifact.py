"""The files that source-controller passes on from a repository. Flux builds from these, and sees no others."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Final, NamedTuple

from fieldlock.documents.read import Document
from fieldlock.gitops.generators.flux.globs import go_glob_matches
from fieldlock.gitops.generators.flux.names import SOURCE_IGNORE
from fieldlock.inputs.tree import EntryType, Tree, ancestors, is_within

# Both are searched for in a path that, for a folder, has a final slash.
_OF_GIT: Final = re.compile(r"(?:^|/)\.git(?:/|(?:ignore|modules|attributes)(?:/|$))")
_DEFAULT_EXCLUDES: Final = re.compile(
    r"\.(?:jpe?g|gif|png|wmv|flv|tar\.gz|zip)(?:/|$)|(?:^|/)(?:\.github/|\.circleci/"
    r"|(?:\.travis|\.gitlab-ci|appveyor|\.drone|\.goreleaser|codeship-services|codeship-steps)\.yml$"
    r"|(?:cloudbuild|\.sops|\.flux)\.yaml$)"
)


class _IgnoreRule(NamedTuple):
    """A line in the style of .gitignore. Unlike in git, one can bring back a file from a folder that is ignored."""

    depth: int
    """How many folders lie above the file that it is in."""
    parts: list[str]
    excludes: bool
    wants_folder: bool

    def covers(self, steps: Sequence[str], is_folder: bool) -> bool:
        rest, has_matched = steps[self.depth :], False
        skips = len(self.parts) == 1
        for part in filter(None, self.parts):
            if len(self.parts) > 1 and "**" in part:
                if part != "**":
                    return False
                skips = True
                continue
            places = (place for place, step in enumerate(rest if skips else rest[:1]) if go_glob_matches(part, step))
            if (place := next(places, None)) is None:
                return False
            rest, skips, has_matched = rest[place + 1 :], False, True
        return has_matched and (is_folder or bool(rest) or not self.wants_folder)


def _rules_in(lines: Iterable[str], depth: int) -> list[_IgnoreRule]:
    rules = []
    for line in (each.removesuffix("\r") for each in lines if each.strip() and not each.startswith("#")):
        pattern = (line if line.endswith("\\ ") else line.rstrip(" ")).removeprefix("!")
        parts = pattern.removesuffix("/").split("/")
        rules.append(_IgnoreRule(depth, parts, not line.startswith("!"), pattern.endswith("/")))
    return rules


class ArtifactTree(Tree):
    """A tree less its links, what its ignore rules cover, and what a sparse checkout leaves out."""

    def __init__(self, whole: Tree, ignore: str, sparse_checkout: Sequence[str]) -> None:
        super().__init__(whole.parsed)
        self.whole = whole
        self.index = whole.index
        self._own_rules = _rules_in(ignore.split("\n"), 0)
        self._sparse = tuple(each.removeprefix("./") for each in sparse_checkout)
        self._entries: dict[str, dict[str, EntryType]] = {}
        self._rules_of = cache(self._read_rules)

    def entries(self, folder: str) -> Mapping[str, EntryType]:
        if folder not in self._entries:
            self._entries[folder] = {
                name: entry
                for name, entry in self.whole.entries(folder).items()
                if self._why_left_out(path := posixpath.join(folder, name), entry) is None
                or (entry is EntryType.FOLDER and self.entries(path))
            }
        return self._entries[folder]

    def absence(self, path: str, otherwise: str = "does not exist") -> str:
        for each in (path, *ancestors(path)):
            entry = self.whole.entry(each)
            if entry and (each == path or entry is EntryType.LINK) and (reason := self._why_left_out(each, entry)):
                return f"is not in the source's artifact, since {reason}"
        return otherwise

    def shown(self, path: str) -> str:
        return self.whole.shown(path)

    def load(self, path: str) -> bytes:
        return self.whole.load(path)

    def read(self, path: str) -> bytes:
        return self.whole.read(path)

    def documents(self, path: str, *, ends_last_line: bool = False) -> list[Document]:
        return self.whole.documents(path, ends_last_line=ends_last_line)

    def repository_path(self, path: str) -> str | None:
        return self.whole.repository_path(path)

    def _why_left_out(self, path: str, entry: EntryType) -> str | None:
        is_folder = entry is EntryType.FOLDER
        if entry is EntryType.LINK:
            return "Flux leaves out symbolic links"
        if not self._is_checked_out(path) and not any(is_within(each, path) for each in self._sparse):
            return "its sparseCheckout does not cover it"
        for rule in reversed([*self._rules_of(posixpath.dirname(path)), *self._own_rules]):
            if rule.covers(path.split("/"), is_folder):
                return f"a rule in {SOURCE_IGNORE} or in its spec.ignore covers it" if rule.excludes else None
        spelt = f"{path}/" if is_folder else path
        if _OF_GIT.search(spelt):
            return "Flux leaves out git's own files"
        if _DEFAULT_EXCLUDES.search(spelt) and not self._has_rules:
            return f"Flux leaves out such files unless there are rules in {SOURCE_IGNORE} or in its spec.ignore"
        return None

    def _is_checked_out(self, path: str) -> bool:
        # Flux's git library compares the start of the path, so `apps` brings `apps-old` with it.
        return not self._sparse or path.startswith(self._sparse)

    def _read_rules(self, folder: str) -> list[_IgnoreRule]:
        """Those of the folder and of the folders above it, the weakest first."""
        above = self._rules_of(posixpath.dirname(folder)) if folder else []
        if SOURCE_IGNORE not in self.whole.entries(folder) or not self._is_checked_out(
            posixpath.join(folder, SOURCE_IGNORE)
        ):
            return above
        file = self.whole.find(folder, SOURCE_IGNORE, EntryType.FILE)
        lines = self.whole.read(file).decode(errors="replace").split("\n") if file else []
        return [*above, *_rules_in(lines, len(folder.split("/")) if folder else 0)]

    @cached_property
    def _has_rules(self) -> bool:
        """One rule, wherever it is, turns all the default ones off."""
        files = (path for path, _ in self.whole.walk("") if path.endswith(SOURCE_IGNORE))
        return bool(self._own_rules) or any(self._rules_of(posixpath.dirname(path)) for path in files)
