"""One side's files. Every path that a manifest names is resolved here, so that none leads out of the repository."""

import enum
import json
import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property

from fieldlock.documents.read import Document, ParsedTexts, read_documents
from fieldlock.inputs.files import folder_entries, is_manifest_name, read_bytes, uncompressed
from fieldlock.inputs.objects import objects_among
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import GroupKind, group_kind_of
from fieldlock.model.values import Json, leaves_in, texts_in

_MAX_LINKS = 40
# With these, a quoted text can hold a name that the file does not spell out.
_ESCAPE = re.compile(r"\\[/uUx\r\n]")
_FIELD_IN_TEXT = re.compile(r"""\b(\w+)["']?: *["']?([^\s"',}]+)""")


class EntryType(enum.Enum):
    FILE = enum.auto()
    FOLDER = enum.auto()
    LINK = enum.auto()


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def ancestors(path: str) -> Iterator[str]:
    """The folders above `path`, from the nearest to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class Tree(ABC):
    """Paths are relative to the root, which is the empty string, and are written with `/`."""

    def __init__(self, parsed: ParsedTexts) -> None:
        self.parsed = parsed
        self.index = DocumentIndex(self)
        self._contents: dict[str, bytes] = {}
        self._resolved: dict[tuple[str, str], str] = {}
        self._documents: dict[tuple[str, bool], list[Document]] = {}

    @abstractmethod
    def entries(self, folder: str) -> Mapping[str, EntryType]:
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

    def agrees_with(self, old: "Tree", files: Iterable[str], folders: Iterable[str]) -> bool:
        """Whether it is known that no link, none of these files and no file in these folders differs from `old`."""
        return False

    def absence(self, path: str, otherwise: str = "does not exist") -> str:
        """Why there is nothing at a path, to follow that path in a message."""
        return otherwise

    def resolve(self, folder: str, reference: str, location: Location | None = None) -> str:
        """Where `reference` leads from `folder`, with links followed. It need not exist."""
        if (folder, reference) not in self._resolved:
            self._resolved[folder, reference] = self._followed(folder, reference, location)
        return self._resolved[folder, reference]

    def _followed(self, folder: str, reference: str, location: Location | None) -> str:
        outside = InputError(f"{reference} is outside the repository", location)
        if reference.startswith("/"):
            raise outside
        path, pending, links = "", f"{folder}/{reference}".split("/")[::-1], 0
        while pending:
            name = pending.pop()
            if name == "..":
                if not path:
                    raise outside
                path = path.rpartition("/")[0]
            elif self.entries(path).get(name) is EntryType.LINK:
                target = os.fsdecode(self.read(posixpath.join(path, name)))
                if (links := links + 1) > _MAX_LINKS:
                    raise InputError(f"{reference} is a loop of links", location)
                if target.startswith("/"):
                    raise outside
                pending.extend(target.split("/")[::-1])
            elif name not in ("", "."):
                path = f"{path}/{name}" if path else name
        return path

    def entry(self, path: str) -> EntryType | None:
        folder, _, name = path.rpartition("/")
        return self.entries(folder).get(name) if path else EntryType.FOLDER

    def find(self, folder: str, reference: str, wanted: EntryType) -> str | None:
        """The resolved path, if there is such a thing inside the tree."""
        try:
            path = self.resolve(folder, reference)
        except InputError:
            return None
        return path if self.entry(path) is wanted else None

    def read(self, path: str) -> bytes:
        """The content, as UTF-8 if it is YAML or JSON. What does not decode is left for the parser to report."""
        if path not in self._contents:
            content = self.load(path)
            if is_manifest_name(path) and not (encoding := json.detect_encoding(content)).startswith("utf-8"):
                with suppress(UnicodeError):
                    content = content.decode(encoding).encode()
            self._contents[path] = content
        return self._contents[path]

    def documents(self, path: str, *, ends_last_line: bool = False) -> list[Document]:
        """As kustomize reads the file, or with `ends_last_line` as kubectl does."""
        key = path, ends_last_line
        if key not in self._documents:
            shown = self.shown(path)
            data = uncompressed(self.read(path), Location(shown))
            self._documents[key] = read_documents(data, shown, self.parsed, ends_last_line=ends_last_line)
        return self._documents[key]

    def is_below(self, path: str, file_names: Iterable[str]) -> bool:
        """Whether a folder above `path` has a file with one of these names."""
        return any(name in self.entries(folder) for name in file_names for folder in ancestors(path))

    def walk(self, folder: str, enter: Callable[[str], bool] = lambda folder: True) -> Iterator[tuple[str, str]]:
        """Each file below a resolved folder: the path it was reached by, and the resolved one.

        A linked folder is entered only once. Links that dangle or lead out of the tree are passed over.
        """
        pending, entered = [(folder, folder)], set()
        while pending:
            reached, real = pending.pop()
            below = []
            for name, entry in sorted(self.entries(real).items()):
                path, resolved = f"{reached}/{name}" if reached else name, f"{real}/{name}" if real else name
                if entry is EntryType.FILE:
                    yield path, resolved
                elif entry is EntryType.FOLDER:
                    below.append((path, resolved))
                elif (linked := self.find(real, name, EntryType.FILE)) is not None:
                    yield path, linked
                elif (linked := self.find(real, name, EntryType.FOLDER)) is not None:
                    is_loop = is_within(real, linked) or resolved in entered
                    entered.add(resolved)
                    below.extend([] if is_loop else [(path, linked)])
            pending.extend(pair for pair in reversed(below) if enter(pair[0]))


class DocumentIndex:
    """Searches the parsed documents of a tree, so that how a file is spelt cannot matter.

    Its text only spares parsing a file that cannot hold what is sought. A file that cannot be read or parsed has no
    documents here, and is reported by whatever needs it.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.text = cache(self._text)
        self.documents = cache(self._documents)
        self.mentions_api = cache(self._mentions_api)

    @cached_property
    def files(self) -> list[str]:
        """Every YAML and JSON file."""
        return [real for path, real in self._tree.walk("") if is_manifest_name(path)]

    def mentioning(self, *texts: str) -> list[str]:
        found = {path for text in texts for path in self.files if text in self.text(path)}
        return [path for path in self.files if path in found]

    def find(self, kinds: Collection[GroupKind], files: Iterable[str] | None = None) -> Iterator[Document]:
        """The objects of these kinds, in some files or in all."""
        for path in self.files if files is None else files:
            if self._mentions_kind(path, kinds):
                yield from (each for each in self.objects(path) if group_kind_of(each.value) in kinds)

    def may_hold(self, path: str, kinds: Collection[GroupKind]) -> bool:
        """A file in which no object can be made out may hold any kind that it mentions."""
        return self._mentions_kind(path, kinds) and (any(self.find(kinds, [path])) or not self.objects(path))

    def objects(self, path: str) -> list[Document]:
        """With lists unpacked."""
        try:
            return list(objects_among(self.documents(path)))
        except InputError:
            return []

    def value(self, folder: str, name: str) -> Json:
        """The first document of a file, or an empty map."""
        file = self._tree.find(folder, name, EntryType.FILE)
        return next((each.value for each in (self.documents(file) if file else ())), {})

    def fields(self, path: str) -> Iterator[tuple[str, str]]:
        """Each key with its text. Those in a template, or in YAML that is itself a text, are guessed at."""
        for place, leaf in leaves_in([each.value for each in self.documents(path)] or [f"{self.text(path)}\n"]):
            if isinstance(leaf, str):
                yield from _FIELD_IN_TEXT.findall(leaf) if "\n" in leaf else [(str(place[-1]), leaf)]

    def _mentions_kind(self, path: str, kinds: Iterable[GroupKind]) -> bool:
        return any(self.mentions_api(path, each.group) and each.kind in self.text(path) for each in kinds)

    def _mentions_api(self, path: str, group: str) -> bool:
        """Not as the end of a longer name, such as an annotation's. The core group has no name to look for."""
        if not group:
            return True
        if f"{group}/" not in (text := self.text(path)):
            return False
        name = re.escape(group)
        # A pattern that starts with plain text is searched for many times faster.
        return bool(re.search(rf"{name}(?<![\w.-]{name})/", text))

    def _documents(self, path: str) -> list[Document]:
        try:
            return self._tree.documents(path)
        except InputError:
            return []

    def _text(self, path: str) -> str:
        """A text that holds every key and string of the file."""
        try:
            text = uncompressed(self._tree.read(path), Location(path)).decode(errors="replace")
        except InputError:
            return ""
        escaped = self.documents(path) if _ESCAPE.search(text) else ()
        return "\n".join((text, *(string for each in escaped for _, string in texts_in(each.value))))


