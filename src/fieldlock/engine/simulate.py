"""Works out, from two manifests, the objects that the API server would judge."""

from typing import NamedTuple

from fieldlock.appliers.applier import Method
from fieldlock.kube.apply import apply
from fieldlock.kube.client_side import client_side_apply
from fieldlock.kube.ownership import ownership_of
from fieldlock.model.objects import LAST_APPLIED, is_stored
from fieldlock.model.rules import KindRules, Shape
from fieldlock.model.values import ABSENT, JsonObject, with_value, without_nulls

SET_BY_SERVER = frozenset(
    {
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "managedFields",
        "selfLink",
    }
)
_TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"
"""An annotation that the server writes on every DaemonSet."""


class Simulation(NamedTuple):
    """One object in its three forms, each with its defaults."""

    stored: JsonObject | None
    """None on a create."""
    updated: JsonObject | None
    """None on a delete."""
    recreated: JsonObject | None
    """What a re-creation would send."""


def with_defaults(obj: JsonObject, rules: KindRules) -> JsonObject:
    for defaulter in rules.defaulters:
        obj = defaulter(obj)
    return obj


def merged(
    method: Method, old: JsonObject, stored: JsonObject, manifest: JsonObject, shape: Shape | None
) -> JsonObject:
    """What an update comes to before defaulting. `stored` is `old` with its defaults."""
    if method is Method.CLIENT_SIDE:
        return client_side_apply(old, stored, manifest, shape)
    if method is Method.PUT:
        # The manifest takes the object's place. Only the status and the server's own metadata stay.
        kept = {key: value for key, value in stored.get("metadata", {}).items() if key in SET_BY_SERVER}
        status = {"status": stored["status"]} if "status" in stored else {}
        return {**manifest, "metadata": {**manifest.get("metadata", {}), **kept}, **status}
    owned = ownership_of(old)
    if isinstance(owned.applier, dict) and "status" not in manifest:
        # Status in an old manifest describes the running object; it was never applied.
        owned = owned._replace(applier=with_value(owned.applier, ("status",), ABSENT))
    applied: JsonObject = apply(stored, owned, manifest, shape)
    return applied


def simulate(
    old: JsonObject | None, new: JsonObject | None, rules: KindRules, method: Method = Method.SERVER_SIDE
) -> Simulation:
    stored = None if old is None else _as_stored(old, rules)
    if new is None:
        return Simulation(stored, None, None)
    manifest = as_manifest(new)
    if manifest is old and method is Method.SERVER_SIDE and not rules.earlier_defaulters:
        # Most objects of a large plan are untouched, and applying a manifest a second time changes nothing.
        return Simulation(stored, stored, stored)
    recreated = _as_received(manifest, rules)
    if old is None or stored is None:
        return Simulation(None, recreated, recreated)
    updated = _as_received(merged(method, old, stored, manifest, rules.shape), rules)
    return Simulation(stored, rules.carry_over(stored, updated) if rules.carry_over else updated, recreated)


def _as_stored(old: JsonObject, rules: KindRules) -> JsonObject:
    for defaulter in rules.earlier_defaulters:
        old = defaulter(old)
    return _as_received(old, rules)


def _as_received(obj: JsonObject, rules: KindRules) -> JsonObject:
    """The server drops a custom resource's nulls unless its CRD keeps them. With no CRD at hand, none is kept."""
    drops_nulls = rules.shape is None and rules.rules and not rules.contents
    return with_defaults(without_nulls(obj) if drops_nulls else obj, rules)


def as_manifest(obj: JsonObject) -> JsonObject:
    """The object less what a server wrote on it."""
    metadata = obj.get("metadata")
    if not isinstance(metadata, dict) or SET_BY_SERVER.isdisjoint(metadata):
        return obj
    written = {key: value for key, value in metadata.items() if key not in SET_BY_SERVER}
    for annotation in (LAST_APPLIED, _TEMPLATE_GENERATION):
        written = with_value(written, ("annotations", annotation), ABSENT)
    if written.get("annotations") == {}:
        del written["annotations"]
    manifest = {**obj, "metadata": written}
    if is_stored(obj):
        manifest.pop("status", None)
    return manifest
