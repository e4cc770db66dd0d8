"""How a Pod that exists can change."""

from collections.abc import Iterator

from fieldlock.kube.builtin.kinds.pod_spec import APPARMOR_ANNOTATION
from fieldlock.kube.builtin.locks import Update, Violation
from fieldlock.model.objects import is_stored
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, Json, value_at

_NODE_TERMS = ("requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
# What admission sets from other objects. The account's plug-in names the default account where the pod names none.
# The sandbox runs without that plug-in, so it answers differently.
_ADMITTED: dict[str, Json] = {
    "priority": 0,
    "preemptionPolicy": "PreemptLowerPriority",
    "serviceAccountName": "default",
    "serviceAccount": "default",
}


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