class DiskTree(Tree):
    """A folder as it is on disk. `root` is spelt as locations should show it."""

    def __init__(self, root: str, parsed: ParsedTexts) -> None:
        super().__init__(parsed)
        self._root = root
        self._entries: dict[str, dict[str, EntryType]] = {}

    def entries(self, folder: str) -> Mapping[str, EntryType]:
        if folder not in self._entries:
            found = folder_entries(self.shown(folder)) if self.entry(folder) is EntryType.FOLDER else []
            types = {entry.name: _type_of(entry) for entry in found if entry.name != ".git"}
            self._entries[folder] = {name: each for name, each in types.items() if each}
        return self._entries[folder]

    def shown(self, path: str) -> str:
        return path or "." if self._root == "." else os.path.join(self._root, path)

    def load(self, path: str) -> bytes:
        return load_from_disk(self._root, path, self.shown(path))


def _type_of(entry: os.DirEntry[str]) -> EntryType | None:
    if entry.is_symlink():
        return EntryType.LINK
    return EntryType.FOLDER if entry.is_dir() else EntryType.FILE if entry.is_file() else None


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

    def __init__(self, files: Mapping[str, EntryType], parsed: ParsedTexts) -> None:
        super().__init__(parsed)
        self._folders: dict[str, dict[str, EntryType]] = {}
        for path, entry in files.items():
            while path:
                path, _, name = path.rpartition("/")
                siblings = self._folders.setdefault(path, {})
                if name in siblings:
                    break
                siblings[name], entry = entry, EntryType.FOLDER

    def entries(self, folder: str) -> Mapping[str, EntryType]:
        return self._folders.get(folder, {})


class CopiedTree(ListedTree):
    """Some files of another tree, under new paths."""

    def __init__(self, source: Tree, copied_from: Mapping[str, str]) -> None:
        super().__init__(dict.fromkeys(copied_from, EntryType.FILE), source.parsed)
        self._source = source
        self._copied_from = copied_from

    def shown(self, path: str) -> str:
        return self._source.shown(self._copied_from[path]) if path in self._copied_from else path

    def load(self, path: str) -> bytes:
        return self._source.read(self._copied_from[path])

    def repository_path(self, path: str) -> str | None:
        return self._source.repository_path(self._copied_from[path]) if path in self._copied_from else None
