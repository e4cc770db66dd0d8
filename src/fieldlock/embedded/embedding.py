"""What the policies of one owner kind derive in the objects that it embeds, with `derive` entries or in Python."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.embedded.adapters import wrong_type
from fieldlock.embedded.cel_mutator import CelMutator, only_when
from fieldlock.embedded.derivation import Derivation, MutatorFailure, ValueConflict
from fieldlock.embedded.mutation import (
    NONE_EXISTING,
    SECRET_PATHS,
    EntryId,
    Existing,
    Mutation,
    Mutator,
    MutatorRun,
)
from fieldlock.model.errors import InputError
from fieldlock.model.lookup import Lookup, find_named
from fieldlock.model.objects import (
    SECRET,
    GroupKind,
    group_kind_of,
    is_terminating,
    name_of,
    namespace_of,
    text_at,
    version_of,
)
from fieldlock.model.paths import FieldPath, Pattern, format_path, overlaps, parse_derived_path, parse_path
from fieldlock.model.rules import Change, KindRules
from fieldlock.model.values import JsonObject, value_at
from fieldlock.policy.expressions import Environment, expressions_of
from fieldlock.policy.format import Derive, EmbeddedKind
from fieldlock.policy.policy import Lifecycle, Pause, Policy, PythonMutator
from fieldlock.policy.policy_set import PolicySet

DEFAULT_PATH = "spec.resources"


class PolicyMutator(NamedTuple):
    """One mutator in force. `entry` has its target, path, condition and hint."""

    rule: str
    entry: Derive | PythonMutator
    policy: Policy
    function: Mutator
    source: str
    """Where the value comes from, in general terms."""
    sensitive: bool


class Embedding:
    """How an owner kind embeds other objects, in one API version or (None) in any."""

    def __init__(self, policy_set: PolicySet, kind: GroupKind, version: str | None) -> None:
        self.kind = kind
        self.policies = tuple(policy for policy in policy_set.policies_for(kind) if policy.embeds(kind, version))
        self.path = _list_path(self.policies)
        """Where the owner holds the list of its resources."""
        self._version = version
        self._policy_set = policy_set
        self._other_owner = lru_cache(partial(embedding_for, policy_set))

    @cached_property
    def steps(self) -> tuple[PolicyMutator, ...]:
        """In the order in which they run: policy by policy, its Python mutators and then its `derive` entries."""
        steps: list[PolicyMutator] = []
        for policy in self.policies:
            entries: tuple[Derive | PythonMutator, ...] = (*policy.mutators, *policy.spec.derive)
            steps += (self._step(entry, policy) for entry in policy.in_force(entries, self.kind, self._version))
        return tuple(steps)

    @cached_property
    def kinds(self) -> dict[GroupKind, EmbeddedKind]:
        """What the controller may apply: the kinds that are listed, and those that a field is derived in."""
        derived_in = filter(None, (step.entry.target for step in self.steps))
        targets = (EmbeddedKind(group=target.group, kind=target.kind) for target in derived_in)
        listed = (kind for policy in self.policies if policy.spec.embedded for kind in policy.spec.embedded.kinds)
        return {GroupKind(kind.group, kind.kind): kind for kind in (*targets, *listed)}

    @cached_property
    def reads(self) -> frozenset[GroupKind]:
        """The related kinds that deriving may look up."""
        kinds = {kind for step in self.steps if isinstance(step.entry, PythonMutator) for kind in step.entry.reads}
        for policy in {step.policy.name: step.policy for step in self.steps}.values():
            kinds.update(GroupKind(related.group, related.kind) for related in policy.spec.related.values())
        return frozenset(kinds).union(self.lifecycle.pause.reads if self.lifecycle.pause else ())

    @cached_property
    def annotates(self) -> frozenset[GroupKind]:
        """The related kinds that the controller writes to."""
        entries = (step.entry for step in self.steps)
        return frozenset(kind for entry in entries if isinstance(entry, PythonMutator) for kind in entry.annotates)

    @cached_property
    def lifecycle(self) -> Lifecycle:
        return next((policy.lifecycle for policy in self.policies if policy.lifecycle), Lifecycle())

    def entries(self, owner: JsonObject | None) -> list[JsonObject]:
        """The embedded objects as they were written. One that is not a map is given as an empty map."""
        written = value_at(owner, self.path)
        return [entry if isinstance(entry, dict) else {} for entry in written] if isinstance(written, list) else []

    def mutate(
        self,
        owner: JsonObject,
        related: Lookup,
        created: Collection[EntryId] = (),
        outer: tuple[GroupKind, ...] = (),
        existing: Existing = NONE_EXISTING,
    ) -> Derivation:
        """Runs every mutator, even if the owner is paused or being deleted. `outer` are the owner kinds that ask."""
        run = self._start(owner, related, created, outer)
        run.existing = existing
        for step in self.steps:
            run.call(step.rule, step.function, step.sensitive)
        self._check_entries(run)
        return run.result()

    def mutate_both(self, change: Change) -> tuple[Derivation, Derivation]:
        """The old and the new owner's resources. An entry of the old one counts as created, as that one derives it."""
        context, before, after = change.context, Derivation(), Derivation()
        created = frozenset(map(entry_id, self.entries(change.old)))
        if change.old is not None:
            before = self.mutate(change.old, context.related_before, created, existing=Existing(all_assumed=True))
        if change.new is not None:
            drafts = {entry_id(draft): draft for draft in before.drafts}
            existing = Existing(lambda _, kind, name: drafts.get((kind, name)))
            after = self.mutate(change.new, context.related, created, existing=existing)
        return before, after

    def pause(self, owner: JsonObject, related: Lookup) -> Derivation:
        """The resources under a pause. If there is none, or it cannot be known, `paused_by` is None."""
        run = self._start(owner, related, (), ())
        reasons: list[str] = []
        if pause := self.lifecycle.pause:
            name = next(policy.name for policy in self.policies if policy.lifecycle)
            run.call(f"{name}/pause", partial(_pause, pause, reasons.append))
        if reasons:
            self._check_entries(run)
        return replace(run.result(), paused_by=next(iter(reasons), None))

    def sensitive(self, owner: JsonObject) -> Iterator[Pattern]:
        """The places in the owner that hold the sensitive values of its entries."""
        for index, entry in enumerate(self.entries(owner)):
            yield from ((*self.path, index, *pattern) for pattern in self.sensitive_in(index, entry))

    def sensitive_in(self, index: int, entry: JsonObject) -> tuple[Pattern, ...]:
        """The sensitive places in an entry: by its own kind's policies, by the owner's, and in what it embeds."""
        place, kind = (*self.path, index), group_kind_of(entry)
        inherited = (pattern[len(place) :] for pattern in self._sensitive_of(self.kind) if overlaps(pattern, place))
        inner = self._other_owner(kind, version_of(entry))
        return (*self._sensitive_of(kind), *inherited, *(inner.sensitive(entry) if inner else ()))

    def _sensitive_of(self, kind: GroupKind) -> tuple[Pattern, ...]:
        declared = tuple(pattern for each in self._policy_set.compiled_for(kind) for pattern in each.sensitive)
        return declared + (SECRET_PATHS if kind == SECRET else ())

    def _may_be_sensitive(self, kind: GroupKind) -> tuple[Pattern, ...]:
        """Also an owner's list, which may hold a Secret."""
        embedding = self if kind == self.kind else self._other_owner(kind, None)
        return (*self._sensitive_of(kind), *([embedding.path] if embedding else ()))

    def _step(self, entry: Derive | PythonMutator, policy: Policy) -> PolicyMutator:
        function: Mutator
        if isinstance(entry, PythonMutator):
            function, source, sensitive, when = entry.function, entry.source, entry.sensitive, entry.when
        else:
            function = compiled = CelMutator(policy, entry)
            secret = compiled.reads_sensitive(self._may_be_sensitive(self.kind), self._may_be_sensitive)
            source, sensitive, when = compiled.source(), entry.sensitive or secret, None
        if conditions := expressions_of(policy.spec.when, when):
            function = partial(only_when, conditions, Environment(policy.spec), function)
        return PolicyMutator(policy.rule_id(entry), entry, policy, function, source, sensitive)

    def _start(
        self, owner: JsonObject, related: Lookup, created: Collection[EntryId], outer: tuple[GroupKind, ...]
    ) -> MutatorRun:
        def of_other(other: JsonObject, lookup: Lookup) -> Derivation | None:
            kind, under_way = group_kind_of(other), (*outer, self.kind)
            theirs = None if kind in under_way else self._other_owner(kind, version_of(other))
            return theirs.mutate(other, lookup, (), under_way) if theirs else None

        entries = self.entries(owner)
        return MutatorRun(entries, owner, related, created=created, sensitive=self.sensitive_in, derive_other=of_other)

    def _check_entries(self, run: MutatorRun) -> None:
        """Each must be a map with a kind and a name. This comes after the mutators, since one may derive a name."""
        run.rule, run.read_related = f"{self.policies[0].name}/embedded", False
        written = value_at(run.owner, self.path, [])
        if not isinstance(written, list):
            run.fail(f"{format_path(self.path)} {wrong_type(list, written)}")
            return
        for index, (entry, draft) in enumerate(zip(written, run.drafts, strict=True)):
            if not isinstance(entry, dict):
                run.fail(wrong_type(dict, entry), index=index)
                continue
            unknown = self.unknown_in(group_kind_of(draft), run.unfinished)
            for path in (("apiVersion",), ("kind",), ("metadata", "name")):
                if not text_at(draft, path) and not any(overlaps(pattern, path) for pattern in unknown):
                    run.fail("is missing, and an embedded object needs it, as a string", index=index, path=path)

    def unknown_in(self, kind: GroupKind, unfinished: Collection[str]) -> list[Pattern]:
        """The places in an entry of this kind that these rules would have derived."""
        entries = (step.entry for step in self.steps if step.rule in unfinished and step.entry.path)
        return [parse_derived_path(e.path) for e in entries if e.target and (e.target.group, e.target.kind) == kind]


