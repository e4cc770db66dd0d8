"""The GitHub Action."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.report.markdown import MOST_BYTES
from tests.cli.comments_api import comments_api
from tests.cli.plan_runner import EXAMPLE

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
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


@pytest.fixture
def github():
    with comments_api() as api:
        yield api


def new_job(folder):
    """The runner's variables. Its temporary folder starts empty, but for what the install step leaves there."""
    temporary = Path(tempfile.mkdtemp(dir=folder.parent))
    (temporary / "fieldlock/bin").mkdir(parents=True)
    shutil.copy(FIELDLOCK, temporary / "fieldlock/bin")
    (temporary / "fieldlock/bin/python").symlink_to(sys.executable)
    return {
        "RUNNER_TEMP": str(temporary),
        "GITHUB_STEP_SUMMARY": str(temporary / "summary"),
        "GITHUB_OUTPUT": str(temporary / "outputs"),
        "GITHUB_WORKSPACE": str(folder),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_WORKFLOW": "fieldlock",
        "GITHUB_JOB": "plan",
        "GITHUB_SERVER_URL": "https://github.example.com",
        "GITHUB_REPOSITORY": "acme/fleet",
        "GITHUB_RUN_ID": "5",
        "no_proxy": "127.0.0.1",
    }


def run_step(name, job, **inputs):
    """As the runner runs it. Gives the process, the job summary and the step's outputs."""
    summary, outputs = Path(job["GITHUB_STEP_SUMMARY"]), Path(job["GITHUB_OUTPUT"])
    summary.write_text("")
    outputs.write_text("")
    # The suite's own FIELDLOCK_NO_BUILD_CACHE stands for the Action's default.
    unset = dict.fromkeys(STEPS[name]["env"].keys() - {"FIELDLOCK_NO_BUILD_CACHE"}, "")
    environment = os.environ | unset | job | inputs
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    done = subprocess.run(command, cwd=job["GITHUB_WORKSPACE"], env=environment, capture_output=True, text=True)
    return done, summary.read_text(), dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def run_plan_step(folder, **inputs):
    return run_step("plan", new_job(folder), **{"FAIL_ON": "replace"} | inputs)


def comment(github, job, report, **inputs):
    """Gives what the step printed."""
    file = Path(job["RUNNER_TEMP"], "report")
    file.write_text(report)
    given = {"GITHUB_API_URL": github.url, "TOKEN": "workflow", "NUMBER": "7", "MATRIX": "null", "REPORT": str(file)}
    done, _, _ = run_step("comment", job, **given | inputs)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_actionlint_accepts_the_action_its_steps_and_the_documented_workflow(repository):
    workflows = repository / ".github/workflows"
    workflows.mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", repository)
    documented = (ROOT / "docs/guides/pull-requests.md").read_text().split("```yaml\n")[1].split("```")[0]
    (workflows / "documented.yml").write_text(documented.replace("OWNER/fieldlock@REF", "./"))
    # actionlint does not look into a composite action's steps, so they are given as a workflow's.
    trigger = {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    job = {"runs-on": "ubuntu-latest", "strategy": {"matrix": {"any": [1]}}, "steps": ACTION["runs"]["steps"]}
    steps = {"on": trigger, "jobs": {"plan": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))

    done = subprocess.run([tool_path("actionlint")], cwd=repository, capture_output=True, text=True)

    assert "uses: ./" in (workflows / "documented.yml").read_text()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_expression_is_spliced_into_a_script():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_action_annotates_summarises_and_fails(repository):
    done, summary, outputs = run_plan_step(
        repository, BASE="HEAD", HTML="true", APPLIER="flux", ARGS="--diff\n\n  --offline \n"
    )

    assert done.returncode == 1, done.stderr
    assert "::error file=web.yaml,line=25," in done.stdout
    assert "the sync stalls" in summary
    assert "nginx:1.28" in summary
    assert (Path(outputs["markdown-file"]).read_text(), outputs["status"]) == (summary, "blocked")
    assert Path(outputs["html-file"]).read_text().lower().startswith("<!doctype html>")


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


def test_one_comment_follows_the_pushes(repository, github):
    blocked = run_plan_step(repository, BASE="HEAD")[1]
    nothing = run_plan_step(repository, OLD=".", NEW=".")[1]

    comment(github, new_job(repository), nothing)
    assert github.comments == []
    for _ in range(150):
        github.add("alice", "Looks good.")
    comment(github, new_job(repository), blocked, PAGE_URL="https://github.example.com/page", COMMIT="c0ffee")
    assert github.bodies("workflow")[0].startswith(blocked)
    assert "c0ffee · [full report](https://github.example.com/page)" in github.bodies("workflow")[0]
    for report, shown in ((nothing, "No changes"), ("", "No plan could be made")):
        comment(github, new_job(repository), report)
        assert [shown in body for body in github.bodies("workflow")] == [True]


def test_each_job_of_a_matrix_and_each_use_in_a_job_has_its_own_comment(repository, github):
    for push in ("first", "second"):
        for cluster in ("east", "west"):
            job = new_job(repository)
            for use in ("apps", "infrastructure"):
                comment(github, job, f"{push} {cluster} {use}", MATRIX=f'{{"cluster": "{cluster}"}}')
    assert [body.split(" · ")[0] for body in github.bodies("workflow")] == [
        f"second {cluster} {use}\n`{cluster}`" for cluster in ("east", "west") for use in ("apps", "infrastructure")
    ]


@pytest.mark.parametrize("token", ["workflow", "bob"])
def test_a_copy_in_the_comment_of_someone_else_is_left_alone(repository, github, token):
    comment(github, new_job(repository), "first", TOKEN=token)
    copy = github.comments.pop()["body"]
    github.add("alice", copy)
    for report in ("second", "third"):
        comment(github, new_job(repository), report, TOKEN=token)
    assert (github.bodies("alice"), [body[:5] for body in github.bodies(token)]) == ([copy], ["third"])


@pytest.mark.parametrize(("token", "said"), [("read-only", "::notice::"), ("outage", "::warning::")])
def test_a_comment_that_cannot_be_posted_does_not_fail_the_job(repository, github, token, said):
    assert comment(github, new_job(repository), "report", TOKEN=token).startswith(said)
    assert github.comments == []


def test_the_largest_report_still_fits_a_comment(repository, github):
    page = f"https://github.example.com/{'r' * 140}/actions/runs/12345678901/artifacts/1234567890"
    comment(github, new_job(repository), "x" * MOST_BYTES, NAME="é" * 500, PAGE_URL=page, COMMIT="c" * 40)
    assert len(github.comments) == 1


def test_the_caches_key_changes_with_the_charts_that_it_holds(repository):
    charts, job = repository.parent / "charts", new_job(repository)

    def digest():
        return run_step("charts", job, CHARTS=str(charts))[2].get("digest")

    assert digest() is None
    charts.mkdir()
    (charts / "a.tgz").touch()
    first = digest()
    assert digest() == first
    (charts / "b.tgz").touch()
    assert digest() != first
