"""One reconcile of one owner: derive, record, apply, prune and report."""

import time
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from fieldlock.cluster.client import Client
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, Unreachable
from fieldlock.controller import records
from fieldlock.controller.children import Children
from fieldlock.controller.owner import Owner, StaleRead, patch_if_unchanged
from fieldlock.controller.reader import Reader
from fieldlock.controller.records import CannotApply
from fieldlock.controller.status import ReconcileResult, StatusSchema, is_ready, reported_resources, resource_entry
from fieldlock.embedded.derivation import Derivation
from fieldlock.embedded.embedding import Embedding, derive, embedding_for, entry_id, sensitive_places, sentence_for
from fieldlock.embedded.mutation import EntryId, Existing
from fieldlock.engine.refusal import one_line
from fieldlock.engine.simulate import with_defaults
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.lookup import LookupFailed
from fieldlock.model.objects import GroupKind, GroupVersionKind, ObjectId, group_kind_of, id_of, is_terminating, name_of
from fieldlock.model.paths import format_path
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject
from fieldlock.policy.policy_set import PolicySet

_LONGEST_MESSAGE = 4000
_STALE_SECONDS = 15
_WARNINGS = ("Conflict", "RelatedObjectMissing", "Failed")
DELETED = ReconcileResult("Deleted", "the owner is deleted, and nothing is left to do for it")


class OwnerKind(NamedTuple):
    """What the controller knows of one kind of owner."""

    rules: KindRules
    embedding: Embedding
    status: StatusSchema


def require_namespaced(owners: APIResource) -> None:
    if not owners.namespaced:
        kind = GroupKind(owners.api_version.rpartition("/")[0], owners.kind)
        raise InputError(f"{kind} is cluster-scoped, and resources are applied only in their owner's namespace")


def owner_kind(client: Client, policies: PolicySet, resource: APIResource) -> OwnerKind:
    """Raises InputError if objects of this kind cannot be owners."""
    group, _, version = resource.api_version.rpartition("/")
    kind = GroupKind(group, resource.kind)
    require_namespaced(resource)
    rules, embedding = policies.rules_for(kind, version), embedding_for(policies, kind, version)
    if rules is None or embedding is None:
        raise InputError(f"no policy says that a {kind} in the version {version} embeds resources")
    return OwnerKind(rules, embedding, StatusSchema(client, resource))


class OwnerState(Struct):
    """What one reconcile of an owner leaves for the next. Losing it costs only a repeated Event or apply."""

    last_warning: tuple[str, ...] | None = None
    applied_versions: dict[str, str] = {}
    stale_since: float | None = None


