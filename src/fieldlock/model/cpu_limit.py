"""Lets a caller stop judging that takes too long. Code whose work can outgrow its input calls `check_cpu_limit`."""

from collections.abc import Callable
from contextvars import ContextVar
from time import thread_time
from typing import TypeVar

T = TypeVar("T")

_stop_at: ContextVar[float | None] = ContextVar("stop_at", default=None)


class CpuLimitExceeded(BaseException):
    """Not an Exception, so that no rule takes it for a failure of its own and gives a verdict without the rest."""


def with_cpu_limit(seconds: float, work: Callable[[], T]) -> T:
    """Raises CpuLimitExceeded at the first check after this thread has spent `seconds` on `work`."""
    token = _stop_at.set(thread_time() + seconds)
    try:
        return work()
    finally:
        _stop_at.reset(token)


def check_cpu_limit(seconds_needed: float = 0) -> None:
    """`seconds_needed` is what the next step may take, if it cannot be stopped once it has begun."""
    stop_at = _stop_at.get()
    if stop_at is not None and thread_time() + seconds_needed > stop_at:
        raise CpuLimitExceeded
