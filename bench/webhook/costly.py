"""Sends ordinary reviews at a steady rate while other clients send costly ones without a pause."""

import argparse
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.webhook.connection import request_bytes
from bench.webhook.costly_reviews import LOADS, POLICY, Load
from bench.webhook.reviews import review
from bench.webhook.usage import megabytes_with_children
from tests.webhook.served import Served

TARGET = "/validate?timeout=5s"
REVIEWS_A_SECOND = 200
CONNECTIONS = 8
P99_GOAL_SECONDS = 0.05
# Half of the limit that `fieldlock manifests` sets.
MEMORY_GOAL_MEGABYTES = 256 * 2**20 / 1e6


def send_until_stopped(served, request, clients, stop, results):
    def client(_):
        codes = Counter()
        with served.connect() as connection:
            while not (codes and stop.is_set()):
                connection.socket.sendall(request)
                answer = json.loads(connection.receive().body)["response"]
                codes["allowed" if answer["allowed"] else str(answer["status"]["code"])] += 1
        return codes

    with ThreadPoolExecutor(clients) as pool:
        results.put(sum(pool.map(client, range(clients)), Counter()))


@contextmanager
def under(load, served, answers):
    """The costly clients have a process of their own, so that they do not delay the one that measures."""
    if not load.clients:
        yield
        return
    context = multiprocessing.get_context("fork")
    stop, results = context.Event(), context.Queue()
    arguments = (served, request_bytes(TARGET, load.body()), load.clients, stop, results)
    sender = context.Process(target=send_until_stopped, args=arguments, daemon=True)
    sender.start()
    yield
    stop.set()
    answers.update(results.get(timeout=60))
    sender.join()


def latencies(served, seconds):
    """Each from when the review was due, so that a stall counts against every review that it delays."""
    request = request_bytes(TARGET, review())

    def client(first, connection):
        measured = []
        for number in range(first, int(seconds * REVIEWS_A_SECOND), CONNECTIONS):
            due = start + number / REVIEWS_A_SECOND
            time.sleep(max(0, due - time.perf_counter()))
            connection.socket.sendall(request)
            assert b'"allowed":true' in connection.receive().body
            measured.append(time.perf_counter() - due)
        return measured

    with ExitStack() as stack, ThreadPoolExecutor(CONNECTIONS) as pool:
        connections = [stack.enter_context(served.connect()) for _ in range(CONNECTIONS)]
        start = time.perf_counter()
        return [each for measured in pool.map(client, range(CONNECTIONS), connections) for each in measured]


def peak_megabytes(served, seconds):
    """Apart from the latency, since reading a process's memory holds it up."""
    end, peak = time.monotonic() + seconds, 0
    while time.monotonic() < end:
        peak = max(peak, megabytes_with_children(served.process.pid))
        time.sleep(0.005)
    return peak


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.webhook.costly", description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for the latency under each load")
    parser.add_argument("--only", default="", metavar="WORDS", help="the loads that have these in their name")
    options, missed = parser.parse_args(), []
    print("| Beside | Its answers | The others' p50 | p99 | Longest | Peak memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Served(Path(folder), policy=POLICY) as served:
        assert served.answer(review())["allowed"]
        for load in (Load("nothing", bytes, 0), *(load for load in LOADS if options.only in load.name)):
            answers = Counter()
            with under(load, served, answers):
                megabytes = peak_megabytes(served, options.seconds / 4)
                measured = latencies(served, options.seconds)
                megabytes = max(megabytes, peak_megabytes(served, options.seconds / 2))
            p50, p99 = (statistics.quantiles(measured, n=100)[at] for at in (49, 98))
            times = " | ".join(f"{seconds * 1e3:.1f} ms" for seconds in (p50, p99, max(measured)))
            counted = ", ".join(f"{code}: {count}" for code, count in sorted(answers.items()))
            print(f"| {load.name} | {counted} | {times} | {megabytes:.0f} MB |", flush=True)
            if load.clients == 1 and p99 > P99_GOAL_SECONDS:
                missed.append(f"beside {load.name}, the p99 is over {P99_GOAL_SECONDS * 1e3:.0f} ms")
            if megabytes > MEMORY_GOAL_MEGABYTES:
                missed.append(f"beside {load.name}, the worker takes over {MEMORY_GOAL_MEGABYTES:.0f} MB")
    sys.exit("\n".join(missed) or None)


if __name__ == "__main__":
    main()
