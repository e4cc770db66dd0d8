"""HTTP, against a server in this process."""

import json
import socket
import threading
import time
from contextlib import ExitStack

import pytest

from bench.webhook.connection import Connection, request_bytes, trusting
from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.model.lookup import ObjectSet
from fieldlock.webhook import bodies
from fieldlock.webhook import server as limits
from fieldlock.webhook.app import WebhookApp
from fieldlock.webhook.review import MAX_BODY_BYTES
from fieldlock.webhook.server import ServingContext, TlsFiles, WebhookServer, listen
from tests.objects import aks_pool, binding
from tests.webhook.reviews import policies, review

GOOD = review(aks_pool(), aks_pool())


def refusal_in(reply):
    status = json.loads(reply.body)["response"]["status"]
    assert status["code"] == 403
    return status["message"]


@pytest.fixture(scope="module")
def connect(tmp_path_factory):
    authority = CertificateAuthority()
    files = TlsFiles(*map(str, authority.issue_serving().write(tmp_path_factory.mktemp("tls"))))
    server, listener = (
        WebhookServer(WebhookApp(policies(), ObjectSet([])), ServingContext(files)),
        listen("127.0.0.1", 0),
    )
    port = listener.getsockname()[1]
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    yield lambda: Connection(port, trusting(authority))
    server.stop()
    thread.join()


@pytest.mark.parametrize(
    ("target", "body", "status"),
    [
        ("/validate", GOOD[:-9], 400),
        ("/validate", b"[" * 100_000, 400),
        ("/validate", GOOD.replace(b"demo", b"d\xffmo"), 400),
        ("/validate", b" " * MAX_BODY_BYTES + GOOD, 413),
        ("/validate", GOOD + b" " * (MAX_BODY_BYTES - len(GOOD)), 200),
        ("/validate", None, 405),
        ("/elsewhere", GOOD, 404),
    ],
    ids=["truncated", "deep", "not-utf-8", "oversized", "largest", "get", "unknown"],
)
def test_the_connection_outlives_a_bad_body(connect, target, body, status):
    with connect() as connection:
        assert connection.ask(target, body).status == status
        assert connection.ask("/validate?timeout=5s", GOOD).status == 200


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"\x00\x01 nonsense\r\n\r\n", 400),
        (b"POST /validate HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
        (b"GET /healthz HTTP/1.1\r\nFiller: " + b"x" * 66_000, 431),
    ],
    ids=["garbage", "two-lengths", "endless-header"],
)
def test_what_is_not_http_ends_the_connection(connect, sent, status):
    with connect() as connection:
        connection.socket.sendall(sent)
        reply = connection.receive()

    assert (reply.status, reply.last) == (status, True)


def test_a_body_may_come_in_chunks_or_after_a_go_ahead(connect):
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (GOOD[:20], GOOD[20:], b""))
    with connect() as connection:
        connection.socket.sendall(b"POST /early HTTP/1.1\r\nTransfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n")
        assert connection.receive().status == 100
        connection.socket.sendall(chunks)
        assert json.loads(connection.receive().body)["response"]["allowed"]


def test_a_body_in_chunks_has_the_same_limit(connect):
    head = b"POST /validate HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    with connect() as connection:
        connection.socket.sendall(
            b"%s%x\r\n%s\r\n0\r\n\r\n" % (head, MAX_BODY_BYTES + 1, GOOD.ljust(MAX_BODY_BYTES + 1))
        )
        assert "larger than 16 MiB" in refusal_in(connection.receive())


def test_answers_keep_their_order_when_one_needs_a_lookup(connect):
    bodies = [review(None, make(), uid=str(number)) for number, make in enumerate([binding, aks_pool] * 3)]
    with connect() as connection:
        connection.socket.sendall(b"".join(request_bytes("/validate", body) for body in bodies))
        uids = [json.loads(connection.receive().body)["response"]["uid"] for _ in bodies]
        assert connection.ask("/healthz").status == 200

    assert uids == list("012345")


def test_a_client_cannot_pile_up_requests(connect):
    with connect() as connection:
        connection.socket.sendall(request_bytes("/healthz") * 100)
        with pytest.raises(ConnectionError):
            [connection.receive() for _ in range(100)]
    with connect() as connection:
        assert connection.ask("/validate", GOOD).status == 200


