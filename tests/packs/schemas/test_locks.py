"""`python -m oracle.catalogue` compares the locks with a real server. These hold each shape to what it showed."""

import pytest

from fieldlock.model.findings import Action
from oracle.planner import Planner
from tests.labelled import assert_right, cases_in
from tests.objects import make
from tests.packs.schemas.samples import found, gateway_class, plan


@pytest.mark.parametrize("case", cases_in("operator-crds.jsonl"))
def test_the_labelled_cases(case):
    verdict = Planner().plan_pair(case["old"], case["new"])
    assert verdict.checked
    assert_right(case, verdict)


def ceph(provider):
    return make("ceph.rook.io/v1", "CephCluster", network={"provider": provider})


def client(**cephx):
    return make("ceph.rook.io/v1", "CephClient", caps={}, security={"cephx": cephx})


def flavor(**spec):
    return make("kueue.x-k8s.io/v1beta2", "ResourceFlavor", **spec)


def jobs(**after):
    named = [
        {"name": name, "template": {}, "dependsOn": [{"name": it, "status": "Ready"}]} for name, it in after.items()
    ]
    return make("jobset.x-k8s.io/v1alpha2", "JobSet", replicatedJobs=named)


def rollout(**selector):
    return make("argoproj.io/v1alpha1", "Rollout", replicas=1, selector=selector or None)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (rollout(matchLabels={"a": "b"}), rollout(matchLabels={"a": "c"}), ["error spec.selector.matchLabels.a"]),
        (rollout(), rollout(matchLabels={"a": "c"}), []),
        (rollout(matchLabels={"a": "b"}), rollout(), []),
        (rollout(later="a"), rollout(later="b"), ["warning spec.selector.later"]),
        (ceph("host"), ceph("multus"), ["error spec.network.provider"]),
        (ceph("host"), ceph(""), []),
        (ceph(""), ceph("host"), []),
        (client(keyGeneration=2), client(keyGeneration=1), ["error spec.security.cephx.keyGeneration"]),
        (client(keyGeneration=2), client(keyGeneration=3), []),
        (client(keyGeneration=2), client(keyRotationPolicy=""), ["error spec.security.cephx.keyGeneration"]),
        (flavor(nodeLabels={"a": "b"}), flavor(nodeLabels={"a": "c"}), []),
        (flavor(topologyName="t"), flavor(topologyName="t", nodeLabels={"a": "c"}), ["error spec.nodeLabels"]),
        (jobs(a="x", b="y"), jobs(b="y", a="x", c="z"), []),
        (jobs(a="x", b="y"), jobs(b="x", a="x"), ["error spec.replicatedJobs[0].dependsOn"]),
        (gateway_class(version="v1beta1"), gateway_class("example.com/b"), ["warning spec.controllerName"]),
    ],
)
def test_each_shape(old, new, expected):
    assert found(plan(old, new)) == expected


def test_a_broken_lock_is_a_replacement_and_names_its_release():
    verdict = plan(gateway_class(), gateway_class("example.com/b"))
    assert verdict.action is Action.REPLACE
    assert verdict.findings[0].upstream.startswith("gateway-api 1.")
