"""Puts edits of one CRD's objects to both the server and the planner."""

import itertools
import re
import time
from typing import NamedTuple

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.dry_run import is_verdict
from fieldlock.cluster.errors import ApiError
from fieldlock.engine.judge import judge_manifests
from fieldlock.model.findings import Action
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import name_of
from fieldlock.model.rules import Context
from fieldlock.model.values import with_value
from fieldlock.policy.policy_set import PolicySet
from oracle.custom.edits import Edits
from oracle.custom.values import Values
from oracle.planner import Planner

_EDITS_PER_OBJECT = 10
_ATTEMPTS_PER_OBJECT = 12
_SECONDS_TO_TAKE_EFFECT = 120


class Trial(NamedTuple):
    old_crd: dict
    crd: dict
    old: dict | None
    new: dict
    server: str
    server_says: str
    offline: str
    findings: tuple

    @property
    def agrees(self):
        return self.server == self.offline


def plan(old_crd, crd, old, new, kubernetes_version):
    """The offline verdict, by the CRD alone."""
    planner = Planner(PolicySet(), crds=[crd], kubernetes_version=kubernetes_version)
    if old_crd is crd:
        return planner.plan_pair(old, new)
    context = Context(related=ObjectSet([crd]), related_before=ObjectSet([old_crd]))
    return judge_manifests(old, new, planner.rulebook().rules_of(new), context)


def server_verdict(client, new):
    """The action for an object whose old form is stored, and the server's message.

    Creation is tried by apply too, under another name: a plain create would drop the nulls that apply keeps.
    """
    if (refusal := _refusal(client, new, dry_run=True)) is None:
        return Action.UPDATE, ""
    if _refusal(client, with_value(new, ("metadata", "name"), f"{name_of(new)}x"), dry_run=True):
        return Action.INVALID, refusal.message
    return Action.REPLACE if refusal.code == 422 else Action.REJECT, refusal.message


def _refusal(client, obj, dry_run):
    try:
        client.apply(obj, force=True, dry_run=dry_run)
    except ApiError as refusal:
        # Apply answers 500 when an object does not fit the structure of one of its versions.
        if not is_verdict(refusal) and not re.search("failed to convert|not declared in schema", refusal.message):
            raise
        return refusal
    return None


class Trials:
    def __init__(self, client, namespace, random):
        self._client = client
        self._namespace = namespace
        self._version = client.server_version()
        self._random = random
        self._values = Values(random)
        self._edits = Edits(random)
        self._names = (f"w{number}" for number in itertools.count())

    def of(self, crd, objects, old_crd=None):
        """Up to `objects` are stored under `old_crd`, which is installed, and then edited under `crd`.

        An object that the server will not store is a trial too, with no `old`.
        """
        old_crd = old_crd or crd
        stored = []
        for _ in range(objects):
            for attempt in range(_ATTEMPTS_PER_OBJECT):
                obj = self._new_object(old_crd, 0.9 * 0.8**attempt)
                if (refusal := _refusal(self._client, obj, dry_run=False)) is None:
                    stored.append(obj)
                    break
                if attempt == 0:
                    yield self._trial(old_crd, old_crd, None, obj, Action.INVALID, refusal.message)
        if old_crd is not crd:
            self._upgrade(crd)
        for old in stored:
            for _ in range(_EDITS_PER_OBJECT):
                version = old["apiVersion"].rpartition("/")[2]
                if self._random.random() < 0.4:
                    version = self._random.choice(list(_served(crd)))
                new = self._edits.edited(old, _served(crd)[version])
                new = {**new, "apiVersion": f"{crd['spec']['group']}/{version}"}
                given = (
                    self._as_stored(old)
                    if self._random.random() < 0.15 and old["apiVersion"] == new["apiVersion"]
                    else old
                )
                yield self._trial(old_crd, crd, given, new, *server_verdict(self._client, new))

    def _as_stored(self, obj):
        """What a user has who plans against the output of `kubectl get`."""
        return self._client.get(obj["apiVersion"], obj["kind"], name_of(obj), self._namespace)

    def _trial(self, old_crd, crd, old, new, action, message):
        verdict = plan(old_crd, crd, old, new, self._version)
        offline = Action.UPDATE if verdict.action is Action.UNCHANGED else verdict.action
        return Trial(old_crd, crd, old, new, str(action), message, str(offline), verdict.findings)

    def _new_object(self, crd, fullness):
        spec = crd["spec"]
        version, schema = self._random.choice(list(_served(crd).items()))
        body = self._values.good({**schema, "required": ["spec"]}, fullness)
        metadata = {"name": next(self._names)} | ({"namespace": self._namespace} if spec["scope"] != "Cluster" else {})
        identity = {"apiVersion": f"{spec['group']}/{version}", "kind": spec["names"]["kind"], "metadata": metadata}
        return {key: value for key, value in body.items() if key != "status"} | identity

    def _upgrade(self, crd):
        """A new printer column shows when the server has taken the new schemas into use."""
        column = {"name": "Upgraded", "type": "string", "jsonPath": ".kind"}
        versions = [{**version, "additionalPrinterColumns": [column]} for version in crd["spec"]["versions"]]
        install_crd(self._client, with_value(crd, ("spec", "versions"), versions))
        path = f"/apis/{crd['spec']['group']}/{next(iter(_served(crd)))}/{crd['spec']['names']['plural']}"
        deadline = time.monotonic() + _SECONDS_TO_TAKE_EFFECT
        accept = "application/json;as=Table;v=v1;g=meta.k8s.io"
        while "Upgraded" not in str(self._client.request("GET", path, query={"limit": "1"}, accept=accept)):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{name_of(crd)} did not take effect")
            time.sleep(0.02)


def _served(crd):
    versions = crd["spec"]["versions"]
    return {version["name"]: version["schema"]["openAPIV3Schema"] for version in versions if version["served"]}
