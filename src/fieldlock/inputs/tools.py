"""Running the user's own programs on files of our making."""

import errno
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from fieldlock.documents.limits import MAX_FILE_BYTES
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.system import programs, temporary

_T = TypeVar("_T")
_TIME_LIMIT_SECONDS = 300
_LONGEST_MESSAGE = 500


class UnavailableError(FieldlockError):
    """Something cannot be expanded here, though nothing shows that it is wrong."""


class MissingToolError(UnavailableError):
    pass


class ToolError(InputError):
    """A program refused its input. The cause is what it printed."""


class Toolbox:
    """What the builds of one run share, so that no command is run twice."""

    def __init__(self, *, offline: bool) -> None:
        self.offline = offline
        self._results: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def has_begun(self, key: Hashable) -> bool:
        return key in self._results

    def once(self, key: Hashable, work: Callable[[], _T]) -> _T:
        """The result or the error of `work`, which is done once for each key however many threads ask."""
        with self._lock:
            earlier: Future[_T] | None = self._results.get(key)
            result = earlier or self._results.setdefault(key, Future())
        if earlier is None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)
        return result.result()


def find_program(*names: str, purpose: str) -> str:
    for name in names:
        if program := shutil.which(name):
            return os.path.abspath(program)
    raise MissingToolError(f"{' or '.join(names)} is needed to {purpose}, and is not on PATH")


def run(command: Sequence[str], environment: Mapping[str, str]) -> bytes:
    """The standard output, cut off just past the limit so that a runaway template cannot fill our memory."""
    name = os.path.basename(command[0])
    # What a program leaves in its own temporary folder when it is stopped, such as a clone, goes with ours.
    with temporary.folder() as own:
        try:
            status, output, errors = _capture(command, {**environment, "TMPDIR": own})
        except (subprocess.TimeoutExpired, TimeoutError):
            raise UnavailableError(f"{name} did not finish in {_TIME_LIMIT_SECONDS} seconds") from None
        except (OSError, ValueError) as error:
            raise UnavailableError(f"{name} could not be started: {error}") from None
    if status == 0 or len(output) > MAX_FILE_BYTES:
        return output
    for cause in map(os.strerror, (errno.ENOSPC, errno.EDQUOT)):
        if cause.lower() in errors.lower():
            raise temporary.TemporaryFolderError(cause)
    raise ToolError(errors.strip() or f"{name} exited with {status}")


def _capture(command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, bytes, str]:
    """Through a pipe, since helm ignores a failed write: a file on a full disk would seem to lack objects."""
    output: Future[bytes] = Future()
    pipe = subprocess.PIPE
    with programs.running(command, env=environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
        stream, process.stdout = process.stdout, None

        def read() -> None:
            assert stream is not None
            with stream:
                output.set_result(stream.read(MAX_FILE_BYTES + 1))

        threading.Thread(target=read, daemon=True).start()
        errors = process.communicate(timeout=_TIME_LIMIT_SECONDS)[1]
    return process.returncode, output.result(_TIME_LIMIT_SECONDS), errors.decode(errors="replace")


@contextmanager
def scratch_folder(files: Mapping[str, bytes]) -> Iterator[str]:
    """A temporary folder that holds these files and no links."""
    with temporary.folder() as folder:
        for path, content in files.items():
            try:
                file = os.path.normpath(os.path.join(folder, path))
                if not file.startswith(folder + os.sep):
                    raise InputError(f"{path} is outside its folder")
                temporary.write(file, content)
            except (OSError, ValueError) as error:
                raise UnavailableError(f"a working copy of {path} cannot be written: {error}") from None
        yield folder


def cache_folder(name: str) -> str:
    from platformdirs import user_cache_dir

    return os.path.join(os.environ.get("FIELDLOCK_CACHE_DIR") or user_cache_dir("fieldlock"), name)


def keep_in_cache(file: str, content: bytes) -> None:
    """A cache that cannot be written costs only time."""
    with suppress(OSError, temporary.TemporaryFolderError):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with temporary.folder(os.path.dirname(file)) as partial:
            temporary.write(os.path.join(partial, "content"), content)
            os.replace(os.path.join(partial, "content"), file)


def shortened(message: str) -> str:
    """One line. Tools wrap the cause in layers of context, so the end is what is kept."""
    line = " ".join(message.split())
    return line if len(line) <= _LONGEST_MESSAGE else f"...{line[-_LONGEST_MESSAGE:]}"
