import json
import re
import threading
from pathlib import Path

import pytest

from fieldlock.cluster.client import connect
from fieldlock.cluster.errors import ApiError, Unreachable
from fieldlock.cluster.waiting import wait_for
from fieldlock.install.sandbox import webhook_in
from fieldlock.policy.policy_set import PolicySet
from tests.admission.crds import crd
from tests.webhook.reviews import database, policy
from tests.webhook.served import Process


def test_the_sandbox_enforces_a_policy_as_soon_as_it_says_so_and_leaves_nothing(tmp_path):
    (tmp_path / "policy.json").write_text(policy(fields=[{"path": "spec.engine"}]))
    (tmp_path / "crd.json").write_text(json.dumps(crd("example.com", "Database", {}, "v1")))
    arguments = ["sandbox", f"--policy={tmp_path}/policy.json", f"--crds={tmp_path}/crd.json", "--guard-user=*"]

    with Process(arguments, tmp_path / "log") as sandbox:
        wait_for(lambda: "Ctrl-C" in sandbox.log.read_text() or sandbox.process.poll(), "the sandbox", 500)
        kubeconfig = Path(re.search(r"export KUBECONFIG=(.*)", sandbox.log.read_text())[1])
        client = connect(kubeconfig)
        client.apply(database(namespace="default", engine="a"))
        with pytest.raises(ApiError, match=r"spec\.engine: cannot be changed"):
            client.apply(database(namespace="default", engine="b"))
        with pytest.raises(ApiError, match="guard-by-kind"):
            client.delete("apiextensions.k8s.io/v1", "CustomResourceDefinition", "databases.example.com")

        sandbox.process.terminate()
        assert sandbox.process.wait(120) == 0

    assert not kubeconfig.parent.exists()
    with pytest.raises(Unreachable):
        client.server_version()


def test_the_webhook_has_stopped_when_its_block_ends(control_plane):
    """An event loop that outlives the interpreter crashes it."""
    before = set(threading.enumerate())
    with webhook_in(control_plane, PolicySet()):
        started = set(threading.enumerate()) - before
    assert started
    assert [thread for thread in started if thread.is_alive()] == []
