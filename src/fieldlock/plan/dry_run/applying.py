"""How to send NEW so that the server does with it what it would do for the object's real applier."""

from fieldlock.cluster.client import DEFAULT_MANAGER
from fieldlock.engine.simulate import as_manifest
from fieldlock.kube.apply.client_side import client_side_apply
from fieldlock.kube.apply.ownership import appliers_among, ownership_of
from fieldlock.model.objects import is_stored
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, JsonObject, same, value_at


def way_to_apply(old: JsonObject | None, new: JsonObject, shape: Shape | None) -> tuple[str, JsonObject | None]:
    """The field manager, and a merge patch if the object is applied from the client's side.

    A field goes only when its owner stops sending it, so a stored object must be applied the way it was before.
    """
    if old is None or not is_stored(old):
        return DEFAULT_MANAGER, None
    if manager := _server_side_manager(old):
        return manager, None
    if ownership_of(old).applier is ABSENT:
        return DEFAULT_MANAGER, None
    return DEFAULT_MANAGER, _merge_patch(old, client_side_apply(old, old, as_manifest(new), shape))


def _server_side_manager(old: JsonObject) -> str | None:
    managed = value_at(old, ("metadata", "managedFields"))
    entries = managed if isinstance(managed, list) else []
    appliers = appliers_among([entry for entry in entries if isinstance(entry, dict) and not entry.get("subresource")])
    applying = [entry for entry in appliers if entry.get("operation") == "Apply"]
    latest = max(applying, key=lambda entry: str(entry.get("time")), default=None)
    return None if latest is None else str(latest.get("manager"))


def _merge_patch(before: JsonObject, after: JsonObject) -> JsonObject:
    patch: JsonObject = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if not same(before.get(key), value):
            both_maps = isinstance(value, dict) and isinstance(before.get(key), dict)
            patch[key] = _merge_patch(before[key], value) if both_maps else value
    return patch
