"""An Argo CD sync."""

from collections.abc import Iterable

from msgspec.structs import replace

from fieldlock.appliers import helm
from fieldlock.appliers.applier import Applier, ApplierFlags, Method, Settings, Strategy, listed_in
from fieldlock.model.findings import Finding
from fieldlock.model.objects import (
    UNKNOWN_USER,
    GroupKind,
    SyncSettings,
    annotation_of,
    group_kind_of,
    id_of,
    is_crd,
    label_of,
    text_at,
)
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import JsonObject, same, texts_in, value_at, with_value

APPLICATION = GroupKind("argoproj.io", "Application")
APPLICATION_SET = GroupKind("argoproj.io", "ApplicationSet")
IN_CLUSTER = ("in-cluster", "https://kubernetes.default.svc")
"""The name and the server of the cluster that Argo CD runs in."""
_HOOK = "argocd.argoproj.io/hook"
_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
FINALIZER = "resources-finalizer.argocd.argoproj.io"
_SYNC_HOOKS = frozenset({"PreSync", "Sync", "PostSync", "SyncFail"})
_NOT_RUN = "a sync does not run this sort of hook"
_FORCE, _REPLACE = "Force=true", "Replace=true"
_FORCED_SERVER_SIDE = Finding(
    path=("metadata", "annotations", _SYNC_OPTIONS),
    rule="argocd/sync-options",
    message=f"{_FORCE} does not go with server-side apply, so every sync of this object fails",
    hint="add ServerSideApply=false to the annotation, or take the option off the object in the cluster too",
)


