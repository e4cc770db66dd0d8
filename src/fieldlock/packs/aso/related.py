"""Finding an owner's Cluster, MachinePool and pools, and reading values from them."""

from fieldlock.embedded.adapters import has_type, wrong_type
from fieldlock.embedded.mutation import Mutation, MutatorError, missing
from fieldlock.model.lookup import Lookup, NothingToAsk, Query, find_named
from fieldlock.model.objects import GroupKind, group_kind_of, label_of, name_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import ABSENT, Json, JsonObject, value_at
from fieldlock.packs import cluster_api
from fieldlock.packs.aso import CONTROL_PLANE, INFRASTRUCTURE, POOL

_CLUSTER_NAME: FieldPath = ("spec", "clusterName")
_REFERENCES = {CONTROL_PLANE: cluster_api.CONTROL_PLANE_REFERENCE, INFRASTRUCTURE: cluster_api.INFRASTRUCTURE_REFERENCE}


def machine_pool_of(pool: JsonObject, related: Lookup) -> JsonObject:
    return _parent(pool, cluster_api.MACHINE_POOL, cluster_api.POOL_REFERENCE, related)


def cluster_of(owner: JsonObject, related: Lookup) -> JsonObject:
    kind = group_kind_of(owner)
    if kind != POOL:
        reference = _REFERENCES[CONTROL_PLANE if kind == CONTROL_PLANE else INFRASTRUCTURE]
        return _parent(owner, cluster_api.CLUSTER, reference, related)
    machine_pool = machine_pool_of(owner, related)
    name = text_at(machine_pool, _CLUSTER_NAME) or label_of(machine_pool, cluster_api.CLUSTER_LABEL) or ""
    cluster = find_named(related, cluster_api.CLUSTER, namespace_of(owner), name) if name else None
    if cluster is None:
        raise missing(f"Cluster {name}" if name else f"the Cluster of MachinePool {name_of(machine_pool)}", related)
    return cluster


def check_cluster(mutation: Mutation) -> None:
    """A mutator that derives nothing: the Cluster must be there, and its other half must be of these kinds too."""
    cluster = cluster_of(mutation.owner, mutation.related)
    wanted = INFRASTRUCTURE if group_kind_of(mutation.owner) == CONTROL_PLANE else CONTROL_PLANE
    reference = _REFERENCES[wanted]
    if value_at(cluster, reference) is ABSENT and value_at(cluster, ("spec", "topology")) is not ABSENT:
        raise NothingToAsk(f"the ClusterClass of Cluster {name_of(cluster)} has not been expanded")
    if cluster_api.referenced_kind(cluster, reference) != wanted:
        raise MutatorError(f"{source(cluster, reference)} must name an {wanted}")


def pools_of(cluster: JsonObject, related: Lookup) -> list[tuple[JsonObject, bool]]:
    """The cluster's pools in the order of their names, each with whether it has a MachinePool."""
    namespace, name = namespace_of(cluster), name_of(cluster)
    pools: dict[str, tuple[JsonObject, bool]] = {}
    for machine_pool in related.find(Query(cluster_api.MACHINE_POOL, namespace, ((_CLUSTER_NAME, name),))):
        if cluster_api.referenced_kind(machine_pool, cluster_api.POOL_REFERENCE) == POOL:
            pool = find_named(related, POOL, namespace, text_at(machine_pool, (*cluster_api.POOL_REFERENCE, "name")))
            if pool is not None:
                pools[name_of(pool)] = pool, True
    for pool in related.find(Query(POOL, namespace, ((("metadata", "labels", cluster_api.CLUSTER_LABEL), name),))):
        if (
            name_of(pool) not in pools
            and cluster_api.parent(related, cluster_api.MACHINE_POOL, cluster_api.POOL_REFERENCE, pool) is None
        ):
            pools[name_of(pool)] = pool, False
    return [pools[key] for key in sorted(pools)]


def read(obj: JsonObject, path: FieldPath, of_type: type) -> Json:
    """A source's value, or None. One of the wrong type, such as `${REPLICAS}`, is no fault of the owner's."""
    value = value_at(obj, path, None)
    if value is not None and not has_type(value, of_type):
        raise NothingToAsk(f"{source(obj, path)} {wrong_type(of_type, value)}")
    return value


def version_at(obj: JsonObject, path: FieldPath) -> str | None:
    """A Kubernetes version as Azure spells it."""
    version: str = read(obj, path, str) or ""
    return version.removeprefix("v") or None


def source(obj: JsonObject, path: FieldPath) -> str:
    return f"{obj.get('kind')}/{name_of(obj)} {format_path(path)}"


def _parent(child: JsonObject, kind: GroupKind, reference: FieldPath, related: Lookup) -> JsonObject:
    found = cluster_api.parent(related, kind, reference, child)
    if found is None:
        raise missing(f"the {kind.kind} whose {format_path(reference)} names {name_of(child)}", related)
    return found
