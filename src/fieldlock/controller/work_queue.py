"""The owners that need a reconcile. Each is held once, and never given to two workers at a time."""

import heapq
import threading
import time
from collections import deque
from typing import NamedTuple

from fieldlock.model.objects import ObjectId


class Backoff(NamedTuple):
    first: float = 0.2
    longest: float = 60

    def after(self, failures: int) -> float:
        return min(self.first * 2.0 ** min(failures - 1, 30), self.longest)


class WorkQueue:
    def __init__(self, backoff: Backoff) -> None:
        self._backoff = backoff
        self._changed = threading.Condition()
        self._ready: deque[ObjectId] = deque()
        self._wanted: set[ObjectId] = set()
        self._running: set[ObjectId] = set()
        self._timers: list[tuple[float, ObjectId]] = []
        self._retries: dict[ObjectId, tuple[float, int]] = {}
        self._closed = False

    @property
    def is_idle(self) -> bool:
        """Whether no reconcile runs or is due."""
        with self._changed:
            return not (self._wanted or self._running)

    def add(self, key: ObjectId) -> None:
        with self._changed:
            if key not in self._wanted:
                self._wanted.add(key)
                if key not in self._running:
                    self._ready.append(key)
                    self._changed.notify()

    def take(self) -> ObjectId | None:
        """Waits for the next one; None once the queue is closed."""
        with self._changed:
            while not self._closed:
                while self._timers and self._timers[0][0] <= time.monotonic():
                    due, key = heapq.heappop(self._timers)
                    if key in self._retries and self._retries[key][0] == due:
                        self.add(key)
                if self._ready:
                    key = self._ready.popleft()
                    self._wanted.remove(key)
                    self._running.add(key)
                    return key
                self._changed.wait(self._timers[0][0] - time.monotonic() if self._timers else None)
            return None

    def done(self, key: ObjectId, failed: bool) -> None:
        """A reconcile that failed is run again later, and later still after each further failure."""
        with self._changed:
            self._running.remove(key)
            _, failures = self._retries.pop(key, (0, 0))
            if failed:
                due = time.monotonic() + self._backoff.after(failures + 1)
                self._retries[key] = due, failures + 1
                heapq.heappush(self._timers, (due, key))
            if key in self._wanted:
                self._ready.append(key)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