class ArgoCD(Applier):
    name = "argocd"
    title = "Argo CD"
    when_refused = "the sync stalls, and Argo CD marks it as failed"
    field_managers = frozenset({"argocd-controller"})
    # Its operator puts the instance's name in front, and `argocd cluster add` makes the second in another cluster.
    service_accounts = ("*argocd-application-controller", "argocd-manager")
    keeping_annotation = (_SYNC_OPTIONS, "Prune=false,Delete=false")
    exempting_annotations = (_HOOK, _SYNC_OPTIONS)
    recreating_annotations = (_HOOK,)
    applies_repeatedly = True
    pruning_opt_out = f"annotate {{object}} with {_SYNC_OPTIONS}: Prune=false"
    cascade_opt_out = (
        f"take the finalizer {FINALIZER} off {{sync}}, or annotate {{object}} with {_SYNC_OPTIONS}: Delete=false"
    )

    def recognises(self, obj: JsonObject) -> bool:
        tracking_id = annotation_of(obj, "argocd.argoproj.io/tracking-id")
        return bool(tracking_id or label_of(obj, "argocd.argoproj.io/instance"))

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        if settings.sync and settings.sync.is_application_set:
            keeps = self.why_not_pruned(old, settings.sync, settings.versions)
            return Strategy(applier=self, method=Method.CLIENT_SIDE, force=False, keeps=keeps)
        strategy, options = self._by_options(old, new, settings), _options_in_force(old, new, settings.versions)
        if _is_skipped(new):
            return replace(strategy, skips=f"it has {_HOOK}: Skip", fault=None)
        if _is_hook(new):
            if not (listed_in(new, _HOOK) & _SYNC_HOOKS or listed_in(new, helm.HOOK) & helm.SYNC_HOOKS):
                # It is no longer among the objects to sync, and what the cluster has is no hook.
                prunes = _NOT_RUN if old and not strategy.keeps else None
                return replace(strategy, skips=_NOT_RUN, prunes=prunes, fault=None)
            if helm.is_deleted_between_runs(new, _HOOK, helm.HOOK):
                return replace(strategy, recreates="it is a hook")
        if strategy.method is Method.PUT:
            is_recreated = (settings.force or _FORCE in options) and not (is_crd(new) or new.get("kind") == "Namespace")
            return replace(strategy, recreates=f"{_FORCE} and {_REPLACE} are set") if is_recreated else strategy
        if group_kind_of(new).group == "rbac.authorization.k8s.io" and not same(_role_of(old), _role_of(new)):
            if strategy.method is Method.CLIENT_SIDE or settings.versions.is_before("argocd", "3.5"):
                return replace(strategy, recreates="its roleRef changed")
            if old:
                return _noting(strategy, "3.5", "re-creates a binding under server-side apply too")
        return strategy

    def _by_options(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        sync, written, options = (
            settings.sync,
            listed_in(new, _SYNC_OPTIONS),
            _options_in_force(old, new, settings.versions),
        )
        is_server_side = "ServerSideApply=true" in written or settings.server_side
        method = Method.SERVER_SIDE if is_server_side and "ServerSideApply=false" not in written else Method.CLIENT_SIDE
        method = Method.PUT if _REPLACE in options or (sync and sync.replace) else method
        force = _FORCE in options or settings.force
        strategy = Strategy(
            applier=self,
            method=method,
            force=force if method is Method.CLIENT_SIDE else False,
            force_asked=_FORCE in options and method is Method.CLIENT_SIDE,
            keeps=self.why_not_pruned(old, sync, settings.versions),
            fault=_FORCED_SERVER_SIDE if new and _FORCE in options and method is Method.SERVER_SIDE else None,
            remedy=None if force else _remedy(method, sync),
        )
        if new and options - written:
            return _noting(strategy, "3.3", f"does not read {_FORCE} or {_REPLACE} from the object in the cluster")
        overrides = sync and _value_of("Prune", sync.options) == "false" and not (new or strategy.keeps)
        return _noting(strategy, "3.4", "does not read Prune=false from an Application") if overrides else strategy

    def why_not_pruned(self, obj: JsonObject, sync: SyncSettings | None, versions: ToolVersions) -> str | None:
        if sync and sync.is_application_set:
            return None if sync.prune else f"the policy of {sync.through} does not let it delete Applications"
        # Skip does not count. An object with it is not synced, so what the cluster has lacks the annotation.
        if _is_hook(obj):
            return "hooks are not pruned"
        return _why_turned_off("Prune", obj, sync, versions) or super().why_not_pruned(obj, sync, versions)

    def why_not_cascaded(self, obj: JsonObject, sync: SyncSettings, versions: ToolVersions) -> str | None:
        if sync.is_application_set:
            return None
        if is_crd(obj):
            return "CRDs are not deleted with an Application"
        if "keep" in listed_in(obj, helm.RESOURCE_POLICY):
            return f"it has {helm.RESOURCE_POLICY}: keep"
        return _why_turned_off("Delete", obj, sync, versions)

    def opt_out(self, obj: JsonObject, sync: SyncSettings, deleted_with: JsonObject | None = None) -> str | None:
        if not sync.is_application_set:
            return super().opt_out(obj, sync, deleted_with)
        # A set's controller reads no sync options. This saves the Application's objects, if they are in danger at all.
        advice = "set preserveResourcesOnDeletion: true on {sync}, with no finalizer in its template"
        return advice if cascades(obj) else None

    def settings_in(self, generator: JsonObject) -> SyncSettings | None:
        if group_kind_of(generator) == APPLICATION_SET:
            return set_sync_settings(generator, str(value_at(generator, ("spec", "syncPolicy", "applicationsSync"))))
        return sync_settings(generator) if group_kind_of(generator) == APPLICATION else None

    def usage_error(self, flags: ApplierFlags) -> str | None:
        return None


def sync_settings(application: JsonObject) -> SyncSettings:
    """Nothing reads a force option here: it counts only on an object, or for a sync that is started with it."""
    policy = value_at(application, ("spec", "syncPolicy"), {})
    options = tuple(text for _, text in texts_in(value_at(policy, ("syncOptions",))))
    automated = value_at(policy, ("automated",), None)
    # Whoever syncs by hand may prune.
    is_manual = automated is None or value_at(automated, ("enabled",)) is False
    return SyncSettings(
        applier="argocd",
        through=str(id_of(application)),
        # In another cluster it is whoever the cluster's Secret signs in as, such as an IAM role.
        user=None if destination_of(application).rstrip("/") in ("", *IN_CLUSTER) else UNKNOWN_USER,
        replace=_REPLACE in options,
        prune=is_manual or value_at(automated, ("prune",)) is True,
        server_side="ServerSideApply=true" in options,
        options=options,
        may_prune_all=is_manual or value_at(automated, ("allowEmpty",)) is True,
        diffs_server_side="ServerSideDiff=true" in listed_in(application, "argocd.argoproj.io/compare-options"),
    )


def destination_of(application: JsonObject) -> str:
    """The name or the server of the cluster that it deploys to."""
    destination = value_at(application, ("spec", "destination"))
    return text_at(destination, ("name",)) or text_at(destination, ("server",))


def cascades(application: JsonObject) -> bool:
    """Whether deleting the Application deletes its objects."""
    finalizers = texts_in(value_at(application, ("metadata", "finalizers")))
    return any(text in (FINALIZER, f"{FINALIZER}/foreground", f"{FINALIZER}/background") for _, text in finalizers)


def set_deletes(policy: str) -> bool:
    """Whether an ApplicationSet with this value of `applicationsSync` deletes what it no longer generates."""
    return policy not in ("create-only", "create-update")


def set_sync_settings(application_set: JsonObject, policy: str) -> SyncSettings:
    deletes = set_deletes(policy)
    return SyncSettings(applier="argocd", through=str(id_of(application_set)), prune=deletes, is_application_set=True)


def set_cascades(application_set: JsonObject, policy: str) -> bool:
    """The set owns its Applications. Only a finalizer gives its controller the time to let go of them."""
    finalizers = value_at(application_set, ("metadata", "finalizers"), None)
    return set_deletes(policy) or not finalizers


def without_finalizer(application: JsonObject) -> JsonObject:
    """As a set's controller leaves an Application before it deletes it, if its cluster is no longer registered."""
    others = [text for _, text in texts_in(value_at(application, ("metadata", "finalizers"))) if text != FINALIZER]
    return dict(with_value(application, ("metadata", "finalizers"), others))


def _options_in_force(old: JsonObject, new: JsonObject, versions: ToolVersions) -> set[str]:
    live = set() if versions.is_before("argocd", "3.3") else listed_in(old, _SYNC_OPTIONS)
    return (live | listed_in(new, _SYNC_OPTIONS)) & {_FORCE, _REPLACE}


def _noting(strategy: Strategy, release: str, difference: str) -> Strategy:
    note = f"This follows Argo CD {release} and later. An older one (toolVersions in the config file) {difference}."
    return replace(strategy, notes=(*strategy.notes, note))


def _remedy(method: Method, sync: SyncSettings | None) -> str:
    options = f"{_FORCE},{_REPLACE}" if method is Method.SERVER_SIDE else _FORCE
    unread = f" Nothing reads {_FORCE} in an Application's syncOptions." if sync and _FORCE in sync.options else ""
    return f"To have it deleted and created again, annotate it with {_SYNC_OPTIONS}: {options}.{unread}"


def _why_turned_off(option: str, obj: JsonObject, sync: SyncSettings | None, versions: ToolVersions) -> str | None:
    """The object's own value wins over the Application's."""
    if own := _value_of(option, (annotation_of(obj, _SYNC_OPTIONS) or "").split(",")):
        return f"it has {_SYNC_OPTIONS}: {option}=false" if own == "false" else None
    if sync and _value_of(option, sync.options) == "false" and not versions.is_before("argocd", "3.4"):
        return f"{sync.through} has the sync option {option}=false, which counts from Argo CD 3.4"
    return None


def _value_of(option: str, options: Iterable[str]) -> str | None:
    pairs = (each.strip().partition("=") for each in options)
    return next((value for name, _, value in pairs if name == option), None)


def _is_skipped(obj: JsonObject) -> bool:
    return listed_in(obj, _HOOK) == {"Skip"}


def _is_hook(obj: JsonObject) -> bool:
    return not _is_skipped(obj) and bool(listed_in(obj, _HOOK) or listed_in(obj, helm.HOOK) - {"crd-install"})


def _role_of(binding: JsonObject) -> object:
    role = binding.get("roleRef")
    return [role.get("kind"), role.get("name")] if isinstance(role, dict) else None
