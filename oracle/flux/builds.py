"""Builds a Flux Kustomization twice: with `flux build`, and with fieldlock."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.flux.kustomization import FluxKustomization
from fieldlock.gitops.generators.flux.sources import data_of
from fieldlock.gitops.repository import ObjectIndex, Repository
from fieldlock.inputs.tools import Toolbox, UnavailableError
from fieldlock.inputs.tree import DiskTree
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import (
    FixedOrigin,
    Manifest,
    ObjectId,
    group_kind_of,
    id_of,
    name_of,
    namespace_of,
    text_at,
)
from fieldlock.model.paths import format_path
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import ABSENT, JsonObject, describe, differences, maps_at, value_at, with_value
from oracle.flux.cli import flux_version, run_flux
from oracle.flux.repositories import GeneratedRepository

_OWNER_LABELS = [("metadata", "labels", f"kustomize.toolkit.fluxcd.io/{key}") for key in ("name", "namespace")]
# A value that SOPS wrote, and flux's mask for it in plain and in base64.
_ENCRYPTED = ("ENC[", "**SOPS**", "KipTT1BTKio=")
# Unlike the controller from 2.9 on, the command takes a variable that is not set to be empty.
_LENIENT_CONTROLLER = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "kustomize-controller"},
    "spec": {"template": {"spec": {"containers": [{"args": ["--feature-gates=StrictPostBuildSubstitutions=false"]}]}}},
}


class Comparison(NamedTuple):
    """Each result is the objects, or why the build failed."""

    name: str
    flux: dict[ObjectId, JsonObject] | str
    ours: dict[ObjectId, JsonObject] | str

    @property
    def disagreements(self) -> list[str]:
        if isinstance(self.flux, str) or isinstance(self.ours, str):
            said = [each if isinstance(each, str) else "it builds" for each in (self.flux, self.ours)]
            return [] if type(self.flux) is type(self.ours) else [f"flux: {said[0]}", f"fieldlock: {said[1]}"]
        return [
            f"{identity} {format_path(path)}: flux has {describe(theirs)}, fieldlock {describe(ours)}"
            for identity in {**self.flux, **self.ours}
            for path, theirs, ours in differences(self.flux.get(identity, ABSENT), self.ours.get(identity, ABSENT))
        ]


def compare_generated(seed: int) -> Comparison:
    repository = GeneratedRepository(seed)
    with tempfile.TemporaryDirectory() as root:
        for name, text in repository.files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        return _compare(f"seed {seed}", Path(root), repository.kustomization)


def compare_repository(root: Path, clusters: list[str]) -> Iterator[Comparison | UnavailableError]:
    """Every Kustomization that the folders of these clusters lead to, as if all had this repository as their source."""
    for cluster in clusters:
        spec = {"path": cluster, "interval": "10m", "prune": True}
        header = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}
        pending = [{**header, "metadata": {"name": "flux-system", "namespace": "flux-system"}, "spec": spec}]
        seen, holders = {id_of(pending[0])}, {}
        for kustomization in pending:
            try:
                result = _compare(f"{cluster}: {id_of(kustomization)}", root, _self_contained(kustomization, holders))
            except UnavailableError as error:
                yield UnavailableError(f"{cluster}: {id_of(kustomization)}: {error}")
                continue
            yield result
            for identity, obj in () if isinstance(result.ours, str) else result.ours.items():
                holders[identity] = obj
                if group_kind_of(obj) in FluxKustomization.kinds and identity not in seen:
                    seen.add(identity)
                    pending.append(obj)


def _self_contained(kustomization: JsonObject, holders: dict[ObjectId, JsonObject]) -> JsonObject:
    """With no cluster `flux build` reads no `substituteFrom`, so the ConfigMaps built so far go into the spec."""
    spec, variables = kustomization["spec"], {}
    for each in maps_at(spec, ("postBuild", "substituteFrom")):
        holder = holders.get(ObjectId("", "ConfigMap", namespace_of(kustomization), each["name"]))
        variables |= data_of(_manifest(holder)) if holder else {}
    own = {
        "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
        "postBuild": {"substitute": variables | value_at(spec, ("postBuild", "substitute"), {})},
        "decryption": {"provider": "sops"},
    }
    return {**kustomization, "spec": spec | own}


def _compare(name: str, root: Path, kustomization: JsonObject) -> Comparison:
    # Ours goes first, since flux would fetch a remote base.
    ours = _by_fieldlock(root, kustomization)
    return Comparison(name, _by_flux(root, kustomization), ours)


def _by_flux(root: Path, kustomization: JsonObject) -> dict[ObjectId, JsonObject] | str:
    path = f"./{text_at(kustomization, ('spec', 'path')).lstrip('/')}"
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        print(to_yaml(kustomization), file=file, flush=True)
        options = [f"--namespace={namespace_of(kustomization)}", f"--path={path}", f"--kustomization-file={file.name}"]
        done = run_flux("build", "kustomization", name_of(kustomization), "--dry-run", *options, folder=root)
    if done.returncode:
        return done.stderr.strip()[:400]
    return {id_of(each.value): _comparable(each.value) for each in read_documents(done.stdout.encode(), "flux")}


def _by_fieldlock(root: Path, kustomization: JsonObject) -> dict[ObjectId, JsonObject] | str:
    tree = DiskTree(str(root), {})
    scope = Scope(
        repository=Repository(tree, [tree], [], lambda revision: None),
        tools=Toolbox(offline=True),
        kubernetes_version=DEFAULT_KUBERNETES_VERSION,
        tool_versions=ToolVersions(flux=flux_version()),
        objects=ObjectIndex([_manifest(_LENIENT_CONTROLLER)]),
    )
    (build,) = FluxKustomization().builds(_manifest(kustomization), scope)
    try:
        return {id_of(each.value): _comparable(each.value) for each in build.run(0).manifests}
    except InputError as error:
        return str(error)


def _manifest(obj: JsonObject) -> Manifest:
    return Manifest(obj, FixedOrigin(Location(str(id_of(obj)))))


def _comparable(obj: JsonObject) -> JsonObject:
    """Less the labels that name its owner, and the encrypted values that flux masks."""
    for path in _OWNER_LABELS:
        obj = with_value(obj, path, ABSENT)
    for section in ("data", "stringData") if obj["kind"] == "Secret" else ():
        for key, text in value_at(obj, (section,), {}).items():
            obj = with_value(obj, (section, key), "encrypted") if str(text).startswith(_ENCRYPTED) else obj
    return obj if obj["metadata"].get("labels") else with_value(obj, ("metadata", "labels"), ABSENT)
