"""Starts other programs, and ends them together with whatever they started.

They stay in this process's group, so that they can ask for a password at the terminal.
"""

import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Final

if TYPE_CHECKING:
    from psutil import Process

_GRACE_SECONDS: Final = 1
_KILL_ROUNDS: Final = 3
_PR_SET_CHILD_SUBREAPER: Final = 36

# Re-entrant, since a signal handler runs in the main thread, which may hold it.
_starting = threading.RLock()
_inherited: "set[Process] | None" = None
"""Children that we did not start, such as the shell's for `> >(tee log)`. None until we start one."""


def start(command: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    """As `subprocess.Popen`."""
    global _inherited
    with _starting:
        if _inherited is None:
            _inherited = _children()
        return subprocess.Popen(command, **options)


@contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """An error in the block, such as a timeout, ends the program."""
    with start(command, **options) as process:
        try:
            yield process
        except BaseException:
            if process.poll() is None:
                _end(lambda: (child for child in _children() if child.pid == process.pid))
            raise


def run(command: Sequence[str], timeout: float | None = None, **options: Any) -> "subprocess.CompletedProcess[bytes]":
    """As `subprocess.run`."""
    with running(command, **options) as process:
        output, errors = process.communicate(timeout=timeout)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def adopt_orphans() -> None:
    """Ctrl-C can end a child and not its children. With this they become ours, and can still be found.

    It changes the whole process, so only the command calls it, and the library does not.
    """
    if sys.platform == "linux":
        with suppress(ImportError):  # A Python that was built without libffi has no ctypes.
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def end_all() -> None:
    """For a process that is about to exit: from here on, other threads wait for ever to start anything."""
    _starting.acquire()
    if (inherited := _inherited) is not None:
        _end(lambda: _children() - inherited)


def _children() -> "set[Process]":
    import psutil

    # Without /proc no child can be found, but programs can still be run.
    with suppress(psutil.Error, OSError):
        return set(psutil.Process().children())
    return set()


def _end(find_roots: Callable[[], Iterable["Process"]]) -> None:
    """Asks first, so that git can remove its lock files and a password prompt can restore the terminal."""
    import psutil

    alive: list[Process] = []
    for stop in (psutil.Process.terminate, *[psutil.Process.kill] * _KILL_ROUNDS):
        family = {*alive, *find_roots()}
        for process in list(family):
            with suppress(psutil.Error):
                family.update(process.children(recursive=True))
        for process in family:
            with suppress(psutil.Error):
                stop(process)
        alive = psutil.wait_procs(family, _GRACE_SECONDS)[1]
