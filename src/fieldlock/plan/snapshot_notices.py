"""What a target's snapshot shows that the rules cannot judge."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Final

from fieldlock.model.findings import Action
from fieldlock.model.objects import GroupKind, is_crd, kind_defined_by
from fieldlock.model.snapshot import Snapshot
from fieldlock.model.targets import Target
from fieldlock.plan.result import PlannedChange

_OLD_AFTER: Final = timedelta(days=90)
_OPERATIONS: Final = {Action.CREATE: "CREATE", Action.DELETE: "DELETE"}


def snapshot_notices(target: Target, changes: Sequence[PlannedChange], today: date | None) -> Iterator[str]:
    if (snapshot := target.snapshot) is None or not (changes := [change for change in changes if change.outcome]):
        return
    subject = f"The snapshot of {target.name or 'the cluster'}"
    if (today or datetime.now(UTC).date()) - snapshot.taken > _OLD_AFTER:
        yield f"{subject} dates from {snapshot.taken}. Run `fieldlock snapshot` if the cluster has changed since."
    defined = {kind_defined_by(each.value) for each in target.new if is_crd(each.value)}
    applied = {change.id.group_kind for change in changes if change.verdict.action is not Action.DELETE}
    if lacking := [kind for kind in applied - defined if snapshot.resource_of(kind) is None]:
        kinds = ", ".join(sorted(map(str, lacking)))
        yield f"{subject} lacks {kinds}. Applying fails unless something installs the CRD first."
    if webhooks := _webhooks_without_rules(snapshot, changes):
        listed = "; ".join(f"{name} ({', '.join(sorted(it.kind for it in kinds))})" for name, kinds in webhooks.items())
        yield f"These admission webhooks may also judge the change, and fieldlock has no rules for them: {listed}."


def _webhooks_without_rules(snapshot: Snapshot, changes: Sequence[PlannedChange]) -> dict[str, set[GroupKind]]:
    """A pack or a policy is taken to stand for the webhooks that name its kind, and not for those that take any."""
    requests = {
        (change.id.group_kind, _OPERATIONS.get(change.verdict.action, "UPDATE"), _has_policy(change))
        for change in changes
    }
    found: dict[str, set[GroupKind]] = {}
    for rule in snapshot.webhooks or ():
        for kind, operation, has_policy in requests:
            resource = snapshot.resource_of(kind) or ""
            if rule.covers(operation, kind.group, resource) and not (has_policy and resource in rule.resources):
                found.setdefault(rule.webhook, set()).add(kind)
    return found


def _has_policy(change: PlannedChange) -> bool:
    return any(source.startswith(("pack ", "policy ")) for source in change.checked_by)
