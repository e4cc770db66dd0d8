"""Flux's kustomize-controller. What a HelmRelease holds is applied by Helm."""

from collections.abc import Mapping

from fieldlock.appliers.applier import Applier, ApplierFlags, Response, Result, Settings, Strategy, pointer_path
from fieldlock.model.objects import (
    CRD,
    NAMESPACE,
    UNKNOWN_USER,
    GroupKind,
    ObjectId,
    SyncSettings,
    annotation_of,
    group_kind_of,
    id_of,
    is_stored,
    label_of,
    text_at,
    version_of,
)
from fieldlock.model.paths import FieldPath
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import JsonObject, maps_at, texts_in, value_at

GROUP = "kustomize.toolkit.fluxcd.io"
KUSTOMIZATION = GroupKind(GROUP, "Kustomization")
TRIGGERS = ("is immutable", "immutable field")
"""The words in a refusal that make Flux delete the object, with any white space for the space."""
TRIGGER_PATTERN = "|".join(trigger.replace(" ", r"\s") for trigger in TRIGGERS)

# Flux exempts the first two, and client-go has no types for the others.
_SENT_AS_WRITTEN = frozenset({"Role", "ClusterRole", "CustomResourceDefinition", "APIService"})
_MIRROR_PRUNE = "MirrorPrune"
_FIRST_STAGE = (CRD, NAMESPACE, GroupKind("rbac.authorization.k8s.io", "ClusterRole"))


class Flux(Applier):
    name = "flux"
    title = "Flux"
    when_refused = "the sync stalls, and Flux keeps retrying"
    field_managers = frozenset({"kustomize-controller"})
    service_accounts: tuple[str, ...] = ("kustomize-controller",)
    keeping_annotation = (f"{GROUP}/prune", "disabled")
    exempting_annotations = tuple(f"{GROUP}/{key}" for key in ("force", "prune", "reconcile", "ssa"))
    recreating_annotations = (f"{GROUP}/force",)
    deletes_on = Response.FORBIDDEN_AS_IMMUTABLE
    dry_runs_first = True
    applies_repeatedly = True
    prunes_after_applying = True
    ends_last_line = False
    needs_namespaces = True
    pruning_opt_out = f"set prune: false on {{sync}}, or annotate {{object}} with {GROUP}/prune: disabled"
    cascade_opt_out = "set prune: false on {sync}"

    def is_own_kind(self, kind: GroupKind) -> bool:
        return kind.group.endswith(".toolkit.fluxcd.io")

    def recognises(self, obj: JsonObject) -> bool:
        return bool(label_of(obj, f"{GROUP}/name"))

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        asked = bool(_has("force", "enabled", old, new))
        return Strategy(
            applier=self,
            force=asked or settings.force,
            force_asked=asked,
            skips=_why_left_alone_in_cluster(old) or (why_not_updated(new) if old else _why_left_alone(new)),
            keeps=self.why_not_pruned(old, settings.sync, settings.versions),
        )

    def why_not_pruned(self, obj: JsonObject, sync: SyncSettings | None, versions: ToolVersions) -> str | None:
        return _why_spared(obj) or super().why_not_pruned(obj, sync, versions)

    def why_not_cascaded(self, obj: JsonObject, sync: SyncSettings, versions: ToolVersions) -> str | None:
        return _why_spared(obj)

    def opt_out(self, obj: JsonObject, sync: SyncSettings, deleted_with: JsonObject | None = None) -> str | None:
        if deleted_with and _deletion_policy(deleted_with) != _MIRROR_PRUNE:
            return "set deletionPolicy: Orphan on {sync}"
        return super().opt_out(obj, sync, deleted_with)

    def stage_of(self, obj: JsonObject) -> int:
        kind = group_kind_of(obj)
        return 0 if kind in _FIRST_STAGE else 1 if kind.kind.endswith("Class") else 2

    def ignored_paths(self, obj: JsonObject, sync: SyncSettings) -> list[FieldPath]:
        rules = (rule for rule in sync.ignored if _selects(value_at(rule, ("target",), {}), obj))
        return [pointer_path(text) for rule in rules for _, text in texts_in(rule.get("paths"))]

    def after_deleting(self, old: JsonObject) -> Result:
        return Result.LOST

    def sync_of(self, obj: JsonObject, objects: Mapping[ObjectId, JsonObject]) -> SyncSettings | None:
        namespace, name = (label_of(obj, f"{GROUP}/{key}") or "" for key in ("namespace", "name"))
        key = ObjectId(*KUSTOMIZATION, namespace, name)
        return self.settings_in(objects.get(key, {}))

    def settings_in(self, generator: JsonObject) -> SyncSettings | None:
        return sync_settings(generator) if group_kind_of(generator) == KUSTOMIZATION else None

    def drops_unknown_fields(self, builtin: GroupKind) -> bool:
        # It reads most built-in kinds into their Go types before it applies them.
        return builtin.kind not in _SENT_AS_WRITTEN

    def usage_error(self, flags: ApplierFlags) -> str | None:
        if flags.server_side is False:
            return "--client-side does not go with --applier flux, which always applies server-side"
        return None


