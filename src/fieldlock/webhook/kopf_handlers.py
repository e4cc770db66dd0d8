"""The webhook's answers, as handlers of a kopf operator."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Mapping
from itertools import product
from typing import Any

import kopf

from fieldlock.engine.guard import PROTECT, PROTECTED, UNGUARDED
from fieldlock.engine.registration import coverage_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import Lookup, NoLookup
from fieldlock.model.objects import GroupKind
from fieldlock.webhook.admit import Phase, admit
from fieldlock.webhook.review import Request, UserInfo
from fieldlock.webhook.rulebook import AdmissionRulebook


def register_handlers(
    rulebook: AdmissionRulebook,
    kinds: Collection[GroupKind],
    related: Lookup | None,
    registry: kopf.OperatorRegistry | None,
) -> None:
    """Both phases, as for `serve`: without the early one, the operator's other handlers could answer 422 first."""

    def register(name: str, phase: Phase, kind: GroupKind, version: str | None = None, **filters: Any) -> None:
        # Given a kind and no version, kopf takes only the group's preferred version, which the kind may not have.
        def selects(resource: kopf.Resource) -> bool:
            return (resource.group, resource.kind) == kind and version in (None, resource.version)

        parts = ("fieldlock", name, str(kind).lower(), version, filters.get("subresource"))
        on: Callable[..., Any] = kopf.on.mutate if phase == "early" else kopf.on.validate
        decorator = on(selects, id="-".join(filter(None, parts)), registry=registry, **filters)
        decorator(_handler(phase, rulebook, related or NoLookup()))

    # kopf makes a webhook of each handler, so the API server converts a write to the version of each.
    covered = {
        (coverage.kind, version): coverage
        for coverage in coverage_of(rulebook.policies)
        for version in coverage.versions or (None,)
        if coverage.kind in kinds
    }
    phases: tuple[Phase, ...] = ("early", "validate")
    for (kind, version), coverage in covered.items():
        # kopf cannot hand over the parent of a Scale.
        subresources = [name for name in coverage.subresources if name != "scale"]
        for phase, subresource in product(phases, (None, *subresources)):
            operations = ["UPDATE"] if subresource else list(coverage.operations)
            register(phase, phase, kind, version=version, subresource=subresource, operations=operations)
    for kind in sorted(kinds):
        if kind not in UNGUARDED:
            register("protect", "validate", kind, operations=["DELETE"], labels={PROTECT: PROTECTED})
        if rulebook.guarded_users:
            register("guard", "guard", kind, operations=["DELETE"])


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
