from datetime import timedelta

import msgspec
import pytest

from fieldlock.inputs.options import AllowEntry
from tests.objects import aks_pool
from tests.plan.samples import TODAY, claim, item, marked, pool_owner, reviewed, target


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
