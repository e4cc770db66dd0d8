"""Reads and writes the objects that one owner controls. It never touches an object that is not that owner's."""

import contextlib
import logging
from collections.abc import Iterable, Mapping

from fieldlock.cluster.client import address_of
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, ClusterError, KindNotServed
from fieldlock.controller import records
from fieldlock.controller.owner import Owner, StaleRead
from fieldlock.controller.reader import DirectReader, Reader
from fieldlock.controller.records import CannotApply, resource_version_of, uid_of
from fieldlock.model.lookup import LookupFailed
from fieldlock.model.objects import GroupKind, GroupVersionKind, ObjectId, annotation_of, id_of, is_terminating, name_of
from fieldlock.model.values import JsonObject, value_at

# No object has this resource version, so an apply that names it can create an object but never change one.
_ONLY_IF_ABSENT = "1"
_log = logging.getLogger(__name__)


class Children:
    """One owner's objects. `applied_versions` has their resource versions after the last apply, in any reconcile."""

    def __init__(self, owner: Owner, reader: Reader, applied_versions: dict[str, str]) -> None:
        self._owner = owner.id
        self._uid = uid_of(owner.value)
        self._writer = owner.writer
        self._client = reader.client
        self._reader = reader
        self._applied_versions = applied_versions

    def cached(self, kinds: Iterable[GroupVersionKind]) -> dict[ObjectId, JsonObject]:
        """The owner's objects. Where two versions of a kind are given, each object is in the later one."""
        return self._read(self._reader, kinds)

    def listed(self, kinds: Iterable[GroupVersionKind]) -> dict[ObjectId, JsonObject]:
        """As `cached`, but always from the server: for the moment before a kind is forgotten."""
        return self._read(DirectReader(self._client), kinds)

    def existing(self, api_version: str, kind: GroupKind, name: str) -> JsonObject | None:
        """The object that an entry was applied as. That there is none is never taken from the cache."""
        served = GroupVersionKind(kind.group, api_version.rpartition("/")[2], kind.kind)
        key = ObjectId(*kind, self._owner.namespace, name)
        try:
            return self.cached([served]).get(key) or self.fetched(served, name).get(key)
        except ClusterError as error:
            raise LookupFailed(f"cannot read {kind.kind} {name}: {error}") from error

    def fetched(self, kind: GroupVersionKind, name: str) -> dict[ObjectId, JsonObject]:
        found = (self._client.find(r.api_version, r.kind, name, self._owner.namespace) for r in self._served([kind]))
        return self._ours(filter(None, found))

    def apply(self, wanted: JsonObject, live: JsonObject | None, kept_from: JsonObject | None) -> JsonObject:
        """Gives the live object. Nothing is sent if it already is as wanted.

        If `wanted` has values that are kept from a copy of the object, it is applied only over that very copy.
        """
        live = live or kept_from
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
        unchanged = {"resourceVersion": resource_version_of(kept_from)} if kept_from else {}
        return self._send(wanted, uid=uid_of(live), **unchanged)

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
        self._reader.remember(live, is_child=True)
        return live

    def _read(self, reader: Reader, kinds: Iterable[GroupVersionKind]) -> dict[ObjectId, JsonObject]:
        found = (reader.children(resource, self._owner, self._uid) for resource in self._served(kinds))
        return self._ours(obj for objects in found for obj in objects)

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
