"""The webhook's routes, as an ASGI application. `serve` runs it, and any other ASGI server can mount it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from fieldlock.engine.registration import coverage_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import Lookup, NoLookup
from fieldlock.model.objects import id_of
from fieldlock.model.paths import format_path
from fieldlock.policy.policy_set import PolicySet
from fieldlock.policy.validate import validate
from fieldlock.webhook import review
from fieldlock.webhook.admit import Phase, admit, as_warning
from fieldlock.webhook.lookups import NonBlockingLookup, ReviewLookup, WouldBlock
from fieldlock.webhook.metrics import CONTENT_TYPE, Metrics
from fieldlock.webhook.review import AdmissionResponse, Request
from fieldlock.webhook.rulebook import AdmissionRulebook

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
Mode: TypeAlias = Literal["enforce", "warn"]

UNAUTHENTICATED = "fieldlock.unauthenticated"
"""A key of the ASGI scope's `state`: the client lacks the certificate that reviews need."""

PHASES: dict[str, Phase] = {"/validate": "validate", "/early": "early", "/guard": "guard"}
_LARGE_BODY_BYTES = 256 * 2**10
_MAX_BUFFERED_BYTES = 4 * review.MAX_BODY_BYTES
_LOOKUPS_AT_ONCE = 32
_TIMEOUT = re.compile(rb"(?:^|&)timeout=([0-9]{1,2})s")
_USUAL_TIMEOUT_SECONDS = 5
# The API server rounds the time that is left up to a whole second, and the answer has yet to travel.
_SHARE_OF_TIMEOUT = 0.7
_MOST_LOGGED = 20
_log = logging.getLogger(__name__)


class HttpResponse(Struct, frozen=True, gc=False):
    status: int
    body: bytes
    content_type: bytes = b"text/plain; charset=utf-8"


Pending: TypeAlias = Coroutine[None, None, HttpResponse]


