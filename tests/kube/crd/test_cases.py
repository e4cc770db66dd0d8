import pytest

from oracle.planner import Planner
from tests.labelled import assert_right, cases_in, old_of


@pytest.mark.parametrize("case", cases_in("crd-rules.jsonl"))
def test_labelled_case(case):
    assert_right(case, Planner(crds=case["context"]).plan_pair(old_of(case), case["new"]))
