"""The controller and the API server each stop and come back."""

import logging
import re
import signal
import subprocess
import sys
import threading
import urllib.request
from contextlib import ExitStack, contextmanager

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.controller.lease import Lease
from fieldlock.controller.loop import Controller
from fieldlock.controller.replica import Replica
from tests.controller.apps import APP, CRDS, VERSION, app, config, part, policies, size, write_policy
from tests.controller.harness import RecordingClient, running
from tests.controller.rbac import kubeconfig_with_least_access

LEASE = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "fieldlock-reconcile"}}


@pytest.fixture(scope="module")
def control_plane():
    with ControlPlane() as plane:
        for crd in CRDS:
            install_crd(plane.client, crd)
        yield plane


def test_it_carries_on_after_the_api_server_restarts(control_plane, space):
    space.apply(size(2), app(part(), config()))
    with running(control_plane.kubeconfig, policies(), [APP], space.name) as run:
        space.until_there(config())
        control_plane.stop_api_server()
        wait_for(lambda: not run.controller.is_watching, "the outage to be noticed")
        control_plane.restart_api_server()
        space.apply(size(4), app(part()))
        space.until(part(), "spec.count", 4)
        space.until_gone(config())


def test_what_happened_during_an_expired_watch_is_caught_up_with(control_plane, space, caplog):
    caplog.set_level(logging.INFO)
    may_watch = threading.Event()

    class HeldUp(RecordingClient):
        def watch(self, *args, **options):
            may_watch.wait()
            return super().watch(*args, **options)

    may_watch.set()
    space.apply(size(2), app(part(), config("dropped"), config("deleted")), app(config("other"), name="other"))
    with running(control_plane.kubeconfig, policies(), [APP], space.name, HeldUp) as run:
        space.until(app(), "status.resources[2].ready", True)
        run.settle()
        may_watch.clear()
        control_plane.restart_api_server()
        space.apply(size(6), app(part(), config("deleted")))
        space.delete(config("deleted"))
        space.delete(app(name="other"))
        # A new server remembers nothing from before it started, so it answers the old watches with 410.
        control_plane.restart_api_server()
        may_watch.set()
        space.until(part(), "spec.count", 6)
        space.until_gone(app(name="other"))
        wait_for(lambda: space.names("v1", "ConfigMap") == ["deleted"], "the ConfigMaps to be right")
    assert "the watch of App objects expired" in caplog.text


@contextmanager
def replica(plane, space):
    stop = threading.Event()
    with RecordingClient(plane.kubeconfig) as client:
        lease = Lease(plane.client, space.name, LEASE["metadata"]["name"], seconds=6)
        one = Replica(lease, lambda: Controller(client, policies(), [APP], space.name, lease.is_held))
        thread = threading.Thread(target=one.run, args=(stop,))
        thread.start()
        try:
            yield one, client
        finally:
            stop.set()
            thread.join()


def test_only_the_leader_writes_and_the_other_takes_over(control_plane, space):
    with ExitStack() as first_term:
        first, _ = first_term.enter_context(replica(control_plane, space))
        wait_for(lambda: first.controller, "a leader")
        with replica(control_plane, space) as (second, second_client):
            space.apply(size(2), app(part()))
            space.until_there(part())
            wait_for(lambda: second.why_not_ready() is None, "the second replica to stand by")
            assert (second.controller, second_client.writes) == (None, [])
            first_term.close()
            space.apply(size(3))
            space.until(part(), "spec.count", 3)
            assert second.controller
    assert space.get(LEASE, "spec.leaseTransitions") == 1


def test_a_leader_whose_lease_is_taken_stops_until_it_runs_out(control_plane, space):
    with replica(control_plane, space) as (one, _):
        wait_for(lambda: one.controller, "a leader")
        space.patch(LEASE, {"spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600}})
        wait_for(lambda: not one.controller, "the leader to stand down")
        space.apply(app(config()))
        assert space.get(config()) is None
        space.patch(LEASE, {"spec": {"leaseDurationSeconds": 1}})
        space.until_there(config())


@contextmanager
def command(kubeconfig, policy, space):
    flags = ["--owner", "App", "--policy", policy, "--kubeconfig", kubeconfig, "-n", space.name]
    flags += ["--lease", f"{space.name}/fieldlock-reconcile", "--health-host", "127.0.0.1", "--health-port", "0"]
    with subprocess.Popen(
        [sys.executable, "-m", "fieldlock", "reconcile", *flags], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_command_is_killed_in_mid_pass_and_another_tidies_up(control_plane, space, tmp_path):
    kubeconfig = kubeconfig_with_least_access(control_plane, "app-controller", policies(), [APP])
    policy = write_policy(tmp_path)
    space.apply(size(2), app(*(part(f"part-{number}") for number in range(200))))
    with command(kubeconfig, policy, space) as process:
        next(line for line in process.stderr if "applied Part" in line)
        process.kill()
    assert 0 < len(space.names(VERSION, "Part")) < 200
    assert space.get(app(), "status") is None

    space.apply(app(config()))
    space.patch(LEASE, {"spec": {"leaseDurationSeconds": 1}})
    with command(kubeconfig, policy, space) as process:
        address = re.search(r"http://\S+", process.stderr.readline())[0]
        space.until(app(), "status.ready", True)
        assert space.names(VERSION, "Part") == []
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert [direct.open(address + path).read() for path in ("/healthz", "/readyz")] == [b"ok\n", b"ok\n"]
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert not space.get(LEASE, "spec.holderIdentity")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "Missing option '--owner'"),
        (["--owner", "AzureASOManagedPool"], "did you mean 'AzureASOManagedMachinePool'?"),
        (["--owner", "AzureASOManagedCluster"], "the server does not serve AzureASOManagedCluster"),
    ],
)
def test_the_command_runs_only_kinds_that_it_is_told_and_that_exist(control_plane, flags, complaint):
    line = [sys.executable, "-m", "fieldlock", "reconcile", "--kubeconfig", control_plane.kubeconfig, *flags]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 2
    assert complaint in done.stderr
