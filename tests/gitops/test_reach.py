"""Changes whose effect is far from the file that changed. Each is planned or named, and none passes in silence."""

import pytest

from fieldlock.documents.write import to_yaml
from tests.gitops.repo import (
    URL,
    application,
    chart,
    claim,
    config_map,
    deployment,
    flux_kustomization,
    flux_source,
    plan,
    release,
    resource,
    write_files,
)

LOCAL_RELEASE = release(source="GitRepository", name="./charts/web", chart_spec={"reconcileStrategy": "Revision"})


def test_a_library_chart_reaches_the_release_of_a_named_target(repo):
    dependency = {"name": "common", "version": "1.0.0", "repository": "file://../../library/common"}
    repo.commit(
        {
            ".fieldlock.yaml": {"targets": [{"name": "prod", "paths": ["clusters/prod"]}]},
            "clusters/prod/sync.yaml": flux_kustomization("apps", "./apps"),
            "apps/release.yaml": LOCAL_RELEASE,
            **chart("charts/web", app="{{ include `app` . }}", dependencies=[dependency]),
            "library/common/Chart.yaml": {"apiVersion": "v2", "name": "common", "version": "1.0.0", "type": "library"},
            "library/common/templates/_app.tpl": '{{ define "app" }}old{{ end }}',
        }
    )
    repo.edit("library/common/templates/_app.tpl", "old", "new")
    assert repo.plan().actions == {"Deployment web": "replace"}


@pytest.mark.parametrize("way", ["patch", "variable"])
def test_values_reach_a_release_whose_file_does_not_name_them(repo, way):
    operation = {"op": "add", "path": "/spec/valuesFrom", "value": [{"kind": "ConfigMap", "name": "prod-values"}]}
    spec, written = {"patches": [{"target": {"kind": "HelmRelease"}, "patch": to_yaml([operation])}]}, []
    if way == "variable":
        spec, written = {"postBuild": {"substitute": {"ENV": "prod"}}}, [{"kind": "ConfigMap", "name": "${ENV}-values"}]
    repo.commit(
        {
            "clusters/prod/sync.yaml": flux_kustomization("apps", "./apps", **spec),
            "clusters/prod/values.yaml": config_map("prod-values", "shop", **{"values.yaml": "app: old"}),
            "apps/release.yaml": release(source="GitRepository", name="./charts/web", valuesFrom=written),
            **chart("charts/web"),
        }
    )
    repo.edit("clusters/prod/values.yaml", "app: old", "app: new")
    assert repo.plan().actions.get("Deployment web") == "replace"


def test_a_release_in_a_build_that_fails_is_named_when_its_source_changes(repo):
    source = flux_source("OCIRepository", "web-chart", "shop", url="oci://registry.invalid/web", ref={"tag": "1.0.0"})
    repo.commit(
        {
            "clusters/prod/sync.yaml": [flux_kustomization("apps", "./apps"), source],
            "apps/kustomization.yaml": {"resources": ["release.yaml"], "components": ["https://git.invalid/base"]},
            "apps/release.yaml": release(chartRef={"kind": "OCIRepository", "name": "web-chart"}),
        }
    )
    repo.edit("clusters/prod/sync.yaml", "1.0.0", "2.0.0")
    assert "--offline fetches nothing" in repo.plan("--offline").gaps["Kustomization flux-system/apps"]


def test_a_broken_root_is_named_when_the_paths_leave_it_out(repo):
    repo.commit(
        {
            "clusters/prod/kustomization.yaml": {"resources": ["sync.yaml"]},
            "clusters/prod/sync.yaml": flux_kustomization("apps", "./apps"),
            "apps/web.yaml": deployment(),
        }
    )
    repo.write({"clusters/prod/kustomization.yaml": {"resources": ["sync.yaml", "typo.yaml"]}})
    repo.write({"apps/web.yaml": deployment("shop")})
    assert repo.plan("apps").gaps == {"clusters/prod": "typo.yaml does not exist"}


def test_a_values_file_that_no_release_uses_is_named(repo):
    unused = ["charts/web/values-prod.yaml", "envs/prod/values.yaml"]
    repo.commit({**chart("charts/web"), **dict.fromkeys([*unused, "charts/web/ci/test-values.yaml"], "app: old")})
    repo.write(dict.fromkeys([*unused, "charts/web/ci/test-values.yaml", "mkdocs.yaml"], "app: new"))
    assert list(repo.plan().gaps) == unused
    planned = repo.plan("charts/web", "--values", unused[0])
    assert (planned.actions, planned.gaps) == ({"Deployment release-name": "replace"}, {})


