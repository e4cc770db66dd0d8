"""What the controller does for any owner kind."""

import json
import logging

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.waiting import wait_for
from fieldlock.controller.records import FINALIZER, OWNED_KINDS, OWNER_LABEL
from fieldlock.model.values import with_value
from tests.controller.apps import APP, CRDS, GROUP, VERSION, app, config, part, policies, secret, size
from tests.controller.harness import RecordingClient, running

KINDS = f'metadata.annotations["{OWNED_KINDS}"]'


@pytest.fixture(scope="module", autouse=True)
def _crds(control_plane):
    for crd in CRDS:
        install_crd(control_plane.client, crd)


@pytest.fixture
def start(control_plane, space):
    space.apply(size(2))
    return lambda **options: running(control_plane.kubeconfig, policies(), [APP], space.name, **options)


@pytest.fixture
def run(start):
    with start() as controller:
        yield controller


def test_kinds_are_recorded_before_anything_is_created(run, space):
    space.apply(app(part(), config()))
    space.until(app(), "status.conditions[0].message", "waiting for Part part")
    assert run.client.writes[0][1].endswith("/apps/demo")
    assert space.get(app(), KINDS) == f"ConfigMap.v1;Part.v1.{GROUP}"
    assert space.get(app(), "metadata.finalizers") == [FINALIZER]
    space.apply(app(config()))
    space.until(app(), KINDS, "ConfigMap.v1")
    assert space.get(part()) is None


def test_the_ready_condition_joins_the_others(run, space):
    space.apply(app(config()))
    space.until(app(), "status.conditions[0].status", "True")
    other = {"type": "Audited", "status": "True"}
    space.patch(app(), [{"op": "add", "path": "/status/conditions/0", "value": other}], subresource="status")
    space.apply(app(config(), part(count=3)))
    space.until(app(), "status.conditions[1].reason", "Conflict")
    kept, ready = space.get(app(), "status.conditions")
    assert (kept, ready["status"], ready["observedGeneration"]) == (other, "False", 2)


def test_drift_is_mended_and_other_managers_fields_stay(run, space):
    space.apply(app(part(colour="red")))
    space.until_there(part())
    space.patch(part(), {"spec": {"count": 9, "theirs": 1}})
    space.until(part(), "spec", {"colour": "red", "count": 2, "theirs": 1})
    space.apply(app(part()))
    space.until(part(), "spec", {"count": 2, "theirs": 1})
    space.patch(part(), {"metadata": {"labels": None}})
    space.until(part(), f'metadata.labels["{OWNER_LABEL}"]', space.get(app(), "metadata.uid"))
    space.delete(part())
    space.until(part(), "spec", {"count": 2})


def test_an_object_that_it_did_not_create_is_never_taken_over_or_deleted(run, space):
    space.apply(config(mine="1"))
    before = space.get(config())
    space.apply(app(config(theirs="2")))
    assert "already exists and was not created for this owner" in space.until_event("Failed")
    space.delete(app())
    space.until_gone(app())
    assert space.get(config()) == before


def test_two_owners_do_not_fight_over_one_object(run, space):
    space.apply(app(config(by="first"), name="first"))
    space.until_there(config())
    space.apply(app(config(by="second"), name="second"))
    space.until_event("Failed")
    assert space.get(config(), "data.by") == "first"
    space.delete(app(name="first"))
    space.until(config(), "data.by", "second")


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({**config(), "kind": "ServiceAccount"}, "ServiceAccount is not among the policy's embedded.kinds"),
        ({**config(), "kind": "Namespace"}, "Namespace is cluster-scoped"),
        ({**part(), "apiVersion": f"{GROUP}/v9"}, "does not serve Part"),
        (config("first"), "ConfigMap first is listed twice"),
        ({**config(), "metadata": {}}, "spec.resources[1].metadata.name: is missing"),
        ({**config(), "metadata": {"name": "x", "labels": []}}, "labels and annotations must be maps"),
    ],
)
def test_an_entry_that_may_not_be_applied_stops_all(run, space, entry, complaint):
    space.apply(app(config("first"), entry))
    assert complaint in space.until_event("Failed")
    assert space.names("v1", "ConfigMap") == []


def test_it_applies_only_in_the_owners_namespace(run, space, control_plane):
    space.apply(app(with_value(config(space.name), ("metadata", "namespace"), "default")))
    space.until_there(config(space.name))
    assert control_plane.client.find("v1", "ConfigMap", space.name, "default") is None


def test_a_failure_is_retried_and_a_conflict_is_not(run, space):
    space.apply(app(config("Not_A_Name")))
    space.until_event("Failed")
    wait_for(lambda: sum("Not_A_Name" in path for _, path in run.client.writes) >= 4, "retries")
    assert len(space.events("Failed")) == 1
    space.apply(app(part(count=3)))
    space.until_event("Conflict")
    run.settle()
    assert not run.controller._queue._failures


def test_a_secrets_values_reach_no_event_status_or_log(run, space, caplog):
    caplog.set_level(logging.INFO)
    space.apply(app(secret(stringData={"pin": 90817263})))
    assert "cannot apply Secret login" in space.until_event("Failed")
    space.until(app(), "status.ready", False)
    assert "90817263" not in json.dumps([space.events("Failed"), space.get(app(), "status"), caplog.text])


