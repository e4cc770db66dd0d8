"""uvicorn, with what it lacks: a certificate that reloads, limits on connections, client certificates, a drain."""

import asyncio
import math
import signal
import socket
import ssl
from datetime import UTC, datetime
from time import monotonic
from typing import Any, NamedTuple, cast

import uvicorn
from cryptography import x509
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.webhook import limits
from fieldlock.webhook.app import UNAUTHENTICATED, WebhookApp
from fieldlock.webhook.review import MAX_BODY_BYTES

# The API server keeps an idle connection for 90 s. If we closed first, a review could be lost.
IDLE_SECONDS = 120
# No webhook is waited for longer.
REQUEST_SECONDS = 30
_HANDSHAKE_SECONDS = 10
# A request may already be on its way down a connection that looks idle.
_CLOSE_SECONDS = 1
_FINISH_SECONDS = 10
_MAX_HEADER_BYTES = 64 * 2**10
_MAX_PIPELINED = 32
_BACKLOG = 1024
# Left alone, the kernel would hold megabytes for each body that waits to be read, and count them against the pod.
_RECEIVE_BUFFER_BYTES = 32 * 2**10
_READ_AHEAD_BYTES = 20 * 2**10
_ACCEPTED_AT_ONCE = 64


class TlsFiles(NamedTuple):
    certificate: str
    key: str
    client_ca: str | None = None


class ServingContext(ssl.SSLContext):
    """Gives each new connection the certificate that was loaded last. Raises InputError if the files are unusable."""

    def __new__(cls, files: TlsFiles) -> "ServingContext":
        return super().__new__(cls, ssl.PROTOCOL_TLS_SERVER)

    def __init__(self, files: TlsFiles) -> None:
        self.files = files
        self._current, self.expires = _load(files)

    def reload(self) -> None:
        """Raises InputError, and then changes nothing."""
        context, expires = _load(self.files)
        if expires < datetime.now(UTC) < self.expires:
            raise InputError(f"it expired on {expires:%Y-%m-%d}", Location(self.files.certificate))
        self._current, self.expires = context, expires

    def wrap_bio(self, *args: Any, **kwargs: Any) -> ssl.SSLObject:
        return self._current.wrap_bio(*args, **kwargs)


def _load(files: TlsFiles) -> tuple[ssl.SSLContext, datetime]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_alpn_protocols(["http/1.1"])
    try:
        # Without a password, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(files.certificate, files.key, password="")
        with open(files.certificate, "rb") as stream:
            expires = x509.load_pem_x509_certificates(stream.read())[0].not_valid_after_utc
    except (OSError, ValueError) as error:
        cause = f"cannot be used as a TLS certificate with the key {files.key}: {_why(error)}"
        raise InputError(cause, Location(files.certificate)) from None
    if files.client_ca is not None:
        context.verify_mode = ssl.CERT_OPTIONAL
        try:
            context.load_verify_locations(files.client_ca)
        except OSError as error:
            raise InputError(f"cannot be used as an authority: {_why(error)}", Location(files.client_ca)) from None
    return context, expires


def _why(error: Exception) -> str:
    if isinstance(error, ssl.SSLError) and "MISMATCH" in str(error.reason):
        return "they are not a pair"
    if isinstance(error, OSError) and not isinstance(error, ssl.SSLError):
        return (error.strerror or "it cannot be read").lower()
    return "it is not unencrypted PEM"


def listen(host: str, port: int) -> socket.socket:
    both = host == "::" and socket.has_dualstack_ipv6()
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=both)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
        return listener
    except OSError as error:
        raise FieldlockError(f"cannot listen on {host}:{port}: {error.strerror}") from None


