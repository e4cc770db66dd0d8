"""What the plan cannot promise when it knows a kind by a policy alone, or does not know the applier."""

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.errors import ApiError
from oracle.planner import Planner
from tests.cluster.objects import new_group, widget, widget_crd
from tests.plan.samples import claim, item, policies, thing


def test_a_new_null_is_a_422_under_server_side_apply(control_plane, namespace):
    group = new_group()
    install_crd(control_plane.client, widget_crd(group, tags={"type": "array", "items": {"type": "string"}}))
    old, new = widget(group, namespace, size=1), widget(group, namespace, size=1, tags=None)
    control_plane.client.apply(old)
    planner = Planner(policies(group, "Widget", deletionLoses="the data"))

    forced, unforced = (item(old, new, "flux", force=force, planner=planner) for force in (True, False))

    with pytest.raises(ApiError, match="422"):
        control_plane.client.apply(new)
    assert (forced.outcome.result, forced.blocks, unforced.blocks) == ("lost", True, False)
    assert item(old, new, "kubectl", force=True, planner=planner).outcome is None


def test_the_webhook_is_promised_under_kubectl_only_with_a_word_on_the_schema():
    old, new = (thing("example.com/v1", "Database", spec={"region": region}) for region in ("east", "west"))
    planner = Planner(policies(enforcedBy="webhook422"))

    notes = [item(old, new, by, force=True, planner=planner).outcome.notes for by in ("kubectl", "flux")]

    assert ["--crds" in " ".join(each) for each in notes] == [True, False]


def test_an_unknown_applier_with_force_may_delete_over_an_unknown_field():
    misspelt = claim()
    misspelt["spec"]["storageClass"] = misspelt["spec"].pop("storageClassName")

    assert item(claim(), misspelt, force=True).outcome.destroys.startswith("the data")
