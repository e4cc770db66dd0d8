"""The outcome once the config file says what is installed. tests/flux compares it with the real one."""

import pytest
from msgspec.structs import replace

from fieldlock.appliers import flux, helm
from fieldlock.engine.kind_guard import PERMIT
from fieldlock.inputs.config import read_config
from fieldlock.inputs.installed import Installed
from fieldlock.model.errors import InputError
from fieldlock.model.objects import SyncSettings
from fieldlock.plan.options import PlanOptions
from tests.plan.samples import claim, database, item, job, marked, policies, reviewed, target, thing

GUARDED = PlanOptions(installed={None: Installed(guard_kinds=True, guard_users=("system:serviceaccount:*:deployer",))})
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
PERMITTED = {PERMIT: "2026-03-01"}


def kustomization(**spec):
    return flux.sync_settings(
        thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec={"force": True, "prune": True, **spec})
    )


def release(**spec):
    return helm.sync_settings(thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec=spec), "web", "shop")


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
        (SyncSettings(applier="argocd", through="Application argocd/web"), "guarded", "Without the guard"),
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

    plan = reviewed(*(target(claim(), None, name=name) for name in ("dev", "prod")), applier="flux", planner=options)

    assert [change.outcome.result for change in plan.changes] == ["deleted", "guarded"]


@pytest.mark.parametrize("text", ["{guardKind: true}", "{guardUsers: ['']}", "{guardUsers: flux}", "true"])
def test_a_wrong_setting_names_its_line(tmp_path, text):
    (tmp_path / "config.yaml").write_text(f"applier: flux\ninstalled: {text}\n")

    with pytest.raises(InputError, match=r"config\.yaml:2: installed"):
        read_config(str(tmp_path / "config.yaml"))
