"""A throwaway etcd and kube-apiserver on loopback. No controller, scheduler or kubelet runs."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.cluster.client import Client, connect
from fieldlock.cluster.errors import ClusterError
from fieldlock.cluster.sandbox.processes import ProcessGroup
from fieldlock.cluster.sandbox.tools import ToolUnavailable, tool_path
from fieldlock.documents.templates import Templates
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION, NEWEST_SERVER_MINOR
from fieldlock.model.values import JsonObject
from fieldlock.system import programs

_HOST = "127.0.0.1"
_START_SECONDS = 300
_START_ATTEMPTS = 5
_POLL_SECONDS = 0.1
_fill = Templates("fieldlock.cluster.sandbox").fill


class ControlPlaneError(ClusterError):
    """The sandbox did not start."""


class _PortTaken(ControlPlaneError):
    """Another process took a port between our choosing it and the server's binding it."""


class ControlPlane:
    """A real API server for the length of a `with` block.

    `flags` go to kube-apiserver after the usual ones, which they override (or extend, for a list). They can name
    `files`, which are written to its working folder.
    `client`, `kubectl` and `kubeconfig` act as an administrator; `kubeconfig_for` makes other users.
    """

    url: str
    kubeconfig: Path
    client: Client
    authority: CertificateAuthority
    """Signed the server's certificate and is trusted for clients'. It can sign a webhook's too."""

    def __init__(
        self,
        kubernetes_version: str = DEFAULT_KUBERNETES_VERSION,
        *,
        flags: Sequence[str] = (),
        files: Mapping[str, str] | None = None,
        service_range: str = "10.0.0.0/16",
    ) -> None:
        self.kubernetes_version = kubernetes_version
        self._flags = [f"--service-cluster-ip-range={service_range}", *flags]
        self._files = files or {}
        self._processes: ProcessGroup | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def folder(self) -> Path:
        """Private to the user, and removed on stopping."""
        return self._group.folder

    def start(self) -> None:
        if sys.platform == "win32":
            raise ControlPlaneError("the sandbox does not run on Windows; use WSL")
        etcd, api_server = tool_path("etcd"), _api_server_of(self.kubernetes_version)
        for attempt in range(1, _START_ATTEMPTS + 1):
            try:
                self._start_once(etcd, api_server)
                return
            except BaseException as error:
                self.stop()
                if isinstance(error, OSError):
                    raise ControlPlaneError(f"cannot start the sandbox: {error}") from error
                if not isinstance(error, _PortTaken) or attempt == _START_ATTEMPTS:
                    raise

    def stop(self) -> None:
        processes, self._processes = self._processes, None
        if processes is not None:
            processes.close()
        if hasattr(self, "client"):
            self.client.close()

    def stop_api_server(self) -> None:
        """Kills the API server, as in a crash. etcd keeps every object."""
        if server := self._group.children.pop("kube-apiserver", None):
            server.kill()
            server.wait()

    def restart_api_server(self) -> None:
        """Kills the API server if it runs, and starts it again at the same address."""
        self.stop_api_server()
        self._start_api_server()

    def kubectl(self, *args: str | os.PathLike[str], input: str | None = None) -> subprocess.CompletedProcess[str]:
        """Runs the real kubectl and captures its output. A failure is in `returncode`."""
        return subprocess.run(
            [tool_path("kubectl", self.kubernetes_version), *args],
            input=input or "",
            env={**os.environ, "KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": str(self.folder / "kubectl")},
            capture_output=True,
            text=True,
        )

    def kubeconfig_for(self, user: str, groups: Iterable[str] = ()) -> Path:
        """A kubeconfig for any user, who may do only what RBAC grants."""
        pair = self.authority.issue_client(user, groups)
        login = {"client-certificate-data": pair.certificate, "client-key-data": pair.key}
        return self._write_kubeconfig(f"kubeconfig-{secrets.token_hex(4)}", login)

    @property
    def _group(self) -> ProcessGroup:
        if self._processes is None:
            raise ControlPlaneError("the sandbox is not running")
        return self._processes

    def _start_once(self, etcd: Path, api_server: Path) -> None:
        self._processes = ProcessGroup()
        etcd_port, peer_port, port = _free_ports(3)
        self.url = f"https://{_HOST}:{port}"
        self._write_credentials()
        for name, text in self._files.items():
            (self.folder / name).write_text(text)
        self.client = connect(self.kubeconfig)
        etcd_url, peer_url = f"https://{_HOST}:{etcd_port}", f"https://{_HOST}:{peer_port}"
        # etcd 3.6 took this flag out of the experimental ones.
        usage = programs.run([str(etcd), "--help"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        experimental = "" if b"--watch-progress-notify-interval" in usage else "experimental-"
        etcd_flags = _fill("etcd", url=etcd_url, peer_url=peer_url, experimental=experimental)
        self._group.start("etcd", [str(etcd), *etcd_flags])
        usual_flags = _fill("kube-apiserver", etcd_url=etcd_url, host=_HOST, port=port)
        self._api_server_command = [str(api_server), *usual_flags, *self._flags]
        self._wait_until(lambda: _is_listening(etcd_port), "etcd")
        self._start_api_server()

    def _write_credentials(self) -> None:
        self.authority = CertificateAuthority("fieldlock sandbox CA")
        self.authority.issue_serving().write(self.folder, "server")
        (self.folder / "ca.crt").write_bytes(self.authority.certificate)
        # etcd has an authority of its own, so that neither local users nor the server's can read it directly.
        etcd_authority = CertificateAuthority("fieldlock sandbox etcd CA")
        etcd_authority.issue_serving(also_client=True).write(self.folder, "etcd")
        (self.folder / "etcd-ca.crt").write_bytes(etcd_authority.certificate)
        self.authority.issue_client("service-account-tokens").write(self.folder, "accounts")
        token = secrets.token_hex(24)
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        self.kubeconfig = self._write_kubeconfig("kubeconfig", {"token": token})

    def _write_kubeconfig(self, file_name: str, login: JsonObject) -> Path:
        path = self.folder / file_name
        path.touch(mode=0o600)
        path.write_text(
            json.dumps(_fill("kubeconfig", url=self.url, authority=self.authority.certificate, user=login), indent=2)
        )
        return path

    def _start_api_server(self) -> None:
        self._group.start("kube-apiserver", self._api_server_command)
        self._wait_until(self._is_ready, "kube-apiserver")

    def _is_ready(self) -> bool:
        try:
            self.client.request("GET", "/readyz", timeout=5)
            self.client.request("GET", "/api/v1/namespaces/default", timeout=5)
        except ClusterError:
            return False
        return True

    def _wait_until(self, is_ready: Callable[[], bool], awaited: str) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            for name, process in self._group.children.items():
                if process.poll() is not None:
                    log = self._group.end_of_log(name)
                    failure = _PortTaken if "address already in use" in log else ControlPlaneError
                    raise failure(f"{name} ended with status {process.returncode}:\n{log}")
            if time.monotonic() > deadline:
                log = self._group.end_of_log(awaited)
                raise ControlPlaneError(f"{awaited} was not ready in {_START_SECONDS} s:\n{log}")
            time.sleep(_POLL_SECONDS)


def _api_server_of(kubernetes_version: str) -> Path:
    try:
        return tool_path("kube-apiserver", kubernetes_version)
    except ToolUnavailable as error:
        # These are the solver's words for a version that the channel does not have.
        if "No candidates" not in str(error):
            raise
        raise ToolUnavailable(
            f"the sandbox cannot run Kubernetes {kubernetes_version}, since conda-forge has no kube-apiserver of that "
            f"release.\nPlan without --sandbox, or use --live. To ask a server of another release instead, pass "
            f"--kubernetes-version 1.{NEWEST_SERVER_MINOR}. To use a server of your own, point KUBEBUILDER_ASSETS at a "
            "folder with etcd, kube-apiserver and kubectl."
        ) from error


def _free_ports(count: int) -> list[int]:
    listeners = [socket.create_server((_HOST, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
