"""Sets what the offline rules found against what the server said. The server decides; the rules explain."""

from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.cluster.dry_run import action_asked_by
from fieldlock.cluster.errors import ApiError, Cause
from fieldlock.engine.sensitive import is_sensitive
from fieldlock.kube.crd.fault import UNEVALUATED
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import is_terminating
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, differences, value_at
from fieldlock.plan.dry_run.requests import DryRunResult, Unconfirmed
from fieldlock.plan.dry_run.server_text import causes_in, path_of, shown

REFUSED = "server.refused"
WARNED = "server.warning"
UNCONFIRMED = "server.unconfirmed"

_STOPPED_EARLY = "some validation rules were not checked"
# The server names a field by the one that it is folded into.
_FOLDED_INTO: dict[str | int, str] = {"stringData": "data", "clusterIP": "clusterIPs", "podCIDR": "podCIDRs"}


def with_servers_findings(
    offline: list[Finding], result: DryRunResult, change: Change, sensitive: tuple[Pattern, ...], is_main: bool
) -> list[Finding]:
    """`is_main` is false for the second look at an update, which asks if the object could be created again."""
    if change.new is None or (change.old is change.new and is_terminating(change.new)):
        return offline
    if isinstance(result, Unconfirmed):
        return [*offline, unconfirmed(result, bool(sensitive))] if is_main else offline
    # A rule that could not be evaluated offline has now been.
    findings = [finding for finding in offline if not finding.is_error and finding.rule != UNEVALUATED]
    if refusal := result.create_refusal if change.old is None else result.update_refusal:
        findings = [*_errors(refusal, [f for f in offline if f.is_error], change, sensitive), *findings]
    if is_main:
        findings += [_warning(WARNED, f"the server warns: {shown(text, bool(sensitive))}") for text in result.warnings]
    return findings


def unconfirmed(result: Unconfirmed, sensitive: bool, lead: str = "not confirmed by the server") -> Finding:
    detail = f" ({shown(result.refusal.message, sensitive)})" if result.refusal else ""
    return _warning(UNCONFIRMED, f"{lead}: {result.reason}{detail}")


def _warning(rule: str, message: str) -> Finding:
    return Finding(path=(), rule=rule, message=message, severity=Severity.WARNING)


def _errors(refusal: ApiError, offline: list[Finding], change: Change, sensitive: tuple[Pattern, ...]) -> list[Finding]:
    action = action_asked_by(refusal)
    causes = [(path_of(cause.field, change.subject), cause) for cause in causes_in(refusal)]
    if stopped_early := [entry for entry in causes if _STOPPED_EARLY in entry[1].message]:
        causes = [entry for entry in causes if entry not in stopped_early] or causes
    # A server that could not decode the object, or that stopped early, has refuted nothing.
    refutes = refusal.code in (403, 422) and not stopped_early
    candidates = [f for f in offline if not f.undecided and _could_be_meant(f, refusal)]
    kept = [f for f in candidates if not refutes or any(_same_place(f.path, path) for path, _ in causes)]
    unexplained = [(path, cause) for path, cause in causes if not any(_same_place(f.path, path) for f in kept)]
    # Some rules name an internal field, or the status, rather than what was changed.
    misplaced = [entry for entry in unexplained if _is_unwritten(entry[0], change)]
    if misplaced and len(kept) < len(candidates):
        kept, unexplained = candidates, [entry for entry in unexplained if entry not in misplaced]
    errors = [replace(finding, action=action) for finding in kept]
    for path, cause in unexplained:
        errors += _from_server(path, cause, action, change, sensitive)
    return errors


def _is_unwritten(path: FieldPath, change: Change) -> bool:
    is_nowhere = value_at(change.old, path) is ABSENT and value_at(change.new, path) is ABSENT
    return change.old is not None and (is_nowhere or path[:1] == ("status",))


def _could_be_meant(finding: Finding, refusal: ApiError) -> bool:
    """A webhook's reasons are its own, and a 403 is admission's, which no rule of validation explains."""
    if (
        refusal.message.startswith("admission webhook ")
        or " is forbidden: ValidatingAdmissionPolicy " in refusal.message
    ):
        return False
    return refusal.code != 403 or finding.action is Action.REJECT


def _same_place(ours: FieldPath, theirs: FieldPath) -> bool:
    """Whether one is at or below the other. The server's indexes are those of the merged list, so they are ignored."""
    left, right = ([_FOLDED_INTO.get(step, step) for step in path if isinstance(step, str)] for path in (ours, theirs))
    skips_a_step = len(left) == len(right) + 1 and left[:-2] + left[-1:] == right  # `resources[storage]`
    return skips_a_step or all(a == b for a, b in zip(left, right, strict=False))


def _from_server(
    path: FieldPath, cause: Cause, action: Action, change: Change, sensitive: tuple[Pattern, ...]
) -> Iterator[Finding]:
    message = f"the server refuses this: {shown(cause.message, is_sensitive(path, sensitive))}"
    old, new = value_at(change.old, path), value_at(change.new, path)
    places = list(differences(old, new, path)) if path and change.old is not None else []
    # Otherwise there is no telling which of several changes below the place is meant.
    if not (len(places) == 1 or (places and cause.message.endswith("field is immutable"))):
        is_leaf = not isinstance(new, dict | list)
        yield Finding(path=path, rule=REFUSED, message=message, action=action, new=new if is_leaf else ABSENT)
        return
    for place in places:
        yield Finding(path=place.path, rule=REFUSED, message=message, action=action, old=place.old, new=place.new)
