"""A build that fails or lacks a part is reported at the file to edit."""

import pytest

from tests.gitops.repo import application, deployment, flux_kustomization, resource

BASE = "apps/base/kustomization.yaml"
FILES = {
    "apps/prod/kustomization.yaml": {"resources": ["../shop"]},
    "apps/shop/kustomization.yaml": {"resources": ["../base"]},
    BASE: {"resources": ["web.yaml"]},
    "apps/base/web.yaml": deployment(),
}
FLUX = {"clusters/prod/apps.yaml": flux_kustomization("apps", "apps/prod")}
AS_COMPONENT = {"apps/shop/kustomization.yaml": {"components": ["../base"]}}


def gap_of(planned):
    (gap,) = planned.report["gaps"]
    return gap["file"], gap["line"], gap["reason"]


@pytest.mark.parametrize(
    "files", [FILES | FLUX, FILES | FLUX | AS_COMPONENT, {BASE: FILES[BASE]}], ids=["base", "component", "top"]
)
def test_a_misspelt_field(repo, files):
    repo.commit(files)
    repo.write({BASE: "namespace: shop\nresource: [web.yaml]\n"})
    assert gap_of(repo.plan()) == (BASE, 2, 'kustomize: invalid Kustomization: json: unknown field "resource"')


def test_a_patch_that_matches_nothing(repo):
    repo.commit(FILES)
    repo.write({BASE: {"resources": ["web.yaml"], "patches": [{"path": "patch.yaml"}]}})
    repo.write({"apps/base/patch.yaml": deployment(name="other")})
    file, _, reason = gap_of(repo.plan())
    assert (file, "other" in reason, "accumulat" in reason) == (BASE, True, False)


def test_a_broken_root_names_the_application_that_delivers_the_file(repo):
    template = {"metadata": {"name": "{{app}}"}, "spec": application(path="apps/{{app}}")["spec"]}
    spec = {"generators": [{"list": {"elements": [{"app": "base"}, {"app": "shop"}]}}], "template": template}
    apps = resource("argoproj.io/v1alpha1", "ApplicationSet", "apps", "argocd", spec=spec)
    repo.commit(FILES | {"apps/kustomization.yaml": {"resources": ["set.yaml", "prod"]}, "apps/set.yaml": apps})
    repo.write({BASE: {"resources": ["wbe.yaml"]}})
    assert gap_of(repo.plan())[2] == "wbe.yaml does not exist (this file is delivered by Application argocd/base)"


def test_a_chart_that_was_not_pulled(repo):
    charts = "helmCharts:\n- name: cache\n  repo: https://charts.example.com\n  version: 1.0.0\nresources: [web.yaml]\n"
    repo.commit(FILES | {BASE: charts})
    repo.edit(BASE, "1.0.0", "1.1.0")
    assert gap_of(repo.plan("--offline"))[:2] == (BASE, 4)
