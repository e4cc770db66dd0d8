"""Reads and writes the objects that one owner controls. It never touches an object that is not that owner's."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Mapping

from fieldlock.cluster.client import Client
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, KindNotServed
from fieldlock.controller.caches import Caches, select
from fieldlock.controller.desired import holds
from fieldlock.controller.owner import Outdated
from fieldlock.controller.records import (
    APPLIED,
    MANAGER,
    OWNER_LABEL,
    PAUSE_MANAGER,
    CannotApply,
    Kind,
    controller_of,
    is_marked_paused,
    revision_of,
    uid_of,
    was_applied_for,
)
from fieldlock.model.objects import ObjectId, annotation_of, id_of, is_terminating, name_of
from fieldlock.model.values import JsonObject, value_at

# No object has this resource version, so an apply that names it can create an object but never change one.
_ONLY_IF_ABSENT = "1"
_log = logging.getLogger(__name__)


class Children:
    """`writer` gives the client for a write, or raises if this replica no longer leads.

    `settled` outlasts the pass. It has the resource version that each object had after its last apply.
    """

    def __init__(
        self, owner: JsonObject, client: Client, writer: Callable[[], Client], caches: Caches, settled: dict[str, str]
    ) -> None:
        self._owner = id_of(owner)
        self._uid = uid_of(owner)
        self._client = client
        self._writer = writer
        self._caches = caches
        self._settled = settled

    def cached(self, kinds: Iterable[Kind]) -> dict[ObjectId, JsonObject]:
        """Where two versions of a kind are given, each object is in the later one."""
        informers = (self._caches.of_applied(resource) for resource in self._served(kinds))
        found = (obj for informer in informers for obj in select(informer, controller_of, self._uid, self._owner))
        return self._ours(found)

    def listed(self, kinds: Iterable[Kind]) -> dict[ObjectId, JsonObject]:
        """As `cached`, but from the server: for the moment before a kind is forgotten."""
        selector = f"{OWNER_LABEL}={self._uid}"
        listings = (
            self._client.list(resource.api_version, resource.kind, self._owner.namespace, labels=selector)
            for resource in self._served(kinds)
        )
        return self._ours(obj for listing in listings for obj in listing.items)

    def fetched(self, kind: Kind, name: str) -> dict[ObjectId, JsonObject]:
        found = (self._client.find(r.api_version, r.kind, name, self._owner.namespace) for r in self._served([kind]))
        return self._ours(filter(None, found))

    def apply(self, wanted: JsonObject, live: JsonObject | None) -> JsonObject:
        """Gives the live object. Nothing is sent if it already is as wanted."""
        if live is None:
            try:
                return self._send(wanted, resourceVersion=_ONLY_IF_ABSENT)
            except ApiError as error:
                if error.code != 409:
                    raise
            live = self._client.get(wanted["apiVersion"], wanted["kind"], name_of(wanted), self._owner.namespace)
            if not was_applied_for(live, self._uid):
                raise CannotApply(
                    f"{id_of(wanted)} already exists and was not created for this owner, so it is left alone"
                )
        if is_terminating(live) or holds(live, wanted) or self._is_settled(wanted, live):
            return live
        return self._send(wanted, uid=uid_of(live))

    def delete(self, live: JsonObject) -> bool:
        """False if it had already gone. Raises Outdated if it has changed, as it may have been released since."""
        where = (live["apiVersion"], live["kind"], name_of(live), self._owner.namespace)
        self._settled.pop(uid_of(live), None)
        try:
            self._writer().delete(
                *where, uid=uid_of(live), resource_version=revision_of(live), propagation="Background"
            )
        except ApiError as error:
            if error.code == 409:
                raise Outdated from None
            if error.code != 404:
                raise
            return False
        return True

    def pause(self, live: JsonObject, annotations: Mapping[str, str], is_listed: bool) -> bool:
        """Under a field manager of its own, so that what the usual one applied stays.

        False if that would overwrite a value which resuming could not put back: anyone else's, or a dropped entry's.
        """
        if holds(value_at(live, ("metadata", "annotations"), {}), dict(annotations)):
            return True
        metadata = {"annotations": dict(annotations)}
        try:
            self._send_pause(live, metadata)
        except ApiError as error:
            rivals = [cause.message for cause in error.causes if cause.reason == "FieldManagerConflict"]
            if not rivals:
                raise
            if not (is_listed and all(f'"{MANAGER}"' in rival for rival in rivals)):
                return False
            self._send_pause(live, metadata, force=True)
        return True

    def resume(self, live: JsonObject) -> JsonObject:
        """Gives the live object."""
        return self._send_pause(live, {}) if is_marked_paused(live) else live

    def _is_settled(self, wanted: JsonObject, live: JsonObject) -> bool:
        """The server may respell or drop what it is sent. Sending it again would change nothing."""
        unchanged = self._settled.get(uid_of(live)) == revision_of(live)
        return unchanged and annotation_of(live, APPLIED) == annotation_of(wanted, APPLIED)

    def _send(self, wanted: JsonObject, **precondition: str) -> JsonObject:
        body = {**wanted, "metadata": {**wanted["metadata"], **precondition}}
        live = self._writer().apply(body, force=True, manager=MANAGER)
        self._settled[uid_of(live)] = revision_of(live)
        self._remember(live)
        _log.info("%s: applied %s %s", self._owner, live["kind"], name_of(live))
        return live

    def _send_pause(self, live: JsonObject, metadata: JsonObject, force: bool = False) -> JsonObject:
        # With a UID, an apply cannot bring back an object that has just gone.
        identity = {"name": name_of(live), "namespace": self._owner.namespace, "uid": uid_of(live)}
        body = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": {**identity, **metadata}}
        live = self._writer().apply(body, force=force, manager=PAUSE_MANAGER)
        self._remember(live)
        return live

    def _remember(self, live: JsonObject) -> None:
        resource = self._client.discovery.resource(live["apiVersion"], live["kind"])
        self._caches.of_applied(resource).store.remember(live)

    def _ours(self, objects: Iterable[JsonObject]) -> dict[ObjectId, JsonObject]:
        ours = (obj for obj in objects if was_applied_for(obj, self._uid))
        return {key: obj for obj in ours if (key := id_of(obj)).namespace == self._owner.namespace}

    def _served(self, kinds: Iterable[Kind]) -> Iterable[APIResource]:
        """A version that is no longer served is read in another. A kind that has gone has no objects."""
        for kind in kinds:
            try:
                yield self._client.discovery.resource(kind.api_version, kind.kind)
            except KindNotServed:
                with contextlib.suppress(KindNotServed):
                    yield self._client.discovery.preferred(kind.group_kind)
