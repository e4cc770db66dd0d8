"""The outcome once the config file says what is installed. tests/flux compares it with the real one."""

import pytest
from msgspec.structs import replace

from fieldlock.appliers import argocd, flux, helm
from fieldlock.appliers.registry import KEEPING_ANNOTATIONS
from fieldlock.engine.guard import PROTECT
from fieldlock.engine.kind_guard import PERMIT
from fieldlock.inputs.config import read_config
from fieldlock.inputs.installed import Installed
from fieldlock.install.registration import WebhookOptions, webhook_configurations
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Departure, SyncSettings
from fieldlock.model.targets import Target
from fieldlock.plan.options import PlanOptions
from fieldlock.policy.policy_set import PolicySet
from tests.admission.crds import crd
from tests.plan.samples import claim, database, item, job, marked, policies, reviewed, target, thing

GUARDED = PlanOptions(installed={None: Installed(guard_kinds=True, guard_users=("system:serviceaccount:*:deployer",))})
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
DB_INSTANCE = {"dbInstanceClass": "db.t4g.micro", "dbInstanceIdentifier": "orders", "engine": "postgres"}
RENAMED = ({"dbName": "orders"}, {"dbName": "shop"})
PERMITTED = {PERMIT: "2026-03-01"}


def kustomization(**spec):
    return flux.sync_settings(
        thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec={"force": True, "prune": True, **spec})
    )


def release(**spec):
    return helm.sync_settings(thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec=spec), "web", "shop")


def application(**destination):
    return argocd.sync_settings(thing("argoproj.io/v1alpha1", "Application", spec={"destination": destination}))


def outcomes(old, new, old_sync, new_sync, departure=None, planner=GUARDED):
    before = [replace(each, departure=departure) for each in target(old, None, old_sync).old]
    plan = reviewed(Target(old=before, new=target(None, new, new_sync).new), planner=planner)
    return {change.id.kind: change.outcome for change in plan.changes}


def test_with_the_webhook_the_outcome_has_no_condition():
    options = PlanOptions(policies(enforcedBy="webhook422", deletionLoses="the tables"))
    change = (database(), database(region="south"), "flux")

    unknown = item(*change, force=True, planner=options).outcome
    known = item(*change, force=True, planner=replace(options, installed={None: Installed(webhook=True)})).outcome

    assert (unknown.result, unknown.destroys) == ("recreated", "the tables")
    assert (known.result, known.destroys, known.message) == (
        "refused",
        None,
        "the sync stalls, and Flux keeps retrying",
    )


@pytest.mark.parametrize(
    ("sync", "result", "note"),
    [
        (kustomization(), "guarded", "Without the guard"),
        (kustomization(serviceAccountName="deployer"), "guarded", "Without the guard"),
        (kustomization(serviceAccountName="tenant"), "deleted", "system:serviceaccount:shop:tenant is not one of"),
        (kustomization(kubeConfig={"secretRef": {"name": "remote"}}), "deleted", "installed.appliedBy"),
        (release(), "guarded", "Without the guard"),
        (release(serviceAccountName="tenant"), "deleted", "system:serviceaccount:shop:tenant is not one of"),
        (application(server="https://kubernetes.default.svc"), "guarded", "Without the guard"),
        (application(name="east"), "deleted", "installed.appliedBy"),
        (SyncSettings(applier="helm", through="chart web", presumed=True), "deleted", "installed.appliedBy"),
        (None, "deleted", "installed.appliedBy"),
    ],
)
def test_the_guard_counts_only_if_it_knows_the_user(sync, result, note):
    change = item(claim(), None, sync=sync, planner=GUARDED)

    assert (change.outcome.result, change.blocks) == (result, True)
    assert note in " ".join(change.outcome.notes)


def test_an_excluded_namespace_is_not_guarded():
    assert (
        item(marked(claim(), namespace="fieldlock-system"), None, "flux", planner=GUARDED).outcome.result == "deleted"
    )


def test_a_permitted_deletion_still_needs_an_allow_entry():
    change = item(marked(claim(), PERMITTED), None, "flux", planner=GUARDED)

    assert (change.outcome.result, change.blocks, change.suggested_entry["action"]) == ("deleted", True, "delete")
    assert "unless it was created again" in change.outcome.notes[-1]


@pytest.mark.parametrize(("annotations", "result"), [(None, "guarded"), (PERMITTED, "deleted")])
def test_a_namespace_that_may_go_takes_its_claims_along(annotations, result):
    plan = reviewed(target([marked(NAMESPACE, annotations), claim()], None), applier="flux", planner=GUARDED)

    assert [change.outcome.result for change in plan.changes] == [result, result]


def test_a_refused_deletion_fails_the_sync_and_leaves_what_flux_deleted_before():
    plan = reviewed(target([claim(), job()], [claim("slow"), job("app:2")], kustomization()), planner=GUARDED)

    assert [change.outcome.result for change in plan.changes] == ["guarded", "lost"]


def test_a_target_has_its_own_setting(tmp_path):
    file = tmp_path / "config.yaml"
    file.write_text(
        "installed: {guardKinds: true}\ntargets: [{name: dev, paths: [a], installed: {}}, {name: prod, paths: [b]}]"
    )
    options = PlanOptions(installed=read_config(str(file)).installed_by_target)

    names = ("dev", "dev (east)", "devices", "prod")
    plan = reviewed(*(target(claim(), None, name=name) for name in names), applier="flux", planner=options)

    assert [change.outcome.result for change in plan.changes] == ["deleted", "deleted", "guarded", "guarded"]


