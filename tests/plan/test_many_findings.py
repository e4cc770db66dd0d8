from fieldlock.model.errors import MOST_SUGGESTIONS
from oracle.planner import Planner
from tests.plan.samples import database, item, policies


def test_every_new_value_outside_an_enum_is_refused_and_the_first_ones_get_a_suggestion():
    planner = Planner(policies(fields=[{"path": "spec.modes[*]", "enum": ["fast", "slow"]}]))
    stored, added = ["fist", "slaw"], [f"fast{number}" for number in range(30)]
    found = item(database(modes=stored), database(modes=[*added, *stored, "slow"]), planner=planner)
    refused = [finding for finding in found.applied_verdict.errors if finding.message.startswith("must be one of")]
    assert [finding.new for finding in refused][:30] == added
    assert [finding.hint for finding in refused][:30] == [
        "Did you mean 'fast'?" if number < MOST_SUGGESTIONS else None for number in range(30)
    ]
