"""Finds the cluster and the user that kubectl would use."""

import base64
import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from fieldlock.cluster.errors import NoCluster
from fieldlock.documents.read import read_documents
from fieldlock.model.errors import InputError, Location, suggest
from fieldlock.model.values import Json, JsonObject, without_nulls

SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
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
