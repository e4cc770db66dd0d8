"""Faults that only one way of applying has, and that the rules of a kind therefore cannot report."""

from collections.abc import Iterator

from msgspec import json

from fieldlock.engine import preconditions
from fieldlock.kube.apply.ownership import last_applied
from fieldlock.kube.metadata import SCHEMA
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import is_stored, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, leaves_in, value_at
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.setups import Method, Setup

LAST_APPLIED_TOO_LONG = "client-side-apply/size"
NEW_NULL = "server-side-apply/null"
_MOST_ANNOTATION_BYTES = 256 * 1024
_MANAGED_FIELDS: FieldPath = ("metadata", "managedFields")


def method_faults(change: PlannedChange, setup: Setup) -> Iterator[Finding]:
    old, new = change.old and change.old.value, change.manifest.value
    if setup.method is Method.CLIENT_SIDE and setup.applier != "helm":
        if _is_too_long(new) and not (old and _is_too_long(old)):
            yield _TOO_LONG
        applied = last_applied(old) if old and is_stored(old) and not setup.old_was_applied else old
        if _drops_resource_version(applied, new) and preconditions.needs_a_resource_version(change.id.group_kind):
            yield _NULL_RESOURCE_VERSION
    if setup.method is Method.SERVER_SIDE:
        if setup.applier and value_at(new, _MANAGED_FIELDS, None):
            yield _HAS_MANAGED_FIELDS
        if old and (setup.applier or setup.force) and _has_policy_and_no_crd(change):
            yield from _new_nulls(old, new)


def _is_too_long(value: JsonObject) -> bool:
    """An old object that is too long shows that it is not applied this way after all."""
    if is_stored(value):
        value = {key: member for key, member in value.items() if key not in ("metadata", "status")}
    text = json.encode(value)
    # Go writes each of these as a six-byte escape.
    return len(text) + 5 * sum(map(text.count, (b"<", b">", b"&"))) > _MOST_ANNOTATION_BYTES


def _drops_resource_version(applied: Json, new: JsonObject) -> bool:
    path = preconditions.RESOURCE_VERSION
    return bool(text_at(applied, path)) and not text_at(new, path)


def _has_policy_and_no_crd(change: PlannedChange) -> bool:
    """An owner is left out, since its CRD leaves open what it embeds. With --live, the server has the CRD."""
    trial = change.trial
    rules = trial.rules if trial and not trial.context.related.complete else None
    return bool(rules and rules.rules and not rules.shape and not rules.contents)


def _new_nulls(old: JsonObject, new: JsonObject) -> Iterator[Finding]:
    """A key with nothing after it, such as `taints:`, is a null."""
    before, after = ([path for path, leaf in leaves_in(side.get("spec", {})) if leaf is None] for side in (old, new))
    preexisting = set(before)
    for path in (path for path in after if path not in preexisting):
        yield Finding(
            path=("spec", *path),
            rule=NEW_NULL,
            message="is null, which server-side apply keeps, and which a CRD refuses unless the field is nullable",
            action=Action.INVALID,
            on_update=Action.REPLACE,
            severity=Severity.WARNING,
            refused_if="if the CRD refuses the null",
            hint="Leave the field out, or give the CRD with --crds to have it checked.",
        )


_TOO_LONG = Finding(
    path=("metadata", "annotations"),
    rule=LAST_APPLIED_TOO_LONG,
    message="client-side apply copies the object into an annotation, and annotations may hold at most 256 KiB",
    action=Action.INVALID,
    on_update=Action.REPLACE,
    hint="Apply this object server-side.",
)
_NULL_RESOURCE_VERSION = Finding(
    path=preconditions.RESOURCE_VERSION,
    rule=preconditions.RULE,
    message="client-side apply sends a null for the one that it last applied, which this kind refuses with a 422",
    severity=Severity.WARNING,
    refused_if="if the last-applied annotation has a resourceVersion",
    hint=f"Before this change is applied, {preconditions.EDIT_HINT}",
)
_HAS_MANAGED_FIELDS = Finding(
    path=_MANAGED_FIELDS,
    rule=SCHEMA,
    message="server-side apply refuses a manifest that has this",
    action=Action.INVALID,
    on_update=Action.REJECT,
    hint=preconditions.REMOVE_HINT,
)
