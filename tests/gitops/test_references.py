"""A change that makes one of Flux's or Argo CD's objects name something that the repository lacks gets a warning."""

import pytest

from tests.gitops.repo import URL, application, config_map, flux_kustomization, flux_source, resource


def warned(planned):
    assert planned.status == 0, planned.output
    found = ((change, finding) for change in planned.report["changes"] for finding in change["findings"])
    return [(change["name"], each["path"]) for change, each in found if each["rule"] == "gitops/reference"]


def flux_cluster(name):
    return {
        f"clusters/{name}/flux-system/gotk-sync.yaml": [
            flux_source("GitRepository", "flux-system", url=URL),
            flux_kustomization("flux-system", f"clusters/{name}"),
        ],
        f"clusters/{name}/infra.yaml": flux_kustomization("infra", "infra", prune=False),
        f"clusters/{name}/apps.yaml": flux_kustomization(
            "apps", "apps", dependsOn=[{"name": "infra"}, {"name": "cni"}]
        ),
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("apps", "    name: flux-system", "    name: flux-sytem", [("apps", "spec.sourceRef")]),
        ("apps", "name: infra", "name: infr", [("apps", "spec.dependsOn[0]")]),
        ("infra", "name: infra", "name: base", [("apps", "spec.dependsOn[0]")]),
        ("apps", "name: infra", "name: flux-system", []),
        ("apps", "name: cni", "name: network", []),
        ("apps", "10m", "5m", []),
    ],
)
def test_flux(repo, file, old, new, expected):
    applied = {f"{name}/a.yaml": config_map(name, "shop") for name in ("apps", "infra")}
    repo.commit(flux_cluster("prod") | flux_cluster("staging") | applied)
    repo.edit(f"clusters/prod/{file}.yaml", old, new)

    assert warned(repo.plan()) == expected


@pytest.mark.parametrize("kind", ["Application", "ApplicationSet"])
@pytest.mark.parametrize(("project", "is_broken"), [("shpo", True), ("platform", False), ("default", False)])
def test_argo_cd(repo, kind, project, is_broken):
    own = application(path="apps", spec={"project": "shop"})
    if kind == "ApplicationSet":
        template = {"metadata": {"name": "{{app}}"}, "spec": own["spec"]}
        spec = {"generators": [{"list": {"elements": [{"app": "a"}, {"app": "b"}]}}], "template": template}
        own = resource(own["apiVersion"], kind, "web", "argocd", spec=spec)
    projects = [resource(own["apiVersion"], "AppProject", name, "argocd") for name in ("shop", "platform")]
    repo.commit({"argocd/web.yaml": own, "projects/all.yaml": projects, "apps/a.yaml": config_map("a")})
    repo.edit("argocd/web.yaml", "project: shop", f"project: {project}")

    assert [name for name, _ in warned(repo.plan())] == (["web"] if is_broken else [])
