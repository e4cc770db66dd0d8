"""Waits until the server's admission plugins have seen the classes that were just stored or removed.

Plugins read from caches that lag. A cache sees the changes to a kind in order, so once a marker has been seen to come
and to go, so has everything before it.
"""

from collections.abc import Callable, Collection

from fieldlock.cluster.client import Client
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.waiting import wait_for
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject
from fieldlock.plan.dry_run.sandbox.store import CLAIM, fill

POD = GroupKind("", "Pod")

_MARKER = "0-fieldlock-marker"
"""Of two default classes made in the same second, the first by name wins."""


def wait_for_admission(client: Client, kinds: Collection[GroupKind]) -> None:
    """`kinds` are those of the objects that are about to be sent."""
    if CLAIM in kinds:
        _pass_marker(client, fill("storage-class", name=_MARKER), _claims_see_marker)
    if POD in kinds:
        _pass_marker(client, fill("priority-class", name=_MARKER), _pods_see_marker)


def _pass_marker(client: Client, marker: JsonObject, is_seen: Callable[[Client], bool]) -> None:
    what = f"the sandbox to notice a {marker['kind']}"
    client.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": _MARKER}})
    client.create(marker)
    wait_for(lambda: is_seen(client), what)
    client.delete(marker["apiVersion"], marker["kind"], _MARKER)
    wait_for(lambda: not is_seen(client), what)


def _claims_see_marker(client: Client) -> bool:
    return bool(client.create(fill("claim", marker=_MARKER), dry_run=True)["spec"].get("storageClassName") == _MARKER)


def _pods_see_marker(client: Client) -> bool:
    try:
        client.create(fill("pod", marker=_MARKER), dry_run=True)
    except ApiError as error:
        if "no PriorityClass" not in error.message:
            raise
        return False
    return True
