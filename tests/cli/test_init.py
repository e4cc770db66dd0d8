"""`fieldlock init`."""

import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from fieldlock.cli.init import command
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.inputs.config import Config, read_config
from fieldlock.model.errors import InputError
from tests.gitops.conftest import charts, repo, tool_folders  # noqa: F401
from tests.gitops.repo import (
    application,
    claim,
    deployment,
    flux_kustomization,
    flux_source,
    release,
    resource,
)

WIDGET = resource("example.com/v1", "Widget", "one", spec={})


@pytest.fixture
def fleet(request):
    return request.getfixturevalue("repo")


def init(*arguments):
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def flux_fleet(*objects):
    return {
        "clusters/one/sync.yaml": flux_kustomization("apps", "apps", targetNamespace="shop"),
        "apps/a.yaml": objects,
    }


def test_it_names_targets_and_appliers_and_counts_what_it_can_check(fleet):
    argocd = {"argocd/web.yaml": application(path="web"), "web/a.yaml": deployment(replicas=-1)}
    fleet.commit(flux_fleet(claim(), WIDGET) | argocd)
    text = init()
    assert "clusters/one: 3 objects, applied by Flux\n" in text
    assert "argocd: 2 objects, applied by Argo CD\n" in text
    assert "4 of the 5 objects found (80%)" in text
    assert "Widget.example.com: 1\n" in text
    assert "Deployment shop/web: spec.replicas: " in text
    assert "fieldlock plan --git main " in text


def test_offline_pulls_nothing_and_says_what_that_leaves_out(fleet, request):
    published = request.getfixturevalue("charts")
    published.publish("1.0.0")
    source = flux_source("HelmRepository", "charts", url=published.url)
    fleet.commit({"cluster/sync.yaml": flux_kustomization("apps", "apps"), "apps/a.yaml": [source, release()]})
    assert re.search(
        r"3 of the 3 objects that could be built.*Not built or read\n  1 release. Run without --offline",
        init("--offline"),
        re.S,
    )
    assert "4 of the 4 objects found (100%).\n\n" in init()


@pytest.mark.parametrize(
    "files",
    [
        {"sync.yaml": flux_kustomization("all", "./", targetNamespace="shop"), "a.yaml": claim()},
        {"app.yaml": application(path="."), "a.yaml": claim()},
        flux_fleet(claim()),
        {},
    ],
)
def test_the_file_changes_no_plan_even_where_the_root_is_applied(fleet, files):
    fleet.commit(files)
    init()
    planned = fleet.plan()
    assert (read_config(".fieldlock.yaml"), planned.report["status"], planned.changes) == (Config(), "passed", [])


def test_every_option_in_the_file_loads_once_it_is_uncommented(fleet):
    fleet.commit(flux_fleet(WIDGET) | {"argocd/a.yaml": application(path="web"), "web/a.yaml": claim()})
    init()
    text = (fleet.root / ".fieldlock.yaml").read_text()
    fleet.write({".fieldlock.yaml": re.sub(r"(?m)^# ", "", text), "crds/a.yaml": "", ".fieldlock/cluster.json": ""})
    config = read_config(".fieldlock.yaml")
    assert all((config.allow, config.crds, config.snapshot, config.tool_versions.flux, config.tool_versions.argocd))


@pytest.mark.parametrize("name", [".fieldlock.yaml", ".fieldlock.yml"])
def test_a_config_file_is_used_and_left_alone(fleet, monkeypatch, name):
    fleet.commit({"a/a.yaml": claim(), "b/a.yaml": WIDGET, name: "exclude: [b/]\n"})
    monkeypatch.chdir("a")
    text = init()
    assert "1 of the 1 object found" in text
    assert f"Left ../{name} as it is." in text
    assert fleet.git("status", "--porcelain") == b""


def test_it_does_not_write_through_a_link(fleet):
    os.symlink("../elsewhere", ".fieldlock.yaml")
    assert "Left .fieldlock.yaml as it is." in init("--history=3")
    assert not (fleet.root.parent / "elsewhere").exists()


def test_it_needs_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="in a git repository"):
        init()
    assert not any(tmp_path.iterdir())


def test_history_replays_merges_and_touches_neither_the_files_nor_the_index(fleet):
    fleet.commit(flux_fleet(claim(), deployment()) | {".fieldlock.yaml": ""})
    fleet.git("switch", "--create", "topic")
    fleet.commit(flux_fleet(claim(), deployment("on-the-way")))
    fleet.commit(flux_fleet(deployment()))
    fleet.git("switch", "main")
    fleet.git("merge", "--no-ff", "--message=Drop the \x1b[2Jclaim", "topic")
    fleet.commit(flux_fleet(deployment(), WIDGET))
    fleet.commit(flux_fleet(deployment(replicas=2), WIDGET))
    fleet.write({"staged.yaml": claim()})
    fleet.git("add", "staged.yaml")
    fleet.write({"clusters/one/sync.yaml": "{"})

    def state():
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in fleet.root.rglob("*") if path.is_file()}

    before, text = state(), init("--history", "10")

    assert state() == before
    assert "History: 3 commits" in text
    assert "1 would have been blocked, 1 not fully checked, and 1 passed." in text
    assert "Drop the \\x1b[2Jclaim\n    PersistentVolumeClaim shop/data will be deleted" in text


