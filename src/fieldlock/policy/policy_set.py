"""The policies in force, by kind: those of packs and the user's own, with overrides applied."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cache, cached_property, partial
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from fieldlock.model.errors import FieldlockError, InputError, suggest
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import GroupKind, kind_defined_by
from fieldlock.model.paths import format_path
from fieldlock.model.rules import KindRules, combine
from fieldlock.model.values import JsonObject
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.format import Override
from fieldlock.policy.overrides import check_names, chooses, kind_names, unknown_name, with_override
from fieldlock.policy.policy import Policy, entry_name

SCHEMAS_PACK = "schemas"
"""What an override calls the catalogue's schemas, which are no policies and check their own overrides."""


class Pack(NamedTuple):
    """Policies that ship together. Those of a kind are read when that kind is first asked for."""

    name: str
    kinds: Sequence[GroupKind]
    load: Callable[[GroupKind], Sequence[Policy]]
    """Gives the policies of one of `kinds`, the same objects each time."""
    admission: bool = True
    """If false, it is used at admission only for kinds whose CRD is given."""

    @property
    def policies(self) -> list[Policy]:
        """Reads the whole pack."""
        return list({policy.name: policy for kind in self.kinds for policy in self.load(kind)}.values())


class Family(Protocol):
    """A pack with too many kinds to list at every start. Each of its policies has the family's name."""

    @property
    def name(self) -> str: ...

    def kinds(self) -> Sequence[GroupKind]:
        """Those that it has facts about. It may have a policy for others too."""
        ...

    def policies_for(self, kind: GroupKind, for_export: bool = False) -> Sequence[Policy]: ...


