"""The same mutators, on raw JSON and on dataclasses."""

import enum
from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldlock.embedded.adapters import DataclassAdapter
from fieldlock.embedded.mutation import mutate
from fieldlock.model.paths import format_path
from tests.objects import make


def part(version="v1", **spec):
    return {"apiVersion": f"example.com/{version}", "kind": "Part", "metadata": {"name": "one"}, "spec": spec}


def doing(verb, path, value, source="the source"):
    return lambda mutation: getattr(mutation.first("example.com", "Part"), verb)(path, value, source=source)


def test_a_required_field_is_set_on_a_copy_with_its_reason():
    resources = [{"apiVersion": "v1", "kind": "Other"}, part("v7beta3")]
    before = deepcopy(resources)
    result = mutate(resources, [doing("require", "spec.net.cidr", "10.0.0.0/8")])
    assert result.resources == [resources[0], part("v7beta3", net={"cidr": "10.0.0.0/8"})]
    assert [(f.index, f.path, f.source) for f in result.derived] == [(1, ("spec", "net", "cidr"), "the source")]
    assert resources == before


@pytest.mark.parametrize(("written", "required"), [(0, 2), ("", "a"), ("v1.33.2", "1.33.2"), ([], [1]), (False, True)])
def test_a_written_value_that_differs_is_a_conflict(written, required):
    result = mutate([part(x=written)], [doing("require", "spec.x", required)])
    (conflict,) = result.conflicts
    assert (conflict.path, conflict.written, conflict.required) == (("spec", "x"), written, required)
    assert "the source requires" in conflict.message
    assert conflict.message.endswith("remove the field or make it match")
    assert result.resources == []


@pytest.mark.parametrize(("verb", "value"), [("require", 2), ("require", 2.0), ("require", None), ("default", 9)])
def test_the_user_keeps_a_value_that_matches_has_no_source_or_is_only_a_default(verb, value):
    result = mutate([part(x=2)], [doing(verb, "spec.x", value)])
    assert (result.resources, result.derived) == ([part(x=2)], ())


@pytest.mark.parametrize(
    ("spec", "place", "cause"),
    [
        ({"net": {"size": None}}, "spec.net.size", "must be a whole number, but is null"),
        ({"net": {"size": True}}, "spec.net.size", "must be a whole number, but is true or false"),
        ({"net": None}, "spec.net", "must be a map, but is null"),
        ({"net": [1]}, "spec.net", "must be a map, but is a list"),
    ],
)
def test_a_wrong_type_is_an_error_and_no_conflict(spec, place, cause):
    result = mutate([part(**spec)], [doing("require", "spec.net.size", 1)])
    assert [(format_path(fault.path), fault.message) for fault in result.faults] == [(place, cause)]
    assert (result.conflicts, result.resources) == ((), [])


def test_every_problem_is_reported_together():
    def broken(mutation):
        raise KeyError("hunter2")

    def lonely(mutation):
        mutation.find("example.com", "Size", "small")

    mutators = [doing("require", "spec.a", 1), broken, lonely, lonely, doing("require", "spec.b", 1)]
    result = mutate([part(a=2, b=2)], mutators)
    assert [conflict.path[1] for conflict in result.conflicts] == ["a", "b"]
    messages = [fault.message for fault in result.faults]
    assert messages == ["the mutator broken raised KeyError", "Size small is not in the input"]


def test_a_requirement_beats_an_earlier_default_and_two_requirements_must_agree():
    default, first = doing("default", "spec.x", 1), doing("require", "spec.x", 2, "A")
    result = mutate([part()], [default, first, default])
    assert (result.resources, [f.source for f in result.derived]) == ([part(x=2)], ["A"])
    (conflict,) = mutate([part()], [first, doing("require", "spec.x", 3, "B")]).conflicts
    assert conflict.message == "A requires 2, but B requires 3; make the two sources agree"


def test_a_list_item_is_never_made_up():
    (fault,) = mutate([part(ports=[])], [doing("require", "spec.ports[0].name", "web")]).faults
    assert fault.path == ("spec", "ports", 0)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


@given(_JSON, _JSON, st.lists(st.sampled_from(["a", "b", 0]), max_size=3), st.sampled_from(["require", "default"]))
def test_any_input_is_left_alone_and_a_second_run_changes_nothing(spec, value, steps, verb):
    resources, mutators = [{**part(), "spec": spec}], [doing(verb, ("spec", *steps), value)]
    before = deepcopy(resources)
    result = mutate(resources, mutators)
    assert resources == before
    assert not any("raised" in fault.message for fault in result.faults)
    if result.ok:
        again = mutate(result.resources, mutators)
        assert (again.resources, again.derived) == (result.resources, ())


class Tier(enum.Enum):
    FREE = "Free"


@dataclass(frozen=True)
class Port:
    number: int
    name: str | None = None


@dataclass(frozen=True)
class Network:
    service_cidr: str | None = None
    ports: tuple[Port, ...] | None = None


@dataclass(frozen=True)
class PartSpec:
    count: int | None = None
    network: Network | None = None
    tags: dict[str, str] | None = None
    tier: Tier | None = None
    rbac: bool | None = field(default=None, metadata={"json": "enableRBAC"})


@dataclass(frozen=True)
class Part:
    spec: PartSpec
    metadata: dict = field(default_factory=lambda: {"name": "one"})
    api_version: str = "example.com/v1"
    kind: str = "Part"


def scale(mutation):
    size, target = mutation.find("example.com", "Size", "small"), mutation.first("example.com", "Part")
    target.require("spec.count", size["spec"]["count"], source="Size/small spec.count")
    target.default("spec.network.serviceCidr", "10.0.0.0/16", source="usual")
    target.default("spec.network.ports", [{"number": 80}], source="usual")
    target.require("spec.network.ports[0].name", "web", source="usual")
    target.require('spec.tags["a.b/c"]', target.name, source="its name")
    target.require("spec.tier", "Free", source="usual")
    target.require("spec.enableRBAC", True, source="usual")


SETTING = {"owner": make("example.com/v1", "App"), "related": [make("example.com/v1", "Size", "small", count=2)]}


def test_one_mutator_gives_the_same_on_dataclasses_as_on_raw_json():
    raw = mutate([part()], [scale], **SETTING)
    typed = mutate([Part(PartSpec())], [scale], adapter=DataclassAdapter(), **SETTING)
    network = Network("10.0.0.0/16", (Port(80, "web"),))
    assert typed.resources == [Part(PartSpec(2, network, {"a.b/c": "one"}, Tier.FREE, True))]
    assert [DataclassAdapter().get(typed.resources[0], ())] == raw.resources
    assert typed.derived == raw.derived


def test_conflicts_are_the_same_on_dataclasses():
    typed = mutate([Part(PartSpec(count=0, rbac=False))], [scale], adapter=DataclassAdapter(), **SETTING)
    assert len(typed.conflicts) == 2
    assert typed.conflicts == mutate([part(count=0, enableRBAC=False)], [scale], **SETTING).conflicts


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("spec.colour", "red", "is not a field of PartSpec"),
        ("spec.count", "two", "must be a whole number"),
        ("spec.tier", "Gold", "no Tier"),
        ("spec.network.ports", [{"name": "web"}], "Port has other fields with no default"),
    ],
)
def test_a_dataclass_without_room_for_a_value_is_an_error(path, value, cause):
    (fault,) = mutate([Part(PartSpec())], [doing("require", path, value)], adapter=DataclassAdapter()).faults
    assert cause in fault.message
