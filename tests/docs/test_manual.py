"""Runs the examples in the manual, and follows its links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from fieldlock.authoring.suite import run_suite
from fieldlock.cli.main import COMMANDS, fieldlock
from fieldlock.documents.read import read_documents
from fieldlock.inputs.config import Config
from fieldlock.packs.load import with_packs
from fieldlock.policy.decode import decode
from fieldlock.policy.load import load_policies

PAGES = [Path("README.md"), Path("CONTRIBUTING.md"), *sorted(Path("docs").glob("*.md"))]
ENVIRONMENT = {**os.environ, "PATH": os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))}


def blocks(page, *languages):
    fenced = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text())
    return [text for language, text in fenced if language in languages]


def pages_with(*languages):
    return [page for page in PAGES if blocks(page, *languages)]


def sessions():
    """Each `$ fieldlock` command on the examples, with the output that the page shows for it."""
    for page in PAGES:
        for block in blocks(page, "console"):
            for command, output in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
                if command.startswith("fieldlock ") and "examples/" in command:
                    yield pytest.param(command, output, id=f"{page.name}: {command}")


@pytest.mark.parametrize(("command", "shown"), list(sessions()))
def test_a_command_prints_what_the_page_shows(command, shown):
    done = subprocess.run(
        command, shell=True, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    pattern = "".join("(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n" for line in shown.splitlines())
    assert re.fullmatch(pattern, done.stdout), done.stdout


@pytest.mark.parametrize("page", pages_with("python"), ids=str)
def test_the_python_runs(page, tmp_path):
    script = tmp_path / "test_page.py"
    script.write_text("\n\n".join(blocks(page, "python")))
    runner = ["-m", "pytest", "-p", "no:cacheprovider"] if "def test_" in script.read_text() else []
    done = subprocess.run([sys.executable, *runner, script], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", pages_with("yaml"), ids=str)
def test_the_yaml_loads_and_its_test_cases_pass(page, tmp_path):
    config_keys = set(Config.__struct_encode_fields__) - {"apiVersion", "kind"}
    whole = []
    for block in blocks(page, "yaml"):
        documents = read_documents(block.encode(), str(page))
        assert documents
        with_packs(load_policies(documents))
        keys = set(documents[0].value) if isinstance(documents[0].value, dict) else set()
        if keys and keys <= config_keys:
            decode(documents[0].value, Config, documents[0])
        elif "kind: Policy" in block:
            whole.append(block)
    if any("kind: PolicyTest" in block for block in whole):
        (tmp_path / "page.yaml").write_text("---\n".join(whole))
        assert run_suite([str(tmp_path / "page.yaml")], [], "1.34").passed


def test_every_flag_that_the_manual_uses_exists():
    context, checked = click.Context(fieldlock), 0
    for page in PAGES:
        text = page.read_text().replace("\\\n", " ")
        for name, rest in re.findall(rf"\bfieldlock ({'|'.join(COMMANDS)})\b([^\n`|>&;#)]*)", text):
            command = fieldlock.get_command(context, name)
            commands = [command, *getattr(command, "commands", {}).values()]
            known = {
                flag for each in commands for option in each.params for flag in (*option.opts, *option.secondary_opts)
            }
            for word in shlex.split(re.sub(r"[\"']|<\(.*", "", rest)):
                if re.match(r"--?[a-z]", word):
                    assert word.partition("=")[0] in known | {"--help"}, f"{page}: fieldlock {name}{rest}"
                    checked += 1
    assert checked


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = Path("README.md").read_text()
    assert [page for page in PAGES[2:] if f"({page.as_posix()})" not in readme] == []
