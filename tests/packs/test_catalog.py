import pytest

from fieldlock.packs.catalog import SHIPPED
from fieldlock.plan.planner import Planner
from fieldlock.policy.validate import validate
from tests.labelled import assert_right, cases_in, old_of

PLANNER = Planner()


@pytest.mark.parametrize("pack", SHIPPED, ids=lambda pack: pack.name)
def test_a_pack_passes_the_checks_that_loading_it_skips(pack):
    for policy in pack.load():
        validate(policy)
        assert policy.pack == pack.name
        assert {kind.group for kind in policy.kinds} <= pack.groups


@pytest.mark.parametrize("case", cases_in("providers.jsonl"))
def test_labelled_cases(case):
    assert_right(case, PLANNER.plan_pair(old_of(case), case["new"], case.get("context", [])))
