"""Flux's kustomize-controller. What a HelmRelease holds is applied by Helm."""

from collections.abc import Mapping

from fieldlock.appliers.applier import Applier, ApplierFlags, Response, Result, Settings, Strategy
from fieldlock.model.objects import (
    GroupKind,
    ObjectId,
    SyncSettings,
    annotation_of,
    group_kind_of,
    id_of,
    label_of,
    text_at,
)
from fieldlock.model.values import JsonObject, maps_at, value_at

GROUP = "kustomize.toolkit.fluxcd.io"
KUSTOMIZATION = GroupKind(GROUP, "Kustomization")
TRIGGERS = ("is immutable", "immutable field")
"""The words in a refusal that make Flux delete the object, with any white space for the space."""
TRIGGER_PATTERN = "|".join(trigger.replace(" ", r"\s") for trigger in TRIGGERS)

# Flux exempts the first two, and client-go has no types for the others.
_SENT_AS_WRITTEN = frozenset({"Role", "ClusterRole", "CustomResourceDefinition", "APIService"})


class Flux(Applier):
    name = "flux"
    title = "Flux"
    when_refused = "the sync stalls, and Flux keeps retrying"
    field_managers = frozenset({"kustomize-controller"})
    exempting_annotations = tuple(f"{GROUP}/{key}" for key in ("force", "prune", "reconcile", "ssa"))
    recreating_annotations = (f"{GROUP}/force",)
    deletes_on = Response.FORBIDDEN_AS_IMMUTABLE
    dry_runs_first = True
    applies_repeatedly = True
    ends_last_line = False

    def is_own_kind(self, kind: GroupKind) -> bool:
        return kind.group.endswith(".toolkit.fluxcd.io")

    def recognises(self, obj: JsonObject) -> bool:
        return bool(label_of(obj, f"{GROUP}/name"))

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        ignored = _has("reconcile", "disabled", old, new) or _has("ssa", "Ignore", old, new)
        asked = bool(_has("force", "enabled", old, new))
        return Strategy(
            applier=self,
            force=asked or settings.force,
            force_asked=asked,
            skips=ignored or (_has("ssa", "IfNotPresent", new) if old else None),
            keeps=_has("prune", "disabled", old) or ignored or settings.not_pruned,
        )

    def after_deleting(self, old: JsonObject) -> Result:
        return Result.LOST

    def sync_of(self, obj: JsonObject, objects: Mapping[ObjectId, JsonObject]) -> SyncSettings | None:
        namespace, name = (label_of(obj, f"{GROUP}/{key}") or "" for key in ("namespace", "name"))
        key = ObjectId(*KUSTOMIZATION, namespace, name)
        if key not in objects:
            return None
        force, prune = (value_at(objects[key], ("spec", setting)) for setting in ("force", "prune"))
        return SyncSettings(applier="flux", through=str(key), force=force is True, prune=prune is not False)

    def turns_pruning_on(self, obj: JsonObject) -> bool:
        return group_kind_of(obj) == KUSTOMIZATION and value_at(obj, ("spec", "prune")) is True

    def drops_unknown_fields(self, builtin: GroupKind) -> bool:
        # It reads most built-in kinds into their Go types before it applies them.
        return builtin.kind not in _SENT_AS_WRITTEN

    def usage_error(self, flags: ApplierFlags) -> str | None:
        if flags.server_side is False:
            return "--client-side does not go with --applier flux, which always applies server-side"
        return None


def sync_settings(kustomization: JsonObject) -> SyncSettings:
    force, prune = (value_at(kustomization, ("spec", setting)) is True for setting in ("force", "prune"))
    ignored = tuple(maps_at(kustomization, ("spec", "ignore")))
    return SyncSettings(applier="flux", through=str(id_of(kustomization)), force=force, prune=prune, ignored=ignored)


def cascades(obj: JsonObject) -> bool:
    """Whether deleting a Kustomization or a HelmRelease deletes its objects."""
    if value_at(obj, ("spec", "suspend")) is True:
        return False
    if group_kind_of(obj) != KUSTOMIZATION:
        return True
    policy = text_at(obj, ("spec", "deletionPolicy")) or "MirrorPrune"
    return value_at(obj, ("spec", "prune")) is True if policy == "MirrorPrune" else policy != "Orphan"


def _has(key: str, value: str, *sides: JsonObject) -> str | None:
    """A reason, if any side has this annotation. Flux takes a label as well, and ignores the value's case."""
    written = (read(side, f"{GROUP}/{key}") for side in sides for read in (annotation_of, label_of))
    found = any(text and text.lower() == value.lower() for text in written)
    return f"it has {GROUP}/{key}: {value}" if found else None
