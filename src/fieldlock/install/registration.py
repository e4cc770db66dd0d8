"""The mutating and the validating webhook configuration, which make the API server call the webhook."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from fieldlock.documents.templates import Templates
from fieldlock.engine.guard import PROTECT, PROTECTED, UNGUARDED
from fieldlock.engine.registration import Coverage, match_conditions, resource_rules
from fieldlock.model.values import JsonObject

fill = Templates("fieldlock.install").fill


class WebhookOptions(Struct, frozen=True, kw_only=True):
    failure_policy: Literal["Fail", "Ignore"] = "Fail"
    guard: Literal["all", "objects", "off"] = "all"
    """`objects` guards labelled objects, and `all` also the Namespaces and CRDs that hold them."""
    excluded_namespaces: tuple[str, ...] = ()
    timeout_seconds: int = 5


def webhook_configurations(
    name: str,
    coverages: Sequence[Coverage],
    client_config: Callable[[str], JsonObject],
    options: WebhookOptions,
    annotations: dict[str, str] | None = None,
) -> list[JsonObject]:
    """`client_config` says how the API server reaches one of the webhook's paths."""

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

    # Appliers delete only over a refused update of the object itself, so nothing else needs an early answer.
    updated = (each for each in coverages if "UPDATE" in each.operations)
    updates = [each._replace(operations=("UPDATE",), subresources=()) for each in updated]
    mutating = webhook("early", "/early", resource_rules(updates), matchConditions=match_conditions(updates))
    conditions = match_conditions(coverages)
    validating = webhook("validate", "/validate", resource_rules(coverages), matchConditions=conditions)
    if options.guard != "off":
        unguarded = [f"{kind.group}/{resource}" for kind, resource in UNGUARDED.items()]
        guarded = fill("guard-objects", label={PROTECT: PROTECTED}, unguarded=unguarded)
        validating += webhook("guard", "/validate", **guarded)
    if options.guard == "all":
        validating += webhook("holders.guard", "/validate", **fill("guard-namespaces-and-crds"))
    both = fill("webhook-configurations", name=name, annotations=annotations, mutating=mutating, validating=validating)
    return list(both)
