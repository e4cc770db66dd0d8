"""Plans one target or one pair of objects offline, for the oracle and the tests."""

from collections.abc import Iterable

from fieldlock.model.errors import Location
from fieldlock.model.findings import Verdict
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.targets import Inputs, Target
from fieldlock.model.values import JsonObject
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.result import PlannedChange
from fieldlock.plan.run import run


class Planner(PlanOptions, frozen=True):
    def plan(self, target: Target) -> list[PlannedChange]:
        return run(Inputs([target]), self).changes

    def plan_pair(self, old: JsonObject | None, new: JsonObject | None, context: Iterable[JsonObject] = ()) -> Verdict:
        origin = FixedOrigin(Location("<object>"))
        others = [Manifest(obj, origin) for obj in context]
        before, after = ([] if obj is None else [Manifest(obj, origin)] for obj in (old, new))
        return self.plan(Target(old=before + others, new=after + others))[0 if after else -1].verdict
