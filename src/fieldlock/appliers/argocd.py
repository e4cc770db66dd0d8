"""An Argo CD sync."""

from collections.abc import Collection

from msgspec.structs import replace

from fieldlock.appliers import helm
from fieldlock.appliers.applier import Applier, ApplierFlags, Method, Settings, Strategy, listed_in
from fieldlock.model.objects import SyncSettings, annotation_of, group_kind_of, is_crd, label_of
from fieldlock.model.values import JsonObject, same, value_at

_HOOK = "argocd.argoproj.io/hook"
_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_HELM_HOOKS_RUN = frozenset({"pre-install", "pre-upgrade", "post-install", "post-upgrade"})


class ArgoCD(Applier):
    name = "argocd"
    title = "Argo CD"
    when_refused = "the sync stalls, and Argo CD marks it as failed"
    field_managers = frozenset({"argocd-controller"})
    exempting_annotations = (_HOOK, _SYNC_OPTIONS)
    recreating_annotations = (_HOOK,)
    applies_repeatedly = True

    def recognises(self, obj: JsonObject) -> bool:
        tracking_id = annotation_of(obj, "argocd.argoproj.io/tracking-id")
        return bool(tracking_id or label_of(obj, "argocd.argoproj.io/instance"))

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        options = listed_in(new, _SYNC_OPTIONS)
        force = "Force=true" in options or settings.force
        sends_put = "Replace=true" in options or settings.replace
        server_side = "ServerSideApply=true" in options or settings.server_side
        method = Method.SERVER_SIDE if server_side and "ServerSideApply=false" not in options else Method.CLIENT_SIDE
        method = Method.PUT if sends_put else method
        strategy = Strategy(
            applier=self,
            method=method,
            force=force if method is Method.CLIENT_SIDE else False,
            force_asked="Force=true" in options and method is Method.CLIENT_SIDE,
            keeps=_why_kept(old) or settings.not_pruned,
        )
        if listed_in(new, _HOOK) == {"Skip"}:
            return replace(strategy, skips=f"it has {_HOOK}: Skip")
        if _is_hook(new):
            if not (listed_in(new, _HOOK) or listed_in(new, helm.HOOK) & _HELM_HOOKS_RUN):
                return replace(strategy, skips="a sync does not run this sort of Helm hook")
            if helm.is_deleted_between_runs(new, _HOOK, helm.HOOK):
                return replace(strategy, recreates="it is a hook")
        if force and sends_put and not (is_crd(new) or new.get("kind") == "Namespace"):
            return replace(strategy, recreates="Force=true and Replace=true are set")
        if group_kind_of(new).group == "rbac.authorization.k8s.io" and not same(_role_of(old), _role_of(new)):
            return strategy if sends_put else replace(strategy, recreates="its roleRef changed")
        return strategy

    def usage_error(self, flags: ApplierFlags) -> str | None:
        return None


def sync_settings(through: str, sync_options: Collection[str], prunes: bool) -> SyncSettings:
    """From an Application's `syncPolicy`: its `syncOptions`, and whether its syncs prune."""
    return SyncSettings(
        applier="argocd",
        through=through,
        force="Force=true" in sync_options,
        replace="Replace=true" in sync_options,
        prune=prunes and "Prune=false" not in sync_options,
        server_side="ServerSideApply=true" in sync_options,
    )


def cascades(application: JsonObject) -> bool:
    """Whether deleting the Application deletes its objects."""
    return "resources-finalizer.argocd.argoproj.io" in str(value_at(application, ("metadata", "finalizers")))


def _why_kept(obj: JsonObject) -> str | None:
    if _is_hook(obj):
        return "hooks are not pruned"
    return f"it has {_SYNC_OPTIONS}: Prune=false" if "Prune=false" in listed_in(obj, _SYNC_OPTIONS) else None


def _is_hook(obj: JsonObject) -> bool:
    return bool(listed_in(obj, _HOOK) - {"Skip"} or listed_in(obj, helm.HOOK) - {"crd-install"})


def _role_of(binding: JsonObject) -> object:
    role = binding.get("roleRef")
    return [role.get("kind"), role.get("name")] if isinstance(role, dict) else None
