"""What a deleted Namespace or CRD says of the objects in it that NEW still has."""

import pytest

from fieldlock.plan.options import PlanOptions
from tests.cli.plan_runner import plan
from tests.objects import aks_control_plane
from tests.plan.samples import claim, config_map, deployment, marked, reviewed, target, thing
from tests.plan.test_real_appliers import CRD, widget

SHOP = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
LEAD = "Deleting it also deletes at least"
LOSES = "That loses the data or cloud resource of"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def notes(*targets, **more):
    outcomes = (change.outcome for change in reviewed(*targets, **more).changes if change.outcome)
    return [note for outcome in outcomes for note in outcome.notes if note.startswith(LEAD)]


def test_what_loses_data_is_named_first_and_only_the_namespace_blocks():
    elsewhere = marked(claim(), namespace="other")
    old = [SHOP, deployment(), claim(), elsewhere, config_map(a="1")]
    new = [deployment(image="app:2"), claim(), elsewhere, marked(claim(), name="added")]

    changes = reviewed(target(old, new), applier="flux").changes

    (blocking,) = (change for change in changes if change.blocks)
    assert blocking.id.kind == "Namespace"
    assert blocking.outcome.notes == (
        f"{LEAD} 2 objects still in your manifests. {LOSES} PersistentVolumeClaim shop/data. "
        "The rest: Deployment shop/web.",
    )
    assert [change.verdict.action for change in changes[:3]] == ["update", "unchanged", "unchanged"]


def test_a_crd_names_its_custom_resources():
    kept = [widget(), claim()]
    assert notes(target([CRD, *kept], kept)) == [f"{LEAD} 1 object still in your manifests: Widget shop/web."]


def test_a_cloud_resource_that_an_owner_embeds_counts_as_a_loss():
    owner = marked(aks_control_plane(), namespace="shop")
    (note,) = notes(target([SHOP, owner], [owner]))
    assert f"{LOSES} {owner['kind']} shop/" in note


def test_the_note_stays_short():
    kept = [marked(obj, name=f"n{number}") for obj in (config_map(a="1"), claim()) for number in range(500)]
    (note,) = notes(target([SHOP, *kept], kept))
    assert note.startswith(f"{LEAD} 1000 objects")
    assert (note.count(" shop/"), note.count(" and 495 more.")) == (10, 2)


@pytest.mark.parametrize(
    ("namespace", "kept"),
    [
        (marked(SHOP, {"kustomize.toolkit.fluxcd.io/prune": "disabled"}), [claim()]),
        (SHOP, [marked(claim(), labels={"fieldlock.dev/protect": "true"})]),
        (SHOP, [thing("rbac.authorization.k8s.io/v1", "ClusterRole")]),
    ],
    ids=["not pruned", "guarded", "cluster-scoped"],
)
def test_nothing_is_said_of_what_stays_in_the_cluster(namespace, kept):
    assert notes(target([namespace, *kept], kept), applier="flux") == []


def test_another_target_keeps_its_objects():
    assert notes(target([SHOP], None, name="staging"), target(claim(), claim(), name="production")) == []


def test_an_object_that_names_no_namespace_is_in_that_of_the_flag():
    bare = claim() | {"metadata": {"name": "data"}}
    assert LEAD in plan([SHOP, bare], [bare], "--namespace=shop").stdout
    assert LEAD not in plan([SHOP, bare], [bare]).stdout


@pytest.mark.parametrize("output", ["text", "markdown", "github", "json", "html"])
def test_every_format_says_it_when_an_allow_entry_lets_the_plan_pass(output, tmp_path):
    entry = "allow: [{object: Namespace shop, reason: unused, expires: 2099-12-31}]"
    (tmp_path / ".fieldlock.yaml").write_text(entry)

    done = plan([SHOP, claim()], [claim()], "-o", output)

    assert done.exit_code == 0
    assert f"{LOSES} PersistentVolumeClaim shop/data." in " ".join(done.stdout.replace("\\/", "/").split())


@pytest.mark.parametrize(("given", "result"), [("shop", "guarded"), ("other", "deleted")])
def test_a_protected_claim_guards_the_namespace_that_the_flag_puts_it_in(given, result):
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    held = claim() | {"metadata": {"name": "data", "labels": {"fieldlock.dev/protect": "true"}}}

    plan = reviewed(target([namespace, held], [held]), planner=PlanOptions(namespace=given))

    assert [change.outcome.result for change in plan.changes if change.id.kind == "Namespace"] == [result]
