"""The form of a family's generated table, and of its hand-written file."""

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Raw, field

from fieldlock.model.findings import Enforcer
from fieldlock.policy.format import FormatSection, PolicySpec, Upstream

CloudComparison: TypeAlias = Literal["ignoreCase", "ignoreSpaces", "set", "selfLink", "host", "reference", "presence"]
"""The first three are a policy's. `selfLink`: a name equals its link. `host`: case, `https://` and a final dot do not
count. `reference`: the value names another object. `presence`: only whether a block is there counts."""


class RefusedChange(FormatSection, frozen=True, kw_only=True):
    """From one of these values to one of those. An end that is left out is any value."""

    from_: tuple[Any, ...] = field(name="from", default=())
    to: tuple[Any, ...] = ()


class CloudLock(FormatSection, frozen=True, kw_only=True, omit_defaults=True):
    """A field of a cloud kind that cannot change."""

    path: str
    """It has no indexes: a list on the way stands for each of its items."""
    answer: str
    """One of the family's `answers`."""
    default: Any = UNSET
    """What the resource has if the field is left out. None stands for no value at all."""
    defaults_to_name: bool = False
    compare: tuple[CloudComparison, ...] = ()
    references: tuple[str, ...] = ()
    """Fields beside it that name another object, from which the controller takes this value."""
    selectors: tuple[str, ...] = ()
    """Fields beside it that lead to the value in a way that a manifest does not show: by labels, or from a Secret."""
    only: Literal["decrease", "narrowerRange"] | tuple[RefusedChange, ...] | None = None
    """The changes that are refused, if not all are."""
    when: str | None = None
    """CEL, for a lock that depends on another field."""
    unsure: bool = False
    """Some changes pass, and which is not known, so each is a warning."""


class TableKind(FormatSection, frozen=True, kw_only=True, omit_defaults=True):
    plural: str
    locks: tuple[CloudLock, ...] = ()
    partial: bool = False
    """The importer could not read the kind's own locks."""
    scopes: tuple[Literal["cluster", "namespaced"], ...] = ()
    """For Crossplane: whether the kind is served in this group, in the namespaced one with `.m.`, or in both."""


class TableGroup(FormatSection, frozen=True, kw_only=True):
    upstream: Upstream
    kinds: dict[str, Raw]
    """Each is a TableKind, which is decoded when that kind is met."""


class Answer(FormatSection, frozen=True, kw_only=True):
    """How a family answers an edit of a locked field."""

    enforced_by: Enforcer
    message: str
    when_ignored: str | None = None
    hint: str | None = None
    as_written: bool = False
    """Setting and unsetting the field are refused as a change is."""
    unless_annotated: dict[str, str] = field(default_factory=dict)
    """With this annotation the controller fills fields in, and `as_written` holds only for a stored object."""


class HandWritten(FormatSection, frozen=True, kw_only=True):
    """Corrections to one kind of the table."""

    locks: tuple[CloudLock, ...] = ()
    """Each takes the place of the table's lock at its path, and keeps that one's references and selectors."""
    free: tuple[str, ...] = ()
    """Paths that the table or `everyKind` locks, and that can change."""
    unsure: tuple[str, ...] = ()
    """Paths at and below which the table's locks hold only in some cases, and so are warnings."""
    complete: bool = False
    """These are all the locks of a kind that the importer could not read."""
    holds_no_state: bool = False
    """What admission refuses is then a `replace`."""


class FamilyFile(FormatSection, frozen=True, kw_only=True):
    """What is written by hand for a family."""

    policy: PolicySpec
    """What the policy of each kind starts from."""
    sends_updates_when: str | None = None
    """CEL. If it is false the controller leaves the resource alone, and only admission can refuse an edit."""
    answers: dict[str, Answer]
    every_kind: tuple[CloudLock, ...] = ()
    """Locks of each kind, in the table or not, unless the table has one at the same path."""
    known_at: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For the start of a path, the other places in an old object that show what the resource has. The first wins."""
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a family that has no table: its groups, each with the kinds that are known by name."""
    not_ours: tuple[str, ...] = ()
    """Groups, and kinds as KIND.GROUP, that only look like the family's or that another pack has."""
    kinds: dict[str, HandWritten] = field(default_factory=dict)
    """By KIND.SERVICE, where SERVICE is the first part of the group."""
