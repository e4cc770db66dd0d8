"""One target's change, played through in the sandbox in the order that an applier would follow."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from fieldlock.cluster.dry_run import SERVICE, DryRun
from fieldlock.cluster.errors import ApiError, ClusterError
from fieldlock.inputs.options import Progress
from fieldlock.model.findings import Action
from fieldlock.model.objects import (
    CRD,
    NAMESPACE,
    STORAGE_CLASS,
    GroupKind,
    ObjectId,
    group_kind_of,
    kind_defined_by,
    version_of,
)
from fieldlock.model.values import JsonObject, same
from fieldlock.plan.dry_run.inconclusive import PRIORITY_CLASS, RUNTIME_CLASS, inconclusive_in_sandbox
from fieldlock.plan.dry_run.requests import DryRunRequest, DryRunResult, Unconfirmed, concurrently, failed, send
from fieldlock.plan.dry_run.sandbox.crds import converts_by_webhook, put_into_effect
from fieldlock.plan.dry_run.sandbox.rewrites import SandboxRewrites
from fieldlock.plan.dry_run.sandbox.store import SandboxStore, wait_for_admission
from fieldlock.plan.pairing import Pair

# What admission reads when it judges other objects.
_SETTINGS = (NAMESPACE, STORAGE_CLASS, PRIORITY_CLASS, RUNTIME_CLASS, GroupKind("", "LimitRange"))
# Storing one would divert an API group. An update is validated just as a create is.
_API_SERVICE = GroupKind("apiregistration.k8s.io", "APIService")
_OLD_REFUSED = "the sandbox would not store the old object"


class SandboxRun:
    """Stores only what the answers depend on: the objects asked about, their CRDs, and what admission reads."""

    def __init__(
        self, store: SandboxStore, pairs: Sequence[Pair], given_crds: Iterable[JsonObject], progress: Progress
    ) -> None:
        self._store = store
        self._old = {pair.placed_as: pair.placed(pair.old) for pair in pairs if pair.old}
        self._new = {pair.placed_as: pair.placed(pair.new) for pair in pairs if pair.new}
        self._old_crds = _by_kind([*given_crds, *self._old.values()])
        self._new_crds = {**self._old_crds, **_by_kind(self._new.values())}
        self._progress = progress
        self._rewrites: dict[ObjectId, SandboxRewrites] = {}
        self._results: dict[ObjectId, DryRunResult] = {}
        self._one_service_at_a_time = threading.Lock()

    def run(self, requests: Mapping[ObjectId, DryRunRequest]) -> dict[ObjectId, DryRunResult]:
        """CRDs and settings are judged first. The rest are stored under the old ones, and tried under the new."""
        self._rewrites = {key: SandboxRewrites(request) for key, request in requests.items()}
        first = [key for key in requests if key.group_kind in (CRD, *_SETTINGS)]
        rest = [key for key in requests if key.group_kind not in (CRD, *_SETTINGS)]
        kinds = {key.group_kind for key in rest}
        versions = self._versions_in_use(rest)

        self._make_namespaces({key.namespace for key in (*requests, *self._settings_of(self._old, self._new))})
        concurrently(self._store_and_try, first, "Trying definitions and classes", self._progress)
        self._put_settings(self._old, kinds)
        updated = {key.group_kind for key in rest if requests[key].old is not None}
        stored_under = {kind: self._old_crds.get(kind, self._new_crds[kind]) for kind in versions if kind in updated}
        self._define(stored_under, versions)
        concurrently(self._store_old, [key for key in rest if key.group_kind != SERVICE], "Storing OLD", self._progress)

        self._put_settings(self._new, kinds)
        redefined = (kind for kind in versions if not same(self._old_crds.get(kind), self._new_crds[kind]))
        self._define({kind: self._new_crds[kind] for kind in {*redefined, *versions.keys() - updated}}, versions)
        concurrently(self._try, rest, "Trying NEW", self._progress)
        return self._results

    def _versions_in_use(self, keys: list[ObjectId]) -> dict[GroupKind, str]:
        """The commonest version of each custom kind. With a conversion webhook, no other can be tried."""
        counts: dict[GroupKind, Counter[str]] = {}
        custom = [key for key in keys if key.group_kind in self._new_crds]
        for key in custom:
            counts.setdefault(key.group_kind, Counter())[version_of(self._new[key])] += 1
        versions = {kind: count.most_common(1)[0][0] for kind, count in counts.items()}
        for key in custom:
            kind = key.group_kind
            used = {version_of(side[key]) for side in (self._old, self._new) if key in side}
            if key in self._old and used != {versions[kind]} and converts_by_webhook(self._new_crds[kind]):
                self._results[key] = Unconfirmed("it needs its CRD's conversion webhook, which is never called")
        return versions

    def _make_namespaces(self, names: set[str]) -> None:
        def make(name: str) -> None:
            # A name that no namespace can have is reported by the dry runs of what is in it.
            with contextlib.suppress(ApiError):
                self._store.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

        concurrently(make, sorted(names - {""}))

    @staticmethod
    def _settings_of(*sides: Mapping[ObjectId, JsonObject]) -> list[ObjectId]:
        return [key for side in sides for key in side if key.group_kind in _SETTINGS]

    def _put_settings(self, side: Mapping[ObjectId, JsonObject], kinds: set[GroupKind]) -> None:
        """Makes the server's settings those of one side. One that it refuses has had its own verdict."""
        for key in self._settings_of(self._old):
            self._store.remove(self._old[key])
        for key in self._settings_of(side):
            with contextlib.suppress(ClusterError):
                self._store.put(side[key])
        wait_for_admission(self._store.client, kinds)

    def _define(self, crds: Mapping[GroupKind, JsonObject], versions: Mapping[GroupKind, str]) -> None:
        def define(kind: GroupKind) -> None:
            try:
                put_into_effect(self._store, crds[kind], versions[kind])
            except ClusterError as error:
                result = failed("the sandbox would not take its CRD", error)
                for key in self._rewrites:
                    if key.group_kind == kind:
                        self._results.setdefault(key, result)

        concurrently(define, list(crds), "Installing CRDs", self._progress)

    def _store_old(self, key: ObjectId) -> None:
        old = self._rewrites[key].request.old
        if old is not None and key not in self._results and key.group_kind != _API_SERVICE:
            try:
                self._store.put_old(old)
            except ClusterError as error:
                self._results[key] = failed(_OLD_REFUSED, error)

    def _try(self, key: ObjectId) -> None:
        if key.group_kind == SERVICE:
            # Alone, so that a port which the server picks for one is never a port that another names.
            with self._one_service_at_a_time:
                self._store_and_try(key)
        else:
            self._send(key)

    def _store_and_try(self, key: ObjectId) -> None:
        self._store_old(key)
        self._send(key)
        self._store.remove(self._new[key])

    def _send(self, key: ObjectId) -> None:
        if key in self._results:
            return
        rewrites = self._rewrites[key]
        result = rewrites.restore(send(self._store.client, rewrites.request))
        if isinstance(result, DryRun):
            result = inconclusive_in_sandbox(result, self._new) or result
        if isinstance(result, DryRun) and result.stored is None and key in self._old:
            action = Action.INVALID if result.create_refusal else Action.UPDATE
            result = result._replace(action=action, update_refusal=result.create_refusal)
        self._results[key] = result


def _by_kind(objects: Iterable[JsonObject]) -> dict[GroupKind, JsonObject]:
    return {kind_defined_by(obj): obj for obj in objects if group_kind_of(obj) == CRD}
