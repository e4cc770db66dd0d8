"""Sends the same review to each webhook in turn, and prints what it spends on it."""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from bench.webhook.connection import Connection, request_bytes, trusting
from bench.webhook.reviews import review
from bench.webhook.usage import cpu_seconds, resident_megabytes
from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.model.values import ABSENT
from tests.admission.crds import CONTROL_PLANE_CRD
from tests.flux.toolchain import build_go

HERE = Path(__file__).parent
CONNECTIONS = 8
TARGET = "/validate?timeout=5s"
# The most that a review may cost fieldlock, as a share of a peer's CPU. kopf is shown for comparison only.
GOALS = {"controller-runtime": 0.6}

# Every contestant must give these answers before it is measured.
CHANGES = [
    ("spec.additionalTags.team", "checkout", True),
    ("spec.version", "v1.33.1", True),
    ("spec.version", "v1.31.9", False),
    ("spec.location", "eastus", False),
    ("spec.networkPolicy", ABSENT, False),
    ("spec.networkPluginMode", "overlay", False),
    ("spec.virtualNetwork.subnet.cidrBlock", "10.241.0.0/16", False),
    ("spec.addonProfiles[1]", ABSENT, False),
    ("spec.aadProfile.adminGroupObjectIDs", [], False),
    ("spec.oidcIssuerProfile.enabled", False, False),
    ("spec.autoUpgradeProfile.upgradeChannel", "stable", True),
    ("spec.autoUpgradeProfile.upgradeChannel", "stabel", False),
    ("spec.disableLocalAccounts", True, True),
]


class Contestant:
    def __init__(self, name, process, port, context):
        self.name, self.process, self.port, self.context = name, process, port, context
        self.cpu, self.latencies = [], []

    def is_up(self):
        assert self.process.poll() is None, f"{self.name} has ended"
        try:
            with Connection(self.port, self.context) as connection:
                return connection.ask(TARGET, review()).status == 200
        except OSError:
            return False

    def check(self):
        with Connection(self.port, self.context) as connection:
            for path, value, allowed in CHANGES:
                answer = json.loads(connection.ask(TARGET, review(path, value)).body)["response"]
                assert answer["allowed"] is allowed, f"{self.name} is wrong about {path}: {answer}"

    def round(self, seconds):
        """CPU with several reviews in flight; then latency with one."""
        request = request_bytes(TARGET, review())
        with ExitStack() as stack:
            connections = [stack.enter_context(Connection(self.port, self.context)) for _ in range(CONNECTIONS)]
            count, start = 0, cpu_seconds(self.process.pid)
            while (spent := cpu_seconds(self.process.pid) - start) < seconds:
                for _ in range(10):
                    exchange(connections, request)
                    count += CONNECTIONS
            self.cpu.append(spent / count)
            for _ in range(100):
                began = time.perf_counter()
                exchange(connections[:1], request)
                self.latencies.append(time.perf_counter() - began)


def exchange(connections, request):
    for connection in connections:
        connection.socket.sendall(request)
    for connection in connections:
        assert b'"allowed":true' in connection.receive().body.replace(b" ", b"")


def start_all(stack, plane):
    """kopf needs a cluster to learn of the kind. No review goes through it."""
    install_crd(plane.client, CONTROL_PLANE_CRD)
    certificate, key = plane.authority.issue_serving().write(plane.folder)
    go_peer = build_go(HERE / "go_peer", plane.folder / "go-peer")
    serve = ["serve", "--host=127.0.0.1", f"--tls-cert={certificate}", f"--tls-key={key}"]
    kopf = ["run", "--standalone", "--all-namespaces", HERE / "kopf_peer.py"]
    commands = {
        "fieldlock": lambda port: [sys.executable, "-m", "fieldlock", *serve, f"--port={port}"],
        "controller-runtime": lambda port: [go_peer, f"--port={port}", f"--cert-dir={plane.folder}"],
        "kopf": lambda port: [sys.executable, "-m", "kopf", *kopf],
        "kopf, tuned": lambda port: [sys.executable, "-m", "kopf", *kopf, "--quiet"],
    }
    for name, command in commands.items():
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            port = placeholder.getsockname()[1]
        environment = {"PEER_PORT": str(port), "PEER_CERT_DIR": str(plane.folder), "PEER_NAME": name}
        environment["KUBECONFIG"] = str(plane.kubeconfig)
        log = stack.enter_context((plane.folder / f"{name}.log").open("wb"))
        process = subprocess.Popen(command(port), env={"PATH": os.defpath, **environment}, stdout=log, stderr=log)
        stack.enter_context(process)
        stack.callback(process.kill)
        yield Contestant(name, process, port, trusting(plane.authority))


def report(contestants):
    """Gives the goals that are missed."""
    ours, missed = contestants[0], []
    print("| Webhook | CPU a review | fieldlock's CPU as a share | Goal | p50 | p99 | Memory |")
    print("|---|---|---|---|---|---|---|")
    for each in contestants:
        share = statistics.median(mine / theirs for mine, theirs in zip(ours.cpu, each.cpu, strict=True))
        percentiles = statistics.quantiles(each.latencies, n=100)
        goal = GOALS.get(each.name)
        if goal and share > goal:
            missed.append(f"a review costs {share:.2f} of {each.name}'s CPU, and the goal is at most {goal}")
        print(
            f"| {each.name} | {statistics.median(each.cpu) * 1e6:,.0f} µs | {share:.2f} "
            f"| {f'at most {goal}' if goal else ''} | {percentiles[49] * 1e3:.2f} ms | {percentiles[98] * 1e3:.2f} ms "
            f"| {resident_megabytes(each.process.pid):.0f} MB |"
        )
    print(f"\nA review of {len(review()):,} bytes over TLS; the median of {len(ours.cpu)} interleaved rounds.")
    print("Tuned, kopf has a coroutine for a handler and logs no line for each review.")
    return missed


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.webhook", description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=0.25, help="CPU time that each webhook spends in a round")
    options = parser.parse_args()
    with ControlPlane() as plane, ExitStack() as stack:
        contestants = list(start_all(stack, plane))
        for each in contestants:
            wait_for(each.is_up, each.name)
            each.check()
        for _ in range(options.rounds):
            for each in contestants:
                each.round(options.seconds)
        missed = report(contestants)
    sys.exit("\n".join(missed) or None)


if __name__ == "__main__":
    main()
