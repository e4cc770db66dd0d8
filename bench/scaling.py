"""Times `fieldlock plan` on inputs of one shape at two sizes. Ten times the input should cost ten times the time."""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from bench.plan import run
from bench.roots import git, write
from fieldlock.cli.plan import command
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml

GOAL = 15
REPEATS = 3
FLEET = Path(__file__).resolve().parents[1] / "examples" / "cluster-class"
Files = dict[str, list[dict[str, Any]]]


class Case(NamedTuple):
    size: int
    sides: Callable[[int], tuple[Files, Files]]
    """The repository, and the files that the change writes."""
    expected: str
    """What the plan must say for the run to count."""
    arguments: tuple[str, ...] = ()
    goal: int = GOAL


def resource(api_version: str, kind: str, name: str, **body: Any) -> dict[str, Any]:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, **body}


def config_map(name: str, text: str) -> dict[str, Any]:
    return resource("v1", "ConfigMap", name, data={"text": text})


def text_diff(lines: Callable[[int, int], str]) -> Case:
    """`lines` gives a line from its number and its side."""

    def side(size: int, which: int) -> Files:
        return {"text.yaml": [config_map("text", "\n".join(lines(number, which) for number in range(size)))]}

    return Case(10_000, lambda size: (side(size, 0), side(size, 1)), "more lines", ("--diff",))


def chart_bump(size: int) -> tuple[Files, Files]:
    """Each object gets the chart's new label and a change of its own, and a tenth as many are new."""

    def side(version: int, count: int) -> Files:
        objects = [config_map(f"map-{number}", f"{number} of {version}") for number in range(count)]
        for each in objects:
            each["metadata"]["labels"] = {"helm.sh/chart": f"shop-{version}.0.0"}
        return {"chart.yaml": objects}

    return side(1, size), side(2, size + size // 10)


def flux_kustomizations(size: int) -> tuple[Files, Files]:
    """Each has a source of its own, which is installed by hand and so has to be searched for."""
    files: Files = {"clusters/prod/teams.yaml": []}
    for name in (f"team-{number}" for number in range(size)):
        spec = {"path": f"./teams/{name}", "prune": True, "sourceRef": {"kind": "GitRepository", "name": name}}
        files["clusters/prod/teams.yaml"].append(
            resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec=spec)
        )
        source = resource("source.toolkit.fluxcd.io/v1", "GitRepository", name, spec={"url": "https://example.com/a"})
        files |= {f"teams/{name}/config.yaml": [config_map(name, "old")], f"sources/{name}.yaml": [source]}
    return files, {"teams/team-0/config.yaml": [config_map("team-0", "new")]}


def applications(size: int) -> tuple[Files, Files]:
    names = [f"team-{number}" for number in range(size)]
    old, new = ({f"teams/{name}/config.yaml": [config_map(name, text)] for name in names} for text in ("old", "new"))
    for name in names:
        spec = {"source": {"repoURL": "https://example.com/a", "path": f"teams/{name}"}}
        old[f"apps/{name}/app.yaml"] = [resource("argoproj.io/v1alpha1", "Application", name, spec=spec)]
    return old, new


def outside_enum(rules: Files, holder: Callable[[list[str]], dict[str, Any]], *arguments: str) -> Case:
    """The values are wrong on both sides. Only the last one changes, which is the hardest for comparing the lists."""

    def sides(size: int) -> tuple[Files, Files]:
        old, new = ([holder([*(f"fist{number}" for number in range(size)), last])] for last in ("slaw", "slew"))
        return {**rules, "values.yaml": old}, {"values.yaml": new}

    return Case(10_000, sides, "must be one of", arguments)


def widget(values: list[str]) -> dict[str, Any]:
    return resource("example.com/v1", "Widget", "widget", spec={"modes": values})


def service(values: list[str]) -> dict[str, Any]:
    ports = [{"name": f"p{number}", "port": number + 1, "protocol": value} for number, value in enumerate(values)]
    return resource("v1", "Service", "web", spec={"ports": ports})


def copied_secrets(size: int) -> tuple[Files, Files]:
    """The values all start alike, and one text holds them all."""
    values = [f"Passw0rd-{number:08}" for number in range(size)]
    secrets = [resource("v1", "Secret", f"s{number}", stringData={"key": each}) for number, each in enumerate(values)]
    old, new = ({"all.yaml": [*secrets, config_map("text", text)]} for text in ("none", "\n".join(values)))
    return old, new


