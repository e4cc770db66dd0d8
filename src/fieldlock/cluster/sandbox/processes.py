"""Child processes and a scratch folder that do not outlive this process, however it ends."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from fieldlock.system import programs, temporary

# The watchdog leads the children's process group and waits on a pipe, which the system closes when this process
# dies, even of SIGKILL. It forks so that one half can leave the group before killing it.
_WATCHDOG = """
import os, sys
os.read(0, 1)
import shutil, signal, time
group = os.getpid()
if os.fork():
    os.wait()
else:
    os.setsid()
    os.killpg(group, signal.SIGKILL)
    for _ in range(50):
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        if not os.path.exists(sys.argv[1]):
            break
        time.sleep(0.1)
"""


class ProcessGroup:
    """The sandbox's processes and their folder.

    The group is not the terminal's, so Ctrl-C reaches only the owner, which decides when the children stop.
    """

    def __init__(self) -> None:
        self.folder = Path(temporary.make("fieldlock-sandbox-"))
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self._watchdog = programs.start(
            [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def start(self, name: str, command: Sequence[str]) -> subprocess.Popen[bytes]:
        """Runs a program with its output in a log, and none of this process's proxy or etcd settings."""
        with (self.folder / f"{name}.log").open("wb") as log:
            self.children[name] = programs.start(
                command,
                cwd=self.folder,
                env={"HOME": str(self.folder), "PATH": os.defpath, "GOGC": "200"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=self._watchdog.pid,
            )
        return self.children[name]

    def end_of_log(self, name: str) -> str:
        return "\n".join((self.folder / f"{name}.log").read_text(errors="replace").splitlines()[-8:])

    def close(self) -> None:
        """Kills at once: nothing that the children hold is kept."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watchdog.pid, signal.SIGKILL)
        for child in self.children.values():
            child.wait()
        self._watchdog.communicate()
        temporary.remove(str(self.folder))
