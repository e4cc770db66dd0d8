"""A loaded policy: the body of its file, and what a pack or a program adds to it in Python."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk
from fieldlock.model.objects import SECRET, SECRET_FIELDS, GroupKind, Origin
from fieldlock.model.paths import FieldPath, Items, Pattern, overlaps, parse_pattern
from fieldlock.model.rules import Change, Context
from fieldlock.model.values import JsonObject
from fieldlock.policy.expressions import (
    DEFAULT_VARIABLES,
    DELETION_VARIABLES,
    DERIVE_VARIABLES,
    RULE_VARIABLES,
    Environment,
    Expression,
)
from fieldlock.policy.format import (
    Check,
    Default,
    Derive,
    DeriveTarget,
    Field,
    FormatSection,
    OperationName,
    PolicySpec,
    RuleEntry,
)

TEMPLATE_SPEC: FieldPath = ("spec", "template", "spec")


class PythonCheck(RuleEntry, frozen=True, kw_only=True):
    """A check written in Python. It is overridden and waived like any other."""

    path: str
    """Where a failure of the function is reported, and the field that `explain` lists it under."""
    function: Callable[[Change], Iterable[Finding]]
    operations: tuple[OperationName, ...] = ("create", "update")
    reads: tuple[GroupKind, ...] = ()
    """The related kinds that it looks up, so that the webhook can be given access to them."""
    at_admission: bool = True
    """False for advice that only a plan gives, so that the webhook is not put in the kind's way for it."""
    compares: bool = False
    """The function only compares the two sides. It is quicker than CEL, so `when` is asked once it has a finding."""


class PythonMutator(RuleEntry, frozen=True, kw_only=True):
    """A mutator written in Python. `function` takes a Mutation; the other fields only declare what it does."""

    function: Callable[[Any], Any]
    target: DeriveTarget | None = None
    path: str = ""
    """The field of `target` that it derives. If the mutator cannot finish, that field's locks are not judged."""
    source: str = ""
    """Where the value comes from, for `explain`."""
    reads: tuple[GroupKind, ...] = ()
    """The related kinds that it looks up, so that the webhook and the controller can be given access to them."""
    annotates: tuple[GroupKind, ...] = ()
    """The related kinds that it has the controller annotate."""
    sensitive: bool = False
    """Keeps what it derives out of all output."""


class Pause(FormatSection, frozen=True, kw_only=True):
    """While an owner is paused, its resources get these annotations and nothing else happens to them."""

    reason: Callable[[Any], str | None]
    """Given a Mutation: what pauses the owner, as the source of the annotations; None if nothing does."""
    annotations: dict[str, str]
    until_paused: dict[str, str] = field(default_factory=dict)
    """Annotations that the controller keeps on the owner until the pause has reached every resource."""
    reads: tuple[GroupKind, ...] = ()


class Lifecycle(FormatSection, frozen=True, kw_only=True):
    """How objects of the policy's kind are paused and deleted."""

    pause: Pause | None = None
    goes_with_parent: Callable[[JsonObject, Lookup], bool] | None = None
    """Whether a deleted owner's resources go with something else that is being deleted, so that it need not wait."""
    spares: Callable[[JsonObject, Context], bool] | None = None
    """Whether deleting this object, of the policy's kind or embedded in one, leaves what `deletionLoses` names."""


AnyEntry: TypeAlias = Default | Field | Check | PythonCheck | Derive | PythonMutator
E = TypeVar("E", bound=AnyEntry)


def entry_name(entry: AnyEntry) -> str:
    return entry.name or entry.path or getattr(getattr(entry, "function", None), "__name__", "")


def variables_of(entry: AnyEntry) -> tuple[str, ...]:
    """The variables that an entry's own CEL may use."""
    if isinstance(entry, Default):
        return DEFAULT_VARIABLES
    return DERIVE_VARIABLES if isinstance(entry, Derive) else RULE_VARIABLES


def in_template(pattern: Pattern) -> Pattern:
    """Where a template kind has what the kind itself has at `pattern`."""
    return (*TEMPLATE_SPEC, *pattern[1:]) if pattern[:1] == ("spec",) else pattern


