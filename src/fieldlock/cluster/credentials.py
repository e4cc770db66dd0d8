"""Gets the token or the certificate of a kubeconfig's user, from the file or from an exec plugin."""

import base64
import math
import os
import subprocess
import sys
import threading
import time
from datetime import datetime

import msgspec
from msgspec import Struct

from fieldlock.cluster.errors import ClusterError
from fieldlock.cluster.kubeconfig import Access, Cluster, ExecPlugin, read_file
from fieldlock.model.values import JsonObject
from fieldlock.system import programs

_EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"
_REREAD_SECONDS = 60
_RENEW_EARLY_SECONDS = 10
_PLUGIN_SECONDS = 300
"""Long enough for a person to sign in through a browser."""


class Credential(Struct, frozen=True):
    authorization: str = ""
    certificate: bytes = b""
    key: bytes = b""
    expires: float = math.inf

    def __repr__(self) -> str:
        return "Credential(...)"


class _ExecStatus(Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _ExecCredential(Struct):
    status: _ExecStatus


class Credentials:
    """The user's current credential.

    Shared by threads: however many of them find a credential stale, it is fetched once.
    """

    def __init__(self, access: Access) -> None:
        self._access = access
        self._lock = threading.Lock()
        self._current: Credential | None = None

    @property
    def renewable(self) -> bool:
        user = self._access.user
        return bool(user.token_file or user.client_certificate or user.exec)

    def current(self) -> Credential:
        with self._lock:
            if self._current is None or time.time() >= self._current.expires:
                self._current = self._fetch()
            return self._current

    def discard(self, refused: Credential) -> None:
        with self._lock:
            if self._current is refused:
                self._current = None

    def _fetch(self) -> Credential:
        user = self._access.user
        certificate = user.client_certificate_data or read_file(user.client_certificate)
        key = user.client_key_data or read_file(user.client_key)
        authorization = ""
        expires = time.time() + _REREAD_SECONDS if user.token_file or user.client_certificate else math.inf
        if user.token_file:
            authorization = _bearer(read_file(user.token_file).decode(errors="replace"))
        elif user.token:
            authorization = _bearer(user.token)
        elif user.username:
            authorization = "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
        elif user.exec and not certificate:
            return _run_plugin(user.exec, self._access.cluster)
        elif user.auth_provider and not certificate:
            raise ClusterError("the kubeconfig's user has an auth-provider, which is not supported; use an exec plugin")
        return Credential(authorization, certificate, key, expires)


def _bearer(token: str) -> str:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise ClusterError("the token for the cluster has characters that cannot be sent in a header")
    return f"Bearer {token}" if token else ""


def _run_plugin(plugin: ExecPlugin, cluster: Cluster) -> Credential:
    name = f"the kubeconfig's exec plugin {plugin.command}"
    if plugin.api_version not in _EXEC_VERSIONS:
        raise ClusterError(f"{name} has apiVersion {plugin.api_version}; expected {' or '.join(_EXEC_VERSIONS)}")
    interactive = plugin.interactive_mode != "Never" and sys.stdin is not None and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise ClusterError(f"{name} needs a terminal, and standard input is not one")
    environment = {
        **os.environ,
        **{variable.name: variable.value for variable in plugin.env},
        "KUBERNETES_EXEC_INFO": msgspec.json.encode(_exec_info(plugin, cluster, interactive)).decode(),
    }
    try:
        done = programs.run(
            [plugin.command, *plugin.args],
            env=environment,
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=_PLUGIN_SECONDS,
        )
    except OSError as error:
        raise ClusterError(f"cannot run {name}: {error.strerror}\n{plugin.install_hint}".strip()) from error
    except subprocess.TimeoutExpired:
        raise ClusterError(f"{name} did not finish in {_PLUGIN_SECONDS} s") from None
    if done.returncode != 0:
        raise ClusterError(f"{name} ended with status {done.returncode}")
    try:
        status = msgspec.json.decode(done.stdout, type=_ExecCredential).status
    except ValueError:
        raise ClusterError(f"{name} did not print an ExecCredential") from None
    if not status.token and not status.client_certificate_data:
        raise ClusterError(f"{name} gave neither a token nor a certificate")
    expiry = status.expiration_timestamp
    return Credential(
        _bearer(status.token),
        status.client_certificate_data.encode(),
        status.client_key_data.encode(),
        expiry.timestamp() - _RENEW_EARLY_SECONDS if expiry else math.inf,
    )


def _exec_info(plugin: ExecPlugin, cluster: Cluster, interactive: bool) -> JsonObject:
    spec: JsonObject = {"interactive": interactive}
    if plugin.provide_cluster_info:
        facts = {
            "server": cluster.server,
            "tls-server-name": cluster.tls_server_name,
            "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
            "certificate-authority-data": cluster.read_authority(),
            "proxy-url": cluster.proxy_url,
            "config": {item.name: item.extension for item in cluster.extensions}.get(_EXEC_EXTENSION),
        }
        spec["cluster"] = {key: value for key, value in facts.items() if value}
    return {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
