"""`plan -o html` and `--html-file`. What the page does in a browser is tested in tests/browser."""

import base64
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.plan_runner import EXAMPLE, plan
from tests.plan.samples import claim, config_map, deployment, thing

OLD, NEW = [claim(), deployment()], [deployment(image="app:2"), config_map(greeting="gr\u00fc\u00df dich")]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_page_has_the_diffs_unasked_and_keeps_the_exit_status():
    result = plan(OLD, NEW, "-o", "html", "--html-file", "plan.html")

    assert result.exit_code == 1
    assert "+ image: app:2" in result.stdout
    assert result.stdout.isascii()
    assert result.stdout == Path("plan.html").read_text() == plan(OLD, NEW, "-o", "html", "--diff").stdout


@pytest.mark.parametrize("output", ["text", "json", "markdown", "github"])
@pytest.mark.parametrize("flags", [[], ["--diff"]])
def test_the_file_changes_no_other_report(output, flags):
    alone = plan(OLD, NEW, "-o", output, *flags, "--markdown-file", "alone.md")
    beside = plan(OLD, NEW, "-o", output, *flags, "--markdown-file", "beside.md", "--html-file", "plan.html")

    assert beside.stdout == alone.stdout
    assert Path("beside.md").read_text() == Path("alone.md").read_text()
    assert "+ image: app:2" in Path("plan.html").read_text()


def test_no_secret_is_in_the_file():
    password = "correct-horse-battery"
    new = [thing("v1", "Secret", stringData={"password": password}), config_map(copy=password)]

    page = plan([config_map(copy="none")], new, "-o", "html").stdout

    assert "(sensitive)" in page
    assert password not in page
    assert base64.b64encode(password.encode()).decode() not in page


def test_a_ci_runner_finds_no_command_in_it():
    page = plan([], [config_map(a="##[error]x\n::error::x")], "-o", "html").stdout

    assert "error" in page
    assert "##[" not in page
    assert [line for line in page.splitlines() if line.lstrip().startswith("::")] == []


def test_another_report_does_not_import_it():
    command = [sys.executable, "-X", "importtime", "-m", "fieldlock", "plan", EXAMPLE / "old", EXAMPLE / "new"]

    imports = subprocess.run(command, capture_output=True, text=True).stderr

    assert "fieldlock.report.text" in imports
    assert "fieldlock.report.html" not in imports
