"""The record that one run of mutators keeps. Mutators reach it only through Mutation and Resource."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from fieldlock.embedded.adapters import Adapter
from fieldlock.embedded.outcome import Conflict, Derivation, DerivedField, Fault, FaultCategory, WriteBack
from fieldlock.model.lookup import Lookup, Query
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.values import JsonObject

SECRET = GroupKind("", "Secret")
SECRET_FIELDS: tuple[Pattern, ...] = (("data",), ("stringData",))

EntryId: TypeAlias = tuple[GroupKind, str]
"""What pairs two embedded objects, or one with its live object: the kind in any version, and the name."""


class Setting(NamedTuple):
    """What a run is told, besides the resources."""

    owner: JsonObject
    related: Lookup
    created: Collection[EntryId] = ()
    sensitive: Callable[[int, GroupKind], Iterable[Pattern]] = lambda _, kind: SECRET_FIELDS if kind == SECRET else ()
    """The sensitive places in the resource that has this index and kind."""
    derive_other: Callable[[JsonObject, Lookup], Derivation | None] = lambda owner, related: None


class Ledger:
    """Also the look-up that mutators are given, so that it knows what each one's findings rest on."""

    def __init__(self, resources: Iterable[Any], adapter: Adapter[Any], setting: Setting) -> None:
        self.drafts = list(resources)
        self.adapter = adapter
        self.setting = setting
        self.complete = setting.related.complete
        self.derived: list[DerivedField] = []
        self.conflicts: list[Conflict] = []
        self.faults: list[Fault] = []
        self.write_backs: list[WriteBack] = []
        self.unfinished: set[str] = set()
        self.begin("")

    def begin(self, rule: str, sensitive: bool = False) -> None:
        self.rule = rule
        self.read_related = False
        self.read_sensitive = sensitive

    def find(self, query: Query) -> Sequence[JsonObject]:
        self.read_related = True
        self.read_sensitive |= query.kind == SECRET
        return self.setting.related.find(query)

    def fault(
        self, message: str, category: FaultCategory = "error", index: int | None = None, path: FieldPath = ()
    ) -> None:
        self.add_fault(
            Fault(
                rule=self.rule,
                message=message,
                category=category,
                index=index,
                path=path,
                between_objects=self.read_related,
            )
        )

    def add_fault(self, fault: Fault) -> None:
        """Mutators that stumble over the same thing report it once."""
        self.unfinished.add(self.rule)
        if all(_sameness(fault) != _sameness(other) for other in self.faults):
            self.faults.append(fault)

    def close(self) -> Derivation:
        return Derivation(
            drafts=tuple(self.drafts),
            derived=tuple(self.derived),
            conflicts=tuple(self.conflicts),
            faults=tuple(self.faults),
            write_backs=tuple(self.write_backs),
            unfinished=frozenset(self.unfinished),
        )


def _sameness(fault: Fault) -> object:
    return fault.message, fault.index, fault.path, fault.within
