"""Pods: what the server adds to one, but not to a pod template, and how one that exists can change."""

from collections.abc import Iterator
from fractions import Fraction

from fieldlock.kube.builtin.checks import each, values_at
from fieldlock.kube.builtin.kinds.pod_spec import APPARMOR_ANNOTATION, CONTAINERS
from fieldlock.kube.builtin.locks import Update, Violation
from fieldlock.model.objects import annotation_of, is_stored
from fieldlock.model.ordered import amount, canonical
from fieldlock.model.paths import FieldPath, parse_pattern
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, value_at, with_value

_DEFAULT_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
_PROFILE = ("securityContext", "appArmorProfile")
_PROFILES = {"runtime/default": {"type": "RuntimeDefault"}, "unconfined": {"type": "Unconfined"}}
_NODE_TERMS = ("requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
# What admission sets from other objects. The account's plug-in names the default account where the pod names none.
_ADMITTED: dict[str, Json] = {
    "priority": 0,
    "preemptionPolicy": "PreemptLowerPriority",
    "serviceAccountName": "default",
    "serviceAccount": "default",
}


def fill_pod(pod: JsonObject) -> None:
    spec = {"enableServiceLinks": True, **pod["spec"]}
    for key in CONTAINERS:
        if key in spec:
            spec[key] = [_with_pod_defaults(container, spec.get("hostNetwork", False)) for container in spec[key]]
    if "limits" in spec.get("resources", ()):
        requests = {**spec["resources"]["limits"], **_total_requests(spec), **spec["resources"].get("requests", {})}
        spec["resources"] = {**spec["resources"], "requests": requests}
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


def _total_requests(spec: JsonObject) -> dict[str, str | None]:
    """What the containers need at once: those that keep running, or else the largest init container."""
    totals = {}
    for name in ("cpu", "memory"):
        lasting: list[Fraction] = []
        passing: list[Fraction] = []
        for (key, _), container in each(spec, *CONTAINERS):
            if (request := value_at(container, ("resources", "requests", name), None)) is not None:
                (lasting if key == "containers" or "restartPolicy" in container else passing).append(amount(request))
        if lasting or passing:
            totals[name] = canonical(f"{max([sum(lasting), *passing]) * 1000}m")
    return totals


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


def spec_changes(update: Update, path: FieldPath) -> Iterator[Violation | Difference]:
    old_spec = update.old["spec"]
    for change in update.changes(path):
        key = change.path[1]
        if key in _ADMITTED and ABSENT in (change.old, change.new):
            comes_from_class = key in ("priority", "preemptionPolicy")
            if (comes_from_class and change.new is ABSENT) or _ADMITTED[key] in (change.old, change.new):
                continue
            if comes_from_class and "priorityClassName" in old_spec and not is_stored(update.old):
                yield Violation(*change, "unless this is what the pod's PriorityClass gave it", certain=False)
                continue
        if key != "serviceAccount" and not (is_gated(update) and _is_placement(change)):
            yield change


def is_gated(update: Update) -> bool:
    return "schedulingGates" in update.old["spec"]


def _is_placement(change: Difference) -> bool:
    """Whether only the node selector or node affinity changed. Locks of their own see to those."""
    if change.path == ("spec", "affinity"):
        return list(change.new if change.old is ABSENT else change.old) == ["nodeAffinity"]
    return change.path[1] == "nodeSelector" or change.path[1:3] == ("affinity", "nodeAffinity")


def deadline_extended(update: Update, path: FieldPath) -> Iterator[Difference]:
    old, new = update.at(path)
    if old is not ABSENT and (new is ABSENT or new > old):
        yield update.whole_change(path)


def tolerations_lost(update: Update, path: FieldPath) -> Iterator[Difference]:
    old, new = ([{**it, "tolerationSeconds": None} for it in side] for side in update.at(path, []))
    for index, toleration in enumerate(old):
        if toleration not in new:
            yield Difference((*path, index), value_at(update.old, (*path, index)), ABSENT)


def terms_loosened(update: Update, path: FieldPath) -> Iterator[Difference]:
    path = (*path, *_NODE_TERMS)
    old, new = update.at(path, [])
    if old and len(old) != len(new):
        yield update.whole_change(path)
        return
    for index, (before, after) in enumerate(zip(old, new, strict=False)):
        if (after and not before) or any(after.get(key, [])[: len(items)] != items for key, items in before.items()):
            yield from update.changes((*path, index))


def fixed_annotations(update: Update, path: FieldPath) -> Iterator[Difference]:
    for change in update.changes(path):
        if str(change.path[-1]).startswith(APPARMOR_ANNOTATION) or change.path[-1] == "kubernetes.io/config.mirror":
            yield change
