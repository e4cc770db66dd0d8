"""Time to converge and memory of `fieldlock reconcile`, as the number of owners grows.

Each owner has a related object of its own and embeds two ConfigMaps. A real API server runs on loopback. The clock
runs from the controller's taking the Lease until every owner is ready, and again over a change to every related object.
"""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.webhook.usage import cpu_seconds, resident_megabytes
from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.inputs.files import read_manifests
from fieldlock.model.values import value_at

CRDS = Path(__file__).parents[1] / "examples" / "derive" / "crds.yaml"
API_VERSION = "example.com/v1"
LEASE = ("coordination.k8s.io/v1", "Lease")
POLICY = {
    "apiVersion": "fieldlock.dev/v1alpha1",
    "kind": "Policy",
    "metadata": {"name": "bench"},
    "spec": {
        "match": {"group": "example.com", "kind": "WebApp"},
        "related": {"size": {"group": "example.com", "kind": "Size", "name": "object.spec.size"}},
        "derive": [{"target": {"kind": "ConfigMap"}, "path": "data.memory", "expression": "related.size.spec.memory"}],
    },
}
COLUMNS = (
    "Owners",
    "Converge (s)",
    "CPU (s)",
    "Server CPU (s)",
    "Change all (s)",
    "CPU (s)",
    "Server CPU (s)",
    "Memory (MB)",
)


def size(namespace, number, memory):
    metadata = {"name": f"n{number}", "namespace": namespace}
    return {"apiVersion": API_VERSION, "kind": "Size", "metadata": metadata, "spec": {"memory": memory}}


def owner(namespace, number):
    resources = [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"n{number}-{end}"}} for end in "ab"]
    return {**size(namespace, number, ""), "kind": "WebApp", "spec": {"size": f"n{number}", "resources": resources}}


def apply_all(client, objects):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(client.apply, objects))


def await_all(client, kind, namespace, count, path, value):
    """By a watch, since polling a long list would load the server that is being waited for."""
    listing = client.list(*kind, namespace)
    done = {obj["metadata"]["name"] for obj in listing.items if value_at(obj, path) == value}
    with client.watch(*kind, namespace, resource_version=listing.resource_version, seconds=900) as watch:
        events = iter(watch)
        while len(done) < count:
            obj = next(events).object
            if value_at(obj, path) == value:
                done.add(obj["metadata"]["name"])


def clocks(plane, controller):
    """Wall time, the controller's CPU time, and that of the API server and etcd."""
    server = sum(cpu_seconds(process.pid) for process in plane._group.children.values())
    return time.monotonic(), cpu_seconds(controller.pid), server


def measure(plane, count):
    client, namespace = plane.client, f"owners-{count}"
    client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
    apply_all(client, [obj for n in range(count) for obj in (size(namespace, n, "1Gi"), owner(namespace, n))])
    flags = ["--owner", "WebApp", "--policy", plane.folder / "policy.json", "--kubeconfig", plane.kubeconfig]
    line = [sys.executable, "-m", "fieldlock", "reconcile", *flags, "-n", namespace, "--lease", f"{namespace}/bench"]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:

        def timed(work):
            before = clocks(plane, process)
            work()
            return [end - start for start, end in zip(before, clocks(plane, process), strict=True)]

        def change_all():
            apply_all(client, [size(namespace, number, "2Gi") for number in range(count)])
            await_all(client, ("v1", "ConfigMap"), namespace, 2 * count, ("data", "memory"), "2Gi")

        try:
            # Polling would start the clock late, which flatters a small run and so overstates the growth.
            await_all(client, LEASE, namespace, 1, ("metadata", "name"), "bench")
            first = timed(
                lambda: await_all(client, (API_VERSION, "WebApp"), namespace, count, ("status", "ready"), True)
            )
            second = timed(change_all)
            return (*first, *second, resident_megabytes(process.pid))
        finally:
            process.terminate()


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.controller", description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100, 1000], metavar="OWNERS")
    counts = parser.parse_args().counts
    with ControlPlane(files={"policy.json": json.dumps(POLICY)}) as plane:
        for manifest in read_manifests(str(CRDS)):
            install_crd(plane.client, manifest.value)
        rows = [(count, *measure(plane, count)) for count in counts]
    growth = [f"x{last / first:.1f}" if first else "-" for first, last in zip(rows[0], rows[-1], strict=True)]
    lines = [
        COLUMNS,
        ["---:"] * len(COLUMNS),
        *([row[0], *(f"{cell:.1f}" for cell in row[1:])] for row in rows),
        growth,
    ]
    for cells in lines:
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
