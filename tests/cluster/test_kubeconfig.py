import base64
import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldlock.cluster import kubeconfig
from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.cluster.client import connect
from fieldlock.cluster.errors import ApiError, NoCluster, Unreachable
from fieldlock.cluster.kubeconfig import find_access
from fieldlock.model.errors import FieldlockError, InputError

PLUGIN = """
import json, os, sys
with open(sys.argv[1], "a") as log:
    print(os.environ["KUBERNETES_EXEC_INFO"], file=log)
answers = json.loads(os.environ["ANSWERS"])
runs = len(open(sys.argv[1]).readlines())
print(json.dumps({"kind": "ExecCredential", "status": answers[:runs][-1]}))
"""


@pytest.fixture
def token(control_plane):
    return find_access(control_plane.kubeconfig).user.token


@pytest.fixture
def write(control_plane, tmp_path):
    def write(user=None, **cluster):
        config = json.loads(control_plane.kubeconfig.read_text())
        config["clusters"][0]["cluster"] |= {key.replace("_", "-"): value for key, value in cluster.items()}
        if user is not None:
            config["users"][0]["user"] = user
        (tmp_path / "config").write_text(json.dumps(config))
        return tmp_path / "config"

    return write


def whoami(client):
    review = client.create({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"})
    return review["status"]["userInfo"]["username"]


def plugin(tmp_path, *answers, version="v1", **more):
    return {
        "exec": {
            "apiVersion": f"client.authentication.k8s.io/{version}",
            "command": sys.executable,
            "args": ["-c", PLUGIN, str(tmp_path / "calls")],
            "env": [{"name": "ANSWERS", "value": json.dumps(answers)}],
            **more,
        }
    }


def calls(tmp_path):
    return [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_an_exec_plugin_runs_once_and_is_told_of_the_cluster(control_plane, write, token, tmp_path, version):
    client = connect(write(plugin(tmp_path, {"token": token}, version=version, provideClusterInfo=True)))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(whoami, [client] * 4)) == {"admin"}
    [info] = calls(tmp_path)
    assert info["apiVersion"] == f"client.authentication.k8s.io/{version}"
    assert info["spec"]["cluster"]["server"] == control_plane.url


@pytest.mark.parametrize("stale", [{"token": "revoked"}, {"expirationTimestamp": "2020-01-01T00:00:00Z"}])
def test_an_exec_plugin_runs_again_once_its_token_is_stale(control_plane, write, token, tmp_path, stale):
    pair = control_plane.authority.issue_client("renewed")
    fresh = {"clientCertificateData": pair.certificate.decode(), "clientKeyData": pair.key.decode()}
    client = connect(write(plugin(tmp_path, {"token": token, **stale}, fresh)))
    whoami(client)
    assert whoami(client) == "renewed"
    assert len(calls(tmp_path)) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"command": "no-such-plugin", "installHint": "install it so"}, "cannot run .*\ninstall it so"),
        ({"args": ["-c", "raise SystemExit(3)"]}, "ended with status 3"),
        ({"args": ["-c", "print('hunter2')"]}, "did not print an ExecCredential$"),
        ({"apiVersion": "client.authentication.k8s.io/v1alpha1"}, "expected client.authentication.k8s.io/v1"),
    ],
)
def test_a_broken_exec_plugin_is_explained(write, tmp_path, change, message):
    with pytest.raises(FieldlockError, match=message):
        whoami(connect(write(plugin(tmp_path, **change))))


def test_files_are_relative_to_the_kubeconfig(control_plane, write, tmp_path):
    control_plane.authority.issue_client("from-files").write(tmp_path, "me")
    (tmp_path / "ca").write_bytes(control_plane.authority.certificate)
    user = {"client-certificate": "me.crt", "client-key": "me.key"}
    assert whoami(connect(write(user, certificate_authority_data=None, certificate_authority="ca"))) == "from-files"


def test_a_rotated_client_certificate_is_picked_up_once_both_files_are_written(
    control_plane, write, tmp_path, monkeypatch
):
    monkeypatch.setattr("fieldlock.cluster.credentials._REREAD_SECONDS", 0)
    control_plane.authority.issue_client("first").write(tmp_path, "me")
    client = connect(write({"client-certificate": "me.crt", "client-key": "me.key"}))
    assert whoami(client) == "first"
    second = control_plane.authority.issue_client("second")
    (tmp_path / "me.crt").write_bytes(second.certificate)
    assert whoami(client) == "first"
    (tmp_path / "me.key").write_bytes(second.key)
    assert whoami(client) == "second"


