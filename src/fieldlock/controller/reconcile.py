"""One pass over one owner: derive, record, apply, prune and report."""

import time
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from fieldlock.cluster.client import Client
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError, Unreachable
from fieldlock.controller.caches import CachedLookup, Caches
from fieldlock.controller.children import Children
from fieldlock.controller.desired import to_send
from fieldlock.controller.informer import Informer
from fieldlock.controller.owner import Outdated, Owner
from fieldlock.controller.records import (
    FINALIZER,
    MANAGER,
    OWNED_KINDS,
    CannotApply,
    Kind,
    finalizers_of,
    format_kinds,
    recorded_kinds,
    revision_of,
    uid_of,
)
from fieldlock.controller.status import Report, StatusRoom, is_ready, reported_resources, resource_entry
from fieldlock.embedded.embedding import Embedding
from fieldlock.embedded.outcome import Derivation, WriteBack
from fieldlock.engine.derive import derive, sensitive_places, sentence_for
from fieldlock.engine.refusal import one_line
from fieldlock.engine.simulate import with_defaults
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import LookupFailed
from fieldlock.model.objects import ObjectId, group_kind_of, id_of, is_terminating, name_of, namespace_of
from fieldlock.model.paths import format_path
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject

_LONGEST_MESSAGE = 4000
_BLIND_SECONDS = 15
_WARNINGS = ("Conflict", "RelatedObjectMissing", "Failed")


class OwnerKind(NamedTuple):
    resource: APIResource
    rules: KindRules
    embedding: Embedding
    informer: Informer
    status: StatusRoom


class Memory(Struct):
    """What one owner's passes leave for the next. Losing it costs a repeated Event or apply, and nothing else."""

    announced: tuple[str, ...] | None = None
    settled: dict[str, str] = {}
    blind_since: float | None = None


