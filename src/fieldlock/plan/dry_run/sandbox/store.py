"""Puts old objects into the sandbox as a running cluster would hold them, and takes them out again."""

from collections.abc import Callable, Collection

from fieldlock.cluster.client import Client, address_of
from fieldlock.cluster.crds import remove_crd, wait_until_served
from fieldlock.cluster.errors import ApiError, ClusterError
from fieldlock.cluster.waiting import wait_for
from fieldlock.documents.templates import Templates
from fieldlock.engine.simulate import as_manifest
from fieldlock.model.objects import CLAIM, CRD, NAMESPACE, GroupKind, ObjectId, group_kind_of, id_of, is_stored, name_of
from fieldlock.model.values import ABSENT, Json, JsonObject, value_at, with_value
from fieldlock.plan.dry_run.requests import concurrently

fill = Templates("fieldlock.plan.dry_run.sandbox").fill

_CONTROLLER = "controller"
_MANAGED_FIELDS = ("metadata", "managedFields")
POD = GroupKind("", "Pod")
_MARKER = "0-fieldlock-marker"
"""Of two default classes made in the same second, the first by name wins."""


class SandboxStore:
    """Remembers what it stored, so that the server can be handed to the next target as it was found."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._spoiled = False
        """Whether one of the server's own objects was overwritten, which only a new server undoes."""
        self._stored: dict[ObjectId, JsonObject] = {}

    def put_old(self, old: JsonObject) -> JsonObject:
        """Stores an object with its status and, if it came out of a cluster, its owners. Gives what is stored."""
        stored = self.put(old, create=is_stored(old))
        address = address_of(stored)
        if group_kind_of(stored) == CRD:
            # Its scope and kind are locked only from then on.
            wait_until_served(self.client, name_of(stored))
        status = value_at(old, ("status",), None) or _healthy_status(stored)
        if status and "status" in self.client.discovery.resource(*address[:2]).subresources:
            stored = self._with_status(stored, status)
        if is_stored(old):
            managers = value_at(old, _MANAGED_FIELDS, None) or fill("no-managers", version=old["apiVersion"])
            stored = self.client.patch(*address, with_value({}, _MANAGED_FIELDS, managers))
        return stored

    def put(self, obj: JsonObject, *, create: bool = False) -> JsonObject:
        manifest = with_value(as_manifest(obj), ("status",), ABSENT)
        address = address_of(manifest)
        if self._key(manifest) not in self._stored and self.client.find(*address) is not None:
            self._spoiled |= group_kind_of(obj) != NAMESPACE
            create = False
        stored = self.client.create(manifest) if create else self.client.apply(manifest, force=True)
        self._stored[id_of(stored)] = stored
        return stored

    def remove(self, obj: JsonObject) -> None:
        stored = self._stored.pop(self._key(obj), None)
        if stored is None:
            return
        # The version that it was stored in may no longer be served.
        address = self.client.discovery.preferred(group_kind_of(stored)).api_version, *address_of(stored)[1:]
        if group_kind_of(stored) == NAMESPACE:
            # It could never finish terminating, since no controller runs.
            self.client.patch(*address, {"metadata": {"labels": None, "annotations": None}})
            return
        if value_at(stored, ("metadata", "finalizers"), None):
            self.client.patch(*address, {"metadata": {"finalizers": None}})
        if group_kind_of(stored) == CRD:
            remove_crd(self.client, name_of(stored))
        else:
            self.client.delete(*address, grace_seconds=0, propagation="Background", missing_ok=True)

    def clear(self) -> bool:
        """Removes what was stored. True if the server is then as it was found."""
        stored = [] if self._spoiled else list(self._stored.values())
        try:
            concurrently(self.remove, [obj for obj in stored if group_kind_of(obj) != CRD])
            concurrently(self.remove, [obj for obj in stored if group_kind_of(obj) == CRD])
        except ClusterError:
            return False
        return not self._spoiled

    def _key(self, obj: JsonObject) -> ObjectId:
        """A cluster-scoped object may have been given a namespace, if its scope was not known offline."""
        key = id_of(obj)
        return unscoped if (unscoped := key._replace(namespace="")) in self._stored else key

    def _with_status(self, stored: JsonObject, status: Json) -> JsonObject:
        if group_kind_of(stored) == CRD:
            # The rest is the server's to write, and generators leave it empty.
            versions = value_at(status, ("storedVersions",), None)
            status = {"storedVersions": versions} if versions else {}
        try:
            return self.client.patch(*address_of(stored), {"status": status}, subresource="status", manager=_CONTROLLER)
        except ApiError:
            # Only these kinds' update rules read the status. Elsewhere a stale one is no reason to give up.
            if stored["kind"] in ("PersistentVolumeClaim", "Job", "CustomResourceDefinition"):
                raise
            return stored


def _healthy_status(stored: JsonObject) -> JsonObject | None:
    if group_kind_of(stored) != CLAIM:
        return None
    spec = stored["spec"]
    return {"phase": "Bound", "accessModes": spec["accessModes"], "capacity": spec["resources"]["requests"]}


def wait_for_admission(client: Client, kinds: Collection[GroupKind]) -> None:
    """Waits until the admission plugins for these kinds have seen the classes that were just stored or removed.

    Plugins read from caches that lag. A cache sees the changes to a kind in order, so once a marker has been seen to
    come and to go, so has everything before it.
    """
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
