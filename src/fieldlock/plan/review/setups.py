"""How each applier treats one object, given its own settings and the object's annotations."""

import enum
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.model.objects import ApplierName, ObjectId, SyncSettings, annotation_of, group_kind_of, is_crd, label_of
from fieldlock.model.values import JsonObject, same, value_at
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.recognise import FLUX_GROUP, applier_marked_on, kustomization_delivery, wrote_server_side

_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_ARGO_HOOK = "argocd.argoproj.io/hook"
_HELM_HOOK = "helm.sh/hook"
_HELM_HOOKS_IN_ARGO = frozenset({"pre-install", "pre-upgrade", "post-install", "post-upgrade"})
_HELM_INSTALL_HOOKS = frozenset({"pre-install", "post-install"})
_CLEARS_THE_WAY = frozenset({"before-hook-creation", "hook-succeeded", "BeforeHookCreation", "HookSucceeded"})

# Helm's `resource-policy: keep` is left out. It stays on CRDs and claims that were copied out of a chart, and trusting
# it there would let another tool delete them.
_ADDRESSED_BY: dict[ApplierName, tuple[str, ...]] = {
    "flux": tuple(f"{FLUX_GROUP}/{key}" for key in ("force", "prune", "reconcile", "ssa")),
    "argocd": (_ARGO_HOOK, _SYNC_OPTIONS),
    "helm": (_HELM_HOOK,),
}


class Told(Struct, frozen=True, kw_only=True):
    """What the user said of the applier."""

    applier: ApplierName | None = None
    force: bool = False
    server_side: bool | None = None
    old_was_applied: bool = False
    """OLD is a commit, so even an object with a uid in it is a manifest that the applier has applied."""


class Method(enum.StrEnum):
    SERVER_SIDE = "server-side"
    CLIENT_SIDE = "client-side"
    PUT = "put"


class Setup(Struct, frozen=True, kw_only=True):
    """Each reason is a phrase that can follow "as"."""

    applier: ApplierName | None = None
    applier_presumed: bool = False
    """Only an annotation that is addressed to it says so."""
    method: Method = Method.SERVER_SIDE
    method_presumed: bool = False
    force: bool | None = None
    """Whether it answers a 422 by deleting the object. None if its settings are not at hand."""
    force_asked: bool = False
    """The force comes from an annotation on this very object."""
    old_was_applied: bool = False
    """OLD is a manifest that the applier applied, and not a copy of the stored object."""
    recreates: str | None = None
    """Why it deletes and creates the object without trying an update."""
    skips: str | None = None
    """Why it does not send the object."""
    keeps: str | None = None
    """Why it does not delete an object that left the source."""

    def exempts(self, *, deleting: bool) -> bool:
        return bool(self.keeps if deleting else self.skips or self.recreates or self.force_asked)


class Sources(NamedTuple):
    """What the other objects of a target show of how it is applied, after the change."""

    kustomizations: dict[ObjectId, JsonObject]
    pruning: set[str]
    """Each Kustomization and Application that prunes."""


def sources_by_target(changes: Iterable[PlannedChange]) -> dict[str | None, Sources]:
    by_target: dict[str | None, Sources] = {}
    for change in changes:
        sources = by_target.get(change.target) or by_target.setdefault(change.target, Sources({}, set()))
        sync = change.new and change.new.sync
        if sync and sync.prune and sync.applier != "helm":
            sources.pruning.add(sync.through)
        if change.id.group == FLUX_GROUP:
            sources.kustomizations[change.id] = change.manifest.value
            if change.new and value_at(change.new.value, ("spec", "prune")) is True:
                sources.pruning.add(str(change.id))
    return by_target


class _Case(NamedTuple):
    old: JsonObject
    new: JsonObject
    """Either is empty if that side lacks the object."""
    sync: SyncSettings | None
    force: bool | None
    server_side: bool | None

    @property
    def not_pruned(self) -> str | None:
        return f"{self.sync.through} does not prune" if self.sync and not self.sync.prune else None


def setup_for(change: PlannedChange, told: Told, sources: Sources) -> Setup:
    """What the object came through stands; then what the user said; then the marks on the object."""
    old, new = (side.value if side else {} for side in (change.old, change.new))
    sync, named = change.manifest.sync, told.applier or change.applier
    if sync and not (sync.presumed and named):
        applier: ApplierName | None = sync.applier
    else:
        applier = named or applier_marked_on(old) or applier_marked_on(new)
    if applier is None:
        return _presumed_setup(old, new, told) or Setup(force=told.force or None)
    if sync and sync.applier != applier:
        sync = None
    if applier == "flux" and sync is None:
        known = sources.kustomizations
        sync = kustomization_delivery(new, known) or kustomization_delivery(old, known)
    if sync and not sync.prune and sync.through in sources.pruning:
        sync = replace(sync, prune=True)
    old_was_applied = told.old_was_applied or bool(change.old and change.old.sync)
    if named not in (None, applier):
        told = Told()  # The flags speak of another tool, such as the Flux that applies a HelmRelease.
    choices = (sync.server_side if sync else None, told.server_side, wrote_server_side(old, applier))
    server_side = next((choice for choice in choices if choice is not None), None)
    force = told.force or (sync.force if sync else None)
    return replace(_SETUPS[applier](_Case(old, new, sync, force, server_side)), old_was_applied=old_was_applied)


