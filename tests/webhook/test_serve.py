"""`fieldlock serve` as a process."""

import os
import signal
import ssl
from datetime import timedelta

import pytest
from click.testing import CliRunner

from bench.soak import soak
from bench.webhook.connection import request_bytes, trusting
from fieldlock.cli.serve import command
from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.cluster.waiting import wait_for
from fieldlock.model.errors import FieldlockError
from tests.objects import binding, make
from tests.webhook.reviews import database, policy, review
from tests.webhook.served import Served, tls_files

ENGINE, REGION = (review(database(**{key: "a"}), database(**{key: "b"})) for key in ("engine", "region"))


def locking(key):
    return policy(fields=[{"path": f"spec.{key}"}])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / ".kube").mkdir()
    (folder / ".kube/config").write_text("{ reading this would fail")
    ambient = {"HOME": str(folder), "KUBECONFIG": str(folder / ".kube/config")}
    with Served(folder, policy=locking("engine"), environment=ambient) as served:
        yield served


def after_reload(served, what, result, change):
    before = served.reloads(what, result)
    change()
    wait_for(lambda: served.reloads(what, result) > before, f"the {what} to be read")


def certificate_of(served):
    with served.connect() as connection:
        return ssl.DER_cert_to_PEM_cert(connection.socket.getpeercert(binary_form=True)).encode()


def test_it_starts_without_a_cluster_and_ignores_the_users_own(served):
    answer = served.answer(review(None, binding()))

    assert [served.ask(path).status for path in ("/healthz", "/readyz")] == [200, 200]
    assert answer["allowed"]
    assert "there is no cluster" in answer["warnings"][0]


def test_policies_reload_and_a_broken_one_leaves_the_old_in_force(served):
    def allowed():
        return [served.answer(body)["allowed"] for body in (ENGINE, REGION)]

    assert allowed() == [False, True]
    for broken in (locking("region").replace("fields", "feilds"), ""):
        after_reload(served, "policies", "failed", lambda text=broken: served.policies.update({"policy.yaml": text}))
        assert allowed() == [False, True]
        assert served.metric('fieldlock_stale{what="policies"}') == 1
    assert any("policy.yaml:1" in entry.get("error", "") for entry in served.logged())

    after_reload(served, "policies", "ok", lambda: served.policies.update({"renamed.yaml": locking("region")}))
    assert allowed() == [True, False]
    assert served.metric('fieldlock_stale{what="policies"}') == 0

    in_place = served.policies.folder / "renamed.yaml"
    after_reload(served, "policies", "ok", lambda: in_place.write_text(locking("engine")))
    assert allowed() == [False, True]


def test_a_certificate_reloads_under_open_connections_and_a_broken_one_does_not(served):
    renewed, other = served.authority.issue_serving(), served.authority.issue_serving()
    expired = CertificateAuthority(lifetime=timedelta(minutes=-1)).issue_serving()

    with served.connect() as kept:
        after_reload(served, "certificate", "ok", lambda: served.tls.update(tls_files(renewed)))
        assert certificate_of(served) == renewed.certificate
        for broken in (renewed._replace(key=other.key), renewed._replace(certificate=b"nonsense"), expired):
            after_reload(served, "certificate", "failed", lambda pair=broken: served.tls.update(tls_files(pair)))
            assert certificate_of(served) == renewed.certificate
        assert kept.ask("/validate", ENGINE).status == 200

    assert any("not a pair" in entry.get("error", "") for entry in served.logged())


def test_with_a_client_authority_reviews_need_its_certificate_and_probes_do_not(tmp_path):
    clients, strangers = CertificateAuthority("clients"), CertificateAuthority("strangers")
    (tmp_path / "clients.crt").write_bytes(clients.certificate)

    with Served(tmp_path, f"--client-ca={tmp_path}/clients.crt") as served:

        def status(authority):
            context = trusting(served.authority, authority.issue_client("apiserver").write(tmp_path, "client"))
            with served.connect(context) as connection:
                return connection.ask("/validate", ENGINE).status

        assert status(clients) == 200
        assert [served.ask(path, ENGINE).status for path in ("/validate", "/early")] == [403, 403]
        assert served.ask("/%76alidate", ENGINE).status == 403
        assert served.ask("/readyz").status == 200
        with pytest.raises((ssl.SSLError, ConnectionError)):
            status(strangers)


