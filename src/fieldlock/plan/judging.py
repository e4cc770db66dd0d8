"""Pairs the objects of one target, and simulates and judges each pair."""

from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.appliers.applier import Method, Strategy
from fieldlock.engine.claim_shapes import with_claim_warnings
from fieldlock.engine.judge import filtered, judge_manifests
from fieldlock.engine.preconditions import Preconditions, has_preconditions
from fieldlock.engine.related import ManifestLookup
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import Simulation, as_manifest, simulate
from fieldlock.inputs.installed import Installed
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.generated import NO_TOPOLOGY_EFFECT, TopologyEffect
from fieldlock.model.objects import NAMESPACE, is_crd, kind_defined_by
from fieldlock.model.rules import Change, Context, KindRules
from fieldlock.model.targets import Gap, Target
from fieldlock.model.unknown import drop_unknown_findings
from fieldlock.model.values import same
from fieldlock.packs.cloud.shapes import CrossplaneShapes
from fieldlock.plan.installation import TargetInstallation
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.other_versions import with_other_versions
from fieldlock.plan.pairing import Pair, pair_up
from fieldlock.plan.strategies import Strategies

if TYPE_CHECKING:
    from fieldlock.plan.fleet import Fleet

_CLUSTER_API = "cluster.x-k8s.io"
_NO_WEBHOOK_IS_CALLED = "admissionregistration.k8s.io"
_NOT_KNOWN = Installed()
_UNCHANGED = Verdict(Action.UNCHANGED)
_UNCHANGED_UNCHECKED = Verdict(Action.UNCHANGED, checked=False)


class JudgedPair(Struct, frozen=True, gc=False):
    """A pair with its verdict. It holds sensitive values, and does not outlive `run`."""

    pair: Pair
    judge: "TargetJudge"
    rules: KindRules | None
    verdict: Verdict
    """For a server-side apply, unless `confirmed_for` says otherwise."""
    affected: bool
    confirmed_for: Method | None = None
    """The method of the dry run that the verdict rests on."""

    @property
    def strategy(self) -> Strategy:
        return self.judge.strategies.of(self.pair)

    @property
    def checked_by(self) -> tuple[str, ...]:
        offline = self.rules.checked_by if self.rules else ()
        return offline if self.confirmed_for is None else (*offline, "dry run")

    @property
    def topology(self) -> TopologyEffect:
        """What the change does through the object's topology, if it is a Cluster with one."""
        return self.judge.fleet.effect(self.pair) if self.pair.id.group == _CLUSTER_API else NO_TOPOLOGY_EFFECT

    @property
    def installed(self) -> Installed:
        """What sees the object's requests in its cluster."""
        installed, key = self.judge.installation.installed, self.pair.placed_as
        namespace = key.name if key.group_kind == NAMESPACE else key.namespace
        is_seen = namespace not in installed.excluded_namespaces and key.group != _NO_WEBHOOK_IS_CALLED
        return installed if is_seen else _NOT_KNOWN

    @property
    def deletion_rules(self) -> KindRules | None:
        """Those of the stored object, whatever becomes of its manifest."""
        stored = (self.pair.old or self.pair.manifest).value
        return self.judge.shapes.added_to(self.judge.rulebook.rules_of(stored), stored)

    def simulated(self, method: Method = Method.SERVER_SIDE) -> Simulation:
        return simulate(*self.pair.sides(), self.rules or KindRules(), method)

    def deletion_loses(self) -> str | None:
        """What deleting the object destroys, whether or not its verdict foresees a deletion."""
        stored = (self.pair.old or self.pair.manifest).value
        return self.rules.deletion_loses(stored, self.judge.context) if self.rules else None

    def update_loses(self) -> str | None:
        """What is destroyed if the update is stored, by the embedded or generated objects that it drops."""
        if not (self.rules and self.rules.contents):
            return self.topology.loses
        stored, updated, _ = self.simulated()
        return self.rules.contents.effect(Change(stored, updated, self.judge.context)).loses

    def outside_cause(self) -> str | None:
        """Why an untouched manifest updates its object."""
        if self.topology.changes:
            return self.topology.cause
        stored, updated, _ = self.simulated()
        if stored and updated and not same(as_manifest(stored), as_manifest(updated)):
            return "its defaults changed"
        contents = self.rules and self.rules.contents
        derives_anew = contents and contents.effect(Change(stored, updated, self.judge.context)).changes
        return "a related object changed what it derives" if derives_anew else None


