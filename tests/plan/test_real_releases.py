"""What belongs to a Helm release: the plan of a chart against real Helm on a real API server."""

import os
import subprocess

import pytest

from fieldlock.appliers.registry import APPLIERS
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.model.objects import SyncSettings
from fieldlock.model.tool_versions import ToolVersions
from tests.gitops.repo import plan, write_files
from tests.plan.samples import config_map, marked
from tests.plan.test_real_appliers import CRD, hook

CHART = {"Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n"}


@pytest.fixture(params=["3", "4"])
def helm(request, control_plane, namespace, tmp_path, monkeypatch):
    """Writes the files as the chart `tmp_path/VERB`, and runs Helm on it."""
    monkeypatch.setenv("PATH", str(tool_path("helm", request.param).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)

    def run(verb, files=None):
        if files is not None:
            write_files(tmp_path / verb, CHART | files)
        environment = {**os.environ, "KUBECONFIG": str(control_plane.kubeconfig), "HOME": str(tmp_path)}
        command = ["helm", verb, "shop", *([] if files is None else [f"./{verb}"]), "--namespace", namespace]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def definition(namespace):
    group = f"{namespace}.example.com"
    return CRD | {"metadata": {"name": f"widgets.{group}"}, "spec": CRD["spec"] | {"group": group}}


def results(planned):
    return [change["outcome"]["result"] for change in planned.changes]


def test_a_crd_cannot_move_into_the_templates(helm, namespace):
    assert helm("install", {"crds/a.yaml": definition(namespace)}).returncode == 0

    upgraded = helm("upgrade", {"templates/a.yaml": definition(namespace)})

    assert "invalid ownership metadata" in upgraded.stderr
    assert results(plan("install", "upgrade")) == ["refused"]


def test_a_crd_that_leaves_the_templates_is_deleted(helm, namespace, control_plane):
    crd = definition(namespace)
    assert helm("install", {"templates/a.yaml": crd}).returncode == 0

    assert helm("upgrade", {"crds/a.yaml": crd}).returncode == 0

    stored = control_plane.client.find(crd["apiVersion"], crd["kind"], crd["metadata"]["name"])
    assert stored is None or "deletionTimestamp" in stored["metadata"]
    assert results(plan("install", "upgrade")) == ["deleted"]


@pytest.mark.parametrize("phase", ["pre-delete", "post-rollback"])
def test_an_upgrade_does_not_run_other_hooks(helm, namespace, control_plane, phase):
    old, new = (hook(marked(config_map(a=text), namespace=namespace), phase) for text in "12")

    assert helm("install", {"templates/a.yaml": old}).returncode == 0
    assert helm("upgrade", {"templates/a.yaml": new}).returncode == 0

    assert control_plane.client.find("v1", "ConfigMap", "web", namespace) is None
    assert results(plan("install", "upgrade")) == ["skipped"]


@pytest.mark.parametrize("release", [None, "another", "shop"])
def test_live_shows_whether_helm_takes_over_what_exists(helm, namespace, control_plane, tmp_path, release):
    obj = marked(config_map(a="1"), namespace=namespace)
    marks = {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace}
    control_plane.client.create(marked(obj, marks, labels={"app.kubernetes.io/managed-by": "Helm"}) if release else obj)
    assert helm("install", {}).returncode == 0
    write_files(tmp_path / "upgrade", CHART | {"templates/a.yaml": obj})

    planned = plan(
        "--live",
        "upgrade",
        "--kubeconfig",
        control_plane.kubeconfig,
        "--release-name",
        "shop",
        "--namespace",
        namespace,
    )
    upgraded = helm("upgrade", {})

    assert (planned.status, upgraded.returncode) == ((0, 0) if release == "shop" else (1, 1)), upgraded.stderr
    assert ("invalid ownership metadata" in planned.output) == (release != "shop")


def test_what_an_uninstall_leaves(helm, namespace, control_plane):
    policy = "helm.sh/resource-policy"
    marks = {
        "plain": {},
        "kept": {policy: "keep"},
        "other": {policy: "delete"},
        "hook": {"helm.sh/hook": "pre-install"},
    }
    objects = {name: marked(config_map(), each, name=name, namespace=namespace) for name, each in marks.items()}
    assert helm("install", {"templates/all.yaml": list(objects.values())}).returncode == 0

    assert helm("uninstall").returncode == 0

    sync = SyncSettings(applier="helm", through="HelmRelease shop")
    left = {name for name in objects if control_plane.client.find("v1", "ConfigMap", name, namespace)}
    planned = {name for name, obj in objects.items() if APPLIERS["helm"].why_not_cascaded(obj, sync, ToolVersions())}
    assert planned == left == {"kept", "other", "hook"}
