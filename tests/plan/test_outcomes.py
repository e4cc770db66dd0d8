"""Each applier's outcome, and whether it blocks."""

import pytest

from fieldlock.model.objects import SyncSettings
from oracle.planner import Planner
from tests.flux import awkward, vaults
from tests.objects import aks_control_plane, arn, binding
from tests.plan.samples import (
    FLUX_FORCE,
    claim,
    config_map,
    database,
    deployment,
    item,
    job,
    marked,
    policies,
    pool_owner,
    reviewed,
    role_binding,
    target,
    thing,
)
from tests.plan.test_real_appliers import CRD, pull_secrets, widget
from tests.webhook import reviews

FLUX = "kustomize.toolkit.fluxcd.io"
SELECTOR = deployment(), deployment(app="shop")
RECREATE = deployment(), deployment(strategy={"type": "Recreate"})
RECLASSED = claim(), claim("slow")
NEW_IMAGE = job(), job("app:2")
PROTECTED = {"fieldlock.dev/protect": "true"}


def options(text):
    return {"argocd.argoproj.io/sync-options": text}


def both(change, annotations):
    return [marked(side, annotations) for side in change]


def gist(found):
    return found.outcome.result, found.blocks


@pytest.mark.parametrize(
    ("applier", "change", "annotations", "expected"),
    [
        ("flux", SELECTOR, {}, ("refused", True)),
        ("flux", SELECTOR, FLUX_FORCE, ("recreated", False)),
        ("flux", SELECTOR, {f"{FLUX}/force": "Enabled"}, ("recreated", False)),
        ("flux", SELECTOR, {f"{FLUX}/force": "disabled"}, ("refused", True)),
        ("flux", RECLASSED, FLUX_FORCE, ("recreated", True)),
        ("flux", (deployment(), deployment(replicas=-1)), FLUX_FORCE, ("lost", True)),
        ("flux", (deployment(), deployment(replica=1)), FLUX_FORCE, ("applied", False)),
        ("flux", (deployment(), deployment(app="b", replica=1)), FLUX_FORCE, ("recreated", False)),
        ("flux", (deployment(), deployment(app="b", replica=1, replicas="two")), FLUX_FORCE, ("refused", True)),
        ("flux", RECREATE, {}, ("refused", True)),
        ("flux", SELECTOR, {f"{FLUX}/ssa": "IfNotPresent"}, ("skipped", False)),
        ("flux", SELECTOR, {f"{FLUX}/reconcile": "disabled"}, ("skipped", False)),
        ("flux", NEW_IMAGE, {"helm.sh/hook": "pre-upgrade"}, ("refused", True)),
        ("argocd", SELECTOR, {}, ("refused", True)),
        ("argocd", SELECTOR, FLUX_FORCE, ("refused", True)),
        ("argocd", SELECTOR, options("Force=true"), ("recreated", False)),
        ("argocd", SELECTOR, options("Replace=true"), ("refused", True)),
        ("argocd", SELECTOR, options("Force=true, Replace=true"), ("recreated", False)),
        ("argocd", SELECTOR, options("Force=true,ServerSideApply=true"), ("refused", True)),
        (
            "argocd",
            (claim(), marked(claim(), labels={"a": "b"})),
            options("Force=true,Replace=true"),
            ("recreated", True),
        ),
        ("argocd", (deployment(), deployment(replicas=-1)), options("Force=true,Replace=true"), ("lost", True)),
        ("argocd", RECREATE, {}, ("applied", False)),
        ("argocd", RECREATE, options("ServerSideApply=true"), ("refused", True)),
        ("argocd", (role_binding("a"), role_binding("b")), {}, ("recreated", False)),
        ("argocd", NEW_IMAGE, {"argocd.argoproj.io/hook": "PreSync"}, ("recreated", False)),
        ("argocd", NEW_IMAGE, {"argocd.argoproj.io/hook": "Skip"}, ("skipped", False)),
        ("argocd", NEW_IMAGE, {"helm.sh/hook": "post-install"}, ("recreated", False)),
        ("argocd", NEW_IMAGE, {"helm.sh/hook": "test"}, ("skipped", False)),
        ("helm", NEW_IMAGE, {"helm.sh/hook": "pre-upgrade"}, ("recreated", False)),
        ("helm", NEW_IMAGE, {"argocd.argoproj.io/hook": "PreSync"}, ("refused", True)),
        ("helm", RECLASSED, {"helm.sh/hook": "pre-upgrade"}, ("recreated", True)),
        ("helm", (job(), job("")), {"helm.sh/hook": "pre-upgrade"}, ("lost", True)),
        (None, SELECTOR, FLUX_FORCE, ("recreated", False)),
        (None, RECLASSED, FLUX_FORCE, ("recreated", True)),
        (None, SELECTOR, options("Replace=true"), ("refused", True)),
        (None, RECREATE, {}, ("refused", True)),
    ],
)
def test_the_applier_and_the_annotations_decide(applier, change, annotations, expected):
    assert gist(item(*both(change, annotations), applier)) == expected


