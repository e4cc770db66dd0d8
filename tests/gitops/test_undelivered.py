"""A finding in files that nothing delivers does not block, unless there is any doubt of that."""

import pytest

from fieldlock.model.targets import UNDELIVERED_NOTE
from tests.gitops.repo import application, chart, claim, deployment, flux_kustomization, flux_source, release, resource

SCRATCH = "extras/scratch/kustomization.yaml"
FILES = {
    "argocd/web.yaml": application(path="apps/web"),
    "apps/web/claim.yaml": claim(),
    SCRATCH: {"resources": ["web.yaml"]},
    "extras/scratch/web.yaml": deployment(),
}
CHARTS = {"repoURL": "https://charts.example.com", "chart": "apps", "targetRevision": "1.0.0"}
SET = {
    "generators": [{"pullRequest": {"github": {"owner": "acme", "repo": "fleet"}}}],
    "template": {"metadata": {"name": "{{branch}}"}, "spec": application(path="{{branch}}")["spec"]},
}
FOR_CLUSTERS = {
    "generators": [{"clusters": {"selector": {"matchLabels": {"env": "prod"}}}}],
    "template": {"metadata": {"name": "{{name}}"}, "spec": application(cluster="{{name}}", path="apps/web")["spec"]},
}
OWN_CLUSTER = resource("v1", "Secret", "own", stringData={"name": "own", "server": "https://kubernetes.default.svc"})
OWN_CLUSTER["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster"}


def changed(repo, files=None):
    repo.commit(FILES | (files or {}))
    repo.git("tag", "v1.0.0")
    repo.write({"extras/scratch/web.yaml": deployment("shop")})
    return repo


@pytest.mark.parametrize(
    "files",
    [
        {},
        {SCRATCH: "resources: [web.yaml]", "argocd/web.yaml": flux_kustomization("web", "apps/web")},
        {"argocd/cache.yaml": application("cache", **CHARTS, helm={"valuesObject": {"path": "/healthz"}})},
    ],
    ids=["argocd", "flux", "beside a pulled chart"],
)
def test_it_is_shown_with_the_reason(repo, files):
    planned = changed(repo, files).plan("--offline")
    assert (planned.status, planned.actions) == (0, {"Deployment web": "replace"})
    assert UNDELIVERED_NOTE in planned.changes[0]["outcome"]["notes"]


def test_the_ways_to_make_it_block(repo):
    changed(repo)
    assert [repo.plan("--offline", each).status for each in ("--strict", "extras/scratch", ".")] == [1, 1, 1]
    repo.write({".fieldlock.yaml": {"targets": [{"name": "scratch", "paths": ["extras/scratch"]}]}})
    assert repo.plan("--offline").status == 1


def test_a_broken_build_does_not_block_either(repo):
    changed(repo).write({SCRATCH: {"resources": ["absent.yaml"]}})
    planned = repo.plan("--offline")
    assert (planned.status, repo.plan("--offline", "--strict").status) == (0, 1)
    assert planned.gaps["extras/scratch"].endswith(UNDELIVERED_NOTE)


