"""The policies in force: packs, the user's own, and what the latter override."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from fieldlock.model.errors import InputError
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import KindRules, combine

if TYPE_CHECKING:
    from fieldlock.embedded.embedding import Embedding
    from fieldlock.policy.policy import Policy

# A webhook's callers choose the versions that it is asked about.
_MOST_EMBEDDINGS = 1024


class Pack(NamedTuple):
    """Policies that ship together. They are read only when an object of one of `groups` is met."""

    name: str
    groups: frozenset[str]
    load: Callable[[], Sequence["Policy"]]
    kinds: frozenset[str] = frozenset()
    """If given, only these kinds of those groups have the pack read."""

    def concerns(self, kind: GroupKind) -> bool:
        return kind.group in self.groups and (not self.kinds or kind.kind in self.kinds)


class PolicySet:
    def __init__(self, policies: Iterable["Policy"] = (), packs: Iterable[Pack] = ()) -> None:
        self._own = list(policies)
        self._packs = list(packs)
        self._loaded: dict[str, Sequence[Policy]] = {}
        self._embeddings: dict[tuple[GroupKind, str | None], Embedding] = {}
        _refuse_twins(self._own)
        self._overridden = any(policy.spec.overrides for policy in self._own)
        if self._overridden:
            _ = self.policies  # A wrong override is refused now, not at the first object that it concerns.

    @cached_property
    def policies(self) -> list["Policy"]:
        """All of them, with overrides applied."""
        from fieldlock.policy.overrides import apply_overrides

        return apply_overrides(self._with_packs(self._packs))

    @property
    def own(self) -> Sequence["Policy"]:
        """The user's, as they were written."""
        return self._own

    @property
    def kinds(self) -> list[GroupKind]:
        return sorted({kind for policy in self.policies for kind in policy.kinds})

    def may_read(self, path: FieldPath) -> bool:
        """Whether a rule may read this field of the object under review. Python that we do not ship may read any."""
        shipped = ("aks", "aso", "cluster-api")
        return any(
            policy.may_read(path) or bool((policy.python_checks or policy.mutators) and policy.pack not in shipped)
            for policy in self.policies
        )

    @property
    def reads_related(self) -> bool:
        """Whether a rule may look up other objects. Python need not declare that it does."""
        return any(policy.spec.related or policy.python_checks or policy.mutators for policy in self.policies)

    def policies_for(self, kind: GroupKind) -> list["Policy"]:
        packs = [pack for pack in self._packs if pack.concerns(kind)]
        candidates = self.policies if self._overridden else self._with_packs(packs)
        return [policy for policy in candidates if kind in policy.kinds]

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        rules = combine(policy.rules_for(kind, version) for policy in self.policies_for(kind))
        embedding = self.embedding_for(kind, version) if rules else None
        return replace(rules, embedding=embedding) if rules and embedding else rules

    @property
    def embeddings(self) -> list["Embedding"]:
        """One for each owner kind."""
        return [embedding for kind in self.kinds if (embedding := self.embedding_for(kind))]

    def embedding_for(self, kind: GroupKind, version: str | None = None) -> "Embedding | None":
        """How a kind embeds other objects, in one version or (None) in any. None if it is not an owner."""
        if (kind, version) not in self._embeddings:
            policies = [policy for policy in self.policies_for(kind) if policy.embeds(kind, version)]
            if not policies:
                return None
            from fieldlock.embedded.embedding import Embedding

            if len(self._embeddings) >= _MOST_EMBEDDINGS:
                self._embeddings = {}
            embedding = self._embeddings[kind, version] = Embedding(kind, version, policies, self)
            return embedding
        return self._embeddings[kind, version]

    def _with_packs(self, packs: list[Pack]) -> list["Policy"]:
        for pack in packs:
            if pack.name not in self._loaded:
                self._loaded[pack.name] = pack.load()
        policies = [*(policy for pack in packs for policy in self._loaded[pack.name]), *self._own]
        _refuse_twins(policies)
        return policies


def _refuse_twins(policies: Iterable["Policy"]) -> None:
    seen: dict[str, Policy] = {}
    for policy in policies:
        first = seen.setdefault(policy.name, policy)
        if first is not policy:
            other = f"in the pack {first.pack!r}" if first.pack else f"at {first.origin.locate(('metadata', 'name'))}"
            cause = f"there is already a policy named {policy.name!r}, {other}; rename this one"
            raise InputError(cause, policy.origin.locate(("metadata", "name")))
