"""Starts the throwaway API server, and hands it from one target to the next."""

import json
from contextlib import AbstractContextManager

from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.inputs.options import Progress, no_progress
from fieldlock.model.targets import Gap, Target
from fieldlock.plan.dry_run.confirm import requests_for, with_results
from fieldlock.plan.dry_run.sandbox.rewrites import SERVICE_RANGE
from fieldlock.plan.dry_run.sandbox.run import SandboxRun
from fieldlock.plan.dry_run.sandbox.store import SandboxStore, fill
from fieldlock.plan.judging import JudgedPair, TargetJudge


class Sandbox(AbstractContextManager["Sandbox"]):
    """Serves any number of targets, one after the other. A server is started only once there is something to ask."""

    def __init__(self, progress: Progress = no_progress) -> None:
        self.gaps: list[Gap] = []
        self._progress = progress
        self._plane: ControlPlane | None = None
        self._store: SandboxStore | None = None

    def __exit__(self, *_: object) -> None:
        self._stop()

    def load(self, target: Target) -> Target:
        return target

    def confirm(self, judge: TargetJudge, judged: list[JudgedPair]) -> list[JudgedPair]:
        if not (requests := requests_for(judged)):
            return with_results(judged, {})
        store = self._empty_store(judge.target.kubernetes_version or judge.options.kubernetes_version)
        crds = [*judge.options.crds, *judge.target.crds]
        results = SandboxRun(store, judge.pairs, crds, self._progress).run(requests)
        # A server that died on the way must not pass for one that merely had no answers.
        store.client.request("GET", "/livez/ping")
        return with_results(judged, results)

    def _empty_store(self, version: str) -> SandboxStore:
        if self._plane and self._store and self._plane.kubernetes_version == version and self._store.clear():
            return self._store
        self._stop()
        self._progress(f"Starting Kubernetes {version}", 0, None)
        files = {"egress.json": json.dumps(fill("egress"))}
        self._plane = ControlPlane(version, flags=fill("flags"), files=files, service_range=SERVICE_RANGE)
        self._plane.start()
        self._store = SandboxStore(self._plane.client)
        return self._store

    def _stop(self) -> None:
        if self._plane is not None:
            self._plane.stop()
        self._plane = self._store = None
