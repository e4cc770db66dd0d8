"""Metadata that the server sets, pasted into a manifest from `kubectl get`.

The server takes a `resourceVersion` or a `uid` in an update as a precondition. If it does not hold, the answer is a 409
or a 422, and an applier with force on deletes the object.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from fieldlock.engine.ownership import last_applied
from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import group_kind_of, is_stored, is_terminating, text_at
from fieldlock.model.paths import Path
from fieldlock.model.rules import Change
from fieldlock.model.values import JsonObject, same, value_at

RULE = "kubernetes/precondition"
UID: Path = ("metadata", "uid")
RESOURCE_VERSION: Path = ("metadata", "resourceVersion")

_DELETION_TIMESTAMP: Path = ("metadata", "deletionTimestamp")
_REMOVE = "Remove it from the manifest: the server sets it."
# Like every custom kind, these take no update that has no resourceVersion.
_NEED_A_RESOURCE_VERSION = frozenset(
    {
        "APIService",
        "CSIDriver",
        "CSINode",
        "CSIStorageCapacity",
        "CustomResourceDefinition",
        "Lease",
        "MutatingWebhookConfiguration",
        "PodDisruptionBudget",
        "RuntimeClass",
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
        "ValidatingWebhookConfiguration",
        "VolumeAttachment",
    }
)


class Preconditions(NamedTuple):
    """A rule for one pair of manifests as they were written, since the objects that rules see lack this metadata."""

    old: JsonObject | None
    new: JsonObject
    server_side: bool

    def check(self, change: Change) -> Iterator[Finding]:
        live = change.context.related_before.complete
        if change.old is None and self.old is not None:
            yield from self._on_recreation()
        elif self.old is None or not same(self.old, self.new):
            yield from self._uid(live)
            yield from self._resource_version(live)
            if self.old is not None and is_terminating(self.new) and not is_terminating(self.old):
                yield self._finding(_DELETION_TIMESTAMP, "cannot be set by an update")

    def _uid(self, live: bool) -> Iterator[Finding]:
        if not is_stored(self.new) or text_at(self.new, UID) == text_at(self.old or {}, UID):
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
        version = text_at(self.new, RESOURCE_VERSION)
        if not version:
            yield from self._dropped_resource_version()
        elif self._old_is_current(live) and version != text_at(self.old or {}, RESOURCE_VERSION):
            yield self._finding(RESOURCE_VERSION, "is stale, so the server refuses the update with a 409")
        else:
            message = "any write to the object makes this stale, and the server then refuses every apply with a 409"
            yield self._warning(RESOURCE_VERSION, message, refused_if="once the resourceVersion is stale")

    def _dropped_resource_version(self) -> Iterator[Finding]:
        """Client-side apply turns a field that it last applied, and that is now gone, into a null in its patch."""
        if self.old is None or self.server_side:
            return
        applied, kind = last_applied(self.old) if is_stored(self.old) else self.old, group_kind_of(self.new)
        if text_at(applied, RESOURCE_VERSION) and (kind.kind in _NEED_A_RESOURCE_VERSION or not is_builtin(kind)):
            yield self._warning(
                RESOURCE_VERSION,
                "client-side apply sends a null for the one that it last applied, which this kind refuses with a 422",
                refused_if="if the last-applied annotation has a resourceVersion",
                hint="First take it out of that annotation, with `kubectl apply edit-last-applied`.",
            )

    def _on_recreation(self) -> Iterator[Finding]:
        if is_stored(self.new) and text_at(self.new, UID) == text_at(self.old or {}, UID):
            message = "server-side apply cannot create an object that names a uid, so it could not bring this one back"
            yield self._warning(UID, message, undecided=True)

    def _old_is_current(self, live: bool) -> bool:
        """Whether OLD shows what the server holds. Of two dumps, NEW may be the later one."""
        if self.old is None or not is_stored(self.old):
            return False
        before, after = (text_at(side, RESOURCE_VERSION) for side in (self.old, self.new))
        # These are whole numbers of any length.
        return live or (len(after), after) <= (len(before), before)

    def _finding(self, path: Path, message: str, **details: Any) -> Finding:
        details = {"hint": _REMOVE, "old": value_at(self.old, path), "new": value_at(self.new, path)} | details
        return Finding(path=path, rule=RULE, message=message, **details)

    def _warning(self, path: Path, message: str, **details: Any) -> Finding:
        return self._finding(path, message, severity=Severity.WARNING, **details)


def has_preconditions(old: JsonObject | None, new: JsonObject) -> bool:
    """Whether the rule could find anything. Most manifests have none of this metadata."""
    pasted = (text_at(new, path) for path in (UID, RESOURCE_VERSION, _DELETION_TIMESTAMP))
    return any(pasted) or (old is not None and bool(text_at(old, RESOURCE_VERSION)))