def embedding_for(policies: PolicySet, kind: GroupKind, version: str | None = None) -> Embedding | None:
    """How the kind embeds other objects, or None if it is not an owner."""
    embedding = Embedding(policies, kind, version)
    return embedding if embedding.policies else None


def embeddings_in(policies: PolicySet) -> list[Embedding]:
    """An Embedding for each owner kind. This loads every pack."""
    return [embedding for kind in policies.kinds if (embedding := embedding_for(policies, kind))]


def embedding_of(rules: KindRules | None) -> Embedding | None:
    """The Embedding among a kind's rules, or None if the kind is not an owner."""
    return rules.contents if rules and isinstance(rules.contents, Embedding) else None


def entry_id(entry: JsonObject) -> EntryId:
    return group_kind_of(entry), name_of(entry)


def derive(owner: JsonObject, embedding: Embedding, related: Lookup, existing: Existing | None = None) -> Derivation:
    """What is to be applied for one owner. A pause outranks deletion, and deletion needs no related object.

    Without `existing`, a related object of an entry's kind and name stands for the one that it was applied as.
    """
    pause = embedding.pause(owner, related)
    if pause.paused_by:
        return pause
    if is_terminating(owner):
        return Derivation(faults=tuple(fault for fault in pause.faults if fault.category == "unanswered"))
    existing = existing or Existing(lambda _, kind, name: find_named(related, kind, namespace_of(owner), name))
    return embedding.mutate(owner, related, existing=existing).with_problems_of(pause)


