"""Tells an object's applier from the marks that only that applier leaves."""

from collections.abc import Mapping

from fieldlock.model.objects import (
    LAST_APPLIED,
    ApplierName,
    GroupKind,
    ObjectId,
    SyncSettings,
    annotation_of,
    is_stored,
    label_of,
)
from fieldlock.model.values import JsonObject, value_at

FLUX_GROUP = "kustomize.toolkit.fluxcd.io"
KUSTOMIZATION = GroupKind(FLUX_GROUP, "Kustomization")

_MANAGERS: dict[str, ApplierName] = {
    "kustomize-controller": "flux",
    "argocd-controller": "argocd",
    "helm": "helm",
    "helm-controller": "helm",
    "kubectl": "kubectl",
    "kubectl-client-side-apply": "kubectl",
}


def applier_marked_on(obj: JsonObject) -> ApplierName | None:
    """kubectl comes last: people run it on objects that something else applies."""
    marked: list[ApplierName] = []
    if label_of(obj, f"{FLUX_GROUP}/name"):
        marked.append("flux")
    if annotation_of(obj, "argocd.argoproj.io/tracking-id") or label_of(obj, "argocd.argoproj.io/instance"):
        marked.append("argocd")
    if label_of(obj, "helm.toolkit.fluxcd.io/name") or annotation_of(obj, "meta.helm.sh/release-name"):
        marked.append("helm")
    if not is_stored(obj):
        return next(iter(marked), None)
    managers = [applier for applier, _ in _writes(obj)]
    if annotation_of(obj, LAST_APPLIED):
        managers.append("kubectl")
    # Marks outlast a move from one tool to another, so the one that wrote last stands.
    candidates = [*(applier for applier in managers if applier != "kubectl"), *marked, *managers]
    return next(iter(candidates), None)


def wrote_server_side(obj: JsonObject, applier: ApplierName) -> bool | None:
    """How the applier last wrote the object, if it shows."""
    return next((server_side for writer, server_side in _writes(obj) if writer == applier), None)


def kustomization_delivery(obj: JsonObject, kustomizations: Mapping[ObjectId, JsonObject]) -> SyncSettings | None:
    """The settings of the Flux Kustomization that the object's labels name, if it is at hand."""
    namespace, name = (label_of(obj, f"{FLUX_GROUP}/{key}") or "" for key in ("namespace", "name"))
    key = ObjectId(*KUSTOMIZATION, namespace, name)
    if key not in kustomizations:
        return None
    force, prune = (value_at(kustomizations[key], ("spec", setting)) for setting in ("force", "prune"))
    return SyncSettings(applier="flux", through=str(key), force=force is True, prune=prune is not False)


def _writes(obj: JsonObject) -> list[tuple[ApplierName, bool]]:
    """The appliers among the object's managers, latest first, each with whether it applied server-side."""
    managed = value_at(obj, ("metadata", "managedFields"))
    entries = [entry for entry in managed if isinstance(entry, dict)] if isinstance(managed, list) else []
    return [
        (_MANAGERS[str(entry["manager"])], entry.get("operation") == "Apply")
        for entry in sorted(entries, key=lambda entry: str(entry.get("time", "")), reverse=True)
        if str(entry.get("manager")) in _MANAGERS and not entry.get("subresource")
    ]
