from datetime import timedelta

import msgspec
import pytest

from fieldlock.inputs.options import AllowEntry
from tests.objects import aks_pool
from tests.plan.samples import TODAY, claim, item, marked, pool_owner, reviewed, role_binding, target


def entry(name="PersistentVolumeClaim shop/data", days=0, **more):
    return AllowEntry(object=name, reason="moved to the new database", expires=TODAY + timedelta(days), **more)


@pytest.mark.parametrize(
    ("name", "blocks"),
    [
        ("PersistentVolumeClaim shop/data", False),
        ("PersistentVolumeClaim/shop/data", False),
        ("PersistentVolumeClaim data", True),
        ("PersistentVolumeClaim other/data", True),
        ("PersistentVolumeClaim shop/data2", True),
        ("PersistentVolumeClaim.example.com shop/data", True),
    ],
)
def test_an_entry_holds_for_its_object_through_its_last_day(name, blocks):
    assert item(claim(), None, allow=[entry(name)]).blocks is blocks


def test_an_expired_entry_blocks_again_and_says_so():
    found = item(claim(), None, allow=[entry(days=-1)])
    assert found.blocks
    assert found.allow_notes == ("Its allow entry expired on 2026-03-09.",)
    assert not item(claim(), None, allow=[entry(days=-1), entry(days=3)]).blocks


def test_an_entry_for_a_replacement_does_not_allow_a_deletion():
    found = item(claim(), None, allow=[entry(action="replace")])
    assert found.blocks
    assert found.allow_notes == ("Its allow entry is for the action replace, and this is delete.",)


def test_an_entry_for_one_field_does_not_allow_another():
    allow = [entry("AzureManagedMachinePool fleet/demo", paths=("spec.maxPods", "spec.kubeletConfig", "spec.os"))]
    old = aks_pool(maxPods=30, kubeletConfig={"podMaxPids": 1})
    assert not item(old, aks_pool(maxPods=40, kubeletConfig={"podMaxPids": 2}), allow=allow).blocks
    found = item(old, aks_pool(maxPods=40, kubeletConfig={"podMaxPids": 1}, osDiskSizeGB=64), allow=allow)
    assert found.blocks
    assert found.allow_notes == ("Its allow entry does not cover spec.osDiskSizeGB.",)


def suggested(found):
    return [msgspec.convert(found.suggested_entry, AllowEntry)]


def test_the_entry_for_dropping_one_embedded_resource_does_not_allow_dropping_another():
    old, new = pool_owner(a="small", b="small", c="small"), pool_owner(a="small", b="small")
    allow = suggested(item(old, new))
    assert not item(old, new, allow=allow).blocks
    assert item(old, pool_owner(a="small"), allow=allow).blocks


def test_the_entry_for_a_stall_does_not_allow_what_force_would_destroy():
    change = aks_pool(maxPods=40), aks_pool(maxPods=30)
    allow = suggested(item(*change, "flux"))
    assert not item(*change, "flux", allow=allow).blocks
    assert item(*change, "flux", force=True, allow=allow).allow_notes == (
        "Its allow entry does not cover the loss of the AKS node pool and its nodes.",
    )


def test_an_entry_with_a_target_holds_there_alone():
    targets = (target(claim(), None, name=name) for name in ("staging", "production"))
    staging, production = reviewed(*targets, allow=[entry(target="staging")]).changes
    assert (staging.blocks, production.blocks, production.suggested_entry["target"]) == (False, True, "production")


def test_no_entry_gets_past_the_delete_guard():
    found = item(marked(claim(), labels={"fieldlock.dev/protect": "true"}), None, allow=[entry()])
    assert found.blocks
    assert (found.allowed_by, found.allow_notes) == (None, ("An allow entry does not get it past the guard.",))


def placed(obj, name, namespace="shop"):
    return marked(obj, name=name, namespace=namespace)


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("PersistentVolumeClaim shop/data-*", ["shop/data-0", "shop/data-10"]),
        ("PersistentVolumeClaim shop/data-?", ["shop/data-0"]),
        ("PersistentVolumeClaim/*/data-[0-3]", ["shop/data-0", "shop-eu/data-0"]),
        ("* shop/*", ["shop/data-0", "shop/data-10", "shop/logs"]),
        ("PersistentVolumeClaim shop*", []),
        ("PersistentVolumeClaim *", []),
        ("PersistentVolume shop/*", []),
        ("*.apps */*", []),
        ("*", []),
    ],
)
def test_each_part_of_a_pattern_stays_in_its_place(pattern, covered):
    claims = [*(placed(claim(), name) for name in ("data-0", "data-10", "logs")), placed(claim(), "data-0", "shop-eu")]
    changes = reviewed(target(claims, None), allow=[entry(pattern)]).changes
    assert sorted(f"{each.id.namespace}/{each.id.name}" for each in changes if not each.blocks) == sorted(covered)


def test_an_entry_without_the_namespace_says_so():
    (note,) = item(claim(), None, allow=[entry("PersistentVolumeClaim d*")]).allow_notes
    assert note == "Its allow entry lacks the namespace, as in PersistentVolumeClaim shop/data."


def test_the_entry_for_a_name_with_a_star_is_no_pattern():
    def change(name):
        return placed(role_binding("view"), name), placed(role_binding("edit"), name)

    allow = suggested(item(*change("team-*")))
    assert (item(*change("team-*"), allow=allow).blocks, item(*change("team-a"), allow=allow).blocks) == (False, True)


def test_an_entry_can_name_several_targets():
    names = ("staging", "clusters/eu-1", "clusters/eu-1/vault", "production", None)
    targets = [target(claim(), None, name=name) for name in names]
    changes = reviewed(*targets, allow=[entry(target=("staging", "clusters/eu-*"))]).changes
    assert [each.blocks for each in changes] == [False, False, True, True, True]
    assert changes[3].allow_notes == ("Its allow entry is only for the target staging or clusters/eu-*.",)
    assert changes[2].suggested_entry == changes[3].suggested_entry
    assert changes[3].suggested_entry["target"] == ["clusters/eu-1/vault", "production"]


def test_a_namespace_with_cascade_covers_what_it_holds_only_when_it_is_deleted():
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    old = [namespace, claim(), placed(claim(), "data", "bank")]

    def blocked(new, **more):
        changes = reviewed(target(old, new), allow=[entry("Namespace shop", **more)]).changes
        return sorted(each.id.namespace for each in changes if each.blocks)

    assert blocked(None, cascade=True) == ["bank"]
    assert blocked(None) == blocked(namespace, cascade=True) == ["bank", "shop"]


@pytest.mark.parametrize(
    ("written", "warning"),
    [
        ({}, None),
        ({"reason": "say why this is intended"}, "still the placeholder"),
        ({"object": "data"}, "names no object"),
        ({"object": "PersistentVolumeClaim shop/{data,logs}"}, "not understood"),
        ({"object": "PersistentVolumeClaim shop/${APP}"}, None),
        ({"object": "data", "expires": TODAY - timedelta(1)}, None),
    ],
)
def test_an_entry_that_needs_attention_gets_a_warning(written, warning):
    plan = reviewed(target(claim(), None), allow=[msgspec.structs.replace(entry(), **written)])
    assert [warning in each for each in plan.notices] == ([True] if warning else [])
    assert plan.fails == ("object" in written)


def test_many_placeholders_get_one_warning():
    claims = target([placed(claim(), name) for name in "abc"], None)
    allow = [each for change in reviewed(claims).changes for each in suggested(change)]
    (notice,) = reviewed(claims, allow=allow).notices
    assert "shop/a and 2 more" in notice