DOUBTS = {
    "nothing of the repository is delivered": {"argocd/web.yaml": application(**CHARTS)},
    "a set needs an API": {"argocd/set.yaml": resource("argoproj.io/v1alpha1", "ApplicationSet", "a", spec=SET)},
    "a set for an unknown cluster": {
        "argocd/set.yaml": resource("argoproj.io/v1alpha1", "ApplicationSet", "a", spec=FOR_CLUSTERS)
    },
    "another repository": {"argocd/a.yaml": application("a", path="a", repoURL="https://git.example.com/acme/other")},
    "an artifact": {
        "argocd/a.yaml": [
            flux_source("OCIRepository", "all", url="oci://registry.example.com/all"),
            flux_kustomization("a", "scratch", sourceRef={"kind": "OCIRepository", "name": "all"}),
        ]
    },
    "a pinned revision": {"argocd/a.yaml": application("a", path="extras/scratch", targetRevision="v1.0.0")},
    "a plugin": {"argocd/a.yaml": application("a", path="apps/web", plugin={"name": "own"})},
    "a remote base": {"apps/web/kustomization.yaml": {"resources": ["https://git.example.com/acme/other//apps"]}},
    "a chart's values": {"argocd/a.yaml": application("a", **CHARTS, helm={"values": "apps: [{path: extras/x}]"})},
    "a release's values": {"argocd/a.yaml": release(values={"kustomization": {"path": "./extras/scratch"}})},
    "a chart that is installed by hand": chart("root", templates=[application("a", path="{{ .Values.app }}")]),
    "an unlisted generator": {"extras/scratch/a.yaml": application("a", path="extras/scratch")},
    "a broken file": {"more/a.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: ["},
    "a script": {"Makefile": "apply:\n\tkubectl apply -k extras/scratch\n"},
    "a glob in Terraform": {"main.tf": 'locals { root_path = "extras/*" }'},
    "values that are given by hand": {"setup/values.yaml": {"sync": {"path": "./extras"}}},
    "another tool's object": {"a.yaml": resource("configsync.gke.io/v1", "RootSync", "a", spec={"dir": "extras"})},
    "an Application inside an object": {
        "apps/web/a.yaml": resource("a.example/v1", "Object", "a", spec=application(path="extras/scratch"))
    },
    "outermost generators above it": {"extras/a.yaml": application("a", path="apps/web")},
    "outermost generators beside it": {"extras/flux/a.yaml": flux_kustomization("a", "apps/web")},
    "a set whose clusters may be registered elsewhere": {
        "argocd/set.yaml": [OWN_CLUSTER, resource("argoproj.io/v1alpha1", "ApplicationSet", "a", spec=FOR_CLUSTERS)]
    },
    "a helmfile": {"helmfile.yaml": {"releases": [{"name": "a", "chart": "extras/scratch"}]}},
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_it_blocks_when_in_doubt(repo, doubt):
    planned = changed(repo, DOUBTS[doubt]).plan("--offline")
    assert [each["blocks"] for each in planned.changes if each["name"] == "web"] == [True]
    assert ("cannot be ruled out" in planned.output) == (doubt != "nothing of the repository is delivered")


@pytest.mark.parametrize(
    ("doubt", "cause"),
    [
        ("a plugin", "not everything that Application argocd/a delivers is known"),
        ("an unlisted generator", "extras/scratch/a.yaml may hold"),
        ("a script", "Makefile names extras/scratch"),
        ("a chart's values", "the settings of Application argocd/a"),
        ("outermost generators beside it", "whatever applies extras/flux may apply all of extras"),
        ("a helmfile", "helmfile.yaml may refer"),
    ],
)
def test_the_doubt_is_named(repo, doubt, cause):
    assert cause in changed(repo, DOUBTS[doubt]).plan("--offline").changes[0]["outcome"]["notes"][-1]
    repo.write({SCRATCH: {"resources": ["absent.yaml"]}})
    assert cause in repo.plan("--offline").gaps["extras/scratch"]


def test_a_cluster_that_has_no_generator_blocks(repo):
    sync = flux_kustomization("flux-system", "clusters/prod")
    repo.commit({"clusters/prod/flux-system/sync.yaml": sync, "clusters/edge/web.yaml": deployment()})
    repo.write({"clusters/edge/web.yaml": deployment("shop")})
    assert repo.plan("--offline").status == 1


def test_a_chart_whose_published_copy_is_a_dependency_blocks(repo):
    dependency = {"name": "web", "version": "*", "repository": "oci://registry.example.com/charts"}
    umbrella = {"apiVersion": "v2", "name": "all", "version": "1.0.0", "dependencies": [dependency]}
    repo.commit({"argocd/a.yaml": application(path="all"), "all/Chart.yaml": umbrella, **chart("charts/web")})
    repo.write({"charts/web/values.yaml": "app: shop"})
    assert repo.plan("--offline").status == 1


def test_it_blocks_beside_an_excluded_cluster(repo):
    changed(repo, {"edge/a.yaml": application("a", path="extras/scratch")})
    assert repo.plan("--offline", "--exclude=edge").status == 1


@pytest.mark.parametrize(
    ("sync", "status", "result"),
    [
        (application(path="apps/web", spec={"syncPolicy": {"automated": {"prune": True}}}), 1, "deleted"),
        (flux_kustomization("web", "apps/web"), 1, "deleted"),
        (flux_kustomization("web", "apps/web", prune=False), 0, "kept"),
    ],
)
def test_an_object_that_moves_out_of_what_is_delivered_leaves_its_sync(repo, sync, status, result):
    moved = claim()
    moved["metadata"]["namespace"] = "shop"
    repo.commit({"syncs/web.yaml": sync, "apps/web/claim.yaml": moved, "apps/web/web.yaml": deployment()})
    repo.write({"apps/web/claim.yaml": None, "archive/claim.yaml": moved})
    planned = repo.plan("--offline")
    (change,) = planned.changes
    assert (planned.status, change["action"], change["outcome"]["result"]) == (status, "delete", result)
