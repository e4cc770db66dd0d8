"""A derived path that chooses a list item by its key."""

import pytest

import fieldlock
from fieldlock.model.errors import InputError
from fieldlock.model.paths import format_path, parse_derived_path
from tests.embedded.test_cel_mutator import derived, deriving
from tests.policy.support import policies, widget

ITEMS = [
    {"name": "sidecar", "port": 80, "protocol": "UDP"},
    {"name": "app", "port": 80, "protocol": "TCP", "metadata": {"name": "a.b/c]"}, "env": [{"name": "A"}]},
]
RESOURCE = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "one"}, "items": ITEMS}


def result_of(path, how="value: x"):
    quoted = path.replace("'", "''")
    return derived(deriving(f"path: '{quoted}', {how}"), widget(resources=[RESOURCE]))


@pytest.mark.parametrize(
    "item",
    [
        "[name=app]",
        '[name="app"]',
        "[name='app']",
        ".[name=app]",
        "[port=80, protocol=TCP]",
        '[metadata.name="a.b/c]"]',
    ],
)
def test_each_spelling_chooses_the_item(item):
    result = result_of(f"items{item}.image", "expression: item.name")
    assert [(field.path, field.value) for field in result.derived] == [(("items", 1, "image"), "app")]
    pattern = parse_derived_path(f"items{item}.image")
    assert parse_derived_path(format_path(pattern)) == pattern


@pytest.mark.parametrize("path", ["items[name=app].env[name=A].value", "items[name=app].env[*].value"])
def test_items_inside_items(path):
    assert [field.path for field in result_of(path).derived] == [("items", 1, "env", 0, "value")]


@pytest.mark.parametrize(
    ("path", "place", "message"),
    [
        ("items[name=web].image", "items", "has no item [name=web]"),
        ("others[name=web].image", "others", "has no item [name=web]"),
        ("items[name=web].env[*].value", "items", "has no item [name=web]"),
        ("items[*].env[name=A].value", "items[0].env", "has no item [name=A]"),
        ("items[port=80].image", "items", "has more than one item [port=80]"),
        ("items[1].metadata[name=one].image", "items[1].metadata", "must be a list"),
    ],
)
def test_there_must_be_exactly_one(path, place, message):
    (fault,) = result_of(path).faults
    assert (format_path(fault.path), fault.message[: len(message)]) == (place, message)


@pytest.mark.parametrize("how", ["expression: object.spec.none", "value: x, when: 'false'"])
def test_a_missing_item_does_not_matter_if_nothing_is_derived(how):
    assert result_of("items[name=web].image", how).resources == [RESOURCE]


def test_a_lock_cannot_choose_an_item():
    with pytest.raises(InputError, match=r"policy.yaml:6: .*only a derived path can choose"):
        policies("fields: [{path: 'spec.users[name=admin].role'}]")


def test_a_mutator_in_python_chooses_alike():
    def mutator(mutation):
        resource = mutation.resources[0]
        assert resource.get("items[name=web].port") is None
        resource.require("items[name=app].protocol", resource.get("items[name=sidecar].protocol"), source="the sidecar")

    (conflict,) = fieldlock.mutate([RESOURCE], [mutator]).conflicts
    assert (conflict.path, conflict.written, conflict.required) == ("items[1].protocol", "TCP", "UDP")
