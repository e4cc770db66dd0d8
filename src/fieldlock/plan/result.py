"""A finished plan. It is plain data: it holds no manifest, no rule and no sensitive value."""

import enum
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.appliers.applier import LEFT_ALONE, Method, Result
from fieldlock.inputs.options import AllowEntry
from fieldlock.model.errors import Location
from fieldlock.model.findings import Verdict
from fieldlock.model.objects import ApplierName, ObjectId
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.targets import Gap
from fieldlock.model.values import Json, JsonObject

NEW_OWNER = "ownership/new-owner"
"""The rule of the warning that one sync may delete an object which another applies."""
CONTEXT_ROWS = 2
"""How many neighbours a changed field is shown with, on each side."""


class Status(enum.StrEnum):
    """What a plan comes to."""

    PASSED = "passed"
    INCOMPLETE = "incomplete"
    """Nothing blocks, but something that changed was not checked."""
    BLOCKED = "blocked"


class Outcome(Struct, frozen=True, kw_only=True):
    """What the applier does about a verdict."""

    result: Result
    applier: ApplierName | None = None
    method: Method = Method.SERVER_SIDE
    verdict: Verdict | None = None
    """Set where the applier's own way of sending the object is answered otherwise than a server-side apply."""
    message: str | None = None
    """None where the action says it all."""
    notes: tuple[str, ...] = ()
    destroys: str | None = None
    intended: bool = False
    """The author asked for the re-creation, or the applier does it as a matter of course."""


class ChangedField(NamedTuple):
    """A field that an update changes."""

    path: FieldPath
    old: Json
    new: Json
    source: str | None = None
    """Where the value comes from, if it is derived."""


class Row(NamedTuple):
    """One member of a map or a list."""

    position: int
    """Among the rows that the map or list could have, so that a jump shows where some were left out."""
    step: str | int
    old: Json
    new: Json
    is_context: bool = False
    """It is only a neighbour. `new` is then its outline, or ABSENT if that would take more than a line."""


class Hunk(NamedTuple):
    """The members that change in one map or list, and their neighbours."""

    path: FieldPath
    place: Pattern
    """The path as people read it, with names for the list items that have one."""
    rows: tuple[Row, ...]


class VersionChange(NamedTuple):
    """Each side is a whole reference, such as `nginx:1.27`, or a chart's label."""

    category: Literal["chart", "image", "artifact"]
    old: str
    new: str


class PlannedChange(Struct, frozen=True, kw_only=True, gc=False):
    """One object of either side."""

    id: ObjectId
    api_version: str
    target: str | None
    verdict: Verdict
    """For a server-side apply. JSON has it as `action` and `findings`."""
    affected: bool
    """False if the manifest is the same on both sides, and whatever is wrong with it was wrong before."""
    checked_by: tuple[str, ...] = ()
    """Where the rules that judged it come from."""
    policy_versions: tuple[str, ...] = ()
    """If it was not checked and no policy matches its API version, the versions that the kind's policies match."""
    outcome: Outcome | None = None
    """None if applying the object changes nothing."""
    location: Location | None = None
    """Where the object was written, if there is more to say of it than its action."""
    cause: str | None = None
    """Why it is updated although its manifest is the same, as in "its defaults changed"."""
    delivered_by: tuple[ObjectId, ...] = ()
    """The objects that lead to it, outermost first."""
    sync: str | None = None
    """The release, Kustomization or Application that applies it, as in `HelmRelease shop/web`."""
    diff: tuple[ChangedField, ...] | None = None
    """With `--diff`, as are the next four: every field that an update changes, ignored or not."""
    hunks: tuple[Hunk, ...] = ()
    body: JsonObject | None = None
    """An object that only NEW has."""
    versions: tuple[VersionChange, ...] = ()
    has_ignored_fields: bool = False
    """Whether `diff.ignore` keeps some change out of the hunks."""
    blocks: bool = False
    allowed_by: AllowEntry | None = None
    allow_notes: tuple[str, ...] = ()
    """Why each allow entry that names the object does not apply."""
    suggested_entry: JsonObject | None = None
    """The allow entry that would let it pass."""
    waiver_instruction: str | None = None
    waiver_caution: str | None = None

    @property
    def applied_verdict(self) -> Verdict:
        """For the way that the object is really applied."""
        return (self.outcome and self.outcome.verdict) or self.verdict

    @property
    def is_unchecked(self) -> bool:
        """Whether the applier does something to it that no rule judged."""
        if self.outcome is None or self.outcome.result in LEFT_ALONE:
            return False
        return not self.applied_verdict.checked

    @property
    def derived(self) -> list[ChangedField]:
        return [field for field in self.diff or () if field.source]

    @property
    def loses(self) -> str | None:
        return self.verdict.loses or (self.outcome.destroys if self.outcome else None)


class Plan(Struct, frozen=True):
    """Every object of either side, and what could not be checked."""

    changes: list[PlannedChange]
    gaps: list[Gap] = []
    blocking_gaps: frozenset[Gap] = frozenset()
    has_allow_list: bool = False
    notices: list[str] = []
    """Sentences about the whole plan, which never fail it."""

    @property
    def fails(self) -> bool:
        return bool(self.blocking_gaps) or any(change.blocks for change in self.changes)

    @property
    def status(self) -> Status:
        if self.fails:
            return Status.BLOCKED
        is_incomplete = self.gaps or any(change.is_unchecked for change in self.changes)
        return Status.INCOMPLETE if is_incomplete else Status.PASSED

    def without_diffs(self) -> "Plan":
        """The plan as it would be without `--diff`."""
        changes = [
            replace(it, diff=None, hunks=(), body=None, versions=(), has_ignored_fields=False) for it in self.changes
        ]
        return replace(self, changes=changes)
