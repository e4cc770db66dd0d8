"""What one review may take of a worker. The amounts of memory add up to less than half of a pod's limit."""

from typing import Literal, NamedTuple, TypeAlias

from fieldlock.webhook.review import MAX_BODY_BYTES, MAX_DEPTH

Limit: TypeAlias = Literal["size", "depth", "cpu", "memory", "time", "load"]

_MIB = 2**20

MAX_CONNECTIONS = 512
MAX_WAITING = 384
"""Reviews that wait for a look-up or for their turn. It is less than the connections, so a probe always finds room."""
SMALL_BODY_BYTES = 64 * 2**10
"""Each connection may hold this much of a body. A larger one needs room in its size class."""
CPU_SECONDS = 2


class SizeClass(NamedTuple):
    """Reviews that share memory, so that those of another class cannot crowd them out."""

    largest_body: int
    all_bodies: int
    """The bytes of the bodies that are arriving or being judged."""
    memory_to_judge: int
    """For one review."""


MEDIUM = SizeClass(largest_body=_MIB // 2, all_bodies=8 * _MIB, memory_to_judge=32 * _MIB)
LARGE = SizeClass(largest_body=MAX_BODY_BYTES, all_bodies=20 * _MIB, memory_to_judge=96 * _MIB)


class Deadlines(NamedTuple):
    """By the monotonic clock. The API server rounds its time-out up to a whole second, and the answer has to travel."""

    turn: float
    """To stop waiting for room or for the background. If reviews began any later, under load none would finish."""
    lookups: float
    answer: float

    @staticmethod
    def after(began: float, timeout: float) -> "Deadlines":
        return Deadlines(turn=began + 0.6 * timeout, lookups=began + 0.7 * timeout, answer=began + 0.8 * timeout)


REASONS: dict[Limit, str] = {
    "size": f"the review is larger than {MAX_BODY_BYTES // _MIB} MiB",
    "depth": f"the object is nested deeper than {MAX_DEPTH} levels",
    "cpu": f"it takes more than {CPU_SECONDS} seconds of CPU",
    "memory": "it takes more memory than one review may have",
    "time": "the review did not arrive, or get its turn and finish, in time; try again",
    "load": "too many reviews are under way; try again",
}


class OverLimit(Exception):
    """The review is given up, so nothing is known of its verdict."""

    def __init__(self, limit: Limit) -> None:
        super().__init__(limit)
        self.limit = limit


def size_class_of(body_bytes: int) -> SizeClass:
    return MEDIUM if body_bytes <= MEDIUM.largest_body else LARGE
