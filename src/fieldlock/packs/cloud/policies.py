"""Makes the policy of one cloud kind, from its family's table and hand-written file."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from msgspec import UNSET, Raw, json
from msgspec.structs import replace

from fieldlock.documents.shipped import read_shipped
from fieldlock.model.findings import AFTER_ADMISSION
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import describe, merge_patched
from fieldlock.packs.cloud.format import CloudLock, FamilyFile, HandWritten, TableGroup, TableKind
from fieldlock.packs.cloud.locks import LockCheck
from fieldlock.policy.decode import decode
from fieldlock.policy.format import ComparisonName, Field, Match, OnChange
from fieldlock.policy.policy import Policy, PythonCheck

_FOLDER = Path(__file__).parent
_NAMESPACED = ".m.upbound.io"
_CLUSTER_SCOPED = ".upbound.io"


class FamilyPolicies:
    """One family. A group of its table is decoded when one of the group's kinds is met."""

    def __init__(self, name: str) -> None:
        self._name = name
        # Crossplane's three families start from one file.
        files = [_FOLDER / f"{each}.yaml" for each in dict.fromkeys(("crossplane", name)) if name.startswith(each)]
        written = None
        for file in files:
            (self._origin,) = read_shipped(file)
            written = merge_patched(written, self._origin.value)
        self.file = decode(written, FamilyFile, self._origin)
        self._groups: dict[str, TableGroup] = {}

    @cached_property
    def _table(self) -> dict[str, Raw]:
        if self.file.groups:
            return {}
        return json.decode((_FOLDER / "tables" / f"{self._name}.json").read_bytes(), type=dict[str, Raw])

    def _group(self, name: str) -> TableGroup | None:
        name = name.replace(_NAMESPACED, _CLUSTER_SCOPED)
        if name in self._table and name not in self._groups:
            self._groups[name] = json.decode(self._table[name], type=TableGroup)
        return self._groups.get(name)

    def entry(self, kind: GroupKind) -> TableKind | None:
        """What the table has for the kind."""
        group = self._group(kind.group)
        return json.decode(group.kinds[kind.kind], type=TableKind) if group and kind.kind in group.kinds else None

    def kinds(self) -> list[GroupKind]:
        """Those of the table. A Crossplane kind may be in a cluster-scoped group, in a namespaced one, or in both."""
        kinds = [GroupKind(group, kind) for group, named in self.file.groups.items() for kind in named]
        for name in self._table:
            groups = {"cluster": name, "namespaced": name.replace(_CLUSTER_SCOPED, _NAMESPACED)}
            for kind, raw in group.kinds.items() if (group := self._group(name)) else ():
                kinds += (
                    GroupKind(groups[scope], kind) for scope in json.decode(raw, type=TableKind).scopes or ["cluster"]
                )
        return list(filter(self._has, kinds))

    def plural_of(self, kind: GroupKind) -> str | None:
        return entry.plural if (entry := self.entry(kind)) else None

    def _has(self, kind: GroupKind) -> bool:
        listed = not self.file.groups or kind.group in self.file.groups
        return listed and kind.group not in self.file.not_ours and str(kind) not in self.file.not_ours

    def policies_for(self, kind: GroupKind, for_export: bool = False) -> Sequence[Policy]:
        """`for_export` gives each plain lock as a field, in the part that a policy file can state."""
        if not self._has(kind):
            return ()
        group, entry = self._group(kind.group), self.entry(kind)
        by_hand = self.file.kinds.get(f"{kind.kind}.{kind.group.partition('.')[0]}", HandWritten())
        locks = self._locks(entry.locks if entry else (), by_hand)
        checks = [(lock, self._check(lock, by_hand)) for lock in locks]
        fields = {lock.path: _as_field(lock, check) for lock, check in checks if for_export and _is_plain(lock)}
        spec = replace(
            self.file.policy,
            match=Match(group=kind.group, kind=kind.kind),
            upstream=self.file.policy.upstream or (group.upstream if group else None),
            fields=tuple(fields.values()),
        )
        policy = Policy(
            name=self._name,
            pack=self._name,
            spec=spec,
            origin=self._origin,
            of_family=True,
            python_checks=tuple(check for lock, check in checks if lock.path not in fields),
            partial=not by_hand.complete and (entry.partial if entry else not self.file.groups),
        )
        return (policy,)

    def deletion_policy(self, kind: GroupKind, **changes: str | None) -> Policy:
        """A policy with no locks, for a kind that is known only by its shape."""
        spec = replace(self.file.policy, match=Match(group=kind.group, kind=kind.kind), **changes)
        return Policy(name=self._name, pack=self._name, spec=spec, origin=self._origin, of_family=True, partial=True)

    def _locks(self, generated: Sequence[CloudLock], by_hand: HandWritten) -> list[CloudLock]:
        locks = {lock.path: lock for lock in (*self.file.every_kind, *generated)}
        for lock in by_hand.locks:
            usual = locks.get(lock.path, lock)
            locks[lock.path] = replace(
                lock, references=lock.references or usual.references, selectors=lock.selectors or usual.selectors
            )
        unsure = tuple(f"{path}." for path in by_hand.unsure)
        kept = (lock for path, lock in locks.items() if path not in by_hand.free)
        return [replace(lock, unsure=True) if f"{lock.path}.".startswith(unsure) else lock for lock in kept]

    def _check(self, lock: CloudLock, by_hand: HandWritten) -> PythonCheck:
        answer = self.file.answers[lock.answer]
        is_stored_first = answer.enforced_by in AFTER_ADMISSION
        on_change: OnChange | None = "replace" if by_hand.holds_no_state and not is_stored_first else None
        sent = self.file.sends_updates_when if is_stored_first else None
        return PythonCheck(
            path=lock.path,
            function=LockCheck(lock, self.file),
            operations=("update",),
            when=f"({sent}) && ({lock.when})" if sent and lock.when else sent or lock.when,
            compares=True,
            message=_summary(lock, answer.message),
            severity="warning" if lock.unsure else "error",
            hint=None if on_change else answer.hint,
            on_change=on_change,
            enforced_by=answer.enforced_by,
            when_ignored=answer.when_ignored,
        )


