"""The controller's work queue, as in client-go."""

import heapq
import math
import threading
import time

from fieldlock.cluster.waiting import Backoff
from fieldlock.model.objects import ObjectId


class WorkQueue:
    """The owners that need a reconcile. Each is held once, and never given to two workers at a time."""

    def __init__(self, backoff: Backoff) -> None:
        self.closed = False
        self._backoff = backoff
        self._changed = threading.Condition()
        self._due: dict[ObjectId, float] = {}
        # An entry whose time is not the one in `_due` has been overtaken, and is skipped.
        self._heap: list[tuple[float, ObjectId]] = []
        self._running: set[ObjectId] = set()
        self._failures: dict[ObjectId, int] = {}

    @property
    def is_idle(self) -> bool:
        """Whether no reconcile runs or is due."""
        with self._changed:
            return not self._running and min(self._due.values(), default=math.inf) > time.monotonic()

    def add(self, key: ObjectId, delay: float = 0) -> None:
        with self._changed:
            if (due := time.monotonic() + delay) < self._due.get(key, math.inf):
                self._due[key] = due
                heapq.heappush(self._heap, (due, key))
                self._changed.notify_all()

    def take(self) -> ObjectId | None:
        """Waits for the next one; None once the queue is closed."""
        with self._changed:
            while not self.closed:
                while self._heap and self._heap[0][0] <= time.monotonic():
                    due, key = heapq.heappop(self._heap)
                    if self._due.get(key) == due and key not in self._running:
                        del self._due[key]
                        self._running.add(key)
                        return key
                self._changed.wait(self._heap[0][0] - time.monotonic() if self._heap else None)
            return None

    def done(self, key: ObjectId, failed: bool) -> None:
        """A reconcile that failed is run again later, and later still after each further failure."""
        with self._changed:
            self._running.remove(key)
            failures = self._failures.pop(key, 0) + 1
            if self._due.pop(key, None) is not None:
                self.add(key)  # It changed while it ran.
            if failed:
                self._failures[key] = failures
                self.add(key, self._backoff.after(failures))

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()
