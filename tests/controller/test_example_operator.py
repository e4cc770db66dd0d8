"""examples/operator, run by kopf against the real API server, with the access that its rbac.yaml gives."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from fieldlock.cluster.waiting import wait_for
from tests.objects import make

EXAMPLE = Path("examples/operator").resolve()
ACCOUNT = "system:serviceaccount:default:broker-operator"
CLAIM = make("v1", "PersistentVolumeClaim", "data-orders-0")
SERVICE, STATEFUL_SET = make("v1", "Service", "orders"), make("apps/v1", "StatefulSet", "orders")
STORAGE = "spec.resources.requests.storage"


def broker(namespace="default", **spec):
    usual = {"image": "broker:1", "storage": "10Gi", "storageClass": "expandable"}
    return make("example.com/v1", "Broker", "orders", namespace, **usual | spec)


@pytest.fixture(scope="module")
def apply(control_plane, tmp_path_factory):
    def apply(obj, *flags):
        return control_plane.kubectl(
            "apply", "--server-side", "--force-conflicts", "-f", "-", *flags, input=json.dumps(obj)
        )

    for step in (
        ("apply", "-f", EXAMPLE / "crd.yaml"),
        ("wait", "--for=condition=Established", "-f", EXAMPLE / "crd.yaml"),
    ):
        assert control_plane.kubectl(*step).returncode == 0
    assert control_plane.kubectl("apply", "-f", EXAMPLE / "rbac.yaml", "-f", EXAMPLE / "broker.yaml").returncode == 0
    tls = tmp_path_factory.mktemp("tls")
    control_plane.authority.issue_serving().write(tls)
    (tls / "ca.crt").write_bytes(control_plane.authority.certificate)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "KUBECONFIG": str(control_plane.kubeconfig_for(ACCOUNT)),
        "RETRY_SECONDS": "0.5",
        "WEBHOOK_ADDRESS": "127.0.0.1",
        "WEBHOOK_HOST": "127.0.0.1",
        "WEBHOOK_PORT": str(port),
        "WEBHOOK_TLS": str(tls),
    }
    environment.pop("KUBERNETES_SERVICE_HOST", None)
    command = [sys.executable, "-B", "-m", "kopf", "run", "--standalone", "--all-namespaces", "broker_operator.py"]
    with subprocess.Popen(command, cwd=EXAMPLE, env=environment) as operator:
        try:
            shrunk = (broker(storage="1Gi"), "--dry-run=server")
            wait_for(lambda: operator.poll() or "fieldlock" in apply(*shrunk).stderr, "kopf to be called")
            assert operator.poll() is None
            yield apply
        finally:
            operator.kill()
            operator.wait()
            for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
                control_plane.client.delete(
                    "admissionregistration.k8s.io/v1", kind, "brokers.example.com", missing_ok=True
                )


def test_a_broker_is_created_grows_and_is_deleted(apply, space):
    assert apply(broker(space.name)).stderr == ""
    space.until(broker(), "status.address", f"orders.{space.name}.svc:4222")
    assert space.get(CLAIM, "spec.storageClassName") == "expandable"
    # The sandbox has no controllers, so the test binds the claim and starts the pod.
    space.patch(CLAIM, {"status": {"phase": "Bound", "capacity": {"storage": "10Gi"}}}, subresource="status")
    running = {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1}
    space.patch(STATEFUL_SET, {"status": running}, subresource="status")
    space.until(broker(), "status.ready", True)
    uid = space.get(STATEFUL_SET, "metadata.uid")

    grown = apply(broker(space.name, storage="20Gi", image="broker:2"))
    assert grown.returncode == 0, grown.stderr
    space.until(CLAIM, STORAGE, "20Gi")
    space.until(STATEFUL_SET, "spec.template.spec.containers[0].image", "broker:2")
    assert space.get(STATEFUL_SET, f"spec.volumeClaimTemplates[0].{STORAGE}") == "10Gi"
    assert space.get(STATEFUL_SET, "metadata.uid") == uid

    space.delete(SERVICE)
    space.until_there(SERVICE)

    space.delete(broker())
    space.until(broker(), "status.conditions[0].message", "waiting for PersistentVolumeClaim data-orders-0")
    space.patch(CLAIM, {"metadata": {"finalizers": None}})
    space.until_gone(broker())
    assert [space.get(obj) for obj in (CLAIM, SERVICE, STATEFUL_SET)] == [None] * 3


def test_it_waits_for_its_class_and_grows_only_if_that_allows(apply, space):
    assert apply(broker(space.name, storageClass=space.name)).returncode == 0
    space.until(broker(), "status.conditions[0].reason", "RelatedObjectMissing")
    fixed = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": space.name}}
    space.client.create(fixed | {"provisioner": "csi.example.com"})
    space.until_there(STATEFUL_SET)

    refused = apply(broker(space.name, storageClass=space.name, storage="20Gi"))
    assert "its StorageClass does not allow volume expansion" in refused.stderr


def test_the_class_is_optional(apply, space):
    assert apply(broker(space.name, storageClass=None)).stderr == ""
    space.until(CLAIM, STORAGE, "10Gi")
    assert space.get(CLAIM, "spec.storageClassName") is None