@pytest.mark.parametrize(
    ("policy", "result"),
    [("hook-succeeded", "recreated"), ("hook-failed, before-hook-creation", "recreated"), ("hook-failed", "refused")],
)
def test_a_hook_passes_only_if_the_last_one_is_cleared_away(policy, result):
    annotations = {"helm.sh/hook": "pre-upgrade", "helm.sh/hook-delete-policy": policy}
    assert item(*both(NEW_IMAGE, annotations), "helm").outcome.result == result


@pytest.mark.parametrize(("spec", "result"), [({"teir": "paid"}, "refused"), ({"tier": "piad"}, "lost")])
def test_flux_deletes_a_custom_resource_over_a_bad_value_and_not_over_an_unknown_field(spec, result):
    assert item(widget(), widget(**spec), "flux", force=True, planner=Planner(crds=[CRD])).outcome.result == result


def test_flux_reads_force_from_the_live_object_too():
    assert gist(item(marked(SELECTOR[0], FLUX_FORCE), SELECTOR[1], "flux")) == ("recreated", False)


def test_flux_leaves_an_object_alone_that_was_annotated_in_the_cluster():
    old = marked(SELECTOR[0], {f"{FLUX}/reconcile": "disabled"})
    stored = old | {"metadata": old["metadata"] | {"uid": "1"}}
    assert [gist(item(each, SELECTOR[1], "flux")) for each in (stored, old)] == [("skipped", False), ("refused", True)]


def test_force_on_a_whole_kustomization_is_no_request_for_this_object():
    found = item(*SELECTOR, sync=SyncSettings(applier="flux", through="Kustomization apps", force=True))
    assert (found.outcome.message, found.blocks) == ("Flux deletes and re-creates it", True)


def test_force_is_mentioned_only_while_its_setting_is_unknown():
    assert item(*SELECTOR, "flux").outcome.notes == ("If force is on, Flux deletes and re-creates it.",)
    assert item(*SELECTOR, sync=SyncSettings(applier="flux", through="Kustomization apps")).outcome.notes == ()


def test_the_action_stays_the_server_side_one():
    found = item(*RECREATE, "kubectl")
    assert (found.verdict.action, found.applied_verdict.action, found.blocks) == ("replace", "update", False)
    assert "Server-side apply is refused at spec.strategy.rollingUpdate" in found.outcome.notes[0]
    assert "Helm 4" in item(*RECREATE, "helm").outcome.notes[0]


def test_an_object_that_was_too_long_before_is_not_applied_client_side():
    assert gist(item(config_map(a="x" * 300_000), config_map(a="y" * 300_000), "argocd")) == ("applied", False)
    assert gist(item(None, config_map(a="x" * 300_000), "argocd")) == ("refused", True)


@pytest.mark.parametrize(
    ("applier", "annotations", "expected"),
    [
        (None, {}, ("deleted", True)),
        (None, {f"{FLUX}/prune": "disabled"}, ("kept", False)),
        (None, {"helm.sh/resource-policy": "keep"}, ("deleted", True)),
        ("helm", {"helm.sh/resource-policy": "keep"}, ("kept", False)),
        ("flux", {"helm.sh/resource-policy": "keep"}, ("deleted", True)),
        ("flux", {f"{FLUX}/prune": "disabled"}, ("kept", False)),
        ("argocd", options("Delete=false"), ("deleted", True)),
        ("argocd", options("Delete=false,Prune=false"), ("kept", False)),
        ("kubectl", {}, ("deleted", True)),
    ],
)
def test_only_the_appliers_own_opt_out_keeps_an_object(applier, annotations, expected):
    assert gist(item(marked(claim(), annotations), None, applier)) == expected


def test_an_annotation_for_an_applier_that_was_not_named_is_pointed_out():
    hook = item(*both(NEW_IMAGE, {"argocd.argoproj.io/hook": "PreSync"}))
    assert not hook.blocks
    assert hook.outcome.notes == ("Its annotation is for Argo CD. If something else applies it, give --applier.",)
    hook = item(*both(NEW_IMAGE, {"helm.sh/hook": "pre-upgrade"}))
    assert hook.blocks
    assert "--applier argocd or helm" in hook.outcome.notes[0]
    kept = item(marked(claim(), {"helm.sh/resource-policy": "keep"}), None)
    assert kept.blocks
    assert "--applier helm" in kept.outcome.notes[0]


