"""The mutating and the validating webhook configuration, which make the API server call the webhook."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from fieldlock.appliers.registry import KEEPING_ANNOTATIONS
from fieldlock.documents.templates import Templates
from fieldlock.engine.guard import PROTECT, PROTECTED, UNGUARDED
from fieldlock.engine.kind_guard import KIND_GUARD_WEBHOOK, OPTED_OUT, GuardedUsers, guarded_users
from fieldlock.engine.registration import Coverage, by_versions, coverage_of, match_conditions, resource_rules
from fieldlock.install.guards import (
    builtin_kinds_at_stake,
    deletions_of_any_kind,
    deletions_of_known_kinds,
    kind_guard_conditions,
)
from fieldlock.kube.builtin.catalog import builtin_kinds
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject
from fieldlock.policy.policy_set import PolicySet

fill = Templates("fieldlock.install").fill


class WebhookOptions(Struct, frozen=True, kw_only=True):
    failure_policy: Literal["Fail", "Ignore"] = "Fail"
    guard: Literal["all", "objects", "off"] = "all"
    """`objects` guards labelled objects, and `all` also the Namespaces and CRDs that hold them."""
    guard_kinds: bool = False
    guard_users: tuple[str, ...] = ()
    """Those whom the guard by kind holds back, besides Flux and Argo CD."""
    guard_groups: Literal["all", "known"] = "all"
    """With `known`, both guards name API groups instead of using a wildcard."""
    excluded_namespaces: tuple[str, ...] = ()
    timeout_seconds: int = 5

    @property
    def guarded_users(self) -> GuardedUsers | None:
        return guarded_users(self.guard_kinds, self.guard_users)


def webhook_configurations(
    name: str,
    policies: PolicySet,
    crds: Sequence[JsonObject],
    client_config: Callable[[str], JsonObject],
    options: WebhookOptions,
    annotations: dict[str, str] | None = None,
) -> list[JsonObject]:
    """`client_config` says how the API server reaches one of the webhook's paths."""
    coverages = coverage_of(policies, crds)

    def webhook(label: str, path: str, rules: list[JsonObject], **more: object) -> list[JsonObject]:
        common = fill(
            "webhook",
            name=label,
            client_config=client_config(path),
            rules=rules,
            excluded=list(dict.fromkeys(options.excluded_namespaces)),
            failure_policy=options.failure_policy,
            timeout=options.timeout_seconds,
        )
        if not options.excluded_namespaces:
            del common["namespaceSelector"]
        return [common | {key: value for key, value in more.items() if value}] if rules else []

    def phase(name: str, covered: Sequence[Coverage]) -> list[JsonObject]:
        webhooks = []
        for versions, group in by_versions(covered).items():
            label, conditions = ".".join((*versions, name)), match_conditions(group)
            webhooks += webhook(label, f"/{name}", resource_rules(group), matchConditions=conditions)
        return webhooks

    def deletions_of(builtin: Sequence[GroupKind]) -> list[JsonObject]:
        is_open = options.guard_groups == "all"
        return deletions_of_any_kind() if is_open else deletions_of_known_kinds(builtin, policies, crds)

    # Appliers delete only over a refused update of the object itself, so nothing else needs an early answer.
    updated = (each for each in coverages if "UPDATE" in each.operations)
    updates = [each._replace(operations=("UPDATE",), subresources=()) for each in updated]
    mutating, validating = phase("early", updates), phase("validate", coverages)
    if options.guard != "off":
        unguarded = [f"{kind.group}/{resource}" for kind, resource in UNGUARDED.items()]
        rules = deletions_of(builtin_kinds())
        guarded = fill("guard-objects", rules=rules, label={PROTECT: PROTECTED}, unguarded=unguarded)
        validating += webhook("guard", "/validate", **guarded)
    if options.guard == "all":
        validating += webhook("holders.guard", "/validate", **fill("guard-namespaces-and-crds"))
    if users := options.guarded_users:
        at_stake = builtin_kinds_at_stake(policies)
        rules, conditions = deletions_of(at_stake), kind_guard_conditions(users, at_stake)
        by_kind = fill("guard-kinds", rules=rules, label=PROTECT, opted_out=OPTED_OUT, conditions=conditions)
        validating += webhook(KIND_GUARD_WEBHOOK, "/guard", **by_kind)
    # No webhook can guard its own configuration, and a sync that prunes everything deletes that first.
    kept = (annotations or {}) | KEEPING_ANNOTATIONS if users else annotations
    metadata = {"name": name, "annotations": annotations, "validating_annotations": kept}
    return list(fill("webhook-configurations", mutating=mutating, validating=validating, **metadata))