def test_a_body_that_never_ends_is_given_up(connect, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_SECONDS", 0)
    with connect() as connection:
        connection.socket.sendall(request_bytes("/validate", GOOD)[:-9])
        assert connection.receive().status == 408


def test_a_large_body_that_stalls_loses_its_room_and_keeps_no_smaller_one_waiting(connect, monkeypatch):
    monkeypatch.setattr(bodies, "_ARRIVAL_SECONDS", 1)
    largest = GOOD.ljust(MAX_BODY_BYTES)
    request = request_bytes("/validate?timeout=30s", largest)
    with connect() as stalled, connect() as other:
        stalled.socket.sendall(request[:-1])
        for body in (GOOD, GOOD.ljust(2**18), largest):
            assert json.loads(other.ask("/validate?timeout=30s", body).body)["response"]["allowed"]
        stalled.socket.sendall(request[-1:])
        assert "did not arrive" in refusal_in(stalled.receive())


def test_a_client_that_speaks_no_tls_troubles_nobody(connect):
    with connect() as connection, socket.create_connection(connection.socket.getpeername()) as plain:
        plain.sendall(request_bytes("/validate", GOOD))
        assert connection.ask("/validate", GOOD).status == 200


def bad_requests(connect, status):
    with connect() as connection:
        lines = connection.ask("/metrics").body.decode().splitlines()
    return next(float(line.split()[1]) for line in lines if f'bad_requests_total{{status="{status}"}}' in line)


@pytest.mark.parametrize("sent", [20, -9], ids=["in-the-headers", "in-the-body"])
def test_a_late_request_is_counted_once(connect, monkeypatch, sent):
    before = [bad_requests(connect, status) for status in (408, 400)]
    with connect() as connection, monkeypatch.context() as patch:
        patch.setattr(limits, "REQUEST_SECONDS", 0)
        connection.socket.sendall(request_bytes("/validate", GOOD)[:sent])
        assert connection.receive().status == 408
        time.sleep(0.4)  # The server looks at the connection again while TLS closes.

    assert [bad_requests(connect, status) for status in (408, 400)] == [before[0] + 1, before[1]]


@pytest.mark.parametrize("sent", [b"", b"\r\n"], ids=["nothing", "blank-line"])
def test_a_connection_that_sends_no_request_is_closed(connect, monkeypatch, sent):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.5)
    with connect() as connection:
        connection.socket.sendall(sent)
        assert connection.socket.recv(1) == b""


def test_trailers_have_the_limit_of_headers(connect):
    head = b"POST /validate HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    with connect() as connection:
        connection.socket.sendall(head + b"1\r\n{\r\n0\r\nFiller: " + b"x" * 66_000)
        assert connection.receive().status == 431


@pytest.mark.parametrize("shakes_hands", [True, False], ids=["idle", "silent"])
def test_at_the_most_connections_the_longest_quiet_one_makes_way(connect, monkeypatch, shakes_hands):
    monkeypatch.setattr("fieldlock.webhook.limits.MAX_CONNECTIONS", 8)
    with ExitStack() as stack:
        in_use, others = stack.enter_context(connect()), []
        address = in_use.socket.getpeername()
        for _ in range(30):
            others.append(
                stack.enter_context(connect().socket if shakes_hands else socket.create_connection(address, 5))
            )
            with connect() as probe:
                assert probe.ask("/healthz").status == 200
            assert in_use.ask("/validate", GOOD).status == 200

        assert [other.recv(1) for other in others[:20]] == [b""] * 20


def test_a_connection_that_waits_for_its_answer_does_not_make_way(connect, monkeypatch):
    monkeypatch.setattr("fieldlock.webhook.limits.MAX_CONNECTIONS", 4)
    asked, released = threading.Event(), threading.Event()
    monkeypatch.setattr(ObjectSet, "find", lambda *_: asked.set() or (released.wait(60) and []))
    with connect() as waiting, ExitStack() as stack:
        waiting.socket.sendall(request_bytes("/validate?timeout=30s", review(None, binding())))
        assert asked.wait(60)
        for _ in range(10):
            assert stack.enter_context(connect()).ask("/healthz").status == 200
        released.set()
        assert waiting.receive().status == 200
