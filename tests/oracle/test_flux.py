import os

from fieldlock.cluster.sandbox.tools import tool_path
from oracle.flux.builds import compare_generated


def test_generated_kustomizations_give_the_objects_of_flux_build(monkeypatch):
    monkeypatch.setenv("PATH", str(tool_path("kustomize").parent), prepend=os.pathsep)
    results = [compare_generated(seed) for seed in range(1, 31)]
    assert {each.name: each.disagreements for each in results if each.disagreements} == {}
    assert 15 < sum(isinstance(each.flux, dict) for each in results) < 30
