"""HTTP to one API server: TLS, proxies, credentials, deadlines and retries."""

import ipaddress
import os
import re
import socket
import ssl
import threading
import time
import urllib.request
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote, unquote

import msgspec
import urllib3
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, InsecureRequestWarning, LocationParseError, ProtocolError
from urllib3.util import Url, parse_url

from fieldlock.cluster.credentials import Credential, Credentials
from fieldlock.cluster.errors import ApiError, ClusterError, Unreachable, error_from
from fieldlock.cluster.kubeconfig import Access, AuthInfo, Cluster
from fieldlock.cluster.waiting import seconds_until
from fieldlock.system import temporary

_KEPT_CONNECTIONS = 32
_ATTEMPTS = 10
# A connection that dies in silence is noticed after a minute. Without these, a watch would wait out its whole time.
# Each system has only some of the names: macOS calls the first TCP_KEEPALIVE.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
_SOCKET_OPTIONS = [
    *HTTPConnection.default_socket_options,
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *((socket.IPPROTO_TCP, getattr(socket, name), n) for name, n in _KEEP_ALIVE.items() if hasattr(socket, name)),
]
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')


class Transport:
    """Sends requests to one API server as one user. Safe to share between threads."""

    def __init__(self, access: Access) -> None:
        self._cluster = access.cluster
        self._url = _parse_address(access.cluster.server, "https", "server")
        self.server = self._url._replace(auth=None).url.rstrip("/")
        # As with kubectl: anyone on the way could read a credential, so none is read, fetched or sent.
        self._credentials = Credentials(access if self._url.scheme == "https" else Access(access.cluster))
        self._impersonation = _impersonation(access.user)
        self._lock = threading.Lock()
        self._pools: dict[tuple[bytes, bytes], urllib3.PoolManager] = {}

    def send(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes | None, timeout: float, stream: bool
    ) -> urllib3.BaseHTTPResponse:
        """The last response within `timeout`, whatever its status."""
        credential = self._credentials.current()
        deadline = time.monotonic() + timeout
        may_renew = self._credentials.renewable
        may_resend = method == "GET" or "dryRun=All" in target
        for attempt in range(1, _ATTEMPTS + 1):
            all_headers = urllib3.HTTPHeaderDict([("User-Agent", "fieldlock"), *headers.items(), *self._impersonation])
            if credential.authorization:
                all_headers["Authorization"] = credential.authorization
            try:
                response = self._pool(credential).urlopen(
                    method,
                    self.server + target,
                    body=body,
                    headers=all_headers,
                    timeout=urllib3.Timeout(total=seconds_until(deadline)),
                    retries=False,
                    redirect=False,
                    preload_content=not stream,
                )
            except (HTTPError, OSError) as error:
                # A kept connection may have been closed just as it was taken.
                if not (may_resend and isinstance(error, ProtocolError) and attempt < 3):
                    raise self.unreachable(error) from error
                continue
            pause = _pause_asked_for(response)
            if response.status == 401 and may_renew:
                self._credentials.discard(credential)
                credential, may_renew = self._credentials.current(), False
            elif pause is not None and attempt < _ATTEMPTS and time.monotonic() + pause < deadline:
                time.sleep(pause)
            else:
                break
            response.drain_conn()
        return response

    def unreachable(self, error: Exception) -> Unreachable:
        cause = error.__cause__ or error
        text = cause.strerror if isinstance(cause, OSError) and cause.strerror else str(cause)
        return Unreachable(f"no answer from {self.server}: {text}")

    def close(self) -> None:
        with self._lock:
            for pool in self._pools.values():
                pool.clear()

    def _pool(self, credential: Credential) -> urllib3.PoolManager:
        pair = credential.certificate, credential.key
        with self._lock:
            if pair not in self._pools:
                try:
                    self._pools = {pair: self._new_pool(credential)}
                except ClusterError:
                    # In a rotation, one file may have been written and the other not yet.
                    self._credentials.discard(credential)
                    if not self._pools:
                        raise
            return next(iter(self._pools.values()))

    def _new_pool(self, credential: Credential) -> urllib3.PoolManager:
        options: dict[str, Any] = {"maxsize": _KEPT_CONNECTIONS, "socket_options": _SOCKET_OPTIONS}
        if self._url.scheme == "https":
            options["ssl_context"] = _tls_context(self._cluster, credential)
            if self._cluster.tls_server_name:
                options["server_hostname"] = self._cluster.tls_server_name
        address = self._cluster.proxy_url or _proxy_from_environment(self._url)
        if not address:
            return urllib3.PoolManager(**options)
        proxy = _parse_address(address, "http", "proxy")
        login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth)) if proxy.auth else None
        return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login, **options)


