"""A side that is a list of objects is read as a file of them is."""

import pytest

from fieldlock.gitops.read import read_paths
from fieldlock.inputs.options import SourceOptions
from fieldlock.model.errors import Location
from fieldlock.model.objects import FixedOrigin, Manifest
from tests.gitops.repo import config_map, deployment, flux_source, release, resource, write_files

OPTIONS = SourceOptions(kubernetes_version="1.34", offline=True)


def in_memory(objects):
    return [Manifest(each, FixedOrigin(Location("<object>"))) for each in objects]


def summary(inputs):
    sides = [[(each.value, each.unknown) for each in (*target.old, *target.new)] for target in inputs.targets]
    return sides, [(gap.subject, gap.reason) for gap in inputs.gaps]


def encrypted(text):
    return [resource("v1", "Secret", "key", data={"key": f"ENC[AES256_GCM,data:{text}]"}, sops={"version": "3"})]


def with_variable(text):
    return [config_map("plain", key="text"), deployment(f"${{{text}}}")]


def with_release(text):
    return [flux_source("HelmRepository", "charts", url="https://charts.example.com"), release(values={"app": text})]


@pytest.mark.parametrize("objects", [encrypted, with_variable, with_release])
def test_a_list_gives_what_a_file_gives(repo, objects):
    write_files(repo.root, {"old.yaml": objects("old"), "new.yaml": objects("new")})
    wanted = summary(read_paths("old.yaml", "new.yaml", OPTIONS))
    assert len(wanted[1]) == 1
    assert summary(read_paths(in_memory(objects("old")), in_memory(objects("new")), OPTIONS)) == wanted
    assert summary(read_paths("old.yaml", in_memory(objects("new")), OPTIONS)) == wanted


def test_two_empty_lists_are_no_error():
    assert summary(read_paths([], [], OPTIONS)) == ([[]], [])
