import json
from base64 import b64encode
from pathlib import Path

import pytest
from click.testing import CliRunner

from fieldlock.cli.main import fieldlock
from fieldlock.cluster.crds import install_crd
from tests.cli.plan_runner import plan
from tests.cluster.objects import new_group, widget, widget_crd

PASSWORD = "hunter2-hunter2"
FILE = Path(".fieldlock/cluster.json")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".fieldlock.yaml").write_text(f"snapshot: {FILE}\n")


def snapshot(kubeconfig, *flags):
    arguments = ["snapshot", str(FILE), "--kubeconfig", str(kubeconfig), *flags]
    result = CliRunner().invoke(fieldlock, arguments, catch_exceptions=False)
    assert result.exit_code == 0
    return result


def described_crd(group):
    crd = widget_crd(group)
    size = {"type": "integer", "description": "Long prose.", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
    spec = {"type": "object", "properties": {"size": size, "description": {"type": "string"}}}
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return crd


def claim(storage_class, size):
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class}
    spec["resources"] = {"requests": {"storage": size}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec}


def planned(old, new):
    return json.loads(plan(old, new, "-o", "json").stdout)


def test_a_plan_uses_the_clusters_crds_and_classes(control_plane, namespace):
    group = new_group()
    install_crd(control_plane.client, described_crd(group))
    storage_class = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": namespace}}
    control_plane.client.create({**storage_class, "provisioner": "example.com/disk", "parameters": {"key": PASSWORD}})
    snapshot(control_plane.kubeconfig)
    assert "Long prose" not in FILE.read_text()
    assert PASSWORD not in FILE.read_text()

    old, new = ({**widget(group, namespace), "spec": {"size": size, "description": "mine"}} for size in (1, 2))
    changes = planned([old, claim(namespace, "1Gi")], [new, claim(namespace, "2Gi")])["changes"]
    assert [[finding["path"] for finding in change["findings"]] for change in changes] == [
        ["spec.size"],
        ["spec.resources.requests.storage"],
    ]
    assert [change["blocks"] for change in changes] == [True, True]
    assert [change["checkedBy"] for change in changes] == [["crd"], ["kubernetes 1.34"]]


def test_it_names_webhooks_and_kinds_that_the_cluster_lacks(control_plane, namespace):
    client, group = control_plane.client, new_group()
    install_crd(client, widget_crd(group))
    webhook = {
        "name": f"widgets.{group}",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": "https://127.0.0.1:1/"},
        "rules": [{"apiGroups": [group], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["widgets"]}],
    }
    configuration = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    client.create({**configuration, "metadata": {"name": group}, "webhooks": [webhook]})
    snapshot(control_plane.kubeconfig)
    client.delete(*configuration.values(), group)

    old = widget(group, namespace)
    new = {**old, "metadata": {**old["metadata"], "labels": {"a": "b"}}}
    assert f"widgets.{group} (Widget)" in planned([old], [new])["notices"][0]
    assert f"widgets.{group}" not in str(planned([], [new])["notices"])
    assert "lacks Widget.elsewhere.example.com" in planned([], [widget("elsewhere.example.com", "a")])["notices"][0]


def test_the_file_changes_only_with_the_cluster_and_its_age_is_mentioned(control_plane, namespace):
    snapshot(control_plane.kubeconfig)
    aged = FILE.read_text().replace(json.loads(FILE.read_text())["taken"], "2020-01-31")
    FILE.write_text(aged)
    assert "up to date" in snapshot(control_plane.kubeconfig).stdout
    assert FILE.read_text() == aged
    assert "dates from 2020-01-31" in plan([], [claim("a", "1Gi")]).stdout

    install_crd(control_plane.client, widget_crd(new_group()))
    snapshot(control_plane.kubeconfig)
    assert "dates from" not in plan([], [claim("a", "1Gi")]).stdout


def test_of_argo_cds_secrets_no_credential_is_kept(control_plane, namespace):
    labels = {"argocd.argoproj.io/secret-type": "cluster", "env": "production"}
    metadata = {"name": "one", "namespace": namespace, "labels": labels, "annotations": {"copy": PASSWORD}}
    data = {"name": "east", "server": "https://east.example.com", "config": PASSWORD}
    control_plane.client.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
    snapshot(control_plane.kubeconfig, "--argocd-namespace", namespace)
    kept = {"name": "east", "labels": labels, "server": data["server"], "project": "", "annotations": {"copy": None}}
    assert json.loads(FILE.read_text())["argocdClusters"] == [kept]
    assert PASSWORD not in FILE.read_text()
    assert b64encode(PASSWORD.encode()).decode() not in FILE.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind: ConfigMap\n", "this is not a snapshot"),
        ('{"formatVersion": 2}', "only a later fieldlock can read"),
        ('{"formatVersion": 1, "taken": "2026-01-01",\n"kubernetesVersion": "new", "apis": {}}', "cluster.json:2"),
    ],
)
def test_a_file_that_is_no_snapshot_is_neither_used_nor_overwritten(text, cause):
    FILE.parent.mkdir()
    FILE.write_text(text)
    for arguments in (["snapshot", str(FILE)], ["plan", "old", "new"]):
        assert cause in str(CliRunner().invoke(fieldlock, arguments).exception)
    assert FILE.read_text() == text


def test_an_account_without_rights_gets_the_version_and_warnings(control_plane, namespace):
    assert "may not list CustomResourceDefinition" in snapshot(control_plane.kubeconfig_for(namespace)).stderr
    taken = json.loads(FILE.read_text())
    assert (taken["kubernetesVersion"], taken["crds"]) == ("1.34", None)
    assert taken["apis"]["apps/v1"]["Deployment"] == "deployments"
