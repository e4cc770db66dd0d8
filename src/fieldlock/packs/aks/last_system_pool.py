"""An AKS cluster must keep a System pool. In Python, because a pool's cluster is found in two ways."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, NothingToAsk, Query, find_named
from fieldlock.model.objects import GroupKind, annotation_of, is_terminating, label_of, name_of, namespace_of, text_at
from fieldlock.model.rules import Change
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.cluster_api import CLUSTER, CLUSTER_LABEL, MACHINE_POOL, POOL_REFERENCE, referrer

_POOL = GroupKind("infrastructure.cluster.x-k8s.io", "AzureManagedMachinePool")
_MODE = ("spec", "mode")
_MOVING = "clusterctl.cluster.x-k8s.io/delete-for-move"


def keep_a_system_pool(change: Change) -> Iterator[Finding]:
    if value_at(change.old, _MODE) != "System" or value_at(change.new, _MODE) == "System":
        return
    pool, related = change.subject, change.context.related
    before = change.context.related_before
    cluster_name = _cluster_name(pool, related) or _cluster_name(pool, before)
    if cluster_name is None:
        return
    cluster = find_named(related, CLUSTER, namespace_of(pool), cluster_name)
    if cluster is None and not related.complete:
        if find_named(before, CLUSTER, namespace_of(pool), cluster_name):
            return  # The same change deletes the Cluster.
        raise NothingToAsk(f"Cluster {cluster_name} is not in the input, so this may be its last System pool")
    if cluster is None:
        yield _refusal(change, f"the pool's Cluster {cluster_name} does not exist")
    elif not (is_terminating(cluster) or annotation_of(pool, _MOVING) is not None):
        system_pools = related.find(Query(_POOL, namespace_of(pool), ((_MODE, "System"),)))
        others = (other for other in system_pools if name_of(other) != name_of(pool))
        if not any(_cluster_name(other, related) == cluster_name for other in others):
            yield _refusal(change, f"this is the last System pool of Cluster {cluster_name}")


def _cluster_name(pool: JsonObject, lookup: Lookup) -> str | None:
    """In a cluster, the label decides. Manifests lack it, so there the pool's MachinePool does."""
    label = label_of(pool, CLUSTER_LABEL)
    if label is not None or lookup.complete:
        return label
    machine_pool = referrer(lookup, MACHINE_POOL, POOL_REFERENCE, pool)
    return (machine_pool and text_at(machine_pool, ("spec", "clusterName"))) or None


def _refusal(change: Change, message: str) -> Finding:
    return Finding(path=_MODE, rule="", message=message, old="System", new=value_at(change.new, _MODE))
