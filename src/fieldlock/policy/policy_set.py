"""The policies in force, by kind: those of packs and the user's own, with overrides applied."""

from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from fieldlock.model.errors import InputError, suggest
from fieldlock.model.objects import GroupKind, kind_defined_by
from fieldlock.model.paths import format_path
from fieldlock.model.rules import KindRules, combine
from fieldlock.model.values import JsonObject
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.format import Check, Derive, Exemption, Field, Override
from fieldlock.policy.policy import Policy, PythonCheck, PythonMutator, entry_name

E = TypeVar("E", bound=Field | Check | PythonCheck | Derive | PythonMutator)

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


class PolicySet:
    """The user's policies and those of installed packages, with the shipped packs. A wrong name raises InputError."""

    def __init__(self, policies: Iterable[Policy] = (), packs: Iterable[Pack] = ()) -> None:
        self._given, self._packs = list(policies), list(packs)
        self._by_name: dict[str, Policy] = {}
        self._compiled: dict[GroupKind, list[CompiledPolicy]] = {}
        by_kind: dict[GroupKind, list[Policy]] = {}
        for policy in map(self._register, self._given):
            for kind in dict.fromkeys(policy.kinds):
                by_kind.setdefault(kind, []).append(policy)
        self._loaders: dict[GroupKind, list[Pack]] = {}
        for pack in (*self._packs, Pack("", list(by_kind), by_kind.__getitem__)):
            for kind in pack.kinds:
                self._loaders.setdefault(kind, []).append(pack)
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
    def plan_only_kinds(self) -> set[GroupKind]:
        """The kinds of packs with `admission: false`."""
        return {kind for kind, packs in self._loaders.items() if not all(pack.admission for pack in packs)}

    def for_admission(self, crds: Iterable[JsonObject] = ()) -> "PolicySet":
        """What the webhook and the export enforce: of a pack with `admission: false`, only the kinds of these CRDs."""
        if not self.plan_only_kinds:
            return self
        named = set(map(kind_defined_by, crds))
        narrowed = copy(self)
        narrowed._compiled = {}
        narrowed._loaders = {
            kind: [pack._replace(admission=True) for pack in packs if pack.admission or kind in named]
            for kind, packs in self._loaders.items()
        }
        return narrowed

    def compiled_for(self, kind: GroupKind) -> list[CompiledPolicy]:
        """The policies of one kind, which are loaded, overridden and compiled on the first call."""
        # Other kinds are not remembered, since a webhook's callers choose the kinds that it is asked about.
        if kind not in self._compiled and kind in self._loaders:
            loaded = (
                replace(self._register(policy), plan_only=not pack.admission)
                for pack in self._loaders[kind]
                for policy in pack.load(kind)
            )
            in_force = filter(None, map(self._overridden, loaded))
            self._compiled[kind] = [CompiledPolicy(policy, kind) for policy in in_force]
        return self._compiled.get(kind, [])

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
        overrides = self._overrides.get((policy.pack, None), []) + self._overrides.get((None, policy.name), [])
        is_on = True
        for _, override in sorted(each for each in overrides if _chooses(each[1], policy)):
            policy = _with_override(policy, override)
            is_on = override.enabled if override.rule is None and override.enabled is not None else is_on
        return policy if is_on else None

    def _check_override(self, author: Policy, index: int) -> None:
        """Refuses a name that means nothing now, not at the first object that it concerns. Reads the fewest packs."""
        override = author.spec.overrides[index]
        if override.pack == SCHEMAS_PACK:
            return
        if override.pack is not None:
            packs = [pack for pack in self._packs if pack.name == override.pack]
            targets = [policy for policy in self._given if policy.pack == override.pack]
            if not packs and not targets:
                names = {*(pack.name for pack in self._packs), *(policy.pack for policy in self._given if policy.pack)}
                raise unknown_name(author, index, "pack", override.pack, names)
            if override.rule is not None or override.params or override.upstream or override.kind:
                _check_names(author, index, [*targets, *(policy for pack in packs for policy in pack.policies)])
            return
        name = override.policy or ""
        # By custom, the names of a pack's policies start with the pack's.
        for pack in sorted(self._packs, key=lambda pack: not name.startswith(pack.name)):
            if name not in self._by_name:
                self._register_pack(pack)
        if name not in self._by_name:
            raise unknown_name(author, index, "policy", name, self._by_name)
        _check_names(author, index, [self._by_name[name]])


