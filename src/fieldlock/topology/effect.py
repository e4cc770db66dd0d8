"""Works out what a change does to one Cluster through its topology."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Final

from msgspec.structs import replace

from fieldlock.engine.simulate import with_defaults
from fieldlock.model.errors import InputError
from fieldlock.model.findings import Severity
from fieldlock.model.generated import NO_TOPOLOGY_EFFECT, GeneratedFinding, TopologyEffect
from fieldlock.model.objects import Manifest, ObjectId, annotation_of, group_kind_of, id_of, name_of
from fieldlock.model.ordered import parse_version
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import KindRules
from fieldlock.model.targets import Gap
from fieldlock.model.values import Json, JsonObject, same, value_at, with_value
from fieldlock.packs.cluster_api import PAUSED
from fieldlock.packs.cluster_class.naming import ROTATED, usual_name
from fieldlock.packs.cluster_class.parts import (
    TOPOLOGY,
    VERSION,
    class_id,
    has_topology,
    is_v1beta1,
    parts_of,
    read_class,
    topology_version,
)
from fieldlock.packs.cluster_class.references import DanglingReferences
from fieldlock.packs.cluster_class.variables import VariableLists, created_variables, updated_variables
from fieldlock.topology.collisions import Collisions
from fieldlock.topology.errors import ExpansionError, UnknownExpansionError
from fieldlock.topology.expand import Expander, find_class
from fieldlock.topology.expansion import Expansion, GeneratedObject
from fieldlock.topology.inputs import TopologyInputs
from fieldlock.topology.judging import STOPS_RECONCILING, GeneratedJudge
from fieldlock.topology.rollouts import rollout_notes

_READ_FROM_CLUSTER: Final[tuple[FieldPath, ...]] = (
    TOPOLOGY,
    ("spec", "clusterNetwork"),
    ("metadata", "labels"),
    ("metadata", "annotations"),
)


class Topologies:
    """The topologies of one target. With `rules_may_differ`, they are judged even if their own inputs are the same.

    `clusters` has each Cluster as it is stored, and as it will be, with a topology.
    """

    def __init__(
        self,
        clusters: Mapping[ObjectId, tuple[Manifest | None, Manifest]],
        old: TopologyInputs,
        new: TopologyInputs,
        references: DanglingReferences,
        rules_may_differ: bool,
    ) -> None:
        self._clusters, self._old, self._new = clusters, old, new
        self._references, self._rules_may_differ = references, rules_may_differ
        self._collisions = Collisions(self._expansions)

    def effect(self, cluster: ObjectId) -> TopologyEffect:
        old, new = self._clusters[cluster]
        cause = self._changed_input(old, new)
        resumed = list(_end_of_pause(old, new))
        if cause is None and not self._rules_may_differ and not resumed:
            return NO_TOPOLOGY_EFFECT
        effect = self._through_objects(old, new)
        if cause is None:
            effect = replace(effect, gaps=(), failure=None)
        dropped = list(_dropped_workers(old, new))
        losses = (*(loses for _, loses in dropped), *filter(None, [effect.loses]))
        effect = replace(
            effect,
            cause=cause or ("its manifest changed" if resumed else "something that it depends on changed"),
            findings=(*effect.findings, *(finding for finding, _ in dropped), *resumed),
            loses="; ".join(losses) or None,
        )
        return _while_paused(effect) if _is_paused(new.value) else effect

    def _changed_input(self, old: Manifest | None, new: Manifest) -> str | None:
        if old is None or not all(same(value_at(old.value, at), value_at(new.value, at)) for at in _READ_FROM_CLUSTER):
            return "its manifest changed"
        keys = [class_id(new.value)]
        if cluster_class := self._new.find(keys[0]):
            keys += (template.id for template in read_class(cluster_class.value).templates)
        for key in keys:
            before, after = (side.find(key) for side in (self._old, self._new))
            if not same(before and before.value, after and after.value):
                return f"{key} {'changed' if after else 'is deleted'}"
        return None

    def _through_objects(self, old: Manifest | None, new: Manifest) -> TopologyEffect:
        before, old_failure = None, None
        try:
            before = self._expand_old(old, new) if old else None
        except (ExpansionError, UnknownExpansionError) as error:
            old_failure = error
        objects = _values_in(before)
        try:
            after = self._expand_new(old, new, before)
        except UnknownExpansionError as error:
            return TopologyEffect(gaps=(_gap(new, error.cause, error),), objects=objects)
        except ExpansionError as error:
            is_new = old_failure is None or old_failure.cause != error.cause
            return TopologyEffect(changes=is_new, failure=_failure(error), objects=objects)

        judge = GeneratedJudge(before, after, (self._old, self._new), self._references, self._collisions)
        notes = list(rollout_notes(before, after, judge.changed)) if before else []
        if judge.unchecked:
            notes.append(f"Nothing checks these generated kinds: {', '.join(dict.fromkeys(judge.unchecked))}.")
        return TopologyEffect(
            changes=bool(judge.changed or judge.findings),
            findings=tuple(judge.findings),
            loses="; ".join(judge.losses) or None,
            checked=not judge.unchecked,
            notes=tuple(notes),
            gaps=(self._gap_of_old(old, new, old_failure),) if old and old_failure else (),
            objects=(*objects, *_values_in(after)),
        )

    def _expansions(self) -> Iterator[Expansion]:
        """Those of NEW. A Cluster that does not expand says so in its own effect."""
        for old, new in self._clusters.values():
            with suppress(ExpansionError, UnknownExpansionError):
                yield self._expand_new(old, new, None)

    def _gap_of_old(self, old: Manifest, new: Manifest, error: InputError) -> Gap:
        reason = f"its objects are judged as new ones, since OLD does not expand: {error.cause}"
        # A class that was at hand and did not expand is being fixed, and nothing else could get that merged.
        return replace(_gap(new, reason, error), old_side_failed=self._old.find(class_id(old.value)) is not None)

    def _stored_variables(self, old: Manifest) -> VariableLists:
        cluster_class = self._old.find(class_id(old.value))
        return created_variables(old.value, read_class(cluster_class.value) if cluster_class else None)

    def _expand_old(self, old: Manifest, new: Manifest) -> Expansion:
        if not has_topology(old.value):
            raise UnknownExpansionError("it has no topology", new.origin.locate(TOPOLOGY))
        expander = Expander(
            self._before_last_step(old, new), find_class(old, self._old), self._stored_variables(old), self._old
        )
        return expander.expand({}, is_v1beta1(new.value))

    def _before_last_step(self, old: Manifest, new: Manifest) -> Manifest:
        """Where the class plans an upgrade in steps, no generated object skips a minor version."""
        was, now = (parse_version(topology_version(side.value)) for side in (old, new))
        cluster_class = self._new.find(class_id(new.value))
        if not (was and now and cluster_class and now.minor > was.minor + 1):
            return old
        if not read_class(cluster_class.value).upgrades_in_steps:
            return old
        return replace(old, value=with_value(old.value, VERSION, f"v{now.major}.{now.minor - 1}.0"))

    def _expand_new(self, old: Manifest | None, new: Manifest, before: Expansion | None) -> Expansion:
        cluster_class = find_class(new, self._new)
        if old is None:
            variables = created_variables(new.value, read_class(cluster_class.value))
        else:
            stored = self._stored_variables(old)
            variables = updated_variables(old.value, stored, new.value, read_class(cluster_class.value))
        expander, earlier = Expander(new, cluster_class, variables, self._new), before.objects if before else {}
        names = {key: name_of(generated.value) for key, generated in earlier.items()}
        copies = [key for key in earlier if key.is_copy]
        # A patch can read the name of a copy, so rotating one can change another.
        while True:
            after = expander.expand(names, is_v1beta1(new.value))
            kept = (key for key in copies if key in after.objects)
            rotated = [key for key in kept if not same(self._spec(earlier[key]), self._spec(after.objects[key]))]
            if not rotated:
                return after
            names |= {key: usual_name(name_of(new.value), earlier[key].part, ROTATED) for key in rotated}
            copies = [key for key in copies if key not in rotated]

    def _spec(self, copy: GeneratedObject) -> Json:
        """What the controller compares, after a dry run has filled in the defaults."""
        rules = self._new.rulebook.rules_of(copy.value) or KindRules()
        return [str(group_kind_of(copy.value)), with_defaults(copy.value, rules).get("spec")]


def _values_in(expansion: Expansion | None) -> tuple[JsonObject, ...]:
    return tuple(generated.value for generated in expansion.objects.values()) if expansion else ()


def _gap(cluster: Manifest, reason: str, error: InputError) -> Gap:
    return Gap(category="cluster", subject=str(id_of(cluster.value)), reason=reason, location=error.location)


def _failure(error: ExpansionError) -> GeneratedFinding:
    return GeneratedFinding(
        path=TOPOLOGY,
        rule="topology/expansion",
        message=error.cause,
        location=error.location,
        enforced_by="controller",
        when_ignored=STOPS_RECONCILING,
    )


def _dropped_workers(old: Manifest | None, new: Manifest) -> Iterator[tuple[GeneratedFinding, str]]:
    """Each with what it loses. This needs no class. It is a warning, and the loss makes a plan block."""
    before, after = ({part.key: part for part in parts_of(side.value if side else None)} for side in (old, new))
    for key, part in before.items():
        if key not in after:
            path, is_renamed = part.path[:-1], any(other[0] == part.role for other in after.keys() - before.keys())
            finding = GeneratedFinding(
                path=path,
                rule="topology/prune",
                message=f"{part} is no longer listed, so it will be deleted with its machines",
                severity=Severity.WARNING,
                hint="Renaming a worker deletes the old one and creates a new one." if is_renamed else None,
                location=new.origin.locate(path),
            )
            yield finding, f"the machines of {part}"


def _is_paused(cluster: JsonObject) -> bool:
    return value_at(cluster, ("spec", "paused")) is True or annotation_of(cluster, PAUSED) is not None


def _end_of_pause(old: Manifest | None, new: Manifest) -> Iterator[GeneratedFinding]:
    """A change to a paused Cluster only gets warnings, and OLD does not show what the cluster had before the pause."""
    if old and _is_paused(old.value) and not _is_paused(new.value):
        yield GeneratedFinding(
            path=TOPOLOGY,
            rule="topology/pause",
            message="the pause ends, so changes merged during it now take effect; they are not checked again",
            severity=Severity.WARNING,
            hint="To check them, plan against the last commit before the pause. A removed worker loses its machines.",
            location=new.origin.locate(TOPOLOGY),
        )


def _while_paused(effect: TopologyEffect) -> TopologyEffect:
    def later(finding: GeneratedFinding) -> GeneratedFinding:
        return replace(finding, severity=Severity.WARNING, message=f"{finding.message} (once the pause ends)")

    notes = ("The Cluster is paused, so this waits until the pause ends.", *effect.notes) if effect.notes else ()
    findings, failure = tuple(map(later, effect.findings)), effect.failure and later(effect.failure)
    return replace(effect, findings=findings, failure=failure, loses=None, notes=notes)
