"""One process of the controller: it stands by until it holds the Lease, and leads for as long as it does."""

import logging
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fieldlock.cluster.client import connect
from fieldlock.controller.lease import DEFAULT_LEASE, Lease
from fieldlock.controller.loop import Controller, owners_named, served_owner
from fieldlock.inputs.policies import read_policies
from fieldlock.model.errors import FieldlockError

_STUCK_SECONDS = 180
_log = logging.getLogger(__name__)


def run_replica(
    owners: tuple[str, ...],
    policy_paths: tuple[str, ...],
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
    lease: str | None,
    health_port: int | None,
    health_host: str,
) -> None:
    """Takes the flags of `fieldlock reconcile`, and returns after SIGTERM or SIGINT."""
    policies = read_policies(policy_paths)
    kinds = [embedding.kind for embedding in owners_named(owners, policies)]
    client = connect(kubeconfig, context)
    for kind in kinds:
        served_owner(client, policies, kind)
    lease_namespace, _, lease_name = (lease or DEFAULT_LEASE).rpartition("/")
    election = Lease(client, lease_namespace or client.namespace, lease_name)
    replica = Replica(election, lambda: Controller(client, policies, kinds, namespace or None, election.is_held))

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Not set here, since the signal may arrive while this thread holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    if health_port is not None:
        _serve_health(health_host, health_port, replica)
    _log.info("waiting for the Lease %s, to run %s", lease_name, ", ".join(map(str, kinds)))
    replica.run(stop)


class Replica:
    """Runs a new Controller each time it wins the Lease, so that none starts from a cache that is out of date."""

    def __init__(self, lease: Lease, make_controller: Callable[[], Controller]) -> None:
        self._lease = lease
        self._make_controller = make_controller
        self.controller: Controller | None = None
        """None unless this replica leads."""
        self._failure: str | None = None
        self._last_round = time.monotonic()

    def why_not_alive(self) -> str | None:
        return "the election loop is stuck" if time.monotonic() - self._last_round > _STUCK_SECONDS else None

    def why_not_ready(self) -> str | None:
        """A replica that stands by is ready, or a rolling update could never finish."""
        is_stale = (controller := self.controller) is not None and not controller.is_watching
        return self._lease.failure or self._failure or ("the owners are not being watched" if is_stale else None)

    def run(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                if self._try_acquire():
                    self._lead(stop)
                stop.wait(self._lease.period)
        finally:
            self._lease.release()

    def _try_acquire(self) -> bool:
        self._last_round = time.monotonic()
        self._lease.try_acquire()
        return self._lease.is_held()

    def _lead(self, stop: threading.Event) -> None:
        with ExitStack() as term:
            try:
                self.controller, self._failure = term.enter_context(self._make_controller()), None
            except FieldlockError as error:
                _log.warning("cannot start: %s", error)
                self._failure = str(error)
                return
            _log.info("leading as %s", self._lease.identity)
            while not stop.wait(self._lease.period) and self._lease.is_held():
                self._try_acquire()
            self.controller = None
        _log.info("no longer leading")


def _serve_health(host: str, port: int, replica: Replica) -> None:
    """/healthz and /readyz over plain HTTP, until the process ends. Anyone may ask, so no answer says what is wrong."""
    probes = {"/healthz": replica.why_not_alive, "/readyz": replica.why_not_ready}

    class HealthHandler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            probe = probes.get(self.path.partition("?")[0])
            status, body = (404, b"not found\n") if probe is None else (503, b"not ok\n") if probe() else (200, b"ok\n")
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes come every few seconds."""

    class HealthServer(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = HealthServer((host, port), HealthHandler)
    except OSError as error:
        raise FieldlockError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    _log.info("health on http://%s:%d", host, server.server_address[1])
