import json
import subprocess

import pytest

from fieldlock.documents.write import to_yaml
from fieldlock.model.errors import FieldlockError
from tests.gitops.repo import chart, config_map, flux_kustomization, helm, job, plan, release, resource


def test_plain_charts_take_the_flags(repo):
    repo.write({**chart("old"), **chart("new", app="{{ .Values.app }}{{ .Values.more }}"), "own.yaml": "app: file"})
    planned = plan("old", "new", "--values=own.yaml", "--set=more=-set", "--release-name=own", "--namespace=shop")
    (change,) = planned.changes
    assert (change["namespace"], change["name"], change["action"]) == ("shop", "own", "replace")
    finding = change["findings"][0]
    assert (finding["old"], finding["new"], finding["file"]) == ("file", "file-set", "new/templates/deployment.yaml")


@pytest.mark.parametrize("values", ["prod.yaml", "new/prod.yaml"])
def test_a_values_file_of_the_chart_is_read_from_each_side(repo, values):
    repo.write({**chart("old"), **chart("new"), "old/prod.yaml": "app: one", "new/prod.yaml": "app: two"})
    assert plan("old", "new", "--values", values).actions == {"Deployment release-name": "replace"}


def test_a_values_file_is_read_from_each_side_of_a_branch(repo):
    repo.commit({**chart("web"), "envs/prod.yaml": "app: one"})
    repo.write({"envs/prod.yaml": "app: two"})
    assert repo.plan("web", "--values=envs/prod.yaml").actions == {"Deployment release-name": "replace"}


def test_an_installed_manifest_against_a_chart(repo):
    repo.write(chart("web"))
    repo.write({"live.yaml": subprocess.check_output(["helm", "template", "own", "web"], text=True)})
    assert plan("live.yaml", "web", "--release-name=own", "--namespace=shop").actions == {}
    assert plan("live.yaml", "web", "--release-name=own", "--set=app=b").actions == {"Deployment own": "replace"}


def test_what_a_chart_draws_at_random_is_unknown(repo):
    secret = resource("v1", "Secret", "token", immutable=True, stringData={"token": "{{ randAlphaNum 16 }}"})
    drawn = [secret, job("cd ${HOME}; {{ now.UnixNano }}")]
    repo.write({**chart("old", templates=drawn), **chart("new", templates=drawn, app="renamed")})
    planned = plan("old", "new")
    assert (planned.actions, planned.gaps) == ({"Deployment release-name": "replace"}, {})


def test_a_hook_with_a_generated_name_is_kept(repo):
    hook = {**job("migrate"), "metadata": {"generateName": "migrate-", "annotations": {"helm.sh/hook": "pre-upgrade"}}}
    repo.write({**chart("old"), **chart("new", templates=[hook])})
    assert plan("old", "new").actions == {"Job migrate-": "create"}


def test_dependencies_are_fetched_without_touching_the_chart(repo, charts):
    charts.publish("1.0.0")
    charts.publish("2.0.0", app="renamed")
    dependencies = [
        {"name": "web", "version": "1.0.0", "repository": charts.url},
        {"name": "jobs", "version": "0.1.0", "repository": "file://../jobs"},
    ]
    repo.commit(
        {
            "app/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "0.1.0", "dependencies": dependencies},
            "jobs/Chart.yaml": {"apiVersion": "v2", "name": "jobs", "version": "0.1.0"},
            "jobs/templates/job.yaml": job("one"),
        }
    )
    repo.edit("app/Chart.yaml", "1.0.0", "2.0.0")
    repo.write({"jobs/templates/job.yaml": job("two")})
    planned = repo.plan()
    assert (planned.actions, planned.targets) == ({"Deployment release-name": "replace", "Job run": "replace"}, {"app"})
    assert [path.name for path in (repo.root / "app").iterdir()] == ["Chart.yaml"]


def test_a_chart_that_stops_rendering_fails_but_one_that_needs_values_does_not(repo):
    repo.commit(chart("web"))
    repo.write(chart("other", app="{{ required `app is needed` .Values.none }}"))
    planned = repo.plan()
    assert planned.status == 0
    assert "app is needed" in planned.gaps["other"]
    repo.write(chart("web", app="{{ .Values.a.b.c }}"))
    assert repo.plan().status != 0


def test_errors_name_their_cause(repo, monkeypatch):
    repo.write({**chart("old"), **chart("new", app="{{ end }}")})
    with pytest.raises(FieldlockError, match=r"new/Chart.yaml: helm: .*templates/deployment.yaml:8"):
        plan("old", "new")
    with pytest.raises(FieldlockError, match=r"typo\.yaml: no such file"):
        plan("old", "old", "--values=typo.yaml")
    monkeypatch.setenv("PATH", str(repo.root))
    with pytest.raises(FieldlockError, match="helm is needed"):
        plan("old", "new")


