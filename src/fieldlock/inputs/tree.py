"""One side's files. Every path that a manifest names is resolved here, so that none leads out of the repository."""

import enum
import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping

from fieldlock.documents.encoding import as_utf8
from fieldlock.documents.read import Document, ParsedTexts, read_documents
from fieldlock.inputs.files import folder_entries, is_manifest_name, read_bytes, uncompressed
from fieldlock.model.errors import InputError, Location

_MAX_LINKS = 40


class Entry(enum.Enum):
    FILE = enum.auto()
    FOLDER = enum.auto()
    LINK = enum.auto()


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def ancestors(path: str) -> Iterator[str]:
    """The folders above `path`, from the nearest to the root."""
    while path:
        path = posixpath.dirname(path)
        yield path


class Tree(ABC):
    """Paths are relative to the root, which is the empty string, and are written with `/`."""

    def __init__(self, parsed: ParsedTexts) -> None:
        self.parsed = parsed
        self._contents: dict[str, bytes] = {}
        self._documents: dict[tuple[str, bool], list[Document]] = {}

    @abstractmethod
    def entries(self, folder: str) -> Mapping[str, Entry]:
        """What a resolved folder holds; nothing if there is no such folder."""

    @abstractmethod
    def shown(self, path: str) -> str:
        """The path as the user knows it."""

    @abstractmethod
    def load(self, path: str) -> bytes:
        """The content of a resolved file, or the target of a link."""

    def repository_path(self, path: str) -> str | None:
        """Which file of the side being planned this is, if any."""
        return path

    def resolve(self, folder: str, reference: str, location: Location | None = None) -> str:
        """Where `reference` leads from `folder`, with links followed. It need not exist."""
        outside = InputError(f"{reference} is outside the repository", location)
        if reference.startswith("/"):
            raise outside
        path, pending, links = "", f"{folder}/{reference}".split("/")[::-1], 0
        while pending:
            name = pending.pop()
            if name == "..":
                if not path:
                    raise outside
                path = posixpath.dirname(path)
            elif self.entries(path).get(name) is Entry.LINK:
                target = os.fsdecode(self.read(posixpath.join(path, name)))
                if (links := links + 1) > _MAX_LINKS:
                    raise InputError(f"{reference} is a loop of links", location)
                if target.startswith("/"):
                    raise outside
                pending.extend(target.split("/")[::-1])
            elif name not in ("", "."):
                path = posixpath.join(path, name)
        return path

    def entry(self, path: str) -> Entry | None:
        folder, name = posixpath.split(path)
        return self.entries(folder).get(name) if path else Entry.FOLDER

    def find(self, folder: str, reference: str, sort: Entry) -> str | None:
        """The resolved path, if there is such a thing inside the tree."""
        try:
            path = self.resolve(folder, reference)
        except InputError:
            return None
        return path if self.entry(path) is sort else None

    def read(self, path: str) -> bytes:
        if path not in self._contents:
            content = self.load(path)
            self._contents[path] = as_utf8(content) if is_manifest_name(path) else content
        return self._contents[path]

    def documents(self, path: str, *, ends_last_line: bool = False) -> list[Document]:
        """As kustomize reads the file, or with `ends_last_line` as kubectl does."""
        key = path, ends_last_line
        if key not in self._documents:
            shown = self.shown(path)
            data = uncompressed(self.read(path), Location(shown))
            self._documents[key] = read_documents(data, shown, self.parsed, ends_last_line=ends_last_line)
        return self._documents[key]

    def documents_or_none(self, path: str) -> list[Document]:
        """For searching, where a file that does not parse is reported by whatever needs it."""
        try:
            return self.documents(path)
        except InputError:
            return []

    def walk(self, folder: str, enter: Callable[[str], bool] = lambda folder: True) -> Iterator[tuple[str, str]]:
        """Each file below a resolved folder: the path it was reached by, and the resolved one.

        A linked folder is entered only once. Links that dangle or lead out of the tree are passed over.
        """
        pending, entered = [(folder, folder)], set()
        while pending:
            reached, real = pending.pop()
            below = []
            for name, entry in sorted(self.entries(real).items()):
                path, resolved = posixpath.join(reached, name), posixpath.join(real, name)
                if entry is Entry.FILE:
                    yield path, resolved
                elif entry is Entry.FOLDER:
                    below.append((path, resolved))
                elif (linked := self.find(real, name, Entry.FILE)) is not None:
                    yield path, linked
                elif (linked := self.find(real, name, Entry.FOLDER)) is not None:
                    is_loop = is_within(real, linked) or resolved in entered
                    entered.add(resolved)
                    below.extend([] if is_loop else [(path, linked)])
            pending.extend(pair for pair in reversed(below) if enter(pair[0]))


class DiskTree(Tree):
    """A folder as it is on disk. `root` is spelt as locations should show it."""

    def __init__(self, root: str, parsed: ParsedTexts) -> None:
        super().__init__(parsed)
        self._root = root
        self._entries: dict[str, dict[str, Entry]] = {}

    def entries(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._entries:
            found = folder_entries(self.shown(folder)) if self.entry(folder) is Entry.FOLDER else []
            self._entries[folder] = {
                entry.name: Entry.LINK if entry.is_symlink() else Entry.FOLDER if entry.is_dir() else Entry.FILE
                for entry in found
                if entry.name != ".git" and (entry.is_symlink() or entry.is_dir() or entry.is_file())
            }
        return self._entries[folder]

    def shown(self, path: str) -> str:
        return path or "." if self._root == "." else os.path.join(self._root, path)

    def load(self, path: str) -> bytes:
        return load_from_disk(self._root, path, self.shown(path))


def load_from_disk(root: str, path: str, shown: str) -> bytes:
    file = os.path.join(root, path)
    if not os.path.islink(file):
        return read_bytes(file, shown)
    target = os.readlink(file)
    if os.path.isabs(target):
        target = os.path.relpath(os.path.realpath(target), os.path.realpath(os.path.dirname(file)))
    return os.fsencode(target)


class ListedTree(Tree):
    """A tree whose files are all known beforehand."""

    def __init__(self, files: Mapping[str, Entry], parsed: ParsedTexts) -> None:
        super().__init__(parsed)
        self._folders: dict[str, dict[str, Entry]] = {}
        for path, entry in files.items():
            while path:
                path, _, name = path.rpartition("/")
                siblings = self._folders.setdefault(path, {})
                if name in siblings:
                    break
                siblings[name], entry = entry, Entry.FOLDER

    def entries(self, folder: str) -> Mapping[str, Entry]:
        return self._folders.get(folder, {})


class CopiedTree(ListedTree):
    """Some files of another tree, under new paths."""

    def __init__(self, source: Tree, copied_from: Mapping[str, str]) -> None:
        super().__init__(dict.fromkeys(copied_from, Entry.FILE), source.parsed)
        self._source = source
        self._copied_from = copied_from

    def shown(self, path: str) -> str:
        return self._source.shown(self._copied_from[path]) if path in self._copied_from else path

    def load(self, path: str) -> bytes:
        return self._source.read(self._copied_from[path])

    def repository_path(self, path: str) -> str | None:
        return self._source.repository_path(self._copied_from[path]) if path in self._copied_from else None
