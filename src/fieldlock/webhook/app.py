"""The webhook's routes, as an ASGI application. `serve` runs it, and any other ASGI server can mount it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from time import monotonic
from typing import TypeAlias

from msgspec import Struct

from fieldlock.engine.registration import coverage_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import Lookup
from fieldlock.policy.policy_set import PolicySet
from fieldlock.policy.validate import validate
from fieldlock.webhook.admit import Phase
from fieldlock.webhook.answers import EncodedAnswer, answer_review, refusal_over_limit, uid_in
from fieldlock.webhook.answers import Mode as Mode
from fieldlock.webhook.bodies import Body, Buffer, ClientGone, Message, Receive, empty_rooms
from fieldlock.webhook.limits import REASONS, SMALL_BODY_BYTES, Deadlines, Limit, OverLimit
from fieldlock.webhook.lookups import ReviewLookup
from fieldlock.webhook.metrics import CONTENT_TYPE, Metrics
from fieldlock.webhook.review import MalformedReview
from fieldlock.webhook.rulebook import AdmissionRulebook
from fieldlock.webhook.scheduler import Job, Scheduler

Send: TypeAlias = Callable[[Message], Awaitable[None]]

UNAUTHENTICATED = "fieldlock.unauthenticated"
"""A key of the ASGI scope's `state`: the client lacks the certificate that reviews need."""

PHASES: dict[str, Phase] = {"/validate": "validate", "/early": "early", "/guard": "guard"}
_TIMEOUT = re.compile(rb"(?:^|&)timeout=([0-9]{1,2})s")
_USUAL_TIMEOUT_SECONDS = 5
_LONGEST_TIMEOUT_SECONDS = 30
# For a body that the API server did not write, and whose uid is therefore not known.
_STATUS_OVER_LIMIT: dict[Limit, int] = {"size": 413, "depth": 400}
_SKIPPED_AT_ONCE = 4
_JSON = b"application/json"
_log = logging.getLogger(__name__)


class HttpResponse(Struct, frozen=True, gc=False):
    status: int
    body: bytes
    content_type: bytes = b"text/plain; charset=utf-8"


Pending: TypeAlias = Coroutine[None, None, HttpResponse]


class WebhookApp:
    """Answers reviews, probes and requests for metrics.

    `fork` judges large and costly reviews in child processes. It is for a process that does nothing but serve.
    """

    def __init__(
        self,
        policies: PolicySet,
        related: Lookup | None = None,
        *,
        mode: Mode = "enforce",
        workers: int = 1,
        rulebook: Callable[[PolicySet], Rulebook] = AdmissionRulebook,
        fork: bool = False,
    ) -> None:
        self.metrics = Metrics(workers)
        self.ready = True
        self._make_rulebook = rulebook
        self.use(policies)
        self._cluster = related
        self._mode: Mode = mode
        self._scheduler = Scheduler(fork=fork)
        self._rooms = empty_rooms()
        self._turns_to_skip = asyncio.Semaphore(_SKIPPED_AT_ONCE)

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

    def respond(self, method: str, path: str, query: bytes, body: Buffer, began: float) -> HttpResponse | Pending:
        """Answers at once, unless that would keep other reviews waiting. Raises MalformedReview or OverLimit."""
        phase = PHASES.get(path)
        if phase is None:
            return self._probe_or_metrics(path)
        if method != "POST":
            return self.bad_request(405, "use POST")
        related = ReviewLookup(self._cluster)
        job = Job(partial(answer_review, body, phase, self._mode, self._rulebook, related), body, related)
        if answer := job.try_on_loop():
            return self._recorded(answer, phase, began)
        return self._finish(job, phase, began, _deadlines(query, began))

    def bad_request(self, status: int, why: str) -> HttpResponse:
        """Never a 409 or a 422. The API server reports any of these as a 500, which no applier deletes for."""
        self.metrics.count("bad_requests", str(status))
        return HttpResponse(status, f"{why}\n".encode())

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        body = Body(receive)
        try:
            await body.read_start()
            response = await self._response_to(scope, body)
        except ClientGone:
            return
        finally:
            body.release()
        headers = [(b"content-type", response.content_type), (b"content-length", b"%d" % len(response.body))]
        if not self.ready:
            # Told in the answer, the client moves to another replica without losing a request.
            headers.append((b"connection", b"close"))
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        await send({"type": "http.response.body", "body": response.body, "more_body": not body.is_complete})
        if not body.is_complete:
            # The client has its answer in time. Closing the connection while it still sends could lose that.
            await body.skip_rest(self._turns_to_skip)
            await send({"type": "http.response.body", "body": b""})

    async def _response_to(self, scope: Message, body: Body) -> HttpResponse:
        path, query = scope["path"].removeprefix(scope.get("root_path", "")), scope.get("query_string", b"")
        if path not in PHASES:
            return self._probe_or_metrics(path)
        if UNAUTHENTICATED in scope.get("state", ()):
            return self.bad_request(403, "a client certificate is needed")
        began = monotonic()
        try:
            if len(body.data) > SMALL_BODY_BYTES:
                async with asyncio.timeout(_deadlines(query, began).turn - monotonic()):
                    await body.read_rest(scope, self._rooms)
            started = self.respond(scope["method"], path, query, body.data, began)
            return started if isinstance(started, HttpResponse) else await started
        except MalformedReview as error:
            return self.bad_request(400, str(error))
        except OverLimit as error:
            return self._over_limit(error.limit, PHASES[path], body)
        except TimeoutError:
            return self._over_limit("time", PHASES[path], body)

    def _probe_or_metrics(self, path: str) -> HttpResponse:
        if path == "/metrics":
            return HttpResponse(200, self.metrics.render(), CONTENT_TYPE)
        if path == "/readyz" and not self.ready:
            return HttpResponse(503, b"stopping\n")
        return HttpResponse(200, b"ok\n") if path in ("/healthz", "/readyz") else self.bad_request(404, "not found")

    async def _finish(self, job: Job, phase: Phase, began: float, deadlines: Deadlines) -> HttpResponse:
        async with asyncio.timeout(deadlines.answer - monotonic()):
            answer = await self._scheduler.finish(job, deadlines)
        return self._recorded(answer, phase, began)

    def _recorded(self, answer: EncodedAnswer, phase: Phase, began: float) -> HttpResponse:
        if answer.logged:
            _log.info("review", extra={"fields": answer.logged})
        self.metrics.count("reviews", phase, answer.operation, answer.outcome)
        self.metrics.observe(phase, monotonic() - began)
        return HttpResponse(200, answer.body, _JSON)

    def _over_limit(self, limit: Limit, phase: Phase, body: Body) -> HttpResponse:
        if (uid := uid_in(body.data)) is None:
            return self.bad_request(_STATUS_OVER_LIMIT.get(limit, 503), REASONS[limit])
        self.metrics.count("over_limit", limit)
        _log.warning("review over a limit", extra={"fields": {"uid": uid, "phase": phase, "limit": limit}})
        return HttpResponse(200, refusal_over_limit(uid, limit, phase, self._mode), _JSON)


def _deadlines(query: bytes, began: float) -> Deadlines:
    given = _TIMEOUT.search(query)
    return Deadlines.after(began, min(int(given[1]), _LONGEST_TIMEOUT_SECONDS) if given else _USUAL_TIMEOUT_SECONDS)