class WebhookApp:
    def __init__(
        self,
        policies: PolicySet,
        related: Lookup | None = None,
        *,
        mode: Mode = "enforce",
        workers: int = 1,
        rulebook: Callable[[PolicySet], Rulebook] = AdmissionRulebook,
    ) -> None:
        self.metrics = Metrics(workers)
        self.ready = True
        self._make_rulebook = rulebook
        self.use(policies)
        self._related = related or NoLookup()
        self._non_blocking: Lookup = self._related if related is None else NonBlockingLookup()
        self._mode = mode
        self._threads = ThreadPoolExecutor(_LOOKUPS_AT_ONCE, "lookup")
        self._buffered_bytes = 0

    def use(self, policies: PolicySet) -> None:
        """From any thread. A review that has begun ends under the policies that it began with."""
        rulebook = self._make_rulebook(policies := policies.for_admission())
        # Packs compile on first use, which here would be while the API server waits.
        for policy in policies.policies:
            if policy.pack:
                validate(policy)
        for coverage in coverage_of(policies):
            rulebook.rules_for(coverage.kind, next(iter(coverage.versions), "v1"))
        self._rulebook = rulebook

    def respond(self, method: str, path: str, query: bytes, body: bytes | bytearray) -> HttpResponse | Pending:
        """Answers at once, unless that would keep other reviews waiting."""
        phase = PHASES.get(path)
        if phase is None:
            return self._probe_or_metrics(path)
        if method != "POST":
            return self.bad_request(405, "use POST")
        began, rulebook = perf_counter(), self._rulebook
        try:
            request = review.decode_review(body)
        except review.MalformedReview as error:
            return self.bad_request(400, str(error))
        if len(body) <= _LARGE_BODY_BYTES:
            try:
                return self._answer(request, phase, admit(request, phase, rulebook, self._non_blocking), began)
            except WouldBlock:
                pass
        return self._review_in_thread(request, phase, rulebook, began, _seconds_allowed(query))

    def bad_request(self, status: int, why: str) -> HttpResponse:
        """Never a 409 or a 422. The API server reports any of these as a 500, which no applier deletes for."""
        self.metrics.count("bad_requests", str(status))
        return HttpResponse(status, f"{why}\n".encode())

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        path, body = scope["path"].removeprefix(scope.get("root_path", "")), bytearray()
        try:
            size = await self._read_body(receive, body)
            if size is None:
                return
            if size > review.MAX_BODY_BYTES:
                response = self.bad_request(413, "the review is too large")
            elif size > len(body):
                response = self.bad_request(503, "too many large reviews are under way")
            elif path in PHASES and UNAUTHENTICATED in scope.get("state", ()):
                response = self.bad_request(403, "a client certificate is needed")
            else:
                started = self.respond(scope["method"], path, scope.get("query_string", b""), body)
                response = started if isinstance(started, HttpResponse) else await started
            headers = [(b"content-type", response.content_type), (b"content-length", b"%d" % len(response.body))]
            if not self.ready:
                # Told in the answer, the client moves to another replica without losing a request.
                headers.append((b"connection", b"close"))
            await send({"type": "http.response.start", "status": response.status, "headers": headers})
            await send({"type": "http.response.body", "body": response.body})
        finally:
            self._buffered_bytes -= len(body)

    async def _read_body(self, receive: Receive, body: bytearray) -> int | None:
        """Fills `body` and gives the size that was sent, or None if the client has gone.

        A body over a limit is read and dropped: closing on a client that is still sending would lose it the answer.
        """
        size = 0
        while (message := await receive())["type"] == "http.request":
            chunk = message.get("body", b"")
            size += len(chunk)
            body += chunk
            self._buffered_bytes += len(chunk)
            is_crowded = size > _LARGE_BODY_BYTES and self._buffered_bytes > _MAX_BUFFERED_BYTES
            if is_crowded or size > review.MAX_BODY_BYTES or size > len(body):
                self._buffered_bytes -= len(body)
                body.clear()
            if not message.get("more_body"):
                return size
        return None

    def _probe_or_metrics(self, path: str) -> HttpResponse:
        if path == "/metrics":
            return HttpResponse(200, self.metrics.render(), CONTENT_TYPE)
        if path == "/readyz" and not self.ready:
            return HttpResponse(503, b"stopping\n")
        return HttpResponse(200, b"ok\n") if path in ("/healthz", "/readyz") else self.bad_request(404, "not found")

    async def _review_in_thread(
        self, request: Request, phase: Phase, rulebook: Rulebook, began: float, seconds: float
    ) -> HttpResponse:
        loop, related = asyncio.get_running_loop(), ReviewLookup(self._related)
        try:
            try:
                # Not on the look-ups' threads, which a slow API server may have filled.
                answer = await asyncio.to_thread(admit, request, phase, rulebook, self._non_blocking)
            except WouldBlock:
                asked = loop.run_in_executor(self._threads, admit, request, phase, rulebook, related)
                answer = await asyncio.wait_for(asked, seconds - (perf_counter() - began))
        except TimeoutError:
            # The rules still answer, and those that lack an object refuse. Silence would leave it to failurePolicy.
            related.expire()
            answer = await asyncio.to_thread(admit, request, phase, rulebook, related)
        return self._answer(request, phase, answer, began)

    def _answer(self, request: Request, phase: Phase, answer: AdmissionResponse, began: float) -> HttpResponse:
        outcome = "warned" if answer.warnings else "allowed"
        if answer.refusal:
            outcome = answer.verdict.action.value if answer.verdict else "error"
        if answer.refusal or answer.warnings:
            self._log_review(request, phase, answer, outcome)
            if self._mode == "warn":
                answer = as_warning(answer) if phase != "early" else AdmissionResponse()
        body = review.encode_response(request.uid, answer)
        self.metrics.count("reviews", phase, request.operation, outcome)
        self.metrics.observe(phase, perf_counter() - began)
        return HttpResponse(200, body, b"application/json")

    def _log_review(self, request: Request, phase: Phase, answer: AdmissionResponse, outcome: str) -> None:
        """Rules and paths only. Values, and messages that may quote them, go to the sender alone."""
        findings = answer.verdict.findings[:_MOST_LOGGED] if answer.verdict else ()
        fields = {
            "uid": request.uid,
            "phase": phase,
            "mode": self._mode,
            "operation": request.operation,
            "subresource": request.sub_resource,
            **id_of(request.object or request.old_object or {})._asdict(),
            "user": request.user_info.username,
            "dryRun": bool(request.dry_run),
            "outcome": outcome,
            "findings": [{"rule": f.rule, "path": format_path(f.path), "severity": f.severity} for f in findings],
        }
        _log.info("review", extra={"fields": fields})


def _seconds_allowed(query: bytes) -> float:
    given = _TIMEOUT.search(query)
    return _SHARE_OF_TIMEOUT * (int(given[1]) if given else _USUAL_TIMEOUT_SECONDS)
