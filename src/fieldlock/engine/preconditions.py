"""Metadata that the server sets, pasted into a manifest from `kubectl get`.

The server takes a `resourceVersion` or a `uid` in an update as a precondition. If it does not hold, the answer is a 409
or a 422, and an applier with force on deletes the object.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from fieldlock.kube.builtin.catalog import needs_a_resource_version
from fieldlock.kube.field_errors import SCHEMA
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import group_kind_of, is_stored, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, JsonObject, value_at

RULE = "kubernetes/precondition"
UID: FieldPath = ("metadata", "uid")
RESOURCE_VERSION: FieldPath = ("metadata", "resourceVersion")
REMOVE_HINT = "Remove it from the manifest: the server sets it."
EDIT_HINT = "first take it out of the last-applied annotation, with `kubectl apply edit-last-applied`."

_SET_ON_DELETION: tuple[FieldPath, ...] = (
    ("metadata", "deletionTimestamp"),
    ("metadata", "deletionGracePeriodSeconds"),
)
_PASTED = frozenset(path[-1] for path in (UID, RESOURCE_VERSION, *_SET_ON_DELETION))


def has_preconditions(manifest: JsonObject) -> bool:
    """Whether the rule could find anything."""
    metadata = manifest.get("metadata")
    return isinstance(metadata, dict) and not _PASTED.isdisjoint(metadata)


class Preconditions(NamedTuple):
    """A rule for one pair of manifests as they were written, since the objects that rules see lack this metadata."""

    old: JsonObject | None
    new: JsonObject
    server_side: bool

    def check(self, change: Change) -> Iterator[Finding]:
        for path in (UID, RESOURCE_VERSION):
            if not isinstance(value_at(self.new, path, ""), str):
                yield self._finding(path, "must be a string", rule=SCHEMA, action=Action.REPLACE)
        if change.old is None and self.old is not None:
            yield from self._on_recreation()
            return
        live = change.context.related_before.complete
        yield from self._uid(live)
        yield from self._resource_version(live)
        for path in _SET_ON_DELETION if self.old is not None else ():
            if value_at(self.old, path) is ABSENT and value_at(self.new, path) is not ABSENT:
                yield self._finding(path, "cannot be set by an update")

    def _uid(self, live: bool) -> Iterator[Finding]:
        if not is_stored(self.new) or self._is_kept(UID):
            return
        if self._old_is_current(live):
            yield self._finding(UID, "is not the stored object's, so the server refuses the update with a 422")
        elif self.old is None and live and self.server_side:
            yield self._finding(UID, "server-side apply cannot create an object that names a uid")
        else:
            message = (
                "the server refuses an update unless this is the stored object's uid, "
                "and server-side apply cannot create an object that names one"
            )
            yield self._warning(UID, message, refused_if="if the stored object has another uid")

    def _resource_version(self, live: bool) -> Iterator[Finding]:
        if not text_at(self.new, RESOURCE_VERSION):
            return
        hint = REMOVE_HINT
        if self._is_kept(RESOURCE_VERSION) and needs_a_resource_version(group_kind_of(self.new)):
            hint += f" If kubectl or Argo CD has applied it client-side, {EDIT_HINT}"
        if self._old_is_current(live) and not self._is_kept(RESOURCE_VERSION):
            yield self._finding(RESOURCE_VERSION, "is stale, so the server refuses the update with a 409")
        else:
            message = "any write to the object makes this stale, and the server then refuses every apply with a 409"
            yield self._warning(RESOURCE_VERSION, message, hint=hint, refused_if="if the resourceVersion is stale")

    def _on_recreation(self) -> Iterator[Finding]:
        if is_stored(self.new) and self._is_kept(UID):
            message = "server-side apply cannot create an object that names a uid, so it could not bring this one back"
            yield self._warning(UID, message, undecided=True)

    def _is_kept(self, path: FieldPath) -> bool:
        return text_at(self.new, path) == text_at(self.old or {}, path)

    def _old_is_current(self, live: bool) -> bool:
        """Whether OLD shows what the server holds. Of two dumps, NEW may be the later one."""
        if self.old is None or not is_stored(self.old):
            return False
        before, after = (text_at(side, RESOURCE_VERSION) for side in (self.old, self.new))
        # These are whole numbers of any length.
        return live or (len(after), after) <= (len(before), before)

    def _finding(self, path: FieldPath, message: str, **details: Any) -> Finding:
        usual = {"rule": RULE, "hint": REMOVE_HINT, "old": value_at(self.old, path), "new": value_at(self.new, path)}
        return Finding(path=path, message=message, **usual | details)

    def _warning(self, path: FieldPath, message: str, **details: Any) -> Finding:
        return self._finding(path, message, severity=Severity.WARNING, **details)
