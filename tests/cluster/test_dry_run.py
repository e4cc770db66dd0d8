import pytest

from fieldlock.cluster.client import connect
from fieldlock.cluster.dry_run import dry_run
from fieldlock.cluster.errors import ApiError
from tests.cluster.objects import deployment, service


@pytest.mark.parametrize(
    ("change", "action", "fields"),
    [
        ({}, "unchanged", []),
        ({"replicas": 2}, "update", []),
        ({"name": "other"}, "create", []),
        ({"app": "api"}, "replace", ["spec.selector"]),
        ({"app": "api", "replicas": -1}, "invalid", ["spec.replicas", "spec.selector"]),
        ({"name": "other", "replicas": -1}, "invalid", ["spec.replicas"]),
        ({"replicaz": 2}, "invalid", []),
    ],
)
def test_actions(control_plane, namespace, change, action, fields):
    stored = control_plane.client.apply(deployment(namespace))
    answer = dry_run(control_plane.client, deployment(namespace, **change))
    refused_at = {cause.field for refusal in answer.refusals for cause in refusal.causes}
    assert (answer.action, sorted(refused_at)) == (action, fields)
    assert control_plane.client.list("apps/v1", "Deployment", namespace).items == [stored]


@pytest.mark.parametrize(("affinity", "action"), [("None", "replace"), ("Sticky", "invalid")])
def test_a_service_does_not_collide_with_itself(control_plane, namespace, affinity, action):
    held = control_plane.client.apply(service(namespace, type="LoadBalancer"))["spec"]
    pinned = {"clusterIP": held["clusterIP"], "ports": [{"port": 80, "nodePort": held["ports"][0]["nodePort"]}]}
    new = service(namespace, type="LoadBalancer", loadBalancerClass="a.io/b", sessionAffinity=affinity, **pinned)
    assert dry_run(control_plane.client, new).action == action


def test_the_default_priority_class_does_not_collide_with_itself(control_plane):
    client, address = control_plane.client, ("scheduling.k8s.io/v1", "PriorityClass", "usual", "")
    old = {"apiVersion": address[0], "kind": address[1], "metadata": {"name": "usual"}, "globalDefault": True}
    client.apply({**old, "value": 0})
    try:
        assert dry_run(client, {**old, "value": 1}).action == "replace"
    finally:
        client.delete(*address)


def test_list_keys_that_only_apply_refuses_rule_out_a_replace(control_plane, namespace):
    control_plane.client.apply(deployment(namespace))
    new = deployment(namespace, app="api", container={"env": [{"name": "A"}, {"name": "A"}]})
    assert dry_run(control_plane.client, new).action == "invalid"


def test_what_is_not_about_the_object_is_no_verdict(control_plane, namespace):
    with pytest.raises(ApiError, match="not found"):
        dry_run(control_plane.client, deployment(f"{namespace}-absent"))
    with pytest.raises(ApiError, match="cannot patch"):
        dry_run(connect(control_plane.kubeconfig_for("nobody")), deployment(namespace), stored=None)
