"""A derived resource as it is sent to the API server, and whether a live object still has all of it."""

import hashlib
import json

from fieldlock.controller.records import APPLIED, OWNER_LABEL, CannotApply, uid_of
from fieldlock.engine.simulate import as_manifest
from fieldlock.engine.waiver import WAIVE, parse_waivers
from fieldlock.model.objects import annotation_of, name_of, namespace_of
from fieldlock.model.paths import FieldPath, PathSyntaxError, format_path, overlaps
from fieldlock.model.values import Json, JsonObject, same, value_at, with_value


def to_send(resource: JsonObject, owner: JsonObject, place: FieldPath) -> JsonObject:
    """`place` is where the entry is in its owner."""
    manifest = {key: value for key, value in as_manifest(resource).items() if key != "status"}
    metadata = manifest["metadata"]
    labels, annotations = (value_at(metadata, (key,), {}) for key in ("labels", "annotations"))
    references = value_at(metadata, ("ownerReferences",), [])
    if not (isinstance(labels, dict) and isinstance(annotations, dict) and isinstance(references, list)):
        raise CannotApply(f"{format_path(place)}: labels and annotations must be maps, and ownerReferences a list")
    reference = {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": name_of(owner),
        "uid": uid_of(owner),
        "controller": True,
        "blockOwnerDeletion": True,
    }
    if waivers := _waivers_for(owner, place):
        annotations = {**annotations, WAIVE: "\n".join(filter(None, (annotation_of(manifest, WAIVE), *waivers)))}
    manifest["metadata"] = {
        **metadata,
        "namespace": namespace_of(owner),
        "labels": {**labels, OWNER_LABEL: uid_of(owner)},
        "annotations": annotations,
        "ownerReferences": [*references, reference],
    }
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:32]
    stamped: JsonObject = with_value(manifest, ("metadata", "annotations", APPLIED), f"{name_of(manifest)} {digest}")
    return stamped


def holds(live: Json, wanted: Json) -> bool:
    """Whether `live` has all of `wanted`. The digest among the annotations shows that nothing more was sent before."""
    if live is None:
        return wanted in (None, {}, [])
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(holds(live.get(key), member) for key, member in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(live) == len(wanted) and all(map(holds, live, wanted))
    return same(live, wanted)


def _waivers_for(owner: JsonObject, place: FieldPath) -> list[str]:
    """The owner's waivers that are about this entry. Without them the webhook would refuse what it let the owner do."""
    try:
        waivers = parse_waivers(annotation_of(owner, WAIVE) or "")
    except PathSyntaxError:
        return []
    inside = ((waiver.pattern[len(place) :], waiver.reason) for waiver in waivers if overlaps(waiver.pattern, place))
    return [f"{format_path(pattern) or 'spec, metadata'}: {reason}" for pattern, reason in inside]
