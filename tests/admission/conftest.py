import json

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.install.sandbox import webhook_in
from fieldlock.packs.load import with_packs
from tests.admission.crds import PROVIDER_CRDS
from tests.admission.rival import rival_webhook
from tests.objects import aks_control_plane


class Kubectl:
    """The real kubectl, against a real API server."""

    def __init__(self, plane):
        self.plane = plane

    def apply(self, obj, *flags):
        return self.plane.kubectl("apply", "-f", "-", *flags, input=json.dumps(obj))

    def create(self, obj):
        """Gives the stored object."""
        done = self.apply(obj, "-o", "json")
        assert done.returncode == 0, done.stderr
        return self.stored(obj)

    def stored(self, obj):
        metadata = obj["metadata"]
        return self.plane.client.get(obj["apiVersion"], obj["kind"], metadata["name"], metadata["namespace"])


@pytest.fixture(scope="module")
def control_plane():
    """A server of its own, since the webhook and the providers' groups would affect other tests."""
    with ControlPlane() as plane:
        for crd in PROVIDER_CRDS:
            install_crd(plane.client, crd)
        yield plane


@pytest.fixture(scope="module")
def kubectl(control_plane):
    """With the webhook in force. In the namespace `contested`, a second webhook answers 422."""
    kubectl = Kubectl(control_plane)
    control_plane.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "contested"}})
    kubectl.create(aks_control_plane(name="canary", namespace="contested"))
    changed = aks_control_plane(name="canary", namespace="contested", dnsServiceIP="10.0.0.10")

    def refused_by(name, obj):
        return name in kubectl.apply(obj, "--dry-run=server").stderr

    with rival_webhook(control_plane, "contested"):
        wait_for(lambda: refused_by("field is immutable", changed), "the rival to be called")
        with webhook_in(control_plane, with_packs()):
            wait_for(lambda: refused_by("early.fieldlock.dev", changed), "the early webhook to be called")
            warned_of = aks_control_plane(name="other", namespace="contested", sshPublicKey="")
            wait_for(lambda: refused_by("Warning", warned_of), "the validating webhook to be called")
            yield kubectl
