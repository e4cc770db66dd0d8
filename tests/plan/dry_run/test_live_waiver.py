"""`--live` asks the operator's webhook whether a waived lock is real."""

import pytest

from fieldlock.appliers.applier import ApplierFlags
from fieldlock.cluster.crds import install_crd
from fieldlock.engine.waiver import WAIVE
from tests.admission.crds import crd
from tests.admission.rival import rival_webhook
from tests.cluster.objects import new_group
from tests.plan.dry_run.plans import plan_live
from tests.plan.samples import marked, policies, thing


@pytest.mark.parametrize(("enforcer", "unopposed"), [("webhook422", "applied"), ("cloud", "ignored")])
def test_a_dry_run_settles_it_unless_the_cloud_enforces_the_lock(control_plane, namespace, enforcer, unopposed):
    client, group = control_plane.client, new_group()
    install_crd(client, crd(group, "Database", {}, "v1"))
    old, new = (marked(thing(f"{group}/v1", "Database", spec={"region": r}), namespace=namespace) for r in "ab")
    client.apply(old)
    options = {
        "policies": policies(group, enforcedBy=enforcer, deletionLoses="the data"),
        "flags": ApplierFlags(applier="flux", force=True),
    }

    def planned():
        (item,) = plan_live(client, [marked(new, {WAIVE: "spec.region: agreed"})], **options).changes
        return item.outcome.result, item.blocks

    assert planned() == (unopposed, False)
    with rival_webhook(control_plane, namespace, group):
        assert planned() == ("recreated", True)