def class_change(size: int) -> tuple[Files, Files]:
    """The example's change to a patch, which every Cluster's node pool refuses."""

    def objects(name: str) -> list[dict[str, Any]]:
        return [document.value for document in read_documents((FLEET / name).read_bytes(), name)]

    spec = objects("old/clusters.yaml")[0]["spec"]
    files = {"class.yaml": objects("old/class.yaml")}
    for name in (f"cluster-{number}" for number in range(size)):
        cluster = resource("cluster.x-k8s.io/v1beta2", "Cluster", name, spec=spec)
        files[f"clusters/{name}.yaml"] = [cluster | {"metadata": {"name": name, "namespace": "fleet"}}]
    return files, {"class.yaml": objects("new/class.yaml")}


def drawn(number: int, side: int) -> str:
    return f"line {random.Random(2 * number + side).randrange(200)}"


MODES = ["fast", "slow"]
SCHEMA = {"type": "object", "properties": {"modes": {"type": "array", "items": {"type": "string", "enum": MODES}}}}
VERSION = {"name": "v1", "served": True, "storage": True}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{**VERSION, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": SCHEMA}}}}],
    },
}
POLICY = {
    "apiVersion": "fieldlock.dev/v1alpha1",
    "kind": "Policy",
    "metadata": {"name": "widget"},
    "spec": {"match": {"group": "example.com", "kind": "Widget"}, "fields": [{"path": "spec.modes[*]", "enum": MODES}]},
}
CASES = {
    "lines of a text, all changed": text_diff(lambda number, side: f"line {number} of {side}"),
    "lines, every other one changed": text_diff(lambda number, side: f"line {number} of {side * (number % 2)}"),
    "lines, drawn from 200": text_diff(drawn),
    "lines, most of them alike": text_diff(lambda number, side: "}" if number % 10 else f"{number} of {side}"),
    "objects of a chart bump, as Markdown": Case(5_000, chart_bump, "Repeated", ("--diff", "--output=markdown")),
    "Flux Kustomizations": Case(1_000, flux_kustomizations, "1 to update"),
    "Argo CD Applications, all changed": Case(1_000, applications, "to update"),
    "values outside a CRD's enum": outside_enum({"crd.yaml": [CRD]}, widget),
    "values outside a policy's enum": outside_enum({"policy.yaml": [POLICY]}, widget, "--policy=policy.yaml"),
    "values outside a built-in enum": outside_enum({}, service),
    "Secrets copied into a text": Case(10_000, copied_secrets, "(sensitive)", ("--diff",)),
    "Clusters whose class changed": Case(500, class_change, "more Clusters", goal=12),
}


def plan_here(case: Case, size: int) -> tuple[float, str]:
    """The CPU time of this process alone, and the plan."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()) as output:
        old, new = (
            {name: "---\n".join(map(to_yaml, objects)) for name, objects in side.items()} for side in case.sides(size)
        )
        write(Path(folder), old)
        for arguments in (["init"], ["add", "."], ["commit", "--message=old"]):
            git(Path(folder), *arguments)
        write(Path(folder), new)
        start = time.process_time()
        with suppress(SystemExit):
            command(["--git=HEAD", *case.arguments])
        return time.process_time() - start, output.getvalue()


def measure(name: str, size: int) -> float:
    """In a process of its own, so that no run gains from another's caches."""
    path = os.pathsep.join([str(tool_path("kustomize").parent), os.environ["PATH"]])
    command = [sys.executable, "-m", "bench.scaling", "--once", json.dumps([name, size])]
    _, seconds = run(command, Path(), PATH=path, FIELDLOCK_NO_BUILD_CACHE="1")
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scaling", description=__doc__)
    parser.add_argument("--once", type=json.loads, help=argparse.SUPPRESS)
    parser.add_argument("word", nargs="?", default="", help="run only the inputs whose name has this in it")
    arguments = parser.parse_args()
    if once := arguments.once:
        case = CASES[once[0]]
        plan_here(case, 3)  # Loads the modules, whose fixed cost would flatter the ratio.
        seconds, plan = plan_here(case, once[1])
        if case.expected not in plan:
            raise SystemExit(f"the plan for {once[0]} does not say {case.expected!r}")
        print(seconds)
        return
    print("| Input | A tenth of it | All of it | Ratio | Goal |\n|---|---|---|---|---|")
    for name, case in ((name, case) for name, case in CASES.items() if arguments.word in name):
        runs = [[measure(name, size) for size in (case.size // 10, case.size)] for _ in range(REPEATS)]
        small, large = map(min, zip(*runs, strict=True))
        print(
            f"| {case.size:,} {name} | {small:.3f} s | {large:.2f} s | {large / small:.1f} | at most {case.goal} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