class Reconciliation:
    """One reconcile of the owner `value`."""

    def __init__(
        self, value: JsonObject, kind: OwnerKind, state: OwnerState, reader: Reader, writer: Callable[[], Client]
    ) -> None:
        self._kind = kind
        self._embedding = kind.embedding
        self._state = state
        self._discovery = reader.client.discovery
        self._owner = Owner(value, writer, reader)
        self._children = Children(self._owner, reader, state.applied_versions)
        self._related = reader.related(self._owner.id)
        self._existing: dict[EntryId, JsonObject | None] = {}
        self._awaits_unwatched = False

    def run(self) -> ReconcileResult:
        """Raises StaleRead, or ClusterError if it cannot report."""
        if is_terminating(self._owner.value) and records.FINALIZER not in records.finalizers_of(self._owner.value):
            return DELETED
        owner = with_defaults(self._owner.value, self._kind.rules)
        derivation = derive(owner, self._embedding, self._related, Existing(self._find_existing))
        is_stale = any(fault.category == "unanswered" for fault in derivation.faults)
        if not derivation.ok:
            report = self._refusal(derivation)
        else:
            try:
                report = self._pause(derivation) if derivation.paused_by else self._converge(derivation)
            except Unreachable:
                raise
            except FieldlockError as error:
                report, is_stale = ReconcileResult("Failed", str(error)), isinstance(error, LookupFailed)
        # Watches come back one by one after an outage, and that should not make every owner unready.
        self._state.stale_since = (self._state.stale_since or time.monotonic()) if is_stale else None
        report = report._replace(message=one_line(report.message)[:_LONGEST_MESSAGE])
        if self._state.stale_since and time.monotonic() < self._state.stale_since + _STALE_SECONDS:
            return report._replace(retry=True)
        if report != DELETED:
            self._publish(report)
        return report._replace(retry=report.reason == "Failed" or (self._awaits_unwatched and report != DELETED))

    def _find_existing(self, api_version: str, kind: GroupKind, name: str) -> JsonObject | None:
        if (kind, name) not in self._existing and kind in self._embedding.kinds:
            self._existing[kind, name] = self._children.existing(api_version, kind, name)
        return self._existing.get((kind, name))

    def _refusal(self, derivation: Derivation) -> ReconcileResult:
        problems = "; ".join(sentence_for(each, self._embedding) for each in derivation.problems)
        message = f"nothing is applied: {problems}"
        if any(fault.category != "missing" for fault in derivation.faults):
            return ReconcileResult("Failed", message)
        return ReconcileResult("Conflict" if derivation.conflicts else "RelatedObjectMissing", message)

    def _pause(self, derivation: Derivation) -> ReconcileResult:
        """Puts the pause's annotations on the live objects. It creates nothing and deletes nothing."""
        pause = self._embedding.lifecycle.pause
        assert pause is not None
        listed = {(group_kind_of(entry), name_of(entry)) for entry in derivation.resources}
        refused = [
            f"{key.kind} {key.name}"
            for key, live in self._children.cached(self._recorded()).items()
            if not self._children.pause(live, pause.annotations, (key.group_kind, key.name) in listed)
        ]
        if refused:
            raise CannotApply(
                f"cannot pause {', '.join(refused)}: the live object has another value in the annotation "
                f"{' or '.join(pause.annotations)}, which would be lost; remove it or make it match"
            )
        self._owner.record(dict.fromkeys(pause.until_paused))
        return ReconcileResult("Paused", "the owner is paused")

    def _converge(self, derivation: Derivation) -> ReconcileResult:
        """Applies and prunes. It removes the finalizer of a deleted owner once its objects have gone."""
        deleting, lifecycle = is_terminating(self._owner.value), self._embedding.lifecycle
        wanted = self._wanted(derivation)
        wanted_kinds = list(dict.fromkeys(map(GroupVersionKind.of, wanted.values())))
        other_kinds = [kind for kind in self._recorded() if kind not in wanted_kinds]
        if not deleting:
            # First, so that nothing is created which a later reconcile, or another process, could not find again.
            running = lifecycle.pause.until_paused if lifecycle.pause else {}
            self._owner.record(
                {**running, records.OWNED_KINDS: records.format_kinds(other_kinds + wanted_kinds)}, finalizer=True
            )
        for write_back in derivation.write_backs:
            patch = {"metadata": {"annotations": {write_back.key: write_back.value}}}
            patch_if_unchanged(self._owner.writer(), write_back.object, patch)

        owned = self._children.cached(other_kinds + wanted_kinds)
        applied = [self._apply(derivation, at, obj, owned.get(key)) for at, (key, obj) in enumerate(wanted.items())]
        obsolete = self._obsolete(wanted, owned, other_kinds)
        self._awaits_unwatched = any(id_of(live) not in owned for live in obsolete)
        # Before pruning, since deleting an object that is still paused would leave its cloud resource behind.
        applied, obsolete = (list(map(self._children.resume, objects)) for objects in (applied, obsolete))
        if deleting and (not obsolete or self._leaves_children()):
            self._owner.record({}, finalizer=False)
            return DELETED
        self._prune(obsolete)
        kinds = records.format_kinds([*wanted_kinds, *map(GroupVersionKind.of, obsolete)])
        self._owner.record({records.OWNED_KINDS: kinds})
        return self._progress(applied, obsolete)

    def _recorded(self) -> list[GroupVersionKind]:
        """The kinds in the owner's annotation. Its editors can change that, so only those of the policy count."""
        return [kind for kind in records.recorded_kinds(self._owner.value) if kind.group_kind in self._embedding.kinds]

    def _wanted(self, derivation: Derivation) -> dict[ObjectId, JsonObject]:
        wanted: dict[ObjectId, JsonObject] = {}
        for index, resource in enumerate(derivation.resources):
            place, kind = (*self._embedding.path, index), GroupVersionKind.of(resource)
            obj = records.desired_object(resource, self._owner.value, place)
            if kind.group_kind not in self._embedding.kinds:
                cause = f"{kind.group_kind} is not among the policy's embedded.kinds"
            elif not self._discovery.resource(kind.api_version, kind.kind).namespaced:
                cause = f"{kind.group_kind} is cluster-scoped, and objects are applied only in the owner's namespace"
            elif id_of(obj) in wanted:
                cause = f"{kind.kind} {name_of(obj)} is listed twice"
            else:
                wanted[id_of(obj)] = obj
                continue
            raise CannotApply(f"nothing is applied: {format_path(place)}: {cause}")
        return wanted

    def _apply(self, derivation: Derivation, index: int, wanted: JsonObject, live: JsonObject | None) -> JsonObject:
        try:
            return self._children.apply(wanted, live, self._existing.get(entry_id(wanted)))
        except ApiError as error:
            if error.code == 409:
                raise StaleRead from None
            cause = str(error)
            if sensitive_places(self._embedding, derivation, index):
                cause = f"{error.code} {error.reason} (the server's words are left out, as they may quote a secret)"
            raise CannotApply(f"cannot apply {wanted['kind']} {name_of(wanted)}: {cause}") from None

    def _obsolete(
        self, wanted: dict[ObjectId, JsonObject], owned: dict[ObjectId, JsonObject], other_kinds: list[GroupVersionKind]
    ) -> list[JsonObject]:
        """The owned objects that match no entry. Whatever is about to be forgotten is looked for on the server."""
        obsolete = {key: live for key, live in owned.items() if key not in wanted}
        known = set(map(GroupVersionKind.of, obsolete.values()))
        obsolete |= self._children.listed(kind for kind in other_kinds if kind not in known)
        for kind, name in reported_resources(self._owner.value):
            key = ObjectId(kind.group, kind.kind, self._owner.id.namespace, name)
            if key not in wanted and key not in obsolete and kind.group_kind in self._embedding.kinds:
                obsolete |= self._children.fetched(kind, name)
        return [live for key, live in obsolete.items() if key not in wanted]

    def _leaves_children(self) -> bool:
        goes_with_parent = self._embedding.lifecycle.goes_with_parent
        is_orphaning = "orphan" in records.finalizers_of(self._owner.value)
        return is_orphaning or bool(goes_with_parent and goes_with_parent(self._owner.value, self._related))

    def _prune(self, obsolete: list[JsonObject]) -> None:
        if to_delete := [live for live in obsolete if not is_terminating(live)]:
            self._owner.confirm()
        for live in to_delete:
            if self._children.delete(live):
                self._owner.event("Pruned", f"deleted {live['kind']} {name_of(live)}", warning=False)

    def _progress(self, applied: list[JsonObject], obsolete: list[JsonObject]) -> ReconcileResult:
        entries = [resource_entry(live, self._is_ready(live)) for live in applied]
        entries += [resource_entry(live, False) for live in obsolete]
        waiting = ["{kind} {name}".format_map(entry["resource"]) for entry in entries if not entry["ready"]]
        if not waiting:
            return ReconcileResult("Ready", "every resource is ready", entries)
        reason = "Deleting" if is_terminating(self._owner.value) else "ResourcesNotReady"
        return ReconcileResult(reason, f"waiting for {', '.join(waiting)}", entries)

    def _is_ready(self, live: JsonObject) -> bool:
        resource = self._discovery.resource(live["apiVersion"], live["kind"])
        return is_ready(live, self._embedding.kinds[GroupVersionKind.of(live).group_kind], resource)

    def _publish(self, report: ReconcileResult) -> None:
        said = (records.uid_of(self._owner.value), report.reason, report.message)
        if report.reason not in _WARNINGS:
            self._state.last_warning = None
        elif said != self._state.last_warning and self._owner.event(report.reason, report.message, warning=True):
            self._state.last_warning = said
        self._owner.write_status(self._kind.status.changes(self._owner.value, report))
