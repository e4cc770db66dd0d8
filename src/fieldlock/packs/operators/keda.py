"""KEDA refuses a ScaledObject for a workload that something else scales, even something that is about to be pruned."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding, Severity
from fieldlock.model.lookup import Query
from fieldlock.model.objects import GroupKind, annotation_of, id_of, name_of, namespace_of, text_at
from fieldlock.model.rules import Change
from fieldlock.model.values import Json, JsonObject, maps_at, value_at

_SCALERS = (GroupKind("keda.sh", "ScaledObject"), GroupKind("autoscaling", "HorizontalPodAutoscaler"))
_TARGET_NAME = ("spec", "scaleTargetRef", "name")
_HPA_NAME = ("spec", "advanced", "horizontalPodAutoscalerConfig", "name")


def find_other_scalers(change: Change) -> Iterator[Finding]:
    scaler, context = change.subject, change.context
    name = text_at(scaler, _TARGET_NAME)
    if not name or _workload(change.old) == _workload(scaler):
        return
    queries = [Query(kind, namespace_of(scaler), ((_TARGET_NAME, name),)) for kind in _SCALERS]
    found = (other for side in (context.related_before, context.related) for q in queries for other in side.find(q))
    rivals = {id_of(other): None for other in found if _workload(other) == _workload(scaler) and _clash(scaler, other)}
    for rival in rivals:
        message = f"KEDA's webhook refuses this for as long as {rival.kind} {rival.name} scales the same workload"
        yield Finding(path=_TARGET_NAME, rule="", message=message, severity=Severity.WARNING, new=name)


def _workload(scaler: Json) -> tuple[Json, Json]:
    return value_at(scaler, ("spec", "scaleTargetRef", "kind"), "Deployment"), value_at(scaler, _TARGET_NAME)


def _clash(scaler: JsonObject, other: JsonObject) -> bool:
    if other["kind"] == scaler["kind"]:
        return name_of(other) != name_of(scaler)
    owners = [owner.get("name") for owner in maps_at(other, ("metadata", "ownerReferences"))]
    takes_over = annotation_of(scaler, "scaledobject.keda.sh/transfer-hpa-ownership") == "true"
    return not (
        name_of(scaler) in owners
        or (takes_over and value_at(scaler, _HPA_NAME) == name_of(other))
        or annotation_of(other, "validations.keda.sh/hpa-ownership") == "false"
    )
