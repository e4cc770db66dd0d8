"""`helm upgrade`, run by hand or by Flux's helm-controller."""

from msgspec.structs import replace

from fieldlock.appliers.applier import Alternative, Applier, Method, Settings, Strategy, listed_in
from fieldlock.appliers.flux import impersonated_by
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import ReleaseSettings, SyncSettings, annotation_of, id_of, is_crd, is_stored, label_of
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import Json, JsonObject, value_at

HOOK = "helm.sh/hook"
RESOURCE_POLICY = "helm.sh/resource-policy"
OWNERSHIP = "helm/ownership"
_RELEASE_NAME, _RELEASE_NAMESPACE = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"
_MANAGED_BY = "app.kubernetes.io/managed-by"
_INSTALL_HOOKS = frozenset({"pre-install", "post-install"})
SYNC_HOOKS = _INSTALL_HOOKS | {"pre-upgrade", "post-upgrade"}
_OTHER_HOOKS = frozenset({"pre-delete", "post-delete", "pre-rollback", "post-rollback"})
# In Helm's spelling and in Argo CD's.
_DELETED_BETWEEN_RUNS = frozenset({"before-hook-creation", "hook-succeeded", "BeforeHookCreation", "HookSucceeded"})
_NOT_IN_RELEASE = "hooks are not part of a release"
_CRDS_NOT_IN_RELEASE = "a chart's crds folder is not part of a release"


class Helm(Applier):
    name = "helm"
    title = "Helm"
    when_refused = "the Helm upgrade fails"
    field_managers = frozenset({"helm", "helm-controller"})
    service_accounts = ("helm-controller",)
    keeping_annotation = (RESOURCE_POLICY, "keep")
    # None of its annotations exempts an object by itself. They stay on what `helm template` wrote or someone copied
    # out of a chart, and the tool that applies such a file ignores them.
    recreating_annotations = (HOOK,)
    writes_last_applied = False
    pruning_opt_out = f"annotate {{object}} with {RESOURCE_POLICY}: keep"
    cascade_opt_out = f"set suspend: true on {{sync}}, or {pruning_opt_out}"

    def recognises(self, obj: JsonObject) -> bool:
        return bool(label_of(obj, "helm.toolkit.fluxcd.io/name") or annotation_of(obj, _RELEASE_NAME))

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        sync, earlier, hooks = settings.sync, settings.earlier, listed_in(new, HOOK)
        method, alternative = _method(settings)
        keeps = self.why_not_pruned(old, earlier or sync, settings.versions)
        strategy = Strategy(applier=self, method=method, alternative=alternative, force=False, keeps=keeps)
        crds = sync.crds if sync else None
        # A stored object without Helm's marks was in no release, and so cannot leave one.
        was_released = old and not keeps and (not is_stored(old) or annotation_of(old, _RELEASE_NAME))
        # A hook that runs after the upgrade is created once the object has been pruned.
        if was_released and (crds or (hooks and "post-upgrade" not in hooks)):
            return replace(strategy, prunes=_NOT_IN_RELEASE if hooks else _CRDS_NOT_IN_RELEASE)
        if crds == "CreateReplace" and method is not Method.SERVER_SIDE:
            return replace(strategy, method=Method.PUT)
        if old and (crds == "Skip" or (crds == "Create" and method is not Method.SERVER_SIDE)):
            return replace(strategy, skips="it is in the chart's crds folder")
        if hooks and hooks <= (_OTHER_HOOKS | _INSTALL_HOOKS if old else _OTHER_HOOKS):
            return replace(strategy, skips="an upgrade does not run this hook")
        if hooks:
            is_recreated = is_deleted_between_runs(new, HOOK) and not is_crd(new)
            return replace(strategy, recreates="it is a hook" if is_recreated else None)
        return replace(strategy, fault=_ownership_fault(old, settings) if old and new and not crds else None)

    def own_account(self, sync: SyncSettings | None) -> str | None:
        return super().own_account(sync) if sync and sync.through.startswith("HelmRelease") else None

    def why_not_pruned(self, obj: JsonObject, sync: SyncSettings | None, versions: ToolVersions) -> str | None:
        if is_hook(obj):
            return _NOT_IN_RELEASE
        if is_kept(obj):
            return f"it has {RESOURCE_POLICY}: keep"
        return _CRDS_NOT_IN_RELEASE if sync and not sync.prune else None

    def why_not_cascaded(self, obj: JsonObject, sync: SyncSettings, versions: ToolVersions) -> str | None:
        # Unlike an upgrade, an uninstall spares an object whatever the annotation says.
        has_policy = annotation_of(obj, RESOURCE_POLICY) is not None
        return self.why_not_pruned(obj, sync, versions) or (f"it has {RESOURCE_POLICY}" if has_policy else None)

    def objection_to_taking_over(self, sync: SyncSettings | None) -> Finding | None:
        if _adopts(sync, None):
            return None
        message = "Helm refuses an object that exists outside its release, for invalid ownership metadata"
        return Finding(path=("metadata",), rule=OWNERSHIP, message=message, hint=_how_to_adopt(sync))


