"""The warning for whatever is shaped like a claim spec or claim template in a custom resource."""

import pytest

from fieldlock.model.paths import format_path
from fieldlock.model.values import HIDDEN
from oracle.planner import Planner
from tests.plan.samples import claim, item, policies, thing


def spec(size="10Gi", **fields):
    return {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}} | fields


def template(name, **fields):
    return {"metadata": {"name": name}, "spec": spec(**fields)}


def store(**fields):
    return thing("example.com/v1", "Database", spec=fields)


def warned(old, new, planner=Planner()):  # noqa: B008
    findings = planner.plan_pair(old, new).findings
    return [format_path(finding.path) for finding in findings if finding.rule == "claim-shape"]


SIZE = "resources.requests.storage"
A, B = template("a"), template("b", size="1Gi")


@pytest.mark.parametrize(
    ("old", "new", "paths"),
    [
        ({"disk": spec()}, {"disk": spec("20Gi")}, []),
        ({"disk": spec()}, {"disk": spec("10240Mi")}, []),
        ({"disk": spec()}, {"disk": spec(volumeMode="Filesystem")}, []),
        ({"disk": spec(), "nodes": 1}, {"disk": spec(), "nodes": 2}, []),
        ({"disk": spec()}, {"disk": spec("5Gi")}, [f"spec.disk.{SIZE}"]),
        ({"disk": spec()}, {"disk": spec("20Gi", storageClassName="fast")}, ["spec.disk.storageClassName"]),
        ({"pvc": {"storageClassName": "a"}}, {"pvc": {"storageClassName": "b"}}, ["spec.pvc.storageClassName"]),
        ({}, {"storage": {"template": A}}, ["spec.storage.template"]),
        ({"storage": {"template": A}}, {"storage": {"emptyDir": {}}}, ["spec.storage.template"]),
        ({"claims": [A]}, {"claims": [B, A]}, ["spec.claims[0]"]),
        ({"claims": [A, B]}, {"claims": [B, A]}, []),
        ({"claims": [A, B]}, {"claims": [B]}, ["spec.claims[0]"]),
        ({"claims": [A]}, {"claims": [template("c")]}, ["spec.claims[0].metadata.name"]),
        ({"claims": [A]}, {"claims": [A | {"kind": "PersistentVolumeClaim", "status": {}}]}, []),
        (
            {"sets": [{"n": 1, "disk": spec()}]},
            {"sets": [{"n": 2, "disk": spec("1Gi")}]},
            [f"spec.sets[0].disk.{SIZE}"],
        ),
        ({"sets": [{"n": 1, "disk": spec()}]}, {"sets": [{"n": 2, "disk": spec()}]}, []),
        (
            {"volume": {"ephemeral": {"volumeClaimTemplate": A}}},
            {"volume": {"ephemeral": {"volumeClaimTemplate": B}}},
            [],
        ),
        (spec(replicas=1), spec(replicas=2), []),
        ({"disk": spec()}, {"disk": "none"}, ["spec.disk"]),
        ({"claims": [A, 1, None]}, {"claims": [2, 1]}, ["spec.claims[0]"]),
    ],
)
def test_what_is_warned_of(old, new, paths):
    assert warned(store(**old), store(**new)) == paths


def test_a_deletion_is_warned_of_and_a_creation_is_not():
    assert warned(store(claims=[A, B]), None) == ["spec.claims[0]", "spec.claims[1]"]
    assert warned(None, store(claims=[A])) == warned(store(nodes=3), None) == []


def test_it_neither_blocks_nor_counts_as_a_check():
    change = item(store(disk=spec()), store(disk=spec("1Gi")), "flux", force=True)

    assert (change.verdict.action, change.verdict.checked, change.blocks) == ("update", False, False)
    assert len(change.verdict.warnings) == 1


def test_it_does_not_repeat_a_rule_or_a_known_loss():
    planner = Planner(policies(fields=[{"path": "spec.data"}], deletionLoses="the data"))
    old, new = store(data=spec(), logs=spec()), store(data=spec("1Gi"), logs=spec("1Gi"))

    assert warned(old, new, planner) == [f"spec.logs.{SIZE}"]
    assert warned(old, None, planner) == []


def test_what_another_manager_set_on_a_stored_object_is_no_change():
    stored = store(disk=spec(storageClassName="fast"))
    stored["metadata"]["uid"] = "1"

    assert warned(stored, store(disk=spec())) == []


def test_sensitive_values_stay_hidden():
    planner = Planner(policies(sensitive=["spec.disk"]))

    (finding,) = planner.plan_pair(store(disk=spec()), store(disk=spec("1Gi"))).findings

    assert (finding.old, finding.new) == (HIDDEN, HIDDEN)


def test_built_in_kinds_are_left_to_their_own_rules():
    assert warned(claim(), claim(size="1Mi")) == warned(claim(), None) == []