def test_a_source_that_does_not_prune_keeps_its_objects():
    found = item(claim(), None, sync=SyncSettings(applier="flux", through="Kustomization apps", prune=False))
    assert found.outcome.message == "Flux leaves it in the cluster, as Kustomization apps does not prune"


def test_a_deletion_that_loses_nothing_passes():
    assert gist(item(deployment(), None)) == ("deleted", False)


def test_an_opt_out_does_not_save_an_object_from_its_namespace():
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    kept = marked(claim(), {f"{FLUX}/prune": "disabled"})
    found = reviewed(target([kept, namespace], None), applier="flux").changes[0]
    assert gist(found) == ("deleted", True)
    assert "deleted with the Namespace shop" in found.outcome.message


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("new", [None, marked(SELECTOR[1], FLUX_FORCE)])
def test_a_protected_object_cannot_be_deleted_or_replaced(new, force):
    found = item(marked(SELECTOR[0], labels=PROTECTED), new, "flux", force=force, fail_on="reject")
    assert gist(found) == ("guarded", True)
    assert found.suggested_entry is None


def test_a_protected_object_can_be_updated_and_unprotected():
    assert gist(item(marked(deployment(), labels=PROTECTED), deployment(image="app:2"))) == ("applied", False)


def test_a_namespace_that_holds_a_protected_object_cannot_be_deleted():
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    protected = marked(claim(), labels=PROTECTED)
    found = reviewed(target([namespace, protected], [protected])).changes[1]
    assert (
        found.outcome.message
        == "the delete guard blocks this, as it holds the protected PersistentVolumeClaim shop/data"
    )


def test_force_deletes_an_aks_cluster_unless_our_webhook_is_installed():
    change = aks_control_plane(), marked(aks_control_plane(networkPlugin="kubenet"), FLUX_FORCE)
    found = item(*change, "flux")
    assert gist(found) == ("recreated", True)
    assert "deletes the AKS cluster" in found.outcome.message
    assert "unless fieldlock's webhook is installed" in found.outcome.message
    assert (
        "deletes the AKS cluster" in item(aks_control_plane(), aks_control_plane(location="uksouth")).outcome.notes[0]
    )


def test_a_create_only_field_in_the_cloud_is_accepted_and_not_followed():
    found = item(pool_owner(a="small"), pool_owner(a="large"), "flux", force=True)
    assert (*gist(found), found.outcome.destroys) == ("ignored", True, None)


@pytest.mark.parametrize(("size", "result"), [("small", "applied"), ("large", "ignored")])
def test_an_update_that_drops_a_cloud_resource_blocks(size, result):
    found = item(pool_owner(a="small", b="small"), pool_owner(a=size), "flux")
    assert gist(found) == (result, True)
    assert found.outcome.destroys == "the AKS node pool and its nodes (ManagedClustersAgentPool b)"


def test_a_403_in_fluxs_words_moves_flux_alone():
    change = binding(), binding(targetGroupARN=arn("next"))
    assert item(*change, "flux", force=True).outcome.message == "Flux deletes and re-creates it"
    assert item(*change, "kubectl", force=True).outcome.message == (
        "kubectl apply fails; if fieldlock's webhook is installed, kubectl deletes and re-creates it"
    )


def test_a_binding_is_lost_only_if_a_locked_field_changed_too():
    assert item(binding(), binding(nodeSelector={}), "flux", force=True).outcome.result == "refused"
    found = item(binding(), binding(targetGroupARN=arn("next"), nodeSelector={}), "flux", force=True)
    assert found.outcome.message.startswith("Flux deletes it and cannot bring it back, unless")


@pytest.mark.parametrize(
    ("spec", "result", "words"),
    [
        ({}, "refused", "the sync stalls, and Flux keeps retrying, if fieldlock's webhook is installed"),
        ({"onChange": "replace"}, "recreated", "Flux deletes and re-creates it, if fieldlock's webhook is installed"),
        ({"enforcedBy": "cloud"}, "ignored", "accepted, but the cloud resource will not follow, unless"),
        ({"enforcedBy": "webhook403"}, "refused", "the sync stalls"),
    ],
)
def test_a_policy_says_what_enforces_it(spec, result, words):
    found = item(database(), database(region="south"), "flux", force=True, planner=Planner(policies(**spec)))
    assert gist(found) == (result, True)
    assert found.outcome.message.startswith(words)


