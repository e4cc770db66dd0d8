"""What running an owner's mutators gives: its resources, the values that were derived, and what went wrong."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.model.objects import ObjectId
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, describe


class DerivedValue(Struct, frozen=True, kw_only=True):
    """A value that a mutator set, at `path` in the embedded object number `index`, and where it comes from."""

    index: int
    path: FieldPath
    value: Json
    source: str
    rule: str
    required: bool = True
    """False for a default."""
    kept: bool = False
    """It is derived only at creation, and this is the value that the existing object has."""
    sensitive: bool = False


class DerivationProblem(Struct, frozen=True, kw_only=True):
    """A reason why none of the owner's resources can be applied."""

    rule: str
    index: int | None = None
    path: FieldPath = ()
    between_objects: bool = False
    """It rests on a related object too, so the owner alone is not shown to be wrong."""
    within: ObjectId | None = None
    """Another owner, when `index` and `path` are about its resources, from which this one's are derived."""


class ValueConflict(DerivationProblem, frozen=True, kw_only=True):
    """A user's value that differs from a required one. Sensitive values are already hidden."""

    written: Json
    required: Json
    """ABSENT when the field may not be written at all."""
    source: str
    written_by: str | None = None
    """The source of `written`, when it too was derived."""

    @property
    def message(self) -> str:
        written = describe(self.written)
        if self.required is ABSENT:
            return f"is written as {written}, but it is derived from {self.source}; remove the field"
        demand = f"{self.source} requires {describe(self.required)}"
        if self.written_by:
            return f"{self.written_by} requires {written}, but {demand}; make the two sources agree"
        return f"is written as {written}, but {demand}; remove the field or make it match"


class MutatorFailure(DerivationProblem, frozen=True, kw_only=True):
    """A mutator could not finish. `missing`: a related object is not there. `unanswered`: a look-up failed."""

    message: str
    category: Literal["error", "missing", "unanswered"] = "error"


class WriteBack(Struct, frozen=True):
    """An annotation that a related object should have, or (None) lack."""

    object: JsonObject
    key: str
    value: str | None


class Derivation(Struct, frozen=True, kw_only=True):
    """The result of running mutators on one owner's resources."""

    drafts: tuple[Any, ...] = ()
    """The resources as far as they could be derived. For judging; never for applying."""
    derived: tuple[DerivedValue, ...] = ()
    conflicts: tuple[ValueConflict, ...] = ()
    faults: tuple[MutatorFailure, ...] = ()
    write_backs: tuple[WriteBack, ...] = ()
    unfinished: frozenset[str] = frozenset()
    """The rules that stopped early, so that what they derive is not known."""
    paused_by: str | None = None
    """What pauses the owner. Then the resources have the pause's annotations and nothing else."""

    @property
    def problems(self) -> tuple[ValueConflict | MutatorFailure, ...]:
        return (*self.conflicts, *self.faults)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def resources(self) -> list[Any]:
        """What is to be applied: nothing, if there is any conflict or failure."""
        return list(self.drafts) if self.ok else []

    def with_problems_of(self, other: "Derivation") -> "Derivation":
        """A copy with the other's conflicts and those of its failures that say something new."""
        said = {fault.message for fault in self.faults}
        faults = (*self.faults, *(fault for fault in other.faults if fault.message not in said))
        return replace(self, conflicts=self.conflicts + other.conflicts, faults=faults)
