"""`helm upgrade`, run by hand or by Flux's helm-controller."""

from fieldlock.appliers.applier import Applier, Method, Settings, Strategy, listed_in
from fieldlock.model.objects import ReleaseSettings, SyncSettings, annotation_of, id_of, is_crd, label_of
from fieldlock.model.values import Json, JsonObject, value_at

HOOK = "helm.sh/hook"
_RESOURCE_POLICY = "helm.sh/resource-policy"
_INSTALL_HOOKS = frozenset({"pre-install", "post-install"})
# In Helm's spelling and in Argo CD's.
_DELETED_BETWEEN_RUNS = frozenset({"before-hook-creation", "hook-succeeded", "BeforeHookCreation", "HookSucceeded"})
_VERSION_CAVEAT = "This is for Helm 3, or a release that it installed. Helm 4's server-side apply"


class Helm(Applier):
    name = "helm"
    title = "Helm"
    when_refused = "the Helm upgrade fails"
    field_managers = frozenset({"helm", "helm-controller"})
    # The resource policy is left out. It stays on CRDs and claims that were copied out of a chart, and trusting it
    # there would let another tool delete them.
    exempting_annotations = recreating_annotations = (HOOK,)
    writes_last_applied = False
    prunes_all_or_none = False  # A release never prunes its chart's crds/ folder.

    def recognises(self, obj: JsonObject) -> bool:
        return bool(label_of(obj, "helm.toolkit.fluxcd.io/name") or annotation_of(obj, "meta.helm.sh/release-name"))

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        hooks = listed_in(new, HOOK)
        if listed_in(old, HOOK):
            keeps: str | None = "hooks are not part of a release"
        else:
            keeps = f"it has {_RESOURCE_POLICY}: keep" if is_kept(old) else settings.not_pruned
        method = Method.SERVER_SIDE if settings.server_side else Method.PUT if settings.force else Method.CLIENT_SIDE
        return Strategy(
            applier=self,
            method=method,
            method_caveat=_VERSION_CAVEAT if settings.server_side is None and not settings.force else None,
            force=False,
            skips="this hook runs on install only" if old and hooks and hooks <= _INSTALL_HOOKS else None,
            recreates="it is a hook" if hooks and is_deleted_between_runs(new, HOOK) and not is_crd(new) else None,
            keeps=keeps,
        )


def sync_settings(helm_release: JsonObject, name: str, namespace: str) -> SyncSettings:
    """From a HelmRelease. `name` and `namespace` are those of the release that it installs."""

    def setting(path: str) -> Json:
        return value_at(helm_release, ("spec", *path.split(".")), None)

    retries, last = setting("upgrade.remediation.retries"), setting("upgrade.remediation.remediateLastFailure")
    remediates = setting("upgrade.strategy.name") != "RetryOnFailure" and (bool(retries) or last is True)
    installs_server_side = setting("install.serverSideApply")
    return SyncSettings(
        applier="helm",
        through=str(id_of(helm_release)),
        force=setting("upgrade.force") is True,
        server_side={"enabled": True, "disabled": False}.get(str(setting("upgrade.serverSideApply"))),
        release=ReleaseSettings(
            name=name,
            namespace=namespace,
            installs_server_side=installs_server_side if isinstance(installs_server_side, bool) else None,
            adopts_on_install=setting("install.disableTakeOwnership") is not True,
            adopts_on_upgrade=setting("upgrade.disableTakeOwnership") is not True,
            uninstalls_on_failure=remediates and setting("upgrade.remediation.strategy") == "uninstall",
        ),
    )


def is_hook(obj: JsonObject) -> bool:
    return annotation_of(obj, HOOK) is not None


def is_kept(obj: JsonObject) -> bool:
    """Whether the object stays when it leaves its release, or the release is uninstalled."""
    return annotation_of(obj, _RESOURCE_POLICY) == "keep"


def is_deleted_between_runs(hook: JsonObject, *annotations: str) -> bool:
    """Whether the last run's object is gone before the next is created, as it is by default."""
    policies = set().union(*(listed_in(hook, f"{annotation}-delete-policy") for annotation in annotations))
    return not policies or not _DELETED_BETWEEN_RUNS.isdisjoint(policies)
