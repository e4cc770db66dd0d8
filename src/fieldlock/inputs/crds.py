"""Reading CustomResourceDefinitions that are given apart from the inputs."""

from collections.abc import Iterable

from fieldlock.inputs.files import read_manifests
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import is_crd
from fieldlock.model.values import JsonObject


def read_crds(paths: Iterable[str]) -> list[JsonObject]:
    crds = []
    for path in paths:
        found = [manifest.value for manifest in read_manifests(path) if is_crd(manifest.value)]
        if not found:
            raise InputError("there is no CustomResourceDefinition here", Location(path))
        crds += found
    return crds
