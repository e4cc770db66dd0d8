"""`fieldlock serve`: the server, its reloads and its workers, put together."""

import gc
import itertools
import logging
import os
import signal
import socket
import threading
import time

from msgspec import Struct

from fieldlock.engine.coverage import coverage_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.inputs.files import STANDARD_INPUT
from fieldlock.inputs.policies import read_policies
from fieldlock.model.errors import FieldlockError
from fieldlock.policy.policy_set import PolicySet
from fieldlock.policy.validate import validate
from fieldlock.webhook.app import Mode, WebhookApp
from fieldlock.webhook.cluster_view import view_of
from fieldlock.webhook.logs import log_as_json
from fieldlock.webhook.metrics import Metrics
from fieldlock.webhook.reload import POLL_SECONDS, Reloader
from fieldlock.webhook.server import Server, listen
from fieldlock.webhook.tls import ServingContext, TlsFiles
from fieldlock.webhook.workers import STOP_SIGNALS, supervise

_POLLS_A_COLLECTION = 8
_log = logging.getLogger(__name__)


class ServeSettings(Struct, frozen=True, kw_only=True):
    host: str
    port: int
    tls: TlsFiles
    policy_paths: tuple[str, ...] = ()
    kubeconfig: str | None = None
    mode: Mode = "enforce"
    workers: int = 1
    drain_seconds: float = 0


def serve(settings: ServeSettings) -> None:
    """Returns after SIGTERM or SIGINT. Nothing listens until every rule is compiled."""
    if STANDARD_INPUT in settings.policy_paths:
        raise FieldlockError("serve reads its policies again when they change, so they cannot be on standard input")
    if settings.workers > 1 and not hasattr(os, "fork"):
        raise FieldlockError("this system can run only one worker")
    service = _Service(settings)
    listener = listen(settings.host, settings.port)
    log_as_json()
    host, port = f"[{settings.host}]" if ":" in settings.host else settings.host, listener.getsockname()[1]
    fields = {"port": port, "mode": settings.mode, "workers": settings.workers, "cluster": service.has_cluster}
    _log.info("serving on https://%s:%d", host, port, extra={"fields": fields})
    # What is loaded by now stays, so the collector need not walk it, and workers keep sharing its pages.
    gc.collect()
    gc.freeze()
    if settings.workers == 1:
        service.work(listener)
    else:
        parent = os.getpid()
        # The supervisor reloads too, so that a worker which replaces another starts from the last good files.
        supervise(settings.workers, lambda index: service.work(listener, index, parent), service.poll, listener.close)


class _Service:
    def __init__(self, settings: ServeSettings) -> None:
        self._settings = settings
        paths = settings.policy_paths
        self._reloaders = (
            Reloader("certificate", list(filter(None, settings.tls)), lambda: self._tls.reload()),
            Reloader("policies", paths, lambda: self._app.use(_compiled(paths))),
        )
        related = view_of(settings.kubeconfig)
        self.has_cluster = related is not None
        self._tls: ServingContext = ServingContext(settings.tls)
        metrics = Metrics(settings.workers)
        self._app: WebhookApp = WebhookApp(_compiled(paths), related, mode=settings.mode, metrics=metrics)

    def poll(self, metrics: Metrics | None = None) -> None:
        for reloader in self._reloaders:
            reloader.poll(metrics)

    def work(self, listener: socket.socket, index: int = 0, parent: int | None = None) -> None:
        settings, metrics = self._settings, self._app.metrics
        metrics.belong_to(index)
        metrics.certificate_expires(self._tls.expires.timestamp())
        server = Server(
            self._app,
            self._tls,
            needs_client_certificate=settings.tls.client_ca is not None,
            drain_seconds=settings.drain_seconds,
        )
        for number in STOP_SIGNALS:
            signal.signal(number, server.handle_exit)
        if parent is not None:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

        def keep_current() -> None:
            polls = itertools.count(1)
            while parent in (None, os.getppid()):
                time.sleep(POLL_SECONDS)
                self.poll(metrics)
                metrics.certificate_expires(self._tls.expires.timestamp())
                # Reviews free what they allocate, so nothing else makes the collector look at old policies
                # and closed connections.
                if next(polls) % _POLLS_A_COLLECTION == 0:
                    gc.collect()
            server.stop()

        threading.Thread(target=keep_current, name="reload", daemon=True).start()
        server.run([listener])
        _log.info("stopped")


def _compiled(paths: tuple[str, ...]) -> PolicySet:
    """Packs compile on first use, which here would be while the API server waits."""
    policies = read_policies(paths)
    for policy in policies.policies:
        if policy.pack:
            validate(policy)
    rulebook = Rulebook(policies)
    for coverage in coverage_of(policies):
        rulebook.rules_for(coverage.kind, next(iter(coverage.versions), "v1"))
    return policies