def test_after_sigterm_it_is_not_ready_but_answers_and_finishes_what_has_begun(tmp_path):
    with Served(tmp_path, "--drain-seconds=600") as served, served.connect() as halfway, served.connect() as idle:
        request = request_bytes("/validate", ENGINE)
        halfway.socket.sendall(request[:-1])

        served.process.send_signal(signal.SIGTERM)
        wait_for(lambda: served.ask("/readyz").status == 503, "the drain to begin")
        reply = served.ask("/validate", ENGINE)
        assert (reply.status, reply.last) == (200, True)

        served.process.send_signal(signal.SIGINT)
        assert idle.socket.recv(1) == b""
        halfway.socket.sendall(request[-1:])
        assert halfway.receive().status == 200
        assert served.process.wait(60) == 0


def test_workers_share_their_metrics_and_one_that_dies_is_replaced_with_the_last_good_policy(tmp_path):
    with Served(tmp_path, "--workers=2", policy=locking("engine")) as served:

        def workers():
            return {entry["pid"] for entry in served.logged() if entry["message"] == "review"}

        def answered_by(count):
            assert not served.answer(REGION)["allowed"]
            return len(workers()) >= count

        assert served.answer(REGION)["allowed"]
        served.policies.update({"policy.yaml": locking("region")})
        wait_for(lambda: served.reloads("policies") == 2, "both workers to reload")
        wait_for(lambda: answered_by(2), "both workers to answer")
        refusals = sum(entry["message"] == "review" for entry in served.logged())
        assert (
            served.metric('fieldlock_reviews_total{operation="UPDATE",outcome="reject",phase="validate"}') == refusals
        )

        served.policies.update({"policy.yaml": "broken"})
        wait_for(lambda: served.reloads("policies", "failed") == 2, "both workers to keep their policy")
        for pid in workers():
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: sum("starting another" in entry["message"] for entry in served.logged()) == 2, "new workers")
        wait_for(lambda: answered_by(3), "a new worker to answer")

        served.process.terminate()
        assert served.process.wait(60) == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tls-key=tls.crt"], "tls.crt: cannot be used as a TLS certificate"),
        (["--client-ca=tls.key"], "tls.key: cannot be used as an authority"),
        (["--policy=-"], "standard input"),
        (["--policy=missing"], "missing: no such file"),
    ],
)
def test_what_cannot_be_served_is_refused_at_the_start(tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    CertificateAuthority().issue_serving().write(tmp_path)
    arguments = ["--host=127.0.0.1", "--port=0", "--tls-cert=tls.crt", "--tls-key=tls.key", *flags]

    with pytest.raises(FieldlockError, match=cause):
        CliRunner().invoke(command, arguments, catch_exceptions=False)


def test_a_short_soak():
    outcome = soak(reviews=2000, reloads=3)

    assert outcome.faults == []
    assert outcome.reviews >= 2000
    assert outcome.bad_bodies >= 4


def test_the_guard_by_kind_loads_the_largest_tables_within_the_limits(tmp_path):
    kinds = [
        ("sql.cnrm.cloud.google.com", "SQLInstance"),
        ("rds.aws.upbound.io", "Instance"),
        ("cluster.x-k8s.io", "Cluster"),
    ]
    with Served(tmp_path, "--guard-user=ci", policy=locking("engine")) as served:
        for group, kind in kinds:
            deletion = review(make(f"{group}/v1beta1", kind), None, userInfo={"username": "ci"})
            assert b"deleting it would delete" in served.ask("/guard", deletion).body
