"""Times `fieldlock plan --git` beside `flux-local diff ks`, on a one-file change among 100 Flux Kustomizations."""

import argparse
import compileall
import hashlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import fieldlock
from bench.plan import FIELDLOCK, Cost, run
from bench.roots import base, flux_kustomization, git, overlay, write
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.inputs.tools import cache_folder

GOAL = 25
# Made from the line `flux-local==8.4.0` as `make lock` makes ours, but with `--python-version 3.13`.
LOCK = Path(__file__).with_suffix(".lock")


def flux_local() -> Path:
    """Installs it on first use, in an environment of its own, since it needs Python 3.13."""
    folder = Path(cache_folder("tools"), f"flux-local-{hashlib.sha256(LOCK.read_bytes()).hexdigest()[:12]}").absolute()
    if not (complete := folder / "complete").exists():
        subprocess.run([tool_path("python", "3.13"), "-m", "venv", "--clear", folder], check=True)
        options = ["--quiet", "--disable-pip-version-check", "--require-hashes"]
        subprocess.run([folder / "bin/pip", "install", *options, "-r", LOCK], check=True)
        complete.touch()
    return folder / "bin/flux-local"


def time_plan(root: Path, path: str) -> Cost:
    with tempfile.TemporaryDirectory() as empty_cache:
        command = [FIELDLOCK, "plan", "--git=HEAD", "--diff", "--output=json"]
        cost, output = run(command, root, PATH=path, FIELDLOCK_CACHE_DIR=empty_cache)
    plan = json.loads(output)
    changes = (each for each in plan["changes"] if each["action"] != "unchanged")
    found = [(each["kind"], each["namespace"], each["name"], each["diff"]) for each in changes]
    diff = [{"path": "spec.replicas", "old": 1, "new": 2}]
    if plan["status"] != "passed" or found != [("Deployment", "team-0", "service-0", diff)]:
        raise SystemExit(f"the plan is wrong: it is {plan['status']}, with {found}")
    return cost


def time_flux_local(root: Path, path: str) -> Cost:
    command = [flux_local(), "diff", "ks", "--all-namespaces", "--path=clusters/prod"]
    cost, output = run(command, root, PATH=path, PYTHONWARNINGS="ignore")
    lines = re.findall(r"(?m)^[-+] .*", output)
    if lines != ["-  replicas: 1", "+  replicas: 2"] or "Deployment: team-0/service-0" not in output:
        raise SystemExit(f"flux-local's diff is wrong:\n{output}")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.flux_local", description=__doc__)
    parser.add_argument("--kustomizations", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3, help="of each, in turn; the fastest counts")
    options = parser.parse_args()
    names = [f"team-{number}" for number in range(options.kustomizations)]
    tools = (str(tool_path(name).parent) for name in ("kustomize", "flux"))
    path = os.pathsep.join([*tools, os.environ["PATH"]])
    # pip has done the same for flux-local.
    compileall.compile_dir(Path(fieldlock.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write(root, {"base/kustomization.yaml": "resources: [all.yaml]\n", "base/all.yaml": base("web:1")})
        write(root, {f"overlays/{name}/kustomization.yaml": overlay(name, 1) for name in names})
        write(root, {"clusters/prod/teams.yaml": "---\n".join(map(flux_kustomization, names))})
        for arguments in (["init"], ["add", "."], ["commit", "--message=fleet"]):
            git(root, *arguments)
        write(root, {"overlays/team-0/kustomization.yaml": overlay("team-0", 2)})
        runs = [(time_plan(root, path), time_flux_local(root, path)) for _ in range(options.runs)]
    ours, theirs = map(min, zip(*runs, strict=True))
    print("| Repository | fieldlock | flux-local | Times faster | By CPU time | Goal |")
    print("|---|---|---|---|---|---|")
    times = " | ".join(f"{each.wall:.2f} s ({each.cpu:.2f} s of CPU)" for each in (ours, theirs))
    ratios = f"{theirs.wall / ours.wall:.1f} | {theirs.cpu / ours.cpu:.1f}"
    print(f"| {len(names)} Flux Kustomizations | {times} | {ratios} | at least {GOAL} |")


if __name__ == "__main__":
    main()