def test_a_client_certificate_that_is_refused_is_read_again_at_once(control_plane, write, tmp_path):
    CertificateAuthority().issue_client("stranger").write(tmp_path, "me")
    client = connect(write({"client-certificate": "me.crt", "client-key": "me.key"}))
    with pytest.raises(ApiError, match="401"):
        whoami(client)
    control_plane.authority.issue_client("renewed").write(tmp_path, "me")
    assert whoami(client) == "renewed"


def test_impersonation(write, token):
    assert whoami(connect(write({"token": token, "as": "jane", "as-groups": ["a", "b"]}))) == "jane"


def test_the_server_must_prove_its_name(write):
    stranger = base64.b64encode(CertificateAuthority().certificate).decode()
    assert whoami(connect(write(tls_server_name="localhost"))) == "admin"
    assert whoami(connect(write(certificate_authority_data=None, insecure_skip_tls_verify=True))) == "admin"
    for cluster in ({"tls_server_name": "elsewhere.test"}, {"certificate_authority_data": stranger}):
        with pytest.raises(Unreachable, match="certificate"):
            whoami(connect(write(**cluster)))


def test_proxy_variables_leave_loopback_alone_but_proxy_url_is_obeyed(write, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        monkeypatch.setenv("https_proxy", address)
        monkeypatch.setenv("no_proxy", "")
        assert whoami(connect(write())) == "admin"
        with pytest.raises(Unreachable):
            connect(write(proxy_url=address)).request("GET", "/version", timeout=1)
        with proxy.accept()[0] as connection:
            assert connection.recv(7) == b"CONNECT"


def test_in_a_pod_a_rotated_token_is_picked_up(control_plane, token, tmp_path, monkeypatch):
    (tmp_path / "ca.crt").write_bytes(control_plane.authority.certificate)
    (tmp_path / "namespace").write_text("shop")
    (tmp_path / "token").write_text("expired")
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT_FOLDER", tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", control_plane.url.rpartition(":")[2])
    client = connect()
    with pytest.raises(ApiError, match="401"):
        whoami(client)
    (tmp_path / "token").write_text(f"{token}\n")
    assert (whoami(client), client.namespace) == ("admin", "shop")


def test_without_any_configuration_there_is_no_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(NoCluster):
        find_access()


def test_of_several_files_the_first_to_name_something_wins(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("current-context: x\nclusters: [{name: c, cluster: {server: first}}]\nusers: null")
    (tmp_path / "b").write_text(
        "current-context: z\nclusters: [{name: c, cluster: {server: second}}]\n"
        "contexts: [{name: x, context: {cluster: c, namespace: one}}, {name: z, context: {cluster: c}}]"
    )
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(str(tmp_path / name) for name in ("a", "absent", "b")))
    assert (find_access().cluster.server, find_access().namespace) == ("first", "one")
    assert find_access(context="z").namespace == "default"


CONTEXT = "current-context: prod\ncontexts: [{name: prod, context: {cluster: c}}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("users:\n- token: hunter2: x", r"config:2: this kubeconfig is not valid YAML: (?!.*hunter2)"),
        ("users:\n- token: *hunter2", r"config:2: this kubeconfig is not valid YAML: (?!.*hunter2)"),
        ("[1]", "must be a map"),
        ("", "there is no current-context"),
        ("clusters: {a: b}", "clusters must be a list"),
        (CONTEXT.replace("t: prod", "t: prd"), "no context 'prd'; did you mean 'prod'"),
        (CONTEXT, "there is no cluster 'c'"),
        (CONTEXT + "clusters: [{name: c, cluster: {}}]", "server"),
        (CONTEXT + "clusters: [{name: c, cluster: {server: s, certificate-authority-data: '!'}}]", "is not base64"),
    ],
)
def test_a_bad_kubeconfig_is_explained(tmp_path, text, message):
    (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match=message):
        find_access(tmp_path / "config")
