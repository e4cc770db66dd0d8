"""Finds the cluster and the user that kubectl would use, and gets that user's token or certificate."""

import base64
import math
import os
import subprocess
import sys
import threading
import time
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from fieldlock.cluster.errors import ClusterError, NoCluster
from fieldlock.documents.read import read_documents
from fieldlock.model.errors import InputError, Location, suggest
from fieldlock.model.values import Json, JsonObject, without_nulls
from fieldlock.system import programs

SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"
_REREAD_SECONDS = 60
_RENEW_EARLY_SECONDS = 10
_PLUGIN_SECONDS = 300
"""Long enough for a person to sign in through a browser."""
_Entry = TypeVar("_Entry")


class NamedValue(Struct, frozen=True):
    name: str
    value: str = ""


class Extension(Struct, frozen=True):
    name: str
    extension: Any = None


class ExecPlugin(Struct, frozen=True, rename="camel"):
    api_version: str
    command: str
    args: tuple[str, ...] = ()
    env: tuple[NamedValue, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = "IfAvailable"


class Cluster(Struct, frozen=True, rename="kebab"):
    server: str
    certificate_authority: str = ""
    certificate_authority_data: bytes = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: tuple[Extension, ...] = ()

    def read_authority(self) -> bytes:
        return self.certificate_authority_data or read_file(self.certificate_authority)


class AuthInfo(Struct, frozen=True, rename="kebab"):
    """An entry of a kubeconfig's `users`."""

    token: str = ""
    token_file: str = field(name="tokenFile", default="")
    client_certificate: str = ""
    client_certificate_data: bytes = b""
    client_key: str = ""
    client_key_data: bytes = b""
    username: str = ""
    password: str = ""
    exec: ExecPlugin | None = None
    auth_provider: JsonObject | None = None
    as_user: str = field(name="as", default="")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = {}

    def __repr__(self) -> str:
        return "AuthInfo(...)"


class _Context(Struct, frozen=True):
    cluster: str
    user: str = ""
    namespace: str = ""


class Access(Struct, frozen=True):
    """A server, and who to be there."""

    cluster: Cluster
    user: AuthInfo = AuthInfo()
    namespace: str = "default"


def find_access(kubeconfig: str | os.PathLike[str] | None = None, context: str | None = None) -> Access:
    """From the given file, else KUBECONFIG or ~/.kube/config, else the pod's service account."""
    if kubeconfig is not None:
        return _access_from([Path(kubeconfig).expanduser()], context)
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    files = [Path(name).expanduser() for name in listed.split(os.pathsep) if name]
    if present := [file for file in files if os.path.exists(file)]:
        return _access_from(present, context)
    if context is None and (access := service_account_access()):
        return access
    raise NoCluster(f"no cluster is configured: there is no kubeconfig at {listed}; name one with --kubeconfig")


def read_file(name: str | Path) -> bytes:
    """Nothing, if no file is named."""
    try:
        return Path(name).read_bytes() if name else b""
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", Location(str(name))) from error


def service_account_access() -> Access | None:
    """The pod's own cluster; None outside a pod, and in one that has no token."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    token, namespace = SERVICE_ACCOUNT_FOLDER / "token", SERVICE_ACCOUNT_FOLDER / "namespace"
    if not host or not token.exists():
        return None
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Access(
        Cluster(server, certificate_authority=str(SERVICE_ACCOUNT_FOLDER / "ca.crt")),
        AuthInfo(token_file=str(token)),
        read_file(namespace).decode().strip() if namespace.exists() else "default",
    )


def _access_from(files: list[Path], context_name: str | None) -> Access:
    """Several files are read as one: the first to define a name wins."""
    location = Location(os.pathsep.join(map(str, files)))
    entries: dict[str, dict[str, tuple[Json, Path]]] = {"cluster": {}, "user": {}, "context": {}}
    for file in files:
        config = _parse(file)
        context_name = context_name or str(config.get("current-context", ""))
        for section, named in entries.items():
            items = config.get(f"{section}s", [])
            if not isinstance(items, list) or not all(isinstance(item, dict) and "name" in item for item in items):
                raise InputError(f"{section}s must be a list of entries, each with a name", Location(str(file)))
            for item in items:
                named.setdefault(str(item["name"]), (item.get(section, {}), file))

    def entry(section: str, name: str, form: type[_Entry]) -> _Entry:
        if name not in entries[section]:
            raise InputError(f"there is no {section} {name!r}; {suggest(name, entries[section])}", location)
        written, file = entries[section][name]
        try:
            return msgspec.convert(_resolved(written, file.absolute().parent), form)
        except (msgspec.ValidationError, ValueError) as error:
            raise InputError(f"the {section} {name!r} is not valid: {error}", Location(str(file))) from error

    if not context_name:
        known = suggest("", entries["context"])
        raise InputError(f"there is no current-context, so pick one with --context; {known}", location)
    context = entry("context", context_name, _Context)
    user = entry("user", context.user, AuthInfo) if context.user else AuthInfo()
    return Access(entry("cluster", context.cluster, Cluster), user, context.namespace or "default")


def _parse(file: Path) -> JsonObject:
    content = read_file(file)
    try:
        documents = read_documents(content, str(file))
    except InputError as error:
        raise InputError(f"this kubeconfig is not valid YAML: {error.cause}", error.location) from None
    config = without_nulls((documents[0].value if documents else None) or {})
    if not isinstance(config, dict):
        raise InputError("a kubeconfig must be a map with clusters, users and contexts", Location(str(file)))
    return config


def _resolved(entry: Json, folder: Path) -> Json:
    """The entry with its paths made absolute, and its base64, which may be wrapped, decoded."""
    if not isinstance(entry, dict):
        return entry
    resolved = dict(entry)
    for key, value in entry.items():
        if not isinstance(value, str) or not value:
            continue
        if key in _FILE_KEYS or (key == "command" and os.sep in value):
            resolved[key] = str(folder / value)
        elif str(key).endswith("-data"):
            try:
                resolved[key] = base64.b64decode("".join(value.split()), validate=True)
            except ValueError:
                raise ValueError(f"{key} is not base64") from None
    if "exec" in entry:
        resolved["exec"] = _resolved(entry["exec"], folder)
    return resolved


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
    """Shared by threads: however many of them find a credential stale, it is fetched once."""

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
