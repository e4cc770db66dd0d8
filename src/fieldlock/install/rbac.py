"""The least that the webhook and the controller must be allowed, as the `rules` of roles."""

from collections import defaultdict
from collections.abc import Iterable

from fieldlock.controller.lease import DEFAULT_LEASE
from fieldlock.embedded.embedding import Embedding
from fieldlock.engine.registration import Coverage, Read
from fieldlock.engine.resources import Resources, kind_served_as, regular_plural
from fieldlock.model.objects import CRD, GroupKind
from fieldlock.model.values import JsonObject


def _rule(group: str, resource: str, verbs: Iterable[str], names: Iterable[str] = ()) -> JsonObject:
    rule = {"apiGroups": [group], "resources": [resource], "verbs": sorted(verbs)}
    return {**rule, "resourceNames": list(names)} if names else rule


# RBAC cannot limit a list to metadata or to a label, nor leave one resource out of a wildcard.
GUARD_RULES = [_rule("*", "*", ["list"])]
LEASE_RULES = [
    _rule("coordination.k8s.io", "leases", ["create"]),
    _rule("coordination.k8s.io", "leases", ["get", "update"], [DEFAULT_LEASE]),
]


def webhook_rules(coverages: Iterable[Coverage], reads: Iterable[Read]) -> list[JsonObject]:
    """Related objects; and for a Scale, the object that it stands for and the CRD that says which field it is."""
    verbs: dict[tuple[str, str], set[str]] = defaultdict(set)
    for read in reads:
        verbs[read.kind.group, read.resource or "*"].update(read.verbs)
    crd_names: set[str | None] = set()
    for kind, resource, *_ in (coverage for coverage in coverages if "scale" in coverage.subresources):
        verbs[kind.group, resource or "*"].add("get")
        if resource is None or kind_served_as(kind.group, resource) is None:
            crd_names.add(resource and f"{resource}.{kind.group}")
    rules = [_rule(*key, verbs[key]) for key in sorted(verbs)]
    if crd_names:
        rules.append(_get_crds([] if None in crd_names else sorted(filter(None, crd_names))))
    return rules


def controller_rules(owners: Iterable[Embedding], crds: Iterable[JsonObject] = ()) -> list[JsonObject]:
    """A plural that neither a policy, a pack nor one of `crds` gives is taken to be the regular one."""
    resources = Resources(crds)
    verbs: dict[tuple[str, str], set[str]] = defaultdict(set, {("", "events"): {"create"}})
    crd_names = []

    def allow(kind: GroupKind, *wanted: str, resource: str | None = None, subresource: str = "") -> str:
        plural = resource or resources.of(kind).name or regular_plural(kind.kind)
        verbs[kind.group, plural + subresource].update(wanted)
        return plural

    for owner in owners:
        crd_names.append(f"{allow(owner.kind, 'list', 'watch', 'get', 'patch')}.{owner.kind.group}")
        allow(owner.kind, "patch", subresource="/status")
        # Some clusters ask for this of whoever sets blockOwnerDeletion.
        allow(owner.kind, "update", subresource="/finalizers")
        for kind, listed in owner.kinds.items():
            allow(kind, "list", "watch", "get", "create", "patch", "delete", resource=listed.resource)
        for kind in owner.reads:
            allow(kind, "list", "watch", resource=owner.kinds[kind].resource if kind in owner.kinds else None)
        for kind in owner.annotates:
            allow(kind, "patch")
    return [*(_rule(*key, verbs[key]) for key in sorted(verbs)), _get_crds(crd_names)]


def _get_crds(names: list[str]) -> JsonObject:
    return _rule(CRD.group, "customresourcedefinitions", ["get"], names)