def warnings_of(response: urllib3.BaseHTTPResponse) -> list[str]:
    headers = (header.encode("latin-1").decode(errors="replace") for header in response.headers.getlist("Warning"))
    return [re.sub(r"\\(.)", r"\1", text) for header in headers for text in _WARNING.findall(header)]


def failure_of(response: urllib3.BaseHTTPResponse) -> ApiError:
    """The error in a response, which need not come from the API server: a proxy may have answered."""
    try:
        status = msgspec.json.decode(response.data)
    except ValueError:
        status = None
    if not isinstance(status, dict) or status.get("kind") != "Status":
        status = {"message": response.data[:200].decode(errors="replace").strip() or response.reason}
    return error_from(status, response.status)


def _pause_asked_for(response: urllib3.BaseHTTPResponse) -> float | None:
    if response.status != 429 and response.status < 500:
        return None
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else None


def _parse_address(address: str, default_scheme: str, role: str) -> Url:
    try:
        url = parse_url(address if "://" in address else f"{default_scheme}://{address}")
    except LocationParseError:
        url = Url()
    if url.scheme not in ("http", "https") or not url.host:
        raise ClusterError(f"the address of the cluster's {role} is not an http or https URL")
    return url


def _proxy_from_environment(url: Url) -> str | None:
    """As kubectl has it: never for loopback, and NO_PROXY may hold networks."""
    host = (url.host or "").strip("[]")
    proxies = urllib.request.getproxies_environment()
    exceptions = ["127.0.0.0/8", "::1", *proxies.get("no", "").split(",")]
    if host == "localhost" or any(_is_in_network(host, network.strip()) for network in exceptions):
        return None
    return None if urllib.request.proxy_bypass(url.netloc or host) else proxies.get(url.scheme or "")


def _is_in_network(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def _impersonation(user: AuthInfo) -> list[tuple[str, str]]:
    headers = [("Impersonate-User", user.as_user), ("Impersonate-Uid", user.as_uid)]
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return [(name, value) for name, value in headers if value]


def _tls_context(cluster: Cluster, credential: Credential) -> ssl.SSLContext:
    # Not create_default_context: from Python 3.13 that refuses the authorities of many older clusters.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    authority = cluster.read_authority()
    if cluster.insecure_skip_tls_verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        warnings.filterwarnings("ignore", category=InsecureRequestWarning, module="urllib3")
    elif authority:
        try:
            context.load_verify_locations(cadata=authority.decode("ascii", errors="ignore"))
        except (ssl.SSLError, ValueError) as error:
            raise ClusterError("the cluster's certificate authority is not a PEM certificate") from error
    else:
        context.load_default_certs()
    if credential.certificate:
        _load_client_certificate(context, credential)
    return context


def _load_client_certificate(context: ssl.SSLContext, credential: Credential) -> None:
    """OpenSSL reads a key only from a file. On Linux that file is in memory, so a read-only root will do."""
    with ExitStack() as cleanup:
        if hasattr(os, "memfd_create") and os.path.isdir("/proc/self/fd"):
            descriptor = os.memfd_create("key")
            cleanup.callback(os.close, descriptor)
            file = f"/proc/self/fd/{descriptor}"
        else:
            file = os.path.join(cleanup.enter_context(temporary.folder()), "key")
        temporary.write(file, credential.certificate + b"\n" + credential.key)
        try:
            context.load_cert_chain(file, password="")
        except ssl.SSLError as error:
            raise ClusterError("the user's client certificate and key are not a matching PEM pair") from error
