"""A file that ends inside a block scalar, with no newline, is read as the tool that applies it reads it."""

import json
import os
import subprocess

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from tests.gitops.repo import application, chart, config_map, flux_kustomization, flux_source, plan, release

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: motd}\nimmutable: true\ndata:\n  text: "
UNENDED = f"{HEAD}|\n    hello"
OTHER = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
SHOWS_VALUES = {"web/templates/motd.yaml": f"{HEAD}{{{{ toJson .Values.text }}}}\n"}
VALUES = "app: web\ntext: |\n  hello"
ENDINGS = [
    *(f"{HEAD}{style}\n    hello{end}" for style in ("|", ">", "|+", "|-") for end in ("", "\n", "\n\n", "\n  ")),
    UNENDED.replace("\n", "\r\n"),
    f"{UNENDED}\n---\n{OTHER.strip()}",
    f"{OTHER}---\n{UNENDED}",
    f"{UNENDED}\n---",
    f"{UNENDED}\n# the end",
]


def output_of(tool, *arguments, **options):
    environment = {**os.environ, "KUBECONFIG": os.devnull}
    command = [tool_path(tool), *arguments]
    return subprocess.run(command, check=True, capture_output=True, env=environment, **options).stdout


def text_in(data, **options):
    return next(each.value["data"]["text"] for each in read_documents(data, "f", **options) if "data" in each.value)


def planned_text(repo):
    return next(each for name, each in repo.objects().items() if name.endswith("motd")).value["data"]["text"]


@pytest.mark.parametrize("text", ENDINGS)
def test_each_reading_is_that_of_its_tool(tmp_path, text):
    (tmp_path / "motd.yaml").write_bytes(data := text.encode())
    (tmp_path / "kustomization.yaml").write_text("resources: [motd.yaml]\n")
    by_kubectl = output_of("kubectl", "label", "--local", "--filename=-", "a=b", "--output=json", input=data)
    parsed = {}
    assert text_in(data, parsed=parsed) == text_in(by_kubectl)
    assert text_in(data, parsed=parsed, ends_last_line=False) == text_in(output_of("kustomize", "build", tmp_path))


@pytest.mark.parametrize(
    ("files", "arguments", "actions"),
    [
        ({}, [], {}),
        ({}, ["--applier=kubectl"], {}),
        ({}, ["--applier=argocd"], {}),
        ({}, ["--applier=flux"], {"ConfigMap motd": "replace"}),
        ({".fieldlock.yaml": "applier: flux\n"}, [], {"ConfigMap motd": "replace"}),
        ({"app/kustomization.yaml": "resources: [motd.yaml]\n"}, [], {"ConfigMap motd": "replace"}),
        ({"cluster/app.yaml": flux_kustomization("app", "./app")}, [], {"ConfigMap motd": "replace"}),
        ({"cluster/app.yaml": application(path="app")}, [], {}),
        ({"cluster/app.yaml": application(path="app")}, ["--applier=flux"], {}),
    ],
)
def test_adding_the_newline_changes_an_object_only_under_kustomize(repo, files, arguments, actions):
    repo.commit({"app/motd.yaml": UNENDED, **files})
    repo.write({"app/motd.yaml": f"{UNENDED}\n"})
    assert repo.plan(*arguments).actions == actions


@pytest.mark.parametrize(
    ("manager", "actions"), [("kustomize-controller", {}), ("kubectl", {"ConfigMap motd": "replace"})]
)
def test_a_stored_object_shows_who_reads_the_file(repo, manager, actions):
    metadata = {"name": "motd", "namespace": "default", "uid": "1", "managedFields": [{"manager": manager}]}
    stored = {**config_map("motd", text="hello"), "immutable": True, "metadata": metadata}
    item = UNENDED.replace("\n", "\n  ")
    repo.write({"old.json": json.dumps(stored), "new.yaml": f"apiVersion: v1\nkind: List\nitems:\n- {item}"})
    assert plan("old.json", "new.yaml").actions == actions