class WebhookServer(uvicorn.Server):
    """`run([listener])` serves the webhook over TLS until `stop` is called or a signal comes."""

    def __init__(self, app: WebhookApp, tls: ServingContext, drain_seconds: float = 0) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=_FINISH_SECONDS,
        )
        super().__init__(config)
        self.app = app
        self.tls = tls
        self._drain_seconds = drain_seconds
        self._stop_at = math.inf
        self._handshakes: dict[asyncio.Task[None], float] = {}
        """Each with the time at which it began."""

    def stop(self, drain_seconds: float = 0) -> None:
        """From any thread. /readyz fails at once, and new connections are taken for `drain_seconds` more."""
        self.app.ready = False
        self._stop_at = min(self._stop_at, monotonic() + drain_seconds)

    def handle_exit(self, sig: int, frame: object) -> None:
        self.stop(self._drain_seconds if sig == signal.SIGTERM else 0)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn can limit neither the time nor the number of TLS handshakes, so it is given no socket of its own.
        await super().startup([])
        for listener in sockets or ():
            listener.setblocking(False)
            asyncio.get_running_loop().add_reader(listener, self._accept, listener)

    def _accept(self, listener: socket.socket) -> None:
        for _ in range(_ACCEPTED_AT_ONCE):
            try:
                client = listener.accept()[0]
            except OSError:
                return  # Nobody else is waiting, or another worker was quicker.
            if len(self._handshakes) + len(self.server_state.connections) >= limits.MAX_CONNECTIONS:
                self._close_longest_quiet()
            self._handshakes[asyncio.create_task(self._shake_hands(client))] = monotonic()

    async def _shake_hands(self, client: socket.socket) -> None:
        try:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: _Connection(self),
                client,
                ssl=self.tls,
                ssl_handshake_timeout=_HANDSHAKE_SECONDS,
                ssl_shutdown_timeout=_CLOSE_SECONDS,
            )
        except OSError:
            pass  # The client has gone, or speaks no TLS.
        finally:
            self._handshakes.pop(cast(asyncio.Task[None], asyncio.current_task()), None)

    def _close_longest_quiet(self) -> None:
        """Turning the newcomer away would let idle connections keep out the API server and the probes."""
        quiet_since: dict[asyncio.Task[None] | _Connection, float] = {}
        quiet_since.update(self._handshakes.items())
        connections = cast(set[_Connection], self.server_state.connections)
        quiet_since |= {each: each.quiet_since for each in connections if not each.awaits_answer}
        oldest = min(quiet_since, key=quiet_since.__getitem__, default=None)
        if isinstance(oldest, _Connection):
            connections.discard(oldest)
            oldest.transport.abort()
        elif oldest:
            del self._handshakes[oldest]
            oldest.cancel()

    async def on_tick(self, counter: int) -> bool:
        now = monotonic()
        for connection in list(self.server_state.connections):
            cast(_Connection, connection).close_if_late(now)
        return now >= self._stop_at

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for listener in sockets or ():
            asyncio.get_running_loop().remove_reader(listener)
            listener.close()
        await asyncio.sleep(_CLOSE_SECONDS)
        await super().shutdown(sockets)


class _Connection(HttpToolsProtocol):
    """One client's connection. The `on_` methods are called by the HTTP parser."""

    def __init__(self, server: WebhookServer) -> None:
        super().__init__(server.config, server.server_state, {})
        self._server = server
        self._await_request()

    @property
    def awaits_answer(self) -> bool:
        """A whole request has arrived, and is being judged."""
        return (
            not self._receiving
            and self.cycle is not None
            and not self.cycle.response_complete
            and not self.flow.write_paused
        )

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Both uvloop's and asyncio's TLS transports have this method. By default they read 256 KiB ahead.
        transport.set_read_buffer_limits(_READ_AHEAD_BYTES)  # type: ignore[attr-defined]
        # The handshake has verified a certificate if there is one. Probes and scrapes come without.
        if self._server.tls.files.client_ca and not transport.get_extra_info("peercert"):
            self.app_state[UNAUTHENTICATED] = True

    def data_received(self, data: bytes) -> None:
        self._all_bytes += len(data)
        super().data_received(data)
        # The framing of a body that comes in chunks may be as large as the body.
        allowed = _MAX_HEADER_BYTES + min(self._body_bytes, MAX_BODY_BYTES)
        if self._receiving and self._all_bytes - self._body_bytes > allowed:
            self._refuse(431, "the headers are too large")
        elif len(self.pipeline) > _MAX_PIPELINED:
            # uvicorn would queue them without end. The API server never sends a request ahead of an answer.
            self.transport.close()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.quiet_since = monotonic()
        self._receiving, self._late_at = True, self.quiet_since + REQUEST_SECONDS

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._body_bytes += len(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._await_request()

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, "this is not an HTTP/1.1 request")

    def shutdown(self) -> None:
        if not self._receiving:
            super().shutdown()

    def close_if_late(self, now: float) -> None:
        if now > self._late_at:
            if self._receiving:
                self._refuse(408, "the request did not arrive in time")
            self.transport.close()

    def _await_request(self) -> None:
        self.quiet_since = monotonic()
        self._receiving, self._late_at = False, self.quiet_since + IDLE_SECONDS
        self._all_bytes = self._body_bytes = 0

    def _refuse(self, status: int, why: str) -> None:
        if not self.transport.is_closing():
            body = self._server.app.bad_request(status, why).body
            head = b"content-type: text/plain\r\ncontent-length: %d\r\nconnection: close\r\n\r\n" % len(body)
            self.transport.write(STATUS_LINE[status] + head + body)
            self.transport.close()
