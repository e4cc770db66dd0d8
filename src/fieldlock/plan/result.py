"""A finished plan. It is plain data: it holds no manifest, no rule and no sensitive value."""

from typing import NamedTuple

from msgspec import Struct

from fieldlock.appliers.applier import Method, Result
from fieldlock.inputs.options import AllowEntry
from fieldlock.model.errors import Location
from fieldlock.model.findings import Verdict
from fieldlock.model.objects import ApplierName, ObjectId
from fieldlock.model.paths import FieldPath
from fieldlock.model.targets import Gap
from fieldlock.model.values import Json, JsonObject

NEW_OWNER = "ownership/new-owner"
"""The rule of the warning that one sync may delete an object which another applies."""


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
    """One line of `--diff`."""

    path: FieldPath
    old: Json
    new: Json
    source: str | None = None
    """Where the value comes from, if it is derived."""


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
    outcome: Outcome | None = None
    """None if applying the object changes nothing."""
    location: Location | None = None
    """Where the object was written, if there is more to say of it than its action."""
    cause: str | None = None
    """Why it is updated although its manifest is the same, as in "its defaults changed"."""
    diff: tuple[ChangedField, ...] | None = None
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
    def loses(self) -> str | None:
        return self.verdict.loses or (self.outcome.destroys if self.outcome else None)


class Plan(Struct, frozen=True):
    changes: list[PlannedChange]
    gaps: list[Gap] = []
    blocking_gaps: frozenset[Gap] = frozenset()
    has_allow_list: bool = False
    notices: list[str] = []
    """Sentences about the whole plan, which never fail it."""

    @property
    def fails(self) -> bool:
        return bool(self.blocking_gaps) or any(change.blocks for change in self.changes)
