"""Reviews that are each as costly in one way as the limits allow, or just too costly."""

import json
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from fieldlock.webhook.limits import MEDIUM
from fieldlock.webhook.review import MAX_BODY_BYTES, MAX_DEPTH
from tests.webhook.reviews import database, policy, review

CHECKS = {
    "users": "object.spec.users.all(a, object.spec.users.exists_one(b, a.name == b.name))",
    "script": "!object.spec.script.matches('a[ab]{200}c')",
    "tables": "object.spec.tables.all(a, object.spec.tables == object.spec.copy)",
}
POLICY = policy(
    onChange="replace",
    fields=[{"path": "spec.ports[*]"}, {"path": "spec.items[name].value"}, {"path": "spec.data", "compare": "set"}],
    embedded={"path": "spec.resources"},
    checks=[
        {"path": f"spec.{field}", "when": f"has(object.spec.{field})", "expression": expression}
        for field, expression in CHECKS.items()
    ],
)


class Load(NamedTuple):
    name: str
    body: Callable[[], bytes]
    clients: int = 1


def update(old, new):
    body = review(database(**old), database(**new))
    return json.dumps(json.loads(body), separators=(",", ":"), ensure_ascii=False).encode()


def users(count):
    return update({}, {"users": [{"name": f"user-{number}"} for number in range(count)]})


def ports(count):
    return update({"ports": [0] * count}, {"ports": [1] * count})


def items(count):
    listed = [{"name": f"item-{number}", "value": "xy"} for number in range(count)]
    return update({"items": listed}, {"items": [*listed, {"name": "new"}]})


def nested(count, depth):
    one = reduce(lambda inner, _: [inner], range(depth), 0)
    return update({"data": [one] * count}, {"data": [*[one] * count, 1]})


def keys(count):
    entries = {f"{number:x}": 0 for number in range(count)}
    return update({"data": entries}, {"data": {**entries, "new": 1}})


def deep_maps(last):
    return {"data": reduce(lambda inner, _: {"a": inner}, range(MAX_DEPTH - 10), [*[0] * 3000, last])}


def embedded(count):
    container = {"name": "a", "image": "a", "env": [{"name": f"A{number}"} for number in range(count)]}
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [container]}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec}
    return update({"resources": []}, {"resources": [deployment]})


def script(length):
    """Text that never repeats, so that RE2's cache of states is of no use."""
    bits = f"{3 ** (length * 2 // 3):b}"[:length]
    return update({}, {"script": bits.translate(str.maketrans("01", "ab"))})


LOADS = (
    Load("a loop in a loop over 440 items, just within the cost limit", lambda: users(440)),
    Load("the same over 990 items", lambda: users(990)),
    Load("a regular expression over 1 MB", lambda: script(10**6)),
    Load("long lists compared in a loop", lambda: update({}, dict.fromkeys(("tables", "copy"), [[0] * 40] * 90))),
    Load("4,000 locked items that all change", lambda: ports(4000)),
    Load("750,000 locked items that all change", lambda: ports(750_000)),
    Load("as many nested lists as the event loop takes", lambda: nested(40, 99)),
    Load("maps nested 190 deep, with a change at the bottom", lambda: update(deep_maps(0), deep_maps(1))),
    Load("an embedded Deployment with 2,600 variables", lambda: embedded(2600)),
    Load("two objects of 3 MB, with 85,000 items each", lambda: items(85_000)),
    Load("two maps of 300,000 keys", lambda: keys(300_000)),
    Load("lists nested 190 deep, 6 MB of them", lambda: nested(7800, MAX_DEPTH - 10)),
    Load("16 MiB of empty maps", lambda: update({}, {"data": [{}] * (MAX_BODY_BYTES // 3 - 200)})),
    Load("16 MiB of text", lambda: update({}, {"data": "\U0001f600" + "x" * (MAX_BODY_BYTES - 600)})),
    Load("24 clients, 2.8 MB each", lambda: items(41_000), 24),
    Load("24 clients, 16 MiB of empty maps each", lambda: update({}, {"data": [{}] * (MAX_BODY_BYTES // 3 - 200)}), 24),
    Load("24 clients, 512 KiB of nested lists each", lambda: nested(MEDIUM.largest_body // 402, 99), 24),
    Load("200 clients, 2.8 MB each", lambda: items(41_000), 200),
    Load("400 clients, 2.8 MB each", lambda: items(41_000), 400),
)
