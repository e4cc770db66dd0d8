"""Reading files, folders and standard input."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Container, Iterable, Iterator
from typing import IO

from fieldlock.documents.limits import MAX_FILE_BYTES
from fieldlock.documents.read import Document, ParsedTexts, collector_paused, read_documents
from fieldlock.inputs.objects import manifests_of
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import Manifest, is_crd
from fieldlock.model.values import JsonObject

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
STANDARD_INPUT = "-"
_EXTENSIONS = (".yaml", ".yml", ".json")
_GZIP_MAGIC = b"\x1f\x8b"


def documents_in(path: str, parsed: ParsedTexts | None = None) -> list[Document]:
    """The documents of a file (gzip too), of standard input (`-`), or of the YAML and JSON files below a folder."""
    if path == STANDARD_INPUT or not os.path.isdir(path):
        name = "<stdin>" if path == STANDARD_INPUT else path
        return read_documents(uncompressed(read_bytes(path), Location(name)), name, parsed)
    with collector_paused():
        return [document for file in files_below(path) for document in documents_if_any(read_bytes(file), file, parsed)]


def read_manifests(path: str, parsed: ParsedTexts | None = None) -> list[Manifest]:
    """The Kubernetes objects at `path`. Other documents are passed over."""
    with collector_paused():
        return manifests_of(documents_in(path, parsed))


def read_side(path: str, parsed: ParsedTexts) -> list[Manifest]:
    """The objects of OLD or NEW. A file that holds only other documents is a mistake, not "delete everything"."""
    with collector_paused():
        documents = documents_in(path, parsed)
        manifests = manifests_of(documents)
    if not manifests and not os.path.isdir(path):
        for document in documents:
            if not (isinstance(document.value, dict) and "items" in document.value):
                cause = "this is not a Kubernetes object: those have apiVersion, kind and metadata"
                raise InputError(cause, document.locate(()))
    return manifests


def documents_if_any(data: bytes, file: str, parsed: ParsedTexts | None) -> list[Document]:
    """The documents of a file that was found in a folder. It may fail to parse if it shows no sign of an object."""
    data = uncompressed(data, Location(file))
    try:
        return read_documents(data, file, parsed)
    except InputError:
        if len(data) > MAX_FILE_BYTES or b"apiVersion" in data.replace(b"\0", b""):
            raise
        return []


def read_bytes(path: str, shown_as: str | None = None) -> bytes:
    """The content. It stops just past the size limit, which the reader then reports."""
    location = Location(shown_as or path)
    try:
        if path == STANDARD_INPUT:
            return _bounded(sys.stdin.buffer)
        with open(path, "rb") as stream:
            return _bounded(stream)
    except FileNotFoundError:
        raise InputError("no such file or folder", location) from None
    except OSError as error:
        raise InputError(f"cannot be read: {(error.strerror or 'unknown error').lower()}", location) from None


def _bounded(stream: IO[bytes]) -> bytes:
    blocks, size = [], 0
    while size <= MAX_FILE_BYTES and (block := stream.read(2**20)):
        blocks.append(block)
        size += len(block)
    return b"".join(blocks)


def gunzipped(data: bytes) -> bytes | None:
    """None if the data is damaged. It is cut off just past the size limit."""
    try:
        return _bounded(io.BufferedReader(gzip.GzipFile(fileobj=io.BytesIO(data))))
    except (OSError, EOFError, zlib.error):
        return None


def uncompressed(data: bytes, location: Location) -> bytes:
    content = gunzipped(data) if data.startswith(_GZIP_MAGIC) else data
    if content is None:
        raise InputError("the gzip data is damaged or cut short", location)
    return content


def is_manifest_name(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(_EXTENSIONS)


def files_below(folder: str, other_names: Container[str] = ()) -> Iterator[str]:
    """The YAML and JSON files, and those with one of the other names. Hidden folders are left out.

    They come in name order, and each once however it is linked.
    """
    seen = {os.path.realpath(folder)}
    pending = [(folder, os.path.realpath(folder))]
    while pending:
        parent, real_parent = pending.pop()
        below = []
        for entry in folder_entries(parent):
            is_link = entry.is_symlink()
            real = os.path.realpath(entry.path) if is_link else os.path.join(real_parent, entry.name)
            is_folder = os.path.isdir(real) if is_link else entry.is_dir()
            if is_folder:
                is_wanted = not entry.name.startswith(".")
            else:
                is_file = os.path.isfile(real) if is_link else entry.is_file()
                is_wanted = is_file and (is_manifest_name(entry.name) or entry.name in other_names)
            if not is_wanted or real in seen:
                continue
            seen.add(real)
            if is_folder:
                below.append((entry.path, real))
            else:
                yield entry.path
        pending.extend(reversed(below))


def folder_entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        raise InputError(f"cannot be read: {(error.strerror or 'unknown error').lower()}", Location(folder)) from None


def read_crds(paths: Iterable[str]) -> list[JsonObject]:
    crds = []
    for path in paths:
        found = [manifest.value for manifest in read_manifests(path) if is_crd(manifest.value)]
        if not found:
            raise InputError("there is no CustomResourceDefinition here", Location(path))
        crds += found
    return crds


def repository_root(folder: str) -> str | None:
    """The top of the git repository that holds a folder."""
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder
