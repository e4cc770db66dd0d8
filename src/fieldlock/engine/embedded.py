"""Judges an owner by what it embeds: derives both sides, and runs each embedded kind's own rules."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import asdict, replace

from fieldlock.embedded.derivation import Derivation, DerivedValue, MutatorFailure, ValueConflict
from fieldlock.embedded.embedding import Embedding, entry_id, place_of, sensitive_places, sentence_for
from fieldlock.embedded.mutation import EntryId
from fieldlock.engine.sensitive import without_secrets
from fieldlock.engine.simulate import simulate
from fieldlock.engine.waiver import waive
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.lookup import CachingLookup, Lookup
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import GroupKind, group_kind_of, is_terminating, name_of, namespace_of
from fieldlock.model.paths import FieldPath, overlaps
from fieldlock.model.rules import Change, Context, Effect, EmbeddedFinding, KindRules
from fieldlock.model.values import ABSENT, JsonObject, same, value_at, with_value
from fieldlock.policy.policy_set import PolicySet

_RECREATE_HINT = (
    "Re-creating the owner is not the remedy. Revert it, or give the entry a new name to have it re-created."
)


class _OwnerState(NamedTuple):
    """An owner's resources before or after a change. A pause is kept apart, since derived fields outlast it."""

    mutated: Derivation
    pause: Derivation

    @property
    def indexes(self) -> dict[EntryId, int]:
        """The index of each entry that has a name, by its kind and name."""
        return {entry_id(draft): index for index, draft in enumerate(self.mutated.drafts) if name_of(draft)}

    @property
    def problems(self) -> tuple[ValueConflict | MutatorFailure, ...]:
        return self.mutated.with_problems_of(self.pause).problems

    @property
    def is_known(self) -> bool:
        """Whether every related object that the mutators need could be read."""
        return all(fault.category == "error" for fault in self.mutated.faults)


class EmbeddedObjects(Embedding):
    """An Embedding that is also a Rule and the Contents of its owner kind. `rules_of` gives an entry's own rules."""

    def __init__(
        self, policies: PolicySet, kind: GroupKind, version: str, rules_of: Callable[[JsonObject], KindRules | None]
    ) -> None:
        super().__init__(policies, kind, version)
        self._rules_of = rules_of

    def check(self, change: Change) -> Iterable[Finding]:
        if change.new is None or is_terminating(change.new) or _is_bookkeeping(change):
            return
        before, after = self._sides(change)
        yield from self._problem_findings(change, before, after)
        old_indexes = before.indexes
        # A user's policy that lists kinds shows that fieldlock is the owner's controller.
        lister = next((p for p in self.policies if not p.pack and p.spec.embedded and p.spec.embedded.kinds), None)
        for key, index in after.indexes.items():
            yield from self._entry_findings(change, before, old_indexes.get(key), after, index)
            if lister and key[0] not in self.kinds:
                message = (
                    f"{key[0]} is not in the policy's embedded.kinds, so `fieldlock reconcile` would apply nothing"
                )
                yield _warning((*self.path, index, "kind"), f"{lister.name}/embedded", message)
        yield from self._duplicate_findings(after)
        added = {kind for kind, name in after.indexes if (kind, name) not in old_indexes}
        for entry in self._dropped(before, after):
            yield self._pruning_finding(entry, change.context, is_renamed=group_kind_of(entry) in added)
            for finding in self._run_rules(entry, None, change):
                hidden = without_secrets(finding, ((),))
                yield _on_owner(replace(hidden, path=()), entry, self.path, None)

    def effect(self, change: Change) -> Effect:
        if change.old is None or change.context.at_admission:
            return Effect()
        if change.new is None:
            return Effect(loses=self._losses(self.entries(change.old), change.context))
        before, after = self._sides(change)
        old, new = ([list(it.mutated.drafts), it.mutated.ok, bool(it.pause.paused_by)] for it in (before, after))
        differs = before.is_known and after.is_known and not same(old, new)
        return Effect(differs, self._losses(self._dropped(before, after), change.context))

    def _sides(self, change: Change) -> tuple[_OwnerState, _OwnerState]:
        context = change.context
        related = CachingLookup(context.related)
        related_before = related if context.related_before is context.related else CachingLookup(context.related_before)
        cached = replace(change, context=replace(context, related=related, related_before=related_before))
        before, after = self.mutate_both(cached)

        def side(owner: JsonObject | None, mutated: Derivation, lookup: Lookup) -> _OwnerState:
            return _OwnerState(mutated, Derivation() if owner is None else self.pause(owner, lookup))

        return side(change.old, before, related_before), side(change.new, after, related)

    def _problem_findings(self, change: Change, before: _OwnerState, after: _OwnerState) -> Iterator[Finding]:
        """Conflicts and failures cannot be waived: the controller would still apply nothing."""
        steps = {step.rule: step for step in self.steps}
        preexisting = {(each.rule, each.path, each.message) for each in before.problems}
        user = change.context.user
        for problem in after.problems:
            step = steps.get(problem.rule)
            exemptions = (step.entry.exempt, step.policy.spec.exempt) if step else ()
            if any(
                user.name in exempt.users or not set(exempt.groups).isdisjoint(user.groups) for exempt in exemptions
            ):
                continue
            unknown = isinstance(problem, MutatorFailure) and problem.category != "error"
            message = sentence_for(problem, self) if problem.within else problem.message
            if unknown:
                message = f"derived fields are not checked: {message}"
            is_paused = after.pause.paused_by is not None and step is not None
            if is_paused and not unknown:
                message += " (once the pause ends)"
            refuses = _refuses(problem, change, (problem.rule, problem.path, problem.message) in preexisting)
            lenient = is_paused or (step is not None and step.entry.severity == "warning")
            yield EmbeddedFinding(
                path=self.path if problem.within else place_of(problem, self),
                rule=problem.rule,
                message=f"{step.entry.message}: {message}" if step and step.entry.message and not unknown else message,
                severity=Severity.ERROR if refuses and not lenient else Severity.WARNING,
                hint=step.entry.hint if step and not unknown else None,
                undecided=unknown,
                provisional=not (step and step.policy.spec.defaults_complete),
                enforced_by="cloud",
            )

    def _duplicate_findings(self, side: _OwnerState) -> Iterator[Finding]:
        first_indexes: dict[EntryId, int] = {}
        for index, (kind, name) in enumerate(map(entry_id, side.mutated.drafts)):
            if name and first_indexes.setdefault((kind, name), index) != index:
                message = f"{kind.kind} {name} is listed twice; only the last is judged"
                yield _warning((*self.path, index, "metadata", "name"), f"{self.policies[0].name}/embedded", message)

    def _pruning_finding(self, entry: JsonObject, context: Context, is_renamed: bool) -> Finding:
        """A warning, so that admission lets it pass. What it loses makes `plan` block."""
        message = f"{entry.get('kind')} {name_of(entry)} is no longer listed, so it will be deleted"
        message += f", and with it {loses}" if (loses := self._loses(entry, context)) else ""
        hint = "Renaming an entry deletes the old object and creates a new one." if is_renamed else None
        return _warning(self.path, f"{self.policies[0].name}/prune", message, hint)

    def _entry_findings(
        self, change: Change, before: _OwnerState, old_index: int | None, after: _OwnerState, index: int
    ) -> Iterator[Finding]:
        old, new = None if old_index is None else before.mutated.drafts[old_index], after.mutated.drafts[index]
        if old is not None and same(old, new):
            return
        sensitive = sensitive_places(self, after.mutated, index)
        if old_index is not None:
            sensitive += sensitive_places(self, before.mutated, old_index)
        unfinished = before.mutated.unfinished | after.mutated.unfinished
        unknown = self.unknown_in(group_kind_of(new), unfinished)
        for side, place_index in ((before, old_index), (after, index)):
            unknown += (f.path for f in side.mutated.derived if f.index == place_index and f.rule in unfinished)
        for finding in self._run_rules(old, new, change):
            lacking = value_at(new, finding.path) is ABSENT or (old and value_at(old, finding.path) is ABSENT)
            if _in_conflict(after, index, finding) or (lacking and any(overlaps(p, finding.path) for p in unknown)):
                continue
            fields = (field for field in after.mutated.derived if field.index == index)
            source = next((field for field in fields if overlaps(field.path, finding.path)), None)
            defaults_pending = not all(policy.spec.defaults_complete for policy in self.policies)
            finding = replace(finding, provisional=finding.provisional or defaults_pending)
            was_in_conflict = _in_conflict(before, old_index, finding)
            yield _on_owner(without_secrets(finding, sensitive), new, (*self.path, index), source, was_in_conflict)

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

    def _dropped(self, before: _OwnerState, after: _OwnerState) -> list[JsonObject]:
        kept = after.indexes
        # An entry whose name could not be derived may be any of its kind.
        unnamed = {group_kind_of(draft) for draft in after.mutated.drafts if not name_of(draft)}
        dropped = (index for entry, index in before.indexes.items() if entry not in kept and entry[0] not in unnamed)
        return [before.mutated.drafts[index] for index in dropped]

    def _loses(self, entry: JsonObject, context: Context) -> str | None:
        rules, spares = self._rules_of(entry), self.lifecycle.spares
        if rules and (own := rules.deletion_loses(entry, context)):
            return own
        usual = (policy.spec.embedded.deletion_loses for policy in self.policies if policy.spec.embedded)
        return None if spares and spares(entry, context) else next(filter(None, usual), None)

    def _losses(self, entries: Iterable[JsonObject], context: Context) -> str | None:
        losses = ((entry, self._loses(entry, context)) for entry in entries)
        return "; ".join(f"{loss} ({entry.get('kind')} {name_of(entry)})" for entry, loss in losses if loss) or None


