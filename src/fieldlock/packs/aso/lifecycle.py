"""Pausing and deleting."""

from fieldlock.embedded.mutation import Mutation
from fieldlock.model.lookup import Lookup, NothingToAsk
from fieldlock.model.objects import annotation_of, group_kind_of, is_terminating
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.aso.names import OWNER_GROUP, POOL, RECONCILE_POLICY
from fieldlock.packs.aso.related import check_family, cluster_of, source
from fieldlock.packs.cluster_api import BLOCK_MOVE, CLUSTER, PAUSED
from fieldlock.policy.derive_entries import Lifecycle, Pause


def _pause_reason(mutation: Mutation) -> str | None:
    owner = mutation.owner
    if annotation_of(owner, PAUSED) is not None:
        reason = source(owner, ("metadata", "annotations", PAUSED))
    elif value_at(cluster := cluster_of(owner, mutation.related), ("spec", "paused")) is True:
        reason = source(cluster, ("spec", "paused"))
    else:
        return None
    # A pool, unlike the other two, is not even paused without the right Cluster. Its deletion must be, though.
    if group_kind_of(owner) == POOL and not is_terminating(owner):
        check_family(mutation)
    return reason


def _goes_with_its_cluster(owner: JsonObject, related: Lookup) -> bool:
    """AKS refuses to delete a cluster's last pool, and deletes every pool with the cluster."""
    try:
        return group_kind_of(owner) == POOL and is_terminating(cluster_of(owner, related))
    except NothingToAsk:
        return False


def _leaves_azure_alone(obj: JsonObject) -> bool:
    group = group_kind_of(obj).group
    if group == OWNER_GROUP:
        entries = value_at(obj, ("spec", "resources"), [])
        return isinstance(entries, list) and all(not isinstance(e, dict) or _leaves_azure_alone(e) for e in entries)
    return not group.endswith(".azure.com") or annotation_of(obj, RECONCILE_POLICY) in ("skip", "detach-on-delete")


RESOURCE_LIFECYCLE = Lifecycle(spares=_leaves_azure_alone)
OWNER_LIFECYCLE = Lifecycle(
    pause=Pause(
        reason=_pause_reason,
        annotations={RECONCILE_POLICY: "skip"},
        until_paused={BLOCK_MOVE: "true"},
        reads=(CLUSTER,),
    ),
    goes_with_parent=_goes_with_its_cluster,
    spares=_leaves_azure_alone,
)
