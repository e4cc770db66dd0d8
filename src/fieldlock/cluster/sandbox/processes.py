"""Child processes and a scratch folder that do not outlive this process, however it ends."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from fieldlock.system import programs, temporary

# The guardian leads the children's process group and waits on a pipe, which the system closes when this process
# dies, even of SIGKILL. It forks so that one half can leave the group before killing it.
_GUARDIAN = """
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
    """The group is not the terminal's, so Ctrl-C reaches only the owner, which decides when the children stop."""

    def __init__(self) -> None:
        self.folder = Path(temporary.make("fieldlock-sandbox-"))
        self._children: list[subprocess.Popen[bytes]] = []
        self._guardian = programs.start(
            [sys.executable, "-I", "-S", "-c", _GUARDIAN, str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def start(self, name: str, command: Sequence[str]) -> subprocess.Popen[bytes]:
        """Runs a program with its output in `log_of(name)`, and none of this process's proxy or etcd settings."""
        with self.log_of(name).open("wb") as log:
            child = programs.start(
                command,
                cwd=self.folder,
                env={"HOME": str(self.folder), "PATH": os.defpath, "GOGC": "200"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=self._guardian.pid,
            )
        self._children.append(child)
        return child

    def log_of(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def close(self) -> None:
        """Kills at once: nothing that the children hold is kept."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guardian.pid, signal.SIGKILL)
        for child in self._children:
            child.wait()
        self._guardian.communicate()
        temporary.remove(str(self.folder))
