"""Fields that are derived only at creation."""

import pytest

import fieldlock
from fieldlock.model.errors import InputError
from tests.embedded.test_cel_mutator import SIZED, config, derived, deriving
from tests.policy.support import policies, widget

ONCE = "path: data.size, expression: object.spec.size, createOnly: true"
STORAGE = "spec.volumeClaimTemplates[metadata.name=data].spec.resources.requests.storage"


def existing(resource):
    return resource | {"metadata": resource["metadata"] | {"namespace": "fleet"}}


@pytest.mark.parametrize(
    ("written", "live", "applied"),
    [
        ({}, None, {"size": "new"}),
        ({}, {"size": "old"}, {"size": "old"}),
        ({}, {}, {}),
        ({"size": "mine"}, {"size": "old"}, {"size": "mine"}),
    ],
)
def test_an_existing_object_keeps_its_value(written, live, applied):
    objects = [] if live is None else [existing(config(**live))]
    assert derived(deriving(ONCE), widget(size="new", resources=[config(**written)]), *objects).resources == [
        config(**applied)
    ]


def test_at_creation_a_written_value_conflicts():
    assert derived(deriving(ONCE), widget(size="new", resources=[config(size="mine")])).conflicts


@pytest.mark.parametrize(
    "body",
    [
        deriving("path: data.size, expression: related.size.spec.count, createOnly: true", SIZED),
        deriving(f"{ONCE}, when: object.spec.size == 'old'"),
        deriving(f"path: data.size, value: usual, rule: default}}, {{target: {{kind: ConfigMap}}, {ONCE}"),
    ],
)
def test_what_the_value_came_from_no_longer_matters(body):
    result = derived(body, widget(size="gone", resources=[config()]), existing(config(size="old")))
    assert result.resources == [config(size="old")]


def test_items_are_paired_by_name_and_a_new_one_is_derived():
    body = deriving("path: 'disks[*].size', expression: object.spec.size, createOnly: true, when: item.name != 'tmp'")
    live = existing(config()) | {"disks": [{"name": "data", "size": 1}, {"name": "tmp", "size": 1}]}
    resource = config() | {"disks": [{"name": "logs"}, {"name": "data"}, {"name": "tmp"}]}
    (applied,) = derived(body, widget(size=2, resources=[resource]), live).resources
    assert [disk.get("size") for disk in applied["disks"]] == [2, 1, None]


def test_the_name_must_be_known_first():
    (fault, *_) = derived(deriving(ONCE), widget(size="new", resources=[config("")])).faults
    assert "name must come first" in fault.message
    with pytest.raises(InputError, match="always derived"):
        policies(deriving("path: metadata.name, value: one, createOnly: true"))


@pytest.mark.parametrize("field", ["annotations", "labels", "ownerReferences"])
def test_what_the_controller_writes_to_cannot_be_kept_whole(field):
    with pytest.raises(InputError, match="only a single label or annotation"):
        policies(deriving(f"path: metadata.{field}, value: {{}}, createOnly: true"))
    (error,) = fieldlock.mutate([config()], [lambda it: it.resources[0].keep(f"metadata.{field}")]).errors
    assert "only a single label or annotation" in error


def store(storage, written=None):
    requests = {"requests": {"storage": written}} if written else {}
    claim = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": requests}}
    labels = {"app": "db"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "db", "image": "db:1"}]}}
    spec = {"selector": {"matchLabels": labels}, "template": template, "volumeClaimTemplates": [claim]}
    resource = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": spec}
    return widget(storage=storage, resources=[resource])


@pytest.mark.parametrize(
    ("create_only", "old", "new", "action"),
    [
        (False, store("1Gi"), store("2Gi"), "reject"),
        (True, store("1Gi"), store("2Gi"), "update"),
        (True, store("2Gi", "1Gi"), store("2Gi", "1Gi"), "unchanged"),
        (True, store("1Gi", "1Gi"), store("2Gi"), "update"),
        (True, store("1Gi"), store("2Gi", "1Gi"), "update"),
        (True, store("1Gi"), store("2Gi", "2Gi"), "reject"),
        (True, None, store("2Gi", "1Gi"), "reject"),
    ],
)
def test_a_plan_lets_storage_grow_past_a_claim_template(create_only, old, new, action):
    target = {"group": "apps", "kind": "StatefulSet"}
    entry = {"target": target, "path": STORAGE, "expression": "object.spec.storage", "createOnly": create_only}
    policy = fieldlock.build_policy("store", {"match": {"group": "example.com", "kind": "Widget"}, "derive": [entry]})
    assert fieldlock.judge(old, new, policy).action == action


def test_a_mutator_in_python_asks_first():
    def mutator(mutation):
        if not (resource := mutation.resources[0]).keep("data.size"):
            resource.require("data.size", "new", source="the test")

    policy = fieldlock.build_policy("once", {"match": {"group": "example.com", "kind": "Widget"}}, mutators=[mutator])
    owner = widget(resources=[config()])
    assert fieldlock.derive(owner, policy).resources == [config(size="new")]
    assert fieldlock.derive(owner, policy, related=[existing(config(size="old"))]).resources == [config(size="old")]
