"""What `simulate` works out, against what the real API server stores."""

import json

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.engine.simulate import simulate
from fieldlock.model.objects import LAST_APPLIED
from fieldlock.model.rules import KindRules
from oracle.planner import Planner
from tests.admission.crds import crd
from tests.objects import make

TEXT = {"type": "string"}
ITEM = {"type": "object", "required": ["name"], "properties": {"name": TEXT, "a": TEXT, "b": {**TEXT, "default": "d"}}}
CRD = crd(
    "simulate.example.com",
    "Gadget",
    {
        "nested": {**ITEM, "required": []},
        "whole": {**ITEM, "required": [], "x-kubernetes-map-type": "atomic"},
        "keyed": {
            "type": "array",
            "items": ITEM,
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
        },
        "set": {"type": "array", "items": TEXT, "x-kubernetes-list-type": "set"},
        "plain": {"type": "array", "items": TEXT},
        "text": TEXT,
    },
)
FULL = {
    "nested": {"a": "1"},
    "whole": {"a": "1"},
    "keyed": [{"name": "x", "a": "1"}, {"name": "y", "b": "2"}],
    "set": ["x", "y"],
    "plain": ["x", "y"],
    "text": "t",
}
FROM_ANOTHER = {"nested": {"name": "theirs"}, "keyed": [{"name": "z"}, {"name": "y", "a": "theirs"}], "set": ["z"]}
NEXT = [
    FULL,
    {"text": "only"},
    {"nested": {"b": "2"}, "whole": {"name": "n"}, "keyed": [{"name": "y"}], "set": ["y"], "plain": ["y"]},
    {"keyed": [{"name": "w"}, {"name": "x", "b": "3"}], "set": ["w", "x"]},
]


def gadget(namespace, spec):
    return make("simulate.example.com/v1beta1", "Gadget", namespace=namespace, **spec)


def in_any_order(spec):
    return {
        key: sorted(value, key=json.dumps) if key in ("keyed", "set") else value
        for key, value in json.loads(json.dumps(spec, sort_keys=True)).items()
    }


@pytest.fixture(scope="module")
def rules(control_plane):
    install_crd(control_plane.client, CRD)
    return Planner().rulebook([CRD]).rules_of(gadget("", {}))


@pytest.mark.parametrize("spec", NEXT)
def test_from_two_manifests(control_plane, namespace, rules, spec):
    old, new = gadget(namespace, FULL), gadget(namespace, spec)
    control_plane.client.apply(old, force=True)
    assert simulate(old, new, rules).updated["spec"] == control_plane.client.apply(new, force=True)["spec"]


@pytest.mark.parametrize("spec", NEXT)
def test_from_a_stored_object_that_another_manager_shares(control_plane, namespace, rules, spec):
    client, new = control_plane.client, gadget(namespace, spec)
    client.apply(gadget(namespace, FULL), manager="kustomize-controller")
    stored = client.apply(gadget(namespace, FROM_ANOTHER), manager="some-operator")

    real = client.apply(new, manager="kustomize-controller", force=True)

    assert in_any_order(simulate(stored, new, rules).updated["spec"]) == in_any_order(real["spec"])


def test_a_stored_object_keeps_what_the_new_manifest_leaves_out():
    stored = gadget("a", {"metadata": {"uid": "1"}, "kept": 1, "changed": 1})
    assert simulate(stored, gadget("a", {"changed": 2}), KindRules()).updated["spec"] == {"kept": 1, "changed": 2}


def test_unless_the_last_applied_annotation_shows_that_the_applier_owns_it():
    metadata = {"uid": "1", "annotations": {LAST_APPLIED: json.dumps({"spec": {"applied": 1}})}}
    stored = gadget("a", {"metadata": metadata, "applied": 1, "filled": 1})
    assert simulate(stored, gadget("a", {}), KindRules()).updated["spec"] == {"filled": 1}


def test_status_in_the_old_manifest_stays():
    old = {**gadget("a", {}), "status": {"ready": True}}
    objects = simulate(old, gadget("a", {}), KindRules())
    assert objects.updated["status"] == {"ready": True}
    assert "status" not in objects.recreated
