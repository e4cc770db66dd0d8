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
def test_a_change_to_one_folder_reaches_the_cluster(new, words, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PATH", str(tool_path("kustomize").parent), prepend=os.pathsep)
    folders = [name.partition("/")[0] for name in apart(AKS)]
    syncs = (SYNC.replace("NUMBER", str(number)).replace("FOLDER", name) for number, name in enumerate(folders))
    repo = Repo(tmp_path)
    repo.commit({**apart(AKS), "management/syncs.yaml": "".join(syncs)})
    repo.write(apart(new))

    plan = json.loads(run("plan", "--git=main", "--offline", "-o", "json").stdout)

    (cluster,) = (change for change in plan["changes"] if change["kind"] == "Cluster")
    assert (cluster["action"], cluster["blocks"], plan["gaps"]) == ("reject", True, [])
    assert words in cluster["findings"][0]["message"]