class Policy(Struct, frozen=True, kw_only=True):
    """One policy. `origin` finds the lines of its file, and `pack` is None for a policy of the user's."""

    name: str
    spec: PolicySpec
    origin: Origin
    pack: str | None = None
    plan_only: bool = False
    """Its pack is not one that the webhook applies unasked."""
    of_family: bool = False
    """It is one of many that have their family's name."""
    partial: bool = False
    """The kind's own locks are not known, so an update does not count as checked."""
    python_checks: tuple[PythonCheck, ...] = ()
    mutators: tuple[PythonMutator, ...] = ()
    lifecycle: Lifecycle | None = None

    @property
    def kinds(self) -> tuple[GroupKind, ...]:
        match = self.spec.match
        return tuple(GroupKind(match.group, kind) for kind in (match.kind, match.template) if kind) if match else ()

    @property
    def versions(self) -> tuple[str, ...]:
        """The API versions that it matches; none for all."""
        return self.spec.match.versions if self.spec.match else ()

    @property
    def sensitive(self) -> tuple[Pattern, ...]:
        """The paths whose values are kept out of all output, with the defaults that are worked out from them."""
        paths = (*self.spec.sensitive, *(lock.path for lock in self.spec.fields if lock.sensitive))
        of_secret = SECRET_FIELDS if SECRET in self.kinds else ()
        hidden = list(map(parse_pattern, (*paths, *of_secret)))
        for default in self.spec.defaults if hidden else ():
            if any(overlaps(other, read) for read in _read_by(default) for other in hidden):
                hidden.append(parse_pattern(default.path))
        return tuple(hidden)

    def embeds(self, kind: GroupKind, version: str | None = None) -> bool:
        """Whether this makes the kind an owner of embedded objects, in one version or (None) in any."""
        is_owner = self.kinds[:1] == (kind,) and bool(self.spec.embedded or self.spec.derive or self.mutators)
        return is_owner and in_versions(version, self.versions)

    def loses(self, obj: JsonObject, context: Context) -> str | None:
        """What deleting the object destroys. The related objects of OLD or of NEW may be there at that time."""
        sides = (context, replace(context, related=context.related_before))
        return self.spec.deletion_loses if any(self._may_lose(obj, side) for side in sides) else None

    def _may_lose(self, obj: JsonObject, context: Context) -> bool:
        if self.lifecycle and self.lifecycle.spares and self.lifecycle.spares(obj, context):
            return False
        if self.spec.deletion_loses_when is None:
            return True
        condition = Expression(self.spec.deletion_loses_when, DELETION_VARIABLES)
        try:
            return Environment(self.spec).holds(condition, Change(obj, None, context))
        except (CelEvaluationError, LookupFailed, NothingToAsk):
            return True  # Nothing shows that the deletion is harmless.

    @property
    def source(self) -> str:
        """Where its rules come from, as in `policy database` or `pack ack (rds-controller v1.7.0)`."""
        name = f"pack {self.pack}" if self.pack else f"policy {self.name}"
        return f"{name} ({self.spec.upstream})" if self.spec.upstream else name

    def written_entries(self) -> Iterator[tuple[FieldPath, Default | Field | Check | Derive]]:
        """The entries of the file, each with its place there."""
        for section in ("defaults", "fields", "checks", "derive"):
            for index, entry in enumerate(getattr(self.spec, section)):
                yield ("spec", section, index), entry

    def rule_id(self, entry: AnyEntry) -> str:
        return f"{self.name}/{entry_name(entry)}"

    def is_template(self, kind: GroupKind) -> bool:
        return self.spec.match is not None and kind.kind == self.spec.match.template

    def place_in(self, kind: GroupKind, pattern: Pattern) -> Pattern:
        """Where an object of one of the policy's kinds has what the policy calls `pattern`."""
        return in_template(pattern) if self.is_template(kind) else pattern

    def in_force(self, entries: Iterable[E], kind: GroupKind, version: str | None = None) -> list[E]:
        """The entries that apply to a kind, in one version or (None) in any."""
        of_kind = (entry for entry in entries if entry.enabled and (not entry.kinds or kind.kind in entry.kinds))
        return [entry for entry in of_kind if in_versions(version, entry.versions)]


def _read_by(default: Default) -> list[Pattern]:
    """The paths of the object that a default's value is worked out from."""
    if default.expression is None:
        return []
    expression, pattern = Expression(default.expression, DEFAULT_VARIABLES), parse_pattern(default.path)
    item_end = max((at + 1 for at, step in enumerate(pattern) if isinstance(step, Items)), default=0)
    return [*expression.reads("object"), *((*pattern[:item_end], *path) for path in expression.reads("item"))]


def in_versions(version: str | None, versions: tuple[str, ...]) -> bool:
    """Whether a `versions` key admits this version, or (None) any."""
    return not versions or version is None or version in versions
