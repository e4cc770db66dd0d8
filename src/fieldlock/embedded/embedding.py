"""All that the policies of one owner kind say about the objects that it embeds."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.embedded.adapters import RawJsonAdapter, wrong_type
from fieldlock.embedded.ledger import SECRET, SECRET_FIELDS, EntryId, Ledger, Setting
from fieldlock.embedded.mutation import Mutation, Mutator, run
from fieldlock.embedded.outcome import Derivation, MutatorError
from fieldlock.model.errors import InputError
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import GroupKind, group_kind_of, text_at, version_of
from fieldlock.model.paths import FieldPath, Pattern, format_path, overlaps, parse_path, parse_pattern
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject, value_at
from fieldlock.policy.derive_entries import Lifecycle, Pause, PythonMutator
from fieldlock.policy.expressions import Environment, Expression
from fieldlock.policy.format import Derive, EmbeddedKind
from fieldlock.policy.policy import Policy

if TYPE_CHECKING:
    from fieldlock.policy.policy_set import PolicySet

DEFAULT_PATH = "spec.resources"


class Step(NamedTuple):
    """One mutator in force. `entry` has its target, path, condition and hint."""

    rule: str
    entry: Derive | PythonMutator
    policy: Policy
    function: Mutator
    source: str
    """Where the value comes from, in general terms."""
    sensitive: bool


class Embedding:
    """`version` is the owner's API version, or None for what holds in any."""

    def __init__(
        self, kind: GroupKind, version: str | None, policies: Sequence[Policy], everything: "PolicySet"
    ) -> None:
        self.kind = kind
        self.policies = tuple(policies)
        self.path = _list_path(self.policies)
        self._version = version
        self._everything = everything
        self._sensitive: dict[GroupKind, tuple[Pattern, ...]] = {}

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """In the order in which they run: policy by policy, its Python mutators and then its `derive` entries."""
        steps: list[Step] = []
        for policy in self.policies:
            entries: tuple[Derive | PythonMutator, ...] = (*policy.mutators, *policy.spec.derive)
            steps += (self._step(entry, policy) for entry in policy.in_force(entries, self.kind, self._version))
        return tuple(steps)

    @cached_property
    def kinds(self) -> dict[GroupKind, EmbeddedKind]:
        """What the controller may apply: the kinds that are listed, and those that a field is derived in."""
        targets = (
            EmbeddedKind(group=target.group, kind=target.kind) for step in self.steps if (target := step.entry.target)
        )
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
        """The embedded objects as they were written. One that is not a map stands as an empty one."""
        written = value_at(owner, self.path)
        return [entry if isinstance(entry, dict) else {} for entry in written] if isinstance(written, list) else []

    def mutate(self, owner: JsonObject, related: Lookup, created: Collection[EntryId] = ()) -> Derivation:
        """Runs every mutator, whether or not the owner is paused or being deleted."""
        return self._mutate(owner, related, created, (self.kind,))

    def pause(self, owner: JsonObject, related: Lookup) -> Derivation:
        """The resources under a pause. If there is none, or it cannot be known, `paused_by` is None."""
        ledger = self._ledger(owner, related, (), (self.kind,))
        reasons: list[str] = []
        if pause := self.lifecycle.pause:
            ledger.begin(f"{next(policy.name for policy in self.policies if policy.lifecycle)}/pause")
            run(partial(_pause, pause, reasons.append), ledger)
        if reasons:
            self._check_entries(owner, ledger)
        return replace(ledger.close(), paused_by=next(iter(reasons), None))

    def sensitive_in(self, index: int, kind: GroupKind) -> tuple[Pattern, ...]:
        """The sensitive places in an entry, by its own kind's policies and by the owner's."""
        place = (*self.path, index)
        inherited = (pattern[len(place) :] for pattern in self._sensitive_of(self.kind) if overlaps(pattern, place))
        return (*self._sensitive_of(kind), *inherited)

    def _sensitive_of(self, kind: GroupKind) -> tuple[Pattern, ...]:
        if kind not in self._sensitive:
            policies = self._everything.policies_for(kind)
            declared = tuple(pattern for policy in policies for pattern in policy.sensitive)
            if not policies and kind != SECRET:
                return ()  # Not kept, since the webhook's callers choose the kinds.
            self._sensitive[kind] = declared + (SECRET_FIELDS if kind == SECRET else ())
        return self._sensitive[kind]

    def _step(self, entry: Derive | PythonMutator, policy: Policy) -> Step:
        function: Mutator
        if isinstance(entry, PythonMutator):
            function, source, sensitive = entry.function, entry.source, entry.sensitive
            conditions = (policy.spec.when, entry.when)
        else:
            from fieldlock.embedded.cel_mutator import CelMutator

            function = compiled = CelMutator(entry, policy.spec, policy.name)
            # The list may hold a Secret.
            secret = compiled.reads_sensitive((*self._sensitive_of(self.kind), self.path), self._sensitive_of)
            source, sensitive, conditions = compiled.source(), entry.sensitive or secret, (policy.spec.when, None)
        if expressions := [Expression(condition) for condition in conditions if condition is not None]:
            function = partial(_only_when, expressions, Environment(policy.spec.params, policy.spec.related), function)
        return Step(policy.rule_id(entry), entry, policy, function, source, sensitive)

    def _mutate(
        self, owner: JsonObject, related: Lookup, created: Collection[EntryId], under_way: tuple[GroupKind, ...]
    ) -> Derivation:
        ledger = self._ledger(owner, related, created, under_way)
        for step in self.steps:
            ledger.begin(step.rule, step.sensitive)
            run(step.function, ledger)
        self._check_entries(owner, ledger)
        return ledger.close()

    def _ledger(
        self, owner: JsonObject, related: Lookup, created: Collection[EntryId], under_way: tuple[GroupKind, ...]
    ) -> Ledger:
        def derive_other(other: JsonObject, lookup: Lookup) -> Derivation | None:
            kind = group_kind_of(other)
            theirs = None if kind in under_way else self._everything.embedding_for(kind, version_of(other))
            return theirs._mutate(other, lookup, (), (*under_way, kind)) if theirs else None

        setting = Setting(owner, related, created, self.sensitive_in, derive_other)
        return Ledger(self.entries(owner), RawJsonAdapter(), setting)

    def _check_entries(self, owner: JsonObject, ledger: Ledger) -> None:
        """After the mutators, since one may derive a name."""
        ledger.begin(f"{self.policies[0].name}/embedded")
        written = value_at(owner, self.path, [])
        if not isinstance(written, list):
            ledger.fault(f"{format_path(self.path)} {wrong_type(list, written)}")
            return
        for index, (entry, draft) in enumerate(zip(written, ledger.drafts, strict=True)):
            if not isinstance(entry, dict):
                ledger.fault(wrong_type(dict, entry), index=index)
                continue
            for path in (("apiVersion",), ("kind",), ("metadata", "name")):
                if not text_at(draft, path) and not self._may_be_derived(draft, path, ledger.unfinished):
                    ledger.fault("is missing, and an embedded object needs it, as a string", index=index, path=path)

    def _may_be_derived(self, draft: JsonObject, path: FieldPath, unfinished: Collection[str]) -> bool:
        return any(overlaps(pattern, path) for pattern in self.unknown_in(group_kind_of(draft), unfinished))

    def unknown_in(self, kind: GroupKind, unfinished: Collection[str]) -> list[Pattern]:
        """The places in an entry of this kind that these rules would have derived."""
        entries = (step.entry for step in self.steps if step.rule in unfinished and step.entry.path)
        return [parse_pattern(e.path) for e in entries if e.target and (e.target.group, e.target.kind) == kind]


def embedding_of(rules: KindRules | None) -> Embedding | None:
    """None unless the kind is an owner."""
    return rules.embedding if rules and isinstance(rules.embedding, Embedding) else None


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
    from fieldlock.embedded.cel_mutator import change_for

    try:
        applies = all(environment.holds(condition, change_for(mutation)) for condition in conditions)
    except CelEvaluationError as error:
        raise MutatorError(f"the condition could not be evaluated: {error}") from None
    if applies:
        mutator(mutation)