def test_the_files_that_steer_an_application_set_that_needs_an_api_are_named(repo):
    source = {"repoURL": URL, "path": "charts/web", "helm": {"valueFiles": ["../../envs/{{ .name }}.yaml"]}}
    spec = {
        "generators": [
            {"matrix": {"generators": [{"pullRequest": {}}, {"git": {"files": [{"path": "fleet/**/config.json"}]}}]}}
        ],
        "template": {"spec": {"source": source}},
    }
    steering = ["envs/prod.yaml", "fleet/eu/prod/config.json"]
    repo.commit(
        {"set.yaml": resource("argoproj.io/v1alpha1", "ApplicationSet", "web", spec=spec), **chart("charts/web")}
    )
    repo.write(dict.fromkeys([*steering, "renovate.json"], '{"app": "new"}'))
    gaps = repo.plan().gaps
    assert list(gaps) == steering
    assert all("ApplicationSet web" in reason for reason in gaps.values())


def test_a_switch_to_another_branch_is_named(repo):
    source = flux_source("GitRepository", "flux-system", url=URL, ref={"branch": "main"})
    repo.commit(
        {
            "clusters/prod/sync.yaml": [source, flux_kustomization("apps", "./apps")],
            "argocd/app.yaml": application(path="apps"),
            "apps/web.yaml": deployment(),
        }
    )
    repo.edit("argocd/app.yaml", "HEAD", "main")
    assert repo.plan().gaps == {}
    for file in ("argocd/app.yaml", "clusters/prod/sync.yaml"):
        repo.edit(file, "main", "next")
    assert set(repo.plan().gaps) == {"Application argocd/web", "Kustomization flux-system/apps"}


def test_each_changed_variant_in_one_folder_is_planned(repo):
    repo.commit({"deploy/dev.yaml": deployment(), "deploy/prod.yaml": deployment()})
    repo.write({"deploy/dev.yaml": deployment(replicas=2), "deploy/prod.yaml": deployment("shop")})
    actions = {change["target"]: change["action"] for change in repo.plan().changes}
    assert actions == {"deploy/dev.yaml": "update", "deploy/prod.yaml": "replace"}


def test_a_second_change_to_one_object_of_a_target_is_named(repo):
    apps = [application(name=name, path=name) for name in ("dev", "prod")]
    repo.commit({"argocd/apps.yaml": apps, "dev/web.yaml": deployment(), "prod/web.yaml": deployment()})
    repo.write({"dev/web.yaml": deployment(replicas=2), "prod/web.yaml": deployment("shop")})
    assert list(repo.plan().gaps) == ["Deployment shop/web"]
    repo.write({"prod/web.yaml": deployment(replicas=2)})
    assert repo.plan().gaps == {}


def test_a_new_overlay_does_not_hide_a_deletion_from_its_sibling(repo):
    base = {"base/kustomization.yaml": {"resources": ["web.yaml"]}, "base/web.yaml": deployment()}
    overlay = {"resources": ["../base", "claim.yaml"]}
    repo.commit({**base, "prod/kustomization.yaml": overlay, "prod/claim.yaml": claim()})
    repo.write({"prod/kustomization.yaml": {"resources": ["../base"]}, "prod/claim.yaml": None})
    repo.write({"dev/kustomization.yaml": overlay, "dev/claim.yaml": claim()})
    claims = {each["target"]: each["action"] for each in repo.plan().changes if each["name"] == "data"}
    assert claims == {"prod": "delete", "dev": "create"}


def test_what_an_unlisted_application_delivers_is_named(repo):
    repo.commit(
        {
            "argocd/kustomization.yaml": {"resources": ["map.yaml"]},
            "argocd/map.yaml": config_map("map"),
            "argocd/root.yaml": application(path="argocd/web"),
            "argocd/web/web.yaml": deployment(),
        }
    )
    repo.write({"argocd/web/web.yaml": deployment("shop"), "argocd/draft.yaml": claim()})
    gaps = repo.plan().gaps
    assert list(gaps) == ["argocd/web/web.yaml"]
    assert gaps["argocd/web/web.yaml"].startswith("Application argocd/web is not followed")


def test_variables_that_are_applied_by_hand_are_named_until_a_target_joins_them(repo):
    post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    repo.commit(
        {
            "clusters/prod/sync.yaml": flux_kustomization("apps", "./apps", postBuild=post_build),
            "bootstrap/vars.yaml": config_map("vars", "flux-system", SIZE="10Gi"),
            "apps/claim.yaml": claim("${SIZE}"),
        }
    )
    repo.edit("bootstrap/vars.yaml", "10Gi", "1Gi")
    assert list(repo.plan().gaps) == ["ConfigMap flux-system/vars"]
    repo.write({".fieldlock.yaml": {"targets": [{"name": "prod", "paths": ["clusters/prod", "bootstrap"]}]}})
    planned = repo.plan()
    assert (planned.actions["PersistentVolumeClaim data"], planned.gaps) == ("replace", {})


