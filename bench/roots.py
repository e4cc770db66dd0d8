"""Times `fieldlock plan --git` on a repository of many roots: a one-file change beside a change to them all."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from bench.plan import FIELDLOCK, Cost, run
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.documents.write import to_yaml

GOAL = 0.2
SERVICES = 5


def service(name: str, image: str) -> str:
    labels = {"app": name}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": name, "image": image}]}}
    specs = {
        ("apps/v1", "Deployment"): {"selector": {"matchLabels": labels}, "template": pod},
        ("v1", "Service"): {"selector": labels, "ports": [{"port": 80}]},
    }
    return "---\n".join(
        to_yaml({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
        for (version, kind), spec in specs.items()
    )


def base(image: str) -> str:
    return "---\n".join(service(f"service-{number}", image) for number in range(SERVICES))


def overlay(name: str, replicas: int) -> str:
    scale = [{"name": "service-0", "count": replicas}]
    return to_yaml({"namespace": name, "resources": ["../../base"], "replicas": scale})


def flux_kustomization(name: str) -> str:
    spec = {"path": f"./overlays/{name}", "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    header = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}
    return to_yaml({**header, "metadata": {"name": name, "namespace": "flux-system"}, "spec": spec})


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def git(root: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def plan_change(root: Path, files: dict[str, str], updates: int, repeats: int) -> Cost:
    write(root, files)
    path = os.pathsep.join([str(tool_path("kustomize").parent), os.environ["PATH"]])
    command = [FIELDLOCK, "plan", "--git=HEAD", "--output=json"]
    runs = [run(command, root, PATH=path, FIELDLOCK_NO_BUILD_CACHE="1") for _ in range(repeats)]
    found = sum(change["action"] == "update" for change in json.loads(runs[0][1])["changes"])
    if found != updates:
        raise SystemExit(f"the plan has {found} updates, not {updates}")
    git(root, "restore", ".")
    return min(cost for cost, _ in runs)


def measure(roots: int, *, with_flux: bool) -> tuple[Cost, Cost]:
    names = [f"team-{number}" for number in range(roots)]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write(root, {"base/kustomization.yaml": "resources: [all.yaml]\n", "base/all.yaml": base("web:1")})
        write(root, {f"overlays/{name}/kustomization.yaml": overlay(name, 1) for name in names})
        if with_flux:
            write(root, {"clusters/prod/teams.yaml": "---\n".join(map(flux_kustomization, names))})
        for arguments in (["init"], ["add", "."], ["commit", "--message=fleet"]):
            git(root, *arguments)
        one = plan_change(root, {f"overlays/{names[0]}/kustomization.yaml": overlay(names[0], 2)}, 1, 3)
        return one, plan_change(root, {"base/all.yaml": base("web:2")}, roots * SERVICES, 1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.roots", description=__doc__)
    parser.add_argument("--roots", type=int, default=100)
    roots = parser.parse_args().roots
    print("| Repository | One root changed | All changed | Ratio | Ratio of CPU time | Goal |")
    print("|---|---|---|---|---|---|")
    for label, with_flux in (("overlays", False), ("Flux Kustomizations", True)):
        one, every = measure(roots, with_flux=with_flux)
        ratios = f"{one.wall / every.wall:.3f} | {one.cpu / every.cpu:.3f}"
        print(f"| {roots} {label} | {one.wall:.2f} s | {every.wall:.2f} s | {ratios} | at most {GOAL} |", flush=True)


if __name__ == "__main__":
    main()
