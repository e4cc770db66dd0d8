"""Judges what a topology generates on one side against what it did on the other, with each kind's own rules."""

from collections.abc import Iterator
from typing import Final

from msgspec.structs import asdict, replace

from fieldlock.engine.judge import filtered, judge_manifests
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import simulate
from fieldlock.model.findings import Action, Finding, Severity, Verdict
from fieldlock.model.generated import GeneratedFinding
from fieldlock.model.objects import group_kind_of, name_of
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.rules import Change, Context
from fieldlock.model.unknown import drop_unknown_findings, mask_unknown
from fieldlock.model.values import JsonObject, same, texts_in, value_at
from fieldlock.packs.cluster_class.naming import RANDOM, ROTATED
from fieldlock.packs.cluster_class.parts import TOPOLOGY
from fieldlock.packs.cluster_class.references import DanglingReferences
from fieldlock.topology.causes import ValueSource, source_of
from fieldlock.topology.collisions import Collisions
from fieldlock.topology.expansion import Expansion, GeneratedKey, GeneratedObject
from fieldlock.topology.inputs import TopologyInputs
from fieldlock.topology.patches import is_unknown_text
from fieldlock.topology.related import ExpansionLookup

STOPS_RECONCILING: Final = "its topology stops reconciling"
_NO_RECREATION: Final = "Cluster API never re-creates a generated object. Revert it, or use a worker with a new name."


class GeneratedJudge:
    """Judges one Cluster's objects as it is made. Without `before`, each is judged as a create."""

    def __init__(
        self,
        before: Expansion | None,
        after: Expansion,
        inputs: tuple[TopologyInputs, TopologyInputs],
        references: DanglingReferences,
        collisions: Collisions,
    ) -> None:
        self.findings: list[GeneratedFinding] = []
        self.losses: list[str] = []
        self.changed: list[GeneratedKey] = []
        """The objects of NEW that are created, rotated or updated."""
        self.unchecked: list[str] = []
        """The kinds among them that nothing knows."""
        self._before, self._after, self._references = before, after, references
        self._old_rulebook, self._rulebook = (side.rulebook for side in inputs)
        earlier = ExpansionLookup(before, inputs[0].lookup) if before else inputs[0].lookup
        self._context = Context(related=ExpansionLookup(after, inputs[1].lookup), related_before=earlier)
        old_objects = before.objects if before else {}

        colliding = collisions.caused_by(before, after)
        for key, new in after.objects.items():
            findings = self._findings(key, old_objects.get(key), new)
            if key in colliding and not any(f.is_error and f.path == colliding[key].path for f in findings):
                findings = [*(f for f in findings if f.path != colliding[key].path), colliding[key]]
            self.findings += (_on_cluster(f, new, source_of(key, f.path, after, before)) for f in findings)
        for key, old in old_objects.items():
            if key not in after.objects and not key.is_copy:
                self.findings += self._deletion_findings(old)

    def _findings(self, key: GeneratedKey, old: GeneratedObject | None, new: GeneratedObject) -> list[Finding]:
        may_change_kind = key.is_copy and key.use == "bootstrap"
        if old and group_kind_of(old.value) != group_kind_of(new.value) and not may_change_kind:
            self.changed.append(key)
            return [_other_kind(key, old.value, new.value)]
        stored = old.value if old and name_of(old.value) == name_of(new.value) else None
        if key.is_copy and stored:
            # Its spec is the same, or it would have been rotated.
            self.changed += [] if same(stored["metadata"], new.value["metadata"]) else [key]
            return []
        verdict = _verdict(stored, new.value, self._rulebook, self._context)
        findings = [*verdict.findings, *self._references.findings(new.value)]
        is_same = stored is not None and same(stored, new.value)
        if verdict.action is Action.UPDATE or not (is_same or verdict.action is Action.UNCHANGED):
            self.changed.append(key)
            self.unchecked += [] if verdict.checked else [new.value["kind"]]
        if stored and (loses := self._embedded_loss(stored, new.value, verdict)):
            self.losses.append(loses)
        if findings and (is_same or verdict.action is Action.UNCHANGED):
            earlier = replace(self._context, related=self._context.related_before)
            known = {(f.rule, f.path) for f in _verdict(stored, stored, self._old_rulebook, earlier).findings}
            findings = [finding for finding in findings if (finding.rule, finding.path) not in known]
        return findings

    def _embedded_loss(self, old: JsonObject, new: JsonObject, verdict: Verdict) -> str | None:
        """A refused verdict names what deleting the whole object would lose, and Cluster API never does that."""
        if not verdict.refusals:
            return verdict.loses
        rules = self._rulebook.rules_of(new)
        if rules is None or rules.contents is None:
            return None
        stored, updated, _ = simulate(old, new, rules)
        return rules.contents.effect(Change(stored, updated, self._context)).loses

    def _deletion_findings(self, old: GeneratedObject) -> Iterator[GeneratedFinding]:
        path = (*TOPOLOGY, "workers", old.part.role)
        source = ValueSource("", self._after.cluster.origin.locate(path), path)
        for finding in _verdict(old.value, None, self._rulebook, self._context).findings:
            yield _on_cluster(finding, old, source)