class PolicySet:
    """The user's policies and those of installed packages, with the shipped packs. A wrong name raises InputError."""

    def __init__(
        self, policies: Iterable[Policy] = (), packs: Iterable[Pack] = (), families: Iterable[Family] = ()
    ) -> None:
        self._given = list(policies)
        self._listed_packs = cache(lambda: list(packs))
        self.families = list(families)
        """Their kinds are not among `kinds`, nor their policies among `policies`, unless they are requested."""
        self.requested: tuple[str, ...] = ()
        """The packs and families that `requesting` has turned on at admission."""
        self._by_name: dict[str, Policy] = {}
        self._compiled: dict[GroupKind, list[CompiledPolicy]] = {}
        by_kind: dict[GroupKind, list[Policy]] = {}
        for policy in map(self._register, self._given):
            for kind in dict.fromkeys(policy.kinds):
                by_kind.setdefault(kind, []).append(policy)
        self._given_by_kind = by_kind
        # By the pack or policy that they name, and numbered, since a later one wins.
        self._overrides: dict[tuple[str | None, str | None], list[tuple[int, Override]]] = {}
        written = ((author, index) for author in self._given for index in range(len(author.spec.overrides)))
        for number, (author, index) in enumerate(written):
            self._check_override(author, index)
            override = author.spec.overrides[index]
            self._overrides.setdefault((override.pack, override.policy), []).append((number, override))
        # Overrides go by name, so a name that a pack has too is refused now, even if none of its kinds is met.
        for pack in self._packs if self._overrides else ():
            if any(policy.name.startswith(pack.name) for policy in self._given):
                self._register_pack(pack)

    @property
    def _packs(self) -> list[Pack]:
        return self._listed_packs()

    @cached_property
    def _loaders(self) -> dict[GroupKind, list[Pack]]:
        loaders: dict[GroupKind, list[Pack]] = {}
        for pack in (*self._packs, Pack("", list(self._given_by_kind), self._given_by_kind.__getitem__)):
            for kind in pack.kinds:
                loaders.setdefault(kind, []).append(pack)
        return loaders

    @property
    def related_kinds(self) -> frozenset[tuple[GroupKind, GroupKind]]:
        """Each kind of the user's policies, paired with each kind in their `related`."""
        return frozenset(
            (kind, GroupKind(related.group, related.kind))
            for policy in self._given
            for kind in policy.kinds
            for related in policy.spec.related.values()
        )

    @cached_property
    def kinds_found_by_name(self) -> frozenset[GroupKind]:
        """The kinds in the `related` of the user's policies that are asked for by name."""
        related = (each for policy in self._given for each in policy.spec.related.values())
        return frozenset(GroupKind(each.group, each.kind) for each in related if each.name is not None)

    @property
    def plan_only_kinds(self) -> set[GroupKind]:
        """The kinds of packs with `admission: false`."""
        return {kind for kind, packs in self._loaders.items() if not all(pack.admission for pack in packs)}

    def for_admission(self, crds: Iterable[JsonObject] = ()) -> "PolicySet":
        """What the webhook and the export enforce: of a pack with `admission: false`, only the kinds of these CRDs."""
        if not self.plan_only_kinds and not self.families:
            return self
        named = set(map(kind_defined_by, crds))
        narrowed = copy(self)
        narrowed._compiled, narrowed.families = {}, []
        narrowed._loaders = {
            kind: [pack._replace(admission=True) for pack in packs if pack.admission or kind in named]
            for kind, packs in self._loaders.items()
        }
        return narrowed

    def requesting(self, names: Iterable[str], for_export: bool = False) -> "PolicySet":
        """With these plan-only packs and families in force at admission too."""
        names = tuple(dict.fromkeys(names))
        known = [*(pack.name for pack in self._packs), *(each.name for each in self.families if each.name in names)]
        if unknown := next((name for name in names if name not in known), None):
            raise FieldlockError(f"there is no pack {unknown!r}; {suggest(unknown, self._pack_names())}")
        wider = copy(self)
        wider._compiled, wider.requested = {}, names
        wider.families = [family for family in self.families if family.name not in names]
        wider._loaders = {
            kind: [pack._replace(admission=pack.admission or pack.name in names) for pack in packs]
            for kind, packs in self._loaders.items()
        }
        for family in (family for family in self.families if family.name in names):
            pack = Pack(family.name, family.kinds(), partial(family.policies_for, for_export=for_export))
            if not pack.kinds:
                raise FieldlockError(f"the pack {pack.name!r} has no locks, so only plan can use it")
            for kind in pack.kinds:
                wider._loaders.setdefault(kind, []).append(pack)
        return wider

    def compiled_for(self, kind: GroupKind) -> list[CompiledPolicy]:
        """The policies of one kind, which are loaded, overridden and compiled on the first call."""
        if is_kubernetes_group(kind.group) and kind not in self._given_by_kind:
            return []  # No pack is about such a kind, so a plan of built-in kinds reads none of them.
        # Other kinds are not remembered, since a webhook's callers choose the kinds that it is asked about.
        if kind not in self._compiled:
            loaded = [
                replace(policy if policy.of_family else self._register(policy), plan_only=not pack.admission)
                for pack in self._loaders.get(kind, ())
                for policy in pack.load(kind)
            ]
            loaded += (replace(each, plan_only=True) for family in self.families for each in family.policies_for(kind))
            if loaded:
                self._compiled[kind] = self.compile(loaded, kind)
        return self._compiled.get(kind, [])

    def compile(self, policies: Iterable[Policy], kind: GroupKind) -> list[CompiledPolicy]:
        """Those that the overrides leave on."""
        return [CompiledPolicy(policy, kind) for policy in filter(None, map(self._overridden, policies))]

    def policies_for(self, kind: GroupKind) -> list[Policy]:
        return [compiled.policy for compiled in self.compiled_for(kind)]

    def rules_for(self, kind: GroupKind, version: str, has_crd: bool = False) -> KindRules | None:
        return combine(compiled.rules_for(version, has_crd) for compiled in self.compiled_for(kind))

    @property
    def kinds(self) -> list[GroupKind]:
        """Those that have a policy in force. This loads every pack."""
        return sorted(filter(self.compiled_for, self._loaders))

    @property
    def policies(self) -> list[Policy]:
        """Those in force: the shipped packs', and then the others in the order in which they were given."""
        found = {policy.name: policy for kind in self._loaders for policy in self.policies_for(kind)}
        given = [found.pop(policy.name) for policy in self._given if policy.name in found]
        return [*found.values(), *given]

    @property
    def own(self) -> list[Policy]:
        """The user's, as they were written."""
        return [policy for policy in self._given if policy.pack is None]

    def overrides_of(self, pack: str) -> list[tuple[Policy, int]]:
        """Each override that names the pack, as its author and its index there."""
        return [(p, i) for p in self._given for i, each in enumerate(p.spec.overrides) if each.pack == pack]

    def _pack_names(self) -> set[str]:
        packs: list[Pack | Family] = [*self._packs, *self.families]
        return {*(pack.name for pack in packs), *(policy.pack for policy in self._given if policy.pack)}

    def _register(self, policy: Policy) -> Policy:
        """Raises InputError if another policy has its name."""
        other = self._by_name.setdefault(policy.name, policy)
        if other is not policy:
            first, second = sorted((other, policy), key=lambda each: each.pack is None)
            where = f"in the pack {first.pack!r}" if first.pack else f"at {first.origin.locate(('metadata', 'name'))}"
            cause = f"there is already a policy named {policy.name!r}, {where}; rename this one"
            raise InputError(cause, second.origin.locate(("metadata", "name")))
        return policy

    def _register_pack(self, pack: Pack) -> None:
        for policy in pack.policies:
            self._register(policy)

    def _overridden(self, policy: Policy) -> Policy | None:
        """The policy after the overrides that name it or its pack, or None if they turn it off."""
        by_name = [] if policy.of_family else self._overrides.get((None, policy.name), [])
        overrides = self._overrides.get((policy.pack, None), []) + by_name
        is_on = True
        for _, override in sorted(each for each in overrides if chooses(each[1], policy)):
            policy = with_override(policy, override)
            is_on = override.enabled if override.rule is None and override.enabled is not None else is_on
        return policy if is_on else None

    def _check_override(self, author: Policy, index: int) -> None:
        """Refuses a name that means nothing now, not at the first object that it concerns. Reads the fewest packs."""
        override = author.spec.overrides[index]
        if override.pack == SCHEMAS_PACK:
            return
        if family := next((each for each in self.families if each.name == override.pack), None):
            _check_names_in(family, author, index)
            return
        if override.pack is not None:
            packs = [pack for pack in self._packs if pack.name == override.pack]
            targets = [policy for policy in self._given if policy.pack == override.pack]
            if not packs and not targets:
                raise unknown_name(author, index, "pack", override.pack, self._pack_names())
            if override.rule is not None or override.params or override.upstream or override.kind:
                check_names(author, index, [*targets, *(policy for pack in packs for policy in pack.policies)])
            return
        name = override.policy or ""
        # By custom, the names of a pack's policies start with the pack's.
        for pack in sorted(self._packs, key=lambda pack: not name.startswith(pack.name)):
            if name not in self._by_name:
                self._register_pack(pack)
        if name not in self._by_name and any(family.name == name for family in self.families):
            at = ("spec", "overrides", index, "policy")
            raise InputError(
                f"{format_path(at)}: write 'pack: {name}', and 'kind' for one kind", author.origin.locate(at)
            )
        if name not in self._by_name:
            raise unknown_name(author, index, "policy", name, self._by_name)
        check_names(author, index, [self._by_name[name]])


def _check_names_in(family: Family, author: Policy, index: int) -> None:
    """Makes the fewest policies. A family that lists no kinds goes by an object's shape, and any kind may be its."""
    override = author.spec.overrides[index]
    if not (override.rule or override.params or override.upstream or override.kind) or not (kinds := family.kinds()):
        return
    name, _, group = (override.kind or "").partition(".")
    chosen = [kind for kind in kinds if override.kind in (None, *kind_names([kind]))] or [GroupKind(group, name)]
    targets = []
    for policy in (policy for kind in chosen for policy in family.policies_for(kind)):
        targets.append(policy)
        if chooses(override, policy) and override.rule in (None, *map(entry_name, policy.python_checks)):
            break
    if not targets:
        raise unknown_name(author, index, "kind", override.kind or "", kind_names(kinds))
    check_names(author, index, targets)
