"""Manifests that were pasted from the real `kubectl get`, planned offline and with --live, and then applied."""

import json

import pytest
from click.testing import CliRunner

import fieldlock
from fieldlock.appliers.applier import ApplierFlags
from fieldlock.cli.plan import command
from fieldlock.cluster.crds import install_crd
from fieldlock.model.objects import SyncSettings
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.run import run
from oracle.planner import Planner
from tests.cluster.objects import new_group, widget, widget_crd
from tests.objects import aks_pool
from tests.plan.samples import claim, config_map, item, marked, reviewed, target
from tests.plan.test_real_appliers import kubectl_result

OTHER_UID = "11111111-1111-1111-1111-111111111111"


@pytest.fixture
def pasted(control_plane, namespace):
    """A bound claim in the cluster, as `kubectl get` prints it."""
    control_plane.client.apply(marked(claim(), namespace=namespace))
    bound = ("--subresource=status", "--type=merge", "-p", '{"status": {"phase": "Bound"}}')
    assert control_plane.kubectl("patch", "pvc", "data", "-n", namespace, *bound).returncode == 0
    return json.loads(control_plane.kubectl("get", "pvc", "data", "-n", namespace, "-o", "json").stdout)


@pytest.fixture
def live(control_plane):
    def plan(new, *flags):
        arguments = ["--live", "-", "--kubeconfig", str(control_plane.kubeconfig), "-o", "json", *flags]
        (change,) = json.loads(CliRunner().invoke(command, arguments, input=json.dumps(new)).stdout)["changes"]
        return change

    return plan


def without(obj, key):
    return obj | {"metadata": {name: value for name, value in obj["metadata"].items() if name != key}}


def severities(change):
    return {finding["path"]: finding["severity"] for finding in change["findings"]}


def server_side(control_plane, obj):
    return control_plane.kubectl("apply", "--server-side", "--dry-run=server", "-f", "-", input=json.dumps(obj)).stderr


def test_live_knows_when_a_resource_version_has_gone_stale(control_plane, live, pasted):
    assert server_side(control_plane, pasted) == ""
    assert severities(live(pasted)) == {"metadata.resourceVersion": "warning", "metadata.uid": "warning"}
    assert not live(pasted)["blocks"]
    assert live(pasted, "--applier", "flux", "--forced")["blocks"]

    control_plane.kubectl("label", "pvc", "data", "a=b", "-n", pasted["metadata"]["namespace"])
    stale = live(pasted, "--applier", "flux", "--forced")

    assert "the object has been modified" in server_side(control_plane, pasted)
    assert (stale["action"], severities(stale)["metadata.resourceVersion"]) == ("reject", "error")
    assert (stale["outcome"]["result"], bool(stale["loses"])) == ("lost", True)


def test_live_knows_whether_a_uid_is_the_stored_one(control_plane, live, pasted):
    same = marked(without(pasted, "resourceVersion"), labels={"a": "b"})
    other = marked(same, uid=OTHER_UID)

    assert (server_side(control_plane, same), live(same)["action"], live(same)["findings"]) == ("", "update", [])
    assert "metadata.uid" in server_side(control_plane, other)
    assert (live(other)["action"], severities(live(other))) == ("reject", {"metadata.uid": "error"})


def test_live_knows_that_only_client_side_apply_creates_an_object_with_a_uid(control_plane, live, namespace):
    new = marked(config_map(a="1"), namespace=namespace, uid=OTHER_UID)

    assert "uid mismatch" in server_side(control_plane, new)
    assert live(new)["action"] == "invalid"
    assert not live(new, "--applier", "kubectl")["blocks"]
    assert control_plane.kubectl("apply", "-f", "-", input=json.dumps(new)).returncode == 0


def test_a_paste_that_brings_an_object_under_flux_blocks(pasted):
    forced, unforced = (item(None, pasted, "flux", force=force) for force in (True, False))

    assert (forced.verdict.action, forced.outcome.result, forced.blocks) == ("create", "lost", True)
    assert forced.outcome.message.startswith("Flux deletes it")
    assert (unforced.outcome.result, unforced.blocks) == ("refused", True)
    assert not item(None, pasted).blocks


