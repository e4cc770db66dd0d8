"""The sandbox gives the recorded answer on every labelled pair."""

import json
from pathlib import Path

import pytest

from fieldlock.model.targets import Inputs
from fieldlock.plan.run import run
from oracle.planner import Planner
from tests.plan.dry_run.plans import messages, target

RIGHT = {
    "update": {"update", "unchanged"},
    "replace": {"replace"},
    "reject": {"reject", "invalid"},
    "invalid": {"reject", "invalid"},
    "refused": {"replace", "reject", "invalid"},
}
PLANNER = Planner()


def cases(*names):
    files = (Path(__file__).parents[2] / "cases" / f"{name}.jsonl" for name in names)
    found = (json.loads(line) for file in files for line in file.read_text().splitlines())
    return [pytest.param(case, id=case["id"]) for case in found]


def planned(sandbox, case):
    old = {**case["old"], **({"status": case["status"]} if "status" in case else {})}
    context = case.get("context", [])
    return run(Inputs([target([old, *context], [case["new"], *context])]), PLANNER, sandbox).changes[0]


@pytest.mark.parametrize("case", cases("builtin", "crd-rules"))
def test_the_server_itself_gives_the_recorded_answer(sandbox, case):
    change = planned(sandbox, case)
    assert change.verdict.action in RIGHT[case["expect"]], messages(change)
    assert "not confirmed" not in messages(change)


@pytest.mark.parametrize("case", cases("providers"))
def test_policies_still_apply(sandbox, case):
    assert planned(sandbox, case).verdict.action in RIGHT[case["expect"]]
