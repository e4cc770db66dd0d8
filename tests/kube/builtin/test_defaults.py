from copy import deepcopy
from random import Random

import pytest

from fieldlock.kube.builtin.catalog import builtin_kinds, facts_for
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.kube.releases import NEWEST_SERVER_MINOR, SUPPORTED_MINORS
from fieldlock.model.objects import GroupKind, group_kind_of, version_of
from fieldlock.model.ordered import canonical
from oracle.builtin.edits import Editor
from oracle.builtin.seeds import numbered, seeds_for, surroundings
from oracle.builtin.values import Values
from tests.kube.builtin.samples import plan

SEEDS = seeds_for(NEWEST_SERVER_MINOR)


@pytest.mark.parametrize("minor", SUPPORTED_MINORS)
def test_every_kind_in_the_facts_is_built_in_and_has_a_seed(minor):
    served = {tuple(name.split()) for name in facts_for(minor).kinds}
    assert {GroupKind(version.rpartition("/")[0], kind) for version, kind in served} <= set(builtin_kinds())
    assert served == {(seed["apiVersion"], seed["kind"]) for seed, _ in seeds_for(minor)}


@pytest.mark.parametrize("minor", SUPPORTED_MINORS)
def test_every_seed_can_be_created_without_a_word(minor):
    verdicts = [plan(None, numbered(seed, 0), version=f"1.{minor}") for seed, _ in seeds_for(minor)]
    assert {(it.action, it.checked, it.findings) for it in verdicts} == {("create", True, ())}


def test_mangled_objects_get_a_verdict_and_stable_defaults_and_are_left_as_they_were():
    random, source = Random(1), BuiltinKinds()
    editor, actions = Editor(random, Values(random, SEEDS)), set()
    for seed, root in SEEDS * 4:
        sides = [numbered(seed, 0)] * 2
        for index in (0, 1, 0, 1, 1, 1):
            sides[index] = editor.edit(sides[index], root, {}).result
        before = deepcopy(sides)
        actions.add(plan(*sides, surroundings() if seed["kind"] == "PersistentVolumeClaim" else ()).action)
        [defaults] = source.rules_for(group_kind_of(seed), version_of(seed)).defaulters
        assert defaults(defaults(sides[1])) == defaults(sides[1])
        assert sides == before
    assert {"update", "replace", "invalid"} <= actions


@pytest.mark.parametrize(
    ("written", "kept"),
    [("1024Mi", "1Gi"), ("1.5Gi", "1536Mi"), (0.5, "500m"), ("1000M", "1G"), (1073741824, "1073741824"), ("0Gi", "0")],
)
def test_a_quantity_is_spelt_as_the_server_spells_it(written, kept):
    assert canonical(written) == kept


@pytest.mark.parametrize(
    "seed",
    [
        seed
        for seed, _ in SEEDS
        if seed["kind"] in ("Deployment", "DaemonSet", "StatefulSet", "CronJob", "Pod", "Secret")
    ],
    ids=lambda seed: f"{seed['kind']}/{seed['metadata']['name']}",
)
def test_the_defaults_are_those_of_the_server(control_plane, seed):
    obj = numbered(seed, 0)
    obj["metadata"]["namespace"] = "default"
    obj.get("spec", {}).pop("priorityClassName", None)
    stored = control_plane.client.create(obj, dry_run=True)
    if obj["kind"] == "Pod":
        del stored["spec"]["priority"], stored["spec"]["preemptionPolicy"]
    [defaults] = BuiltinKinds().rules_for(group_kind_of(obj), version_of(obj)).defaulters
    ours = defaults(obj)
    for key in ("spec", "data", "type"):
        assert _without_zeros(ours.get(key)) == _without_zeros(stored.get(key))


def _without_zeros(value):
    """The server prints some zero values that mean the same as none, and dresses claim templates as objects."""
    if isinstance(value, list):
        return [_without_zeros(item) for item in value]
    if not isinstance(value, dict):
        return value
    dressing = ("apiVersion", "kind", "status") if value.get("kind") == "PersistentVolumeClaim" else ()
    members = {key: _without_zeros(member) for key, member in value.items() if key not in dressing}
    return {key: member for key, member in members.items() if member}