def _presumed_setup(old: JsonObject, new: JsonObject, told: Told) -> Setup | None:
    """Someone who writes one tool's annotation to exempt an object most likely uses that tool."""
    for applier, annotations in _ADDRESSED_BY.items():
        if any(annotation_of(side, key) is not None for side in (old, new) for key in annotations):
            setup = _SETUPS[applier](_Case(old, new, None, told.force or None, told.server_side))
            if setup.exempts(deleting=not new):
                return replace(setup, applier_presumed=True)
    return None


def setups_if_known(change: PlannedChange) -> list[Setup]:
    """The object's setup under each applier, going by its annotations alone."""
    old, new = (side.value if side else {} for side in (change.old, change.new))
    return [setup(_Case(old, new, None, None, None)) for setup in _SETUPS.values()]


def _flux(case: _Case) -> Setup:
    def marked(key: str, value: str, *sides: JsonObject) -> str | None:
        written = (read(side, f"{FLUX_GROUP}/{key}") for side in sides for read in (annotation_of, label_of))
        found = any(text and text.lower() == value.lower() for text in written)
        return f"it has {FLUX_GROUP}/{key}: {value}" if found else None

    old, new = case.old, case.new
    ignored = marked("reconcile", "disabled", old, new) or marked("ssa", "Ignore", old, new)
    asked = bool(marked("force", "enabled", old, new))
    return Setup(
        applier="flux",
        force=asked or case.force,
        force_asked=asked,
        skips=ignored or (marked("ssa", "IfNotPresent", new) if old else None),
        keeps=marked("prune", "disabled", old) or ignored or case.not_pruned,
    )


def _argocd(case: _Case) -> Setup:
    old, new = case.old, case.new
    options = _listed(new, _SYNC_OPTIONS)
    force = "Force=true" in options or case.force
    sends_put = "Replace=true" in options or bool(case.sync and case.sync.replace)
    server_side = "ServerSideApply=false" not in options and ("ServerSideApply=true" in options or case.server_side)
    method = Method.PUT if sends_put else Method.SERVER_SIDE if server_side else Method.CLIENT_SIDE
    if _is_argo_hook(old):
        keeps: str | None = "hooks are not pruned"
    else:
        keeps = f"it has {_SYNC_OPTIONS}: Prune=false" if "Prune=false" in _listed(old, _SYNC_OPTIONS) else None
    setup = Setup(
        applier="argocd",
        method=method,
        force=force if method is Method.CLIENT_SIDE else False,
        force_asked="Force=true" in options and method is Method.CLIENT_SIDE,
        keeps=keeps or case.not_pruned,
    )
    if _listed(new, _ARGO_HOOK) == {"Skip"}:
        return replace(setup, skips=f"it has {_ARGO_HOOK}: Skip")
    if _is_argo_hook(new):
        if not (_listed(new, _ARGO_HOOK) or _listed(new, _HELM_HOOK) & _HELM_HOOKS_IN_ARGO):
            return replace(setup, skips="a sync does not run this sort of Helm hook")
        if _is_cleared(new, _ARGO_HOOK, _HELM_HOOK):
            return replace(setup, recreates="it is a hook")
    if force and sends_put and not (is_crd(new) or new.get("kind") == "Namespace"):
        return replace(setup, recreates="Force=true and Replace=true are set")
    if group_kind_of(new).group == "rbac.authorization.k8s.io" and not same(_role_of(old), _role_of(new)):
        return setup if sends_put else replace(setup, recreates="its roleRef changed")
    return setup


def _helm(case: _Case) -> Setup:
    hooks = _listed(case.new, _HELM_HOOK)
    if _listed(case.old, _HELM_HOOK):
        keeps: str | None = "hooks are not part of a release"
    else:
        is_kept = annotation_of(case.old, "helm.sh/resource-policy") == "keep"
        keeps = "it has helm.sh/resource-policy: keep" if is_kept else case.not_pruned
    return Setup(
        applier="helm",
        method=Method.SERVER_SIDE if case.server_side else Method.PUT if case.force else Method.CLIENT_SIDE,
        method_presumed=case.server_side is None and not case.force,
        force=False,
        skips="this hook runs on install only" if case.old and hooks and hooks <= _HELM_INSTALL_HOOKS else None,
        recreates="it is a hook" if hooks and _is_cleared(case.new, _HELM_HOOK) and not is_crd(case.new) else None,
        keeps=keeps,
    )


def _kubectl(case: _Case) -> Setup:
    # kubectl refuses --force together with --server-side.
    if case.server_side and not case.force:
        return Setup(applier="kubectl", force=False)
    return Setup(applier="kubectl", method=Method.CLIENT_SIDE, force=case.force)


_SETUPS: dict[ApplierName, Callable[[_Case], Setup]] = {
    "flux": _flux,
    "argocd": _argocd,
    "helm": _helm,
    "kubectl": _kubectl,
}


def _listed(obj: JsonObject, annotation: str) -> set[str]:
    return {item.strip() for item in (annotation_of(obj, annotation) or "").split(",")} - {""}


def _is_argo_hook(obj: JsonObject) -> bool:
    return bool(_listed(obj, _ARGO_HOOK) - {"Skip"} or _listed(obj, _HELM_HOOK) - {"crd-install"})


def _is_cleared(hook: JsonObject, *annotations: str) -> bool:
    """Whether the last run's object is gone before the next is created, as it is by default."""
    policies = set().union(*(_listed(hook, f"{annotation}-delete-policy") for annotation in annotations))
    return not policies or not _CLEARS_THE_WAY.isdisjoint(policies)


def _role_of(binding: JsonObject) -> object:
    role = binding.get("roleRef")
    return [role.get("kind"), role.get("name")] if isinstance(role, dict) else None
