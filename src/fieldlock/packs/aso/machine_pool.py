"""The mutators of an AzureASOManagedMachinePool, whose target is its ManagedClustersAgentPool."""

from fieldlock.embedded.mutation import Mutation
from fieldlock.embedded.outcome import MutatorError
from fieldlock.embedded.resource import Resource
from fieldlock.model.objects import annotation_of, is_stored, name_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at
from fieldlock.packs.aso.names import AGENT_POOL
from fieldlock.packs.aso.related import machine_pool_of, read, source, version_at
from fieldlock.packs.cluster_api import MACHINE_POOL, REPLICAS_MANAGED_BY, autoscaler_minimum
from fieldlock.policy.derive_entries import PythonMutator
from fieldlock.policy.format import DeriveTarget

_AKS = "aks"
_REPLICAS: FieldPath = ("spec", "replicas")
_VERSION: FieldPath = ("spec", "template", "spec", "version")


def _orchestrator_version(mutation: Mutation) -> None:
    agent_pool, machine_pool = mutation.first(*AGENT_POOL), machine_pool_of(mutation.owner, mutation.related)
    version = version_at(machine_pool, _VERSION)
    agent_pool.require("spec.orchestratorVersion", version, source=source(machine_pool, _VERSION))


def _replicas_managed_by(mutation: Mutation) -> None:
    autoscales = _autoscales(mutation.first(*AGENT_POOL))
    machine_pool = machine_pool_of(mutation.owner, mutation.related)
    manager = _replica_manager(machine_pool, autoscales)
    if autoscales and manager != _AKS:
        raise MutatorError(
            f"enableAutoScaling is true, but the annotation {REPLICAS_MANAGED_BY} of MachinePool "
            f"{name_of(machine_pool)} gives its replicas to {manager!r}; remove one of the two"
        )
    mutation.annotate(machine_pool, REPLICAS_MANAGED_BY, manager)


def _count(mutation: Mutation) -> None:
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
    """The annotation, once the agent pool has had its say."""
    manager = annotation_of(machine_pool, REPLICAS_MANAGED_BY)
    if manager not in (None, _AKS):
        return manager
    return _AKS if autoscales else None


_TARGET = DeriveTarget(group=AGENT_POOL.group, kind=AGENT_POOL.kind)

POOL_MUTATORS = (
    PythonMutator(
        function=_orchestrator_version,
        target=_TARGET,
        path="spec.orchestratorVersion",
        source="MachinePool spec.template.spec.version, without its v",
        reads=(MACHINE_POOL,),
    ),
    PythonMutator(
        name="replicas-managed-by", function=_replicas_managed_by, reads=(MACHINE_POOL,), annotates=(MACHINE_POOL,)
    ),
    PythonMutator(
        function=_count,
        target=_TARGET,
        path="spec.count",
        source="MachinePool spec.replicas, except in an autoscaled pool that exists",
        reads=(MACHINE_POOL, AGENT_POOL),
    ),
)
