"""Pods: what the server adds to one, but not to a pod template."""

from fieldlock.kube.builtin.checks import each, values_at
from fieldlock.kube.builtin.kinds.pod_spec import APPARMOR_ANNOTATION, CONTAINERS
from fieldlock.model.objects import annotation_of
from fieldlock.model.paths import parse_pattern
from fieldlock.model.values import JsonObject, value_at, with_value

_DEFAULT_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
_PROFILE = ("securityContext", "appArmorProfile")
_PROFILES = {"runtime/default": {"type": "RuntimeDefault"}, "unconfined": {"type": "Unconfined"}}


def fill_pod(pod: JsonObject) -> None:
    spec = {"enableServiceLinks": True, **pod["spec"]}
    for key in CONTAINERS:
        if key in spec:
            spec[key] = [_with_pod_defaults(container, spec.get("hostNetwork", False)) for container in spec[key]]
    if spec["terminationGracePeriodSeconds"] < 0:
        spec["terminationGracePeriodSeconds"] = 1
    tolerations = spec.get("tolerations", [])
    evicting = {it.get("key") for it in tolerations if it.get("effect", "NoExecute") == "NoExecute"}
    # Admission adds these on every write, unless the pod tolerates the taint already.
    spec["tolerations"] = tolerations + [
        {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
        for key in _DEFAULT_TAINTS
        if evicting.isdisjoint((key, None))
    ]
    pod["spec"] = spec


def _with_pod_defaults(container: JsonObject, host_network: bool) -> JsonObject:
    resources = container.get("resources", {})
    if "limits" in resources:
        requests = {**resources["limits"], **resources.get("requests", {})}
        container = with_value(container, ("resources", "requests"), requests)
    if host_network and "ports" in container:
        ports = [{"hostPort": port.get("containerPort", 0), **port} for port in container["ports"]]
        container = {**container, "ports": ports}
    return container


def with_apparmor_fields(pod: JsonObject) -> JsonObject:
    """Creation turns AppArmor annotations into fields."""
    for path, container in each(pod["spec"], *CONTAINERS):
        profile = _profile_named(annotation_of(pod, f"{APPARMOR_ANNOTATION}{container.get('name')}") or "")
        if profile and profile != value_at(pod["spec"], _PROFILE) and not value_at(container, _PROFILE, None):
            pod = with_value(pod, ("spec", *path, *_PROFILE), profile)
    return pod


def _profile_named(annotation: str) -> JsonObject | None:
    if annotation.startswith("localhost/"):
        return {"type": "Localhost", "localhostProfile": annotation.removeprefix("localhost/")}
    return _PROFILES.get(annotation)


def with_affinity_labels(pod: JsonObject) -> JsonObject:
    for affinity in ("spec.affinity.podAffinity", "spec.affinity.podAntiAffinity"):
        pod = with_own_labels(pod, f"{affinity}.requiredDuringSchedulingIgnoredDuringExecution[*]")
        pod = with_own_labels(pod, f"{affinity}.preferredDuringSchedulingIgnoredDuringExecution[*].podAffinityTerm")
    return pod


def with_own_labels(pod: JsonObject, terms: str) -> JsonObject:
    """Creation adds the pod's own label values to the selectors of the terms that ask for them."""
    labels = value_at(pod, ("metadata", "labels"), {})
    for path, term in values_at(pod, parse_pattern(terms)):
        added = [
            {"key": key, "operator": operator, "values": [labels[key]]}
            for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
            for key in term.get(field, ())
            if key in labels
        ]
        if added and "labelSelector" in term:
            expressions = (*path, "labelSelector", "matchExpressions")
            pod = with_value(pod, expressions, [*value_at(pod, expressions, ()), *added])
    return pod
