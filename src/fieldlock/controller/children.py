"""Reads and writes the objects that one owner controls. It never touches an object that is not that owner's."""

import contextlib
import logging
from collections.abc import Iterable, Mapping

from fieldlock.cluster.client import address_of
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, KindNotServed
from fieldlock.controller import records
from fieldlock.controller.cache import Cache, Informer
from fieldlock.controller.owner import Owner, StaleRead
from fieldlock.controller.records import CannotApply, resource_version_of, uid_of
from fieldlock.model.objects import GroupVersionKind, ObjectId, annotation_of, id_of, is_terminating, name_of
from fieldlock.model.values import JsonObject, value_at

# No object has this resource version, so an apply that names it can create an object but never change one.
_ONLY_IF_ABSENT = "1"
_log = logging.getLogger(__name__)


class Children:
    """One owner's objects. `applied_versions` has their resource versions after the last apply, in any reconcile."""

    def __init__(self, owner: Owner, cache: Cache, applied_versions: dict[str, str]) -> None:
        self._owner = owner.id
        self._uid = uid_of(owner.value)
        self._writer = owner.writer
        self._client = cache.client
        self._cache = cache
        self._applied_versions = applied_versions

    def cached(self, kinds: Iterable[GroupVersionKind]) -> dict[ObjectId, JsonObject]:
        """The owner's objects in the cache. Where two versions of a kind are given, each object is in the later one."""
        informers = map(self._informer, self._served(kinds))
        found = (each.select(records.controller_of, self._uid, self._owner) for each in informers)
        return self._ours(obj for objects in found for obj in objects)

    def listed(self, kinds: Iterable[GroupVersionKind]) -> dict[ObjectId, JsonObject]:
        """As `cached`, but from the server: for the moment before a kind is forgotten."""
        selector = f"{records.OWNER_LABEL}={self._uid}"
        listings = (
            self._client.list(resource.api_version, resource.kind, self._owner.namespace, labels=selector)
            for resource in self._served(kinds)
        )
        return self._ours(obj for listing in listings for obj in listing.items)

    def fetched(self, kind: GroupVersionKind, name: str) -> dict[ObjectId, JsonObject]:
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
            live = self._client.get(*address_of(wanted))
            if not records.was_applied_for(live, self._uid):
                cause = f"{id_of(wanted)} already exists and was not created for this owner, so it is left alone"
                raise CannotApply(cause)
        if is_terminating(live) or records.contains(live, wanted) or self._is_unchanged_since_apply(wanted, live):
            return live
        return self._send(wanted, uid=uid_of(live))

    def delete(self, live: JsonObject) -> bool:
        """Gives False if it had gone. Raises StaleRead if it has changed, as it may have been released since."""
        uid, version = uid_of(live), resource_version_of(live)
        self._applied_versions.pop(uid, None)
        try:
            self._writer().delete(*address_of(live), uid=uid, resource_version=version, propagation="Background")
        except ApiError as error:
            if error.code == 409:
                raise StaleRead from None
            if error.code != 404:
                raise
            return False
        return True

    def pause(self, live: JsonObject, annotations: Mapping[str, str], is_listed: bool) -> bool:
        """Applies the annotations under a field manager of its own, so that what the usual one applied stays.

        False if that would overwrite a value which resuming could not put back: anyone else's, or a dropped entry's.
        """
        if records.contains(value_at(live, ("metadata", "annotations"), {}), dict(annotations)):
            return True
        metadata = {"annotations": dict(annotations)}
        try:
            self._send_pause(live, metadata)
        except ApiError as error:
            conflicts = [cause.message for cause in error.causes if cause.reason == "FieldManagerConflict"]
            if not conflicts:
                raise
            if not (is_listed and all(f'"{records.MANAGER}"' in conflict for conflict in conflicts)):
                return False
            self._send_pause(live, metadata, force=True)
        return True

    def resume(self, live: JsonObject) -> JsonObject:
        """Takes off the annotations of a pause, and gives the live object."""
        return self._send_pause(live, {}) if records.is_marked_paused(live) else live

    def _is_unchanged_since_apply(self, wanted: JsonObject, live: JsonObject) -> bool:
        """The server may respell or drop what it is sent. Sending it again would change nothing."""
        unchanged = self._applied_versions.get(uid_of(live)) == resource_version_of(live)
        return unchanged and annotation_of(live, records.APPLIED) == annotation_of(wanted, records.APPLIED)

    def _send(self, wanted: JsonObject, **precondition: str) -> JsonObject:
        live = self._apply({**wanted, "metadata": {**wanted["metadata"], **precondition}}, records.MANAGER, force=True)
        self._applied_versions[uid_of(live)] = resource_version_of(live)
        _log.info("%s: applied %s %s", self._owner, live["kind"], name_of(live))
        return live

    def _send_pause(self, live: JsonObject, metadata: JsonObject, force: bool = False) -> JsonObject:
        # With a UID, an apply cannot bring back an object that has just gone.
        metadata = {"name": name_of(live), "namespace": self._owner.namespace, "uid": uid_of(live), **metadata}
        body = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}
        return self._apply(body, records.PAUSE_MANAGER, force)

    def _apply(self, body: JsonObject, manager: str, force: bool) -> JsonObject:
        live = self._writer().apply(body, force=force, manager=manager)
        self._informer(self._client.discovery.resource(live["apiVersion"], live["kind"])).indexer.remember(live)
        return live

    def _informer(self, resource: APIResource) -> Informer:
        """Watches only the objects that the controller made, so that other Secrets are not held in memory."""
        return self._cache.informer(resource, records.OWNER_LABEL)

    def _ours(self, objects: Iterable[JsonObject]) -> dict[ObjectId, JsonObject]:
        ours = (obj for obj in objects if records.was_applied_for(obj, self._uid))
        return {key: obj for obj in ours if (key := id_of(obj)).namespace == self._owner.namespace}

    def _served(self, kinds: Iterable[GroupVersionKind]) -> Iterable[APIResource]:
        """The kinds' resources. A version that is no longer served is read in another; a removed kind is skipped."""
        for kind in kinds:
            try:
                yield self._client.discovery.resource(kind.api_version, kind.kind)
            except KindNotServed:
                with contextlib.suppress(KindNotServed):
                    yield self._client.discovery.preferred(kind.group_kind)
