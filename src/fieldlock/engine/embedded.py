"""Judges an owner by what it embeds: derives both sides, and runs each embedded kind's own rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.embedded.embedding import Embedding
from fieldlock.embedded.ledger import EntryId
from fieldlock.embedded.outcome import Derivation
from fieldlock.engine.derive import merged_faults, sensitive_places
from fieldlock.engine.embedded_findings import (
    on_owner,
    problem_findings,
    pruning_finding,
    twin_findings,
    unlisted_finding,
)
from fieldlock.engine.sensitive import without_secrets
from fieldlock.engine.simulate import simulate
from fieldlock.engine.waiver import waive
from fieldlock.model.errors import FieldlockError
from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, Query
from fieldlock.model.objects import group_kind_of, is_terminating, name_of, namespace_of
from fieldlock.model.paths import Pattern, overlaps
from fieldlock.model.rules import Change, Context, Effect, KindRules
from fieldlock.model.values import ABSENT, JsonObject, same, value_at, with_value


class _Side(NamedTuple):
    """The pause is kept apart, since a paused owner's derived fields stay on the live objects."""

    mutated: Derivation
    pause: Derivation

    @property
    def places(self) -> dict[EntryId, int]:
        return {_id_of(draft): index for index, draft in enumerate(self.mutated.drafts) if name_of(draft)}

    @property
    def is_known(self) -> bool:
        return all(fault.category == "error" for fault in self.mutated.faults)


_NO_SIDE = _Side(Derivation(), Derivation())


class EmbeddedObjects:
    """Both a Rule and the Contents of an owner kind."""

    def __init__(self, embedding: Embedding, rules_of: Callable[[JsonObject], KindRules | None]) -> None:
        self._embedding = embedding
        self._rules_of = rules_of

    def check(self, change: Change) -> Iterable[Finding]:
        if change.new is None or is_terminating(change.new) or _is_bookkeeping(change):
            return
        before, after = self._sides(change)
        yield from problem_findings(self._embedding, change, _problems(before), _problems(after), after.pause.paused_by)
        old_places = before.places
        for key, index in after.places.items():
            yield from self._entry_findings(change, before, old_places.get(key), after, index)
            yield from unlisted_finding(self._embedding, key, index)
        yield from twin_findings(self._embedding, map(_id_of, after.mutated.drafts))
        added = [key for key in after.places if key not in old_places]
        for entry in self._dropped(before, after):
            yield pruning_finding(self._embedding, entry, self._loses(entry), added)
            for finding in self._run_rules(entry, None, change):
                hidden = without_secrets(finding, ((),))
                yield on_owner(replace(hidden, path=()), entry, self._embedding.path, None)

    def effect(self, change: Change) -> Effect:
        if change.old is None or change.context.at_admission:
            return Effect()
        if change.new is None:
            return Effect(loses=self._losses(self._embedding.entries(change.old)))
        before, after = self._sides(change)
        outcomes = [
            (list(side.mutated.drafts), side.mutated.ok, bool(side.pause.paused_by)) for side in (before, after)
        ]
        differs = before.is_known and after.is_known and not same(list(outcomes[0]), list(outcomes[1]))
        return Effect(differs, self._losses(self._dropped(before, after)))

    def sensitive(self, owner: JsonObject) -> Iterable[Pattern]:
        for index, entry in enumerate(self._embedding.entries(owner)):
            for pattern in self._embedding.sensitive_in(index, group_kind_of(entry)):
                yield (*self._embedding.path, index, *pattern)

    def _sides(self, change: Change) -> tuple[_Side, _Side]:
        context = change.context
        related = _Remembering(context.related)
        related_before = related if context.related_before is context.related else _Remembering(context.related_before)
        created = frozenset(map(_id_of, self._embedding.entries(change.old)))

        def side(owner: JsonObject | None, lookup: Lookup) -> _Side:
            if owner is None:
                return _NO_SIDE
            return _Side(self._embedding.mutate(owner, lookup, created), self._embedding.pause(owner, lookup))

        return side(change.old, related_before), side(change.new, related)

    def _entry_findings(
        self, change: Change, before: _Side, old_index: int | None, after: _Side, index: int
    ) -> Iterator[Finding]:
        old, new = None if old_index is None else before.mutated.drafts[old_index], after.mutated.drafts[index]
        if old is not None and same(old, new):
            return
        sensitive = sensitive_places(self._embedding, after.mutated, index)
        if old_index is not None:
            sensitive += sensitive_places(self._embedding, before.mutated, old_index)
        unfinished = before.mutated.unfinished | after.mutated.unfinished
        unknown = self._embedding.unknown_in(group_kind_of(new), unfinished)
        for side, place_index in ((before, old_index), (after, index)):
            unknown += (f.path for f in side.mutated.derived if f.index == place_index and f.rule in unfinished)
        for finding in self._run_rules(old, new, change):
            lacking = value_at(new, finding.path) is ABSENT or (old and value_at(old, finding.path) is ABSENT)
            if _disputed(after, index, finding) or (lacking and any(overlaps(p, finding.path) for p in unknown)):
                continue
            fields = (field for field in after.mutated.derived if field.index == index)
            source = next((field for field in fields if overlaps(field.path, finding.path)), None)
            defaults_pending = not all(policy.spec.defaults_complete for policy in self._embedding.policies)
            finding = replace(finding, provisional=finding.provisional or defaults_pending)
            place = (*self._embedding.path, index)
            yield on_owner(
                without_secrets(finding, sensitive), new, place, source, _disputed(before, old_index, finding)
            )

    def _run_rules(self, old: JsonObject | None, new: JsonObject | None, change: Change) -> list[Finding]:
        rules = self._rules_of(new or old or {})
        if rules is None:
            return []
        namespace = ABSENT if rules.namespaced is False else namespace_of(change.subject) or ABSENT
        old, new = (entry and with_value(entry, ("metadata", "namespace"), namespace) for entry in (old, new))
        stored, updated, _ = simulate(old, new, rules)
        # An entry is a manifest even at admission, where its owner is a stored object.
        context: Context = change.context if rules.contents else replace(change.context, at_admission=False)
        findings = [finding for rule in rules.rules for finding in rule.check(Change(stored, updated, context))]
        return [without_secrets(finding, rules.sensitive) for finding in waive(findings, stored, updated)]

    def _dropped(self, before: _Side, after: _Side) -> list[JsonObject]:
        kept = after.places
        # An entry whose name could not be derived may be any of its kind.
        unnamed = {group_kind_of(draft) for draft in after.mutated.drafts if not name_of(draft)}
        dropped = (index for entry, index in before.places.items() if entry not in kept and entry[0] not in unnamed)
        return [before.mutated.drafts[index] for index in dropped]

    def _loses(self, entry: JsonObject) -> str | None:
        rules, spares = self._rules_of(entry), self._embedding.lifecycle.spares
        if rules and rules.loses and (own := rules.loses(entry)):
            return own
        usual = (policy.spec.embedded.deletion_loses for policy in self._embedding.policies if policy.spec.embedded)
        return None if spares and spares(entry) else next(filter(None, usual), None)

    def _losses(self, entries: Iterable[JsonObject]) -> str | None:
        losses = ((entry, self._loses(entry)) for entry in entries)
        return "; ".join(f"{loss} ({entry.get('kind')} {name_of(entry)})" for entry, loss in losses if loss) or None


