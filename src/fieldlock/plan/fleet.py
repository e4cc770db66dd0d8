"""What a change does to Cluster API objects through other objects: topologies, and dangling references."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import simulate
from fieldlock.model.findings import Action, Finding, Severity, Verdict, worst
from fieldlock.model.generated import NO_TOPOLOGY_EFFECT, TopologyEffect
from fieldlock.model.objects import Manifest, ObjectId, id_of
from fieldlock.model.rules import Context, KindRules
from fieldlock.model.values import JsonObject, same
from fieldlock.packs.cluster_api import CLUSTER
from fieldlock.packs.cluster_class.parts import CLUSTER_CLASS, clusters_of, has_topology, read_class
from fieldlock.packs.cluster_class.references import DanglingReferences
from fieldlock.plan.pairing import Pair
from fieldlock.plan.strategies import Strategies

if TYPE_CHECKING:
    from fieldlock.topology.effect import Topologies


class Fleet:
    """The Cluster API objects of one target. `rulebooks` are those of OLD and NEW."""

    def __init__(
        self,
        pairs: Sequence[Pair],
        strategies: Strategies,
        context: Context,
        rulebooks: tuple[Rulebook, Rulebook],
        has_new_crds: bool,
    ) -> None:
        self._pairs, self._context, self._rulebooks, self._has_new_crds = pairs, context, rulebooks, has_new_crds
        self._deleted = {pair.placed_as for pair in pairs if pair.new is None and not strategies.of(pair).keeps}
        self._references = DanglingReferences(self._deleted)
        self._effects: dict[ObjectId, TopologyEffect] = {}

    def effect(self, pair: Pair) -> TopologyEffect:
        """What the change does through the object's topology, if it has one."""
        if pair.id.group_kind != CLUSTER or pair.new is None or pair.placed_as not in self._clusters:
            return NO_TOPOLOGY_EFFECT
        if pair.placed_as not in self._effects:
            self._effects[pair.placed_as] = self._topologies.effect(pair.placed_as)
        return self._effects[pair.placed_as]

    def affects(self, pair: Pair) -> bool:
        """Whether the change reaches the object through others."""
        return self.effect(pair).changes or bool(self._dangling(pair))

    def completed(self, verdict: Verdict, pair: Pair) -> Verdict:
        """The object's own verdict, with what follows for it from the other objects."""
        if pair.id.group_kind == CLUSTER_CLASS and pair.old and pair.new:
            verdict = self._with_users(verdict, pair.placed(pair.old), pair.new.value)
        elif pair.old and pair.new and not pair.is_untouched and pair.id.kind.endswith("Template"):
            verdict = replace(verdict, findings=(*verdict.findings, *self._unused_template(pair)))
        effect, dangling = self.effect(pair), self._dangling(pair)
        if effect.cause is None and not dangling:
            return verdict
        # What stops the expansion is most often what the webhook refuses, or the class that is deleted.
        failures = [effect.failure] if effect.failure and not (verdict.errors or dangling) else []
        added = (*dangling, *failures, *effect.findings)
        action = verdict.action
        if any(finding.is_error for finding in added):
            action = worst((action, Action.REJECT))
        elif action is Action.UNCHANGED and (effect.changes or dangling):
            action = Action.UPDATE
        if action is Action.INVALID and pair.is_untouched:
            action = Action.REJECT  # Nothing is wrong with the manifest but that the class has changed under it.
        checked, loses = verdict.checked and effect.checked, verdict.loses or effect.loses
        return replace(verdict, action=action, findings=(*verdict.findings, *added), checked=checked, loses=loses)

    def _dangling(self, pair: Pair) -> list[Finding]:
        return self._references.findings(pair.placed(pair.new)) if pair.new and self._deleted else []

    def _with_users(self, verdict: Verdict, old: JsonObject, new: JsonObject) -> Verdict:
        """The verdict for an update of a class, given the Clusters that use it. Some may be only in the cluster."""
        users = set(map(id_of, clusters_of(old, self._context.related_before)))
        findings = tuple(map(_without_deletion, verdict.findings)) if users else verdict.findings
        if not same(old.get("spec"), new.get("spec")) and (unplanned := users - self._planned):
            message = (
                f"what it generates is not checked for Clusters that are not in the input, such as {min(unplanned)}"
            )
            findings += (
                Finding(path=("spec",), rule="topology/unplanned", message=message, severity=Severity.WARNING),
            )
        return replace(verdict, findings=findings)

    def _unused_template(self, pair: Pair) -> Iterator[Finding]:
        """Without the Clusters, an edit that a template allows would seem to be harmless."""
        related, (old, new) = self._context.related, pair.values()
        if related.complete or same(old.get("spec"), new.get("spec")):
            return
        for each in self._classes:
            uses_it = any(template.id == pair.placed_as for template in read_class(each).templates)
            if uses_it and not any(clusters_of(each, related)):
                message = f"no Cluster in the input uses {id_of(each)}, so what this template generates is not checked"
                yield Finding(path=("spec",), rule="topology/unplanned", message=message, severity=Severity.WARNING)

    @cached_property
    def _clusters(self) -> dict[ObjectId, tuple[Manifest | None, Manifest]]:
        """Those with a topology in NEW, each as it is stored and as it will be."""
        clusters: dict[ObjectId, tuple[Manifest | None, Manifest]] = {}
        for pair in self._pairs:
            if pair.id.group_kind == CLUSTER and pair.new and has_topology(pair.new.value):
                rules = self._rulebooks[1].rules_of(pair.new.value) or KindRules()
                stored, updated, _ = simulate(*pair.sides(), rules)
                old = replace(pair.old, value=stored) if pair.old and stored else None
                if updated and has_topology(updated):
                    clusters.setdefault(pair.placed_as, (old, replace(pair.new, value=updated)))
        return clusters

    @cached_property
    def _classes(self) -> list[JsonObject]:
        return [pair.placed(pair.new) for pair in self._pairs if pair.new and pair.id.group_kind == CLUSTER_CLASS]

    @cached_property
    def _planned(self) -> set[ObjectId]:
        return {pair.placed_as for pair in self._pairs}

    @cached_property
    def _topologies(self) -> "Topologies":
        from fieldlock.topology.effect import Topologies
        from fieldlock.topology.inputs import TopologyInputs

        old: dict[ObjectId, Manifest] = {}
        new: dict[ObjectId, Manifest] = {}
        for pair in self._pairs:
            if pair.old:
                old[pair.placed_as] = replace(pair.old, value=pair.placed(pair.old))
            # What leaves the source and is not pruned is still there.
            if pair.placed_as not in self._deleted:
                new[pair.placed_as] = replace(pair.manifest, value=pair.placed(pair.manifest))
        old_rulebook, rulebook = self._rulebooks
        return Topologies(
            self._clusters,
            TopologyInputs(old, self._context.related_before, old_rulebook),
            TopologyInputs(new, self._context.related, rulebook, self._deleted),
            self._references,
            rules_may_differ=self._has_new_crds or self._references.deletes_credentials,
        )


def _without_deletion(finding: Finding) -> Finding:
    """The webhook's 422 makes a forced sync try a deletion, which the same webhook refuses. So the sync only stalls."""
    return replace(finding, enforced_by="webhookPlain") if finding.enforced_by == "webhook422" else finding
