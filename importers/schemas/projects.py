"""The list of projects, and the CRDs of their releases, read from git without a checkout."""

import json
import re
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from fieldlock.documents.read import read_documents
from fieldlock.model.objects import GroupKind, is_crd, kind_defined_by
from fieldlock.model.values import Json, JsonObject, value_at, with_value
from fieldlock.packs.schemas.tables import SchemaLock


class Project(msgspec.Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """One repository that holds CRDs."""

    name: str
    """What an override's `upstream` calls it."""
    component: str = ""
    """Which part of the project the releases are of, if it is not released as one."""
    version: str = ""
    """The project's version, if the repository is not its own."""
    repository: str
    licence: str
    releases: list[str]
    """Tags or commits, newest first. The first gives the facts, and the others show which have not always held."""
    files: list[str]
    """Globs, in which `*` matches a slash too."""
    scopes: dict[str, list[str]] = {}
    """For JSON schemas named GROUP/KIND_VERSION.json, which give neither a kind's spelling nor its scope."""
    mutating_webhook: bool = False
    pack_has_defaults: bool = False
    """Whether a pack knows what the webhook fills in. The Go types then tell which nulls it leaves."""
    drops_nulls: dict[str, list[str]] = {}
    """For each kind, the API versions that lose their nulls, as its webhook changes and converts every request."""
    frozen: list[str] = []
    """Deprecated kinds that no longer change."""
    coerced: dict[str, list[str]] = {}
    """For each kind, the paths at which a webhook converts a value of the wrong type."""
    opened: dict[str, list[str]] = {}
    """For each kind, the paths that are not checked, since the project patches their schemas when it releases them."""
    only_warns_because: str = ""
    fields: dict[str, JsonObject] = {}
    """For each kind, the fields of `spec` that its JSON schemas lack."""
    locks: dict[str, list[SchemaLock]] = {}
    """For each kind, the transition rules that its JSON schemas lack."""

    def version_at(self, release: str) -> str:
        return f"{self.component} {self.version or release.rpartition('-')[2].removeprefix('v')}".strip()


class ServedVersion(NamedTuple):
    """One API version of one kind, as one release serves it."""

    kind: GroupKind
    version: str
    namespaced: bool
    has_status: bool
    schema: JsonObject


def read_list(name: str) -> Json:
    """The value of a YAML file in this folder."""
    path = Path(__file__).with_name(name)
    return read_documents(path.read_bytes(), str(path))[0].value


def projects() -> list[Project]:
    return msgspec.convert(read_list("projects.yaml"), list[Project])


def served_versions(project: Project, release: str, clones: Path) -> list[ServedVersion]:
    """Raises LookupError if the release has none."""
    found: list[ServedVersion] = []
    for name, values in values_in(project, release, clones):
        for value in values:
            found += _of_json_schema(project, PurePosixPath(name), value) if project.scopes else _of_crd(value)
    if not found:
        raise LookupError(f"{project.repository} has no CRD at {release} in {', '.join(project.files)}")
    return found


def values_in(project: Project, release: str, clones: Path) -> Iterator[tuple[str, list[Json]]]:
    """The documents of each of the project's files."""
    clone = clones / project.repository
    for name in _git(clone, "ls-tree", "-r", "--name-only", release).decode().splitlines():
        if name.endswith((".yaml", ".yml", ".json")) and any(fnmatchcase(name, glob) for glob in project.files):
            text = _git(clone, "show", f"{release}:{name}")
            yield name, [json.loads(text)] if project.scopes else [each.value for each in read_documents(text, name)]


def left_out_when_empty(project: Project, release: str, clones: Path) -> set[tuple[str, str]]:
    """The API version and name of each field that Go does not write out when it is unset, wherever it is declared."""
    found = _git(clones / project.repository, "grep", 'json:"', release, "--", "*api/*/*.go", "*api/v*.go").decode()
    fields = re.findall(r'/(v\d\w*)/\w+\.go:\s*\w+\s+(\S+)\s+`json:"(\w+)([^"]*)"', found)
    left_out: dict[tuple[str, str], bool] = {}
    for version, go_type, name, options in fields:
        is_omitted = "omitzero" in options or ("omitempty" in options and go_type.startswith(("*", "[]", "map[")))
        left_out[version, name] = left_out.get((version, name), True) and is_omitted
    return {field for field, is_omitted in left_out.items() if is_omitted}


def _git(clone: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", "-C", str(clone), *arguments], capture_output=True)
    if done.returncode:
        raise LookupError(f"{clone}: git {' '.join(arguments)}: {done.stderr.decode().strip()}")
    return done.stdout


def _of_crd(crd: Json) -> Iterator[ServedVersion]:
    for version in crd["spec"]["versions"] if isinstance(crd, dict) and is_crd(crd) else ():
        if version["served"]:
            yield ServedVersion(
                kind=kind_defined_by(crd),
                version=version["name"],
                namespaced=crd["spec"]["scope"] != "Cluster",
                has_status=value_at(version, ("subresources", "status"), None) is not None,
                schema=version["schema"]["openAPIV3Schema"],
            )


def _of_json_schema(project: Project, file: PurePosixPath, schema: JsonObject) -> Iterator[ServedVersion]:
    name, _, version = file.stem.partition("_")
    for scope, kinds in project.scopes.items():
        for kind in (kind for kind in kinds if kind.lower() == name):
            has_status = "status" in schema["properties"]
            for field, added in project.fields.get(kind, {}).items():
                schema = with_value(schema, ("properties", "spec", "properties", field), added)
            yield ServedVersion(GroupKind(file.parent.name, kind), version, scope != "Cluster", has_status, schema)
