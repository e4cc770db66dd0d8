"""Temporary folders. They can hold Secret values, so each is private and is removed on a signal too."""

import errno
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from fieldlock.model.errors import FieldlockError

_FAULTS_OF_THE_DISK: Final = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EIO)

_folders: set[str] = set()
# Re-entrant, since a signal handler runs in the main thread, which may hold it.
_writing = threading.RLock()


class TemporaryFolderError(FieldlockError):
    """A fault of the machine and not of one input, so it ends the run."""

    def __init__(self, cause: str | None) -> None:
        super().__init__(f"the temporary folder {_location()} cannot be used: {cause}; TMPDIR picks another")


def make(prefix: str = "fieldlock-", parent: str | None = None) -> str:
    """A new folder for the caller to `remove`. Its path has no links."""
    path = os.path.join(os.path.realpath(parent or _location()), prefix + os.urandom(8).hex())
    with _writing:
        # Noted first, since a signal can come between any two lines.
        _folders.add(path)
        try:
            os.mkdir(path, 0o700)
        except OSError as error:
            _folders.discard(path)
            raise TemporaryFolderError(error.strerror) from None
    return path


def remove(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    _folders.discard(path)


@contextmanager
def folder(parent: str | None = None) -> Iterator[str]:
    path = make(parent=parent)
    try:
        yield path
    finally:
        remove(path)


def write(file: str, content: bytes) -> None:
    """Writes a private file and the folders that lead to it. An OSError means that its name cannot be used."""
    with _writing:
        try:
            os.makedirs(os.path.dirname(file), exist_ok=True)
            with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                stream.write(content)
        except OSError as error:
            if error.errno in _FAULTS_OF_THE_DISK:
                raise TemporaryFolderError(error.strerror) from None
            raise


def remove_all() -> None:
    """For a process that is about to exit: from here on, other threads wait for ever to make or write anything."""
    _writing.acquire()
    for path in list(_folders):
        remove(path)


def _location() -> str:
    """Not `tempfile.gettempdir`, which silently moves on from an unusable folder, at last to the user's checkout."""
    return next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), "/tmp")
