"""The GitHub Action."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fieldlock.cluster.sandbox.tools import tool_path
from tests.cli.plan_runner import EXAMPLE

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
PLAN_STEP = ACTION["runs"]["steps"][-1]
FIELDLOCK = Path(sys.executable).with_name("fieldlock")


@pytest.fixture
def repository(tmp_path):
    """The example's old side is committed, and its new side is in the working tree."""
    folder = tmp_path / "repository"
    shutil.copytree(EXAMPLE / "old", folder)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m old"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    shutil.copytree(EXAMPLE / "new", folder, dirs_exist_ok=True)
    return folder


def run_plan_step(folder, **inputs):
    """As the runner runs it. Gives the process, the job summary and the step's outputs."""
    temporary = folder.parent / "runner"
    (temporary / "fieldlock/bin").mkdir(parents=True, exist_ok=True)
    shutil.copy(FIELDLOCK, temporary / "fieldlock/bin")
    summary, outputs = temporary / "summary", temporary / "outputs"
    summary.write_text("")
    runner = {
        "RUNNER_TEMP": temporary,
        "GITHUB_STEP_SUMMARY": summary,
        "GITHUB_OUTPUT": outputs,
        "GITHUB_WORKSPACE": folder,
    }
    environment = os.environ | dict.fromkeys(PLAN_STEP["env"], "") | {"FAIL_ON": "replace"} | runner | inputs
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", PLAN_STEP["run"]]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return done, summary.read_text(), outputs.read_text()


def test_actionlint_accepts_the_action_its_steps_and_the_documented_workflow(repository):
    workflows = repository / ".github/workflows"
    workflows.mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", repository)
    documented = (ROOT / "docs/ci.md").read_text().split("```yaml\n")[1].split("```")[0]
    (workflows / "documented.yml").write_text(documented.replace("OWNER/fieldlock@REF", "./"))
    # actionlint does not look into a composite action's steps, so they are given as a workflow's.
    trigger = {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    steps = {"on": trigger, "jobs": {"plan": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))

    done = subprocess.run([tool_path("actionlint")], cwd=repository, capture_output=True, text=True)

    assert "uses: ./" in (workflows / "documented.yml").read_text()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_expression_is_spliced_into_a_script():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_action_annotates_summarises_and_fails(repository):
    done, summary, outputs = run_plan_step(repository, BASE="HEAD", APPLIER="flux", ARGS="--diff\n\n  --offline \n")

    assert done.returncode == 1, done.stderr
    assert "::error file=web.yaml,line=25," in done.stdout
    assert "the sync stalls" in summary
    assert "nginx:1.28" in summary
    assert Path(outputs.strip().removeprefix("markdown-file=")).read_text() == summary


def test_the_actions_inputs_stay_text(repository):
    name = "-a $(touch ran) `touch ran`; b"
    shutil.copytree(EXAMPLE / "old", repository.parent / name)

    done, summary, _ = run_plan_step(
        repository, OLD=f"../{name}", NEW=".", FAIL_ON="never", ARGS="--exclude=$(touch ran)"
    )

    assert (done.returncode, "1 to replace" in summary) == (0, True), done.stderr
    assert not (repository / "ran").exists()


@pytest.mark.parametrize("inputs", [{}, {"BASE": "0" * 40}, {"BASE": "HEAD", "OLD": "."}])
def test_the_action_says_when_it_has_nothing_to_compare_with(repository, inputs):
    done, _, _ = run_plan_step(repository, **inputs)
    assert (done.returncode, done.stdout[:18]) == (2, "::error::Give both")