def _verdict(old: JsonObject | None, new: JsonObject | None, rulebook: Rulebook, context: Context) -> Verdict:
    rules = rulebook.rules_of(new or old or {})
    old_unknown, new_unknown = _unknown_in(old), _unknown_in(new)
    if old and new:
        old, new = mask_unknown(old, new, old_unknown, new_unknown)
    if rules and (unknown := old_unknown | new_unknown):
        rules = filtered(rules, lambda findings: drop_unknown_findings(findings, unknown))
    verdict = judge_manifests(old, new, rules, context)
    if not verdict.findings or rules is None or new is None:
        return verdict
    created = simulate(None, new, rules).recreated
    return replace(
        verdict, findings=tuple(f for f in verdict.findings if not _judges_stand_in(f, created, old is None))
    )


def _unknown_in(obj: JsonObject | None) -> frozenset[FieldPath]:
    return frozenset(path for path, text in texts_in(obj) if is_unknown_text(text))


def _judges_stand_in(finding: Finding, created: JsonObject | None, is_create: bool) -> bool:
    """Whether it finds fault with a value that is in part a stand-in, and not with a change of that value."""
    value = value_at(created, finding.path)
    is_about_value = is_create or finding.action is Action.INVALID
    return is_about_value and isinstance(value, str) and (RANDOM in value or ROTATED in value)


def _other_kind(key: GeneratedKey, old: JsonObject, new: JsonObject) -> Finding:
    # Cluster API's webhook allows a class another kind of bootstrap template, and only the controller may refuse.
    return Finding(
        path=("kind",),
        rule="topology/same-kind",
        message="Cluster API cannot change the kind of what it has generated",
        severity=Severity.WARNING if key.use == "bootstrap" else Severity.ERROR,
        old=str(group_kind_of(old)),
        new=str(group_kind_of(new)),
        hint="Add a worker under a new name, and remove this one once it is drained.",
    )


def _on_cluster(finding: Finding, generated: GeneratedObject, source: ValueSource) -> GeneratedFinding:
    """Never a `replace`: the Cluster is stored, and deleting it would fix nothing."""
    place = f", at {format_path(finding.path)}" if finding.path else ""
    origin = f"; this comes from {source.words}" if source.words else ""
    moved = replace(
        finding,
        path=source.cluster_path,
        # A rule of the API server's own would say that the server refuses the Cluster, which force acts on.
        rule=finding.rule
        if finding.enforced_by or finding.rule.startswith("topology/")
        else f"topology/{finding.rule}",
        message=f"in {generated}{place}: {finding.message}{origin}",
        action=Action.REJECT,
        hint=_NO_RECREATION if finding.action is Action.REPLACE else finding.hint,
        location=source.location,
        enforced_by="controller",
        when_ignored=(finding.when_ignored or "the cloud resource will not follow")
        if finding.enforced_by == "cloud"
        else STOPS_RECONCILING,
        plan_only=True,
        waivable=False,
        on_update=None,
        refused_if=None,
    )
    fields = {name: value for name, value in asdict(moved).items() if name in Finding.__struct_fields__}
    return GeneratedFinding(**fields, generated_path=finding.path)
