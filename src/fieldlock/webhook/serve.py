"""The process behind `fieldlock serve`: it loads everything, starts the workers and logs as JSON."""

import contextlib
import gc
import itertools
import json
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec import Struct

from fieldlock.engine.kind_guard import guarded_users
from fieldlock.inputs.files import STANDARD_INPUT, read_crds
from fieldlock.inputs.policies import read_policies
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.errors import FieldlockError
from fieldlock.policy.policy_set import PolicySet
from fieldlock.webhook.app import Mode, WebhookApp
from fieldlock.webhook.child import FORK_LOCK
from fieldlock.webhook.cluster_access import admission_lookup
from fieldlock.webhook.reload import POLL_SECONDS, Reloader
from fieldlock.webhook.rulebook import AdmissionRulebook
from fieldlock.webhook.server import ServingContext, TlsFiles, WebhookServer, listen

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_POLLS_A_COLLECTION = 8
_log = logging.getLogger(__name__)


class ServeSettings(Struct, frozen=True, kw_only=True):
    """The flags of `fieldlock serve`."""

    host: str
    port: int
    tls_cert: str
    tls_key: str
    client_ca: str | None
    policy_paths: tuple[str, ...]
    packs: tuple[str, ...] = ()
    crd_paths: tuple[str, ...]
    kubeconfig: str | None
    mode: Mode
    workers: int
    drain_seconds: float
    guard_kinds: bool = False
    guard_users: tuple[str, ...] = ()
    kubernetes_version: str | None = None


def serve(settings: ServeSettings) -> None:
    """Returns after SIGTERM or SIGINT. Nothing listens until every rule is compiled."""
    paths, tls_files = settings.policy_paths, TlsFiles(settings.tls_cert, settings.tls_key, settings.client_ca)
    crd_paths = settings.crd_paths
    if STANDARD_INPUT in (*paths, *crd_paths):
        raise FieldlockError("serve reads its policies again when they change, so they cannot be on standard input")
    if settings.workers > 1 and not hasattr(os, "fork"):
        raise FieldlockError("this system can run only one worker")
    enforced = partial(_enforced, paths, crd_paths, settings.packs)
    reloaders = (
        Reloader("certificate", list(filter(None, tls_files)), lambda: tls.reload()),
        Reloader("policies", (*paths, *crd_paths), lambda: app.use(enforced())),
    )
    cluster = admission_lookup(settings.kubeconfig)
    tls: ServingContext = ServingContext(tls_files)
    users = guarded_users(settings.guard_kinds, settings.guard_users)
    version = settings.kubernetes_version or DEFAULT_KUBERNETES_VERSION
    rulebook = partial(AdmissionRulebook, guarded_users=users, kubernetes_version=version)
    app: WebhookApp = WebhookApp(
        enforced(),
        cluster,
        mode=settings.mode,
        workers=settings.workers,
        rulebook=rulebook,
        fork=sys.platform == "linux",
    )
    address = settings.host or ("::" if socket.has_dualstack_ipv6() else "0.0.0.0")
    server, listener = WebhookServer(app, tls, settings.drain_seconds), listen(address, settings.port)

    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("fieldlock").setLevel(logging.INFO)
    host, port = f"[{address}]" if ":" in address else address, listener.getsockname()[1]
    fields = {"port": port, "mode": settings.mode, "workers": settings.workers, "cluster": cluster is not None}
    _log.info("serving on https://%s:%d", host, port, extra={"fields": fields})
    # What is loaded by now stays, so the collector need not walk it, and workers keep sharing its pages.
    gc.collect()
    gc.freeze()
    if settings.workers == 1:
        _work(server, listener, reloaders)
    else:
        _supervise(settings.workers, server, listener, reloaders)


def _enforced(paths: tuple[str, ...], crd_paths: tuple[str, ...], packs: tuple[str, ...] = ()) -> PolicySet:
    return read_policies(paths).requesting(packs).for_admission(read_crds(crd_paths))


def _work(
    server: WebhookServer, listener: socket.socket, reloaders: Sequence[Reloader], parent: int | None = None
) -> None:
    """Serves until a signal comes, or until the process `parent` has gone."""
    metrics = server.app.metrics
    for number in _STOP_SIGNALS:
        signal.signal(number, server.handle_exit)
    if parent is not None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)

    def keep_reloading() -> None:
        polls = itertools.count(1)
        while parent in (None, os.getppid()):
            with FORK_LOCK:
                for reloader in reloaders:
                    reloader.poll(metrics)
            metrics.set("expiry", value=server.tls.expires.timestamp())
            # Reviews free what they allocate, so nothing else makes the collector look at old policies
            # and closed connections.
            if next(polls) % _POLLS_A_COLLECTION == 0:
                gc.collect()
            time.sleep(POLL_SECONDS)
        server.stop()

    threading.Thread(target=keep_reloading, name="reload", daemon=True).start()
    server.run([listener])
    _log.info("stopped")


def _supervise(count: int, server: WebhookServer, listener: socket.socket, reloaders: Sequence[Reloader]) -> None:
    """Forks `count` workers, replaces any that dies, and passes a stop on to them. This process has no threads.

    uvicorn's own workers start afresh: they could neither share metrics nor start while a policy file is broken.
    """
    parent, stopping = os.getpid(), False
    workers: dict[int, int] = {}

    def fork(index: int) -> int:
        if pid := os.fork():
            return pid
        try:
            server.app.metrics.use_row_of(index)
            _work(server, listener, reloaders, parent)
        except BaseException as error:
            _log.error("the worker failed with %s", type(error).__name__)
            os._exit(1)
        os._exit(0)

    def stop(number: int, _: object) -> None:
        nonlocal stopping
        stopping = True
        listener.close()
        for pid in workers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    while workers or not stopping:
        # A worker unblocks the signals once it has handlers of its own.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        for index in () if stopping else set(range(count)) - set(workers.values()):
            workers[fork(index)] = index
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        time.sleep(POLL_SECONDS)
        # So that a worker which replaces another starts from the last good files.
        for reloader in reloaders:
            reloader.poll(None)
        for pid in list(workers):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                del workers[pid]
                if not stopping:
                    code = os.waitstatus_to_exitcode(status)
                    _log.error("worker %d ended with status %d; starting another", pid, code)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "pid": record.process,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # Only the type is named: the text of an unforeseen error could hold a sensitive value.
            entry["error"] = record.exc_info[0].__name__
        return json.dumps(entry)
