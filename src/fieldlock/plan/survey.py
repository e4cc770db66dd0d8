"""What `fieldlock init` learns from planning a whole repository as if all of it were new."""

from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from fieldlock.model.objects import ApplierName, GroupKind
from fieldlock.plan.result import Plan


class SurveyedTarget(NamedTuple):
    name: str | None
    objects: int
    appliers: Counter[ApplierName | None]
    """How many of its objects each applies. None counts those that show no applier."""
    is_undelivered: bool


class Replay(NamedTuple):
    """A past commit, planned against the one before it."""

    commit: str
    day: str
    subject: str
    plan: Plan | None
    """Only with the changes that block or were not checked."""
    error: str | None = None


class Survey(Struct, frozen=True, kw_only=True):
    targets: list[SurveyedTarget]
    """The largest comes first."""
    unchecked_kinds: Counter[GroupKind]
    plan: Plan

    @property
    def objects(self) -> int:
        return len(self.plan.changes)

    @property
    def appliers(self) -> set[ApplierName]:
        return {name for target in self.targets for name in target.appliers if name}


def survey_of(plan: Plan, undelivered: set[str | None]) -> Survey:
    """`undelivered` names the targets that none of the repository's generators delivers."""
    appliers: dict[str | None, Counter[ApplierName | None]] = {}
    for change in plan.changes:
        appliers.setdefault(change.target, Counter())[change.outcome.applier if change.outcome else None] += 1
    targets = [SurveyedTarget(name, each.total(), each, name in undelivered) for name, each in appliers.items()]
    return Survey(
        targets=sorted(targets, key=lambda target: (target.is_undelivered, -target.objects)),
        unchecked_kinds=Counter(change.id.group_kind for change in plan.changes if not change.verdict.checked),
        plan=plan,
    )
