"""The kinds that keep pods running, and the autoscalers that point at them."""

from collections.abc import Iterator

from fieldlock.kube.builtin.kinds.labels import selects
from fieldlock.kube.builtin.kinds.pod_spec import check_volume_references
from fieldlock.kube.field_errors import FieldError, below
from fieldlock.kube.formats import DNS_LABEL, ValueFormat
from fieldlock.model.objects import annotation_of, name_of
from fieldlock.model.values import Json, JsonObject, value_at

_CLAIM_TEMPLATES = ("spec", "volumeClaimTemplates")
_TEMPLATE_LABELS = ("template", "metadata", "labels")


def check_owns_pods(spec: JsonObject) -> Iterator[FieldError]:
    """For a spec with a label selector and a pod template."""
    if spec.get("selector") == {}:
        yield FieldError(("selector",), "cannot be empty")
    yield from _runs_pods(spec, spec.get("selector", {}))


def _runs_pods(spec: JsonObject, selector: JsonObject) -> Iterator[FieldError]:
    if not selects(selector, value_at(spec, _TEMPLATE_LABELS, {})):
        yield FieldError(_TEMPLATE_LABELS, "must match the selector", "give the template every label of the selector")
    pod = value_at(spec, ("template", "spec"), {})
    claims = [name_of(claim) for claim in spec.get("volumeClaimTemplates", ())]
    for index, name in enumerate(claims):
        if not DNS_LABEL.accepts(name):
            yield FieldError(("volumeClaimTemplates", index), f"needs a name of {DNS_LABEL.wanted}")
    yield from below(("template", "spec"), check_volume_references(pod, claims))


def fill_claim_template(claim: JsonObject) -> None:
    claim.pop("apiVersion", None)
    claim.pop("kind", None)
    status = claim.pop("status", None)
    if isinstance(status, dict) and any(
        value and (key, value) != ("phase", "Pending") for key, value in status.items()
    ):
        claim["status"] = status


def fill_controller(spec: JsonObject) -> None:
    if labels := value_at(spec, _TEMPLATE_LABELS, None):
        spec.setdefault("selector", labels)


def _is_zero(value: Json) -> bool:
    return not str(value or 0).strip("0%")


ZERO = ValueFormat(_is_zero, "0 or 0%")


def claims_lost(stateful_set: JsonObject) -> str | None:
    deleted = value_at(stateful_set, ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")) == "Delete"
    return "its claims and their data" if deleted and value_at(stateful_set, _CLAIM_TEMPLATES, None) else None


def check_controller_pods(spec: JsonObject) -> Iterator[FieldError]:
    """A ReplicationController's selector is a plain map of labels."""
    return _runs_pods(spec, {"matchLabels": spec.get("selector", {})})


def has_one_way_to_roll(parameters: JsonObject) -> bool:
    return _is_zero(parameters.get("maxSurge")) != _is_zero(parameters["maxUnavailable"])


def cannot_roll(parameters: JsonObject) -> bool:
    return all(map(_is_zero, parameters.values()))


def check_target_group(spec: JsonObject) -> Iterator[FieldError]:
    target = spec.get("scaleTargetRef", {})
    group = target.get("apiVersion", "").rpartition("/")[0]
    if "/" in group or (not group and target.get("kind") != "ReplicationController"):
        yield FieldError(("scaleTargetRef", "apiVersion"), "must have a group and a version, as in apps/v1")


def can_scale_from_zero(autoscaler: JsonObject) -> bool:
    """With no pods, only a metric from elsewhere has a value. autoscaling/v1 keeps those in an annotation."""
    types = {metric.get("type") for metric in value_at(autoscaler, ("spec", "metrics"), ())}
    annotated = annotation_of(autoscaler, "autoscaling.alpha.kubernetes.io/metrics") or ""
    return any(name in types or f'"{name}"' in annotated for name in ("Object", "External"))
