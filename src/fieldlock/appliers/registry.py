"""Every applier, and how to tell from an object which of them applies it."""

from msgspec.structs import replace

from fieldlock.appliers.applier import Alternative, Applier, Method, Result, Settings, Strategy
from fieldlock.appliers.argocd import ArgoCD
from fieldlock.appliers.flux import Flux
from fieldlock.appliers.flux_operator import FluxOperator
from fieldlock.appliers.helm import Helm
from fieldlock.appliers.kubectl import Kubectl
from fieldlock.model.objects import LAST_APPLIED, ApplierName, annotation_of, is_stored, managed_fields_of
from fieldlock.model.values import JsonObject

APPLIERS: dict[ApplierName, Applier] = {
    each.name: each for each in (Flux(), FluxOperator(), ArgoCD(), Helm(), Kubectl()) if each.name
}
FIELD_MANAGERS = {manager: name for name, applier in APPLIERS.items() for manager in applier.field_managers}
KEEPING_ANNOTATIONS = dict(each.keeping_annotation for each in APPLIERS.values() if each.keeping_annotation)
RECREATING_ANNOTATIONS = tuple(key for applier in APPLIERS.values() for key in applier.recreating_annotations)

_CLIENT_SIDE = Alternative(
    Method.CLIENT_SIDE, "The applier is not known (--applier). The client-side apply of kubectl and Argo CD"
)


class UnknownApplier(Applier):
    """Stands in when nothing shows the tool. With force on it counts as Flux, which deletes most readily."""

    name = None
    title = "the applier"
    when_refused = "it is refused"
    deletes_on = Flux.deletes_on
    dry_runs_first = True

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        method = Method.CLIENT_SIDE if settings.server_side is False else Method.SERVER_SIDE
        alternative = _CLIENT_SIDE if settings.server_side is None else None
        return Strategy(applier=self, method=method, alternative=alternative, force=settings.force)

    def after_deleting(self, old: JsonObject) -> Result:
        return Result.LOST


UNKNOWN = UnknownApplier()


def presumed_strategy(old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
    """Someone who writes one tool's annotation to exempt an object most likely uses that tool."""
    for applier in APPLIERS.values():
        if any(annotation_of(side, key) is not None for side in (old, new) for key in applier.exempting_annotations):
            strategy = applier.strategy(old, new, settings)
            if strategy.exempts(deleting=not new):
                return replace(strategy, applier_presumed=True)
    return UNKNOWN.strategy(old, new, settings)


def applier_marked_on(obj: JsonObject) -> ApplierName | None:
    """Going by the object's labels, annotations and field managers."""
    marked = [name for name, applier in APPLIERS.items() if applier.recognises(obj)]
    if is_stored(obj):
        writers = [name for name, _ in _writes(obj)]
        if annotation_of(obj, LAST_APPLIED):
            writers.append("kubectl")
        # Marks outlast a move from one tool to another, so the one that wrote last stands. kubectl comes last, since
        # people run it on objects that something else applies.
        marked = [*(name for name in writers if name != "kubectl"), *marked, *writers]
    return next(iter(marked), None)


def wrote_server_side(obj: JsonObject, applier: ApplierName) -> bool | None:
    """How the applier last wrote the object, if that shows."""
    return next((server_side for name, server_side in _writes(obj) if name == applier), None)


def _writes(obj: JsonObject) -> list[tuple[ApplierName, bool]]:
    """The appliers among the object's managers, latest first, each with whether it applied server-side."""
    return [
        (FIELD_MANAGERS[str(entry["manager"])], entry.get("operation") == "Apply")
        for entry in sorted(managed_fields_of(obj), key=lambda entry: str(entry.get("time", "")), reverse=True)
        if str(entry.get("manager")) in FIELD_MANAGERS and not entry.get("subresource")
    ]
