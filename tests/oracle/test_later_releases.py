"""The releases that have no server of their own, against the newest one with their feature gates turned on."""

import msgspec
import pytest

from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.sandbox.tools import ToolUnavailable
from fieldlock.kube.builtin.catalog import facts_for, file_of
from fieldlock.kube.releases import NEWEST_MINOR, NEWEST_SERVER_MINOR
from fieldlock.model.paths import parse_path
from fieldlock.model.values import ABSENT, with_value
from oracle.builtin.judges import Judges, oracle_plane
from oracle.builtin.seeds import surroundings
from scripts.facts_from_go import changes_since
from tests.kube.builtin.release_cases import CASES, DROPPED, MINORS


def action_of_server(judges, case):
    if case.old is None:
        return "create" if judges.accepts(case.new) else "invalid"
    old, new = (with_value(side, parse_path("status"), ABSENT) for side in (case.old, case.new))
    with judges.running(old, case.old.get("status")) as stored:
        return judges.compare("", case.old, new, stored, ()).server


@pytest.mark.parametrize("minor", MINORS)
def test_the_server_gives_the_labelled_actions(minor):
    cases = {it.id: case for it in CASES if (case := it.values[0]).action_in(minor) and minor < case.only_read_from}
    with oracle_plane(f"1.{minor}") as plane:
        for obj in surroundings():
            plane.client.apply(obj, force=True)
        judges = Judges(plane, f"1.{minor}")
        actions = {name: action_of_server(judges, case) for name, case in cases.items()}
    assert actions == {name: case.action_in(minor).replace(DROPPED, "update") for name, case in cases.items()}


@pytest.mark.parametrize("minor", range(NEWEST_SERVER_MINOR + 1, NEWEST_MINOR + 1))
def test_the_facts_are_those_of_the_go_module(minor):
    kinds, types = changes_since(facts_for(minor - 1), minor)
    made = msgspec.json.encode({"kinds": kinds, "types": types})
    assert msgspec.json.decode(made) == msgspec.json.decode(file_of(minor).read_bytes())


def test_a_release_without_a_server_says_what_to_do(monkeypatch):
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)
    with pytest.raises(ToolUnavailable, match=r"(?s)cannot run Kubernetes 1\.99.*without --sandbox"):
        ControlPlane("1.99").start()
