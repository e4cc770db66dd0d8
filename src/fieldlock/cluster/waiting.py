"""Waiting for what a server does in its own time."""

import itertools
import time
from collections.abc import Callable
from typing import NamedTuple

from fieldlock.cluster.errors import ClusterError


class Backoff(NamedTuple):
    """A pause that doubles with each failure."""

    first: float
    longest: float

    def after(self, failures: int) -> float:
        return min(self.first * 2.0 ** min(failures - 1, 30), self.longest)


def wait_for(condition: Callable[[], object], what: str, timeout: float = 120) -> None:
    """Polls until `condition` holds. `what` completes the sentence `gave up waiting for ...`."""
    deadline, failures = time.monotonic() + timeout, itertools.count(1)
    while not condition():
        if time.monotonic() > deadline:
            raise ClusterError(f"gave up waiting for {what} after {timeout:g} s")
        time.sleep(Backoff(0.01, 0.25).after(next(failures)))


def seconds_until(deadline: float) -> float:
    """A request's timeout, which must be above zero."""
    return max(deadline - time.monotonic(), 0.001)
