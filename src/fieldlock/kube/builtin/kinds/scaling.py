"""HorizontalPodAutoscalers."""

from collections.abc import Iterator

from fieldlock.kube.field_errors import FieldError
from fieldlock.model.values import JsonObject


def check_target_group(spec: JsonObject) -> Iterator[FieldError]:
    target = spec.get("scaleTargetRef", {})
    group = target.get("apiVersion", "").rpartition("/")[0]
    if "/" in group or (not group and target.get("kind") != "ReplicationController"):
        yield FieldError(("scaleTargetRef", "apiVersion"), "must have a group and a version, as in apps/v1")


def has_max_below_min(spec: JsonObject) -> bool:
    return bool(spec["maxReplicas"] < spec["minReplicas"])
