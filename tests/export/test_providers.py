"""The shipped packs, exported, against the webhook on every provider case."""

import json
from collections import Counter
from pathlib import Path

import pytest

from fieldlock.engine.waiver import WAIVE
from fieldlock.model.values import with_value
from fieldlock.packs.load import with_packs
from tests.export.judges import ALLOWED, REJECT, REPLACE, agreed, installed, thing
from tests.objects import arn, binding

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/providers.jsonl").read_text().splitlines()]
ACCEPT_THE_RISK = {WAIVE: "spec.multiClusterTargetGroup: no other binding has this target group"}


@pytest.fixture(scope="module")
def judges(plane):
    with installed(plane, with_packs()) as judges:
        yield judges


def replayed(judges, case, annotations=None):
    """Each case has a namespace, since defaults depend on the object's name."""
    namespace = f"{case['id']}-{len(annotations or ())}"[-63:].lstrip("-")
    judges.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
    old, new = (with_value(case[side], ("metadata", "namespace"), namespace) for side in ("old", "new"))
    old = {**old, "metadata": {k: v for k, v in old["metadata"].items() if k not in ("uid", "resourceVersion")}}
    new = {**new, "metadata": {k: v for k, v in new["metadata"].items() if k not in ("uid", "resourceVersion")}}
    if annotations:
        new = with_value(new, ("metadata", "annotations"), annotations)
    judges.store(old)
    stored = judges.client.get(new["apiVersion"], new["kind"], new["metadata"]["name"], namespace)
    return judges.update(stored, {**new, **({"status": stored["status"]} if "status" in stored else {})})


def test_every_provider_case(judges):
    """The webhook has no cluster here, so it too leaves out the rules that need related objects."""
    tally = Counter()
    for case in CASES:
        exported, webhook = replayed(judges, case)
        if (exported.code, webhook.code) == (REJECT, REPLACE):
            assert "rule target-group-binding/shared-target-group" in exported.message, case["id"]
            assert agreed(replayed(judges, case, ACCEPT_THE_RISK)) == REPLACE, case["id"]
            tally["replace withheld"] += 1
            continue
        assert exported.code == webhook.code, (case["id"], exported, webhook)
        tally[exported.code] += 1
        warned = [text for text in webhook.warnings if "not checked" not in text]
        assert bool(exported.warnings) == bool(warned), (case["id"], exported, webhook)
        if exported.code == REJECT:
            assert all(path in exported.message for path in case.get("paths", ())), (case["id"], exported)
    print(f"{len(CASES)} provider cases: {dict(tally)}")
    assert tally[ALLOWED] > 40
    assert tally[REJECT] > 70
    assert tally["replace withheld"] > 0


def test_a_binding_that_no_unexported_check_concerns_is_replaced(judges):
    by_name = {"name": "by-name", "namespace": "default", "targetGroupARN": None, "targetGroupName": "web"}
    assert agreed(judges.change(binding(**by_name), binding(**by_name, targetType="instance"))) == REPLACE


def test_a_binding_that_could_not_be_created_again_is_not_replaced(judges):
    place = {"name": "invalid", "namespace": "default"}
    new = binding(**place, metadata={"annotations": ACCEPT_THE_RISK}, targetGroupARN=arn("other"), vpcID="nonsense")
    exported, _ = answers = judges.change(binding(**place), new)
    assert agreed(answers) == REJECT
    assert "vpc-id-format" in exported.message


def test_plain_locks_of_an_embedded_kind_hold(judges):
    kind = {"apiVersion": "containerservice.azure.com/v1api20240901", "kind": "ManagedCluster"}
    stored = judges.store(thing({"location": "westeurope"}) | kind)
    assert agreed(judges.update(stored, thing({"location": "West Europe"}) | kind)) == ALLOWED
    assert agreed(judges.update(stored, thing({"location": "eastus"}) | kind)) == REJECT
