"""What happens to a review that is large or costly, in a thread and in a child process."""

import asyncio
import json
import os
import socket
import sys
import threading
import time
from functools import reduce

import psutil
import pytest

from fieldlock.model.lookup import ObjectSet
from fieldlock.webhook import answers, bodies, child, limits, scheduler
from fieldlock.webhook.app import WebhookApp
from fieldlock.webhook.limits import OverLimit
from fieldlock.webhook.review import MAX_BODY_BYTES, MAX_DEPTH
from tests.objects import arn, binding
from tests.webhook.reviews import FLUX_DELETES, database, policies, policy, review
from tests.webhook.served import Served
from tests.webhook.test_app import NEEDS_LOOKUP, Stuck, call

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="only there is a review judged in a child process")
UNIQUE = "object.spec.?users.orValue([]).all(a, object.spec.users.exists_one(b, a == b))"
POLICIES = policies(
    policy(
        onChange="replace",
        fields=[{"path": "spec.engine"}, {"path": "spec.ports[*]"}],
        checks=[{"path": "spec.users", "expression": UNIQUE, "onChange": "replace"}],
    )
)
PADDING = "x" * 2**20
TOO_DEEP = reduce(lambda inner, _: [inner], range(MAX_DEPTH), [])


@pytest.fixture(params=[False, pytest.param(True, marks=ON_LINUX)], ids=["thread", "child"])
def fork(request):
    return request.param


def new_engine(**more):
    """Alone, this change is answered with a 422."""
    return review(database(engine="mysql"), database(engine="postgres", **more))


def ask(app, body, path="/validate"):
    return asyncio.run(call(app, path, body, query=b"timeout=30s"))


def refusal(answer):
    assert (answer["allowed"], answer["status"]["code"]) == (False, 403)
    assert not FLUX_DELETES.search(answer["status"]["message"])
    return answer["status"]["message"]


@pytest.mark.parametrize("more", [{"padding": PADDING}, {"users": list(range(300))}], ids=["large", "costly"])
def test_within_the_limits_the_answer_is_that_of_an_ordinary_review(fork, more):
    app = WebhookApp(POLICIES, fork=fork)

    assert ask(app, new_engine(**more)) == ask(app, new_engine())
    assert b'reviews_total{operation="UPDATE",outcome="replace",phase="validate"} 2.0' in app.metrics.render()
    assert ask(app, review(None, database(**more)))["allowed"]
    assert ask(app, new_engine(**more)[:-1]) == 400


@pytest.mark.parametrize(
    "costly",
    [new_engine(users=list(range(300))), review(database(ports=[0] * 1500), database(ports=[1] * 1500))],
    ids=["cel", "findings"],
)
def test_a_small_review_that_turns_out_costly_leaves_the_event_loop(fork, monkeypatch, costly):
    monkeypatch.setattr(scheduler, "_LOOP_CPU_SECONDS", 0.002)
    assert scheduler._is_light(costly)
    pending = WebhookApp(POLICIES, fork=fork).respond("POST", "/validate", b"timeout=30s", costly, time.monotonic())

    assert json.loads(asyncio.run(pending).body)["response"]["status"]["code"] == 422


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"users": list(range(990))}, "cost limit"),
        ({"padding": "x" * MAX_BODY_BYTES}, "larger than 16 MiB"),
        ({"nested": TOO_DEEP}, "nested deeper than 200"),
        ({"nested": TOO_DEEP, "padding": PADDING}, "nested deeper than 200"),
    ],
    ids=["cost", "size", "depth", "depth-and-large"],
)
def test_over_a_limit_a_change_that_asks_for_recreation_gets_a_403(fork, monkeypatch, more, words):
    monkeypatch.setattr("fieldlock.cel.cost.COST_LIMIT", 100_000)
    assert words in refusal(ask(WebhookApp(POLICIES, fork=fork), new_engine(**more)))


def test_a_review_is_stopped_at_the_limit_of_cpu(fork, monkeypatch):
    monkeypatch.setattr(limits, "CPU_SECONDS", 0.01)
    app = WebhookApp(POLICIES, fork=fork)

    assert "of CPU" in refusal(ask(app, review(database(ports=[0] * 50_000), database(ports=[1] * 50_000))))
    assert b'fieldlock_over_limit_total{limit="cpu"} 1.0' in app.metrics.render()


