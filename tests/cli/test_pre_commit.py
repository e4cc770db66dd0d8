"""The pre-commit hook's command, run by git itself so that it sees the index that git commits."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.gitops.conftest import repo, tool_folders  # noqa: F401
from tests.gitops.repo import claim, config_map, deployment, plan

(HOOK,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
ARGUMENTS = [*shlex.split(HOOK["entry"])[2:], *HOOK["args"]]


@pytest.fixture
def fleet(request):
    fleet = request.getfixturevalue("repo")
    fleet.commit({"claim.yaml": claim(), "web.yaml": deployment()})
    return fleet


def commits(fleet, *options):
    """Whether the hook lets the commit through."""
    hook = fleet.root / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-m', 'fieldlock', 'plan', *ARGUMENTS])}\n")
    hook.chmod(0o755)
    try:
        fleet.git("commit", "--message=change", *options)
    except subprocess.CalledProcessError as refusal:
        output = refusal.stderr
    else:
        return True
    assert b"Status: blocked" in output
    return False


def test_a_first_commit_is_compared_with_nothing(request):
    empty = request.getfixturevalue("repo")
    empty.write({"claim.yaml": claim()})
    empty.git("add", "--all")
    assert plan(*ARGUMENTS).actions == {"PersistentVolumeClaim data": "create"}
    assert plan("--staged", "--git", "origin/main").status == 0
    assert commits(empty)


def test_a_file_that_leaves_the_index_is_deleted(fleet):
    fleet.git("rm", "--cached", "claim.yaml")
    assert plan(*ARGUMENTS).actions == {"PersistentVolumeClaim data": "delete"}


def test_files_that_are_not_staged_play_no_part(fleet):
    fleet.write({"settings.yaml": config_map("settings")})
    fleet.git("add", "settings.yaml")
    fleet.write({"scratch.yaml": deployment(replicas=-1), "announced.yaml": claim(name="x"), "claim.yaml": "{"})
    fleet.git("add", "--intent-to-add", "announced.yaml")
    planned = plan(*ARGUMENTS)
    assert (planned.actions, planned.gaps) == ({"ConfigMap settings": "create"}, {})


@pytest.mark.parametrize(("staged", "on_disk", "action"), [("shop", "web", "replace"), ("web", "shop", "update")])
def test_a_partly_staged_file_counts_as_it_is_staged(fleet, staged, on_disk, action):
    fleet.write({"web.yaml": deployment(staged, replicas=2)})
    fleet.git("add", "web.yaml")
    fleet.write({"web.yaml": deployment(on_disk, replicas=2)})
    assert plan(*ARGUMENTS).actions == {"Deployment web": action}


def test_an_edit_that_git_overlooks_is_not_read(fleet):
    fleet.commit({"kustomization.yaml": "resources: [claim.yaml, web.yaml]\n"})
    fleet.git("update-index", "--assume-unchanged", "claim.yaml")
    fleet.write({"kustomization.yaml": "resources: [web.yaml]\n", "claim.yaml": config_map("local")})
    fleet.git("add", "kustomization.yaml")
    assert plan(*ARGUMENTS).actions == {"PersistentVolumeClaim data": "delete"}


def test_commit_all_and_commit_of_one_path_are_judged_by_their_own_index(fleet):
    fleet.write({"web.yaml": deployment("shop"), "claim.yaml": claim("20Gi")})
    assert not commits(fleet, "--all")
    fleet.git("add", "web.yaml")
    assert commits(fleet, "claim.yaml")


def test_what_a_merge_brings_in_from_the_base_is_not_the_branchs_change(fleet):
    fleet.git("branch", "feature")
    fleet.commit({"claim.yaml": None})
    fleet.git("switch", "feature")
    fleet.commit({"web.yaml": deployment(replicas=2)})
    fleet.git("merge", "--no-commit", "main")
    assert plan("--staged", "--git", "main").actions == {"Deployment web": "update"}
