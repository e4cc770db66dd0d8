"""Times `fieldlock plan` beside its peers, and prints each ratio with its goal, if it has one."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import fieldlock
from bench.fleet import AKS, APPLICATION, namespace_of, write_fleet

FIELDLOCK = Path(sys.executable).with_name("fieldlock")
# Each document is dropped as soon as it is loaded, and start-up is not counted. Both favour PyYAML.
LOAD_WITH_PYYAML = """
import time, yaml
wall, cpu = time.perf_counter(), time.process_time()
for name in ("old.yaml", "new.yaml"):
    with open(name, "rb") as file:
        for document in yaml.load_all(file, Loader=yaml.CSafeLoader):
            pass
print(time.perf_counter() - wall, time.process_time() - cpu)
"""
FLEETS = {"built-in": APPLICATION, "AKS": AKS}


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = 0


def run(command: list[object], folder: Path, statuses: tuple[int, ...] = (0,), **environment: str) -> tuple[Cost, str]:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=output, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            raise SystemExit(f"{command[0]} ended with status {process.returncode}")
        output.seek(0)
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return Cost(wall, usage.ru_utime + usage.ru_stime, kilobytes / 1024), output.read()


def plan(folder: Path, expected: Counter[str]) -> Cost:
    """The whole command, as CI would run it. A run that gives a wrong answer does not count."""
    cost, output = run([FIELDLOCK, "plan", "old.yaml", "new.yaml", "-o", "json", "--applier", "flux"], folder, (0, 1))
    summary = json.loads(output[output.rindex('"summary":') + len('"summary":') :].rstrip()[:-1])
    found = +Counter(unchanged=summary["unchanged"], update=summary["update"], refused=summary["blocking"])
    if found != expected or summary["unchecked"]:
        raise SystemExit(f"the plan is wrong: expected {dict(expected)}, got {summary}")
    return cost


def best(costs: list[Cost]) -> Cost:
    """Other work on the machine only ever adds time."""
    return Cost(*map(min, zip(*costs, strict=True)))


def compare(case: str, ours: Cost, peer: str, theirs: Cost, goal: float | None = None) -> None:
    wall, cpu = ours.wall / theirs.wall, ours.cpu / theirs.cpu
    result = "" if goal is None else f", goal at most {goal}: {'met' if wall <= goal else 'MISSED'}"
    print(
        f"{case}: plan {ours.wall:.3f} s (CPU {ours.cpu:.3f}), {peer} {theirs.wall:.3f} s (CPU {theirs.cpu:.3f}); "
        f"ratio {wall:.3g} (CPU {cpu:.3g}){result}",
        flush=True,
    )


def start_up(root: Path, runs: int) -> None:
    for name, kinds in FLEETS.items():
        expected = write_fleet(root, kinds, 1)
        pairs = [(plan(root, expected), run([sys.executable, "-c", "pass"], root)[0]) for _ in range(runs * 7)]
        ours, bare = map(best, map(list, zip(*pairs, strict=True)))
        compare(f"1 {name} object", ours, "python -c pass", bare)


def pyyaml(root: Path, runs: int) -> None:
    for name, kinds in FLEETS.items():
        expected = write_fleet(root, kinds, 10_000)
        ours, theirs = [], []
        for _ in range(runs):
            ours.append(plan(root, expected))
            theirs.append(Cost(*map(float, run([sys.executable, "-c", LOAD_WITH_PYYAML], root)[1].split())))
        compare(f"10,000 {name} objects", best(ours), "CSafeLoader", best(theirs), 0.75)


def kubectl(root: Path, runs: int) -> None:
    """`kubectl diff` stops at the first refusal, so here no locked field changes. The server's CPU is not counted."""
    from fieldlock.cluster.sandbox.control_plane import ControlPlane
    from fieldlock.cluster.sandbox.tools import tool_path

    count = 1000
    expected = write_fleet(root, APPLICATION, count, locked=False)
    ours, theirs = [], []
    with ControlPlane() as plane:
        for name in {namespace_of(application) for application in range(count // len(APPLICATION))}:
            plane.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        access = {"KUBECONFIG": str(plane.kubeconfig), "KUBECACHEDIR": str(root / "cache")}
        run([tool_path("kubectl"), "apply", "--server-side", "-f", "old.yaml"], root, **access)
        for _ in range(runs):
            ours.append(plan(root, expected))
            cost, output = run([tool_path("kubectl"), "diff", "--server-side", "-f", "new.yaml"], root, (1,), **access)
            if (changed := output.count("\n+++ ")) != expected["update"]:
                raise SystemExit(f"kubectl found {changed} changes, and there are {expected['update']}")
            theirs.append(cost)
    compare("1,000 built-in objects", best(ours), "kubectl diff --server-side", best(theirs), 1 / 20)


def growth(root: Path, runs: int) -> None:
    for count in (10_000, 30_000, 100_000):
        cost = plan(root, write_fleet(root, APPLICATION, count))
        size = (root / "new.yaml").stat().st_size / 2**20
        print(
            f"{count:,} objects, {size:.0f} MB a side: {cost.wall:.1f} s (CPU {cost.cpu:.1f}), "
            f"{cost.megabytes:.0f} MB; for each object {cost.cpu / count * 1e6:.0f} µs of CPU "
            f"and {cost.megabytes / count * 1024:.1f} KB",
            flush=True,
        )


CASES = {"start-up": start_up, "pyyaml": pyyaml, "kubectl": kubectl, "growth": growth}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.plan", description=__doc__)
    parser.add_argument("--only", choices=CASES, action="append", help="run this case alone; repeatable")
    parser.add_argument("--runs", type=int, default=3, help="how many runs to take the best of (default: 3)")
    arguments = parser.parse_args()
    # As pip leaves an installed package. An editable one under PYTHONDONTWRITEBYTECODE is compiled on every run.
    compileall.compile_dir(Path(fieldlock.__file__).parent, quiet=1)
    for name in arguments.only or CASES:
        with tempfile.TemporaryDirectory() as folder:
            CASES[name](Path(folder), max(arguments.runs, 1))


if __name__ == "__main__":
    main()
