"""Which deletions the API server sends to the delete guard, and to the guard by kind."""

import json
from collections.abc import Iterable, Sequence

from fieldlock.engine.guard import UNGUARDED
from fieldlock.engine.kind_guard import NEVER_GUARDED, GuardedUsers
from fieldlock.engine.registration import known_groups
from fieldlock.engine.resources import regular_plural
from fieldlock.kube.builtin.catalog import builtin_kinds
from fieldlock.kube.builtin.source import may_lose_data
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject
from fieldlock.policy.policy_set import PolicySet

# GKE Autopilot keeps these from webhooks, and none of them holds data.
_NEVER_NAMED = ("Node", "CertificateSigningRequest", "TokenReview")


def deletions_of_any_kind() -> list[JsonObject]:
    return [_deletions(["*"], ["*"])]


def deletions_of_known_kinds(
    builtin: Iterable[GroupKind], policies: PolicySet, crds: Sequence[JsonObject]
) -> list[JsonObject]:
    """These built-in kinds, and by name each group of the catalogue, the policies and `crds`."""
    resources: dict[str, list[str]] = {}
    for kind in builtin:
        if kind not in UNGUARDED and kind.kind not in _NEVER_NAMED:
            resources.setdefault(kind.group, []).append(regular_plural(kind.kind))
    groups = known_groups(policies, crds) - _builtin_groups()
    return [*(_deletions([group], names) for group, names in resources.items()), _deletions(sorted(groups), ["*"])]


def builtin_kinds_at_stake(policies: PolicySet) -> list[GroupKind]:
    """The built-in kinds whose deletion can lose data."""

    def is_at_stake(kind: GroupKind) -> bool:
        return any(each.spec.deletion_loses or each.embeds(kind) for each in policies.policies_for(kind))

    return [kind for kind in builtin_kinds() if may_lose_data(kind) or is_at_stake(kind)]


def kind_guard_conditions(users: GuardedUsers, at_stake: Iterable[GroupKind]) -> list[JsonObject]:
    """The API server itself lets all other deletions pass, so they go on while the webhook is down."""
    user, group = "request.userInfo.username", "request.resource.group"
    resources = [f"{kind.group}/{regular_plural(kind.kind)}" for kind in at_stake]
    expressions = {
        "user-is-guarded": f"{user}.matches({_cel(users.pattern)}) && !({user} in {_cel(NEVER_GUARDED)})",
        "kind-may-lose-data": (
            f"!({group} in {_cel(sorted(_builtin_groups()))}) || "
            f"({group} + '/' + request.resource.resource) in {_cel(resources)}"
        ),
    }
    return [{"name": name, "expression": expression} for name, expression in expressions.items()]


def _builtin_groups() -> set[str]:
    return {kind.group for kind in builtin_kinds()}


def _cel(value: str | Sequence[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _deletions(groups: list[str], resources: list[str]) -> JsonObject:
    return {"apiGroups": groups, "apiVersions": ["*"], "resources": resources, "operations": ["DELETE"]}
