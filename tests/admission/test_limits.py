"""A review over a limit, through a real API server and real kubectl."""

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.waiting import wait_for
from fieldlock.install import sandbox
from fieldlock.install.registration import WebhookOptions
from tests.admission.conftest import Kubectl
from tests.kube.crd.widgets import crd_of, widget
from tests.webhook.reviews import policies, policy
from tests.webhook.test_limits import TOO_DEEP, UNIQUE


@pytest.fixture(scope="module")
def kubectl(control_plane):
    """Under `failurePolicy: Ignore`, where an HTTP error from the webhook would let a change through."""
    install_crd(control_plane.client, crd_of({"type": "object", "x-kubernetes-preserve-unknown-fields": True}))
    checks = [{"path": "spec.users", "expression": UNIQUE, "onChange": "replace"}]
    locked = policies(policy("Widget", onChange="replace", fields=[{"path": "spec.engine"}], checks=checks))
    kubectl = Kubectl(control_plane)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fieldlock.cel.cost.COST_LIMIT", 100_000)
        patch.setattr("fieldlock.webhook.bodies.MAX_BODY_BYTES", 2**20)
        with sandbox.webhook_in(control_plane, locked, WebhookOptions(timeout_seconds=30, failure_policy="Ignore")):
            repeated = widget({"users": [1, 1]})
            wait_for(lambda: kubectl.apply(repeated, "--dry-run=server").returncode, "the webhook to be called")
            yield kubectl


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"users": list(range(990))}, "cost limit"),
        ({"nested": TOO_DEEP}, "nested deeper"),
        # It is answered while the API server is still sending it.
        ({"notes": "x" * 1_200_000}, "the review is larger"),
    ],
    ids=["cost", "depth", "size"],
)
def test_a_forced_apply_over_a_limit_neither_deletes_the_object_nor_changes_it(kubectl, namespace, more, words):
    stored = kubectl.create(widget({"engine": "mysql"}, namespace=namespace))

    done = kubectl.apply(widget({"engine": "postgres", **more}, namespace=namespace), "--force")

    assert "(Forbidden)" in done.stderr
    assert words in done.stderr
    assert kubectl.stored(stored) == stored


def test_within_the_limits_a_large_object_is_recreated(kubectl, namespace):
    stored = kubectl.create(widget({"engine": "mysql"}, namespace=namespace))

    done = kubectl.apply(
        widget({"engine": "postgres", "users": list(range(100)), "notes": "x" * 200_000}, namespace=namespace),
        "--force",
    )

    assert done.returncode == 0, done.stderr
    assert kubectl.stored(stored)["metadata"]["uid"] != stored["metadata"]["uid"]