def test_history_says_where_a_shallow_clone_ends_and_goes_on_past_an_error(fleet, tmp_path, monkeypatch):
    for size in range(1, 4):
        fleet.commit({"a.yaml": claim(f"{size}Gi")})
    fleet.commit({"new/a.yaml": claim(), ".fieldlock.yaml": "targets: [{name: new, paths: [new]}]\n"})
    fleet.git("clone", "--depth=3", f"file://{fleet.root}", str(tmp_path / "shallow"))
    monkeypatch.chdir(tmp_path / "shallow")
    assert "and 1 passed. 1 could not be planned. This clone is shallow." in init("--history=9")


def test_actionlint_accepts_the_workflow_that_it_prints(fleet):
    fleet.git("remote", "set-url", "origin", "git@github.com:acme/fleet.git")
    workflow = textwrap.dedent(init().rpartition("\n\n")[2])
    done = subprocess.run([tool_path("actionlint"), "-"], input=workflow, capture_output=True, text=True)
    assert ("OWNER/fieldlock@REF" in workflow, done.returncode, done.stdout) == (True, 0, "")


@pytest.mark.parametrize(
    ("path", "files", "warns"),
    [
        ("./", {}, True),
        ("./", {".sourceignore": "/.fieldlock.yaml\n"}, False),
        ("./", {"kustomization.yaml": {"resources": ["sync.yaml", "apps/a.yaml"]}}, False),
        ("apps", {}, False),
    ],
)
def test_it_warns_just_where_an_option_would_break_flux(fleet, monkeypatch, path, files, warns):
    fleet.commit({"sync.yaml": flux_kustomization("all", path), "apps/a.yaml": claim()} | files)
    monkeypatch.chdir("apps")
    assert ("/.fieldlock.yaml to .sourceignore" in init()) == warns
    monkeypatch.chdir("..")
    fleet.write({".fieldlock.yaml": "applier: flux\n"})
    assert (fleet.plan().report["status"] == "blocked") == warns


def test_it_does_not_warn_of_the_root_of_another_repository(fleet):
    source = flux_source("GitRepository", "other", url="https://example.com/other", ref={"tag": "v1"})
    other = flux_kustomization("other", "./", sourceRef={"kind": "GitRepository", "name": "other"})
    own = flux_source("GitRepository", "flux-system", url="https://example.com/own")
    fleet.commit({"cluster/sync.yaml": [own, flux_kustomization("flux-system", "cluster"), source, other]})
    assert ".sourceignore" not in init("--offline")


def test_it_tells_clusters_from_other_targets_and_lists_them_all_if_asked(fleet):
    overlays = {f"spare/{n}/kustomization.yaml": {"resources": ["a.yaml"]} for n in range(12)}
    fleet.commit(flux_fleet(claim()) | overlays | {f"spare/{n}/a.yaml": claim() for n in range(12)})
    short, whole = init(), init("--all")
    assert "Found 13 targets: 1 cluster, 12 with no applier\n  clusters/one: " in short
    assert "and 3 more, which --all lists" in short
    assert (short.count("  spare/"), whole.count("  spare/")) == (9, 12)


@pytest.mark.parametrize(
    ("added", "then", "blocked"),
    [("missing.yaml", "missing.yaml", 1), ("twin.yaml", "twin.yaml", 1), ("missing.yaml", "lost.yaml", 2)],
)
def test_history_says_what_was_broken_before_a_commit(fleet, added, then, blocked):
    # kustomize builds one object in two API versions, so only the plan finds this fault.
    twins = [resource(f"example.com/{version}", "Widget", "one", "shop") for version in ("v1", "v2")]
    fleet.commit({"app/kustomization.yaml": {"resources": ["a.yaml"]}, "app/a.yaml": claim(), "app/twin.yaml": twins})
    fleet.commit({"app/kustomization.yaml": {"resources": ["a.yaml", added]}})
    assert "already broken" not in init("--history=1")
    fleet.commit({"app/a.yaml": claim("20Gi"), "app/kustomization.yaml": {"resources": ["a.yaml", then]}})
    text = init("--history=2")
    assert f"{blocked} would have been blocked" in text
    assert "In 1 of them, something was already broken before the commit." in text
    assert text.count("and did not before this commit either") == blocked - 1


def test_the_gitlab_job_installs_as_the_guide_does(fleet):
    fleet.git("remote", "set-url", "origin", "git@gitlab.example.com:acme/fleet.git")
    printed = yaml.safe_load(init().rpartition("\n\n")[2])["fieldlock"]
    guide = (Path(__file__).parents[2] / "docs/guides/pull-requests.md").read_text()
    documented = yaml.safe_load(re.search(r"```yaml\n(fieldlock:.*?)```", guide, re.S)[1])["fieldlock"]
    assert (printed["image"], printed["script"][:-1]) == (documented["image"], documented["script"][:-1])
