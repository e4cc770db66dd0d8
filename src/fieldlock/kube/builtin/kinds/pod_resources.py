"""The defaults of the resources that a Pod asks for as a whole, in `spec.resources`."""

from fractions import Fraction

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.kinds.pod_spec import CONTAINERS
from fieldlock.model.ordered import amount, canonical
from fieldlock.model.values import JsonObject, value_at, with_value

_RESOURCES = ("spec", "resources")
_SHARED = ("cpu", "memory")


def fill_requests(pod: JsonObject) -> None:
    if "limits" in pod["spec"].get("resources", ()):
        pod["spec"] = _with_requests(pod["spec"])


def with_requests_and_limits(pod: JsonObject) -> JsonObject:
    """Creation also gives the pod a limit for each resource that all of its containers have a limit for."""
    if value_at(pod, _RESOURCES, {}).keys().isdisjoint(("requests", "limits")):
        return pod
    pod = {**pod, "spec": _with_requests(pod["spec"])}
    limited = [value_at(container, ("resources", "limits"), {}) for _, container in each(pod["spec"], *CONTAINERS)]
    for name, request in value_at(pod, (*_RESOURCES, "requests"), {}).items():
        path = (*_RESOURCES, "limits", name)
        if value_at(pod, path, None) is None and limited and all(name in limits for limits in limited):
            pod = with_value(pod, path, _as_quantity(max(amount(request), _total(pod["spec"], "limits", name))))
    return pod


def keep_if_left_out(stored: JsonObject, updated: JsonObject) -> JsonObject:
    """The server takes an update without the field to come from a client that does not know it."""
    if "resources" in updated["spec"] or "resources" not in stored["spec"]:
        return updated
    return {**updated, "spec": {**updated["spec"], "resources": stored["spec"]["resources"]}}


def _with_requests(spec: JsonObject) -> JsonObject:
    containers = [container for _, container in each(spec, *CONTAINERS)]
    asked = {name for container in containers for name in value_at(container, ("resources", "requests"), ())}
    totals = {name: _as_quantity(_total(spec, "requests", name)) for name in _SHARED if name in asked}
    requests = {**spec["resources"].get("limits", {}), **totals, **spec["resources"].get("requests", {})}
    return {**spec, "resources": {**spec["resources"], "requests": requests}} if requests else spec


def _total(spec: JsonObject, key: str, name: str) -> Fraction:
    """The most that the containers need at once. An init container runs beside the sidecars that precede it."""
    running = most = Fraction(0)
    for (kind, _), container in each(spec, "initContainers", "containers"):
        share = amount(value_at(container, ("resources", key, name), None))
        most = max(most, running + share)
        if kind == "containers" or container.get("restartPolicy") == "Always":
            running += share
    return most


def _as_quantity(size: Fraction) -> str | None:
    return canonical(f"{size * 1000}m")