@cache
def read_family(name: str) -> FamilyPolicies:
    return FamilyPolicies(name)


def _summary(lock: CloudLock, message: str) -> str:
    """The lock in a line, for `explain`."""
    if isinstance(lock.only, tuple):
        ends = (("|".join(map(str, end)) or "anything" for end in (each.from_, each.to)) for each in lock.only)
        only = ", ".join(" -> ".join(each) for each in ends)
    else:
        only = {"decrease": "a lower value", "narrowerRange": "a range that leaves out part of the old", None: ""}[
            lock.only
        ]
    details = [
        only and f"only {only} is refused",
        lock.defaults_to_name and "by default the object's name",
        lock.default is not UNSET and lock.default is not None and f"by default {describe(lock.default)}",
        lock.compare and f"compared as {', '.join(lock.compare)}",
        (indirect := (*lock.references, *lock.selectors)) and f"also through {', '.join(indirect)}",
    ]
    return "; ".join(["can change only in some ways" if lock.unsure else message, *map(str, filter(None, details))])


def _is_plain(lock: CloudLock) -> bool:
    """Whether `fixedIfBoth` refuses only what the lock does. A field below the top may be in a list."""
    name = lock.path.removeprefix("spec.").removeprefix("forProvider.")
    special = {"selfLink", "host", "reference", "presence"}.intersection(lock.compare)
    return (name.isidentifier() or name.startswith("metadata.")) and not (special or lock.unsure or lock.only)


def _as_field(lock: CloudLock, check: PythonCheck) -> Field:
    names: list[ComparisonName] = [name for name in lock.compare if name in ("ignoreCase", "ignoreSpaces", "set")]
    shared = {key: getattr(check, key) for key in ("path", "when", "hint", "on_change", "enforced_by")}
    return Field(rule="fixedIfBoth", compare=("emptyIsAbsent", *names), **shared)
