"""The warning about a Kubernetes downgrade, and what deleting an object does in Azure."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, NothingToAsk
from fieldlock.model.objects import annotation_of, group_kind_of, is_terminating, text_at
from fieldlock.model.rules import Change
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.aso import OWNER_GROUP, POOL, RECONCILE_POLICY
from fieldlock.packs.aso.related import cluster_of

_VERSION = ("spec", "kubernetesVersion")


def no_downgrade(change: Change) -> Iterator[Finding]:
    old, new = (text_at(side or {}, _VERSION) for side in (change.old, change.new))
    # `1.33` stands for whichever patch runs, so only the parts that both give are compared.
    for before, after in zip(old.removeprefix("v").split("."), new.removeprefix("v").split("."), strict=False):
        if before != after:
            if before.isdecimal() and after.isdecimal() and float(after) < float(before):
                message = "AKS is not likely to allow a downgrade"
                yield Finding(path=_VERSION, rule="", message=message, old=old, new=new)
            return


def goes_with_its_cluster(owner: JsonObject, related: Lookup) -> bool:
    """AKS refuses to delete a cluster's last pool, and deletes every pool with the cluster."""
    try:
        return group_kind_of(owner) == POOL and is_terminating(cluster_of(owner, related))
    except NothingToAsk:
        return False


def leaves_azure_alone(obj: JsonObject) -> bool:
    group = group_kind_of(obj).group
    if group == OWNER_GROUP:
        entries = value_at(obj, ("spec", "resources"), [])
        return isinstance(entries, list) and all(not isinstance(e, dict) or leaves_azure_alone(e) for e in entries)
    return not group.endswith(".azure.com") or annotation_of(obj, RECONCILE_POLICY) in ("skip", "detach-on-delete")
