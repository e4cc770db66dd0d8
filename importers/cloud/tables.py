"""Reads CRDs, and writes a family's table."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

TABLES = Path(__file__).parents[2] / "src/fieldlock/packs/cloud/tables"

_MOST_FAILURES = 20

Schema = dict[str, Any]
Lock = dict[str, Any]
"""A CloudLock, as it is written."""


class Table:
    """The locks of one family's kinds."""

    def __init__(self) -> None:
        self._groups: dict[str, dict[str, Any]] = {}

    def add(self, group: str, kind: str, upstream: tuple[str, str], locks: Iterable[Lock], **more: Any) -> None:
        """Of two locks at one path, the first stands."""
        by_path: dict[str, Lock] = {}
        for lock in locks:
            by_path.setdefault(lock["path"], {key: each for key, each in lock.items() if key == "default" or each})
        entry = self._groups.setdefault(group, {"upstream": upstream, "kinds": {}})
        entry["kinds"][kind] = {
            **{key: each for key, each in more.items() if each},
            "locks": [lock for _, lock in sorted(by_path.items())],
        }

    def write(self, family: str) -> None:
        """One kind to a line, so that a refresh can be reviewed."""
        groups = []
        for group, entry in sorted(self._groups.items()):
            upstream = _compact(dict(zip(("name", "version"), entry["upstream"], strict=True)))
            kinds = ",\n".join(f' "{kind}":{_compact(each)}' for kind, each in sorted(entry["kinds"].items()))
            groups.append(f'"{group}":{{"upstream":{upstream},"kinds":{{\n{kinds}}}}}')
        (TABLES / f"{family}.json").write_text("{\n" + ",\n".join(groups) + "\n}\n")


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def read_yaml(file: Path) -> Any:
    """Its first document that is not empty."""
    return next(filter(None, yaml.load_all(file.read_bytes(), yaml.CSafeLoader)))


def read_facts(file: Path) -> dict[str, dict[str, dict[str, Any]]]:
    """What goschema or probe_aws printed: by resource, the facts of each field."""
    return {line["resource"]: line["fields"] for line in map(json.loads, file.read_text().splitlines())}


def failed_probes(file: Path) -> set[str]:
    """The resources of which the provider refused to plan most changes, or all that might have shown a lock."""
    lines = (line for line in map(json.loads, file.read_text().splitlines()) if line.get("failures"))
    return {line["resource"] for line in lines if not line["fields"] or line["failures"] > _MOST_FAILURES}


def specs_of(crd: Schema) -> list[Schema]:
    """The schema of `spec` in each served version, the newest first."""
    served = (version for version in reversed(crd["spec"]["versions"]) if version["served"])
    return [version["schema"]["openAPIV3Schema"]["properties"].get("spec", {}) for version in served]


def fields_of(schema: Schema) -> dict[str, Schema]:
    """Those of an object, or of the items of a list."""
    fields: dict[str, Schema] = schema.get("items", schema).get("properties", {})
    return fields


def plain(name: str) -> str:
    """A name without what differs between Terraform, CloudFormation and a CRD."""
    return name.replace("_", "").lower()


def find(schema: Schema, steps: Iterable[str]) -> tuple[list[str], Schema] | None:
    """The CRD's own spelling of a path, and the schema there."""
    path = []
    for step in steps:
        name = next((name for name in fields_of(schema) if plain(name) == plain(step)), None)
        if name is None:
            return None
        path.append(name)
        schema = fields_of(schema)[name]
    return path, schema


def walk(schema: Schema, path: str = "spec", in_list: bool = False) -> Iterator[tuple[str, Schema, bool]]:
    """Each field with its path, and whether it is inside a list."""
    yield path, schema, in_list
    for name, inner in fields_of(schema).items():
        yield from walk(inner, f"{path}.{name}", in_list or "items" in schema)


def crd_locks(spec: Schema) -> list[Lock]:
    """The fields that a transition rule of the CRD holds equal."""
    return [
        {"path": path, "answer": "crd"}
        for path, schema, _ in walk(spec)
        if any(each["rule"].split() == ["self", "==", "oldSelf"] for each in schema.get("x-kubernetes-validations", ()))
    ]
