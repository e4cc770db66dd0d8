"""Reviews without a pause, through reloads, bad bodies and a rolling stop. Every answer is checked.

Two replicas stand behind a small balancer. As in a cluster, it learns of a stop only after the SIGTERM.
"""

import argparse
import itertools
import json
import ssl
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from bench.webhook.reviews import review
from bench.webhook.usage import resident_megabytes
from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.cluster.waiting import wait_for
from fieldlock.webhook.review import MAX_BODY_BYTES
from tests.webhook.reviews import database, policy
from tests.webhook.reviews import review as small_review
from tests.webhook.served import Served, tls_files

CLIENTS = 4
REVIEWS_A_CONNECTION = 200
DRAIN_SECONDS = 5
BAD_BODIES = (
    (review()[:5000], 400),
    (review().rjust(MAX_BODY_BYTES + 1), 413),
    (b'{"nested":' + b"[" * 50_000 + b"]" * 50_000 + b"}", 400),
    (review().replace(b"checkout", b"check\xff\xfe"), 400),
)
# A body, its status code, and words of its refusal.
CASES = (
    (review(uid="UID"), 200, ""),
    (review("spec.version", "v1.33.0", uid="UID"), 200, ""),
    (review("spec.location", "eastus", uid="UID"), 403, "spec.location"),
    (small_review(database(engine="a"), database(engine="b"), uid="UID"), 403, "generation"),
    (small_review(database(region="a"), database(region="b"), uid="UID"), 422, "spec.region"),
)


class Outcome(NamedTuple):
    reviews: int
    bad_bodies: int
    faults: list[str]
    megabytes: list[float]
    """One replica's resident memory after each reload."""


def policy_of(generation):
    engine = {"path": "spec.engine", "message": f"locked in generation {generation}"}
    return policy(fields=[engine, {"path": "spec.region", "onChange": "replace"}])


class Load:
    def __init__(self, replicas):
        self.replicas = list(replicas)
        self.faults, self.answered = [], [0] * CLIENTS
        self._stopped = threading.Event()
        self._threads = [threading.Thread(target=self._client, args=(index,)) for index in range(CLIENTS)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        for thread in self._threads:
            thread.join()

    def reach(self, count):
        wait_for(lambda: sum(self.answered) >= count or self.faults, f"{count} reviews", 600)

    def _client(self, index):
        """Nothing is sent twice, so a request that is lost counts."""
        for turn in itertools.count(index):
            if self._stopped.is_set() or len(self.faults) > 100:
                return
            replicas = self.replicas
            try:
                with replicas[turn % len(replicas)].connect() as connection:
                    for _ in range(REVIEWS_A_CONNECTION):
                        if self._review(index, connection).last:
                            break
            except (OSError, AssertionError) as error:
                self.faults.append(repr(error))

    def _review(self, index, connection):
        uid = f"{index}-{self.answered[index]}"
        body, code, words = CASES[self.answered[index] % len(CASES)]
        reply = connection.ask("/validate", body.replace(b"UID", uid.encode()))
        assert reply.status == 200, reply
        answer = json.loads(reply.body)["response"]
        status = answer.get("status", {"code": 200, "message": ""})
        assert (answer["uid"], answer["allowed"], status["code"]) == (uid, code == 200, code), answer
        assert words in status["message"], answer
        self.answered[index] += 1
        return reply


def reload(replicas, generation):
    """Gives every replica a new certificate and policy, and waits until it uses both."""
    pair = replicas[0].authority.issue_serving()
    certificate = ssl.PEM_cert_to_DER_cert(pair.certificate.decode())

    def is_current(replica):
        with replica.connect() as connection:
            refusal = connection.ask("/validate", CASES[3][0]).body.decode()
            return f"generation {generation} " in refusal and connection.socket.getpeercert(True) == certificate

    for replica in replicas:
        replica.tls.update(tls_files(pair))
        replica.policies.update({"policy.yaml": policy_of(generation)})
    wait_for(lambda: all(map(is_current, replicas)), f"generation {generation}")


def send_bad_bodies(replica):
    with replica.connect() as connection:
        statuses = [(connection.ask("/validate", body).status, expected) for body, expected in BAD_BODIES]
    return [f"a bad body got {status}, not {expected}" for status, expected in statuses if status != expected]


def roll(load, old, new):
    wait_for(lambda: new.ask("/readyz").status == 200, "the new replica")
    load.replicas = [*load.replicas, new]
    old.process.terminate()
    time.sleep(0.5)
    load.replicas = [replica for replica in load.replicas if replica is not old]
    if status := old.process.wait(120):
        load.faults.append(f"a replica ended with status {status}")


def soak(reviews, reloads):
    authority, megabytes = CertificateAuthority(), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fieldlock-soak-")))

        def start(name):
            flag = f"--drain-seconds={DRAIN_SECONDS}"
            return stack.enter_context(Served(folder / name, flag, policy=policy_of(0), authority=authority))

        first, second = start("first"), start("second")
        with Load([first, second]) as load:
            for generation in range(1, reloads + 1):
                load.faults += send_bad_bodies(first)
                reload([first, second], generation)
                load.reach(0.9 * reviews * generation / reloads)
                megabytes.append(resident_megabytes(first.process.pid))
            successors = start("third"), start("fourth")
            for old, new in zip((first, second), successors, strict=True):
                roll(load, old, new)
            load.reach(reviews)
    return Outcome(sum(load.answered), reloads * len(BAD_BODIES), load.faults, megabytes)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    parser.add_argument("--reviews", type=int, default=100_000)
    parser.add_argument("--reloads", type=int, default=20)
    options = parser.parse_args()
    outcome = soak(options.reviews, options.reloads)
    memory = outcome.megabytes
    print("| Reviews | Failed or wrong | Reloads | Bad bodies | Memory at the first, middle and last reload |")
    print("|---|---|---|---|---|")
    print(
        f"| {outcome.reviews:,} | {len(outcome.faults)} | {options.reloads} | {outcome.bad_bodies} "
        f"| {memory[0]:.0f}, {memory[len(memory) // 2]:.0f}, {memory[-1]:.0f} MB |"
    )
    sys.exit("\n".join(outcome.faults[:10]) or None)


if __name__ == "__main__":
    main()
