"""Refusals that come from what the asked server lacks, and that the real apply would not meet."""

import re
from collections.abc import Collection

from fieldlock.cluster.dry_run import DryRun
from fieldlock.cluster.errors import ApiError
from fieldlock.model.objects import STORAGE_CLASS, GroupKind, ObjectId, annotation_of
from fieldlock.model.paths import FieldPath, format_path, overlaps
from fieldlock.model.values import JsonObject, value_at
from fieldlock.plan.dry_run.requests import Unconfirmed
from fieldlock.plan.dry_run.server_findings import causes_in, path_of

PRIORITY_CLASS = GroupKind("scheduling.k8s.io", "PriorityClass")
RUNTIME_CLASS = GroupKind("node.k8s.io", "RuntimeClass")

_CANNOT_RESIZE = "only dynamically provisioned pvc can be resized"
_SECOND_DEFAULT = "is already marked as default"
_NEEDS_IPV6 = re.compile(r"not configured on this cluster|not configured for dual-stack")
_MISSING = {
    PRIORITY_CLASS: re.compile(r"no PriorityClass with name (\S+) was found"),
    RUNTIME_CLASS: re.compile(r'RuntimeClass "([^"]+)" not found'),
    GroupKind("", "ServiceAccount"): re.compile(r'serviceaccount "([^"]+)" not found'),
}


def inconclusive_in_sandbox(tried: DryRun, inputs: Collection[ObjectId]) -> Unconfirmed | None:
    """The sandbox has only what the inputs have; the real cluster has more."""
    for refusal in tried.refusals:
        if missing := _missing_object(refusal):
            return Unconfirmed(f"the {missing[0].kind} {missing[1]} is not in the inputs")
        if _NEEDS_IPV6.search(refusal.message):
            return Unconfirmed("the sandbox has IPv4 only")
        if _SECOND_DEFAULT in refusal.message:
            return Unconfirmed("it depends on the order in which the default PriorityClass is moved")
        if _CANNOT_RESIZE in refusal.message:
            name = _storage_class_of(tried.stored or {})
            if name != "" and ObjectId(*STORAGE_CLASS, "", name or "") not in inputs:
                return Unconfirmed("the claim's StorageClass is not in the inputs")
    return None


def inconclusive_in_cluster(tried: DryRun, changing: Collection[ObjectId]) -> Unconfirmed | None:
    """A dry run does not see the other objects of the same change."""
    for refusal in tried.refusals:
        needed = _missing_object(refusal)
        if _CANNOT_RESIZE in refusal.message:
            needed = STORAGE_CLASS, _storage_class_of(tried.stored or {}) or ""
        if needed and any((key.group_kind, key.name) == needed for key in changing):
            return Unconfirmed(f"it depends on the {needed[0].kind} {needed[1]}, which this change has yet to apply")
        if _SECOND_DEFAULT in refusal.message and sum(key.group_kind == PRIORITY_CLASS for key in changing) > 1:
            return Unconfirmed("it depends on the order in which the default PriorityClass is moved")
    return None


def inconclusive_if_unknown(tried: DryRun, obj: JsonObject, unknown: Collection[FieldPath]) -> Unconfirmed | None:
    """The server was sent a placeholder wherever the real value is encrypted, random or not substituted."""
    for refusal in tried.refusals:
        places = [path_of(cause.field, obj) for cause in causes_in(refusal)]
        for path in sorted(unknown, key=str):
            if any(overlaps(path, place) for place in places):
                return Unconfirmed(f"the value of {format_path(path) or 'the object'} cannot be known")
    return None


def _missing_object(refusal: ApiError) -> tuple[GroupKind, str] | None:
    for kind, wording in _MISSING.items():
        if refusal.code == 403 and (match := wording.search(refusal.message)):
            return kind, match[1]
    return None


def _storage_class_of(claim: JsonObject) -> str | None:
    """None when the claim leaves it to the cluster's default; the empty string asks for no class."""
    name = annotation_of(claim, "volume.beta.kubernetes.io/storage-class")
    return name if name is not None else value_at(claim, ("spec", "storageClassName"), None)
