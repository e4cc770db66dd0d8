"""What running mutators gives."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import ObjectId
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, describe

FaultCategory: TypeAlias = Literal["error", "missing", "unanswered"]


class MutatorError(FieldlockError):
    """A mutator raises this when its input cannot be used. The text is shown, so it must hold no sensitive value."""


class DerivedField(Struct, frozen=True, kw_only=True):
    """One mutation: a place inside the embedded object number `index`, its value and its reason."""

    index: int
    path: FieldPath
    value: Json
    source: str
    rule: str
    required: bool = True
    """False for a default."""
    sensitive: bool = False


class Problem(Struct, frozen=True, kw_only=True):
    """Why nothing can be applied."""

    rule: str
    index: int | None = None
    path: FieldPath = ()
    between_objects: bool = False
    """It rests on a related object too, so the owner alone is not shown to be wrong."""
    within: ObjectId | None = None
    """Another owner, when `index` and `path` are about its resources, from which this one's are derived."""


class Conflict(Problem, frozen=True, kw_only=True):
    """A user's value that differs from a required one. Sensitive values are already hidden."""

    written: Json
    required: Json
    """ABSENT when the field may not be written at all."""
    source: str
    rival: str | None = None
    """The source of `written`, when it too was derived."""

    @property
    def message(self) -> str:
        if self.required is ABSENT:
            return f"is written as {describe(self.written)}, but it is derived from {self.source}; remove the field"
        demand = f"{self.source} requires {describe(self.required)}"
        if self.rival:
            return f"{self.rival} requires {describe(self.written)}, but {demand}; make the two sources agree"
        return f"is written as {describe(self.written)}, but {demand}; remove the field or make it match"


class Fault(Problem, frozen=True, kw_only=True):
    """Any other reason. `missing` is a related object that is not there, `unanswered` a look-up that failed."""

    message: str
    category: FaultCategory = "error"


class WriteBack(Struct, frozen=True):
    """An annotation that a related object should have, or (None) lack."""

    object: JsonObject
    key: str
    value: str | None


class Derivation(Struct, frozen=True, kw_only=True):
    drafts: tuple[Any, ...] = ()
    """The resources as far as they could be derived. For judging; never for applying."""
    derived: tuple[DerivedField, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    faults: tuple[Fault, ...] = ()
    write_backs: tuple[WriteBack, ...] = ()
    unfinished: frozenset[str] = frozenset()
    """The rules that stopped early, so that what they derive is not known."""
    paused_by: str | None = None
    """What pauses the owner. Then the resources have the pause's annotations and nothing else."""

    @property
    def problems(self) -> tuple[Conflict | Fault, ...]:
        return (*self.conflicts, *self.faults)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def resources(self) -> list[Any]:
        """What is to be applied: nothing, if there is any conflict or fault."""
        return list(self.drafts) if self.ok else []