def test_a_values_file_that_does_not_parse_is_named_with_its_line(repo):
    repo.commit({**chart("web"), "prod.yaml": "app: a\n"})
    repo.write({"prod.yaml": "app:\n\tname: a\n"})
    (gap,) = repo.plan("web", "--values", "prod.yaml").report["gaps"]
    assert (gap["file"], gap["line"]) == ("prod.yaml", 2)


def test_a_chart_is_upgraded_unless_it_is_new(repo):
    upgrading = "{{ if .Release.IsUpgrade }}" + to_yaml(job("migrate")) + "{{ end }}"
    repo.write({**chart("old"), **chart("new"), "new/templates/job.yaml": upgrading})
    assert plan("old", "new").actions == {"Job run": "create"}
    assert plan("/dev/null", "new").actions == {"Deployment release-name": "create"}


def test_a_schema_counts_for_values_that_are_given_or_that_met_it(repo):
    schema = {"web/values.schema.json": '{"required": ["host"], "properties": {"app": {"enum": ["web", "shop"]}}}'}
    repo.commit({**chart("web"), **schema})
    repo.write({"web/values.yaml": "app: shop\n"})
    assert repo.plan().actions == {"Deployment release-name": "replace"}
    repo.write({"web/values.yaml": "app: till\n"})
    assert "schema" in repo.plan("web", "--set=host=a").gaps["web"]
    repo.commit({"web/values.yaml": "app: web\nhost: a\n"})
    repo.write({"web/values.yaml": "app: web\n"})
    planned = repo.plan()
    assert (planned.status, "host" in planned.gaps["web"]) == (1, True)


@pytest.mark.parametrize("key", ["$ref", "$schema", "$dynamicRef"])
def test_a_schema_makes_helm_fetch_nothing(repo, charts, each_helm, key):
    schema = json.dumps({key: f"{charts.url}/schema.json"})
    repo.write({**chart("old"), **chart("new", app="shop"), "new/values.schema.json": schema})
    assert (plan("old", "new", "--set=a=b").actions, charts.requests) == ({"Deployment release-name": "replace"}, [])


@pytest.mark.parametrize("version", [">=1.0.0 <2.0.0", "2.x"])
def test_a_lock_file_counts_until_its_range_changes_but_always_for_flux(repo, charts, each_helm, version):
    def publish(version):
        charts.publish(version, templates=[config_map("shown", text=version)])

    publish("1.0.0")
    own = {"name": "web", "version": ">=1.0.0 <2.0.0", "repository": charts.url, "tags": ["a"], "condition": "b.on"}
    own["import-values"] = [{"parent": "a", "child": "b"}]
    repo.write({"app/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "0.1.0", "dependencies": [own]}})
    helm("dependency", "update", "app")
    repo.commit({"app/charts/web-1.0.0.tgz": None})
    publish("1.1.0")
    publish("2.0.0")
    repo.edit("app/Chart.yaml", own["version"], version)
    repo.edit("app/Chart.yaml", "0.1.0", "0.2.0")
    assert repo.objects()["ConfigMap shown"].value["data"] == {"text": "2.0.0" if version == "2.x" else "1.0.0"}
    repo.write(
        {
            "cluster/sync.yaml": flux_kustomization("apps", "apps"),
            "apps/a.yaml": release(source="GitRepository", name="app"),
        }
    )
    assert repo.objects()["ConfigMap shop/shown"].value["data"] == {"text": "1.0.0"}


@pytest.mark.parametrize("merge", ["merge", "override", "replace"])
@pytest.mark.parametrize("file", [{}, {"valuesFile": "own.yaml"}])
def test_helm_charts_get_the_values_that_kustomize_gives_them(repo, merge, file):
    entry = {"name": "web", "releaseName": "web", "valuesInline": {"a": "inline", "b": "inline"}, "valuesMerge": merge}
    shown = config_map("shown", text="{{ .Values.a }} {{ .Values.b }} {{ .Values.c }}")
    repo.write(chart("app/charts/web", values="{app: web, a: chart, c: chart}", templates=[shown]))
    repo.write({"app/kustomization.yaml": {"helmCharts": [entry | file]}, "app/own.yaml": "{b: file, c: file}"})
    repo.write({"built.yaml": subprocess.check_output(["kustomize", "build", "--enable-helm", "app"], text=True)})
    assert plan("built.yaml", "app").actions == {}
