"""Judges every object of a target."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from fieldlock.engine.preconditions import has_preconditions
from fieldlock.engine.rulebook import Rulebook
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.model.errors import InputError, Location
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.lookup import Lookup, ObjectSet, Query
from fieldlock.model.objects import FixedOrigin, Manifest, id_of, is_crd, kind_defined_by, name_of
from fieldlock.model.rules import Context, KindRules, RuleSource
from fieldlock.model.targets import Gap, Inputs, Target
from fieldlock.model.values import JsonObject
from fieldlock.model.versions import DEFAULT_KUBERNETES_VERSION
from fieldlock.packs.catalog import with_packs
from fieldlock.plan.changes import Plan, PlannedChange
from fieldlock.plan.pairing import DEFAULT_NAMESPACE, Pair, pair_up
from fieldlock.plan.trial import Trial
from fieldlock.policy.policy_set import PolicySet

_UNCHANGED = Verdict(Action.UNCHANGED)
_UNCHANGED_UNCHECKED = Verdict(Action.UNCHANGED, checked=False)


class Planner:
    """Plans offline. `crds` add to those in the inputs, and `namespace` is for objects that name none."""

    def __init__(
        self,
        policies: PolicySet | None = None,
        *,
        crds: Iterable[JsonObject] = (),
        kubernetes_version: str = DEFAULT_KUBERNETES_VERSION,
        namespace: str | None = None,
    ) -> None:
        self.policies = with_packs() if policies is None else policies
        self.crds = [crd for crd in crds if is_crd(crd)]
        self.kubernetes_version = kubernetes_version
        self.namespace = namespace or DEFAULT_NAMESPACE
        self._builtin: dict[str, RuleSource] = {}

    def plan_inputs(self, inputs: Inputs, plan_target: Callable[[Target], list[PlannedChange]] | None = None) -> Plan:
        """A named target whose objects cannot be planned fails alone."""
        changes, gaps = [], list(inputs.gaps)
        for target in inputs.targets:
            try:
                changes += (plan_target or self.plan)(target)
            except InputError as error:
                if target.name is None:
                    raise
                gaps.append(
                    Gap(
                        category="target", subject=target.name, reason=error.cause, location=error.location, broken=True
                    )
                )
        return Plan(changes, gaps)

    def plan(self, target: Target, related: Lookup | None = None, *, preconditions: bool = True) -> list[PlannedChange]:
        """`related` stands in for OLD as the source of related objects, under what NEW has.

        Without `preconditions`, NEW may be stored objects, whose uid and resourceVersion nobody means to apply.
        """
        return _TargetPlanner(self, target, related, preconditions).changes()

    def plan_pair(self, old: JsonObject | None, new: JsonObject | None, context: Iterable[JsonObject] = ()) -> Verdict:
        """The verdict for one object. `context` is other objects, present on both sides."""
        origin = FixedOrigin(Location("<object>"))
        others = [Manifest(obj, origin) for obj in context]
        sides = [[] if obj is None else [Manifest(obj, origin)] for obj in (old, new)]
        changes = self.plan(Target(old=sides[0] + others, new=sides[1] + others))
        return next(change.verdict for change in changes if change.manifest is (sides[1] or sides[0])[0])

    def rulebook(self, crds: Iterable[JsonObject] = (), kubernetes_version: str | None = None) -> Rulebook:
        """Of two CRDs with one name, the later stands."""
        version = kubernetes_version or self.kubernetes_version
        if version not in self._builtin:
            self._builtin[version] = BuiltinKinds(version)
        server = [self._builtin[version]]
        if by_name := {name_of(crd): crd for crd in (*self.crds, *crds)}:
            from fieldlock.kube.crd.source import CustomKinds

            server.append(CustomKinds(by_name.values(), version))
        return Rulebook(self.policies, server)


class _TargetPlanner:
    def __init__(self, planner: Planner, target: Target, related: Lookup | None, preconditions: bool) -> None:
        self._planner = planner
        self._preconditions = preconditions
        self._target = target
        self._old_crds = [manifest.value for manifest in target.old if is_crd(manifest.value)]
        new_crds = [manifest.value for manifest in target.new if is_crd(manifest.value)]
        self._rulebook = planner.rulebook([*self._old_crds, *new_crds], target.kubernetes_version)
        self._pairs = pair_up(target.old, target.new, self._is_cluster_scoped, planner.namespace)
        self._redefined = {
            kind_defined_by(pair.new.value)
            for pair in self._pairs
            if pair.new and is_crd(pair.new.value) and not pair.is_untouched
        }
        before = related or _Side(lambda: (pair.placed(pair.old) for pair in self._pairs if pair.old))
        after = _Side(lambda: (pair.placed(pair.new) for pair in self._pairs if pair.new), related)
        self._context = Context(related=after, related_before=before)

    def changes(self) -> list[PlannedChange]:
        return [self._change(pair) for pair in self._pairs]

    def _is_cluster_scoped(self, obj: JsonObject) -> bool:
        rules = self._rulebook.rules_of(obj)
        return rules is not None and rules.namespaced is False

    def _change(self, pair: Pair) -> PlannedChange:
        manifest = pair.new or pair.old
        assert manifest is not None
        rules = self._rulebook.rules_of(manifest.value)
        untouched, trial = pair.is_untouched, None
        pasted = self._preconditions and has_preconditions(manifest.value) and (not untouched or _gains_force(pair))
        if untouched and not (pasted or (rules and (rules.judges_unchanged or pair.id.group_kind in self._redefined))):
            verdict, affected = _UNCHANGED if rules else _UNCHANGED_UNCHECKED, False
        else:
            rules = rules and self._with_earlier_defaults(rules, pair)
            trial = Trial(pair, rules, self._context, self._rulebook, pasted)
            verdict = trial.verdict()
            affected = not untouched or self._is_news(verdict, pair, manifest)
        return PlannedChange(
            id=pair.id,
            verdict=verdict,
            old=pair.old,
            new=pair.new,
            target=self._target.name,
            affected=affected,
            applier=self._target.applier,
            trial=trial,
        )

    def _with_earlier_defaults(self, rules: KindRules, pair: Pair) -> KindRules:
        if pair.old is None or pair.id.group_kind not in self._redefined:
            return rules
        earlier = self._old_rulebook.rules_of(pair.old.value)
        return replace(rules, earlier_defaulters=earlier.defaulters) if earlier else rules

    def _is_news(self, verdict: Verdict, pair: Pair, manifest: Manifest) -> bool:
        """Whether an untouched object fares otherwise than it did under the old CRDs and related objects."""
        if not verdict.errors:
            return verdict.action is not Action.UNCHANGED
        before = self._context.related_before
        rules = self._old_rulebook.rules_of(manifest.value)
        baseline = Trial(pair, rules, Context(related=before, related_before=before), self._old_rulebook).verdict()
        return not {(f.rule, f.path) for f in verdict.errors} <= {(f.rule, f.path) for f in baseline.errors}

    @cached_property
    def _old_rulebook(self) -> Rulebook:
        return self._planner.rulebook(self._old_crds, self._target.kubernetes_version)


def _gains_force(pair: Pair) -> bool:
    """Turning force on is what people try when a sync has stalled."""
    before, after = (bool(side and side.sync and side.sync.force) for side in (pair.old, pair.new))
    return after and not before


class _Side:
    """One side's objects as a look-up, gathered only if a rule asks. They hide their namesakes in `beneath`."""

    def __init__(self, objects: Callable[[], Iterable[JsonObject]], beneath: Lookup | None = None) -> None:
        self._objects = objects
        self._beneath = beneath
        self.complete = beneath is not None and beneath.complete

    @cached_property
    def _own(self) -> ObjectSet:
        return ObjectSet(self._objects())

    @cached_property
    def _ids(self) -> set[object]:
        return set(map(id_of, self._objects()))

    def find(self, query: Query) -> Sequence[JsonObject]:
        found = self._own.find(query)
        if self._beneath is None:
            return found
        return [*found, *(obj for obj in self._beneath.find(query) if id_of(obj) not in self._ids)]
