"""Gives each example that is only part of a file, or is for another system, to the code that would read it."""

import os
import shutil
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import yaml

import fieldlock
from fieldlock.engine.kind_guard import why_not_permitted
from fieldlock.kube.builtin.rule_files import RuleFile, for_release
from fieldlock.packs.load import PackFile
from tests.docs.pages import PAGES, ROOT, blocks

ENVIRONMENT = {**os.environ, "PATH": os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))}


def example(holding):
    (text,) = [block.text for page in PAGES for block in blocks(page, "yaml", "toml") if holding in block.text]
    return text


def test_no_example_is_in_a_language_that_nothing_tests():
    languages = [block.language for page in PAGES for block in blocks(page) if not block.file]
    # .ci/run runs the README's commands, and tests/plan/test_real_appliers.py the recipe for Helm.
    others = [each for each in languages if each not in ("console", "python", "yaml", "mermaid")]
    assert sorted(others) == ["sh", "sh", "toml"]


def test_the_gitlab_job_blocks_and_leaves_its_artifacts(tmp_path):
    job = yaml.safe_load(example("CI_MERGE_REQUEST_DIFF_BASE_SHA"))["fieldlock"]
    shutil.copytree(ROOT / "examples/plan/old", tmp_path, dirs_exist_ok=True)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m old"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    shutil.copytree(ROOT / "examples/plan/new", tmp_path, dirs_exist_ok=True)
    environment = ENVIRONMENT | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD"}

    done = subprocess.run(job["script"][-1], shell=True, cwd=tmp_path, env=environment, capture_output=True)

    assert done.returncode == 1
    assert all("blocked" in (tmp_path / path).read_text() for path in job["artifacts"]["paths"])


def test_the_pre_commit_hook_exists():
    (hook,) = yaml.safe_load(example("repos:"))["repos"][0]["hooks"]
    assert hook["id"] in [each["id"] for each in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())]


def test_the_waiver_lets_its_change_pass():
    spec = {"match": {"group": "example.com", "kind": "Database"}, "fields": [{"path": "spec.version"}]}
    old = {"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": "a"}, "spec": {"version": "16"}}
    new = old | {"spec": {"version": "15"}}
    waived = new | {"metadata": old["metadata"] | yaml.safe_load(example('waive: "spec.version'))["metadata"]}
    policies = fieldlock.build_policy("database", spec)
    assert [fieldlock.judge(old, each, policies).action for each in (new, waived)] == ["reject", "update"]


def test_the_annotation_permits_deleting_only_an_older_object():
    metadata = yaml.safe_load(example("allow-delete-if-created-before"))["metadata"]
    older, newer = ({"metadata": metadata | {"creationTimestamp": f"{year}-01-01T00:00:00Z"}} for year in (2026, 2027))
    now = datetime(2027, 6, 1, tzinfo=UTC)
    assert why_not_permitted(older, now) is None
    assert why_not_permitted(newer, now)


def test_the_entry_point_is_found(tmp_path):
    ((group, entries),) = tomllib.loads(example("entry-points"))["project"]["entry-points"].items()
    ((name, target),) = entries.items()
    info = tmp_path / "acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    module, attribute = target.split(":")
    file = tmp_path / Path(*module.split(".")).with_suffix(".py")
    file.parent.mkdir()
    file.write_text(
        f"import fieldlock\n{attribute} = lambda: fieldlock.load_policies('examples/policy/database.yaml')\n"
    )
    environment = ENVIRONMENT | {"PYTHONPATH": str(tmp_path)}

    done = subprocess.run(
        ["fieldlock", "explain", "Database.example.com"], cwd=ROOT, env=environment, capture_output=True
    )

    assert b"spec.engine" in done.stdout, done.stderr


def test_the_rule_file_and_the_pack_file_are_in_their_formats():
    rules = yaml.safe_load(example("include: [pod_spec]"))
    locks = [msgspec.convert(for_release(rules, minor), RuleFile).kinds["StatefulSet"].locks for minor in (32, 33)]
    assert list(map(len, locks)) == [2, 1]
    assert not msgspec.convert(yaml.safe_load(example("admission: false")), PackFile).admission