def _method(settings: Settings) -> tuple[Method, Alternative | None]:
    """An upgrade keeps to the method of the release, which is server-side if a current tool installed it."""
    sync, versions = settings.sync, settings.versions
    otherwise = Method.PUT if settings.force else Method.CLIENT_SIDE
    is_controller = sync is not None and sync.release is not None and not sync.presumed
    if is_controller and versions.is_before("flux", "2.8"):
        return otherwise, None
    past = settings.earlier if settings.earlier and settings.earlier.release else sync
    installed = (past.server_side, past.release.installs_server_side) if past and past.release else ()
    stated = next((choice for choice in (settings.server_side, *installed) if choice is not None), None)
    if stated is not None:
        return Method.SERVER_SIDE if stated else otherwise, None
    if not is_controller and (settings.force or versions.is_before("helm", "4")):
        return otherwise, None
    current, older = ("Flux 2.8 or later", "an older Flux") if is_controller else ("Helm 4", "Helm 3")
    how = "PUT of upgrade.force" if settings.force else "client-side apply"
    lead = f"This is for a release that {current} installed. For one from {older}, the {how}"
    return Method.SERVER_SIDE, Alternative(otherwise, lead, is_likely=True)


def _ownership_fault(old: JsonObject, settings: Settings) -> Finding | None:
    """Helm takes in an object that exists only if it has the marks of the release."""
    sync, earlier = settings.sync, settings.earlier
    if (_adopts(sync, earlier) and not settings.versions.is_before("flux", "2.4")) or _has_marks(
        old, sync.release if sync else None
    ):
        return None
    if is_stored(old):
        cause = "it lacks the label and annotations of this release"
    elif earlier and earlier.crds:
        cause = "it was installed from the chart's crds folder"
    elif is_hook(old):
        is_left = is_crd(old) or "hook-succeeded" not in listed_in(old, f"{HOOK}-delete-policy")
        if not (is_left and listed_in(old, HOOK) & SYNC_HOOKS):
            return None
        cause = "it was installed as a hook"
    elif sync and earlier and not (sync.presumed or earlier.presumed) and not _is_one_release(sync, earlier):
        cause = f"it was applied by {earlier.through}"
    else:
        return None
    message = f"Helm refuses it for invalid ownership metadata, as {cause}"
    fault = Finding(path=("metadata",), rule=OWNERSHIP, message=message, hint=_how_to_adopt(sync))
    # What `helm template --include-crds` prints does not show which CRDs an upgrade leaves alone.
    if sync is None and is_crd(old):
        return replace(fault, severity=Severity.WARNING, refused_if="if it is not in the chart's crds folder")
    return fault


def _adopts(sync: SyncSettings | None, earlier: SyncSettings | None) -> bool:
    if sync is None or sync.release is None:
        return False
    is_install = earlier is not None and not _is_one_release(sync, earlier)
    return sync.release.adopts_on_install if is_install else sync.release.adopts_on_upgrade


def _is_one_release(sync: SyncSettings, other: SyncSettings) -> bool:
    one, two = (each.release and (each.release.name, each.release.namespace) for each in (sync, other))
    return one == two if one and two else sync.through == other.through


def _has_marks(obj: JsonObject, release: ReleaseSettings | None) -> bool:
    """Where the release's name or namespace is not known, any will do."""
    wanted = {_RELEASE_NAME: release and release.name, _RELEASE_NAMESPACE: release and release.namespace}
    found = ((annotation_of(obj, key), text) for key, text in wanted.items())
    return label_of(obj, _MANAGED_BY) == "Helm" and all(mark and mark == (text or mark) for mark, text in found)


def _how_to_adopt(sync: SyncSettings | None) -> str:
    option = "take disableTakeOwnership off" if sync and not sync.presumed else "upgrade with --take-ownership"
    return (
        f"first give the object in the cluster the label {_MANAGED_BY}: Helm and the annotations {_RELEASE_NAME} "
        f"and {_RELEASE_NAMESPACE}, or {option}"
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
        user=impersonated_by(helm_release),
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
    return annotation_of(obj, RESOURCE_POLICY) == "keep"


def is_deleted_between_runs(hook: JsonObject, *annotations: str) -> bool:
    """Whether the last run's object is gone before the next is created, as it is by default."""
    policies = set().union(*(listed_in(hook, f"{annotation}-delete-policy") for annotation in annotations))
    return not policies or not _DELETED_BETWEEN_RUNS.isdisjoint(policies)
