"""What a run does on Ctrl-C, SIGTERM and SIGHUP."""

import os
import select
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Final, NoReturn

from fieldlock.system import programs, temporary

STOP_SIGNALS: Final = tuple(each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP"))
_ERASE_PROGRESS_BAR: Final = "\r\x1b[2K\x1b[?25h"


def on_first_signal(handler: Callable[[int], None], numbers: Iterable[int]) -> None:
    """Later signals do nothing, so that they cannot cut the clean-up short."""
    is_first = iter([True])
    for number in numbers:
        signal.signal(number, lambda number, _: handler(number) if next(is_first, False) else None)


def exit_on_signals() -> None:
    # One that is ignored, as under nohup, stays so.
    on_first_signal(_exit, [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN])
    programs.adopt_orphans()


def _exit(number: int) -> NoReturn:
    """Does not unwind: that would wait for threads, and could report a program that we ended as a failed build."""
    try:
        # In this order, since a program could write in a folder again.
        for step in (programs.end_all, temporary.remove_all):
            with suppress(Exception):
                step()
        message = f"fieldlock: interrupted by {signal.Signals(number).name}; there is no result\n"
        # Standard error may be a full pipe, or a terminal that is gone.
        with suppress(OSError):
            if select.select([], [2], [], 0)[1]:
                os.write(2, (_ERASE_PROGRESS_BAR + message if os.isatty(2) else message).encode())
    finally:
        os._exit(128 + number)
