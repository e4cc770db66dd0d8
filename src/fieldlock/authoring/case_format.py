"""The PolicyTest file format, as types."""

from typing import Any, Literal

from fieldlock.policy.format import DeriveTarget, FormatSection, Metadata


class Requester(FormatSection, frozen=True, kw_only=True):
    """Who makes the change, for rules with exemptions."""

    name: str = ""
    groups: tuple[str, ...] = ()


class ExpectedValue(FormatSection, frozen=True, kw_only=True):
    """What a field of embedded objects must hold when they are applied."""

    target: DeriveTarget
    path: str
    """One place inside the embedded object. `[name=app]` is the list item that has this name."""
    value: Any
    """Null if the field must be absent."""


class Case(FormatSection, frozen=True, kw_only=True):
    """One change and what it must lead to. Give one of `patch`, `new`, `create` and `delete`."""

    name: str
    old: dict[str, Any] | None = None
    """A merge patch on the test's `old`, or the whole old object if the test has none."""
    patch: dict[str, Any] | None = None
    """A merge patch that makes the new object of the old one. A null removes a field."""
    new: dict[str, Any] | None = None
    """The whole new object."""
    create: dict[str, Any] | None = None
    """As `patch`, but the result is created rather than applied over the old object."""
    delete: bool = False
    related: tuple[dict[str, Any], ...] = ()
    """Other objects, besides the test's. They are present before and after the change."""
    user: Requester | None = None
    expect: Literal["create", "delete", "unchanged", "update", "replace", "reject", "invalid"]
    paths: tuple[str, ...] | None = None
    """If given, there must be an error at or below each of these, and no other."""
    warnings: tuple[str, ...] | None = None
    """The same for warnings."""
    loses: bool | str | None = None
    """If given, whether the change destroys data or a cloud resource; or some of the words that say what."""
    derived: tuple[ExpectedValue, ...] = ()
    """Fields of the embedded objects, as they would be applied after the change."""


class TestSpec(FormatSection, frozen=True, kw_only=True):
    """The cases, and what they share."""

    old: dict[str, Any] | None = None
    """The object that the cases start from."""
    related: tuple[dict[str, Any], ...] = ()
    """Other objects that rules may look up."""
    cases: tuple[Case, ...]


class PolicyTestFile(FormatSection, frozen=True, kw_only=True):
    """Cases that `fieldlock test` runs against the policies beside them."""

    api_version: Literal["fieldlock.dev/v1alpha1"]
    kind: Literal["PolicyTest"]
    metadata: Metadata
    spec: TestSpec
