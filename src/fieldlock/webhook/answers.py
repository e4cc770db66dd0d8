"""From the body of a review to the body of its answer, with what the metrics and the log say of it."""

import re
from typing import Literal, TypeAlias

from msgspec import Struct

from fieldlock.engine.refusal import forbidden
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import id_of
from fieldlock.model.paths import format_path
from fieldlock.model.values import JsonObject
from fieldlock.webhook import review
from fieldlock.webhook.admit import Phase, admit, as_warning
from fieldlock.webhook.bodies import Buffer
from fieldlock.webhook.limits import REASONS, Limit, OverLimit
from fieldlock.webhook.review import AdmissionResponse, Request

Mode: TypeAlias = Literal["enforce", "warn"]

_MOST_LOGGED = 20
# The API server writes the uid first, so it can be read from a body that is not decoded.
_UID = re.compile(rb'"request": ?\{"uid": ?"([-\w]{1,128})"')
_UID_WITHIN_BYTES = 512


class EncodedAnswer(Struct, frozen=True, gc=False):
    body: bytes
    operation: str
    outcome: str
    logged: JsonObject | None
    """None for a review that passes without a warning."""


def answer_review(body: Buffer, phase: Phase, mode: Mode, rulebook: Rulebook, related: Lookup) -> EncodedAnswer:
    """It has no side effects, so it can be stopped and run again elsewhere. Raises MalformedReview or OverLimit."""
    try:
        request = review.decode_review(bytes(body))
    except review.NestedTooDeeply:
        raise OverLimit("depth") from None
    response = admit(request, phase, rulebook, related)
    outcome = "warned" if response.warnings else "allowed"
    if response.refusal:
        outcome = response.verdict.action.value if response.verdict else "error"
    logged = None if outcome == "allowed" else _logged(request, phase, mode, response, outcome)
    return EncodedAnswer(_encoded(request.uid, response, phase, mode), request.operation, outcome, logged)


def uid_in(body: Buffer) -> str | None:
    found = _UID.search(body, 0, _UID_WITHIN_BYTES)
    return found[1].decode() if found else None


def refusal_over_limit(uid: str, limit: Limit, phase: Phase, mode: Mode) -> bytes:
    """A 403 inside a review's answer. After an HTTP error, `failurePolicy: Ignore` would let the change through."""
    refusal = forbidden(f"fieldlock could not judge this change, so it is refused: {REASONS[limit]}")
    return _encoded(uid, AdmissionResponse(refusal), phase, mode)


def _encoded(uid: str, response: AdmissionResponse, phase: Phase, mode: Mode) -> bytes:
    if mode == "warn":
        response = AdmissionResponse() if phase == "early" else as_warning(response)
    return review.encode_response(uid, response)


def _logged(request: Request, phase: Phase, mode: Mode, response: AdmissionResponse, outcome: str) -> JsonObject:
    """Rules and paths only. Values, and messages that may quote them, go to the sender alone."""
    findings = response.verdict.findings[:_MOST_LOGGED] if response.verdict else ()
    return {
        "uid": request.uid,
        "phase": phase,
        "mode": mode,
        "operation": request.operation,
        "subresource": request.sub_resource,
        **id_of(request.object or request.old_object or {})._asdict(),
        "user": request.user_info.username,
        "dryRun": bool(request.dry_run),
        "outcome": outcome,
        "findings": [{"rule": f.rule, "path": format_path(f.path), "severity": f.severity} for f in findings],
    }
