"""A chart with dependencies is planned as the real helm builds and templates it."""

import shutil

import pytest

from fieldlock.documents.write import to_yaml
from tests.gitops.repo import chart, config_map, flux_source, helm, job, plan, release

pytestmark = pytest.mark.usefixtures("each_helm")
NAMED = {"templates/deployment.yaml": to_yaml(config_map("{{ .Chart.Name }}", version="{{ .Chart.Version }}"))}


def parent(*dependencies):
    return {"app/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "0.1.0", "dependencies": [*dependencies]}}


def assert_planned_as_helm_templates(repo, expected):
    """With the dependencies packed under `charts/`, and with them still to be pulled."""
    repo.write({"by-helm.yaml": helm("template", "release-name", "app").stdout})
    assert set(plan("/dev/null", "by-helm.yaml").actions) == expected
    packed = plan("by-helm.yaml", "app", "--offline")
    for archive in (repo.root / "app/charts").glob("*.tgz"):
        archive.unlink()
    pulled = plan("by-helm.yaml", "app")
    assert (packed.actions, packed.gaps, pulled.actions, pulled.gaps) == ({}, {}, {}, {})


def test_the_lock_file_settles_each_use_of_a_chart(repo, charts):
    for version in ("1.0.0", "2.0.0"):
        charts.publish(version, NAMED)
    uses = {"first": "1.x", "second": "2.x"}
    repo.write(parent(*({"name": "web", "alias": a, "version": v, "repository": charts.url} for a, v in uses.items())))
    helm("dependency", "update", "app")
    for version in ("1.1.0", "2.1.0"):
        charts.publish(version, NAMED)
    assert_planned_as_helm_templates(repo, {"ConfigMap first", "ConfigMap second"})


def test_an_ignore_file_covers_its_own_chart_and_no_dependency(repo, charts):
    def shown(name):
        return to_yaml(config_map(name))

    charts.publish("1.0.0", {**NAMED, "templates/secrets.yaml": shown("of-web")})
    files = {
        "app/.helmignore": "secrets.yaml\n*.md\n",
        "app/templates/secrets.yaml": shown("ignored-in-app"),
        "app/templates/draft.yaml": shown("of-app"),
        "app/charts/README.md": "Not a chart.",
        "app/charts/folder/Chart.yaml": {"apiVersion": "v2", "name": "copied", "version": "0.1.0"},
        "app/charts/folder/templates/kept.yaml": shown("of-copied"),
        "app/charts/folder/templates/secrets.yaml": shown("ignored-in-copied"),
        "jobs/Chart.yaml": {"apiVersion": "v2", "name": "jobs", "version": "0.1.0"},
        "jobs/.helmignore": "draft.yaml\n",
        "jobs/templates/draft.yaml": shown("ignored-in-jobs"),
        "jobs/templates/secrets.yaml": shown("of-jobs"),
    }
    web = {"name": "web", "version": "1.0.0", "repository": charts.url}
    repo.write({**files, **parent(web, {"name": "jobs", "version": "0.1.0", "repository": "file://../jobs"})})
    helm("dependency", "update", "app")
    names = ("web", "of-web", "of-app", "of-copied", "of-jobs")
    assert_planned_as_helm_templates(repo, {f"ConfigMap {name}" for name in names})


def test_a_chart_of_api_version_1_and_a_dependency_in_a_registry(repo, charts, registry):
    registry.push(charts.publish("1.0.0", NAMED))
    registry.log_in()
    web = {"name": "web", "alias": "own", "version": "^1", "repository": f"oci://{registry.secure_host}/charts"}
    metadata = {"apiVersion": "v1", "name": "app", "version": "0.1.0"}
    repo.write({"app/Chart.yaml": metadata, "app/requirements.yaml": {"dependencies": [web]}, "app/.helmignore": "ci/"})
    helm("dependency", "update", "app")
    registry.push(charts.publish("1.1.0", NAMED))
    assert_planned_as_helm_templates(repo, {"ConfigMap own"})


def test_the_ignore_file_in_an_archive_hides_nothing(repo, charts):
    source = flux_source("HelmRepository", "charts", url=charts.url)
    for version, file in (("1.0.0", "old.yaml"), ("2.0.0", "new.yaml")):
        charts.publish(version, {"templates/secrets.yaml": to_yaml(job(version)), **NAMED}, name="jobs")
        jobs = {"name": "jobs", "version": version, "repository": charts.url}
        charts.publish(version, {".helmignore": "secrets.yaml\n"}, dependencies=[jobs])
        repo.write({file: [source, release(version)]})
    assert plan("old.yaml", "new.yaml").actions["Job run"] == "replace"


def test_a_bump_of_a_packed_subchart_that_is_committed(repo, charts):
    def depend_on(version, app):
        charts.publish(version, app=app)
        repo.write(parent({"name": "web", "version": "*", "repository": charts.url}))
        helm("dependency", "update", "app")

    depend_on("1.0.0", "one")
    repo.commit()
    depend_on("2.0.0", "two")
    planned = repo.plan("--offline")
    assert (planned.actions, planned.gaps) == ({"Deployment release-name": "replace"}, {})


def test_a_packed_subchart_sees_the_revision_and_only_apis_that_are_served(repo, charts):
    migration = to_yaml(job("{{ .Chart.Version }}")).replace("name: run", "name: run-{{ .Release.Revision }}", 1)
    old_api = f'{{{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}}}\n{to_yaml(config_map("old"))}{{{{ end }}}}'
    for version in ("1.0.0", "2.0.0"):
        archive = charts.publish(version, {"templates/job.yaml": migration, "templates/old.yaml": old_api})
        repo.write(chart(version, name="app", templates=[]) | {f"{version}/templates/deployment.yaml": ""})
        (repo.root / version / "charts").mkdir()
        shutil.copy(archive, repo.root / version / "charts")
    assert plan("1.0.0", "2.0.0").actions == {"Job run-2": "delete", "Job run-3": "create"}
    assert "ConfigMap old" not in plan("/dev/null", "2.0.0").actions


def test_the_chart_that_helm_create_writes(repo):
    helm("create", "app")
    repo.commit()
    repo.edit("app/values.yaml", 'fullnameOverride: ""', "fullnameOverride: release-name-app")
    repo.edit("app/values.yaml", 'nameOverride: ""', "nameOverride: shop")
    planned = repo.plan()
    assert (planned.actions["Deployment release-name-app"], planned.gaps) == ("replace", {})
