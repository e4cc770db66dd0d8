"""The API server's response to an update, with our webhook and without it.

The server decodes the request, calls the mutating webhooks (our early one among them), checks preconditions, validates,
runs its admission plugins, and last calls the validating webhooks, all at once.
"""

from collections.abc import Sequence

from fieldlock.appliers.applier import Method, Response
from fieldlock.engine import preconditions
from fieldlock.kube.field_errors import CRD_SCHEMA, SCHEMA, is_undeclared_field
from fieldlock.model.findings import Action, Finding
from fieldlock.model.rules import EmbeddedFinding


def response_without_webhook(refusing: Sequence[Finding], method: Method) -> Response:
    return _decoders_response(refusing, method) or _servers_response(refusing) or _operators_response(refusing)


def response_with_webhook(refusing: Sequence[Finding], method: Method) -> Response:
    if response := _decoders_response(refusing, method):
        return response
    ours = [finding for finding in refusing if finding.enforced_by and finding.is_error]
    if _our_response([finding for finding in ours if _is_refused_early(finding)]) is Response.FORBIDDEN:
        return Response.FORBIDDEN
    # Whichever validating webhook refuses first decides, and Flux tries until that is the one that makes it delete.
    return _servers_response(refusing) or max(_our_response(ours), _operators_response(refusing))


def can_be_created(findings: Sequence[Finding], method: Method, with_webhook: bool) -> bool:
    names_a_uid = any(f.rule == preconditions.RULE and f.path == preconditions.UID for f in findings)
    return not (names_a_uid and method is Method.SERVER_SIDE) and not any(
        finding.action is Action.INVALID and (with_webhook or finding.enforced_by not in ("fieldlock", "cloud"))
        for finding in findings
        if finding.may_refuse and finding.rule != preconditions.RULE
    )


def _decoders_response(refusing: Sequence[Finding], method: Method) -> Response | None:
    """No webhook is called for a request that cannot be decoded. Only a client-side patch gets a 422 for that."""
    # Outside server-side apply, the types of a custom resource's fields are left to validation.
    unreadable = (
        f
        for f in refusing
        if f.rule == SCHEMA
        or is_undeclared_field(f)
        or (f.rule == CRD_SCHEMA and _on_update(f) is Action.REJECT and method is not Method.CLIENT_SIDE)
    )
    if not any(map(_refuses_update, unreadable)):
        return None
    return Response.INVALID if method is Method.CLIENT_SIDE else Response.FORBIDDEN


def _servers_response(refusing: Sequence[Finding]) -> Response | None:
    own = [finding for finding in refusing if finding.enforced_by is None and _refuses_update(finding)]
    if any(_on_update(f) is Action.REPLACE or f.rule in (preconditions.RULE, CRD_SCHEMA) for f in own):
        return Response.INVALID
    return Response.FORBIDDEN if own else None


def _operators_response(refusing: Sequence[Finding]) -> Response:
    updates = [finding for finding in refusing if _refuses_update(finding) and not finding.undecided]
    if any(finding.enforced_by == "webhook422" for finding in updates):
        return Response.INVALID
    actions = {_on_update(finding) for finding in updates if finding.enforced_by == "webhook403"}
    if not actions:
        return Response.ACCEPTED
    return Response.FORBIDDEN_AS_IMMUTABLE if Action.REPLACE in actions else Response.FORBIDDEN


def _our_response(errors: Sequence[Finding]) -> Response:
    if not any(map(_refuses_update, errors)):
        return Response.ACCEPTED
    return Response.INVALID if all(finding.action is Action.REPLACE for finding in errors) else Response.FORBIDDEN


def _is_refused_early(finding: Finding) -> bool:
    """Of what is wrong inside an embedded object, the webhook is sure to refuse only what a policy forbids there."""
    return not finding.provisional and (not isinstance(finding, EmbeddedFinding) or bool(finding.entry_enforced_by))


def _on_update(finding: Finding) -> Action:
    return finding.on_update or finding.action


def _refuses_update(finding: Finding) -> bool:
    """False for a fault that only a create would have."""
    return _on_update(finding) is not Action.INVALID
