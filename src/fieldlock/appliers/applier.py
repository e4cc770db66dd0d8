"""What an applier is: the tool that sends objects to the API server."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from fieldlock.model.objects import ApplierName, GroupKind, ObjectId, SyncSettings, annotation_of, group_kind_of
from fieldlock.model.values import JsonObject, value_at


class Method(enum.StrEnum):
    """How an update is sent."""

    SERVER_SIDE = "server-side"
    CLIENT_SIDE = "client-side"
    PUT = "put"


class Response(enum.IntEnum):
    """The API server's response to an update, in the order of how many appliers answer it by deleting the object."""

    ACCEPTED = enum.auto()
    FORBIDDEN = enum.auto()
    FORBIDDEN_AS_IMMUTABLE = enum.auto()
    """A 403 whose message says that a field is immutable."""
    INVALID = enum.auto()
    """A 422 or a 409."""


class Result(enum.StrEnum):
    """What becomes of an object in the cluster."""

    APPLIED = "applied"
    DELETED = "deleted"
    KEPT = "kept"
    """Left in the cluster although it left the source."""
    SKIPPED = "skipped"
    REFUSED = "refused"
    RECREATED = "recreated"
    RESTORED = "restored"
    """Deleted, and created again in its old form."""
    LOST = "lost"
    IGNORED = "ignored"
    """Accepted by Kubernetes, and not followed by the cloud or by an embedded object."""
    GUARDED = "guarded"


DELETING = (Result.RECREATED, Result.RESTORED, Result.LOST)
"""The results in which an apply deletes the stored object."""


class ApplierFlags(Struct, frozen=True, kw_only=True):
    """What `--applier`, `--forced` and `--server-side` say. None is for what they leave open."""

    applier: ApplierName | None = None
    force: bool = False
    server_side: bool | None = None


class Settings(NamedTuple):
    """The applier's own settings for one object, from its sync and the flags together. None is for not known."""

    force: bool | None = None
    server_side: bool | None = None
    replace: bool = False
    not_pruned: str | None = None
    """Why pruning is off, if it is."""


class Strategy(Struct, frozen=True, kw_only=True):
    """How an applier treats one object. Each reason is a phrase that can follow "as"."""

    applier: "Applier"
    applier_presumed: bool = False
    """Only an annotation on the object suggests this applier."""
    method: Method = Method.SERVER_SIDE
    method_caveat: str | None = None
    """If the method is only presumed: a sentence up to "is accepted", which says when server-side apply is used."""
    force: bool | None = None
    """Whether it may answer a refusal by deleting the object. None if its settings are not at hand."""
    force_asked: bool = False
    """The force comes from an annotation on this very object."""
    recreates: str | None = None
    """Why it deletes and creates the object without trying an update."""
    skips: str | None = None
    """Why it does not send the object."""
    keeps: str | None = None
    """Why it does not delete an object that left the source."""

    def exempts(self, *, deleting: bool) -> bool:
        """Whether the object asks for other treatment than a plain apply or prune."""
        return bool(self.keeps if deleting else self.skips or self.recreates or self.force_asked)


class Applier:
    """Everything about how one tool applies. Each tool overrides what it does otherwise than `kubectl apply`."""

    name: ApplierName | None
    title: str
    when_refused: str
    when_removed: str | None = None
    """What there is to say of an object that left the source, besides that it is deleted."""
    field_managers: frozenset[str] = frozenset()
    exempting_annotations: tuple[str, ...] = ()
    """Whoever exempts an object with one of these most likely uses this tool."""
    recreating_annotations: tuple[str, ...] = ()
    """An object with one of these is meant to be deleted and created again."""
    deletes_on = Response.INVALID
    """The mildest response that makes it delete the object, with force on."""
    dry_runs_first = False
    applies_repeatedly = False
    writes_last_applied = True
    ends_last_line = True
    """Whether it reads a file that lacks a final newline as if it had one."""
    prunes_all_or_none = True
    """Whether one setting turns pruning on for every object of a sync."""

    def is_own_kind(self, kind: GroupKind) -> bool:
        """Whether objects of this kind configure the tool, which then most likely applies them too."""
        return False

    def recognises(self, obj: JsonObject) -> bool:
        """Whether the object has a label or an annotation that only this tool writes."""
        return False

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        """`old` or `new` is empty if that side lacks the object."""
        raise NotImplementedError

    def after_deleting(self, old: JsonObject) -> Result:
        """What it does once force has deleted `old` and the new form cannot be created."""
        # kubectl restores the object as it was stored, and the server refuses a Job with another Job's selector.
        is_job = group_kind_of(old) == GroupKind("batch", "Job")
        return Result.LOST if is_job and value_at(old, ("spec", "manualSelector")) is not True else Result.RESTORED

    def sync_of(self, obj: JsonObject, objects: Mapping[ObjectId, JsonObject]) -> SyncSettings | None:
        """The settings of the sync that the object's labels name, if that is among `objects`."""
        return None

    def turns_pruning_on(self, obj: JsonObject) -> bool:
        """Whether the object is one of this tool's own, and prunes what it delivers."""
        return False

    def drops_unknown_fields(self, builtin: GroupKind) -> bool:
        """Whether it takes unknown fields out of a built-in kind before it sends the object."""
        return False

    def usage_error(self, flags: ApplierFlags) -> str | None:
        """Why the tool cannot be run with these flags."""
        if flags.force and flags.server_side:
            return f"--forced does not go with --server-side, since {self.name} refuses the two together"
        return None


def listed_in(obj: JsonObject, annotation: str) -> set[str]:
    """The items of an annotation that holds a list with commas."""
    return {item.strip() for item in (annotation_of(obj, annotation) or "").split(",")} - {""}