def sync_settings(kustomization: JsonObject) -> SyncSettings:
    own = id_of(kustomization)

    def named_by(reference: JsonObject, group: str, kind: str) -> ObjectId:
        return ObjectId(group, kind, text_at(reference, ("namespace",)) or own.namespace, text_at(reference, ("name",)))

    source = value_at(kustomization, ("spec", "sourceRef"), {})
    # An expression can take the place of the check that the dependency has applied the same commit.
    dependencies = (each for each in maps_at(kustomization, ("spec", "dependsOn")) if "readyExpr" not in each)
    return SyncSettings(
        applier="flux",
        through=str(own),
        user=impersonated_by(kustomization),
        force=_may_be_on(kustomization, "force"),
        prune=_may_be_on(kustomization, "prune"),
        ignored=tuple(maps_at(kustomization, ("spec", "ignore"))),
        suspended=value_at(kustomization, ("spec", "suspend")) is True,
        source=named_by(source, "source.toolkit.fluxcd.io", text_at(source, ("kind",))),
        waits_for=tuple(named_by(each, *KUSTOMIZATION) for each in dependencies),
    )


def impersonated_by(sync: JsonObject) -> str | None:
    """The user that a Kustomization, a HelmRelease or a ResourceSet applies as, if not its controller's own."""
    if value_at(sync, ("spec", "kubeConfig"), None) and not text_at(sync, ("spec", "serviceAccountName")):
        return UNKNOWN_USER
    if name := text_at(sync, ("spec", "serviceAccountName")):
        return f"system:serviceaccount:{id_of(sync).namespace}:{name}"
    return None


def cascades(obj: JsonObject) -> bool:
    """Whether deleting a Kustomization or a HelmRelease deletes its objects."""
    if value_at(obj, ("spec", "suspend")) is True:
        return False
    if group_kind_of(obj) != KUSTOMIZATION:
        return True
    policy = _deletion_policy(obj)
    return _may_be_on(obj, "prune") if policy == _MIRROR_PRUNE else policy != "Orphan"


def _deletion_policy(kustomization: JsonObject) -> str:
    return text_at(kustomization, ("spec", "deletionPolicy")) or _MIRROR_PRUNE


def why_not_updated(manifest: JsonObject) -> str | None:
    """Why the object in the cluster need not be like its manifest."""
    return _why_left_alone(manifest) or _has("ssa", "IfNotPresent", manifest)


def _may_be_on(kustomization: JsonObject, setting: str) -> bool:
    """A variable whose value is not known counts as the choice that deletes."""
    value = value_at(kustomization, ("spec", setting))
    return value is True or (isinstance(value, str) and "${" in value)


def _why_spared(obj: JsonObject) -> str | None:
    return _has("prune", "disabled", obj) or _why_left_alone_in_cluster(obj)


def _why_left_alone(obj: JsonObject) -> str | None:
    return _has("reconcile", "disabled", obj) or _has("ssa", "Ignore", obj)


def _why_left_alone_in_cluster(old: JsonObject) -> str | None:
    """Flux does not send a manifest that asks to be left alone, so the cluster's object does not get that from it."""
    return _why_left_alone(old) if is_stored(old) else None


def _selects(target: JsonObject, obj: JsonObject) -> bool:
    """A selector that is more than a list of `key=value` is taken not to match, so the change is still planned."""
    import re2

    facts = {**id_of(obj)._asdict(), "version": version_of(obj)}
    patterns = ((text_at(target, (key,)), text) for key, text in facts.items())
    terms = (
        (read, *term.partition("=")[::2])
        for read, key in ((label_of, "labelSelector"), (annotation_of, "annotationSelector"))
        for term in filter(None, text_at(target, (key,)).replace(" ", "").split(","))
    )
    try:
        is_named = all(not pattern or re2.fullmatch(pattern, text) for pattern, text in patterns)
    except re2.error:
        return False
    return is_named and all(read(obj, key) == value for read, key, value in terms)


def _has(key: str, value: str, *sides: JsonObject) -> str | None:
    """A reason, if any side has this annotation. Flux takes a label as well, and ignores the value's case."""
    written = (read(side, f"{GROUP}/{key}") for side in sides for read in (annotation_of, label_of))
    found = any(text and text.lower() == value.lower() for text in written)
    return f"it has {GROUP}/{key}: {value}" if found else None
