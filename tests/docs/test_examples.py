"""Follows each page of the manual as a reader would: saves its files, runs its commands, and compares the output."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from fieldlock.authoring.suite import run_suite
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.documents.read import read_documents
from fieldlock.inputs.config import Config
from fieldlock.packs.load import with_packs
from fieldlock.policy.decode import decode
from fieldlock.policy.load import load_policies
from tests.docs.pages import ROOT, blocks, pages_with

NEEDS_A_CLUSTER = re.compile(r"\bkubectl\b|--live\b|fieldlock snapshot\b")


@pytest.fixture
def environment(page, tmp_path):
    """The real tools and none of the user's settings, with an API server of its own if the page uses one."""
    tools = [str(tool_path(name).parent) for name in ("helm", "kustomize", "kubectl")]
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nname = Reader\nemail = reader@example.com\n[init]\ndefaultBranch = main\n")
    with ExitStack() as stack:
        kubeconfig = os.devnull
        if any(NEEDS_A_CLUSTER.search(command) for block in blocks(page) for command, _ in block.commands):
            kubeconfig = str(stack.enter_context(ControlPlane()).kubeconfig)
        yield {
            **os.environ,
            "PATH": os.pathsep.join((os.path.dirname(sys.executable), *tools, os.environ["PATH"])),
            "GIT_CONFIG_GLOBAL": str(settings),
            "KUBECONFIG": kubeconfig,
        }


def shell_script(page, results):
    """A script that follows the page, and leaves each command's output and exit status in the folder `results`."""
    count = 0
    for block in blocks(page):
        if block.file:
            yield f'mkdir -p "$(dirname {block.file})"; printf %s {shlex.quote(block.text)} > {block.file}'
        for command, _ in block.commands:
            result = shlex.quote(str(results / str(count)))
            # The subshell at the end keeps `$?` for the page's next command.
            yield f"{{ {command}\n}} > {result}.out 2>&1; status=$?; echo $status > {result}.status; (exit $status)"
            count += 1


def matches(shown, printed):
    """A line of `...` stands for any lines."""
    lines = shown.splitlines()
    return re.fullmatch("".join("(?:.*\n)*?" if x.strip() == "..." else re.escape(x) + "\n" for x in lines), printed)


@pytest.mark.parametrize("page", pages_with("console", "python"), ids=str)
def test_the_page_can_be_followed(page, environment, tmp_path):
    folder = tmp_path / "reader"
    shutil.copytree(ROOT / "examples", folder / "examples")
    (tmp_path / "page.sh").write_text("\n".join(shell_script(page, tmp_path)))
    subprocess.run(["bash", tmp_path / "page.sh"], cwd=folder, env=environment, stdin=subprocess.DEVNULL)
    for count, (command, shown) in enumerate(each for block in blocks(page) for each in block.commands):
        printed = (tmp_path / f"{count}.out").read_text()
        assert matches(shown, printed), f"$ {command}\n{printed}"
        if not shown.strip(". \n"):
            assert (tmp_path / f"{count}.status").read_text() == "0\n", f"$ {command}\n{printed}"

    if code := "\n\n".join(block.text for block in blocks(page, "python") if not block.file):
        (folder / "test_page.py").write_text(code)
        runner = ["-m", "pytest", "-p", "no:cacheprovider"] if "def test_" in code else []
        command = [sys.executable, *runner, "test_page.py"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", pages_with("yaml"), ids=str)
def test_the_yaml_loads_and_its_test_cases_pass(page, tmp_path):
    config_keys = set(Config.__struct_encode_fields__) - {"apiVersion", "kind"}
    whole = []
    for block in blocks(page, "yaml"):
        documents = read_documents(block.text.encode(), str(page))
        assert documents
        with_packs(load_policies(documents))
        keys = set(documents[0].value) if isinstance(documents[0].value, dict) else set()
        if keys and keys <= config_keys:
            decode(documents[0].value, Config, documents[0])
        elif "kind: Policy" in block.text:
            whole.append(block.text)
    if any("kind: PolicyTest" in text for text in whole):
        (tmp_path / "page.yaml").write_text("---\n".join(whole))
        assert run_suite([str(tmp_path / "page.yaml")], [], "1.34").passed


def test_the_picture_shows_what_the_plan_prints(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/draw_plan.py", tmp_path / "plan.svg"], check=True)
    assert (tmp_path / "plan.svg").read_text() == (ROOT / "docs/plan.svg").read_text(), "run `make picture`"
