"""What the policies of one owner kind derive in the objects that it embeds, with `derive` entries or in Python."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.embedded.adapters import wrong_type
from fieldlock.embedded.derivation import Derivation, MutatorFailure, ValueConflict
from fieldlock.embedded.mutation import (
    SECRET_PATHS,
    EntryId,
    Mutation,
    Mutator,
    MutatorError,
    MutatorRun,
    Resource,
    Unusable,
    missing,
)
from fieldlock.model.errors import InputError
from fieldlock.model.lookup import NAME, Lookup, Query
from fieldlock.model.objects import SECRET, GroupKind, group_kind_of, is_terminating, name_of, text_at, version_of
from fieldlock.model.paths import FieldPath, Pattern, fixed_prefix, format_path, overlaps, parse_path, parse_pattern
from fieldlock.model.rules import Change, Context, KindRules
from fieldlock.model.values import Json, JsonObject, value_at
from fieldlock.policy.expressions import DERIVE_VARIABLES, Environment, Expression, as_truth, expressions_of
from fieldlock.policy.format import Derive, EmbeddedKind
from fieldlock.policy.places import Place, places
from fieldlock.policy.policy import Lifecycle, Pause, Policy, PythonMutator
from fieldlock.policy.policy_set import PolicySet

DEFAULT_PATH = "spec.resources"
_PLAIN_PATH = re.compile(r"(?:object|resource|item|params|related)(?:\.[A-Za-z_][A-Za-z0-9_]*)+")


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
        self, owner: JsonObject, related: Lookup, created: Collection[EntryId] = (), outer: tuple[GroupKind, ...] = ()
    ) -> Derivation:
        """Runs every mutator, even if the owner is paused or being deleted. `outer` are the owner kinds that ask."""
        run = self._start(owner, related, created, outer)
        for step in self.steps:
            run.call(step.rule, step.function, step.sensitive)
        self._check_entries(run)
        return run.result()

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

    def _step(self, entry: Derive | PythonMutator, policy: Policy) -> PolicyMutator:
        function: Mutator
        if isinstance(entry, PythonMutator):
            function, source, sensitive, when = entry.function, entry.source, entry.sensitive, entry.when
        else:
            function = compiled = CelMutator(policy, entry)
            # The list may hold a Secret.
            secret = compiled.reads_sensitive((*self._sensitive_of(self.kind), self.path), self._sensitive_of)
            source, sensitive, when = compiled.source(), entry.sensitive or secret, None
        if conditions := expressions_of(policy.spec.when, when):
            function = partial(_only_when, conditions, Environment(policy.spec), function)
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
        return [parse_pattern(e.path) for e in entries if e.target and (e.target.group, e.target.kind) == kind]


class CelMutator:
    """The mutator of one `derive` entry."""

    def __init__(self, policy: Policy, entry: Derive) -> None:
        self._entry, self._policy = entry, policy
        self._environment = Environment(policy.spec)
        self._pattern = parse_pattern(entry.path)
        self._when = None if entry.when is None else Expression(entry.when, DERIVE_VARIABLES)
        source = entry.expression
        self._expression = None if source is None else Expression(_optional(source), DERIVE_VARIABLES)

    def __call__(self, mutation: Mutation) -> None:
        target = self._entry.target
        change = _change_for(mutation)
        for resource in mutation.all(target.group, target.kind):
            if target.name is None or target.name == resource.name:
                self._derive(resource, change)

    def reads_sensitive(self, of_owner: Iterable[Pattern], of_kind: Callable[[GroupKind], Sequence[Pattern]]) -> bool:
        """Whether the value could hold a sensitive one of the owner or of a related object."""
        if self._expression is None:
            return False
        if any(overlaps(pattern, path) for pattern in of_owner for path in self._expression.reads("object")):
            return True
        for name, paths in self._environment.related_read_by(self._expression).items():
            related = self._policy.spec.related[name]
            kind = GroupKind(related.group, related.kind)
            if kind == SECRET or any(overlaps(pattern, path) for pattern in of_kind(kind) for path in paths):
                return True
        return False

    def source(self, change: Change | None = None) -> str:
        """What the expression reads. With a change at hand, the objects are named."""
        sources = []
        if expression := self._expression:
            owner = self._policy.kinds[0].kind + (f"/{name_of(change.subject)}" if change else "")
            sources += [_of(owner, path) for path in expression.reads("object")]
            for name, paths in self._environment.related_read_by(expression).items():
                sources += [_of(self._related_title(name, change), path) for path in paths]
            sources += [_of("its own", path) for path in expression.reads("resource") if path]
            sources += [_of(f"Policy/{self._policy.name}", ("params", *path)) for path in expression.reads("params")]
        return ", ".join(sources) or f"Policy/{self._policy.name}"

    def _related_title(self, name: str, change: Change | None) -> str:
        related = self._policy.spec.related[name]
        if related.name is None:
            return f"the {related.kind} objects"
        return f"{related.kind}/{self._environment.text(related.name, change)}" if change else related.kind

    def _derive(self, resource: Resource, change: Change) -> None:
        verb = resource.require if self._entry.rule == "require" else resource.default
        for place in self._places(resource):
            try:
                if self._when is None or as_truth(self._evaluate(self._when, resource, place, change)):
                    value = self._entry.value
                    if self._expression:
                        value = self._evaluate(self._expression, resource, place, change)
                    verb(place.path, value, source=self.source(change))
            except CelEvaluationError as error:
                raise Unusable(resource.index, place.path, f"the value could not be evaluated: {error}") from None

    def _places(self, resource: Resource) -> list[Place]:
        prefix = fixed_prefix(self._pattern)
        if len(prefix) == len(self._pattern):
            return [Place(prefix, None, None)]
        return list(places(self._pattern[len(prefix) :], resource.get(prefix), prefix))

    def _evaluate(self, expression: Expression, resource: Resource, place: Place, change: Change) -> Json:
        # Reading a resource that holds anything sensitive makes the result so, so it is read only if it is needed.
        whole = resource.get(()) if expression.reads("resource") else None
        return self._environment.evaluate(expression, change, resource=whole, item=place.item)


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


def derive(owner: JsonObject, embedding: Embedding, related: Lookup) -> Derivation:
    """What is to be applied for one owner. A pause outranks deletion, and deletion needs no related object."""
    pause = embedding.pause(owner, related)
    if pause.paused_by:
        return pause
    if is_terminating(owner):
        return Derivation(faults=tuple(fault for fault in pause.faults if fault.category == "unanswered"))
    return embedding.mutate(owner, related).with_problems_of(pause)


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


def _only_when(conditions: list[Expression], environment: Environment, mutator: Mutator, mutation: Mutation) -> None:
    try:
        applies = all(environment.holds(condition, _change_for(mutation)) for condition in conditions)
    except CelEvaluationError as error:
        raise MutatorError(f"the condition could not be evaluated: {error}") from None
    if applies:
        mutator(mutation)


def _change_for(mutation: Mutation) -> Change:
    """The owner, in the form that a policy's expressions are evaluated on."""
    return Change(None, mutation.owner, Context(related=_RequiringLookup(mutation.related)))


class _RequiringLookup:
    """An object that is asked for by name must be there. Deriving without it would strip fields from live objects."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self.complete = lookup.complete

    def find(self, query: Query) -> Sequence[JsonObject]:
        found = self._lookup.find(query)
        if not found and (name := dict(query.where).get(NAME)) is not None:
            raise missing(f"{query.kind.kind} {name}", self._lookup)
        return found


def _optional(source: str) -> str:
    """A plain path that leads nowhere is an absent source, where CEL would make it an error."""
    return source.strip().replace(".", ".?") if _PLAIN_PATH.fullmatch(source.strip()) else source


def _of(subject: str, path: FieldPath) -> str:
    return f"{subject} {format_path(path)}".rstrip()
