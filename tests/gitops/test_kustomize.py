import os
import shutil

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.documents.write import to_yaml
from fieldlock.model.errors import FieldlockError
from tests.gitops.repo import chart, config_map, deployment, plan, resource

TOP = "app/kustomization.yaml"


def write_sides(repo, root=""):
    for side, app in (("old", "web"), ("new", "shop")):
        repo.write(
            {
                f"{root}{side}/base/kustomization.yaml": {"resources": ["web.yaml"]},
                f"{root}{side}/base/web.yaml": deployment(),
                f"{root}{side}/overlays/prod/kustomization.yaml": {
                    "resources": ["../../base"],
                    "patches": [{"path": "patch.yaml"}],
                },
                f"{root}{side}/overlays/prod/patch.yaml": deployment(app),
            }
        )


@pytest.mark.parametrize("root", ["", "../"], ids=["in a repository", "outside one"])
def test_plain_folders_are_built_and_findings_point_at_the_patch(repo, root):
    write_sides(repo, root)
    for below, target in (("/overlays/prod", None), ("/overlays/prod/kustomization.yaml", None), ("", "overlays/prod")):
        planned = plan(f"{root}old{below}", f"{root}new{below}")
        assert [(each["target"], each["action"]) for each in planned.report["changes"]] == [(target, "replace")]
        assert planned.line_of("Deployment") == (f"{root}new/overlays/prod/patch.yaml", "app: shop")


def test_a_file_against_a_kustomization(repo):
    write_sides(repo)
    assert plan("old/base/web.yaml", "new/overlays/prod").actions == {"Deployment web": "replace"}
    assert [each["action"] for each in plan("new/base", "old/base").report["changes"]] == ["unchanged"]


def test_kubectl_stands_in_for_kustomize_and_a_missing_tool_is_named(repo, monkeypatch):
    write_sides(repo)
    monkeypatch.setenv("PATH", str(tool_path("kubectl").parent))
    assert shutil.which("kustomize") is None
    assert plan("old", "new").actions == {"Deployment web": "replace"}
    monkeypatch.setenv("PATH", str(repo.root))
    with pytest.raises(FieldlockError, match="kustomize or kubectl is needed"):
        plan("old", "new")


@pytest.mark.parametrize(
    ("addition", "line"),
    [
        ("commonLabels:\n  team: shop\n", "team: shop"),
        (
            "patches:\n- target: {kind: Deployment}\n  patch: |\n    - op: add\n"
            "      path: /spec/template/metadata/labels/app\n      value: shop\n"
            "    - {op: copy, from: /spec/template/metadata/labels, path: /spec/selector/matchLabels}\n",
            "value: shop",
        ),
    ],
)
def test_findings_point_at_the_line_of_the_kustomization(repo, addition, line):
    repo.commit({TOP: "resources: [web.yaml]\n", "app/web.yaml": deployment()})
    repo.write({TOP: f"resources: [web.yaml]\n{addition}"})
    assert repo.plan().line_of("Deployment") == (TOP, line)


def test_generators_and_built_in_plugins_read_files_anywhere_in_the_repository(repo):
    generator = {"name": "settings", "files": ["../common/a.txt", "b=../common/a.txt"], "envs": ["../common/c.env"]}
    plugin = resource("builtin", "PatchTransformer", "scale", path="../common/patch.yaml")
    top = {"resources": ["web.yaml"], "transformers": ["plugin.yaml"], "configMapGenerator": [generator]}
    repo.commit()
    repo.write({TOP: {**top, "generatorOptions": {"disableNameSuffixHash": True}}, "app/plugin.yaml": plugin})
    repo.write({"app/web.yaml": deployment(), "common/patch.yaml": deployment(replicas=5)})
    repo.write({"common/a.txt": "text", "common/c.env": "C=1\n"})
    assert {name: each.value for name, each in repo.objects().items()} == {
        "ConfigMap settings": config_map("settings", b="text", C="1", **{"a.txt": "text"}),
        "Deployment web": deployment(replicas=5),
    }


def test_helm_charts_of_a_kustomization_are_templated(repo, charts):
    charts.publish("1.0.0")
    charts.publish("2.0.0", app="{{ .Values.app }}-v2")
    entry = {"name": "web", "repo": charts.url, "version": "1.0.0", "releaseName": "own", "valuesInline": {"app": "a"}}
    repo.commit({TOP: {"namePrefix": "x-", "helmCharts": [entry]}})
    repo.edit(TOP, "1.0.0", "2.0.0")
    planned = repo.plan()
    assert (planned.actions, planned.line_of("Deployment")) == (
        {"Deployment x-own": "replace"},
        (TOP, 'version: "2.0.0"'),
    )
    assert planned.changes[0]["findings"][0]["new"] == "a-v2"


def test_a_chart_beside_a_kustomization_is_part_of_it(repo):
    repo.commit({TOP: {"helmCharts": [{"name": "web", "releaseName": "own"}]}, **chart("app/charts/web")})
    repo.write({"app/charts/web/values.yaml": "app: shop"})
    planned = repo.plan()
    assert (planned.actions, planned.targets) == ({"Deployment own": "replace"}, {"app"})


def test_a_remote_resource_is_fetched_unless_offline(repo, charts):
    charts.responses["/web.yaml"] = to_yaml(deployment()).encode()
    repo.commit({TOP: {"resources": [f"{charts.url}/web.yaml"]}})
    repo.edit(TOP, "resources:", "commonLabels: {a: b}\nresources:")
    assert "--offline fetches nothing" in repo.plan("--offline").gaps["app"]
    assert charts.requests == []
    assert repo.plan().actions == {"Deployment web": "replace"}


