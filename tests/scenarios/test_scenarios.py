"""Small repositories, each in one text file, with the plan that is right for it. They are model-labelled.

A file has some prose, a line `expect: {JSON}`, and then files under lines such as `-- old/claim.yaml --`. Those in
`both/` and `old/` are committed on main, and those in `both/` and `new/` are in the working tree. Those in
`outside/` are in another folder, which an argument names as `$OUTSIDE`.

    args     what follows `plan`; by default `--git main --offline`
    exit     the exit status, or a list of the right ones
    objects  by `Kind/name`: the action, `a|b` for either, `absent` if it is not listed or unchanged; or a map of
             action, result, checked, blocks, loses, warns and path (the start of some finding's path)
    gaps     whether something is named as not checked
    says     texts that the output holds, in any letter case; `never` is the opposite
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from tests.gitops.repo import write_files

HERE = Path(__file__).parent
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]


def write(files, repo, *sides):
    for side in sides:
        prefix = f"{side}/"
        write_files(repo, {name.removeprefix(prefix): text for name, text in files.items() if name.startswith(prefix)})


def make_repository(files, repo):
    repo.mkdir()
    write(files, repo, "both", "old")
    steps = ["init -qb main", "remote add origin https://git.example.com/team/fleet.git", "add -A"]
    for step in (*steps, "commit -qm old --allow-empty"):
        subprocess.run([*GIT, *step.split()], cwd=repo, check=True)
    for entry in set(repo.iterdir()) - {repo / ".git"}:
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    write(files, repo, "both", "new")


def fits(change, wanted):
    facts = {
        **change,
        "result": (change["outcome"] or {}).get("result"),
        "loses": bool(change["loses"]),
        "warns": any(finding["severity"] == "warning" for finding in change["findings"]),
    }
    return all(
        any(finding["path"].startswith(value) for finding in change["findings"])
        if key == "path"
        else facts[key] in (value.split("|") if isinstance(value, str) else [value])
        for key, value in wanted.items()
    )


@pytest.mark.parametrize("file", sorted(HERE.glob("*/*.txt")), ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_the_plan_is_right(file, tmp_path, monkeypatch):
    head, *parts = re.split(r"^-- (\S+) --\n", file.read_text(), flags=re.MULTILINE)
    expect = json.loads(head.partition("\nexpect: ")[2].partition("\n")[0])
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for tool in ("helm", "kustomize"):
        monkeypatch.setenv("PATH", str(tool_path(tool).parent), prepend=os.pathsep)
    files, repo, outside = dict(zip(parts[::2], parts[1::2], strict=True)), tmp_path / "repo", tmp_path / "outside"
    make_repository(files, repo)
    write(files, outside, "outside")

    arguments = [each.replace("$OUTSIDE", str(outside)) for each in expect.get("args", ["--git", "main", "--offline"])]
    command = [sys.executable, "-m", "fieldlock", "plan", *arguments, "-o", "json"]
    done = subprocess.run(command, cwd=repo, capture_output=True, text=True)

    statuses, said = expect.get("exit", [0, 1]), (done.stdout + done.stderr).lower()
    assert done.returncode in (statuses if isinstance(statuses, list) else [statuses]), said
    assert [text for text in expect.get("says", []) if text.lower() not in said] == []
    assert [text for text in expect.get("never", []) if text.lower() in said] == []
    plan = json.loads(done.stdout)
    assert expect.get("gaps") in (None, bool(plan["gaps"])), plan["gaps"]
    for name, wanted in expect.get("objects", {}).items():
        changes = [change for change in plan["changes"] if f"{change['kind']}/{change['name']}" == name]
        if wanted == "absent":
            assert {change["action"] for change in changes} <= {"unchanged"}
        else:
            assert any(fits(c, {"action": wanted} if isinstance(wanted, str) else wanted) for c in changes), changes
