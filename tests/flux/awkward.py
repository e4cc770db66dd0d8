"""Generates changes with several faults at once, where the order of the server's checks decides the answer."""

import random
from typing import NamedTuple

from fieldlock.model.paths import parse_path
from fieldlock.model.values import ABSENT, with_value
from tests.flux import vaults
from tests.plan.samples import claim, config_map, deployment, job, marked, role_binding, thing
from tests.webhook.reviews import policy

_TEAM = 'metadata.labels["team"]'
_WAIVE = 'metadata.annotations["fieldlock.dev/waive"]'
_PROTECT = 'metadata.labels["fieldlock.dev/protect"]'

_VAULT_EDITS = {
    "lock": {"spec.engine": "b"},
    "lock unset": {"spec.engine": ABSENT},
    "required lock unset": {"spec.owner": ABSENT},
    "replacing lock": {"spec.region": "b"},
    "replacing lock unset": {"spec.region": ABSENT},
    "replacing lock misspelt": {"spec.shape": "lrage"},
    "conditional lock": {"spec.cipher": "b"},
    "conditional lock that the CRD has too": {"spec.disk": "b"},
    "check of a list": {"spec.users": ["root"]},
    "check of a list that the CRD refuses too": {"spec.users": ["root", "b", "c", "d"]},
    "check on create": {"spec.bucket": "taken"},
    "CRD's lock": {"spec.zone": "b"},
    "CRD's enum": {"spec.tier": "piad"},
    "unknown field": {"spec.nots": "x"},
    "mistyped field": {"spec.size": "two"},
    "harmless": {"spec.notes": "x"},
}
_ROLE = thing(
    "rbac.authorization.k8s.io/v1", "Role", rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
)
_BUILT_IN = [
    (
        claim(),
        {
            "class": {"spec.storageClassName": "slow"},
            "misspelt class": {"spec.storageClassName": ABSENT, "spec.storageClass": "fast"},
            "unknown field": {"spec.volumeMod": "Block"},
            "mistyped field": {"spec.accessModes": "ReadWriteOnce"},
            "no size": {"spec.resources": ABSENT},
        },
    ),
    (
        deployment(),
        {
            "selector": {'spec.selector.matchLabels["app"]': "b", 'spec.template.metadata.labels["app"]': "b"},
            "image": {"spec.template.spec.containers[0].image": "app:2"},
            "negative replicas": {"spec.replicas": -1},
            "unknown field": {"spec.replica": 2},
            "mistyped field": {"spec.replicas": "two"},
            "strategy": {"spec.strategy.type": "Recreate"},
        },
    ),
    (config_map(immutable=True, a="1"), {"data": {"data.a": "2"}, "mistyped field": {"data.b": 2}}),
    (job(), {"image": {"spec.template.spec.containers[0].image": "app:2"}, "unknown field": {"spec.retries": 2}}),
    (role_binding("reader"), {"role": {"roleRef.name": "writer"}, "unknown field": {"subject": []}}),
    (_ROLE, {"unknown field": {"rules[0].verb": ["list"]}, "no verbs": {"rules[0].verbs": []}}),
]
_ANY_KIND = {
    "stale resourceVersion": {"metadata.resourceVersion": "1"},
    "another uid": {"metadata.uid": "11111111-1111-1111-1111-111111111111"},
    "creationTimestamp": {"metadata.creationTimestamp": "2020-01-01T00:00:00Z", "metadata.generation": 7},
    "deletionTimestamp": {"metadata.deletionTimestamp": "2020-01-01T00:00:00Z"},
    "deletionGracePeriodSeconds": {"metadata.deletionGracePeriodSeconds": 0},
    "managedFields": {"metadata.managedFields": [{"manager": "kubectl", "operation": "Update", "apiVersion": "v1"}]},
    "dry-run annotation": {'metadata.annotations["topology.cluster.x-k8s.io/dry-run"]': ""},
    "waiver": {_WAIVE: f"spec, {_TEAM}: planned"},
    "waiver of one lock": {_WAIVE: "spec.engine: planned"},
    "malformed label": {'metadata.labels["tier"]': "a b"},
    "unknown field of metadata": {"metadata.lables": {"a": "b"}},
    "protected": {},
}

POLICIES = [
    *vaults.POLICIES,
    *(policy(obj["kind"], obj["apiVersion"].rpartition("/")[0], fields=[{"path": _TEAM}]) for obj, _ in _BUILT_IN),
]
_SUBJECTS = [
    *((vaults.vault(kind), _VAULT_EDITS) for kind in vaults.KINDS),
    *((marked(obj, labels={"team": "a"}), edits | {"lock": {_TEAM: "b"}}) for obj, edits in _BUILT_IN),
]


class Change(NamedTuple):
    applier: str
    edits: tuple[str, ...]
    old: dict
    new: dict

    def __str__(self):
        return f"{self.applier}, {self.old['kind']}: {' + '.join(self.edits)}"


def change(applier, kind, *names):
    old, edits = next(subject for subject in _SUBJECTS if subject[0]["kind"] == kind)
    new = old = _edited(old, {_PROTECT: "true"}) if "protected" in names else old
    for name in names:
        new = _edited(new, (edits | _ANY_KIND)[name])
    return Change(applier, names, old, new)


def generated(seed, count):
    """No two are alike."""
    draw, changes = random.Random(seed), {}
    while len(changes) < count:
        old, edits = draw.choice(_SUBJECTS)
        names = draw.sample(list(edits), draw.choice((1, 2))) + draw.sample(list(_ANY_KIND), draw.choice((0, 1, 1, 2)))
        if "lock" not in names and draw.random() < 0.2:
            names.append("lock")
        made = change(draw.choice(("flux", "kubectl")), old["kind"], *sorted(names))
        changes[str(made)] = made
    return list(changes.values())


def _edited(obj, values):
    for path, value in values.items():
        obj = with_value(obj, parse_path(path), value)
    return obj
