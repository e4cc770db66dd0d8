"""Decides where a review is judged, so that none keeps the others waiting.

An ordinary review is judged on the event loop. One that is large, or turns out to be costly, is judged in the
background. Judging never waits for the cluster: it stops, and starts again once the related objects have been read.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from time import monotonic

from fieldlock.model.cpu_limit import CpuLimitExceeded, with_cpu_limit
from fieldlock.webhook import limits
from fieldlock.webhook.answers import EncodedAnswer
from fieldlock.webhook.bodies import Buffer
from fieldlock.webhook.child import run_in_child
from fieldlock.webhook.limits import Deadlines, OverLimit
from fieldlock.webhook.lookups import NotFetched, ReviewLookup, Wanted

_LOOP_CPU_SECONDS = 0.005
# Decoding and comparing cannot be stopped, so the event loop takes only what they get through in a few milliseconds.
_LOOP_BYTES = 256 * 2**10
_LOOP_VALUES = 8192
_LOOKUPS_AT_ONCE = 32
_IN_BACKGROUND_AT_ONCE = 2


class Job:
    """One review on its way to an answer. `work` judges it, with `related` for its look-up."""

    def __init__(self, work: Callable[[], EncodedAnswer], body: Buffer, related: ReviewLookup) -> None:
        self.work = work
        self.related = related
        self.size_class = limits.size_class_of(len(body))
        self.fits_on_loop = _is_light(body)
        self.wanted: Wanted | None = None

    def try_on_loop(self) -> EncodedAnswer | None:
        """None if `Scheduler.finish` has to take over. Raises what `work` raises."""
        try:
            if self.fits_on_loop:
                return with_cpu_limit(_LOOP_CPU_SECONDS, self.work)
        except CpuLimitExceeded:
            self.fits_on_loop = False
        except NotFetched as stop:
            self.wanted = stop.wanted
        return None


def _is_light(body: Buffer) -> bool:
    # A value takes at least two bytes, and follows a comma or a bracket.
    if len(body) <= 2 * _LOOP_VALUES:
        return True
    return len(body) <= _LOOP_BYTES and len(body) - len(bytes(body).translate(None, b",[{")) <= _LOOP_VALUES


class Scheduler:
    """Finishes the reviews that the event loop could not answer at once.

    With `fork`, the background is a child process. Without, it is a thread, whose memory has no limit.
    """

    def __init__(self, *, fork: bool) -> None:
        self._fork = fork
        self._lookup_threads = ThreadPoolExecutor(_LOOKUPS_AT_ONCE, "lookup")
        self._judging_threads = ThreadPoolExecutor(_IN_BACKGROUND_AT_ONCE, "judge")
        self._turns = asyncio.Semaphore(_IN_BACKGROUND_AT_ONCE)
        self._large_turn = asyncio.Lock()
        self._waiting = 0

    async def finish(self, job: Job, deadlines: Deadlines) -> EncodedAnswer:
        """Raises what the job's work raises, OverLimit or TimeoutError."""
        if self._waiting >= limits.MAX_WAITING:
            raise OverLimit("load")
        self._waiting += 1
        try:
            answer = None
            while answer is None:
                if job.wanted is not None:
                    await self._fetch(job.related, job.wanted, deadlines.lookups - monotonic())
                    job.wanted = None
                answer = job.try_on_loop() if job.fits_on_loop else await self._try_in_background(job, deadlines)
            return answer
        finally:
            self._waiting -= 1

    async def _fetch(self, related: ReviewLookup, wanted: Wanted, seconds: float) -> None:
        asked = asyncio.get_running_loop().run_in_executor(self._lookup_threads, related.fetch, wanted)
        try:
            related.fetched[wanted] = await asyncio.wait_for(asked, seconds)
        except TimeoutError:
            # The rules still answer, and those that lack an object refuse. Silence would leave it to failurePolicy.
            related.is_out_of_time = True

    async def _try_in_background(self, job: Job, deadlines: Deadlines) -> EncodedAnswer | None:
        large_turn = self._large_turn if job.size_class is limits.LARGE else nullcontext()
        try:
            async with asyncio.timeout(deadlines.turn - monotonic()) as waiting, large_turn, self._turns:
                waiting.reschedule(None)
                if self._fork:
                    return await run_in_child(job.work, job.size_class.memory_to_judge)
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._judging_threads, with_cpu_limit, limits.CPU_SECONDS, job.work)
        except CpuLimitExceeded:
            raise OverLimit("cpu") from None
        except NotFetched as stop:
            job.wanted = stop.wanted
            return None