def test_a_large_review_that_gets_no_turn_is_refused_in_time_and_a_medium_one_passes_it(monkeypatch):
    app, started, released = WebhookApp(POLICIES), threading.Event(), threading.Event()
    admit = answers.admit

    def held(request, *more):
        if request.uid == "slow":
            started.set()
            released.wait(60)
        return admit(request, *more)

    async def scene():
        slow = review(None, database(padding=PADDING), uid="slow")
        first = asyncio.create_task(call(app, "/validate", slow, query=b"timeout=30s"))
        await asyncio.to_thread(started.wait, 60)
        large = await call(app, "/validate", new_engine(padding=PADDING), query=b"timeout=1s")
        medium = await call(app, "/validate", new_engine(padding="x" * 400_000), query=b"timeout=30s")
        released.set()
        return await first, large, medium

    monkeypatch.setattr(answers, "admit", held)
    first, large, medium = asyncio.run(scene())

    assert first["allowed"]
    assert "in time; try again" in refusal(large)
    assert medium["status"]["code"] == 422


def test_in_warn_mode_a_limit_only_warns():
    app = WebhookApp(POLICIES, mode="warn")
    early, validated = (ask(app, new_engine(nested=TOO_DEEP), path) for path in ("/early", "/validate"))

    assert early == {"uid": "1", "allowed": True}
    assert validated["allowed"]
    assert "would refuse this" in validated["warnings"][0]


def test_a_large_review_gets_its_related_objects(fork):
    taken = binding(name="other", targetGroupARN=arn("next"))
    body = review(binding(), binding(targetGroupARN=arn("next")), padding=PADDING)

    assert ask(WebhookApp(policies(), ObjectSet([]), fork=fork), body)["status"]["code"] == 422
    assert "other" in refusal(ask(WebhookApp(policies(), ObjectSet([taken]), fork=fork), body))


def test_a_lookup_that_breaks_refuses_without_its_text():
    cluster = Stuck()
    cluster.find = lambda query: {}["hunter2"]

    assert "hunter2" not in refusal(ask(WebhookApp(policies(), cluster), NEEDS_LOOKUP))


@pytest.mark.parametrize("padding", ["", "x" * 7 * 2**20], ids=["small", "large"])
def test_past_the_most_that_may_wait_the_rest_are_refused_and_all_room_comes_back(monkeypatch, padding):
    monkeypatch.setattr(limits, "MAX_WAITING", 3)
    monkeypatch.setattr(bodies, "_MOST_WAITING_FOR_ROOM", 1)  # Two of the large ones have room.
    cluster = Stuck()
    app, body = WebhookApp(policies(), cluster), NEEDS_LOOKUP + padding.replace("x", " ").encode()

    async def scene():
        for _ in range(2):
            cluster.released.clear()
            *waiting, last = [asyncio.create_task(call(app, "/validate", body, query=b"timeout=30s")) for _ in "1234"]
            assert "too many reviews" in refusal(await last)
            cluster.released.set()
            assert [answer["status"]["code"] for answer in await asyncio.gather(*waiting)] == [422] * 3

    asyncio.run(scene())


@ON_LINUX
def test_serve_judges_in_a_child_that_has_a_limit_on_memory(tmp_path):
    body = new_engine(maps="MAPS").replace(b'"MAPS"', b"[" + b"{}," * 5_000_000 + b"{}]")
    with Served(tmp_path) as served:
        assert "more memory" in refusal(json.loads(served.ask("/validate?timeout=30s", body).body)["response"])
        assert served.answer(review(None, database(padding=PADDING)))["allowed"]


@ON_LINUX
def test_a_child_that_is_given_up_or_crashes_leaves_nothing_behind():
    process = psutil.Process()
    before = process.children()

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(child.run_in_child(lambda: time.sleep(20), 2**20), 0.05))
    with pytest.raises(OverLimit):
        asyncio.run(child.run_in_child(lambda: os._exit(1), 2**20))

    assert process.children() == before


@ON_LINUX
def test_a_child_keeps_none_of_the_connections_open():
    with socket.create_server(("127.0.0.1", 0)):
        assert psutil.Process().net_connections("tcp")
        assert asyncio.run(child.run_in_child(lambda: psutil.Process().net_connections("tcp"), 2**24)) == []
