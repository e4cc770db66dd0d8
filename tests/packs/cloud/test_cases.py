"""The cases are model-labelled: cloud.jsonl from upstream's source, and cloud-everyday.jsonl mostly without it."""

import pytest

from tests.labelled import assert_right, cases_in, old_of
from tests.packs.cloud.samples import PLANNER


@pytest.mark.parametrize("case", [*cases_in("cloud.jsonl"), *cases_in("cloud-everyday.jsonl")])
def test_a_labelled_edit(case):
    assert_right(case, PLANNER.plan_pair(old_of(case), case["new"], case.get("context", ())))