@pytest.mark.parametrize(
    "settings",
    [
        "generatorOptions: {disableNameSuffixHash: true}\n"
        "configMapGenerator:\n- name: motd\n  literals:\n  - |\n    text=hello",
        "helmCharts: [{name: web, releaseName: web}]",
        "helmCharts: [{name: web, releaseName: web, valuesInline: {a: b}}]",
        "helmCharts: [{name: web, releaseName: web, valuesInline: {a: b}, valuesMerge: replace}]",
        "helmCharts: [{name: web, releaseName: web, valuesFile: own.yaml}]",
        "helmCharts: [{name: web, releaseName: web, valuesFile: own.yaml, valuesInline: {a: b}}]",
        "helmCharts: [{name: web, releaseName: web, additionalValuesFiles: [own.yaml], valuesInline: {a: b}}]",
    ],
)
def test_what_is_rewritten_for_kustomize_builds_as_it_was_written(repo, settings):
    repo.commit()
    files = {**chart("web", values=VALUES), **SHOWS_VALUES}
    repo.write({f"app/charts/{name}": text for name, text in files.items()})
    repo.write({"app/kustomization.yaml": settings, "app/own.yaml": "text: |\n  own"})
    (target,) = (target for target in repo.inputs().targets if target.name == "app")
    (planned,) = (each.value["data"]["text"] for each in target.new if "data" in each.value)
    assert planned == text_in(output_of("kustomize", "build", "--enable-helm", "app"))


@pytest.mark.parametrize("files", [{"web/templates/motd.yaml": UNENDED}, SHOWS_VALUES])
def test_a_chart_is_read_by_helm(repo, files):
    repo.commit()
    repo.write({**chart("web", values=VALUES), **files})
    assert planned_text(repo) == text_in(output_of("helm", "template", "web"))


@pytest.mark.parametrize(("flags", "changes"), [([], True), (["--applier=flux"], True), (["--applier=kubectl"], False)])
def test_the_values_of_a_release_in_a_plain_file_reach_its_chart_as_the_applier_reads_them(repo, flags, changes):
    unended = f"{to_yaml(release(source='GitRepository'))}  values:\n    text: |\n      hello"
    repo.commit({**chart("web"), **SHOWS_VALUES, "cluster/web.yaml": unended})
    repo.write({"cluster/web.yaml": f"{unended}\n"})
    assert repo.plan(*flags).actions == ({"HelmRelease web": "update", "ConfigMap motd": "replace"} if changes else {})


def test_flux_reads_values_from_a_config_map_to_the_last_byte(repo):
    repo.commit({**chart("web"), **SHOWS_VALUES})
    values = config_map("values", "shop", **{"values.yaml": VALUES})
    installed = release(source="GitRepository", valuesFrom=[{"kind": "ConfigMap", "name": "values"}])
    repo.write({"cluster/web.yaml": [values, installed]})
    assert planned_text(repo) == "hello"


def test_flux_reads_the_values_files_of_a_chart_to_the_last_byte(repo):
    repo.commit({**chart("web"), **SHOWS_VALUES, "web/prod.yaml": VALUES})
    repo.write({"cluster/web.yaml": release(source="GitRepository", chart_spec={"valuesFiles": ["web/prod.yaml"]})})
    assert planned_text(repo) == "hello"


def test_flux_reads_the_values_files_of_a_published_chart_to_the_last_byte(repo, charts):
    charts.publish("1.0.0", {"templates/motd.yaml": SHOWS_VALUES["web/templates/motd.yaml"], "prod.yaml": VALUES})
    repo.commit()
    source = flux_source("HelmRepository", "charts", url=charts.url)
    repo.write({"cluster/web.yaml": [source, release(chart_spec={"valuesFiles": ["prod.yaml"]})]})
    assert planned_text(repo) == "hello"
