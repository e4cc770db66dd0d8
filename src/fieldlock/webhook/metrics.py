"""Prometheus metrics. Every series exists from the start, so no request can add one."""

import mmap
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, product

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from fieldlock.webhook.limits import REASONS

CONTENT_TYPE = b"text/plain; version=0.0.4; charset=utf-8"
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0)
_LABEL_VALUES = {
    "phase": ("early", "validate", "guard"),
    "operation": ("CREATE", "UPDATE", "DELETE", "CONNECT"),
    "outcome": ("allowed", "warned", "replace", "reject", "invalid", "error"),
    "status": ("400", "403", "404", "405", "408", "413", "431", "503"),
    "limit": tuple(REASONS),
    "what": ("certificate", "policies"),
    "result": ("ok", "failed"),
}
_COUNTERS = {
    "reviews": ("Reviews by outcome, in warn mode too.", ("phase", "operation", "outcome")),
    "bad_requests": ("Requests that were not reviewed.", ("status",)),
    "over_limit": ("Reviews that were given up at a limit, in warn mode too.", ("limit",)),
    "reloads": ("Reloads, by each worker.", ("what", "result")),
}


def _label_sets(*labels: str) -> list[tuple[str, ...]]:
    return list(product(*(_LABEL_VALUES[label] for label in labels)))


_SERIES = [
    *((name, *values) for name, (_, labels) in _COUNTERS.items() for values in _label_sets(*labels)),
    *product(["seconds"], _LABEL_VALUES["phase"], [*range(len(_BUCKETS) + 1), "sum"]),
    *product(["stale"], _LABEL_VALUES["what"]),
    ("expiry",),
]
_SLOTS: dict[object, int] = {series: slot for slot, series in enumerate(_SERIES)}


class Metrics:
    """Numbers in memory that forked workers share. Each writes a row of its own, and any of them can add all up.

    A series is a name and its label values. prometheus_client's own multiprocess mode would need a writable folder.
    """

    def __init__(self, workers: int = 1) -> None:
        width = len(_SERIES)
        cells = memoryview(mmap.mmap(-1, 8 * width * workers)).cast("d")
        self._rows = [cells[worker * width : (worker + 1) * width] for worker in range(workers)]
        self._own = self._rows[0]

    def use_row_of(self, worker: int) -> None:
        self._own = self._rows[worker]

    def count(self, *series: object, amount: float = 1) -> None:
        self._own[_SLOTS[series]] += amount

    def set(self, *series: str, value: float) -> None:
        self._own[_SLOTS[series]] = value

    def observe(self, phase: str, seconds: float) -> None:
        self.count("seconds", phase, bisect_left(_BUCKETS, seconds))
        self.count("seconds", phase, "sum", amount=seconds)

    def render(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        for name, (description, labels) in _COUNTERS.items():
            counter = CounterMetricFamily(f"fieldlock_{name}", description, labels=labels)
            for values in _label_sets(*labels):
                counter.add_metric(values, sum(self._each(name, *values)))
            yield counter
        seconds = HistogramMetricFamily(
            "fieldlock_review_seconds", "From the start of the body to the answer.", labels=("phase",)
        )
        for phase in _LABEL_VALUES["phase"]:
            counts = accumulate(sum(self._each("seconds", phase, bucket)) for bucket in range(len(_BUCKETS) + 1))
            buckets = list(zip((*map(str, _BUCKETS), "+Inf"), counts, strict=True))
            seconds.add_metric((phase,), buckets, sum(self._each("seconds", phase, "sum")))
        stale = GaugeMetricFamily("fieldlock_stale", "1 while older files stand in for broken ones.", labels=("what",))
        for what in _LABEL_VALUES["what"]:
            stale.add_metric((what,), max(self._each("stale", what)))
        yield from (seconds, stale)
        if expiries := [expiry for expiry in self._each("expiry") if expiry]:
            name = "fieldlock_certificate_expiry_timestamp_seconds"
            yield GaugeMetricFamily(name, "When the serving certificate expires.", min(expiries))

    def _each(self, *series: object) -> list[float]:
        return [row[_SLOTS[series]] for row in self._rows]
