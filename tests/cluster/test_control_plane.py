import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from fieldlock.cluster.errors import Unreachable
from fieldlock.cluster.sandbox import control_plane as module
from fieldlock.cluster.sandbox.control_plane import ControlPlane, ControlPlaneError
from fieldlock.cluster.waiting import wait_for
from tests.cluster.objects import config_map

OWNER = """
import sys, time
from fieldlock.cluster.sandbox.processes import ProcessGroup
group = ProcessGroup()
child = group.start("child", [sys.executable, "-c", "import time; time.sleep(600)"])
print(child.pid, group.folder, flush=True)
time.sleep(600)
"""


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    # In a container there may be nothing to reap it.
    status = Path(f"/proc/{pid}/status")
    return not (status.exists() and "zombie" in status.read_text())


def test_a_lost_port_is_retried_a_restart_keeps_objects_and_nothing_is_left(monkeypatch):
    free_ports = module._free_ports
    with socket.create_server(("127.0.0.1", 0)) as rival:
        offers = [[rival.getsockname()[1], *free_ports(2)]]
        monkeypatch.setattr(module, "_free_ports", lambda count: offers.pop() if offers else free_ports(count))
        with ControlPlane() as plane:
            folder = plane.folder
            uid = plane.client.create(config_map("default"))["metadata"]["uid"]
            plane.restart_api_server()
            assert plane.kubectl("get", "configmap", "settings", "-o", "jsonpath={.metadata.uid}").stdout == uid
    assert not offers
    assert not folder.exists()
    with pytest.raises(Unreachable):
        plane.client.server_version()


def test_a_server_that_cannot_start_says_why():
    with pytest.raises(ControlPlaneError, match="unknown flag: --no-such-flag"):
        ControlPlane(flags=["--no-such-flag"]).start()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_children_and_files_do_not_outlive_their_owner(how):
    with subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE, text=True) as owner:
        pid, folder = owner.stdout.readline().strip().split(" ", 1)
        assert is_running(int(pid))
        owner.send_signal(how)
    wait_for(lambda: not is_running(int(pid)) and not os.path.exists(folder), "the clean-up")
