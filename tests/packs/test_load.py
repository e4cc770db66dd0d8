import pytest

from fieldlock.packs.load import pack_folders
from fieldlock.policy.validate import validate
from oracle.planner import Planner
from tests.labelled import assert_right, cases_in, old_of

PLANNER = Planner()


@pytest.mark.parametrize("folder", pack_folders(), ids=lambda folder: folder.pack.name)
def test_a_pack_passes_the_checks_that_loading_it_skips(folder):
    pack = folder.pack
    for policy in pack.policies:
        validate(policy)
        assert policy.pack == pack.name
        assert set(policy.kinds) <= set(pack.kinds)
    assert folder._written.python.keys() <= {policy.name for policy in pack.policies}


@pytest.mark.parametrize("case", cases_in("providers.jsonl"))
def test_labelled_cases(case):
    assert_right(case, PLANNER.plan_pair(old_of(case), case["new"], case.get("context", [])))
