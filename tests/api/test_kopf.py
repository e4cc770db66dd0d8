"""A real kopf operator with a policy added, against the real API server."""

import json
import os
import socket
import subprocess
import sys

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.waiting import wait_for
from tests.admission.crds import crd, one_of, with_v2
from tests.objects import make
from tests.plan.samples import claim, marked
from tests.webhook.reviews import PROTECTED

GROUP = "kopf.example.com"
OPERATOR = """
import os
import kopf
import fieldlock

spec = {
    "match": {"group": "kopf.example.com", "kind": "Database"},
    "fields": [
        {"path": "spec.engine"},
        {"path": "spec.region", "onChange": "replace", "enum": ["eu", "us"]},
        {"path": "status.id", "rule": "setOnce", "onChange": "replace"},
        {"path": "spec.note", "severity": "warning"},
    ],
    "deletionLoses": "the tables",
    "embedded": {"kinds": [{"kind": "PersistentVolumeClaim"}]},
}
cache = {"group": "kopf.example.com", "kind": "Cache"}
older = {"match": {**cache, "versions": ["v1"]}, "fields": [{"path": "spec.engine"}]}
every = {"match": cache, "fields": [{"path": "spec.size"}]}
policies = fieldlock.build_policy("database", spec) + fieldlock.build_policy("older", older)
fieldlock.add_to_kopf(policies + fieldlock.build_policy("every", every), guard_users=["ci"])

@kopf.on.startup()
def configure(settings, **_):
    folder = os.environ["TLS"]
    settings.admission.server = kopf.WebhookServer(
        addr="127.0.0.1", host="127.0.0.1", port=int(os.environ["PORT"]),
        certfile=f"{folder}/tls.crt", pkeyfile=f"{folder}/tls.key", cafile=f"{folder}/ca.crt",
    )
    settings.admission.managed = "kopf.example.com"
"""


def database(namespace, **spec):
    return make(f"{GROUP}/v1beta1", "Database", namespace=namespace, **{"engine": "postgres", "region": "eu"} | spec)


@pytest.fixture(scope="module")
def apply(control_plane, tmp_path_factory):
    def apply(obj, *flags):
        return control_plane.kubectl(
            "apply", "-f", "-", "-o", "jsonpath={.metadata.uid}", *flags, input=json.dumps(obj)
        )

    install_crd(control_plane.client, crd(GROUP, "Database", {"region": one_of("eu", "us")}))
    # This also makes v2 the group's preferred version, which Database does not have.
    install_crd(control_plane.client, with_v2(crd(GROUP, "Cache", {}, "v1")))
    assert apply(database("default")).returncode == 0
    folder = tmp_path_factory.mktemp("kopf")
    control_plane.authority.issue_serving().write(folder)
    (folder / "ca.crt").write_bytes(control_plane.authority.certificate)
    (folder / "database_operator.py").write_text(OPERATOR)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {**os.environ, "KUBECONFIG": str(control_plane.kubeconfig), "TLS": str(folder), "PORT": str(port)}
    environment.pop("KUBERNETES_SERVICE_HOST", None)
    command = [sys.executable, "-m", "kopf", "run", "--standalone", "--all-namespaces", "database_operator.py"]
    with subprocess.Popen(command, cwd=folder, env=environment) as operator:
        try:
            for edit in ({"engine": "mysql"}, {"region": "us"}):
                dry_run = (database("default", **edit), "--dry-run=server")
                wait_for(lambda: operator.poll() or "fieldlock" in apply(*dry_run).stderr, "kopf to be called")  # noqa: B023
            assert operator.poll() is None
            yield apply
        finally:
            operator.kill()
            operator.wait()
            for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
                control_plane.client.delete("admissionregistration.k8s.io/v1", kind, GROUP, missing_ok=True)


def test_force_recreates_on_a_replace(apply, namespace):
    uid = apply(database(namespace)).stdout
    assert "field is immutable" in apply(database(namespace, region="us")).stderr
    forced = apply(database(namespace, region="us"), "--force")
    assert forced.returncode == 0, forced.stderr
    assert forced.stdout != uid


@pytest.mark.parametrize(
    "edit", [{"engine": "is immutable"}, {"engine": None}, {"region": "uk"}, {"region": "us", "engine": "x"}]
)
def test_force_deletes_on_nothing_else(apply, namespace, edit):
    uid = apply(database(namespace)).stdout
    refused = apply(database(namespace, **edit), "--force")
    assert "denied the request" in refused.stderr
    assert "is immutable" not in refused.stderr.partition("denied the request")[2]
    assert apply(database(namespace)).stdout == uid


def test_a_warning_reaches_the_user(apply, namespace):
    apply(database(namespace))
    done = apply(database(namespace, note="a"))
    assert (done.returncode, done.stderr.count("Warning: spec.note")) == (0, 1)


def test_a_write_to_the_status_is_never_told_to_recreate(apply, control_plane, namespace):
    def set_id(value):
        patch = json.dumps({"status": {"id": value}})
        flags = ("--subresource=status", "--type=merge", "-n", namespace)
        return control_plane.kubectl("patch", f"databases.{GROUP}", "demo", *flags, "-p", patch)

    apply(database(namespace))
    assert set_id("first").returncode == 0
    refused = set_id("second").stderr
    assert "status.id: cannot be changed" in refused
    assert "is immutable" not in refused


def test_an_embedded_object_is_held_to_its_built_in_rules(apply, namespace):
    def holding(storage_class):
        return database(namespace, resources=[marked(claim(storage_class), namespace=namespace)])

    uid = apply(holding("fast")).stdout
    assert "spec.resources[0].spec.storageClassName" in apply(holding("slow"), "--force").stderr
    assert apply(holding("fast")).stdout == uid


def test_the_delete_guard_stops_a_forced_apply(apply, namespace):
    uid = apply(marked(database(namespace), **PROTECTED)).stdout
    assert "protected from deletion" in apply(database(namespace, region="us"), "--force").stderr
    assert apply(database(namespace)).stdout == uid
    assert apply(database(namespace, region="us"), "--force").returncode == 0


def test_the_guard_by_kind_holds_back_the_named_user(apply, namespace):
    uid = apply(database(namespace)).stdout
    as_ci = ("--as=ci", "--as-group=system:masters")
    assert "would delete the tables" in apply(database(namespace, region="us"), "--force", *as_ci).stderr
    assert apply(database(namespace)).stdout == uid


def test_a_policy_for_one_version_holds_through_another(apply, namespace):
    apply(make(f"{GROUP}/v1", "Cache", namespace=namespace, engine="a"))
    assert "older/spec.engine" in apply(make(f"{GROUP}/v2", "Cache", namespace=namespace, engine="b")).stderr