@pytest.mark.parametrize(("fail_on", "blocking"), [("replace", 3), ("reject", 1), ("never", 0)])
def test_fail_on_sets_the_bar(fail_on, blocking):
    changes = target([SELECTOR[0], claim(), aks_control_plane()], [SELECTOR[1], aks_control_plane(location="north")])
    assert sum(found.blocks for found in reviewed(changes, fail_on=fail_on).changes) == blocking


def stored(obj, *managers, **metadata):
    entries = [
        {"manager": name, "operation": how, "time": f"2026-01-0{day}T00:00:00Z"}
        for day, (name, how) in enumerate(managers, 1)
    ]
    return marked(obj, uid="1234", managedFields=entries, **metadata)


@pytest.mark.parametrize(
    ("old", "applier"),
    [
        (marked(deployment(), labels={"app.kubernetes.io/managed-by": "Helm"}), None),
        (marked(deployment(), labels={f"{FLUX}/name": "apps"}), "flux"),
        (stored(deployment(), labels={"helm.toolkit.fluxcd.io/name": "shop"}), "helm"),
        (stored(marked(deployment(), {"argocd.argoproj.io/tracking-id": "shop"})), "argocd"),
        (stored(deployment(), ("kustomize-controller", "Apply"), ("kubectl", "Apply")), "flux"),
        (stored(deployment(), ("helm", "Update"), ("argocd-controller", "Update")), "argocd"),
        (stored(deployment(), ("kubectl-edit", "Update")), None),
    ],
)
def test_the_applier_is_recognised_from_its_marks(old, applier):
    assert item(old, deployment(image="app:2")).outcome.applier == applier


def test_labels_lead_to_the_kustomization_and_its_force():
    labels = {f"{FLUX}/name": "web", f"{FLUX}/namespace": "shop"}
    kustomization = thing(f"{FLUX}/v1", "Kustomization", spec={"force": True, "prune": True})
    found = item([marked(SELECTOR[0], labels=labels), kustomization], [SELECTOR[1], kustomization])
    assert gist(found) == ("recreated", True)


def test_the_source_outranks_the_flag_which_outranks_the_target_and_the_marks():
    old = marked(SELECTOR[0], labels={f"{FLUX}/name": "apps"})

    def applier(flag, sync=None):
        return reviewed(target(old, SELECTOR[1], sync, applier="kubectl"), applier=flag).changes[0].outcome.applier

    assert applier(None) == "kubectl"
    assert applier("argocd") == "argocd"
    assert applier("flux", SyncSettings(applier="helm", through="HelmRelease shop/web")) == "helm"
    assert applier("argocd", SyncSettings(applier="helm", through="chart web", presumed=True)) == "argocd"


def test_force_on_flux_does_not_reach_the_releases_that_it_applies():
    found = item(
        job(), marked(job(), labels={"a": "b"}), "flux", SyncSettings(applier="helm", through="it"), force=True
    )
    assert gist(found) == ("applied", False)


@pytest.mark.parametrize(
    ("applier", "new", "result", "is_noted"),
    [
        (None, [{"name": "a"}], "applied", True),
        (None, [{}], "applied", False),
        ("helm", [{"name": "a"}], "refused", False),
        ("helm", [{}], "applied", True),
        ("kubectl", [{}], "refused", True),
    ],
)
def test_a_list_item_without_its_key_counts_as_far_as_the_method_is_known(applier, new, result, is_noted):
    outcome = item(pull_secrets({}), pull_secrets(*new, image="app:2"), applier).outcome
    assert (outcome.result, bool(outcome.notes)) == (result, is_noted)


def test_a_chart_is_not_taken_for_helms_if_the_cluster_shows_only_another_tool():
    chart = SyncSettings(applier="helm", through="chart web", presumed=True)
    synced = stored(deployment(), ("argocd-controller", "Update"))
    assert gist(item(synced, deployment(image="app:2"), sync=chart)) == ("applied", False)
    assert gist(item(synced, deployment(image="app:2"), "helm", sync=chart)) == ("refused", True)


@pytest.mark.parametrize(("applier", "result"), [("flux", "lost"), ("kubectl", "restored")])
def test_a_value_outside_the_enum_of_both_a_policy_and_the_crd_is_said_once_and_gets_the_servers_422(applier, result):
    change = awkward.change(applier, "FieldlockCompleteVault", "replacing lock misspelt")
    planner = Planner(reviews.policies(*awkward.POLICIES), crds=vaults.CRDS)
    planned = item(change.old, change.new, applier, force=True, planner=planner)
    assert sum("must be one of" in each.message for each in planned.verdict.findings) == 1
    assert planned.outcome.result == result
