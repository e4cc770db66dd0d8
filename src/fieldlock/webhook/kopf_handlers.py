"""The webhook's answers, as handlers of a kopf operator."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Mapping
from itertools import product
from typing import Any

import kopf

from fieldlock.engine.registration import coverage_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import Lookup, NoLookup
from fieldlock.model.objects import GroupKind
from fieldlock.policy.policy_set import PolicySet
from fieldlock.webhook.admit import Phase, admit
from fieldlock.webhook.review import Request, UserInfo


def register_handlers(
    policies: PolicySet, kinds: Collection[GroupKind], related: Lookup | None, registry: kopf.OperatorRegistry | None
) -> None:
    """Both phases, as for `serve`: without the early one, the operator's other handlers could answer 422 first."""
    rulebook = Rulebook(policies.for_admission())
    phases: dict[Phase, Callable[..., Any]] = {"early": kopf.on.mutate, "validate": kopf.on.validate}
    for coverage in coverage_of(policies):
        if coverage.kind not in kinds:
            continue
        # kopf cannot hand over the parent of a Scale.
        subresources = [name for name in coverage.subresources if name != "scale"]
        for phase, version, subresource in product(phases, coverage.versions or (None,), (None, *subresources)):
            register = phases[phase](
                group=coverage.kind.group,
                kind=coverage.kind.kind,
                version=version,
                subresource=subresource,
                operations=["UPDATE"] if subresource else list(coverage.operations),
                id="-".join(filter(None, ("fieldlock", phase, str(coverage.kind).lower(), version, subresource))),
                registry=registry,
            )
            register(_handler(phase, rulebook, related or NoLookup()))


def _handler(phase: Phase, rulebook: Rulebook, related: Lookup) -> Callable[..., Coroutine[Any, Any, None]]:
    async def handle(
        *,
        old: Mapping[str, Any] | None,
        new: Mapping[str, Any] | None,
        userinfo: Mapping[str, Any],
        dryrun: bool,
        subresource: str | None,
        warnings: list[str],
        **_: Any,
    ) -> None:
        request = Request(
            uid="kopf",
            operation="CREATE" if old is None else "DELETE" if new is None else "UPDATE",
            user_info=UserInfo(userinfo.get("username", ""), tuple(userinfo.get("groups") or ())),
            object=None if new is None else dict(new),
            old_object=None if old is None else dict(old),
            dry_run=dryrun,
            sub_resource=subresource,
        )
        answer = await asyncio.to_thread(admit, request, phase, rulebook, related)
        warnings.extend(answer.warnings)
        if answer.refusal:
            # kopf sends no reason or causes, so clients go by the code and the message.
            raise kopf.AdmissionError(answer.refusal.message, code=answer.refusal.code)

    return handle