def _kind_names(kinds: Iterable[GroupKind]) -> set[str]:
    return {name for kind in kinds for name in (kind.kind, str(kind))}


def _chooses(override: Override, policy: Policy) -> bool:
    """Whether the override's `upstream` and `kind` take in this policy of its pack."""
    upstream = policy.spec.upstream and policy.spec.upstream.name
    return override.upstream in (None, upstream) and override.kind in (None, *_kind_names(policy.kinds))


def unknown_name(author: Policy, index: int, key: str, name: str, valid: Collection[str]) -> InputError:
    """The error for the key `key` of the author's override number `index`."""
    at, noun = ("spec", "overrides", index, key), "parameter" if key == "params" else key
    cause = f"{format_path(at)}: there is no {noun} {name!r}; {suggest(name, valid)}"
    return InputError(cause, author.origin.locate(at))


def _check_names(author: Policy, index: int, targets: Sequence[Policy]) -> None:
    """Raises InputError if the override names a rule or a parameter that none of its targets has."""
    override = author.spec.overrides[index]
    upstreams = {target.spec.upstream.name for target in targets if target.spec.upstream}
    if override.upstream is not None and override.upstream not in upstreams:
        raise unknown_name(author, index, "upstream", override.upstream, upstreams)
    kinds = {name for target in targets for name in _kind_names(target.kinds)}
    if override.kind is not None and override.kind not in kinds:
        raise unknown_name(author, index, "kind", override.kind, kinds)
    targets = [target for target in targets if _chooses(override, target)]
    lists = ((t.spec.fields, t.spec.checks, t.spec.derive, t.python_checks, t.mutators) for t in targets)
    rules = {entry_name(entry) for of_target in lists for entries in of_target for entry in entries}
    if override.rule is not None and override.rule not in rules:
        raise unknown_name(author, index, "rule", override.rule, rules)
    params = {name for target in targets for name in target.spec.params}
    if unknown := override.params.keys() - params:
        raise unknown_name(author, index, "params", min(unknown), params)


def _with_override(policy: Policy, override: Override) -> Policy:
    spec, whole = policy.spec, override.rule is None
    spec = replace(
        spec,
        on_change=override.on_change if whole and override.on_change else spec.on_change,
        waivable=spec.waivable if override.waivable is None else override.waivable,
        params={name: override.params.get(name, value) for name, value in spec.params.items()},
        fields=tuple(_entry_with_override(entry, override) for entry in spec.fields),
        checks=tuple(_entry_with_override(entry, override) for entry in spec.checks),
        derive=tuple(_entry_with_override(entry, override) for entry in spec.derive),
    )
    python_checks = tuple(_entry_with_override(entry, override) for entry in policy.python_checks)
    mutators = tuple(_entry_with_override(entry, override) for entry in policy.mutators)
    return replace(policy, spec=spec, python_checks=python_checks, mutators=mutators)


def _entry_with_override(entry: E, override: Override) -> E:
    whole = override.rule is None
    if not whole and override.rule != entry_name(entry):
        return entry
    added = override.exempt or Exemption()
    # Turning a whole policy to `replace` leaves a rule's own `reject` in place; the safe direction reaches them all.
    reaches_rule = not whole or override.on_change == "reject"
    return replace(
        entry,
        enabled=entry.enabled if whole or override.enabled is None else override.enabled,
        severity=override.severity or entry.severity,
        on_change=(override.on_change if reaches_rule else None) or entry.on_change,
        exempt=replace(entry.exempt, users=entry.exempt.users + added.users, groups=entry.exempt.groups + added.groups),
    )
