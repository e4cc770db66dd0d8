"""An offline plan, the questions that it raises, and the plan again once a server has answered them."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from fieldlock.cluster.dry_run import DryRun
from fieldlock.model.findings import Action
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import ObjectId, is_crd, kind_defined_by
from fieldlock.model.targets import Target
from fieldlock.model.unknown import mask_unknown
from fieldlock.model.values import Json, JsonObject
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.dry_run.answered import AnsweredPlanner
from fieldlock.plan.dry_run.doubts import doubt_over_unknown
from fieldlock.plan.dry_run.questions import DryRunRequest, Outcome, Unconfirmed
from fieldlock.plan.pairing import Pair, pair_up
from fieldlock.plan.planner import Planner


class Draft:
    """Objects are keyed, and written, with the name and namespace that the server would give them."""

    def __init__(self, planner: Planner, target: Target, related: Lookup | None = None) -> None:
        self._planner, self._target, self._related = planner, target, related
        self.changes = planner.plan(target, related)
        crds = (manifest.value for manifest in (*target.old, *target.new) if is_crd(manifest.value))
        self._rulebook = planner.rulebook(crds, target.kubernetes_version)
        pairs = pair_up(target.old, target.new, self._is_cluster_scoped, planner.namespace)
        self._pairs = {id(pair.new): pair for pair in pairs if pair.new}
        # Objects that share a generateName cannot be told apart in an answer.
        self._namesakes = Counter(pair.placed_as for pair in self._pairs.values())
        self.old_objects = {pair.placed_as: pair.placed(pair.old) for pair in pairs if pair.old}
        self.new_objects = {pair.placed_as: pair.placed(pair.new) for pair in pairs if pair.new}
        self._redefined = {
            kind_defined_by(pair.new.value)
            for pair in pairs
            if pair.new and is_crd(pair.new.value) and not pair.is_untouched
        }

    def questions(self) -> dict[ObjectId, DryRunRequest]:
        """One for each object that the change could affect. Deletions have none."""
        questions = {}
        for change in self.changes:
            pair = self._pairs.get(id(change.new))
            if pair is None or self._namesakes[pair.placed_as] > 1:
                continue
            if not pair.is_untouched or change.verdict.errors or self._could_be_refused_untouched(change):
                questions[pair.placed_as] = self._question(pair, change)
        return questions

    def changing(self) -> set[ObjectId]:
        """The objects of NEW that are not as they were."""
        pairs = (self._pairs.get(id(c.new)) for c in self.changes if c.verdict.action is not Action.UNCHANGED)
        return {pair.placed_as for pair in pairs if pair}

    def revised(self, outcomes: Mapping[ObjectId, Outcome]) -> list[PlannedChange]:
        shared = Unconfirmed("another object has the same generateName")
        trusted = {**outcomes, **{key: shared for key, count in self._namesakes.items() if count > 1}}
        for pair in self._pairs.values():
            outcome = outcomes.get(pair.placed_as)
            if isinstance(outcome, DryRun) and pair.new:
                unknown = pair.new.unknown | (pair.old.unknown if pair.old else frozenset())
                trusted[pair.placed_as] = doubt_over_unknown(outcome, pair.new.value, unknown) or outcome
        if not trusted:
            return self.changes
        revisions = AnsweredPlanner(self._planner, trusted, self.old_objects).plan(self._target, self._related)
        changes = []
        for offline, revision in zip(self.changes, revisions, strict=True):
            placed = self._pairs.get(id(offline.new))
            outcome = placed and trusted.get(placed.placed_as)
            changes.append(self._merged(offline, revision, outcome) if outcome else offline)
        return changes

    def _is_cluster_scoped(self, obj: JsonObject) -> bool:
        rules = self._rulebook.rules_of(obj)
        return rules is not None and rules.namespaced is False

    def _could_be_refused_untouched(self, change: PlannedChange) -> bool:
        """An empty value is not stored, so sending it again can count as a change."""
        obj = change.manifest.value
        return change.id.group_kind in self._redefined or (not is_crd(obj) and _holds_empty(obj))

    def _question(self, pair: Pair, change: PlannedChange) -> DryRunRequest:
        old, new = None, pair.placed(change.manifest)
        if change.old:
            old, new = mask_unknown(pair.placed(change.old), new, change.old.unknown, change.manifest.unknown)
        rules = self._rulebook.rules_of(new)
        return DryRunRequest(old, new, rules.shape if rules else None, recreation=change.verdict.action.refused)

    def _merged(self, offline: PlannedChange, revision: PlannedChange, outcome: Outcome) -> PlannedChange:
        is_quiet = offline.verdict.action is Action.UNCHANGED
        if not isinstance(outcome, DryRun):
            verdict = replace(revision.verdict, checked=offline.verdict.checked)
            return offline if is_quiet else replace(offline, verdict=verdict)
        if is_quiet and not outcome.action.refused and (outcome.action is Action.UNCHANGED or not offline.affected):
            return replace(offline, verdict=replace(offline.verdict, checked=True))
        action = revision.verdict.action
        if {action, outcome.action} <= {Action.UNCHANGED, Action.UPDATE} and not revision.verdict.refusals:
            action = outcome.action
        newly_refused = outcome.action.refused and offline.id.group_kind in self._redefined
        verdict = replace(revision.verdict, action=action, checked=True)
        # The answer holds for one way of applying. Other ways are still judged by the offline rules.
        trial = offline.trial or revision.trial
        return replace(offline, verdict=verdict, affected=offline.affected or newly_refused, trial=trial)


def _holds_empty(value: Json) -> bool:
    if isinstance(value, dict | list):
        return not value or any(map(_holds_empty, value.values() if isinstance(value, dict) else value))
    return value is None
