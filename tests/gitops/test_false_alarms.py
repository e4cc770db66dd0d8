"""Changes that are harmless, though a naive reading of the repository would block them."""

import base64

import pytest
from click.testing import CliRunner

from fieldlock.cli.plan import command
from fieldlock.documents.write import to_yaml
from tests.gitops.repo import (
    URL,
    application,
    chart,
    claim,
    config_map,
    deployment,
    flux_kustomization,
    job,
    release,
    resource,
)

VARIABLES = {"substitute": {"A": "b"}, "substituteFrom": [{"kind": "Secret", "name": "in-the-cluster"}]}
SYNC = {"clusters/prod/sync.yaml": flux_kustomization("apps", "./apps", postBuild=VARIABLES)}


def local_release(**spec):
    return release(source="GitRepository", name="./charts/web", **spec)


def test_a_job_named_for_the_revision_is_a_new_job(repo):
    migration = {**job("{{ .Values.script }}"), "metadata": {"name": "run-{{ $.Release.Revision }}"}}
    files = chart("charts/web", templates=[migration])
    repo.commit({**SYNC, **files, "apps/release.yaml": local_release(values={"script": "old"})})
    repo.edit("apps/release.yaml", "old", "new")
    assert repo.plan().actions == {"HelmRelease web": "update", "Job run-3": "create", "Job run-2": "delete"}


def test_a_variable_stays_unknown_when_a_chart_changes_its_case(repo):
    repo.commit({**SYNC, **chart("charts/web", app="{{ lower .Values.app }}"), "apps/map.yaml": config_map("map")})
    repo.write({"apps/release.yaml": local_release(values={"app": "${APP}"})})
    assert repo.plan().actions["Deployment web"] == "create"


def test_empty_options_do_not_choose_the_tool_of_an_application(repo):
    source = {"repoURL": URL, "path": "web", "directory": {"recurse": False, "jsonnet": {}}}
    repo.commit({"argocd/app.yaml": application(**source), **chart("web")})
    repo.edit("web/values.yaml", "web", "shop")
    assert repo.plan().actions == {"Deployment web": "replace"}


def test_the_root_of_another_repository_is_not_ours(repo):
    repo.commit({"map.yaml": config_map("map")})
    source = {"repoURL": "https://git.example.com/acme/shop", "path": ".", "helm": {"releaseName": "shop"}}
    repo.write({"argocd/app.yaml": application(**source)})
    planned = repo.plan()
    assert planned.status == 0
    assert "not this repository" in planned.gaps["Application argocd/web"]


def test_a_file_that_is_encrypted_whole_is_named_and_not_planned(repo):
    def encrypted(data):
        text = f"ENC[AES256_GCM,data:{data},iv:aXY=,tag:dGFn,type:str]"
        return resource(text, text, text, stringData={"key": text}, sops={"mac": text})

    repo.commit({"secret.sops.yaml": encrypted("b2xk")})
    repo.write({"secret.sops.yaml": encrypted("bmV3")})
    planned = repo.plan()
    assert (planned.status, planned.actions, list(planned.gaps)) == (0, {}, ["secret.sops.yaml"])


def test_strict_lets_through_the_change_that_fixes_a_build(repo):
    repo.commit({"app/kustomization.yaml": {"resources": ["wbe.yaml"]}, "app/web.yaml": deployment()})
    repo.commit({"map.yaml": "apiVersion: v1\nkind: ["})
    repo.write({"app/kustomization.yaml": {"resources": ["web.yaml"]}, "map.yaml": config_map("map")})
    planned = repo.plan("--strict")
    assert (planned.status, set(planned.gaps)) == (0, {"app", "map.yaml"})


def test_one_release_in_two_clusters_is_counted_once(repo):
    clusters = {f"clusters/{name}/sync.yaml": flux_kustomization("apps", "./apps") for name in ("a", "b")}
    repo.commit({**clusters, "apps/release.yaml": release()})
    repo.edit("apps/release.yaml", "1.0.0", "2.0.0")
    output = CliRunner().invoke(command, ["--git", "main", "--offline"]).output
    assert "1 release changed and was NOT checked" in output
    assert "(in clusters/a, clusters/b)" in output


def test_a_secret_is_hidden_as_a_number_and_in_base64_too(repo):
    shown = config_map("shown", pin="{{ .Values.pin }}", token="{{ b64enc .Values.token }}")
    secret = resource(
        "v1", "Secret", "private", "shop", stringData={"values.yaml": "pin: 918273\ntoken: hunter2-token"}
    )
    repo.commit({**SYNC, **chart("charts/web", templates=[shown]), "apps/secret.yaml": secret})
    repo.write({"apps/release.yaml": local_release(valuesFrom=[{"kind": "Secret", "name": "private"}])})
    text = to_yaml(repo.objects()["ConfigMap shop/shown"].value)
    assert "918273" not in text
    assert base64.b64encode(b"hunter2-token").decode() not in text


def test_what_missing_values_leave_blank_is_not_invalid(repo):
    files = chart("charts/web")
    files["charts/web/templates/deployment.yaml"] = to_yaml(deployment()).replace("web:1", "{{ .Values.image }}")
    repo.commit({**SYNC, **files, "apps/map.yaml": config_map("map")})
    repo.write({"apps/release.yaml": local_release(valuesFrom=[{"kind": "Secret", "name": "elsewhere"}])})
    planned = repo.plan()
    assert (planned.status, planned.actions["Deployment web"]) == (0, "create")
    assert list(planned.gaps) == ["HelmRelease shop/web"]


def test_a_move_into_a_build_that_cannot_run_is_no_deletion(repo):
    remote = "https://git.invalid/base"
    repo.commit(
        {
            "clusters/prod/sync.yaml": [flux_kustomization(name, f"./{name}") for name in "ab"],
            "a/all.yaml": [claim(), claim(name="data-old"), config_map("map")],
            "b/kustomization.yaml": {"components": [remote]},
        }
    )
    repo.write({"a/all.yaml": config_map("map"), "b/claim.yaml": claim()})
    repo.write({"b/kustomization.yaml": {"components": [remote], "resources": ["claim.yaml"]}})
    planned = repo.plan("--offline")
    assert planned.actions == {"PersistentVolumeClaim data-old": "delete"}
    assert list(planned.gaps) == ["Kustomization flux-system/b"]


@pytest.mark.parametrize(
    "choice",
    [
        '{{ if .Capabilities.APIVersions.Has "batch/v1/CronJob" }}batch/v1{{ else }}batch/v1beta1{{ end }}',
        '{{ if .Capabilities.APIVersions.Has "batch/v1beta1" }}batch/v1beta1{{ else }}batch/v1{{ end }}',
    ],
)
def test_a_chart_sees_the_apis_that_a_cluster_serves(repo, choice):
    cron = resource("API", "CronJob", "run", spec={"schedule": "@daily", "jobTemplate": {"spec": job("a")["spec"]}})
    repo.commit()
    repo.write({**chart("web"), "web/templates/cron.yaml": to_yaml(cron).replace("API", choice)})
    assert repo.plan().actions["CronJob run"] == "create"
