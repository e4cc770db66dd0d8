"""`plan --git` builds the rest of a topology, wherever Flux keeps it."""

import json
import os

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from tests.gitops.repo import Repo
from tests.topology.fleets import AKS, edited, given, operation, run, without

SYNC = """\
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: sync-NUMBER, namespace: flux-system}
spec: {path: ./FOLDER, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
"""


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for tool in ("helm", "kustomize"):
        monkeypatch.setenv("PATH", str(tool_path(tool).parent), prepend=os.pathsep)
    return Repo(tmp_path)


def refusal_of_cluster():
    plan = json.loads(run("plan", "--git=main", "--offline", "-o", "json").stdout)
    (cluster,) = (change for change in plan["changes"] if change["kind"] == "Cluster")
    assert (cluster["action"], cluster["blocks"], plan["gaps"]) == ("reject", True, [])
    return cluster["findings"][0]["message"]


def apart(files):
    """Each file in a folder of its own."""
    return {f"{name.removesuffix('.yaml')}/{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (edited(AKS, given("size", "large")), "spec.sku"),
        (edited(AKS, operation("{op: add, path: /spec/template/spec/maxPods, value: 50}")), "spec.maxPods"),
        (edited(AKS, ("name: apps, sku", "name: apps, maxPods: 50, sku")), "spec.maxPods"),
        ({**without(AKS, "identity.yaml"), "identity.yaml": ""}, "AzureClusterIdentity"),
    ],
    ids=["the Cluster", "the class", "a template", "an identity"],
)
def test_a_change_to_one_folder_reaches_the_cluster(new, words, repo):
    folders = [name.partition("/")[0] for name in apart(AKS)]
    syncs = (SYNC.replace("NUMBER", str(number)).replace("FOLDER", name) for number, name in enumerate(folders))
    repo.commit({**apart(AKS), "management/syncs.yaml": "".join(syncs)})
    repo.write(apart(new))
    assert words in refusal_of_cluster()


RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: part, namespace: fleet}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
"""


@pytest.mark.parametrize(
    ("in_chart", "edit"),
    [
        ("class.yaml", given("size", "large")),
        ("cluster.yaml", operation("{op: add, path: /spec/template/spec/maxPods, value: 50}")),
    ],
)
def test_a_chart_that_holds_the_class_or_the_cluster_is_rendered(in_chart, edit, repo):
    def laid_out(files):
        chart = {
            "chart/Chart.yaml": "apiVersion: v2\nname: part\nversion: 1.0.0\n",
            "chart/templates/a.yaml": files[in_chart],
        }
        return {**chart, **{f"fleet/{name}": text for name, text in without(files, in_chart).items()}}

    sync = SYNC.replace("NUMBER", "0").replace("FOLDER", "fleet")
    repo.commit({**laid_out(AKS), "fleet/release.yaml": RELEASE, "management/syncs.yaml": sync})
    repo.write(laid_out(edited(AKS, edit)))
    assert "cannot be" in refusal_of_cluster()


def as_roots(files, *class_folders):
    """The Cluster is one kustomization, and the class with its templates another in each folder."""
    roots = {"otter": ["cluster.yaml"]} | {folder: ["class.yaml", "templates.yaml"] for folder in class_folders}
    listed = {f"{folder}/kustomization.yaml": f"resources: {json.dumps(names)}\n" for folder, names in roots.items()}
    return listed | {f"{folder}/{name}": files[name] for folder, names in roots.items() for name in names}


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (given("size", "large"), "spec.sku"),
        (operation("{op: add, path: /spec/template/spec/maxPods, value: 50}"), "spec.maxPods"),
        (("name: apps, sku", "name: apps, maxPods: 50, sku"), "spec.maxPods"),
    ],
    ids=["the Cluster", "the class", "a template"],
)
def test_a_class_and_its_cluster_in_separate_roots_meet(edit, words, repo):
    repo.commit(as_roots(AKS, "classes"))
    repo.write(as_roots(edited(AKS, edit), "classes"))
    assert words in refusal_of_cluster()


def test_a_class_that_two_other_roots_have_is_not_guessed(repo):
    repo.commit(as_roots(AKS, "staging", "prod"))
    repo.write(as_roots(edited(AKS, given("size", "large")), "staging", "prod"))
    result = run("plan", "--git=main", "--offline", "-o", "json")
    assert result.exit_code == 0
    assert [gap["reason"] for gap in json.loads(result.stdout)["gaps"]] == [
        "ClusterClass fleet/aks is not in the input"
    ]


def test_a_change_to_one_of_two_classes_is_not_blamed_on_a_cluster_that_may_use_the_other(repo):
    repo.commit(as_roots(AKS, "staging", "prod"))
    changed = edited(AKS, operation("{op: add, path: /spec/template/spec/maxPods, value: 50}"))
    repo.write({"staging/class.yaml": changed["class.yaml"]})
    result = run("plan", "--git=main", "--offline")
    assert result.exit_code == 0
    assert "no Cluster in the input uses this class" in result.stdout
