"""Pods and PodTemplates."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each, inside, refuse, rules
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.pod_defaults import created_pod, fill_pod
from fieldlock.kube.builtin.kinds.pod_spec import (
    APPARMOR_ANNOTATION,
    CONTAINERS,
    NO_EPHEMERAL_CONTAINERS,
    apparmor_annotations,
    pod_types,
    template_problems,
    volume_references,
)
from fieldlock.kube.builtin.locks import Breach, Lock, Update, changes_once_set, whole_change
from fieldlock.kube.formats import Problem
from fieldlock.model.objects import is_stored
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, value_at

_REMEDY = "delete the pod and create it again, or let a Deployment or Job own it"
_NODE_TERMS = ("requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
# What admission sets from other objects. The account's plug-in names the default account where the pod names none.
_ADMITTED: dict[str, Json] = {
    "priority": 0,
    "preemptionPolicy": "PreemptLowerPriority",
    "serviceAccountName": "default",
    "serviceAccount": "default",
}


def _images(pod: JsonObject) -> Iterator[Problem]:
    for path, container in each(pod["spec"], *CONTAINERS):
        if container.get("image", "") != container.get("image", "").strip():
            yield Problem(("spec", *path, "image"), "cannot start or end with white space")


def _unearned_priority(spec: JsonObject) -> Iterator[Problem]:
    for key in ("priority", "preemptionPolicy") if "priorityClassName" not in spec else ():
        if spec.get(key, _ADMITTED[key]) != _ADMITTED[key]:
            message = "must be what the pod's PriorityClass gives it (the cluster is assumed to have no default class)"
            yield Problem((key,), message, "set priorityClassName instead")


def _spec_changes(update: Update, path: FieldPath) -> Iterator[Breach | Difference]:
    old_spec = update.old["spec"]
    for change in update.changes(path):
        key = change.path[1]
        if key in _ADMITTED and ABSENT in (change.old, change.new):
            if key in ("priority", "preemptionPolicy") and change.new is ABSENT:
                continue
            if _ADMITTED[key] in (change.old, change.new):
                continue
            if (
                key in ("priority", "preemptionPolicy")
                and "priorityClassName" in old_spec
                and not is_stored(update.old)
            ):
                yield Breach(*change, "unless this is what the pod's PriorityClass gave it", certain=False)
                continue
        if key != "serviceAccount" and not (_is_gated(update) and _steers(change)):
            yield change


def _is_gated(update: Update) -> bool:
    return "schedulingGates" in update.old["spec"]


def _steers(change: Difference) -> bool:
    """Whether only the node selector or node affinity changed. Locks of their own see to those."""
    if change.path == ("spec", "affinity"):
        return list(change.new if change.old is ABSENT else change.old) == ["nodeAffinity"]
    return change.path[1] == "nodeSelector" or change.path[1:3] == ("affinity", "nodeAffinity")


def _deadline_extended(update: Update, path: FieldPath) -> Iterator[Difference]:
    old, new = update.at(path)
    if old is not ABSENT and (new is ABSENT or new > old):
        yield whole_change(update, path)


def _tolerations_lost(update: Update, path: FieldPath) -> Iterator[Difference]:
    old, new = ([{**it, "tolerationSeconds": None} for it in side] for side in update.at(path, []))
    for index, toleration in enumerate(old):
        if toleration not in new:
            yield Difference((*path, index), value_at(update.old, (*path, index)), ABSENT)


def _items_added(update: Update, path: FieldPath) -> list[Difference]:
    old, new = update.at(path, [])
    return [Difference((*path, index), ABSENT, item) for index, item in enumerate(new) if item not in old]


def _entries_lost(update: Update, path: FieldPath) -> Iterator[Difference]:
    for key in value_at(update.old, path, {}):
        yield from changes_once_set(update, (*path, key))


def _terms_loosened(update: Update, path: FieldPath) -> Iterator[Difference]:
    path = (*path, *_NODE_TERMS)
    old, new = update.at(path, [])
    if old and len(old) != len(new):
        yield whole_change(update, path)
        return
    for index, (before, after) in enumerate(zip(old, new, strict=False)):
        if (after and not before) or any(after.get(key, [])[: len(items)] != items for key, items in before.items()):
            yield from update.changes((*path, index))


def _fixed_annotations(update: Update, path: FieldPath) -> Iterator[Difference]:
    for change in update.changes(path):
        if str(change.path[-1]).startswith(APPARMOR_ANNOTATION) or change.path[-1] == "kubernetes.io/config.mirror":
            yield change


_GATED = "while the pod has scheduling gates"
_LOCKS = (
    Lock(
        "spec",
        _REMEDY,
        when="in a pod",
        allows=(
            "spec.containers[*].image",
            "spec.initContainers[*].image",
            "spec.activeDeadlineSeconds",
            "spec.tolerations",
            "spec.schedulingGates",
        ),
        find=_spec_changes,
    ),
    Lock("spec.activeDeadlineSeconds", _REMEDY, "cannot be raised or removed", find=_deadline_extended),
    Lock(
        "spec.tolerations", _REMEDY, "can only be added to, or have tolerationSeconds changed", find=_tolerations_lost
    ),
    Lock("spec.schedulingGates", _REMEDY, "can only be removed", find=_items_added),
    Lock("spec.nodeSelector", _REMEDY, "can only be added to", _GATED, applies=_is_gated, find=_entries_lost),
    Lock(
        "spec.affinity.nodeAffinity", _REMEDY, "can only be narrowed", _GATED, applies=_is_gated, find=_terms_loosened
    ),
    Lock("metadata.annotations", _REMEDY, when="for AppArmor profiles and mirror pods", find=_fixed_annotations),
)


def kinds(minor: int) -> dict[str, Kind]:
    types = {
        **pod_types(minor),
        "Pod": rules(inside(("spec",), volume_references), apparmor_annotations, _images, fill=fill_pod),
        "PodTemplate": rules(inside(("template",), template_problems)),
    }
    on_create = (
        NO_EPHEMERAL_CONTAINERS,
        _unearned_priority,
        refuse("nodeName", "cannot be set with schedulingGates", lambda spec: "schedulingGates" in spec),
        refuse("overhead", "comes from the pod's RuntimeClass", lambda spec: "runtimeClassName" not in spec),
    )
    checks = tuple(inside(("spec",), check) for check in on_create)
    return {
        "Pod": Kind(types, _LOCKS, create_checks=checks, on_create=lambda pod: created_pod(pod, minor)),
        "PodTemplate": Kind(types, rechecks_name=False),
    }
