"""Judging an owner by the objects that it embeds, before the merge and at admission."""

import json

import pytest

from fieldlock.embedded.embedding import embedding_for
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import LookupFailed, NoLookup, ObjectSet
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import HIDDEN, with_value
from fieldlock.packs.load import with_packs
from fieldlock.webhook.admit import admit
from fieldlock.webhook.review import decode_review
from oracle.planner import Planner
from tests.packs.aso.fleet import (
    SKIP,
    agent_pool,
    cluster,
    control_plane_owner,
    infrastructure,
    machine_pool,
    managed_cluster,
    network,
    pool,
    resource_group,
)
from tests.policy.support import error_paths, policies, verdict, warning_paths, widget

FLEET = [cluster(), machine_pool()]
VM_SIZE = "spec.resources[0].spec.vmSize"


def planned(old, new, before=FLEET, after=None, policy_set=None):
    related = {"related_before": ObjectSet(before), "related": ObjectSet(before if after is None else after)}
    return verdict(policy_set or with_packs(), old, new, **related)


def admitted(old, new, related=None, phase="validate"):
    group, version = new["apiVersion"].split("/")
    request = {
        "uid": "1",
        "operation": "UPDATE" if old else "CREATE",
        "kind": {"group": group, "version": version, "kind": new["kind"]},
        "object": new,
        "oldObject": old,
    }
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return admit(decode_review(json.dumps(review).encode()), phase, Rulebook(with_packs()), related or ObjectSet(FLEET))


@pytest.mark.parametrize("old", [None, pool()])
def test_a_conflict_rejects_the_owner(old):
    judged = planned(old, pool(agent_pool(count=5)))
    assert (judged.action, error_paths(judged)) == ("reject", ["spec.resources[0].spec.count"])
    assert "MachinePool/pool0 spec.replicas requires 2" in judged.errors[0].message


def test_a_derived_change_makes_an_untouched_owner_an_update():
    assert planned(pool(), pool()).action == "unchanged"
    judged = planned(pool(), pool(), after=[cluster(), machine_pool(replicas=3)])
    assert (judged.action, judged.findings, judged.loses) == ("update", (), None)


def test_a_derived_change_to_a_locked_field_names_its_source():
    before, after = ([cluster(clusterNetwork=network(cidr))] for cidr in ("10.0.0.0/16", "10.1.0.0/16"))
    (finding,) = planned(control_plane_owner(), control_plane_owner(), before, after).findings
    assert (finding.path[-1], finding.old, finding.new) == ("serviceCidr", "10.0.0.0/16", "10.1.0.0/16")
    assert "derived from Cluster/demo spec.clusterNetwork.services.cidrBlocks[0]" in finding.message


def test_entries_pair_by_kind_and_name_whatever_their_place_and_version():
    moved = {**agent_pool(vmSize="D4"), "apiVersion": "containerservice.azure.com/v1api20250801"}
    judged = planned(pool(agent_pool(), resource_group()), pool(resource_group(), moved))
    assert (judged.action, error_paths(judged), judged.warnings) == ("reject", ["spec.resources[1].spec.vmSize"], ())


def test_renaming_an_entry_loses_the_cloud_resource_but_is_admitted():
    old, new = pool(), pool(agent_pool("renamed"))
    judged = planned(old, new)
    assert (judged.action, judged.loses) == (
        "update",
        "the AKS node pool and its nodes (ManagedClustersAgentPool pool0)",
    )
    answer = admitted(old, new)
    assert answer.refusal is None
    assert "will be deleted, and with it the AKS node pool" in answer.warnings[0]


@pytest.mark.parametrize(
    ("entry", "loses"),
    [
        ({"apiVersion": "network.azure.com/v1", "kind": "NatGateway", "metadata": {"name": "n"}}, True),
        (resource_group(metadata={"annotations": {SKIP: "detach-on-delete"}}), False),
        ({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "n"}}, False),
    ],
)
def test_only_what_deletes_something_in_the_cloud_is_a_loss(entry, loses):
    assert bool(planned(infrastructure(entry), infrastructure()).loses) is loses
    assert bool(planned(infrastructure(entry), None).loses) is loses


def test_an_owner_without_its_related_objects_gets_one_warning_and_is_still_judged():
    judged = planned(None, control_plane_owner(), [])
    assert (judged.action, warning_paths(judged)) == ("create", ["spec.resources"])
    assert error_paths(planned(pool(), pool(agent_pool(vmSize="D4")), [])) == [VM_SIZE]


def test_a_source_that_is_not_substituted_yet_is_a_warning():
    judged = planned(None, pool(), [cluster(), machine_pool(replicas="${REPLICAS}")])
    assert (judged.action, warning_paths(judged)) == ("create", ["spec.resources"])


def test_an_entry_that_is_listed_twice_is_a_warning():
    assert warning_paths(planned(None, pool(agent_pool(), agent_pool()))) == ["spec.resources[1].metadata.name"]


def test_deleting_a_whole_cluster_has_no_findings():
    judged = planned(pool(), None, after=[])
    assert (judged.action, judged.findings, judged.loses) == ("delete", (), "the AKS node pool and its nodes")


def test_an_owner_that_is_in_old_counts_as_created():
    scaled = pool(agent_pool(enableAutoScaling=True, count=7))
    assert planned(None, scaled).action == "reject"
    assert planned(pool(agent_pool(enableAutoScaling=True)), scaled).findings == ()
    refused = planned(scaled, pool(agent_pool(enableAutoScaling=True, count=7, vmSize="D4")))
    assert (refused.action, error_paths(refused)) == ("reject", [VM_SIZE])


