"""Overlays with different namespaces may include one cluster-scoped object, which kustomize then prints twice."""

import subprocess

import pytest

from tests.gitops.repo import application, chart, claim, deployment, flux_kustomization, plan, resource

VERSION = {"name": "v1", "served": True, "storage": True}
TIER = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
SCHEMA = {"type": "object", "properties": {"spec": {"type": "object", "properties": {"tier": TIER}}}}
CRD = {"group": "a.example", "scope": "Cluster", "names": {"kind": "Pool", "plural": "pools"}}
CRD["versions"] = [{**VERSION, "schema": {"openAPIV3Schema": SCHEMA}}]
FILES = {
    "app/kustomization.yaml": {"resources": ["a", "b", "web.yaml", "crd.yaml"]},
    "app/crd.yaml": resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "pools.a.example", spec=CRD),
    "app/web.yaml": deployment(),
    "app/a/kustomization.yaml": {"namespace": "a", "resources": ["../common"]},
    "app/b/kustomization.yaml": {"namespace": "b", "resources": ["../common"]},
    "app/common/kustomization.yaml": {"resources": ["pool.yaml"]},
    "app/common/pool.yaml": resource("a.example/v1", "Pool", "main", spec={"tier": "gold"}),
}
SYNCS = {
    "by hand": {},
    "flux": {"clusters/prod/app.yaml": flux_kustomization("app", "app")},
    "argocd": {"argocd/app.yaml": application(path="app")},
    "argocd in another cluster": {"argocd/app.yaml": application(cluster="east", path="app")},
}


def overlay(name, tier):
    patch = {"target": {"kind": "Pool"}, "patch": f"- {{op: add, path: /spec/tier, value: {tier}}}\n"}
    return {f"app/{name}/kustomization.yaml": {"namespace": name, "resources": ["../common"], "patches": [patch]}}


@pytest.mark.parametrize("sync", SYNCS)
def test_the_copies_are_one_object(repo, sync):
    repo.commit(FILES | SYNCS[sync])
    repo.edit("app/web.yaml", "web:1", "web:2")
    repo.write({"app/b/kustomization.yaml": {"namespace": "c", "resources": ["../common"]}})
    planned = repo.plan()
    assert (planned.status, planned.gaps, planned.actions) == (0, {}, {"Deployment web": "update"})
    repo.edit("app/common/pool.yaml", "gold", "silver")
    planned = repo.plan()
    assert (planned.status, planned.gaps, planned.actions["Pool main"]) == (1, {}, "replace")


@pytest.mark.parametrize(("sync", "status"), [("by hand", 1), ("flux", 1), ("argocd", 0)])
def test_only_argo_cd_drops_an_earlier_copy(repo, sync, status):
    repo.commit(FILES | SYNCS[sync])
    repo.write(overlay("a", "silver"))
    assert repo.plan().status == status


def test_copies_that_change_in_different_ways_are_a_gap(repo):
    repo.commit(FILES | SYNCS["flux"])
    repo.write(overlay("a", "silver") | overlay("b", "bronze"))
    assert "only one was planned" in repo.plan().gaps["Pool a/main"]


def test_the_output_of_kustomize_can_be_given_as_a_file(repo):
    repo.write(FILES)
    built = subprocess.run(["kustomize", "build", "app"], check=True, capture_output=True, text=True).stdout
    assert built.count("tier: gold") == 2
    repo.write({"old.yaml": built, "new.yaml": built.replace("gold", "silver")})
    assert plan("old.yaml", "new.yaml").actions == {"Pool main": "replace"}


@pytest.mark.parametrize("others", [[], [application(path="app")]], ids=["alone", "with a sync"])
def test_an_object_that_is_written_twice_blocks_only_the_change_that_repeats_it(repo, others):
    repo.commit(chart("root", templates=[*others, claim()]) | {"app/web.yaml": deployment(name="app")})
    repo.write(chart("root", templates=[*others, claim(), claim()]))
    assert repo.plan().status == 1
    repo.commit()
    repo.write({"root/values.yaml": "app: shop"})
    planned = repo.plan()
    assert (planned.status, planned.report["status"], repo.plan("--strict").status) == (0, "incomplete", 1)
    assert "given twice" in planned.gaps["root"]
