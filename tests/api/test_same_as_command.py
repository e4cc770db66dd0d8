"""The library and the command give the same result for the same input."""

import dataclasses
import json
import os
import warnings

import pytest
import yaml
from click.testing import CliRunner

import fieldlock
from fieldlock.cli.plan import command
from fieldlock.cluster.sandbox.tools import tool_path
from tests.plan.samples import claim, config_map, deployment, marked, pool_owner, thing

PASSWORD = "c0rrect-h0rse-battery"
SECRET = thing("v1", "Secret", "login", stringData={"password": PASSWORD})
SEALED = [thing("v1", "Secret", data={"a": f"ENC[AES256_GCM,data:{n}]"}, sops={}, immutable=True) for n in "12"]
HOOK = marked(claim(), {"helm.sh/hook": "pre-upgrade"})
CHANGES = {
    "a copy of a password": ([SECRET, config_map(True, url="db://app")], [SECRET, config_map(True, url=PASSWORD)]),
    "a password in a label": ([SECRET, deployment()], [SECRET, deployment(app=PASSWORD)]),
    "a variable": ([claim("fast")], [claim("${CLASS}")]),
    "an encrypted value": (SEALED[:1], SEALED[1:]),
    "a hook that is re-created": ([HOOK], [marked(HOOK, labels={"release": "2"})]),
    "a deletion": ([claim(), pool_owner(a="small")], [pool_owner(a="large")]),
}


@pytest.fixture(autouse=True)
def kustomize(monkeypatch):
    monkeypatch.setenv("PATH", str(tool_path("kustomize").parent), prepend=os.pathsep)


def as_json(verdict):
    listed = json.loads(json.dumps(dataclasses.asdict(verdict)))
    return {"apiVersion": listed.pop("api_version"), **listed}


def assert_same(verdicts, old, new):
    changes = json.loads(CliRunner().invoke(command, [str(old), str(new), "-o", "json"]).stdout)["changes"]
    assert [as_json(verdict) for verdict in verdicts] == [
        {key: change[key] for key in as_json(verdicts[0])} for change in changes
    ]


def without_places(verdicts):
    return [
        dataclasses.replace(each, findings=tuple(dataclasses.replace(f, file=None, line=None) for f in each.findings))
        for each in verdicts
    ]


@pytest.mark.filterwarnings("ignore:.*was not checked")
@pytest.mark.parametrize("name", CHANGES)
def test_files_and_objects(tmp_path, name):
    files = [tmp_path / "old.yaml", tmp_path / "new.yaml"]
    for file, objects in zip(files, CHANGES[name], strict=True):
        file.write_text(yaml.safe_dump_all(objects))

    verdicts = fieldlock.plan_changes(*files)

    assert_same(verdicts, *files)
    assert fieldlock.plan_changes(*CHANGES[name]) == without_places(verdicts)
    assert PASSWORD not in repr(verdicts)


def test_judge_hides_a_copy_too():
    verdict = fieldlock.judge(deployment(), deployment(app=PASSWORD), related=[SECRET])

    assert [finding.new for finding in verdict.findings] == ["(sensitive)"]


def kustomizations(folder, *labels):
    for side, label in zip(("old", "new"), labels, strict=True):
        (folder / side).mkdir()
        (folder / side / "web.yaml").write_text(yaml.safe_dump(deployment()))
        (folder / side / "kustomization.yaml").write_text(f"resources: [web.yaml]\ncommonLabels: {label}\n")
    return folder / "old", folder / "new"


def test_a_kustomization_is_built(tmp_path):
    sides = kustomizations(tmp_path, "{team: a}", "{team: b}")

    verdicts = fieldlock.plan_changes(*sides)

    assert [(verdict.action, verdict.blocks) for verdict in verdicts] == [("replace", True)]
    assert_same(verdicts, *sides)


def test_what_was_not_checked_is_not_passed_over(tmp_path, monkeypatch):
    sides = kustomizations(tmp_path, "{team: a}", "[broken]")
    with pytest.raises(fieldlock.InputError, match=r"new/kustomization\.yaml:2: kustomize: invalid"):
        fieldlock.plan_changes(*sides)
    (sides[1] / "kustomization.yaml").write_text("resources: [https://127.0.0.1:1/base.git]\n")
    with pytest.raises(fieldlock.InputError, match=r"was not checked: .*--offline fetches nothing"):
        fieldlock.plan_changes(*sides, offline=True)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(fieldlock.FieldlockError, match="kustomize or kubectl is needed"):
        fieldlock.plan_changes(*sides)
    with pytest.warns(UserWarning, match="was not checked"):
        fieldlock.plan_changes(SEALED[:1], SEALED[1:])
    with warnings.catch_warnings(action="error"):
        assert fieldlock.plan_changes([], []) == []