def test_turning_force_on_over_a_stalled_paste_blocks():
    stalled = marked(claim(), resourceVersion="7")
    unforced, forced = (
        target(stalled, stalled, SyncSettings(applier="flux", through="apps", force=f)) for f in (False, True)
    )

    (planned,) = reviewed(Target(old=unforced.old, new=forced.new)).changes

    assert (planned.outcome.result, planned.blocks) == ("recreated", True)
    assert not reviewed(forced).fails


@pytest.mark.parametrize("key", ["uid", "resourceVersion"])
def test_a_value_without_its_quotes_is_invalid(key):
    assert item(claim(), marked(claim(), **{key: 12345})).applied_verdict.action == "invalid"


def test_the_library_judges_two_stored_objects_as_objects():
    old, new = (marked(claim(), uid=OTHER_UID, resourceVersion=version) for version in ("7", "8"))

    assert (fieldlock.judge(old, new).action, fieldlock.judge(old, new).findings) == ("unchanged", ())
    assert fieldlock.plan_changes([new], [old])[0].action == "reject"


@pytest.mark.parametrize(
    ("applier", "force", "blocks"),
    [(None, False, False), ("kubectl", False, False), ("kubectl", True, True), ("flux", False, True)],
)
def test_an_added_resource_version_blocks_if_data_is_at_stake_or_it_is_applied_again(applier, force, blocks):
    planned = item(claim(), marked(claim(), resourceVersion="7"), applier, force=force)

    assert (planned.verdict.action, planned.blocks) == ("update", blocks)


def test_one_that_both_sides_have_blocks_only_where_data_is_at_stake():
    old = marked(claim(), resourceVersion="7")
    new = marked(old, labels={"a": "b"})

    assert [item(old, new, "flux", force=force).blocks for force in (False, True)] == [False, True]
    assert item(old, old, "flux", force=True).applied_verdict.findings == ()


def test_a_dump_as_old_shows_whether_new_is_an_earlier_dump_or_a_later_one():
    old = marked(claim(), uid=OTHER_UID, resourceVersion="90")

    actions = [item(old, marked(old, resourceVersion=version)).applied_verdict.action for version in ("9", "100")]

    assert actions == ["reject", "update"]
    assert item(old, claim()).applied_verdict.findings == ()


def test_an_edited_dump_that_must_be_replaced_does_not_come_back_under_flux():
    old = marked(claim(), uid=OTHER_UID)
    new = marked(claim("slow"), uid=OTHER_UID)

    assert [item(old, new, by, force=True).outcome.result for by in ("flux", "kubectl")] == ["lost", "recreated"]


def test_taking_a_resource_version_out_again_is_refused_for_a_custom_kind(control_plane, namespace):
    group = new_group()
    install_crd(control_plane.client, crd := widget_crd(group))
    results = []
    for new in (widget(group, namespace), marked(config_map(a="1"), namespace=namespace)):
        old = marked(new, resourceVersion="1")
        outcome = item(old, new, "kubectl", force=True, planner=Planner(crds=[crd])).outcome
        results.append((outcome and outcome.result, kubectl_result(control_plane, old, new, "--force")))
        assert item(old, new, "helm", planner=Planner(crds=[crd])).outcome is None

    assert results == [("recreated", "recreated"), (None, "applied")]


def test_a_whole_paste_in_a_commit_counts_as_applied_and_a_dump_does_not():
    paste = marked(aks_pool(), uid=OTHER_UID, resourceVersion="7")
    inputs, flags = Inputs([target(paste, aks_pool())]), ApplierFlags(applier="kubectl", force=True)

    plans = [run(inputs, PlanOptions(flags=flags, old_is_commit=in_git)) for in_git in (True, False)]

    assert [plan.fails for plan in plans] == [True, False]


def test_live_refuses_an_unknown_field_as_kubectl_does(control_plane, live, namespace):
    old = marked(config_map(a="1"), namespace=namespace)
    new = old | {"date": {"b": "2"}}

    really = kubectl_result(control_plane, old, new, "--force")

    assert (live(new, "--applier", "kubectl", "--forced")["outcome"]["result"], really) == ("restored", "restored")