def place_of(problem: ValueConflict | MutatorFailure, embedding: Embedding) -> FieldPath:
    """Where a problem is in the owner that holds it."""
    return embedding.path if problem.index is None else (*embedding.path, problem.index, *problem.path)


def sentence_for(problem: ValueConflict | MutatorFailure, embedding: Embedding) -> str:
    """The problem's message, with its place in front."""
    if problem.within:
        place = "" if problem.index is None else f", embedded object {problem.index}, {format_path(problem.path)}"
        return f"in {problem.within}{place}: {problem.message}"
    place = "" if problem.index is None else f"{format_path(place_of(problem, embedding))}: "
    return place + problem.message


def sensitive_places(embedding: Embedding, derivation: Derivation, index: int) -> tuple[Pattern, ...]:
    """The places in one derived resource whose values may appear in no output."""
    derived = (field.path for field in derivation.derived if field.index == index and field.sensitive)
    return (*embedding.sensitive_in(index, derivation.drafts[index]), *derived)


def _list_path(policies: Iterable[Policy]) -> FieldPath:
    given = [(policy, path) for policy in policies if policy.spec.embedded and (path := policy.spec.embedded.path)]
    for policy, path in given[1:]:
        if parse_path(path) != parse_path(given[0][1]):
            cause = f"spec.embedded.path: the policy {given[0][0].name!r} has this kind's list at {given[0][1]}"
            raise InputError(cause, policy.origin.locate(("spec", "embedded", "path")))
    return parse_path(given[0][1] if given else DEFAULT_PATH)


def _pause(pause: Pause, note: Callable[[str], None], mutation: Mutation) -> None:
    if reason := pause.reason(mutation):
        note(reason)
        for resource in mutation.resources:
            for key, value in pause.annotations.items():
                resource.require(("metadata", "annotations", key), value, source=reason)
