"""Generators are found by their parsed documents, and each object knows those that deliver it."""

import gzip
import json

import pytest

from fieldlock.documents.write import to_yaml
from fieldlock.model.objects import id_of
from tests.gitops.repo import (
    URL,
    application,
    chart,
    claim,
    config_map,
    deployment,
    flux_kustomization,
    plan,
    release,
    resource,
    write_files,
)
from tests.gitops.test_selection import as_flow_yaml, as_json

SPELLINGS = {
    "flow": lambda obj: as_flow_yaml([obj]).encode(),
    "json": lambda obj: as_json([obj]).encode(),
    "quoted keys": lambda obj: json.dumps(obj, separators=(",", " : ")).replace('"', "'").encode(),
    "escapes": lambda obj: as_json([obj]).replace(".", "\\u002e").replace("/", "\\/").encode(),
    "list": lambda obj: to_yaml({"apiVersion": "v1", "kind": "List", "items": [obj]}).encode(),
    "utf-16": lambda obj: as_json([obj]).encode("utf-16"),
    "gzip": lambda obj: gzip.compress(to_yaml(obj).encode()),
}


@pytest.fixture(params=SPELLINGS)
def spell(request, repo):
    def write(name, obj):
        write_files(repo.root, {name: ""})
        (repo.root / name).write_bytes(SPELLINGS[request.param](obj))

    return write


def chains(manifests):
    return {str(id_of(each.value)): [*map(str, each.delivered_by)] for each in manifests}


def test_an_application_is_followed(repo, spell):
    spell("argocd/app.yaml", application(path="apps"))
    repo.commit({"apps/web.yaml": deployment()})
    repo.write({"apps/web.yaml": deployment("shop")})
    assert [(each["target"], each["namespace"]) for each in repo.plan().changes] == [("argocd", "shop")]


def test_a_url_shows_that_others_are_not_this_repository(repo, spell):
    spell("argocd/own.yaml", application("own", path="own"))
    repo.commit({"own/map.yaml": config_map("map"), "apps/web.yaml": deployment()})
    repo.write({"argocd/other.yaml": application("other", path="apps", repoURL=f"{URL}-of-others")})
    assert "not this repository" in repo.plan().gaps["Application argocd/other"]


def test_an_unlisted_application_is_named(repo, spell):
    spell("argocd/root.yaml", application(path="argocd/web"))
    listed = {"argocd/kustomization.yaml": {"resources": ["map.yaml"]}, "argocd/map.yaml": config_map("map")}
    repo.commit({**listed, "argocd/web/web.yaml": deployment()})
    repo.write({"argocd/web/web.yaml": deployment("shop")})
    assert list(repo.plan().gaps) == ["argocd/web/web.yaml"]


def test_the_files_of_an_application_set_that_needs_an_api_are_named(repo, spell):
    spec = {
        "generators": [{"matrix": {"generators": [{"plugin": {}}, {"git": {"files": [{"path": "fleet/*.json"}]}}]}}]
    }
    spell("set.yaml", resource("argoproj.io/v1alpha1", "ApplicationSet", "web", spec=spec))
    repo.commit()
    repo.write({"fleet/prod.json": '{"app": "new"}'})
    assert list(repo.plan().gaps) == ["fleet/prod.json"]


def test_variables_for_another_target_are_named(repo, spell):
    post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    spell("clusters/prod/sync.yaml", flux_kustomization("apps", "./apps", postBuild=post_build))
    repo.commit({"bootstrap/vars.yaml": config_map("vars", "flux-system", SIZE="2Gi"), "apps/a.yaml": claim("${SIZE}")})
    repo.edit("bootstrap/vars.yaml", "2Gi", "1Gi")
    assert list(repo.plan().gaps) == ["ConfigMap flux-system/vars"]


def test_two_folders_reach_the_paths_above_them(repo, spell):
    for side in ("old", "new"):
        spell(f"{side}/argocd/app.yaml", application(path="apps"))
        repo.write({f"{side}/apps/web.yaml": deployment(side)})
    assert plan("old/argocd", "new/argocd").actions == {"Deployment web": "replace"}


def test_each_object_knows_the_chain_that_delivers_it(repo):
    repo.commit(
        {
            "clusters/prod/sync.yaml": flux_kustomization("tenants", "./tenants"),
            "tenants/shop.yaml": flux_kustomization("shop", "./shop"),
            "shop/release.yaml": release(source="GitRepository", name="./charts/web"),
            **chart("charts/web"),
        }
    )
    repo.edit("charts/web/values.yaml", "web", "shop")
    (target,) = repo.inputs().targets
    chain = ["Kustomization flux-system/tenants", "Kustomization flux-system/shop", "HelmRelease shop/web"]
    expected = {name: chain[:depth] for depth, name in enumerate([*chain, "Deployment shop/web"])}
    assert chains(target.old) == chains(target.new) == expected


def test_an_unchanged_build_has_the_chain_of_each_side(repo):
    repo.commit(
        {
            "argocd/apps.yaml": [application(name, path=name) for name in ("east", "west")],
            **{f"{name}/map.yaml": config_map(name) for name in ("east", "west")},
            "east/app.yaml": application("outer", path="outer"),
            "outer/app.yaml": application("inner", path="inner"),
            "inner/web.yaml": deployment(),
        }
    )
    repo.git("mv", "east/app.yaml", "west/app.yaml")
    (target,) = repo.inputs().targets
    firsts = [chains(side)["Application argocd/inner"][0] for side in (target.old, target.new)]
    assert firsts == ["Application argocd/east", "Application argocd/west"]
