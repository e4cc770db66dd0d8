"""Asks the real API server, under the export, and the webhook about the same change."""

import re
import secrets
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.waiting import wait_for
from fieldlock.engine.rulebook import Rulebook
from fieldlock.export.vap import export_vap
from fieldlock.model.errors import Location
from fieldlock.model.lookup import NoLookup
from fieldlock.model.objects import FixedOrigin, name_of, namespace_of
from fieldlock.model.values import with_value
from fieldlock.policy.load import load_policy
from fieldlock.policy.policy_set import PolicySet
from fieldlock.webhook.admit import admit
from fieldlock.webhook.review import Request

GROUP = "export.example.com"
ALLOWED, REJECT, REPLACE = 200, 403, 422
FLUX_DELETES = re.compile(r"is\simmutable|immutable\sfield")
# A write by this field manager is not shown to the export, so that any object can be stored.
SEEDED = "export.example.com/seeded"
_CANARY = "export.example.com/canary"


class Answer(NamedTuple):
    code: int
    message: str = ""
    warnings: tuple[str, ...] = ()


def policy(name="demo", match=None, **spec):
    match = {"group": GROUP, "kind": "Thing", **(match or {})}
    value = {"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": {"name": name}}
    return load_policy({**value, "spec": {"match": match, **spec}}, FixedOrigin(Location("policy.yaml")))


def thing(spec=None, kind="Thing", version="v1", **metadata):
    obj = {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": {"namespace": "default", **metadata}}
    return obj if spec is None else {**obj, "spec": spec}


@contextmanager
def installed(plane, policies, crds=(), *, as_shipped=False):
    """Unless `as_shipped`, an expression that fails is made to show itself as a 422."""
    policies = policies if isinstance(policies, PolicySet) else PolicySet(policies)
    export = export_vap(policies, crds)
    objects = export.objects if as_shipped else [_for_testing(obj) for obj in export.objects]
    created = []
    try:
        for obj in objects:
            created.append(plane.client.create(obj))
        _wait_until_in_force(plane.client)
        yield Judges(plane, policies, export)
    finally:
        for obj in created:
            plane.client.delete(obj["apiVersion"], obj["kind"], name_of(obj))


def _for_testing(obj):
    if obj["kind"] != "ValidatingAdmissionPolicy":
        return obj
    unseeded = {"name": "unseeded", "expression": f"request.?options.?fieldManager.orValue('') != '{SEEDED}'"}
    conditions = [*obj["spec"].get("matchConditions", ()), unseeded]
    return {**obj, "spec": {**obj["spec"], "failurePolicy": "Fail", "matchConditions": conditions}}


def _wait_until_in_force(client):
    """The server learns of policies in order, so once a last one is in force, so are the rest."""
    name, api_version = f"canary-{secrets.token_hex(4)}", "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}
    match = {"resourceRules": [rule], "objectSelector": {"matchLabels": {_CANARY: name}}}
    specs = {
        "ValidatingAdmissionPolicy": {"matchConstraints": match, "validations": [{"expression": "false"}]},
        "ValidatingAdmissionPolicyBinding": {"policyName": name, "validationActions": ["Deny"]},
    }
    for kind, spec in specs.items():
        client.create({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    canary = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {_CANARY: name}}}
    wait_for(lambda: answer_to(client.create, canary, dry_run=True).code == REPLACE, "the export to be in force")
    for kind in specs:
        client.delete(api_version, kind, name)


def answer_to(write, *arguments, **options):
    warnings = []
    if write.__name__ != "delete":
        options["warnings"] = warnings
    try:
        write(*arguments, **options)
    except ApiError as error:
        return Answer(error.code, error.message, tuple(warnings))
    return Answer(ALLOWED, "", tuple(warnings))


class Judges:
    def __init__(self, plane, policies, export):
        self.plane, self.client, self.export = plane, plane.client, export
        self._rulebook = Rulebook(policies)

    def store(self, obj):
        """Stores the object whatever the policies say, under a new name if it has none."""
        named = obj if name_of(obj) else with_value(obj, ("metadata", "name"), f"thing-{secrets.token_hex(5)}")
        return self.client.create(named, manager=SEEDED)

    def create(self, new):
        """The answers of the export and of the webhook, as for the rest."""
        new = with_value(new, ("metadata", "name"), name_of(new) or "new")
        return self._compared(answer_to(self.client.create, new, dry_run=True), "CREATE", None, new)

    def update(self, stored, new, client=None, user=None):
        sent = {**new, "metadata": {**stored["metadata"], "annotations": {}, "labels": {}, **new["metadata"]}}
        exported = answer_to((client or self.client).update, sent, dry_run=True)
        updated = self.client.update(sent, dry_run=True, manager=SEEDED)
        return self._compared(exported, "UPDATE", stored, updated, user)

    def change(self, old, new):
        return self.update(self.store(old), new)

    def delete(self, stored):
        where = (stored["apiVersion"], stored["kind"], name_of(stored), namespace_of(stored))
        return self._compared(answer_to(self.client.delete, *where, dry_run=True), "DELETE", stored, None)

    def _compared(self, exported, operation, old, new, user=None):
        assert_safe_to_force(exported)
        user = user or {"username": "admin", "groups": ["system:masters", "system:authenticated"]}
        request = {"uid": "1", "operation": operation, "oldObject": old, "object": new, "userInfo": user}
        answer = admit(msgspec.convert({**request, "dryRun": True}, Request), "validate", self._rulebook, NoLookup())
        code, message = (answer.refusal.code, answer.refusal.message) if answer.refusal else (ALLOWED, "")
        return exported, Answer(code, message, answer.warnings)


def assert_safe_to_force(answer):
    if answer.code == REPLACE:
        assert "cannot update an immutable field; delete and re-create" in answer.message, answer.message[-600:]
        assert "field is immutable" in answer.message
    else:
        assert answer.code in (ALLOWED, REJECT), answer.message
        assert not FLUX_DELETES.search(answer.message), answer.message
    assert not any("resulted in error" in warning for warning in answer.warnings), answer.warnings[0][-600:]
    # The plain message means that the expression for the full one failed.
    assert not answer.message.endswith(": field is immutable")


def agreed(answers):
    """The status that both give."""
    exported, webhook = answers
    assert exported.code == webhook.code, answers
    return exported.code
