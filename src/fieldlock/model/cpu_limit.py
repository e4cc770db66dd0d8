"""Lets a caller stop judging that takes too long. Code whose work can outgrow its input calls `check_cpu_limit`."""

from collections.abc import Callable
from contextvars import ContextVar
from time import monotonic, thread_time
from typing import TypeVar

T = TypeVar("T")

# By the wall clock and by the thread's. The first cannot run slower than the second, and is much cheaper to read.
_stop_at: ContextVar[tuple[float, float] | None] = ContextVar("stop_at", default=None)


class CpuLimitExceeded(BaseException):
    """Not an Exception, so that no rule takes it for a failure of its own and gives a verdict without the rest."""


def with_cpu_limit(seconds: float, work: Callable[[], T]) -> T:
    """Raises CpuLimitExceeded at the first check after this thread has spent `seconds` on `work`."""
    token = _stop_at.set((monotonic() + seconds, thread_time() + seconds))
    try:
        return work()
    finally:
        _stop_at.reset(token)


def check_cpu_limit(seconds_needed: float = 0) -> None:
    """`seconds_needed` is what the next step may take, if it cannot be stopped once it has begun."""
    stop_at = _stop_at.get()
    if stop_at and monotonic() + seconds_needed > stop_at[0] and thread_time() + seconds_needed > stop_at[1]:
        raise CpuLimitExceeded
