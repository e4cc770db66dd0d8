"""What a control plane derives in its ManagedCluster, and a machine pool in its agent pool; and what pauses them.

Unlike CAPZ, this passes no resource through a typed object, so it drops no field and converts no API version.
"""

from functools import partial

from fieldlock.embedded.mutation import Mutation, MutatorError, Resource
from fieldlock.model.objects import annotation_of, group_kind_of, is_stored, is_terminating, name_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at
from fieldlock.packs.aks.upgrades import POOL_VERSION
from fieldlock.packs.aso import AGENT_POOL, MANAGED_CLUSTER, POOL
from fieldlock.packs.aso.related import check_cluster, cluster_of, machine_pool_of, pools_of, read, source, version_at
from fieldlock.packs.cluster_api import PAUSED, REPLICAS_MANAGED_BY, autoscaler_minimum

_POOLS = "the cluster's AzureASOManagedMachinePools"
_PROFILES = "spec.agentPoolProfiles"
_SECRETS = "spec.operatorSpec.secrets"
_AKS = "aks"
_REPLICAS: FieldPath = ("spec", "replicas")


def pause_reason(mutation: Mutation) -> str | None:
    owner = mutation.owner
    if annotation_of(owner, PAUSED) is not None:
        reason = source(owner, ("metadata", "annotations", PAUSED))
    elif value_at(cluster := cluster_of(owner, mutation.related), ("spec", "paused")) is True:
        reason = source(cluster, ("spec", "paused"))
    else:
        return None
    # A pool, unlike the other two, is not even paused without the right Cluster. Its deletion must be, though.
    if group_kind_of(owner) == POOL and not is_terminating(owner):
        check_cluster(mutation)
    return reason


def kubernetes_version(mutation: Mutation) -> None:
    path = ("spec", "version")
    mutation.first(*MANAGED_CLUSTER).require(
        "spec.kubernetesVersion", version_at(mutation.owner, path), source=source(mutation.owner, path)
    )


def _cidr(network: str, target: str, mutation: Mutation) -> None:
    managed_cluster, cluster = mutation.first(*MANAGED_CLUSTER), cluster_of(mutation.owner, mutation.related)
    blocks = ("spec", "clusterNetwork", network, "cidrBlocks")
    if read(cluster, blocks, list):
        managed_cluster.require(target, read(cluster, (*blocks, 0), str), source=source(cluster, (*blocks, 0)))


service_cidr = partial(_cidr, "services", "spec.networkProfile.serviceCidr")
pod_cidr = partial(_cidr, "pods", "spec.networkProfile.podCidr")


def agent_pool_profiles(mutation: Mutation) -> None:
    """AKS cannot create a cluster that has no pools. Afterwards each pool is managed by its own object."""
    managed_cluster = mutation.first(*MANAGED_CLUSTER)
    is_written = managed_cluster.get(_PROFILES, list) is not None
    managed_cluster.forbid(_PROFILES, source=_POOLS)
    if managed_cluster.created or value_at(managed_cluster.live(), ("status", "agentPoolProfiles"), None):
        return
    profiles: list[JsonObject] = []
    names = []
    for pool, has_machine_pool in pools_of(cluster_of(mutation.owner, mutation.related), mutation.related):
        if not has_machine_pool:
            return
        agent_pools = [entry for entry in mutation.resources_of(pool) if group_kind_of(entry) == AGENT_POOL]
        profiles += map(_profile, agent_pools[:1])
        names.append(f"{POOL.kind}/{name_of(pool)}")
    if profiles and not is_written:
        managed_cluster.require(_PROFILES, profiles, source=f"{', '.join(names)} spec.resources")


def _profile(agent_pool: JsonObject) -> JsonObject:
    spec = agent_pool.get("spec")
    members = spec.items() if isinstance(spec, dict) else ()
    kept = ((key, value) for key, value in members if key not in ("owner", "operatorSpec"))
    return {"name" if key == "azureName" else key: value for key, value in kept}


def credentials(mutation: Mutation) -> None:
    managed_cluster = mutation.first(*MANAGED_CLUSTER)
    if all(managed_cluster.get(f"{_SECRETS}.{name}", dict) is None for name in ("userCredentials", "adminCredentials")):
        cluster = cluster_of(mutation.owner, mutation.related)
        secrets = {"adminCredentials": {"name": f"{name_of(cluster)}-kubeconfig", "key": "value"}}
        managed_cluster.overwrite(_SECRETS, secrets, source=source(cluster, ("metadata", "name")))


def orchestrator_version(mutation: Mutation) -> None:
    agent_pool, machine_pool = mutation.first(*AGENT_POOL), machine_pool_of(mutation.owner, mutation.related)
    version = version_at(machine_pool, POOL_VERSION)
    agent_pool.require("spec.orchestratorVersion", version, source=source(machine_pool, POOL_VERSION))


def replicas_managed_by(mutation: Mutation) -> None:
    autoscales = _autoscales(mutation.first(*AGENT_POOL))
    machine_pool = machine_pool_of(mutation.owner, mutation.related)
    manager = _replica_manager(machine_pool, autoscales)
    if autoscales and manager != _AKS:
        raise MutatorError(
            f"enableAutoScaling is true, but the annotation {REPLICAS_MANAGED_BY} of MachinePool "
            f"{name_of(machine_pool)} gives its replicas to {manager!r}; remove one of the two"
        )
    mutation.annotate(machine_pool, REPLICAS_MANAGED_BY, manager)


def count(mutation: Mutation) -> None:
    """A pool that something else scales is seeded with the replicas, and then left alone."""
    agent_pool = mutation.first(*AGENT_POOL)
    autoscales = _autoscales(agent_pool)
    machine_pool = machine_pool_of(mutation.owner, mutation.related)
    if _replica_manager(machine_pool, autoscales) is not None and (
        agent_pool.created or value_at(agent_pool.live(), ("status", "count")) is not ABSENT
    ):
        return
    replicas, origin = read(machine_pool, _REPLICAS, int), source(machine_pool, _REPLICAS)
    if replicas is None and not is_stored(machine_pool):
        # Cluster API's webhook has yet to default it. On an update it keeps the old count, which is not known here.
        minimum = autoscaler_minimum(machine_pool)
        replicas = 1 if minimum is None else None if agent_pool.created else minimum
        origin += " (by default)"
    agent_pool.require("spec.count", None if replicas is None else int(replicas), source=origin)


def _autoscales(agent_pool: Resource) -> bool:
    return bool(agent_pool.get("spec.enableAutoScaling", bool))


def _replica_manager(machine_pool: JsonObject, autoscales: bool) -> str | None:
    """What the MachinePool's replicas-managed-by annotation should be, given whether the agent pool autoscales."""
    manager = annotation_of(machine_pool, REPLICAS_MANAGED_BY)
    if manager not in (None, _AKS):
        return manager
    return _AKS if autoscales else None
