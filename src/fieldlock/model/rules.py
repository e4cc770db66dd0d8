"""The protocols that built-in kinds, CRDs and policies all implement."""

import enum
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from fieldlock.model.findings import Enforcer, Finding
from fieldlock.model.lookup import Lookup, NoLookup
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import Pattern
from fieldlock.model.values import JsonObject


class Operation(enum.StrEnum):
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"


# Every rule asks for the operation, and Python 3.11 is slow to find an enum's member.
_CREATE, _UPDATE, _DELETE = Operation.CREATE, Operation.UPDATE, Operation.DELETE


class User(Struct, frozen=True):
    name: str = ""
    groups: tuple[str, ...] = ()


class Context(Struct, frozen=True, kw_only=True):
    """Everything about a change but the object itself."""

    related: Lookup = NoLookup()
    """Other objects, as they are after the change (in a cluster: now)."""
    related_before: Lookup = NoLookup()
    """Other objects, as they were before it (in a cluster: also now)."""
    user: User = User()
    at_admission: bool = False
    """Objects arrive one at a time, so a conflict between two of them may be half of one commit."""


class Change(Struct, frozen=True):
    """What a rule sees. Both objects have their defaults; `old` is None on a create and `new` on a delete."""

    old: JsonObject | None
    new: JsonObject | None
    context: Context = Context()

    @property
    def operation(self) -> Operation:
        if self.old is None:
            return _CREATE
        return _DELETE if self.new is None else _UPDATE

    @property
    def subject(self) -> JsonObject:
        """The new object, or on a delete the old one."""
        return self.new or self.old or {}


class Rule(Protocol):
    def check(self, change: Change) -> Iterable[Finding]:
        """Called for creates, updates and deletes alike."""
        ...


class EmbeddedFinding(Finding, frozen=True, kw_only=True):
    """About an object inside another. The server would store that one, so this never makes it `invalid`."""

    entry_enforced_by: Enforcer | None = None
    """What `enforced_by` is for the embedded object itself, if a policy's rule is broken there."""

    @property
    def also_enforced_by(self) -> Enforcer | None:
        """Whatever refuses the embedded object, its owner is stored."""
        return None if self.entry_enforced_by in (None, "fieldlock") or self.undecided else "cloud"


class Effect(NamedTuple):
    """What a change to an owner does to the objects that it embeds."""

    changes: bool = False
    loses: str | None = None


class Contents(Protocol):
    """The objects that an owner kind embeds: what a change does to them, and which of their fields are sensitive."""

    def effect(self, change: Change) -> Effect: ...

    def sensitive(self, owner: JsonObject) -> Iterable[Pattern]: ...


class Shape(Protocol):
    """How apply merges one value. Where there is no shape, maps merge by key and lists are replaced whole."""

    @property
    def atomic(self) -> bool:
        """Whether the value is replaced whole."""
        ...

    @property
    def list_keys(self) -> tuple[str, ...]:
        """The fields that pair the items of a list that is not atomic; none for a set of scalars."""
        ...

    def member(self, key: str) -> "Shape | None": ...

    def item(self) -> "Shape | None": ...

    def key_default(self, key: str) -> object:
        """What an item of this list that lacks one of the `list_keys` is taken to have, or None."""
        ...


Defaulter: TypeAlias = Callable[[JsonObject], JsonObject]
"""Gives an object as the server would store it, and leaves its argument alone."""


class KindRules(Struct, frozen=True, kw_only=True):
    """What one source, or all of them together, knows about one version of one kind."""

    rules: tuple[Rule, ...] = ()
    checked_by: tuple[str, ...] = ()
    """Where the rules come from, as in `kubernetes 1.34` or `pack aks`."""
    has_catalogue_schema: bool = False
    """Whether the catalogue stands in for the kind's CRD, which may be of another release."""
    defaulters: tuple[Defaulter, ...] = ()
    earlier_defaulters: tuple[Defaulter, ...] = ()
    """Those under which the old object was stored, if the change also alters the kind's definition."""
    shape: Shape | None = None
    namespaced: bool | None = None
    sensitive: tuple[Pattern, ...] = ()
    losses: tuple[Callable[[JsonObject, Context], str | None], ...] = ()
    """Each says what deleting a given object destroys, as in `the volume's data`; None if nothing of note."""
    partial: bool = False
    """Only what a deletion destroys is known, so any other change does not count as checked."""
    carry_over: Callable[[JsonObject, JsonObject], JsonObject] | None = None
    """Given the stored object and the updated one, the latter with what the server keeps or drops on update."""
    judges_unchanged: bool = False
    """Whether an object that is the same on both sides can have findings, through related objects or warnings."""
    contents: Contents | None = None
    """Set if the kind embeds other objects."""

    def deletion_loses(self, obj: JsonObject, context: Context) -> str | None:
        return next(filter(None, (loss(obj, context) for loss in self.losses)), None)


class RuleSource(Protocol):
    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        """None when this source does not know the kind."""
        ...


def combine(candidates: Iterable[KindRules | None]) -> KindRules | None:
    """What several sources know of one kind. Where only one answer is possible, the first source's wins."""
    known = [rules for rules in candidates if rules is not None]
    if len(known) <= 1:
        return known[0] if known else None
    return KindRules(
        rules=tuple(rule for rules in known for rule in rules.rules),
        checked_by=tuple(dict.fromkeys(source for rules in known for source in rules.checked_by)),
        has_catalogue_schema=any(rules.has_catalogue_schema for rules in known),
        defaulters=tuple(defaulter for rules in known for defaulter in rules.defaulters),
        earlier_defaulters=tuple(defaulter for rules in known for defaulter in rules.earlier_defaulters),
        shape=next((rules.shape for rules in known if rules.shape is not None), None),
        namespaced=next((rules.namespaced for rules in known if rules.namespaced is not None), None),
        sensitive=tuple(pattern for rules in known for pattern in rules.sensitive),
        losses=tuple(loss for rules in known for loss in rules.losses),
        partial=all(rules.partial for rules in known),
        carry_over=next((rules.carry_over for rules in known if rules.carry_over), None),
        judges_unchanged=any(rules.judges_unchanged for rules in known),
        contents=next((rules.contents for rules in known if rules.contents), None),
    )