class Server(Protocol):
    """A real API server, whose dry runs confirm or correct the verdicts."""

    gaps: list[Gap]

    def load(self, target: Target) -> Target:
        """The target with what the server holds, if that is to be its old side."""
        ...

    def confirm(self, judge: "TargetJudge", judged: list[JudgedPair]) -> list[JudgedPair]: ...


class TargetJudge:
    """What the pairs of one target are judged with: its rules, and its objects as related objects."""

    def __init__(self, target: Target, options: PlanOptions) -> None:
        self.target, self.options = target, options
        self._old_crds = [*target.crds, *(each.value for each in target.old if is_crd(each.value))]
        crds = [*self._old_crds, *(each.value for each in target.new if is_crd(each.value))]
        self.server_rules = options.server_rules(crds, target.kubernetes_version)
        self.rulebook = Rulebook(options.policies, self.server_rules)
        manifests = (target.old, target.new)
        self._crds = [*options.crds, *crds]
        self.shapes = CrossplaneShapes(options.policies, chain(crds, (each.value for each in chain(*manifests))))
        self.pairs = pairs = pair_up(target.old, target.new, self.rulebook.is_cluster_scoped, options.namespace)
        self.strategies = Strategies(pairs, options.flags, target.applier, target.tool_versions)
        self.installation = TargetInstallation(target.name, pairs, self.strategies, options)
        self.redefined = {
            kind_defined_by(pair.new.value)
            for pair in pairs
            if pair.new and is_crd(pair.new.value) and not pair.is_untouched
        }
        """The kinds whose CRD is new or changed."""
        self._others = [
            pair
            for other in target.in_other_targets
            for pair in pair_up(other.old, other.new, self.rulebook.is_cluster_scoped, options.namespace)
        ]
        seen, known = [*pairs, *self._others], (options.policies, self.server_rules, target.known_objects)
        before = ManifestLookup(lambda: ((it.old.value, it.placed(it.old)) for it in seen if it.old), *known)
        after = ManifestLookup(lambda: ((it.new.value, it.placed(it.new)) for it in seen if it.new), *known)
        self.context = Context(related=after, related_before=target.cluster or before)

    @cached_property
    def fleet(self) -> "Fleet":
        from fieldlock.plan.fleet import Fleet  # Most plans have no object of Cluster API.

        rulebooks = (self._old_rulebook if self.redefined else self.rulebook), self.rulebook
        pairs = [*self._others, *self.pairs]
        return Fleet(pairs, self.strategies, self.context, rulebooks, has_new_crds=bool(self.redefined))

    def judged(self, pair: Pair) -> JudgedPair:
        rules, untouched = self.rules_of(pair, self.rulebook), pair.is_untouched
        could_differ = rules and (rules.judges_unchanged or pair.id.group_kind in self.redefined)
        if untouched and not (could_differ or self._judges_preconditions(pair)):
            own, affected = _UNCHANGED if rules and not rules.partial else _UNCHANGED_UNCHECKED, False
        else:
            own = _verdict(pair, rules, self.context, Method.SERVER_SIDE, self._judges_preconditions(pair))
            affected = not untouched or self._is_new(own, pair)
        verdict = self._completed(own, pair)
        return JudgedPair(pair, self, rules, verdict, affected or (_is_in_fleet(pair) and self.fleet.affects(pair)))

    def rules_of(self, pair: Pair, rulebook: Rulebook) -> KindRules | None:
        """An object whose CRD changes was stored with the defaults of the old one."""
        rules = rulebook.rules_of(pair.manifest.value)
        if pair.old and not pair.is_untouched:
            rules = self.shapes.added_to(rules, pair.old.value)
        if pair.new and not pair.is_untouched:
            rules = with_other_versions(rules, *pair.values(), rulebook, self._crds)
        rules = self.installation.with_enforced_packs(rules, pair.id.group_kind)
        if rules is None or pair.old is None or not self.redefined or pair.id.group_kind not in self.redefined:
            return rules
        earlier = self._old_rulebook.rules_of(pair.old.value)
        # The catalogue's defaults may be of another release than the CRD that arrives.
        if earlier is None or earlier.has_catalogue_schema:
            return rules
        return replace(rules, earlier_defaulters=earlier.defaulters)

    def verdict(self, pair: Pair, rules: KindRules | None, method: Method = Method.SERVER_SIDE) -> Verdict:
        return self._completed(_verdict(pair, rules, self.context, method, self._judges_preconditions(pair)), pair)

    def _completed(self, verdict: Verdict, pair: Pair) -> Verdict:
        """With what follows from the other objects of a Cluster API fleet, and with the line of each finding."""
        if _is_in_fleet(pair):
            try:
                verdict = self.fleet.completed(verdict, pair)
            except FieldlockError:
                raise
            except Exception as error:
                raise _bug(pair, error) from error
        if not verdict.findings:
            return verdict
        origin = pair.manifest.origin
        located = (replace(f, location=f.location or origin.locate(f.path)) for f in verdict.findings)
        return replace(verdict, findings=tuple(located))

    def _judges_preconditions(self, pair: Pair) -> bool:
        if self.options.new_may_be_stored or not has_preconditions(pair.manifest.value):
            return False
        # Turning force on is what people try when a sync has stalled, so that counts as touching the object.
        before, after = (bool(side and side.sync and side.sync.force) for side in (pair.old, pair.new))
        return (after and not before) or not pair.is_untouched

    def _is_new(self, verdict: Verdict, untouched: Pair) -> bool:
        """Whether an untouched object fares otherwise than it did under the old CRDs and related objects."""
        if not verdict.errors:
            return verdict.action is not Action.UNCHANGED
        before = Context(related=self.context.related_before, related_before=self.context.related_before)
        rules = self._old_rulebook.rules_of(untouched.manifest.value)
        baseline = _verdict(untouched, rules, before, Method.SERVER_SIDE, preconditions=False)
        return not {(f.rule, f.path) for f in verdict.errors} <= {(f.rule, f.path) for f in baseline.errors}

    @cached_property
    def _old_rulebook(self) -> Rulebook:
        return self.options.rulebook(self._old_crds, self.target.kubernetes_version)


def _verdict(pair: Pair, rules: KindRules | None, context: Context, method: Method, preconditions: bool) -> Verdict:
    if rules and (unknown := pair.unknown):
        rules = filtered(rules, lambda findings: drop_unknown_findings(findings, unknown))
    try:
        old, new = pair.sides()
        more_rules = (Preconditions(old, new, method is Method.SERVER_SIDE),) if new and preconditions else ()
        verdict = judge_manifests(old, new, rules, context, method, more_rules)
        return with_claim_warnings(verdict, old, new, rules, method)
    except FieldlockError:
        raise
    except Exception as error:
        raise _bug(pair, error) from error


def _bug(pair: Pair, error: Exception) -> InputError:
    cause = f"{pair.id} could not be judged ({type(error).__name__}); this is a bug in fieldlock"
    return InputError(cause, pair.manifest.origin.locate(()))


def _is_in_fleet(pair: Pair) -> bool:
    return pair.id.group.endswith(_CLUSTER_API)