def _id_of(entry: JsonObject) -> EntryId:
    return group_kind_of(entry), name_of(entry)


def _problems(side: _Side) -> Derivation:
    mutated, pause = side
    return Derivation(conflicts=mutated.conflicts + pause.conflicts, faults=merged_faults(mutated.faults, pause.faults))


def _disputed(side: _Side, index: int | None, finding: Finding) -> bool:
    """Whether the value that a finding is about is in conflict, and so is not what gets applied."""
    conflicts = (conflict for conflict in side.mutated.conflicts if conflict.index == index and not conflict.within)
    return any(conflict.path == finding.path[: len(conflict.path)] for conflict in conflicts)


def _is_bookkeeping(change: Change) -> bool:
    """Whether an update at admission touches only what controllers keep: finalizers, owners and the status."""
    if not change.context.at_admission or change.old is None or change.new is None:
        return False
    keys = ((key,) for key in {*change.old, *change.new} - {"metadata", "status"})
    written = (*keys, ("metadata", "labels"), ("metadata", "annotations"))
    return all(same(value_at(change.old, path), value_at(change.new, path)) for path in written)


class _Remembering:
    """Asks each question once, since every mutator finds its related objects for itself."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._answers: dict[Query, Sequence[JsonObject] | FieldlockError] = {}
        self.complete = lookup.complete

    def find(self, query: Query) -> Sequence[JsonObject]:
        if query not in self._answers:
            try:
                self._answers[query] = self._lookup.find(query)
            except (LookupFailed, NothingToAsk) as error:
                self._answers[query] = error
        answer = self._answers[query]
        if isinstance(answer, FieldlockError):
            raise answer
        return answer