class Pass:
    def __init__(
        self,
        value: JsonObject,
        kind: OwnerKind,
        memory: Memory,
        client: Client,
        writer: Callable[[], Client],
        caches: Caches,
    ) -> None:
        self._kind = kind
        self._embedding = kind.embedding
        self._memory = memory
        self._client = client
        self._writer = writer
        self._owner = Owner(value, writer, kind.informer.store)
        self._children = Children(value, client, writer, caches, memory.settled)
        self._related = CachedLookup(caches, self._owner.id)
        self._awaits_unwatched = False

    def run(self) -> bool:
        """Whether the pass may rest until an input changes. Raises Outdated, or ClusterError if it cannot report."""
        if is_terminating(self._owner.value) and FINALIZER not in finalizers_of(self._owner.value):
            return True
        derivation = derive(with_defaults(self._owner.value, self._kind.rules), self._embedding, self._related)
        report: Report | None
        is_blind = any(fault.category == "unanswered" for fault in derivation.faults)
        if not derivation.ok:
            report = self._refusal(derivation)
        else:
            try:
                report = self._pause(derivation) if derivation.paused_by else self._converge(derivation)
            except Unreachable:
                raise
            except FieldlockError as error:
                report, is_blind = Report("Failed", str(error)), isinstance(error, LookupFailed)
        # Watches come back one by one after an outage, and that should not make every owner unready.
        self._memory.blind_since = (self._memory.blind_since or time.monotonic()) if is_blind else None
        if self._memory.blind_since and time.monotonic() < self._memory.blind_since + _BLIND_SECONDS:
            return False
        if report:
            self._publish(report._replace(message=one_line(report.message)[:_LONGEST_MESSAGE]))
        return report is None or not (report.reason == "Failed" or self._awaits_unwatched)

    def _refusal(self, derivation: Derivation) -> Report:
        message = "nothing is applied: " + "; ".join(
            sentence_for(each, self._embedding) for each in derivation.problems
        )
        if any(fault.category != "missing" for fault in derivation.faults):
            return Report("Failed", message)
        return Report("Conflict" if derivation.conflicts else "RelatedObjectMissing", message)

    def _pause(self, derivation: Derivation) -> Report:
        """Creates nothing and deletes nothing."""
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
        return Report("Paused", "the owner is paused")

    def _converge(self, derivation: Derivation) -> Report | None:
        """None once a deleted owner has been let go."""
        deleting, lifecycle = is_terminating(self._owner.value), self._embedding.lifecycle
        wanted = self._wanted(derivation)
        wanted_kinds = list(dict.fromkeys(map(Kind.of, wanted.values())))
        other_kinds = [kind for kind in self._recorded() if kind not in wanted_kinds]
        if not deleting:
            # First, so that nothing is created which a later pass, or another process, could not find again.
            running = lifecycle.pause.until_paused if lifecycle.pause else {}
            self._owner.record({**running, OWNED_KINDS: format_kinds(other_kinds + wanted_kinds)}, finalizer=True)
        for write_back in derivation.write_backs:
            self._write_back(write_back)

        owned = self._children.cached(other_kinds + wanted_kinds)
        applied = [
            self._apply(derivation, index, obj, owned.get(key)) for index, (key, obj) in enumerate(wanted.items())
        ]
        surplus = self._surplus(wanted, owned, other_kinds)
        self._awaits_unwatched = any(id_of(live) not in owned for live in surplus)
        # Before pruning, since deleting an object that is still marked would not delete what it stands for.
        applied, surplus = (list(map(self._children.resume, objects)) for objects in (applied, surplus))
        if deleting and (not surplus or self._leaves_children()):
            self._owner.record({}, finalizer=False)
            return None
        self._prune(surplus)
        self._owner.record({OWNED_KINDS: format_kinds([*wanted_kinds, *map(Kind.of, surplus)])})
        return self._progress(applied, surplus)

    def _recorded(self) -> list[Kind]:
        """Whoever can edit the owner can edit the record, so it cannot add to the kinds that the policy lists."""
        return [kind for kind in recorded_kinds(self._owner.value) if kind.group_kind in self._embedding.kinds]

    def _wanted(self, derivation: Derivation) -> dict[ObjectId, JsonObject]:
        wanted: dict[ObjectId, JsonObject] = {}
        for index, resource in enumerate(derivation.resources):
            place, kind = (*self._embedding.path, index), Kind.of(resource)
            obj = to_send(resource, self._owner.value, place)
            if kind.group_kind not in self._embedding.kinds:
                cause = f"{kind.group_kind} is not among the policy's embedded.kinds"
            elif not self._client.discovery.resource(kind.api_version, kind.kind).namespaced:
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
            return self._children.apply(wanted, live)
        except ApiError as error:
            if error.code == 409:
                raise Outdated from None
            cause = str(error)
            if sensitive_places(self._embedding, derivation, index):
                cause = f"{error.code} {error.reason} (the server's words are left out, as they may quote a secret)"
            raise CannotApply(f"cannot apply {wanted['kind']} {name_of(wanted)}: {cause}") from None

    def _write_back(self, write_back: WriteBack) -> None:
        obj = write_back.object
        patch = {"metadata": {"annotations": {write_back.key: write_back.value}, "resourceVersion": revision_of(obj)}}
        try:
            self._writer().patch(
                obj["apiVersion"], obj["kind"], name_of(obj), namespace_of(obj), patch, manager=MANAGER
            )
        except ApiError as error:
            if error.code in (404, 409):
                raise Outdated from None
            raise

    def _surplus(
        self, wanted: dict[ObjectId, JsonObject], owned: dict[ObjectId, JsonObject], other_kinds: list[Kind]
    ) -> list[JsonObject]:
        """The owned objects that match no entry. Whatever is about to be forgotten is looked for on the server."""
        surplus = {key: live for key, live in owned.items() if key not in wanted}
        known = set(map(Kind.of, surplus.values()))
        surplus |= self._children.listed(kind for kind in other_kinds if kind not in known)
        for kind, name in reported_resources(self._owner.value):
            key = ObjectId(kind.group, kind.kind, self._owner.id.namespace, name)
            if key not in wanted and key not in surplus and kind.group_kind in self._embedding.kinds:
                surplus |= self._children.fetched(kind, name)
        return [live for key, live in surplus.items() if key not in wanted]

    def _leaves_children(self) -> bool:
        goes_with_parent = self._embedding.lifecycle.goes_with_parent
        is_orphaning = "orphan" in finalizers_of(self._owner.value)
        return is_orphaning or bool(goes_with_parent and goes_with_parent(self._owner.value, self._related))

    def _prune(self, surplus: list[JsonObject]) -> None:
        if doomed := [live for live in surplus if not is_terminating(live)]:
            self._owner.confirm()
        for live in doomed:
            if self._children.delete(live):
                self._owner.event("Pruned", f"deleted {live['kind']} {name_of(live)}", warning=False)

    def _progress(self, applied: list[JsonObject], surplus: list[JsonObject]) -> Report:
        entries = [resource_entry(live, self._is_ready(live)) for live in applied]
        entries += [resource_entry(live, False) for live in surplus]
        waiting = [
            f"{entry['resource']['kind']} {entry['resource']['name']}" for entry in entries if not entry["ready"]
        ]
        if not waiting:
            return Report("Ready", "every resource is ready", entries)
        reason = "Deleting" if is_terminating(self._owner.value) else "ResourcesNotReady"
        return Report(reason, f"waiting for {', '.join(waiting)}", entries)

    def _is_ready(self, live: JsonObject) -> bool:
        resource = self._client.discovery.resource(live["apiVersion"], live["kind"])
        return is_ready(live, self._embedding.kinds[Kind.of(live).group_kind], resource)

    def _publish(self, report: Report) -> None:
        said = (uid_of(self._owner.value), report.reason, report.message)
        if report.reason not in _WARNINGS:
            self._memory.announced = None
        elif said != self._memory.announced and self._owner.event(report.reason, report.message, warning=True):
            self._memory.announced = said
        self._owner.write_status(self._kind.status.changes(self._owner.value, report))
