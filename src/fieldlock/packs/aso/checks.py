"""The warnings about a Kubernetes version, and what deleting an object does in Azure."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, find_named
from fieldlock.model.objects import (
    NAMESPACE,
    annotation_of,
    group_kind_of,
    is_terminating,
    namespace_of,
    text_at,
)
from fieldlock.model.rules import Change, Context
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.aks.upgrades import is_lower, skipped_minor
from fieldlock.packs.aso import OWNER_GROUP, POOL, RECONCILE_POLICY
from fieldlock.packs.aso.related import cluster_of

KUBERNETES_VERSION = ("spec", "kubernetesVersion")


def no_downgrade(change: Change) -> Iterator[Finding]:
    old, new = (text_at(side or {}, KUBERNETES_VERSION) for side in (change.old, change.new))
    if is_lower(new, than=old):
        message = "AKS is not likely to allow a downgrade"
        yield Finding(path=KUBERNETES_VERSION, rule="", message=message, old=old, new=new)


def no_skipped_minor(change: Change) -> Iterator[Finding]:
    return skipped_minor(change, KUBERNETES_VERSION)


def goes_with_its_cluster(owner: JsonObject, related: Lookup) -> bool:
    """AKS refuses to delete a cluster's last pool, and deletes every pool with the cluster."""
    try:
        return group_kind_of(owner) == POOL and is_terminating(cluster_of(owner, related))
    except NothingToAsk:
        return False


def leaves_azure_alone(obj: JsonObject, context: Context) -> bool:
    group = group_kind_of(obj).group
    if group == OWNER_GROUP:
        entries = value_at(obj, ("spec", "resources"), [])
        return isinstance(entries, list) and all(leaves_azure_alone(e, context) for e in entries if isinstance(e, dict))
    if not group.endswith(".azure.com"):
        return True
    return (annotation_of(obj, RECONCILE_POLICY) or _policy_of_namespace(obj, context)) in ("skip", "detach-on-delete")


def _policy_of_namespace(obj: JsonObject, context: Context) -> str | None:
    if context.at_admission:  # The webhook has no right to read Namespaces.
        return None
    try:
        namespace = find_named(context.related, NAMESPACE, None, namespace_of(obj))
    except (LookupFailed, NothingToAsk):
        return None
    return annotation_of(namespace or {}, RECONCILE_POLICY)
