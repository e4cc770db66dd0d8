"""The changes of Kubernetes version that CAPZ accepts and AKS refuses. The aso pack uses these too."""

import re
from collections.abc import Iterator

from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, find_named
from fieldlock.model.objects import name_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.cluster_api import CLUSTER, CONTROL_PLANE_REFERENCE, POOL_REFERENCE, referenced_kind

POOL_VERSION: FieldPath = ("spec", "template", "spec", "version")
_PLANE_VERSION: FieldPath = ("spec", "version")
_POOLS = ("AzureManagedMachinePool", "AzureASOManagedMachinePool")
_NUMBERS = re.compile(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?")
# AKS may have upgraded a cluster beyond what its spec says.
_RUNNING_VERSIONS = (("status", "version"), ("status", "autoUpgradeVersion"), ("status", "currentKubernetesVersion"))


def is_lower(version: str, than: str) -> bool:
    """`1.33` stands for whichever patch runs, so only the parts that both give are compared."""
    left, right = _numbers(version), _numbers(than)
    return left[: len(right)] < right[: len(left)]


def latest_version(plane: JsonObject, path: FieldPath) -> str:
    return max((text_at(plane, each) for each in (path, *_RUNNING_VERSIONS)), key=_numbers)


def skipped_minor(change: Change, path: FieldPath) -> Iterator[Finding]:
    if value_at(change.old, path) == value_at(change.new, path):
        return
    old, new = latest_version(change.old or {}, path), text_at(change.subject, path)
    before, after = _numbers(old), _numbers(new)
    if before and after[:2] > (before[0], before[1] + 1):
        message = "skips a minor version, which AKS refuses unless the cluster's version is out of support or long-term"
        hint = "Upgrade one minor version at a time, and let each upgrade finish."
        yield Finding(path=path, rule="", message=message, old=old, new=new, hint=hint)


def pool_faults(change: Change, path: FieldPath, plane_name: str, plane_version: str) -> Iterator[Finding]:
    old, new = (text_at(side or {}, path) for side in (change.old, change.new))
    if is_lower(new, than=old):
        message = "is lowered, and AKS does not downgrade a node pool"
        hint = "Keep the version, or add a pool with the earlier one and remove this pool once it is drained."
    elif is_lower(plane_version, than=new):
        message = f"is later than the {plane_version} of {plane_name}, and AKS lets no pool pass its control plane"
        hint = "Upgrade the control plane first, or in the same change."
    else:
        return
    yield Finding(path=path, rule="", message=message, old=value_at(change.old, path), new=new, hint=hint)


def control_plane_skips_none(change: Change) -> Iterator[Finding]:
    return skipped_minor(change, _PLANE_VERSION)


def pool_follows_its_control_plane(change: Change) -> Iterator[Finding]:
    pool = change.subject
    is_changed = value_at(change.old, POOL_VERSION) != value_at(pool, POOL_VERSION)
    if is_changed and referenced_kind(pool, POOL_REFERENCE).kind in _POOLS:
        plane = _control_plane_of(pool, change.context.related) or {}
        name = f"{plane.get('kind')} {name_of(plane)}"
        yield from pool_faults(change, POOL_VERSION, name, latest_version(plane, _PLANE_VERSION))


def _control_plane_of(pool: JsonObject, related: Lookup) -> JsonObject | None:
    cluster = find_named(related, CLUSTER, namespace_of(pool), text_at(pool, ("spec", "clusterName")))
    name = cluster and text_at(cluster, (*CONTROL_PLANE_REFERENCE, "name"))
    if not cluster or not name:
        return None
    return find_named(related, referenced_kind(cluster, CONTROL_PLANE_REFERENCE), namespace_of(pool), name)


def _numbers(version: str) -> tuple[int, ...]:
    """Empty for text that is no version, which is then neither lower nor higher than any other."""
    match = _NUMBERS.match(version)
    return tuple(int(part) for part in match.groups() if part) if match else ()