def test_what_the_server_respells_is_not_sent_again(run, space):
    space.apply(app(secret(stringData={"pin": "1234"})))
    space.until(app(), "status.ready", True)
    space.patch(app(), {"metadata": {"labels": {"unrelated": "change"}}})
    run.settle()
    assert sum("/secrets/" in path for _, path in run.client.writes) == 1


def test_deleting_an_owner_waits_for_its_objects_and_needs_no_related_one(run, space):
    space.apply(app(part(), config()))
    space.until_there(config())
    space.patch(part(), {"metadata": {"finalizers": ["example.com/slow"]}})
    space.delete(size(2))
    space.delete(app())
    space.until(app(), "status.conditions[0].message", "waiting for Part part")
    space.until(app(), "status.conditions[0].reason", "Deleting")
    space.patch(part(), {"metadata": {"finalizers": None}})
    space.until_gone(app())
    assert space.names("v1", "ConfigMap") == space.names(VERSION, "Part") == []


def test_deleting_an_owner_with_orphaning_leaves_its_objects(run, space):
    space.apply(app(config()))
    space.until_there(config())
    space.delete(app(), propagation="Orphan")
    space.until(app(), "metadata.finalizers", ["orphan"])
    assert space.get(config())


def test_an_object_that_lost_its_label_while_nothing_ran_is_still_pruned(start, space):
    space.apply(app(config("one"), config("two")))
    with start():
        space.until(app(), "status.ready", True)
    space.patch(config("two"), {"metadata": {"labels": None}})
    space.apply(app(config("one")))
    with start():
        space.until_gone(config("two"))


def test_the_owners_waiver_is_passed_on_to_the_entry_that_it_is_about(run, space):
    waiver = {"annotations": {"fieldlock.dev/waive": "spec.resources[1].spec.zone: moving"}}
    space.apply(app(config(), part(), metadata=waiver))
    space.until(part(), 'metadata.annotations["fieldlock.dev/waive"]', "spec.zone: moving")
    assert "fieldlock.dev/waive" not in space.get(config(), "metadata.annotations")


def test_a_malformed_record_is_an_error(run, space):
    space.apply(app(config(), metadata={"annotations": {OWNED_KINDS: "ConfigMap"}}))
    assert "which is not Kind.version.group" in space.until_event("Failed")


@pytest.mark.parametrize("writes", range(1, 7))
def test_a_pass_that_is_cut_off_at_any_write_orphans_nothing(start, space, writes):
    """The entries change while nothing runs, so only the record on the owner can lead to what was made."""
    asked = []

    def may_write():
        asked.append(True)
        return len(asked) <= writes

    space.apply(app(part("a"), config("b"), secret(), part("c"), config("d")))
    with start(may_write=may_write) as cut_off:
        wait_for(lambda: len(asked) > writes, "the pass to be cut off")
    assert len(cut_off.client.writes) == writes
    space.apply(app(config("d")))
    with start():
        space.until(app(), "status.ready", True)
        space.until(app(), KINDS, "ConfigMap.v1")
    assert space.names("v1", "ConfigMap") == ["d"]
    assert space.names(VERSION, "Part") == space.names("v1", "Secret") == []


def test_what_another_controller_made_for_the_same_owner_is_left_alone(start, space):
    space.apply(app(config("listed", by="us")))
    uid = space.get(app(), "metadata.uid")
    reference = {"apiVersion": VERSION, "kind": "App", "name": "demo", "uid": uid, "controller": True}
    theirs = [with_value(config(name), ("metadata", "ownerReferences"), [reference]) for name in ("listed", "reported")]
    space.apply(*theirs)
    reported = {"resource": {"group": "", "version": "v1", "kind": "ConfigMap", "name": "reported"}, "ready": True}
    space.patch(app(), {"status": {"resources": [reported]}}, subresource="status")
    before = list(map(space.get, theirs))
    with start() as controller:
        controller.settle()
        space.delete(app())
        space.until_gone(app())
    assert list(map(space.get, theirs)) == before


def test_a_copy_of_an_applied_object_is_not_pruned(run, space):
    space.apply(app(config()))
    space.until(app(), "status.ready", True)
    live = space.get(config())
    marks = {key: live["metadata"][key] for key in ("labels", "annotations", "ownerReferences")}
    space.apply({**live, "metadata": {**marks, "name": "backup"}})
    run.settle()
    space.apply(app())
    space.until_gone(config())
    assert space.names("v1", "ConfigMap") == ["backup"]


def test_an_object_that_is_released_just_before_its_deletion_stays(start, space):
    """As when the garbage collector orphans it, and the watch has not said so yet."""

    class Overtaken(RecordingClient):
        def delete(self, *args, **options):
            space.patch(config(), {"metadata": {"ownerReferences": None}})
            super().delete(*args, **options)

    space.apply(app(config()))
    with start(client_type=Overtaken):
        space.until(app(), "status.ready", True)
        space.delete(app())
        space.until_gone(app())
    assert space.get(config())
