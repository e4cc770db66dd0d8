"""What an applier is: the tool that sends objects to the API server."""

import enum
import re
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from fieldlock.model.findings import Finding
from fieldlock.model.objects import ApplierName, GroupKind, ObjectId, SyncSettings, annotation_of, group_kind_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.tool_versions import ToolVersions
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


LEFT_ALONE = (Result.KEPT, Result.SKIPPED)
"""The results in which the applier neither sends nor deletes the object."""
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
    sync: SyncSettings | None = None
    earlier: SyncSettings | None = None
    """The sync that OLD came through."""
    versions: ToolVersions = ToolVersions()


class Alternative(NamedTuple):
    """The method that is used if the presumed one is not."""

    method: Method
    lead: str
    """A sentence up to "is accepted", which says when that is."""
    is_likely: bool = False
    """Whether many users of the current release still get this method."""


class Strategy(Struct, frozen=True, kw_only=True):
    """How an applier treats one object. Each reason is a phrase that can follow "as"."""

    applier: "Applier"
    sync: SyncSettings | None = None
    applier_presumed: bool = False
    """Only an annotation on the object suggests this applier."""
    method: Method = Method.SERVER_SIDE
    alternative: Alternative | None = None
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
    prunes: str | None = None
    """Why it deletes an object that is still in the source."""
    fault: Finding | None = None
    """What the applier itself refuses, before it sends anything."""
    remedy: str | None = None
    """A sentence on how to have an object re-created that must be replaced."""
    notes: tuple[str, ...] = ()
    """Where another release of the tool would act otherwise."""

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
    service_accounts: tuple[str, ...] = ()
    """Those that its controller deletes as unless it impersonates another, in any namespace. A `*` is any text."""
    keeping_annotation: tuple[str, str] | None = None
    """The key and value with which it neither prunes an object nor deletes it with its sync."""
    exempting_annotations: tuple[str, ...] = ()
    """Whoever exempts an object with one of these most likely uses this tool."""
    recreating_annotations: tuple[str, ...] = ()
    """An object with one of these is meant to be deleted and created again."""
    deletes_on = Response.INVALID
    """The mildest response that makes it delete the object, with force on."""
    dry_runs_first = False
    applies_repeatedly = False
    prunes_after_applying = False
    """Whether it prunes only once every object of the sync has been applied."""
    writes_last_applied = True
    ends_last_line = True
    """Whether it reads a file that lacks a final newline as if it had one."""
    needs_namespaces = False
    """Whether a sync fails for an object with no namespace, instead of giving it one."""
    pruning_opt_out: str | None = None
    """What keeps `{object}` from being pruned by `{sync}`: a phrase that can follow "first"."""
    cascade_opt_out: str | None = None
    """The same for the deletion of `{sync}`."""

    def own_account(self, sync: SyncSettings | None) -> str | None:
        """The service account that it applies as by default. None for a tool that people run themselves."""
        return next(iter(self.service_accounts), None)

    def is_own_kind(self, kind: GroupKind) -> bool:
        """Whether objects of this kind configure the tool, which then most likely applies them too."""
        return False

    def recognises(self, obj: JsonObject) -> bool:
        """Whether the object has a label or an annotation that only this tool writes."""
        return False

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        """`old` or `new` is empty if that side lacks the object."""
        raise NotImplementedError

    def why_not_pruned(self, obj: JsonObject, sync: SyncSettings | None, versions: ToolVersions) -> str | None:
        """Why the object stays when it leaves a sync that goes on."""
        return f"{sync.through} does not prune" if sync and not sync.prune else None

    def why_not_cascaded(self, obj: JsonObject, sync: SyncSettings, versions: ToolVersions) -> str | None:
        """Why the object stays when its sync is deleted and takes its other objects along."""
        return None

    def opt_out(self, obj: JsonObject, sync: SyncSettings, deleted_with: JsonObject | None = None) -> str | None:
        """What keeps an object of this sync from being pruned, or from being deleted with the sync's own object."""
        return self.cascade_opt_out if deleted_with else self.pruning_opt_out

    def objection_to_taking_over(self, sync: SyncSettings | None) -> Finding | None:
        """Why it would refuse a new object that turns out to exist already."""
        return None

    def stage_of(self, obj: JsonObject) -> int | None:
        """Objects of one stage are all tried before any is sent. None if each is applied by itself."""
        return None

    def ignored_paths(self, obj: JsonObject, sync: SyncSettings) -> list[FieldPath]:
        """The fields that are part of its dry run, and then keep their value in the cluster."""
        return []

    def after_deleting(self, old: JsonObject) -> Result:
        """What it does once force has deleted `old` and the new form cannot be created."""
        # kubectl restores the object as it was stored, and the server refuses a Job with another Job's selector.
        is_job = group_kind_of(old) == GroupKind("batch", "Job")
        return Result.LOST if is_job and value_at(old, ("spec", "manualSelector")) is not True else Result.RESTORED

    def sync_of(self, obj: JsonObject, objects: Mapping[ObjectId, JsonObject]) -> SyncSettings | None:
        """The settings of the sync that the object's labels name, if that is among `objects`."""
        return None

    def settings_in(self, generator: JsonObject) -> SyncSettings | None:
        """The settings of the sync that one of this tool's own objects describes, if they bear on pruning."""
        return None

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


def pointer_path(pointer: str) -> FieldPath:
    """The path that a JSON pointer names."""
    steps = (step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
    return tuple(int(step) if re.fullmatch("[0-9]{1,9}", step) else step for step in steps)
