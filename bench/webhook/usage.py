"""What a process has used, on Linux."""

import contextlib
import os
import time
from pathlib import Path


def cpu_seconds(pid):
    """User and system time of all threads, from the clock that clock_getcpuclockid(3) would name."""
    return time.clock_gettime(~pid << 3 | 2)


def resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def megabytes_with_children(pid):
    """What the process holds, and what its children hold that they do not share with it."""
    total = resident_megabytes(pid)
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with contextlib.suppress(OSError):
            lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
            total += sum(int(line.split()[1]) for line in lines if line.startswith("Private_")) * 1024 / 1e6
    return total
