"""The Flux Operator. It applies a ResourceSet's objects with Flux's own code, and reads annotations of its own."""

from collections.abc import Mapping

from fieldlock.appliers.applier import ApplierFlags, Settings, Strategy
from fieldlock.appliers.flux import Flux, impersonated_by
from fieldlock.model.objects import GroupKind, ObjectId, SyncSettings, annotation_of, group_kind_of, id_of, label_of
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import JsonObject

GROUP = "fluxcd.controlplane.io"
RESOURCE_SET = GroupKind(GROUP, "ResourceSet")
FLUX_INSTANCE = GroupKind(GROUP, "FluxInstance")
_FORCE = "fluxcd.controlplane.io/force"
_PRUNE = "fluxcd.controlplane.io/prune"
_RECONCILE = "fluxcd.controlplane.io/reconcile"


class FluxOperator(Flux):
    name = "flux-operator"  # type: ignore[assignment]
    title = "the Flux Operator"
    when_refused = "the ResourceSet stalls, and the Flux Operator keeps retrying"
    field_managers = frozenset({"flux-operator"})
    service_accounts = ("flux-operator",)
    keeping_annotation = (_PRUNE, "disabled")
    exempting_annotations = (_FORCE, _PRUNE)
    recreating_annotations = (_FORCE,)
    ends_last_line = True
    pruning_opt_out = cascade_opt_out = f"annotate {{object}} with {_PRUNE}: disabled"

    def is_own_kind(self, kind: GroupKind) -> bool:
        return False

    def recognises(self, obj: JsonObject) -> bool:
        return bool(label_of(obj, f"resourceset.{GROUP}/name"))

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        # On a ResourceSet, the annotation is meant for the objects that it makes.
        asked = group_kind_of(new).group != GROUP and any(_has(side, _FORCE, "enabled") for side in (old, new))
        keeps = self.why_not_pruned(old, settings.sync, settings.versions)
        return Strategy(applier=self, force=asked or settings.force, force_asked=asked, keeps=keeps)

    def why_not_pruned(self, obj: JsonObject, sync: SyncSettings | None, versions: ToolVersions) -> str | None:
        return f"it has {_PRUNE}: disabled" if _has(obj, _PRUNE, "disabled") else None

    def why_not_cascaded(self, obj: JsonObject, sync: SyncSettings, versions: ToolVersions) -> str | None:
        return self.why_not_pruned(obj, sync, versions)

    def sync_of(self, obj: JsonObject, objects: Mapping[ObjectId, JsonObject]) -> SyncSettings | None:
        namespace, name = (label_of(obj, f"resourceset.{GROUP}/{key}") or "" for key in ("namespace", "name"))
        return self.settings_in(objects.get(ObjectId(*RESOURCE_SET, namespace, name), {}))

    def settings_in(self, generator: JsonObject) -> SyncSettings | None:
        return sync_settings(generator) if group_kind_of(generator) == RESOURCE_SET else None

    def usage_error(self, flags: ApplierFlags) -> str | None:
        error = super().usage_error(flags)
        return error and error.replace("--applier flux", f"--applier {self.name}")


def sync_settings(owner: JsonObject) -> SyncSettings:
    is_forced = (annotation_of(owner, _FORCE) or "").lower() == "enabled"
    return SyncSettings(
        applier="flux-operator", through=str(id_of(owner)), user=impersonated_by(owner), force=is_forced
    )


def is_paused(resource_set: JsonObject) -> bool:
    """If so, its objects stay when it is deleted."""
    return (annotation_of(resource_set, _RECONCILE) or "").lower() == "disabled"


def is_left_out(obj: JsonObject) -> bool:
    """Whether a template turns its object off. One that was applied before is then pruned."""
    return annotation_of(obj, _RECONCILE) == "disabled"


def _has(obj: JsonObject, key: str, value: str) -> bool:
    return any((read(obj, key) or "").lower() == value for read in (annotation_of, label_of))
