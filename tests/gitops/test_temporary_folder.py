"""A temporary folder that cannot be used ends the run with an error that names it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.gitops.repo import chart, config_map, flux_kustomization, flux_source, release


def fieldlock(*arguments, before=()):
    command = [*before, sys.executable, "-m", "fieldlock", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def changes(repo, charts):
    charts.publish("1.0.0", {"files/large": os.urandom(200_000).hex()})
    repo.commit({"sync.yaml": flux_kustomization("app", "./app"), "app/map.yaml": config_map("a")})
    source = flux_source("HelmRepository", "charts", url=charts.url)
    repo.write({"app/map.yaml": config_map("b"), **chart("web"), "release.yaml": [source, release()]})


@pytest.mark.parametrize(
    "command",
    [
        "plan --git=main app",
        "plan /dev/null web",
        "plan /dev/null release.yaml --fail-on=never",
        "plan /dev/null app/map.yaml --sandbox",
        "sandbox",
    ],
)
def test_a_folder_that_is_missing_or_is_a_file(changes, monkeypatch, command):
    if "sandbox" in command:
        monkeypatch.delenv("FIELDLOCK_CACHE_DIR")
    for folder, cause in (("missing", "No such file or directory"), ("sync.yaml", "Not a directory")):
        monkeypatch.setenv("TMPDIR", folder)
        done = fieldlock(*command.split())
        message = f"fieldlock: the temporary folder {folder} cannot be used: {cause}; TMPDIR picks another\n"
        assert (done.returncode, done.stdout, done.stderr) == (2, "", message)


def test_a_folder_with_a_comma_which_helm_would_take_for_two_files(changes, tmp_path, monkeypatch):
    (tmp_path / "a,b").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "a,b"))
    done = fieldlock("plan", os.devnull, "web", "--values=web/values.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert "a,b cannot be used: helm splits" in done.stderr


def test_plain_files_need_none(changes, monkeypatch):
    monkeypatch.setenv("TMPDIR", "missing")
    assert fieldlock("plan", os.devnull, "app/map.yaml").returncode == 0


@pytest.mark.parametrize("size", ["4k", "64k", "300k"])
def test_a_folder_that_fills_up(changes, tmp_path, monkeypatch, size):
    """The sizes run out in helm's index, in its download, and in our copy of the chart."""
    (tmp_path / "small").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "small"))
    mounted = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none "$TMPDIR" && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    done = fieldlock("plan", os.devnull, "release.yaml", before=mounted)
    assert (done.returncode, done.stdout) == (2, "")
    assert "small cannot be used: No space left on device" in done.stderr