def test_files_in_utf_16_are_followed_and_their_variables_found(repo):
    for size in ("10Gi", "1Gi"):
        repo.commit()
        sync = flux_kustomization("apps", "./apps", postBuild={"substitute": {"SIZE": size}})
        for name, content in {"clusters/prod/sync.yaml": sync, "apps/claim.yaml": claim("${SIZE}")}.items():
            repo.write({name: ""})
            (repo.root / name).write_text(to_yaml(content), encoding="utf-16")
    assert repo.plan().actions["PersistentVolumeClaim data"] == "replace"


RELEASE_BEHIND_A_BUILD = {
    "clusters/prod/sync.yaml": flux_kustomization("apps", "./apps"),
    "apps/release.yaml": LOCAL_RELEASE,
}
WITH_VALUES_FILE = release(source="GitRepository", name="./charts/web", chart_spec={"valuesFiles": ["envs/prod.yaml"]})
INNER_APPLICATION = application("inner", path="charts/web", helm={"valueFiles": ["/envs/prod.yaml"]})


@pytest.mark.parametrize("folder", [".", "clusters/prod"])
def test_any_file_of_a_chart_reaches_its_release_between_two_folders(repo, folder):
    for side in ("old", "new"):
        helper = {"charts/web/templates/_app.tpl": f'{{{{ define "app" }}}}{side}{{{{ end }}}}'}
        write_files(
            repo.root / side, RELEASE_BEHIND_A_BUILD | chart("charts/web", app="{{ include `app` . }}") | helper
        )
    assert plan(f"old/{folder}", f"new/{folder}").actions == {"Deployment web": "replace"}


def test_a_values_file_reaches_an_application_through_a_link(repo):
    repo.write({"argocd/app.yaml": INNER_APPLICATION, "envs/large.yaml": "app: old"})
    (repo.root / "envs/prod.yaml").symlink_to("large.yaml")
    repo.commit(chart("charts/web"))
    repo.edit("envs/large.yaml", "old", "new")
    assert repo.plan().actions == {"Deployment inner": "replace"}


@pytest.mark.parametrize("way", ["helmCharts", "default values", "inline values"])
def test_an_application_that_an_unchanged_chart_yields_is_followed(repo, way):
    files = chart("boot", values="app: boot\n") | {"boot/templates/extra.yaml": "{{ toYaml .Values.extra }}"}
    helm = {"valuesObject": {"extra": INNER_APPLICATION}} if way == "inline values" else {}
    if way == "helmCharts":
        files = chart("boot/charts/apps", templates=[INNER_APPLICATION])
        files["boot/kustomization.yaml"] = {"helmCharts": [{"name": "apps"}]}
    elif way == "default values":
        files["boot/values.yaml"] += to_yaml({"extra": INNER_APPLICATION})
    root = application("root", path="boot", helm=helm)
    repo.commit({"argocd/root.yaml": root, "envs/prod.yaml": "app: old", **files, **chart("charts/web")})
    repo.edit("envs/prod.yaml", "old", "new")
    assert repo.plan().actions == {"Deployment inner": "replace"}


@pytest.mark.parametrize(
    ("files", "subject"),
    [
        ({"sync.yaml": f"{to_yaml(WITH_VALUES_FILE)}\tbroken"}, "sync.yaml"),
        ({"sync.yaml": f"{to_yaml(flux_kustomization('envs', './envs'))}\tbroken"}, "sync.yaml"),
        (
            {
                "argocd/kustomization.yaml": {"resources": ["inner.yaml"], "components": ["https://git.invalid/base"]},
                "argocd/inner.yaml": INNER_APPLICATION,
            },
            "argocd",
        ),
    ],
)
def test_an_unchanged_generator_that_cannot_be_read_is_named_if_it_names_a_changed_file(repo, files, subject):
    repo.commit({**files, **chart("charts/web"), "envs/prod.yaml": "app: old"})
    repo.write({"other.yaml": config_map("other"), "envs/prod.yaml": "app: old"})
    assert repo.plan("--offline").gaps == {}
    repo.edit("envs/prod.yaml", "old", "new")
    planned = repo.plan("--offline")
    assert (list(planned.gaps), planned.status) == ([subject], 0)
