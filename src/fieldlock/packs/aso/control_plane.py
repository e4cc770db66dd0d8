"""The mutators of an AzureASOManagedControlPlane, whose target is its ManagedCluster."""

from functools import partial

from fieldlock.embedded.mutation import Mutation
from fieldlock.model.objects import group_kind_of, name_of
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.aso.names import AGENT_POOL, MANAGED_CLUSTER, POOL
from fieldlock.packs.aso.related import cluster_of, pools_of, read, source, version_at
from fieldlock.packs.cluster_api import CLUSTER, MACHINE_POOL
from fieldlock.policy.derive_entries import PythonMutator
from fieldlock.policy.format import DeriveTarget

_POOLS = "the cluster's AzureASOManagedMachinePools"
_PROFILES = "spec.agentPoolProfiles"
_SECRETS = "spec.operatorSpec.secrets"


def _kubernetes_version(mutation: Mutation) -> None:
    path = ("spec", "version")
    mutation.first(*MANAGED_CLUSTER).require(
        "spec.kubernetesVersion", version_at(mutation.owner, path), source=source(mutation.owner, path)
    )


def _cidr(network: str, target: str, mutation: Mutation) -> None:
    managed_cluster, cluster = mutation.first(*MANAGED_CLUSTER), cluster_of(mutation.owner, mutation.related)
    blocks = ("spec", "clusterNetwork", network, "cidrBlocks")
    if read(cluster, blocks, list):
        managed_cluster.require(target, read(cluster, (*blocks, 0), str), source=source(cluster, (*blocks, 0)))


def _agent_pool_profiles(mutation: Mutation) -> None:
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
    return {
        "name" if key == "azureName" else key: value for key, value in members if key not in ("owner", "operatorSpec")
    }


def _credentials(mutation: Mutation) -> None:
    managed_cluster = mutation.first(*MANAGED_CLUSTER)
    if all(managed_cluster.get(f"{_SECRETS}.{name}", dict) is None for name in ("userCredentials", "adminCredentials")):
        cluster = cluster_of(mutation.owner, mutation.related)
        secrets = {"adminCredentials": {"name": f"{name_of(cluster)}-kubeconfig", "key": "value"}}
        managed_cluster.overwrite(_SECRETS, secrets, source=source(cluster, ("metadata", "name")))


_TARGET = DeriveTarget(group=MANAGED_CLUSTER.group, kind=MANAGED_CLUSTER.kind)

CONTROL_PLANE_MUTATORS = (
    PythonMutator(
        function=_kubernetes_version,
        target=_TARGET,
        path="spec.kubernetesVersion",
        source="AzureASOManagedControlPlane spec.version, without its v",
    ),
    *(
        PythonMutator(
            function=partial(_cidr, network, path),
            target=_TARGET,
            path=path,
            source=f"Cluster spec.clusterNetwork.{network}.cidrBlocks[0]",
            reads=(CLUSTER,),
        )
        for network, path in (("services", "spec.networkProfile.serviceCidr"), ("pods", "spec.networkProfile.podCidr"))
    ),
    PythonMutator(
        function=_agent_pool_profiles,
        target=_TARGET,
        path=_PROFILES,
        source=f"{_POOLS}, until the cluster is created",
        reads=(CLUSTER, MACHINE_POOL, POOL, MANAGED_CLUSTER, AGENT_POOL),
    ),
    PythonMutator(
        function=_credentials,
        target=_TARGET,
        path=_SECRETS,
        source="Cluster metadata.name, unless credentials are written",
        reads=(CLUSTER,),
    ),
)
