"""What `fieldlock init` learns from planning a whole repository as if all of it were new."""

from collections import Counter
from collections.abc import Container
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
    is_cluster: bool
    """Whether a Flux Kustomization, an Application or the like applies folders to it."""


class Replay(NamedTuple):
    """A past commit, planned against the one before it."""

    commit: str
    day: str
    subject: str
    plan: Plan | None
    """Only with the changes that block or were not checked."""
    error: str | None = None
    broken_before: frozenset[str] = frozenset()
    """The subjects of the blocking gaps that did not build before this commit either."""


class Survey(Struct, frozen=True, kw_only=True):
    targets: list[SurveyedTarget]
    """The clusters come first, and then the largest."""
    unchecked_kinds: Counter[GroupKind]
    plan: Plan

    @property
    def objects(self) -> int:
        return len(self.plan.changes)

    @property
    def appliers(self) -> set[ApplierName]:
        return {name for target in self.targets for name in target.appliers if name}


def survey_of(plan: Plan, undelivered: set[str | None], applying: Container[GroupKind]) -> Survey:
    """`undelivered` names the targets that none of the repository's generators delivers.

    `applying` are the kinds that apply folders of the repository.
    """
    appliers: dict[str | None, Counter[ApplierName | None]] = {}
    for change in plan.changes:
        appliers.setdefault(change.target, Counter())[change.outcome.applier if change.outcome else None] += 1
    delivered = (it.target for it in plan.changes if any(key.group_kind in applying for key in it.delivered_by))
    clusters = set(delivered) - undelivered
    targets = [
        SurveyedTarget(name, it.total(), it, name in undelivered, name in clusters) for name, it in appliers.items()
    ]
    return Survey(
        targets=sorted(targets, key=lambda target: (not target.is_cluster, target.is_undelivered, -target.objects)),
        unchecked_kinds=Counter(change.id.group_kind for change in plan.changes if not change.verdict.checked),
        plan=plan,
    )
