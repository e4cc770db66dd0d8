"""The planned outcome against what real kubectl and Helm do on a real API server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.cluster.waiting import wait_for
from fieldlock.install.sandbox import webhook_in
from fieldlock.model.objects import SyncSettings
from oracle.planner import Planner
from tests.admission.rival import rival_webhook
from tests.plan.samples import (
    config_map,
    deployment,
    item,
    job,
    marked,
    policies,
    role_binding,
    thing,
)

GROUP = "outcomes.example.com"
SPEC = {
    "type": "object",
    "properties": {
        "tier": {"type": "string", "enum": ["free", "paid"]},
        "region": {"type": "string"},
        "zone": {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
    },
}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"widgets.{GROUP}"},
    "spec": {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"plural": "widgets", "kind": "Widget"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": SPEC}}},
            }
        ],
    },
}


def widget(**spec):
    return thing(f"{GROUP}/v1", "Widget", spec={"tier": "free", "zone": "a", "region": "north"} | spec)


def hook(obj, phases="pre-install,pre-upgrade"):
    return marked(obj, {"helm.sh/hook": phases})


def pull_secrets(*items, **more):
    return deployment(pod={"imagePullSecrets": list(items)}, **more)


LOCKED_MAP = config_map(immutable=True, a="1"), config_map(immutable=True, a="2")
CHANGES = {
    "image": (deployment(), deployment(image="app:2")),
    "selector": (deployment(), deployment(app="shop")),
    "negative replicas": (deployment(), deployment(replicas=-1)),
    "unknown field": (deployment(), deployment(replica=2)),
    "recreate strategy": (deployment(), deployment(strategy={"type": "Recreate"})),
    "volume source": (
        deployment(pod={"volumes": [{"name": "conf"}]}),
        deployment(pod={"volumes": [{"name": "conf", "configMap": {"name": "conf"}}]}),
    ),
    "job image": (job(), job("app:2")),
    "job label": (job(), marked(job(), labels={"team": "shop"})),
    "role": (role_binding("reader"), role_binding("writer")),
    "large map": (config_map(a="1"), config_map(a="x" * 300_000)),
    "misspelt enum": (widget(), widget(tier="piad")),
    "crd lock": (widget(), widget(zone="b")),
    "crd unknown field": (widget(), widget(teir="paid")),
    "hook": tuple(map(hook, LOCKED_MAP)),
    "install hook": tuple(hook(side, "pre-install") for side in LOCKED_MAP),
    "no longer a hook": (hook(config_map(a="1")), config_map(a="1")),
    "now a hook": (config_map(a="1"), hook(config_map(a="1"), "pre-install")),
    "now an upgrade hook": (config_map(a="1"), hook(config_map(a="1"))),
    "now a later hook": (config_map(a="1"), hook(config_map(a="1"), "post-upgrade")),
    "item gains its key": (pull_secrets({}), pull_secrets({"name": "a"})),
    "item keeps no key": (pull_secrets({}), pull_secrets({}, image="app:2")),
    "item with no key added": (pull_secrets({"name": "a"}), pull_secrets({"name": "a"}, {})),
    "list with no key added": (deployment(), pull_secrets({})),
    "list with no key emptied": (pull_secrets({}), pull_secrets()),
    "list with no key removed": (pull_secrets({}), deployment()),
    "removed": (config_map(a="1"), None),
    "removed with keep": (marked(config_map(a="1"), {"helm.sh/resource-policy": "keep"}), None),
    "removed hook": (hook(config_map(a="1")), None),
}
KUBECTL = [
    ("image", "--force", "applied"),
    ("selector", "", "refused"),
    ("selector", "--force", "recreated"),
    ("selector", "--server-side", "refused"),
    ("negative replicas", "--force", "restored"),
    ("unknown field", "--force", "restored"),
    ("recreate strategy", "", "applied"),
    ("recreate strategy", "--server-side", "refused"),
    ("volume source", "", "applied"),
    ("volume source", "--server-side", "refused"),
    ("job image", "--force", "recreated"),
    ("job label", "", "applied"),
    ("role", "--force", "recreated"),
    ("large map", "", "refused"),
    ("large map", "--force", "restored"),
    ("large map", "--server-side", "applied"),
    ("misspelt enum", "--force", "restored"),
    ("crd lock", "--force", "recreated"),
    ("crd unknown field", "--force", "restored"),
    ("hook", "", "refused"),
    ("item gains its key", "", "refused"),
    ("item gains its key", "--force", "refused"),
    ("item gains its key", "--server-side", "applied"),
    ("item keeps no key", "", "refused"),
    ("item with no key added", "", "refused"),
    ("list with no key added", "", "applied"),
    ("list with no key emptied", "", "refused"),
    ("list with no key removed", "", "applied"),
]
HELM = [
    ("selector", "3", "refused"),
    ("selector", "3 --force", "refused"),
    ("selector", "4", "refused"),
    ("image", "3 --force", "applied"),
    ("recreate strategy", "3", "applied"),
    ("recreate strategy", "3 --force", "applied"),
    ("recreate strategy", "4", "refused"),
    ("job label", "3", "applied"),
    ("job label", "3 --force", "refused"),
    ("large map", "3", "applied"),
    ("volume source", "3 --force", "applied"),
    ("hook", "3", "recreated"),
    ("hook", "4", "recreated"),
    ("install hook", "4", "skipped"),
    ("no longer a hook", "3", "refused"),
    ("no longer a hook", "4", "refused"),
    ("now a hook", "3", "deleted"),
    ("now an upgrade hook", "4", "deleted"),
    ("now a later hook", "4", "recreated"),
    ("item gains its key", "3", "refused"),
    ("item gains its key", "4", "applied"),
    ("item keeps no key", "3", "refused"),
    ("removed", "4", "deleted"),
    ("removed with keep", "3", "kept"),
    ("removed with keep", "4", "kept"),
    ("removed hook", "4", "kept"),
]


@pytest.fixture(scope="module")
def plane(control_plane):
    install_crd(control_plane.client, CRD)
    return control_plane


def placed(change, namespace):
    return [obj and marked(obj, namespace=namespace) for obj in change]


def stored(plane, obj):
    return plane.client.find(obj["apiVersion"], obj["kind"], obj["metadata"]["name"], obj["metadata"]["namespace"])


def observed(before, after, succeeded, removed=False):
    if removed:
        return "deleted" if after is None else "kept"
    if after is None:
        return "deleted" if succeeded else "lost"
    if after["metadata"]["uid"] != before["metadata"]["uid"]:
        return "recreated" if succeeded else "restored"
    if not succeeded:
        return "refused"
    return "skipped" if after == before else "applied"


def write_chart(folder, obj, namespace):
    """A second object keeps the release from being empty."""
    templates = folder / "chart/templates"
    templates.mkdir(parents=True, exist_ok=True)
    (folder / "chart/Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    (templates / "other.yaml").write_text(json.dumps(marked(config_map(), name="other", namespace=namespace)))
    (templates / "object.yaml").write_text(json.dumps(obj) if obj else "")


def kubectl_result(plane, old, new, *flags):
    created = plane.kubectl("apply", "-f", "-", *(set(flags) - {"--force"}), input=json.dumps(old))
    assert created.returncode == 0, created.stderr
    before = stored(plane, old)
    done = plane.kubectl("apply", "-f", "-", *flags, input=json.dumps(new))
    return observed(before, stored(plane, old), done.returncode == 0)


@pytest.mark.parametrize(("change", "flags", "expected"), KUBECTL)
def test_kubectl_does_what_is_planned(plane, namespace, change, flags, expected):
    old, new = placed(CHANGES[change], namespace)
    told = {"force": flags == "--force", "server_side": flags == "--server-side" or None}

    planned = item(old, new, "kubectl", planner=Planner(crds=[CRD]), **told)

    assert (planned.outcome.result, kubectl_result(plane, old, new, *flags.split())) == (expected, expected)


@pytest.mark.parametrize(("change", "helm", "expected"), HELM)
def test_helm_does_what_is_planned(plane, namespace, tmp_path, change, helm, expected):
    old, new = placed(CHANGES[change], namespace)
    major, *flags = helm.split()

    def run(verb, obj, *more):
        write_chart(tmp_path, obj, namespace)
        environment = {**os.environ, "KUBECONFIG": str(plane.kubeconfig), "HOME": str(tmp_path)}
        command = [tool_path("helm", major), verb, "shop", tmp_path / "chart", "--namespace", namespace, *more]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    installed = run("install", old)
    assert installed.returncode == 0, installed.stderr
    before = stored(plane, old)
    upgraded = run("upgrade", new, *flags)
    planned = item(old, new, "helm", force=bool(flags), server_side=major == "4")

    result = observed(before, stored(plane, old), upgraded.returncode == 0, removed=new is None)
    assert (planned.outcome.result, result) == (expected, expected), upgraded.stderr
    if new is not None and "hook" not in change:
        # The stored object shows which tool applies it, and how.
        recognised = item(stored(plane, old), marked(new, labels={"probe": "1"})).outcome
        assert recognised.applier == "helm"
        assert recognised.method == ("server-side" if major == "4" else "client-side")


@pytest.mark.parametrize(("flags", "method"), [((), "client-side"), (("--server-side",), "server-side")])
def test_a_stored_object_shows_how_kubectl_applies_it(plane, namespace, flags, method):
    old, new = placed(CHANGES["recreate strategy"], namespace)
    plane.kubectl("apply", "-f", "-", *flags, input=json.dumps(old))

    outcome = item(stored(plane, old), new).outcome
    done = plane.kubectl("apply", "-f", "-", *flags, input=json.dumps(new))

    assert (outcome.applier, outcome.method) == ("kubectl", method)
    assert outcome.result == ("applied" if done.returncode == 0 else "refused")


def test_kubectl_refuses_force_with_server_side_apply_as_argo_cd_then_does(plane, namespace):
    old, new = (
        marked(side, {"argocd.argoproj.io/sync-options": "Force=true"}) for side in placed(CHANGES["image"], namespace)
    )

    planned = item(old, new, "argocd", server_side=True).outcome.result

    assert (planned, kubectl_result(plane, old, new, "--force", "--server-side")) == ("refused", "refused")


def test_a_server_side_diff_keeps_what_was_applied_client_side(plane, namespace):
    sources = {"emptyDir": {}}, {"persistentVolumeClaim": {"claimName": "data"}}
    old, new = placed([deployment(pod={"volumes": [{"name": "data", **each}]}) for each in sources], namespace)
    manager = "--field-manager=argocd-controller"
    plane.kubectl("apply", "-f", "-", manager, input=json.dumps(old))

    flags = "--server-side", "--force-conflicts", "--dry-run=server"
    compared = plane.kubectl("apply", "-f", "-", manager, *flags, input=json.dumps(new))
    planned = item(old, new, sync=SyncSettings(applier="argocd", through="Application shop", diffs_server_side=True))

    assert "more than 1 volume type" in compared.stderr
    assert [finding.rule for finding in planned.verdict.warnings] == ["argocd/server-side-diff"]


def test_force_deletes_what_an_operator_locks_unless_our_webhook_is_installed(plane, namespace):
    locks = policies(GROUP, "Widget", enforcedBy="webhook422", deletionLoses="the data")
    old, new = placed((widget(), widget(region="south")), namespace)
    canary, changed = (marked(side, name="canary") for side in (old, new))
    plane.client.create(canary)

    def refusal():
        return plane.kubectl("apply", "-f", "-", "--dry-run=server", input=json.dumps(changed)).stderr

    outcome = item(old, new, "kubectl", force=True, planner=Planner(locks)).outcome
    with rival_webhook(plane, namespace, GROUP):
        wait_for(lambda: "field is immutable" in refusal(), "the operator's webhook to be called")
        without = kubectl_result(plane, old, new, "--force")
        with webhook_in(plane, locks):
            wait_for(lambda: "early.fieldlock.dev" in refusal(), "our webhook to be called")
            with_ours = kubectl_result(plane, *(marked(side, name="second") for side in (old, new)), "--force")

    assert (outcome.result, without, with_ours) == ("recreated", "recreated", "refused")
    assert "which deletes the data, unless fieldlock's webhook is installed" in outcome.message


def test_the_documented_recipe_catches_what_a_helm_dry_run_misses(plane, namespace, tmp_path):
    guide = Path(__file__).parents[2] / "docs/guides/pull-requests.md"
    recipe = guide.read_text().split("```sh\n")[1].split("```")[0]
    programs = os.pathsep.join([str(tool_path("helm", "4").parent), os.path.dirname(sys.executable), os.defpath])
    environment = {"KUBECONFIG": str(plane.kubeconfig), "HOME": str(tmp_path), "PATH": programs}

    def run(script, obj):
        write_chart(tmp_path, marked(obj, namespace=namespace), namespace)
        script = script.replace("--namespace shop", f"--namespace {namespace}")
        return subprocess.run(script, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)

    old, new = CHANGES["selector"]
    assert run("helm install shop chart --namespace shop", old).returncode == 0
    assert run("helm upgrade shop chart --namespace shop --dry-run=server", new).returncode == 0

    done = run(recipe, new)

    assert (done.returncode, "the Helm upgrade fails" in done.stdout) == (1, True), done.stderr
    assert done.stdout.endswith("Plan: 1 to replace, 1 unchanged. Blocked by 1 object.\n")