def test_a_plugin_is_never_run(repo):
    plugin = resource("example.com/v1", "Decrypt", "secrets")
    plugin["metadata"]["annotations"] = {"config.kubernetes.io/function": "exec: {path: ./run.sh}"}
    repo.commit()
    repo.write(
        {TOP: {"generators": ["plugin.yaml"]}, "app/plugin.yaml": plugin, "app/run.sh": f"#!/bin/sh\n>{repo.root}/ran"}
    )
    (repo.root / "app/run.sh").chmod(0o755)
    planned = repo.plan()
    assert (planned.status, planned.gaps) == (
        0,
        {"app": "it needs the kustomize plugin Decrypt, and plugins are never run"},
    )
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize(
    "kustomization",
    [
        {"resources": ["../../beside/web.yaml"]},
        {"Resources": ["../../beside"]},
        {"configMapGenerator": [{"name": "a", "files": ["key=../../beside/web.yaml"]}]},
        {"transformers": [to_yaml(resource("builtin", "PatchTransformer", "a", path="../../beside/web.yaml"))]},
    ],
)
def test_reads_nothing_outside_the_repository(repo, kustomization):
    repo.commit({"../beside/web.yaml": deployment(), "../beside/kustomization.yaml": {"resources": ["web.yaml"]}})
    repo.write({TOP: kustomization})
    assert "outside the repository" in repo.plan().gaps["app"]


SECRET = resource("v1", "Secret", "a", stringData={"password": "hunter2"})


@pytest.mark.parametrize(
    "files",
    [
        {TOP: {"secretGenerator": [{"name": "a", "literals": ["hunter2"]}]}},
        {TOP: {"secretGenerator": [{"name": "a", "literals": ["a=hunter2", "a=hunter2"]}]}},
        {TOP: {"secretGenerator": [{"name": "a", "envs": ["env"]}]}, "app/env": "a=hunter2\na=hunter2"},
        {TOP: {"resources": ["a.yaml", "b.yaml"]}, "app/a.yaml": SECRET, "app/b.yaml": SECRET},
        {TOP: {"resources": ["a.yaml"]}, "app/a.yaml": {**SECRET, "metadata": {}}},
        {TOP: {"resources": ["a.yaml"]}, "app/a.yaml": {"password": "hunter2"}},
        {TOP: {"resources": ["a.yaml"]}, "app/a.yaml": "hunter2"},
        {TOP: {"patches": [{"patch": to_yaml(SECRET)}]}},
        {TOP: {"patches": [{"patch": "password: hunter2"}]}},
        {TOP: {"patches": [{"path": "a.yaml"}]}, "app/a.yaml": "password: hunter2"},
        {TOP: {"patchesStrategicMerge": ["a.yaml"]}, "app/a.yaml": "password: hunter2"},
        {TOP: {"resources": ["."]}},
    ],
)
def test_a_failed_build_quotes_no_value(repo, files):
    repo.commit()
    repo.write(files)
    planned = repo.plan()
    assert list(planned.gaps) == ["app"]
    assert "hunter2" not in planned.output
    assert "fieldlock-" not in planned.output


def test_several_overlays_against_nothing_are_targets_but_against_a_file_are_refused(repo):
    write_sides(repo)
    repo.write({"new/overlays/test/kustomization.yaml": {"resources": ["../../base"]}})
    assert plan(os.devnull, "new").targets == {"overlays/prod", "overlays/test"}
    with pytest.raises(FieldlockError, match="given twice"):
        plan("old/base/web.yaml", "new")


@pytest.mark.parametrize(
    "top",
    [
        {"resources": ["other.yaml", "base"], "namePrefix": "web-"},
        {
            "resources": ["other.yaml", "base"],
            "patches": [
                {"target": {"name": "web"}, "patch": '[{"op": "replace", "path": "/metadata/name", "value": "shop"}]'}
            ],
        },
    ],
    ids=["prefix", "renamed by a patch"],
)
def test_the_file_of_an_object_whose_name_does_not_show_it(repo, top):
    files = {"base/kustomization.yaml": {"resources": ["web.yaml"]}, "base/web.yaml": deployment()}
    repo.commit({"kustomization.yaml": top, "other.yaml": deployment(name="we"), **files})
    repo.write({"base/web.yaml": deployment("shop")})
    assert repo.plan().line_of("Deployment")[0] == "base/web.yaml"


@pytest.mark.parametrize("name", ["kustomization.yml", "Kustomization"])
def test_a_kustomization_below_two_folders_is_built_under_any_of_its_names(repo, name):
    for side in ("old", "new"):
        top = {"resources": ["web.yaml"], "labels": [{"pairs": {"team": side}, "includeSelectors": True}]}
        repo.write({f"{side}/app/{name}": top, f"{side}/app/web.yaml": deployment()})
    assert plan("old", "new").actions == {"Deployment web": "replace"}


@pytest.mark.parametrize("password", ["zqxj", "p@zqxj"])
def test_a_gap_does_not_show_the_password_of_a_remote_base(repo, password):
    repo.commit({TOP: {"resources": [f"https://ci:{password}@git.example.com/acme/base?ref=v1"]}})
    repo.edit(TOP, "v1", "v2")
    planned = repo.plan("--offline")
    assert "https://git.example.com/acme/base?ref=v2" in planned.gaps["app"]
    assert "zqxj" not in planned.output
