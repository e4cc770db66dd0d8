"""The policy file format, as types."""

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, field

from fieldlock.model.findings import Enforcer

API_VERSION = "fieldlock.dev/v1alpha1"

RuleName: TypeAlias = Literal[
    "immutable", "setOnce", "noRemove", "unsetOnly", "fixedIfBoth", "oneWay", "noDecrease", "appendOnly", "mutable"
]
ComparisonName: TypeAlias = Literal[
    "exact",
    "emptyIsAbsent",
    "zeroIsAbsent",
    "unordered",
    "set",
    "quantity",
    "duration",
    "semver",
    "ignoreCase",
    "ignoreSpaces",
]
OnChange: TypeAlias = Literal["reject", "replace"]
SeverityName: TypeAlias = Literal["error", "warning"]
OperationName: TypeAlias = Literal["create", "update", "delete"]


class FormatSection(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """A map in a policy file."""


class Match(FormatSection, frozen=True, kw_only=True):
    """The kind that a policy is about."""

    group: str = ""
    """The API group without a version; empty for the core group."""
    kind: str
    versions: tuple[str, ...] = ()
    """Only these API versions. By default, all."""
    template: str | None = None
    """A kind of the same group that holds this kind's spec under `spec.template.spec`, and gets the same rules."""


class Upstream(FormatSection, frozen=True, kw_only=True):
    """The project that a policy's rules were read from."""

    name: str
    version: str
    """Its release or commit."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Exemption(FormatSection, frozen=True, kw_only=True):
    """Who a rule does not apply to at admission."""

    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


class Related(FormatSection, frozen=True, kw_only=True):
    """Other objects that expressions read as `related.NAME`: one object if `name` is given, or else a list."""

    group: str = ""
    kind: str
    name: str | None = None
    """CEL for the object's name. If that is unset or empty, there is no related object."""
    where: dict[str, str] = {}
    """Paths in the related object, each with CEL for the string that it must hold."""
    namespace: str | None = None
    """CEL for the namespace to look in. By default, the object's own. A cluster-scoped kind needs none."""
    all_namespaces: bool = False
    """Look in every namespace."""


class PolicyEntry(FormatSection, frozen=True, kw_only=True):
    """What every entry of a policy's lists may say."""

    name: str | None = None
    """How findings and overrides refer to it. By default, its path."""
    enabled: bool = True
    when: str | None = None
    """CEL. The entry applies only if this is true."""
    kinds: tuple[str, ...] = ()
    """Only for these of `match.kind` and `match.template`."""
    versions: tuple[str, ...] = ()
    """Only for these API versions."""


class Default(PolicyEntry, frozen=True, kw_only=True):
    """A value that the server or an operator fills in. Both sides get it before they are compared."""

    path: str
    value: Any = UNSET
    """The default. With `over: anything`, null removes the field."""
    expression: str | None = None
    """CEL for the value. Under a `[*]` in the path, `item` is the list item."""
    over: Literal["absent", "empty", "anything"] = "absent"
    """What the default replaces: an absent value, the empty string too, or any value."""
    create_parents: bool = True
    """If false, nothing happens while the field's parent is absent."""


class RuleEntry(PolicyEntry, frozen=True, kw_only=True):
    """What fields and checks have in common."""

    on_change: OnChange | None = None
    """Whether deleting and re-creating the object is the remedy. By default, as the policy says."""
    severity: SeverityName = "error"
    message: str | None = None
    hint: str | None = None
    """What to do instead."""
    exempt: Exemption = Exemption()
    enforced_by: Enforcer | None = None
    """By default, as the policy says."""
    when_ignored: str | None = None
    """By default, as the policy says."""


class Transition(FormatSection, frozen=True, kw_only=True):
    """A change of value. An end that is left out stands for any other value, or none."""

    from_: Any = field(name="from", default=UNSET)
    to: Any = UNSET


class Filled(FormatSection, frozen=True, kw_only=True):
    """Something else fills the field in, so its stored value cannot be known from a manifest."""

    by: str
    """Who does, for the warning."""
    when: Literal["absent", "empty"] = "absent"
    """Whether it does so for an absent value, or only for the empty string."""


class Field(RuleEntry, frozen=True, kw_only=True):
    """A lock on one field."""

    path: str
    rule: RuleName = "immutable"
    compare: ComparisonName | tuple[ComparisonName, ...] = "exact"
    refuse: Transition | None = None
    """For `oneWay`: the change that is refused. By default, any change from true."""
    enum: tuple[Any, ...] | None = None
    """The values that the field may hold. Any other makes the object invalid."""
    filled: Filled | None = None
    sensitive: bool = False
    """Keeps the value out of all output."""

    @property
    def comparisons(self) -> tuple[ComparisonName, ...]:
        return (self.compare,) if isinstance(self.compare, str) else self.compare


class Check(RuleEntry, frozen=True, kw_only=True):
    """A rule in CEL."""

    path: str
    """Where the finding is reported."""
    expression: str = ""
    """Must be true."""
    each: str = ""
    """In place of `expression`: must be true of each value at `path`, which is `self`. `parent` is what holds it."""
    message_expression: str | None = None
    """CEL for the message."""
    on_change: OnChange | Literal["invalid"] | None = None  # type: ignore[assignment]
    """As for a field; or `invalid` if the new object could not be created in the old one's place either."""
    operations: tuple[OperationName, ...] = ()
    """By default, create and update; or update alone if the check reads `oldObject`."""


class DeriveTarget(FormatSection, frozen=True, kw_only=True):
    """Embedded objects of one kind, in any API version."""

    group: str = ""
    kind: str
    name: str | None = None
    """Only the one of this name. By default, all."""


class Derive(RuleEntry, frozen=True, kw_only=True):
    """A field of embedded objects whose value comes from somewhere else."""

    target: DeriveTarget
    path: str
    """Inside the embedded object. `[name=app]` is the list item that has this name, and `[*]` is every item."""
    expression: str | None = None
    """CEL for the value. `resource` is the embedded object. If it gives null, the user may write anything."""
    value: Any = UNSET
    rule: Literal["require", "default"] = "require"
    """Whether another value that the user wrote is a conflict, or wins."""
    create_only: bool = False
    """Derives the value only when the object is created. Afterwards the field keeps the value that it has.

    A value that the user writes later is applied, and a list item that the object lacks is derived as at creation.
    """
    sensitive: bool = False
    """Keeps the value out of all output. One that is read from a Secret or a sensitive path is hidden anyway."""


class EmbeddedKind(FormatSection, frozen=True, kw_only=True):
    """A kind that the controller may apply."""

    group: str = ""
    kind: str
    resource: str | None = None
    """The plural, for RBAC, if it is not the regular one."""
    ready_when: str | None = None
    """CEL on the live `object`. By default its Ready condition decides."""


class Embedded(FormatSection, frozen=True, kw_only=True):
    """The whole objects that the matched kind holds in a list."""

    path: str | None = None
    """Where the list is. By default, `spec.resources`."""
    kinds: tuple[EmbeddedKind, ...] = ()
    """What the controller may apply, besides the targets of `derive`."""
    deletion_loses: str | None = None
    """What dropping an entry destroys, where its own kind's policy does not say. It makes `plan` block the change."""


class Override(FormatSection, frozen=True, kw_only=True):
    """A change to a pack, to another policy, or to one of its rules."""

    pack: str | None = None
    policy: str | None = None
    upstream: str | None = None
    """Only the pack's policies that were read from the project of this name."""
    kind: str | None = None
    """Only the pack's policies for this kind, as KIND or KIND.GROUP."""
    rule: str | None = None
    """By default, every rule."""
    enabled: bool | None = None
    severity: SeverityName | None = None
    on_change: OnChange | None = None
    exempt: Exemption | None = None
    waivable: bool | None = None
    params: dict[str, Any] = {}


class PolicySpec(FormatSection, frozen=True, kw_only=True):
    """The body of a policy."""

    description: str | None = None
    match: Match | None = None
    """May be left out of a policy that only overrides others."""
    upstream: Upstream | None = None
    when: str | None = None
    """CEL. The fields and checks apply only if this is true."""
    on_change: OnChange = "reject"
    waivable: bool = True
    """If false, the waiver annotation has no effect on this policy."""
    hint: str | None = None
    """What to do instead, for locks that have no hint of their own."""
    exempt: Exemption = Exemption()
    deletion_loses: str | None = None
    """What deleting the object destroys, as in `the database and its backups`. It makes `plan` block a deletion."""
    deletion_loses_when: str | None = None
    """CEL on `object`, `params` and `related`. If it is false, deleting that object destroys nothing.

    If it cannot be evaluated, as on an API version that the policy does not match, the loss stands.
    """
    enforced_by: Enforcer = "fieldlock"
    """What answers a breach where fieldlock's webhook is not installed, so that `plan` can say what an applier does.

    `fieldlock`: nothing else. `crd`: a rule in the kind's CRD. `webhook422`: the operator's webhook, with a 422.
    `webhookImmutable`: the same with another status, and the words that make Flux delete. `webhookPlain`: with neither.
    `webhook403`: the first of those two for rules that replace, and else the second. `controller` and `cloud`: the
    object is accepted, and the operator or the cloud does not follow.
    """
    when_ignored: str | None = None
    """For `controller` and `cloud`: what becomes of the change, as a phrase that can follow "accepted, but"."""
    defaults_complete: bool = False
    """No other defaulter fills in what the rules read, so the early webhook may refuse an unset too."""
    sensitive: tuple[str, ...] = ()
    """Paths whose values are kept out of all output."""
    params: dict[str, Any] = {}
    """Values that expressions read as `params.NAME`, and that an override can change."""
    related: dict[str, Related] = {}
    defaults: tuple[Default, ...] = ()
    """They run in order. As under apply, a field that neither manifest names keeps its stored value."""
    fields: tuple[Field, ...] = ()
    checks: tuple[Check, ...] = ()
    embedded: Embedded | None = None
    derive: tuple[Derive, ...] = ()
    overrides: tuple[Override, ...] = ()


class Metadata(FormatSection, frozen=True, kw_only=True):
    name: str
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class PolicyFile(FormatSection, frozen=True, kw_only=True):
    """Which fields of a kind are locked or derived."""

    api_version: Literal["fieldlock.dev/v1alpha1"]
    kind: Literal["Policy"]
    metadata: Metadata
    spec: PolicySpec