def test_a_pause_is_no_change_to_derived_fields_and_defers_conflicts():
    paused = [cluster(paused=True), machine_pool()]
    assert planned(pool(), pool(), after=paused).findings == ()
    judged = planned(pool(), pool(agent_pool(count=5, vmSize="D4")), paused)
    assert (error_paths(judged), warning_paths(judged)) == ([VM_SIZE], ["spec.resources[0].spec.count"])


def test_a_waiver_works_on_the_owner_or_on_the_entry_but_not_for_a_conflict():
    def waiver(path):
        return {"annotations": {"fieldlock.dev/waive": f"{path}: Azure allows it now"}}

    assert planned(pool(), pool(agent_pool(vmSize="D4"), metadata=waiver(VM_SIZE))).action == "update"
    assert planned(pool(), pool(agent_pool(vmSize="D4", metadata=waiver("spec.vmSize")))).action == "update"
    assert planned(pool(), pool(agent_pool(count=5), metadata=waiver("spec.resources"))).action == "reject"


def test_overrides_reach_mutators_and_embedded_locks():
    overridden = policies(
        """
        overrides:
          - {policy: aso-machine-pool, rule: spec.count, enabled: false}
          - {policy: aso-agent-pool, rule: spec.vmSize, severity: warning}
        """,
        match="",
    )
    own = pool(agent_pool(count=5, vmSize="D4"))
    assert planned(pool(), own, policy_set=overridden).errors == ()
    assert planned(None, control_plane_owner(), [*FLEET, own], policy_set=overridden).action == "create"
    assert planned(None, control_plane_owner(), [*FLEET, own]).action == "reject"


@pytest.mark.parametrize("phase", ["early", "validate"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (None, control_plane_owner(managed_cluster(kubernetesVersion="1.32.0"), version="v1.33.2")),
        (None, control_plane_owner(managed_cluster(agentPoolProfiles=[]))),
        (pool(), pool(agent_pool(vmSize="D4"))),
    ],
)
def test_admission_refuses_a_conflict_within_one_object_and_a_locked_field(old, new, phase):
    assert admitted(old, new, NoLookup(), phase).refusal.code == 403


def test_admission_only_warns_of_a_conflict_between_objects():
    answer = admitted(pool(), pool(agent_pool(count=5)))
    assert answer.refusal is None
    assert "requires 2" in answer.warnings[0]


def test_a_stored_conflict_does_not_stop_other_changes():
    stuck = control_plane_owner(managed_cluster(kubernetesVersion="1.32.0"), version="v1.33.2")
    assert admitted(stuck, with_value(stuck, ("metadata", "labels"), {"a": "b"})).refusal is None
    assert admitted(stuck, with_value(stuck, ("spec", "version"), "v1.34.0")).refusal.code == 403


def test_a_failed_look_up_refuses_a_change_to_the_spec_alone():
    class Down:
        complete = True

        def find(self, query):
            raise LookupFailed("no answer")

    assert admitted(pool(), pool(agent_pool(maxCount=3)), Down()).refusal.code == 403
    assert admitted(pool(), pool(metadata={"finalizers": ["a/b"]}), Down()).refusal is None


def embedded(api_version, kind, **body):
    return widget(resources=[{"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, **body}])


def test_the_servers_own_rules_judge_an_embedded_object_and_never_replace_the_owner():
    old, new = (embedded("v1", "Secret", immutable=True, stringData={"pin": pin}) for pin in ("908172", "635445"))
    judged = Planner(policies("embedded: {}\nfields: [{path: spec.resources, severity: warning}]")).plan_pair(old, new)
    assert judged.action == "reject"
    assert judged.errors[0].path[:3] == ("spec", "resources", 0)
    assert judged.warnings[0].new is HIDDEN
    assert "635445" not in repr(judged)


def test_a_lock_on_a_field_that_could_not_be_derived_is_no_false_alarm():
    body = """
        related: {size: {group: example.com, kind: Size, name: "'small'"}}
        derive: [{target: {group: example.com, kind: Widget}, path: spec.zone, expression: related.size.spec.zone}]
        fields: [{path: spec.zone}]
    """
    old, new = (embedded("example.com/v1", "Widget", spec=spec) for spec in ({"zone": "a"}, {}))
    assert planned(old, new, [], policy_set=policies(body)).errors == ()
    size = {**widget(zone="b"), "kind": "Size", "metadata": {"name": "small", "namespace": "fleet"}}
    mended = planned(old, new, [size], policy_set=policies(body))
    assert (mended.errors, warning_paths(mended)) == ((), ["spec.resources[0].spec.zone"])
    moved = planned(new, new, [size], [with_value(size, ("spec", "zone"), "c")], policies(body))
    assert (moved.action, error_paths(moved)) == ("reject", ["spec.resources[0].spec.zone"])


def test_a_kind_that_the_controller_would_refuse_gets_a_warning():
    judged = verdict("embedded: {kinds: [{kind: ConfigMap}]}", None, embedded("v1", "Secret"))
    assert warning_paths(judged) == ["spec.resources[0].kind"]
    assert embedding_for(policies("embedded: {}"), GroupKind("example.com", "Other")) is None
