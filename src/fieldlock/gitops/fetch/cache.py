"""Keeps each fetched source as a tar file. It is read in place, so that no path or link in it touches the disk."""

import hashlib
import io
import os
import posixpath
import re
import tarfile
from contextlib import suppress
from typing import Final

from fieldlock.documents.limits import MAX_FILE_BYTES
from fieldlock.gitops.fetch.git import archive_of_commit
from fieldlock.gitops.fetch.oci import archive_of_artifact
from fieldlock.gitops.remote import RemoteSource
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.files import read_bytes
from fieldlock.inputs.tools import Toolbox, ToolError, UnavailableError, cache_folder, keep_in_cache, shortened
from fieldlock.inputs.tree import EntryType, ListedTree, Tree, is_within
from fieldlock.model.errors import InputError

_LASTING: Final = re.compile(
    r"[0-9a-f]{40}|[0-9a-f]{64}|sha256:[0-9a-f]{64}|(?:refs/tags/)?v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?"
)
_MAX_MEMBERS: Final = 200_000


def cached_or_fetched(source: RemoteSource, tools: Toolbox) -> Tree:
    """Anything but a commit, a digest or a version is fetched on every run; offline, it means what it last did."""
    file = os.path.join(cache_folder("sources"), f"{hashlib.sha256(repr(tuple(source)).encode()).hexdigest()}.tar")
    lead = f"its source is {source}, not this repository"
    if tools.offline or (_LASTING.fullmatch(source.revision) and not source.is_range):
        with suppress(InputError):
            return _TarTree(read_bytes(file), source)
    if tools.offline:
        raise UnavailableError(f"{lead}; it is not in the cache, and --offline fetches nothing")
    try:
        archive = archive_of_commit(source) if source.protocol == "git" else archive_of_artifact(source)
        tree = _TarTree(archive, source)
    except (ToolError, UnavailableError) as error:
        cause = shortened(without_credentials(error.cause if isinstance(error, ToolError) else str(error)))
        raise UnavailableError(f"{lead}, and could not be fetched: {cause}") from None
    keep_in_cache(file, archive)
    return tree


class _TarTree(ListedTree):
    def __init__(self, archive: bytes, source: RemoteSource) -> None:
        self._archive, self._source = archive, source
        self._members = _members_of(archive)
        files = {path: each for path, each in self._members.items() if each.isfile() or each.issym()}
        super().__init__({path: EntryType.LINK if each.issym() else EntryType.FILE for path, each in files.items()}, {})

    def shown(self, path: str) -> str:
        return f"{without_credentials(self._source.url)}@{self._source.revision}/{path}".rstrip("/")

    def load(self, path: str) -> bytes:
        member = self._members[path]
        if member.issym():
            return os.fsencode(member.linkname)
        return self._archive[member.offset_data : member.offset_data + member.size]

    def repository_path(self, path: str) -> None:
        return None

    def absence(self, path: str, otherwise: str = "does not exist") -> str:
        # Git has no empty folders, so one in its archive is a submodule, and what is sought may well be in it.
        folders = (name for name, each in self._members.items() if each.isdir() and not self.entries(name))
        if self._source.protocol == "git" and any(is_within(path, name) for name in folders):
            raise UnavailableError(f"{self.shown(path)} is in a submodule, which is not fetched")
        return otherwise


def _members_of(archive: bytes) -> dict[str, tarfile.TarInfo]:
    too_large = ToolError("it is too large to unpack")
    if len(archive) > MAX_FILE_BYTES:
        raise too_large
    members = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
            for count, member in enumerate(tar):
                if count > _MAX_MEMBERS:
                    raise too_large
                path = posixpath.normpath(member.name.lstrip("/"))
                if path != "." and not is_within(path, "..") and not member.issparse():
                    members[path] = member
            # A tar file that is cut between two members reads as a whole one, but for its closing blocks.
            is_whole = archive[tar.offset : tar.offset + tarfile.BLOCKSIZE] == bytes(tarfile.BLOCKSIZE)
    except tarfile.TarError:
        is_whole = False
    if not is_whole:
        raise ToolError("it is not a tar archive, or is damaged")
    return members
