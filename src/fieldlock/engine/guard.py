"""The delete guard: a labelled object cannot be deleted, so no 422 from anywhere can make an applier destroy it."""

from fieldlock.model.objects import GroupKind, group_kind_of, is_terminating, label_of
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value

PROTECT = "fieldlock.dev/protect"
PROTECTED = "true"
UNPROTECT_HINT = f"To delete it, first take off the label {PROTECT} in a change of its own."

UNGUARDED: dict[GroupKind, str] = {
    GroupKind("", "Pod"): "pods",
    GroupKind("", "Endpoints"): "endpoints",
    GroupKind("discovery.k8s.io", "EndpointSlice"): "endpointslices",
}
"""Kinds that inherit labels from another object and must come and go, each with its resource."""


def is_protected(obj: JsonObject) -> bool:
    """Whether deleting this stored object is refused. One whose deletion has already begun may finish it."""
    return label_of(obj, PROTECT) == PROTECTED and group_kind_of(obj) not in UNGUARDED and not is_terminating(obj)


def once_unprotected(stored: JsonObject, updated: JsonObject) -> JsonObject | None:
    """The stored object without the label, if this change takes it off; otherwise None."""
    if label_of(stored, PROTECT) != PROTECTED or label_of(updated, PROTECT) == PROTECTED:
        return None
    labels = ("metadata", "labels")
    unprotected: JsonObject = with_value(stored, (*labels, PROTECT), value_at(updated, (*labels, PROTECT)))
    if not value_at(unprotected, labels) and value_at(updated, labels) is ABSENT:
        unprotected = with_value(unprotected, labels, ABSENT)
    return unprotected
