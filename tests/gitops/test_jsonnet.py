import sys

import pytest

from tests.gitops.repo import application

WEB = """function(name) [{
  apiVersion: 'apps/v1', kind: 'Deployment', metadata: {name: name},
  spec: {
    local labels = (import /* shared */ 'labels.libsonnet') + std.extVar('more'),
    selector: {matchLabels: labels},
    template: {metadata: {labels: labels}, spec: {containers: [{name: 'web', image: importstr 'image.txt'}]}},
  },
}]"""
OPTIONS = {
    "tlas": [{"name": "name", "value": "$ARGOCD_APP_NAME"}],
    "extVars": [{"name": "more", "value": "{tier: 'gold'}", "code": True}],
    "libs": ["overruled", "vendor"],
}
FILES = {
    "argocd/web.yaml": application(path="web", directory={"jsonnet": OPTIONS}),
    "web/main.jsonnet": WEB,
    "web/image.txt": "web:1",
    "overruled/labels.libsonnet": "{app: 'overruled'}",
    "vendor/labels.libsonnet": "{app: import 'deep/app.libsonnet'}",
    "vendor/deep/app.libsonnet": "'shop'",
}
SUBJECT = "Application argocd/web"


@pytest.mark.parametrize(
    ("file", "old", "action"),
    [
        ("vendor/deep/app.libsonnet", "shop", "replace"),
        ("argocd/web.yaml", "gold", "replace"),
        ("web/image.txt", "1", "update"),
    ],
)
def test_imports_and_variables_reach_the_objects(repo, file, old, action):
    repo.commit(FILES)
    repo.edit(file, old, "new")
    planned = repo.plan("--offline")
    assert (planned.actions["Deployment web"], planned.gaps) == (action, {})


@pytest.mark.parametrize("name", ["../../beside.txt", "{beside}", "link.txt"])
def test_an_import_cannot_leave_the_repository(repo, name):
    beside = repo.root.parent / "beside.txt"
    beside.write_text("hunter2")
    repo.commit(FILES)
    (repo.root / "web/link.txt").symlink_to(beside)
    repo.edit("web/main.jsonnet", "image.txt", name.format(beside=beside))
    planned = repo.plan("--offline")
    (gap,) = planned.report["gaps"]
    assert (planned.status, gap["file"], gap["line"]) == (1, "web/main.jsonnet", 6)
    assert "no such file in the repository" in gap["reason"]


@pytest.mark.parametrize(("text", "cause"), [("{a: }", "STATIC ERROR"), ("[1]", "must give a Kubernetes object")])
def test_a_broken_file_blocks(repo, text, cause):
    repo.commit(FILES)
    repo.write({"web/main.jsonnet": text})
    planned = repo.plan("--offline")
    assert (planned.status, cause in planned.gaps[SUBJECT]) == (1, True)


def test_without_the_extra_it_is_a_gap(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "_jsonnet", None)
    repo.commit(FILES)
    repo.edit("vendor/deep/app.libsonnet", "shop", "new")
    assert "pip install '.[jsonnet]' in a clone" in repo.plan("--offline").gaps[SUBJECT]