@pytest.mark.parametrize("accounts", [("tenant", None), (None, "tenant")])
@pytest.mark.parametrize("new", [job(), claim("slow")], ids=["pruned", "forced"])
def test_a_sync_that_changes_its_account_may_delete_as_either(accounts, new):
    syncs = (kustomization(serviceAccountName=name) for name in accounts)

    outcome = outcomes(claim(), new, *syncs)["PersistentVolumeClaim"]

    assert outcome.result in ("deleted", "recreated")
    assert "shop:tenant is not one of its users" in outcome.notes[-1]


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        (claim(), claim(), "guarded"),
        (claim(), marked(claim(), PERMITTED), "recreated"),
        (claim(), marked(claim(), labels={PROTECT: "false"}), "recreated"),
        (marked(claim(), labels={PROTECT: "true"}), marked(claim(), labels={PROTECT: "false"}), "recreated"),
        (claim(), marked(claim("slow"), PERMITTED), "guarded"),
    ],
)
def test_a_sync_that_takes_an_object_over_may_lift_the_guard_before_the_other_prunes_it(old, new, result):
    pruned = Departure(applier="flux", reason="Kustomization shop/web prunes it", deletes=True)
    other = replace(kustomization(), through="Kustomization shop/storage")

    assert outcomes(old, new, kustomization(), other, pruned)["PersistentVolumeClaim"].result == result


@pytest.mark.parametrize(("annotations", "result"), [(None, "guarded"), (PERMITTED, "recreated")])
def test_an_upgrade_that_fails_has_applied_the_permit_before_the_release_is_uninstalled(annotations, result):
    sync = release(upgrade={"remediation": {"retries": 1, "strategy": "uninstall"}})

    found = outcomes([claim(), job()], [marked(claim(), annotations), job("app:2")], sync, sync)

    assert found["PersistentVolumeClaim"].result == result


def registration(guard_kinds, annotations=None):
    options = WebhookOptions(guard_kinds=guard_kinds)
    validating = webhook_configurations("fieldlock", PolicySet(), (), lambda _: {"url": "https://a.example"}, options)[
        1
    ]
    return {**validating, "metadata": {"name": "fieldlock", "annotations": annotations}}


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ([registration(True)], [registration(True)], "guarded"),
        ([registration(True, KEEPING_ANNOTATIONS)], [], "guarded"),
        ([registration(True)], [], "deleted"),
        ([registration(True)], [registration(False)], "deleted"),
        ([], [registration(True)], "deleted"),
    ],
)
def test_the_guard_does_not_count_in_the_change_that_adds_or_removes_it(old, new, result):
    found = outcomes([claim(), *old], new, kustomization(), kustomization())

    assert found["PersistentVolumeClaim"].result == result


def test_a_crd_that_is_created_anew_takes_its_objects_along():
    old = marked(crd("example.com", "Database", {}, "v1"), PERMITTED)
    new = {**old, "spec": {**old["spec"], "scope": "Cluster"}}
    planner = replace(GUARDED, policies=policies(deletionLoses="the tables"))

    found = outcomes([old, database()], [new], kustomization(), kustomization(), planner=planner)

    assert [outcome.result for outcome in found.values()] == ["recreated", "deleted"]


def test_a_permit_whose_time_has_not_come_is_named():
    outcome = item(marked(claim(), {PERMIT: "2999-01-01"}), None, "flux", planner=GUARDED).outcome

    assert (outcome.result, "has not come yet" in outcome.notes[-1]) == ("deleted", True)


@pytest.mark.parametrize(
    ("obj", "result"),
    [
        (claim(), "guarded"),
        (thing("s3.services.k8s.aws/v1alpha1", "Bucket", spec={"name": "logs"}), "guarded"),
        (thing("platform.example.com/v1", "Store", spec={"compositionRef": {"name": "small"}}), "deleted"),
    ],
)
def test_with_known_groups_a_kind_of_another_group_is_not_counted_as_guarded(obj, result):
    planner = PlanOptions(installed={None: Installed(guard_kinds=True, guard_groups="known")})

    assert item(obj, None, "flux", planner=planner).outcome.result == result


@pytest.mark.parametrize(("packs", "result"), [((), "ignored"), (("ack",), "refused")])
def test_a_pack_that_the_webhook_enforces_refuses(packs, result):
    old, new = (thing("rds.services.k8s.aws/v1alpha1", "DBInstance", spec=DB_INSTANCE | more) for more in RENAMED)
    planner = PlanOptions(installed={None: Installed(webhook=True, packs=packs)})

    assert item(old, new, "flux", planner=planner).outcome.result == result


@pytest.mark.parametrize(
    "text", ["{guardKind: true}", "{guardUsers: ['']}", "{guardUsers: flux}", "{packs: [akc]}", "true"]
)
def test_a_wrong_setting_names_its_line(tmp_path, text):
    (tmp_path / "config.yaml").write_text(f"applier: flux\ninstalled: {text}\n")

    with pytest.raises(InputError, match=r"config\.yaml:2: installed"):
        read_config(str(tmp_path / "config.yaml"))
