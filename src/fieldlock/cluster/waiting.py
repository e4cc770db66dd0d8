"""Waiting for what a server does in its own time."""

import time
from collections.abc import Callable

from fieldlock.cluster.errors import ClusterError

_FIRST_PAUSE_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 0.25


def wait_for(condition: Callable[[], object], what: str, timeout: float = 120) -> None:
    """Polls until `condition` holds. `what` completes the sentence `gave up waiting for ...`."""
    deadline = time.monotonic() + timeout
    pause = _FIRST_PAUSE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise ClusterError(f"gave up waiting for {what} after {timeout:g} s")
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)


def seconds_until(deadline: float) -> float:
    """A request's timeout, which must be above zero."""
    return max(deadline - time.monotonic(), 0.001)
