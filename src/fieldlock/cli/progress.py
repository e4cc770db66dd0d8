"""A progress bar on standard error, for a person at a terminal."""

import sys
import threading
import time
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 0.3


class ProgressBar(AbstractContextManager["ProgressBar"]):
    """Call it, from any thread, as `bar("Reading", done, total)`; without a total it only shows activity.

    Nothing is drawn, and Rich is not imported, in a pipe or for work that is over in a moment. The bar is erased at the
    end of the `with` block.
    """

    def __init__(self) -> None:
        self._shown_from = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else None
        self._lock = threading.Lock()
        self._progress: Progress | None = None
        self._task: tuple[str, TaskID] | None = None

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._shown_from = None
            if self._progress is not None:
                self._progress.stop()

    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None:
        with self._lock:
            # A step without a total may not call again before it is over, so it cannot wait to be shown.
            if self._shown_from is None or (total is not None and time.monotonic() < self._shown_from):
                return
            progress = self._progress = self._progress or _start_drawing()
            if self._task is None or self._task[0] != step:
                if self._task is not None:
                    progress.remove_task(self._task[1])
                self._task = step, progress.add_task(step, total=total, count="")
            progress.update(self._task[1], completed=done, total=total, count=f"{done}/{total}" if total else "")


def _start_drawing() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    progress.start()
    return progress
