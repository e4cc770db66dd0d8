"""Which owner kinds the controller runs, and the least that it must be allowed for them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from fieldlock.embedded.embedding import Embedding
from fieldlock.engine.resources import Resources, regular_plural
from fieldlock.model.errors import InputError, suggest
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject
from fieldlock.policy.policy_set import PolicySet

DEFAULT_LEASE = "fieldlock-reconcile"

_READ = ("list", "watch")


class Permission(NamedTuple):
    group: str
    resource: str
    verbs: tuple[str, ...]
    names: tuple[str, ...] = ()
    scope: Literal["owners", "cluster", "lease"] = "owners"
    """Where it is needed: in the namespaces of the owners, cluster-wide, or in the namespace of the Lease."""

    def as_rule(self) -> JsonObject:
        """As one of a Role's `rules`."""
        rule = {"apiGroups": [self.group], "resources": [self.resource], "verbs": list(self.verbs)}
        return {**rule, "resourceNames": list(self.names)} if self.names else rule


def owners_named(names: Iterable[str], policies: PolicySet) -> list[Embedding]:
    """Each name is `Kind` or `Kind.group`. Raises InputError."""
    known = policies.embeddings
    chosen: dict[GroupKind, Embedding] = {}
    for name in names:
        found = [owner for owner in known if name.lower() in (owner.kind.kind.lower(), str(owner.kind).lower())]
        if not found:
            advice = suggest(name, (owner.kind.kind for owner in known))
            raise InputError(f"no policy says that {name} embeds resources; {advice}")
        if len(found) > 1:
            raise InputError(f"{name} could be {' or '.join(str(owner.kind) for owner in found)}; give the group too")
        chosen[found[0].kind] = found[0]
    return list(chosen.values())


def permissions_for(
    owners: Iterable[Embedding], crds: Iterable[JsonObject] = (), lease: str = DEFAULT_LEASE
) -> list[Permission]:
    """A plural that neither a policy, a pack nor one of `crds` gives is taken to be the regular one."""
    resources = Resources(crds)
    verbs: dict[tuple[str, str], set[str]] = {("", "events"): {"create"}}
    definitions = []

    def allow(kind: GroupKind, *wanted: str, resource: str | None = None, below: str = "") -> str:
        plural = resource or resources.of(kind).name or regular_plural(kind.kind)
        verbs.setdefault((kind.group, plural + below), set()).update(wanted)
        return plural

    for owner in owners:
        definitions.append(f"{allow(owner.kind, *_READ, 'get', 'patch')}.{owner.kind.group}")
        allow(owner.kind, "patch", below="/status")
        # Some clusters ask for this of whoever sets blockOwnerDeletion.
        allow(owner.kind, "update", below="/finalizers")
        for kind, listed in owner.kinds.items():
            allow(kind, *_READ, "get", "create", "patch", "delete", resource=listed.resource)
        for kind in owner.reads:
            allow(kind, *_READ, resource=owner.kinds[kind].resource if kind in owner.kinds else None)
        for kind in owner.annotates:
            allow(kind, "patch")
    return [
        *(Permission(group, resource, tuple(sorted(verbs[group, resource]))) for group, resource in sorted(verbs)),
        Permission("apiextensions.k8s.io", "customresourcedefinitions", ("get",), tuple(definitions), "cluster"),
        Permission("coordination.k8s.io", "leases", ("create",), (), "lease"),
        Permission("coordination.k8s.io", "leases", ("get", "update"), (lease,), "lease"),
    ]