def _on_owner(
    finding: Finding, entry: JsonObject, place: FieldPath, source: DerivedValue | None, was_in_conflict: bool = False
) -> EmbeddedFinding:
    """An entry's finding as its owner's. Never a `replace`: deleting the owner would take every other entry with it."""
    message = f"in {entry.get('kind')} {name_of(entry)}: {finding.message}"
    if source:
        message += f"; the value is derived from {source.source}"
    if was_in_conflict:
        message += "; the old value was in conflict, so it may never have been applied"
    moved = replace(
        finding,
        path=(*place, *finding.path),
        message=message,
        action=Action.REJECT,
        severity=Severity.WARNING if was_in_conflict else finding.severity,
        hint=finding.hint or (_RECREATE_HINT if finding.action is Action.REPLACE else None),
        enforced_by="cloud",
        on_update=None,
        # The webhook has the rules of built-in kinds, but no CRD's.
        plan_only=finding.plan_only
        or (finding.enforced_by is None and not is_kubernetes_group(group_kind_of(entry).group)),
    )
    return EmbeddedFinding(**{"entry_enforced_by": finding.enforced_by, **asdict(moved)})


def _warning(path: FieldPath, rule: str, message: str, hint: str | None = None) -> EmbeddedFinding:
    return EmbeddedFinding(path=path, rule=rule, message=message, severity=Severity.WARNING, hint=hint)


def _refuses(problem: ValueConflict | MutatorFailure, change: Change, preexisting: bool) -> bool:
    """Whether the problem is an error. Otherwise it is a warning."""
    if isinstance(problem, MutatorFailure) and problem.category != "error":
        # Without the answer, a change to a locked field could pass unseen.
        return problem.category == "unanswered" and _changes_body(change)
    if not change.context.at_admission:
        return True
    # What was already stored must not stop other changes, such as the one that pauses the owner.
    return problem.index is not None and not problem.between_objects and not preexisting


def _in_conflict(side: _OwnerState, index: int | None, finding: Finding) -> bool:
    """Whether the value that a finding is about is in conflict, and so is not what gets applied."""
    conflicts = (conflict for conflict in side.mutated.conflicts if conflict.index == index and not conflict.within)
    return any(conflict.path == finding.path[: len(conflict.path)] for conflict in conflicts)


def _changes_body(change: Change) -> bool:
    """Whether this is an update of anything but the metadata and the status."""
    old, new = change.old or {}, change.new or {}
    keys = {*old, *new} - {"metadata", "status"}
    return change.old is not None and not all(same(old.get(key), new.get(key)) for key in keys)


def _is_bookkeeping(change: Change) -> bool:
    """Whether an update at admission touches only what controllers keep: finalizers, owners and the status."""
    if not change.context.at_admission or change.old is None or _changes_body(change):
        return False
    written = (("metadata", "labels"), ("metadata", "annotations"))
    return all(same(value_at(change.old, path), value_at(change.new, path)) for path in written)
