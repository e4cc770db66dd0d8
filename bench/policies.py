"""Times the commands that read policies, at two sizes. Ten times the policies should cost ten times the time."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

from click.testing import CliRunner

from bench.plan import run
from bench.roots import write
from fieldlock.cli.main import fieldlock
from fieldlock.documents.write import to_yaml
from fieldlock.webhook import serve
from fieldlock.webhook.app import WebhookApp

GOAL = 15
REPEATS = 3
PACKS = ("aks", "aso", "cluster-api", "target-group-binding")


class Case(NamedTuple):
    size: int
    run: Callable[[], str]
    expected: str
    """What the output must hold for the run to count. `{last}` is the number of the last policy."""


def policy(name: str, **spec: Any) -> dict[str, Any]:
    return {"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": {"name": name}, "spec": spec}


def files(size: int) -> dict[str, list[dict[str, Any]]]:
    """Each policy has a kind and CEL of its own, and an object that breaks it. Every tenth is overridden."""
    policies = [
        policy(
            f"p{number}",
            match={"group": f"g{number // 10}.example.com", "kind": f"Kind{number}"},
            fields=[{"path": "spec.size"}],
            checks=[{"path": "spec.size", "expression": f"object.spec.size < {number + 9}"}],
        )
        for number in range(size)
    ]
    overrides = [{"policy": f"p{number}", "onChange": "replace"} for number in range(0, size, 10)]
    # The packs' fixed cost would flatter the ratio.
    overrides += [{"pack": pack, "enabled": False} for pack in PACKS]
    old, new = (
        [
            {"apiVersion": f"{match['group']}/v1", "kind": match["kind"], "metadata": {"name": "a"}, "spec": spec}
            for match in (each["spec"]["match"] for each in policies)
        ]
        for spec in ({"size": 1}, {"size": 2})
    )
    return {"policies.yaml": [*policies, policy("site", overrides=overrides)], "old.yaml": old, "new.yaml": new}


def command(*arguments: str) -> Callable[[], str]:
    return lambda: CliRunner().invoke(fieldlock, [*arguments, "--policy=policies.yaml"], catch_exceptions=False).output


def start_webhook() -> str:
    """All that `serve` does with its policies before it listens."""
    policies = serve._enforced(("policies.yaml",), ())
    WebhookApp(policies)
    return policies.policies[-1].name


CASES = {
    "`manifests`": Case(3_000, command("manifests", "--image=fieldlock"), "/Kind{last}"),
    "`export vap`": Case(1_000, command("export", "vap"), "name: fieldlock.kind{last}."),
    "`plan`, with an object for each": Case(3_000, command("plan", "old.yaml", "new.yaml", "-o", "json"), "p{last}/"),
    "`explain KIND`": Case(3_000, command("explain", "Kind0"), "p0/spec.size"),
    "the webhook's start": Case(3_000, start_webhook, "p{last}"),
}


def run_here(case: Case, size: int) -> float:
    """The CPU time of this process alone."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write(Path(folder), {name: "---\n".join(map(to_yaml, objects)) for name, objects in files(size).items()})
        start = time.process_time()
        output = case.run()
        seconds = time.process_time() - start
    if (expected := case.expected.format(last=size - 1)) not in output:
        raise SystemExit(f"the output does not say {expected!r}")
    return seconds


def measure(name: str, size: int) -> float:
    """In a process of its own, so that no run gains from another's caches."""
    _, seconds = run([sys.executable, "-m", "bench.policies", "--once", json.dumps([name, size])], Path())
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.policies", description=__doc__)
    parser.add_argument("--once", type=json.loads, help=argparse.SUPPRESS)
    if once := parser.parse_args().once:
        run_here(CASES[once[0]], 3)  # Loads the modules, whose fixed cost would flatter the ratio too.
        print(run_here(CASES[once[0]], once[1]))
        return
    print("| Command | Policies | A tenth of them | All of them | Ratio | Goal |\n|---|---|---|---|---|---|")
    for name, case in CASES.items():
        runs = [[measure(name, size) for size in (case.size // 10, case.size)] for _ in range(REPEATS)]
        small, large = map(min, zip(*runs, strict=True))
        times = f"{small:.2f} s | {large:.2f} s | {large / small:.1f}"
        print(f"| {name} | {case.size:,} | {times} | at most {GOAL} |", flush=True)


if __name__ == "__main__":
    main()
