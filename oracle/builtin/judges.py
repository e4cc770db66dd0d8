"""Asks the planner and a real API server about the same change."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fieldlock.cluster.dry_run import dry_run
from fieldlock.cluster.errors import ApiError, KindNotServed, Unreachable
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.kube.releases import NEWEST_SERVER_MINOR, minor_of
from fieldlock.model.findings import Action
from fieldlock.model.objects import name_of, namespace_of
from fieldlock.model.paths import format_path
from fieldlock.model.values import JsonObject, value_at
from oracle.builtin import stand_in
from oracle.planner import Planner

# Stored webhooks, policies and quotas must neither call out nor judge the objects that come after them.
_FLAGS = (
    "--disable-admission-plugins="
    "MutatingAdmissionWebhook,ValidatingAdmissionWebhook,MutatingAdmissionPolicy,ValidatingAdmissionPolicy,"
    "ResourceQuota,LimitRanger",
)
_DEADLINE_SECONDS = 120


class Outcome(NamedTuple):
    """The two verdicts on one change. `update` stands for `unchanged` too."""

    kind: str
    edit: str
    server: str
    offline: str
    server_said: str
    offline_said: str
    old: JsonObject
    new: JsonObject

    @property
    def agrees(self) -> bool:
        return self.server == self.offline

    @property
    def is_false_alarm(self) -> bool:
        return self.server == Action.UPDATE and not self.agrees

    @property
    def is_unsafe(self) -> bool:
        """A `replace` that would delete the object and fail to bring it back."""
        return self.offline == Action.REPLACE and self.server in (Action.INVALID, Action.REJECT)

    def __str__(self) -> str:
        return (
            f"{self.kind}: {self.edit}\n"
            f"  server:  {self.server} {self.server_said[:300]!r}\n"
            f"  offline: {self.offline} {self.offline_said[:300]!r}"
        )


def oracle_plane(kubernetes_version: str) -> ControlPlane:
    """A server of that release, or the newest one with the feature gates that the release turns on."""
    minor = minor_of(kubernetes_version)
    version = kubernetes_version if minor <= NEWEST_SERVER_MINOR else f"1.{NEWEST_SERVER_MINOR}"
    return ControlPlane(version, flags=[*_FLAGS, *stand_in.flags_for(minor)])


class Judges:
    def __init__(self, plane: ControlPlane, kubernetes_version: str) -> None:
        self.client = plane.client
        self.minor = minor_of(kubernetes_version)
        self._planner = Planner(kubernetes_version=kubernetes_version)

    def accepts(self, manifest: JsonObject) -> bool:
        """Whether the server would apply the manifest."""
        try:
            self.client.apply(stand_in.as_served(manifest, self.minor), dry_run=True)
        except (ApiError, KindNotServed, Unreachable):
            return False
        return True

    @contextlib.contextmanager
    def running(self, manifest: JsonObject, status: JsonObject | None = None) -> Iterator[JsonObject]:
        """The stored object, for as long as it is in the cluster with that status."""
        served = stand_in.as_served(manifest, self.minor)
        identity = (served["apiVersion"], served["kind"], name_of(served), namespace_of(served))
        self.client.apply(served)
        try:
            if status:
                self.client.patch(*identity, {"status": status}, subresource="status", manager="controller")
            yield {**self._settled(identity), "apiVersion": manifest["apiVersion"]}
        finally:
            self.client.delete(*identity, grace_seconds=0, propagation="Background", missing_ok=True)
            with contextlib.suppress(ApiError):
                self.client.patch(*identity, {"metadata": {"finalizers": None}})

    def _settled(self, identity: tuple[str, str, str, str]) -> JsonObject:
        deadline = time.monotonic() + _DEADLINE_SECONDS
        while True:
            stored = self.client.get(*identity)
            conditions = [(it["type"], it["status"]) for it in value_at(stored, ("status", "conditions"), ())]
            if stored["kind"] != "CustomResourceDefinition" or ("Established", "True") in conditions:
                return stored
            if time.monotonic() > deadline:
                raise TimeoutError(f"{identity[2]} was not established")
            time.sleep(0.02)

    def await_default_class(self, name: str | None, namespace: str) -> None:
        """Admission reads storage classes from a cache. A claim that names none shows when that has caught up."""
        claim = {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": "probe", "namespace": namespace},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}}},
        }
        deadline = time.monotonic() + _DEADLINE_SECONDS
        while self.client.create(claim, dry_run=True)["spec"].get("storageClassName") != name:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the default storage class did not become {name}")
            time.sleep(0.02)

    def compare(
        self, edit: str, old: JsonObject, new: JsonObject, stored: JsonObject, context: Sequence[JsonObject]
    ) -> Outcome:
        server, server_said = self._server_verdict(*(stand_in.as_served(it, self.minor) for it in (new, stored)))
        verdict = self._planner.plan_pair(old, new, context)
        offline_said = "; ".join(f"{format_path(finding.path)}: {finding.message}" for finding in verdict.findings)
        server, offline = (Action.UPDATE if it is Action.UNCHANGED else it for it in (server, verdict.action))
        return Outcome(old["kind"], edit, server, offline, server_said, offline_said, old, new)

    def _server_verdict(self, new: JsonObject, stored: JsonObject) -> tuple[Action, str]:
        try:
            answer = dry_run(self.client, new, stored=stored)
        except ApiError as error:
            # The server fails in ways of its own on a few malformed objects.
            return Action.INVALID, error.message
        except Unreachable:
            self.client.request("GET", "/livez/ping")
            return Action.INVALID, "the server's handler crashed"
        refusals = [refusal for refusal in (answer.update_refusal, answer.create_refusal) if refusal]
        # An object that apply cannot read could not be created by apply either, though a plain create might take it.
        unreadable = any(refusal.code in (400, 500) for refusal in refusals)
        return Action.INVALID if unreadable else answer.action, " / ".join(refusal.message for refusal in refusals)
