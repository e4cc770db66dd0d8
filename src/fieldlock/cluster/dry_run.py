"""What the server says to an object, without changing anything."""

import re
from typing import NamedTuple

from fieldlock.appliers.flux import TRIGGER_PATTERN
from fieldlock.cluster.client import DEFAULT_MANAGER, Client, WriteOptions, address_of
from fieldlock.cluster.errors import ApiError
from fieldlock.engine.simulate import as_manifest
from fieldlock.model.findings import Action
from fieldlock.model.objects import LAST_APPLIED, GroupKind, annotation_of, group_kind_of, name_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, leaves_in, same, value_at, with_value

SERVICE = GroupKind("", "Service")

_WEBHOOK_DENIAL = re.compile(r'admission webhook "[^"]*" denied the request')
_UNDECODABLE = re.compile(
    r"failed to create typed patch object|failed to convert new object|cannot be handled as a|strict decoding error"
)
_NO_VERDICT = re.compile(
    r'is forbidden: User ".*" cannot |is attempting to grant RBAC permissions|does not support dry run'
    r"|because it is being terminated|while custom resource definition is terminating|status unknown for quota"
)


class DryRun(NamedTuple):
    """The server's answer to a dry run of one object. `action` is any but `delete`."""

    action: Action
    stored: JsonObject | None = None
    """The object as it is now."""
    result: JsonObject | None = None
    """The object as it would be, if it is accepted."""
    update_refusal: ApiError | None = None
    create_refusal: ApiError | None = None
    warnings: tuple[str, ...] = ()

    @property
    def refusals(self) -> list[ApiError]:
        return [refusal for refusal in (self.update_refusal, self.create_refusal) if refusal]


def dry_run(
    client: Client,
    obj: JsonObject,
    *,
    manager: str = DEFAULT_MANAGER,
    stored: Json = ABSENT,
    merge_patch: JsonObject | None = None,
) -> DryRun:
    """A forced server-side apply as a dry run and, if that is refused, a dry-run create.

    `stored` saves reading the object when the caller has it, or knows it to be None. `merge_patch` is sent instead of
    the apply, as a client-side applier would. An answer that is no verdict on the object (no permission, no namespace,
    a webhook that is down) is raised as the ClusterError that it is.
    """
    obj = as_manifest(obj)
    address = address_of(obj)
    if stored is ABSENT:
        stored = client.find(*address) if name_of(obj) else None
    warnings: list[str] = []
    options = WriteOptions(dry_run=True, manager=manager, warnings=warnings)
    try:
        if merge_patch is not None:
            # kubectl and Argo CD, which leave this annotation, ask for strict decoding. Helm does not.
            options["field_validation"] = "Strict" if annotation_of(stored, LAST_APPLIED) else "Warn"
            result = client.patch(*address, merge_patch, **options)
        else:
            result = client.apply(obj, force=True, **options) if name_of(obj) else client.create(obj, **options)
    except ApiError as refusal:
        if not is_verdict(refusal):
            raise
        if stored is None:
            return DryRun(Action.INVALID, create_refusal=refusal, warnings=tuple(warnings))
        create_refusal = _refusal_to_apply_at_all(refusal, obj) or refusal_to_recreate(client, obj, stored)
        action = Action.INVALID if create_refusal else action_asked_by(refusal)
        return DryRun(action, stored, None, refusal, create_refusal, tuple(warnings))
    if stored is None:
        return DryRun(Action.CREATE, None, result, warnings=tuple(warnings))
    action = Action.UNCHANGED if same(as_manifest(stored), as_manifest(result)) else Action.UPDATE
    return DryRun(action, stored, result, warnings=tuple(warnings))


def is_verdict(error: ApiError) -> bool:
    """Whether a failure is about the object, rather than about the caller or the cluster's health."""
    if error.code == 422 or _WEBHOOK_DENIAL.match(error.message):
        return True
    if _NO_VERDICT.search(error.message):
        return False
    return error.code in (400, 403, 413) or (error.code == 500 and bool(_UNDECODABLE.search(error.message)))


def action_asked_by(refusal: ApiError) -> Action:
    """A refused update is a `replace` if it looks like one to an applier with force on."""
    looks_locked = refusal.code in (409, 422) or re.search(TRIGGER_PATTERN, refusal.message)
    return Action.REPLACE if looks_locked else Action.REJECT


def refusal_to_recreate(client: Client, obj: JsonObject, stored: JsonObject) -> ApiError | None:
    """Why `obj` could not be created once `stored` is deleted, if anything would stop it."""
    try:
        client.create(_without_allocations_of(stored, as_manifest(obj)), dry_run=True)
    except ApiError as refusal:
        # The server validates before it looks for the name, so AlreadyExists means that the object is valid.
        if refusal.reason == "AlreadyExists" or _collides_with(stored, refusal):
            return None
        if not is_verdict(refusal):
            raise
        return refusal
    return None


def _refusal_to_apply_at_all(refusal: ApiError, obj: JsonObject) -> ApiError | None:
    """What a plain create would forgive, but the apply that re-creates the object would meet again."""
    if _UNDECODABLE.search(refusal.message):
        return refusal
    paths = (path for path, value in leaves_in(obj) if value is None)
    nulls = {"".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path) for path in paths}
    causes = tuple(each for each in refusal.causes if f".{each.field}" in nulls and "must be of type" in each.message)
    return ApiError(refusal.code, refusal.reason, refusal.message, causes) if causes else None


def _collides_with(stored: JsonObject, refusal: ApiError) -> bool:
    """Whether admission, which comes after validation, objects only because the stored object still counts."""
    if _WEBHOOK_DENIAL.match(refusal.message):
        holder = rf"already .*(?<![\w.-]){re.escape(name_of(stored))}(?![\w-])"
        return re.search(holder, refusal.message) is not None
    is_own_default = f"PriorityClass {name_of(stored)} is already marked as default" in refusal.message
    return refusal.code == 403 and (is_own_default or "exceeded quota" in refusal.message)


def _without_allocations_of(stored: JsonObject, obj: JsonObject) -> JsonObject:
    """A Service, less the addresses and ports that it holds itself: that collision would hide every other fault."""
    if group_kind_of(obj) != SERVICE:
        return obj
    held = [value_at(stored, path) for path in _allocations(stored)]
    addresses = value_at(obj, ("spec", "clusterIPs"))
    for path in _allocations(obj):
        if value_at(obj, path) in held and value_at(obj, path) != "None":
            obj = with_value(obj, path, ABSENT)
    if isinstance(addresses, list) and addresses and addresses[0] in held and addresses[0] != "None":
        obj = with_value(obj, ("spec", "clusterIPs"), ABSENT)
    return obj


def _allocations(service: JsonObject) -> list[FieldPath]:
    ports = value_at(service, ("spec", "ports"))
    node_ports = (("spec", "ports", index, "nodePort") for index in range(len(ports) if isinstance(ports, list) else 0))
    return [("spec", "clusterIP"), ("spec", "healthCheckNodePort"), *node_ports]
