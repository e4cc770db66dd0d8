"""Runs the judging of one review in a forked process, on Linux.

A thread would not do. Decoding, comparing and freeing a large object each hold the interpreter's lock for a tenth of
a second, and nothing can bound a thread's memory.
"""

import asyncio
import gc
import os
import pickle
import signal
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

from fieldlock.webhook import limits
from fieldlock.webhook.limits import OverLimit

T = TypeVar("T")

FORK_LOCK = threading.Lock()
"""Held by a thread while it loads policies: a child would inherit the locks that loading takes, and hang."""

_FORK_POLL_SECONDS = 0.01
# For a child that is blocked when its parent dies. No webhook is waited for longer.
_LIFE_SECONDS = 30
_RESULT_DESCRIPTOR = 3


async def run_in_child(work: Callable[[], T], memory_bytes: int) -> T:
    """Gives what `work` returns, or raises what it raises, or OverLimit. Cancelling this kills the child."""
    while not FORK_LOCK.acquire(blocking=False):
        await asyncio.sleep(_FORK_POLL_SECONDS)
    try:
        ours, theirs = socket.socketpair()
        with theirs:
            pid = os.fork() or _be_child(work, memory_bytes, theirs)
    except OSError:
        raise OverLimit("load") from None
    finally:
        FORK_LOCK.release()
    loop, received = asyncio.get_running_loop(), bytearray()
    try:
        ours.setblocking(False)
        while chunk := await loop.sock_recv(ours, 2**16):
            received += chunk
    except BaseException:
        os.kill(pid, signal.SIGKILL)
        raise
    finally:
        ours.close()
        _, status = await asyncio.shield(asyncio.to_thread(os.waitpid, pid, 0))
    if status:
        # A library in C may crash when it is refused memory.
        raise OverLimit("cpu" if os.waitstatus_to_exitcode(status) == -signal.SIGPROF else "memory")
    result: T | BaseException = pickle.loads(received)
    if isinstance(result, BaseException):
        raise result
    return result


def _be_child(work: Callable[[], object], memory_bytes: int, parent: socket.socket) -> NoReturn:
    status = 1
    try:
        import resource  # Windows has none.

        # A collection would copy the parent's pages, and this process ends soon.
        gc.disable()
        signal.set_wakeup_fd(-1)
        # A connection that the parent closes must not stay open here.
        os.dup2(parent.fileno(), _RESULT_DESCRIPTOR)
        # Up to the highest that is open: a container's limit can be a billion, and an older kernel tries each.
        os.closerange(_RESULT_DESCRIPTOR + 1, max(int(each.name) for each in Path("/proc/self/fd").iterdir()) + 1)
        signal.setitimer(signal.ITIMER_PROF, limits.CPU_SECONDS)
        signal.alarm(_LIFE_SECONDS)
        inherited = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (inherited + memory_bytes,) * 2)
        try:
            result = work()
        except MemoryError:
            result = OverLimit("memory")
        except BaseException as error:
            result = error
        with open(_RESULT_DESCRIPTOR, "wb") as stream:
            pickle.dump(result, stream)
        status = 0
    finally:
        os._exit(status)
