"""What the controller writes on objects and reads back. It outlives a release, so none of it may change."""

import hashlib
import json
from collections.abc import Iterable

from fieldlock.engine.simulate import as_manifest
from fieldlock.engine.waiver import WAIVE, parse_waivers
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import GroupVersionKind, annotation_of, id_of, label_of, managed_fields_of, text_at
from fieldlock.model.paths import FieldPath, PathSyntaxError, format_path, overlaps
from fieldlock.model.values import Json, JsonObject, same, value_at, with_value

FINALIZER = "fieldlock.dev/embedded-resources"
OWNED_KINDS = "fieldlock.dev/owned-kinds"
"""An annotation on the owner: `Kind.version.group` items joined by `;`."""
OWNER_LABEL = "fieldlock.dev/owner"
"""A label on each applied object, with its owner's UID."""
APPLIED = "fieldlock.dev/applied"
"""An annotation on each applied object: its name, a space, and a digest of what was sent."""
MANAGER = "fieldlock.dev/reconcile"
PAUSE_MANAGER = "fieldlock.dev/pause"


class CannotApply(FieldlockError):
    """A reconcile failed. The message is safe to show, and the reconcile is tried again later."""


def recorded_kinds(owner: JsonObject) -> list[GroupVersionKind]:
    kinds = []
    for item in filter(None, (annotation_of(owner, OWNED_KINDS) or "").split(";")):
        kind, version, group = [*item.split(".", 2), "", ""][:3]
        if not (kind.isalnum() and version.isalnum()):
            raise CannotApply(f"the annotation {OWNED_KINDS} holds {item!r}, which is not Kind.version.group")
        kinds.append(GroupVersionKind(group, version, kind))
    return kinds


def format_kinds(kinds: Iterable[GroupVersionKind]) -> str | None:
    return ";".join(sorted({".".join(filter(None, (kind.kind, kind.version, kind.group))) for kind in kinds})) or None


def uid_of(obj: JsonObject) -> str:
    return text_at(obj, ("metadata", "uid"))


def resource_version_of(obj: JsonObject) -> str:
    return text_at(obj, ("metadata", "resourceVersion"))


def controller_of(obj: JsonObject) -> str | None:
    """The UID in the object's controller reference."""
    references = value_at(obj, ("metadata", "ownerReferences"), ())
    return next((reference["uid"] for reference in references if reference.get("controller")), None)


def finalizers_of(obj: JsonObject) -> list[str]:
    return list(value_at(obj, ("metadata", "finalizers"), ()))


def was_applied_for(obj: JsonObject, owner_uid: str) -> bool:
    """Whether fieldlock made it for this owner. A copy, or another controller's object, has the reference too."""
    if controller_of(obj) != owner_uid:
        return False
    if (applied := annotation_of(obj, APPLIED)) is None:
        return label_of(obj, OWNER_LABEL) == owner_uid
    return applied.rpartition(" ")[0] == id_of(obj).name


def is_marked_paused(obj: JsonObject) -> bool:
    return any(entry.get("manager") == PAUSE_MANAGER for entry in managed_fields_of(obj))


def desired_object(resource: JsonObject, owner: JsonObject, place: FieldPath) -> JsonObject:
    """A derived resource as it is sent to the API server. `place` is where its entry is in the owner."""
    manifest = {key: value for key, value in as_manifest(resource).items() if key != "status"}
    metadata = manifest["metadata"]
    labels, annotations = (value_at(metadata, (key,), {}) for key in ("labels", "annotations"))
    references = value_at(metadata, ("ownerReferences",), [])
    if not (isinstance(labels, dict) and isinstance(annotations, dict) and isinstance(references, list)):
        raise CannotApply(f"{format_path(place)}: labels and annotations must be maps, and ownerReferences a list")
    reference = {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": id_of(owner).name,
        "uid": uid_of(owner),
        "controller": True,
        "blockOwnerDeletion": True,
    }
    if waivers := _waivers_for(owner, place):
        annotations = {**annotations, WAIVE: "\n".join(filter(None, (annotation_of(manifest, WAIVE), *waivers)))}
    manifest["metadata"] = {
        **metadata,
        "namespace": id_of(owner).namespace,
        "labels": {**labels, OWNER_LABEL: uid_of(owner)},
        "annotations": annotations,
        "ownerReferences": [*references, reference],
    }
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:32]
    stamped: JsonObject = with_value(manifest, ("metadata", "annotations", APPLIED), f"{id_of(manifest).name} {digest}")
    return stamped


def contains(live: Json, wanted: Json) -> bool:
    """Whether `live` has all of `wanted`. The digest among the annotations shows that nothing more was sent before."""
    if live is None:
        return wanted in (None, {}, [])
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(contains(live.get(key), member) for key, member in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(live) == len(wanted) and all(map(contains, live, wanted))
    return same(live, wanted)


def _waivers_for(owner: JsonObject, place: FieldPath) -> list[str]:
    """The owner's waivers that are about this entry. Without them the webhook would refuse what it let the owner do."""
    try:
        waivers = parse_waivers(annotation_of(owner, WAIVE) or "")
    except PathSyntaxError:
        return []
    inside = ((waiver.pattern[len(place) :], waiver.reason) for waiver in waivers if overlaps(waiver.pattern, place))
    return [f"{format_path(pattern) or 'spec, metadata'}: {reason}" for pattern, reason in inside]
