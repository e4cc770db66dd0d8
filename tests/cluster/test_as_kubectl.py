"""With a kubeconfig that the real kubectl wrote, the client is who kubectl is."""

import json
import os
import subprocess

import pytest

from fieldlock.cluster.client import connect
from fieldlock.cluster.kubeconfig import find_access
from fieldlock.cluster.sandbox.tools import tool_path
from tests.cluster.test_kubeconfig import whoami
from tests.gitops.chart_servers import serving

PLUGIN = """#!/bin/sh
touch plugin-ran
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'"$TOKEN"'"}}'
"""
EXEC = "--exec-command=bin/plugin --exec-api-version=client.authentication.k8s.io/v1 --exec-interactive-mode=Never"


def kubectl(line):
    done = subprocess.run([tool_path("kubectl"), *line.split()], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def configure(cluster, user):
    kubectl(f"config set-cluster prod {cluster}")
    kubectl(f"config set-credentials me {user}")
    kubectl("config set-context arn:aws:eks:eu-west-1:1:cluster/prod --cluster=prod --user=me --namespace=shop")
    kubectl("config use-context arn:aws:eks:eu-west-1:1:cluster/prod")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / "cache"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/plugin").write_text(PLUGIN)
    (tmp_path / "bin/plugin").chmod(0o755)
    return tmp_path


@pytest.mark.parametrize(
    ("user", "name"),
    [
        ("--token={token}", "admin"),
        ("--client-certificate=me.crt --client-key=me.key", "jane"),
        ("--client-certificate=me.crt --client-key=me.key --embed-certs", "jane"),
        (EXEC + " --exec-env=TOKEN={token}", "admin"),
    ],
)
def test_each_login_as_written_flattened_and_as_json(control_plane, folder, monkeypatch, user, name):
    control_plane.authority.issue_client("jane").write(folder, "me")
    (folder / "ca.crt").write_bytes(control_plane.authority.certificate)
    token = find_access(control_plane.kubeconfig).user.token
    configure(f"--server={control_plane.url} --certificate-authority=ca.crt", user.format(token=token))
    (folder / "flat").write_text(kubectl("config view --flatten --minify"))
    (folder / "json").write_text(kubectl("config view --raw --output=json"))
    monkeypatch.chdir(folder.parent)
    for file in ("config", "flat", "json"):
        monkeypatch.setenv("KUBECONFIG", str(folder / file))
        assert json.loads(kubectl("auth whoami --output=json"))["status"]["userInfo"]["username"] == name
        with connect() as client:
            assert (whoami(client), client.namespace) == (name, "shop")


def test_names_that_look_like_other_types(control_plane):
    token = find_access(control_plane.kubeconfig).user.token
    for name in ("1:30", "2024-01-01", "1e3", "no", "010", "="):
        kubectl(f"config set-cluster {name} --server={control_plane.url} --insecure-skip-tls-verify")
        kubectl(f"config set-credentials {name} --token={token}")
        kubectl(f"config set-context {name} --cluster={name} --user={name}")
        kubectl(f"config use-context {name}")
        with connect() as client:
            assert whoami(client) == "admin"


@pytest.mark.parametrize("user", ["--token=hunter2", "--username=me --password=hunter2", EXEC, "tokenFile"])
def test_a_plain_http_server_gets_no_credentials(folder, user):
    seen = []

    def answer(request):
        seen.append(request.headers["Authorization"])
        return 200, {"Content-Length": 2}, b"{}"

    with serving(answer) as host:
        configure(f"--server=http://{host}", user if user.startswith("--") else "")
        if user == "tokenFile":
            (folder / "token").write_text("hunter2")
            kubectl(f"config set users.me.tokenFile {folder / 'token'}")
        kubectl("get --raw /api")
        by_kubectl, seen[:] = set(seen), []
        with connect() as client:
            client.request("GET", "/api")
    assert set(seen) == by_kubectl == {None}
    assert not os.path.exists("plugin-ran")
