"""Cluster API's kinds, annotations and references, which its providers' packs use too."""

from fieldlock.model.lookup import Lookup, Query, find_named
from fieldlock.model.objects import GroupKind, annotation_of, group_kind_of, name_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject, maps_at

CLUSTER = GroupKind("cluster.x-k8s.io", "Cluster")
MACHINE_POOL = GroupKind("cluster.x-k8s.io", "MachinePool")
CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
CONTROL_PLANE_REFERENCE: FieldPath = ("spec", "controlPlaneRef")
INFRASTRUCTURE_REFERENCE: FieldPath = ("spec", "infrastructureRef")
POOL_REFERENCE: FieldPath = ("spec", "template", "spec", "infrastructureRef")
PROBE_ANNOTATION = "topology.cluster.x-k8s.io/dry-run"
PAUSED = "cluster.x-k8s.io/paused"
REPLICAS_MANAGED_BY = "cluster.x-k8s.io/replicas-managed-by"
AUTOSCALER_BOUNDS = [f"cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size" for end in ("min", "max")]


def is_template_probe(obj: JsonObject, dry_run: bool) -> bool:
    """Whether the topology controller is only asking what an object would look like, to see if it must rotate it."""
    return dry_run and annotation_of(obj, PROBE_ANNOTATION) is not None


def referenced_kind(obj: JsonObject, reference: FieldPath) -> GroupKind:
    """A reference has `apiGroup` in v1beta2 and `apiVersion` in v1beta1."""
    group = text_at(obj, (*reference, "apiGroup")) or text_at(obj, (*reference, "apiVersion")).rpartition("/")[0]
    return GroupKind(group, text_at(obj, (*reference, "kind")))


def referrer(lookup: Lookup, kind: GroupKind, reference: FieldPath, target: JsonObject) -> JsonObject | None:
    """The object of `kind` whose reference names `target`."""
    candidates = lookup.find(Query(kind, namespace_of(target), (((*reference, "name"), name_of(target)),)))
    return next((obj for obj in candidates if referenced_kind(obj, reference) == group_kind_of(target)), None)


def parent(lookup: Lookup, kind: GroupKind, reference: FieldPath, child: JsonObject) -> JsonObject | None:
    """By the owner reference that Cluster API adds at run time, or else by the reference that it is made from."""
    for owner in maps_at(child, ("metadata", "ownerReferences")):
        if group_kind_of(owner) == kind:
            return find_named(lookup, kind, namespace_of(child), text_at(owner, ("name",)))
    return referrer(lookup, kind, reference, child)


def autoscaler_minimum(machine_pool: JsonObject) -> int | None:
    """The replicas of a new MachinePool that gives none, if both of the cluster autoscaler's bounds are on it."""
    bounds = [annotation_of(machine_pool, key) or "" for key in AUTOSCALER_BOUNDS]
    return int(bounds[0]) if all(bound.isdecimal() and len(bound) <= 10 for bound in bounds) else None
