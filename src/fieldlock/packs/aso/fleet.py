"""Checks that read a cluster's other pools and owners. Only a plan runs them, as it sees a whole change at once."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, NothingToAsk, Query, find_named
from fieldlock.model.objects import GroupKind, group_kind_of, id_of, is_terminating, name_of, namespace_of, text_at
from fieldlock.model.rules import Change, EmbeddedFinding
from fieldlock.model.values import JsonObject, maps_at, value_at
from fieldlock.packs import cluster_api
from fieldlock.packs.aks.upgrades import POOL_VERSION, latest_version, pool_faults
from fieldlock.packs.aso import AGENT_POOL, CONTROL_PLANE, INFRASTRUCTURE, MANAGED_CLUSTER, POOL
from fieldlock.packs.aso.checks import KUBERNETES_VERSION, leaves_azure_alone
from fieldlock.packs.aso.related import pools_of

_RESOURCES = ("spec", "resources")
_MODE = ("spec", "mode")
_OWNER = ("spec", "owner", "name")
_AGENT_POOL_VERSION = ("spec", "orchestratorVersion")

# For each set of objects, the owners of each embedded name. Without it, checking a fleet would take quadratic time.
_owners: WeakKeyDictionary[Lookup, dict[tuple[str, GroupKind, str], list[JsonObject]]] = WeakKeyDictionary()


def embeds_its_own_names(change: Change) -> Iterator[Finding]:
    """Only an entry that the change adds is reported, so that it is the newcomer which is named."""
    owner = change.subject
    had = {(group_kind_of(entry), name_of(entry)) for entry in maps_at(change.old, _RESOURCES)}
    for index, entry in enumerate(maps_at(owner, _RESOURCES)):
        if (group_kind_of(entry), name_of(entry)) in had or not name_of(entry):
            continue
        owners = _owners_of(entry, namespace_of(owner), change.context.related)
        if other := next((each for each in owners if id_of(each) != id_of(owner)), None):
            yield EmbeddedFinding(
                path=(*_RESOURCES, index, "metadata", "name"),
                rule="",
                message=f"{other['kind']} {name_of(other)} embeds a {entry.get('kind')} of this name too, "
                "so each would overwrite the other's, and deleting either would delete it",
                new=name_of(entry),
            )


def owner_keeps_a_system_pool(change: Change) -> Iterator[Finding]:
    index, before = _embedded_pool(change.old)
    if change.old is change.new or value_at(before, _MODE) != "System":
        return
    now, after = _embedded_pool(change.new)
    # A mode that is left out stays as it is in Azure.
    if value_at(after, _MODE, "System") == "System" if after else leaves_azure_alone(before, change.context):
        return
    related, namespace = change.context.related, namespace_of(change.subject)
    name = _cluster_name(change.subject, related) or _cluster_name(change.subject, change.context.related_before)
    if not name:
        raise NothingToAsk("its MachinePool is not in the input, so this may be the cluster's last System pool")
    cluster = find_named(related, cluster_api.CLUSTER, namespace, name)
    if cluster is None and not find_named(change.context.related_before, cluster_api.CLUSTER, namespace, name):
        raise NothingToAsk(f"Cluster {name} is not in the input, so this may be its last System pool")
    if cluster is None or is_terminating(cluster):
        return
    others = (pool for pool, _ in pools_of(cluster, related) if name_of(pool) != name_of(change.subject))
    if not any(value_at(_embedded_pool(pool)[1], _MODE) == "System" for pool in others) and not _has_system_pool(
        text_at(before, _OWNER), namespace, name_of(before), related
    ):
        path = (*_RESOURCES, now if after else index, *_MODE)
        message = f"this is the last System pool of Cluster {name}"
        yield EmbeddedFinding(path=path, rule="", message=message, old="System", new=value_at(after, _MODE))


def agent_pool_keeps_a_system_pool(change: Change) -> Iterator[Finding]:
    """For an agent pool that no owner embeds."""
    pool, related = change.subject, change.context.related
    if value_at(change.old, _MODE) != "System" or (change.new and value_at(pool, _MODE, "System") == "System"):
        return
    namespace, owner = namespace_of(pool), text_at(pool, _OWNER)
    if _owners_of(pool, namespace, change.context.related_before) or leaves_azure_alone(pool, change.context):
        return
    if find_named(related, MANAGED_CLUSTER, namespace, owner) and not _has_system_pool(
        owner, namespace, name_of(pool), related
    ):
        message = f"ManagedCluster {owner} has no other System pool in the input, and AKS refuses to lose the last"
        yield Finding(path=_MODE, rule="", message=message, old="System", new=value_at(change.new, _MODE))


def agent_pool_follows_its_cluster(change: Change) -> Iterator[Finding]:
    """A version that is derived from a MachinePool is reported there, by the aks pack."""
    pool, related = change.subject, change.context.related
    if value_at(change.old, _AGENT_POOL_VERSION) == value_at(pool, _AGENT_POOL_VERSION):
        return
    namespace, owner = namespace_of(pool), text_at(pool, _OWNER)
    if not any(text_at(_machine_pool(each, related), POOL_VERSION) for each in _owners_of(pool, namespace, related)):
        cluster = find_named(related, MANAGED_CLUSTER, namespace, owner) or {}
        version = latest_version(cluster, KUBERNETES_VERSION)
        yield from pool_faults(change, _AGENT_POOL_VERSION, f"ManagedCluster {owner}", version)


def _has_system_pool(cluster_name: str, namespace: str, besides: str, related: Lookup) -> bool:
    """Among the ManagedCluster's own profiles and the agent pools that stand alone."""
    pools = related.find(Query(AGENT_POOL, namespace, ((_OWNER, cluster_name), (_MODE, "System"))))
    profiles = maps_at(find_named(related, MANAGED_CLUSTER, namespace, cluster_name), ("spec", "agentPoolProfiles"))
    return any(name_of(pool) != besides for pool in pools) or any(each.get("mode") == "System" for each in profiles)


def _embedded_pool(owner: JsonObject | None) -> tuple[int, JsonObject]:
    entries = enumerate(maps_at(owner, _RESOURCES))
    return next(((index, entry) for index, entry in entries if group_kind_of(entry) == AGENT_POOL), (0, {}))


def _machine_pool(pool: JsonObject, related: Lookup) -> JsonObject:
    return cluster_api.parent(related, cluster_api.MACHINE_POOL, cluster_api.POOL_REFERENCE, pool) or {}


def _cluster_name(pool: JsonObject, related: Lookup) -> str:
    return text_at(_machine_pool(pool, related), ("spec", "clusterName"))


def _owners_of(entry: JsonObject, namespace: str, related: Lookup) -> list[JsonObject]:
    if related not in _owners:
        index: dict[tuple[str, GroupKind, str], list[JsonObject]] = {}
        for kind in (INFRASTRUCTURE, CONTROL_PLANE, POOL):
            for owner in related.find(Query(kind)):
                for each in maps_at(owner, _RESOURCES):
                    index.setdefault((namespace_of(owner), group_kind_of(each), name_of(each)), []).append(owner)
        _owners[related] = index
    return _owners[related].get((namespace, group_kind_of(entry), name_of(entry)), [])
