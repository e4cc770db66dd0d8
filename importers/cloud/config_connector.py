"""Config Connector, whose kinds rest on its own copy of Terraform's provider, on DCL, or on neither."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from importers.cloud.tables import (
    Lock,
    Schema,
    Table,
    crd_locks,
    fields_of,
    find,
    read_facts,
    read_yaml,
    specs_of,
    walk,
)
from importers.cloud.terraform import replacement_lock

_MAPPINGS = ("config/servicemappings", "scripts/resource-autogen/generated/servicemappings")
_PARENTS = ("spec.projectRef", "spec.folderRef", "spec.organizationRef", "spec.billingAccountRef")
_IDENTITY = (*_PARENTS, "spec.location", "spec.region", "spec.zone")
_RESOURCE_ID = "spec.resourceID"

Fields = dict[str, dict[str, Any]]


def import_config_connector(checkout: Path, facts_file: Path, version: str) -> Table:
    facts, mappings, table = read_facts(facts_file), _mappings(checkout), Table()
    registry = (checkout / "pkg/controller/resourceconfig/static_config.go").read_text()
    reconciled = set(re.findall(r'Kind: "(\w+)"', registry))
    for file in sorted(checkout.glob("config/crds/resources/*.yaml")):
        crd = read_yaml(file)
        names, labels = crd["spec"]["names"], crd["metadata"].get("labels", {})
        kind, locks = names["kind"], []
        for spec in specs_of(crd):
            locks += crd_locks(spec)
            if "cnrm.cloud.google.com/tf2crd" in labels:
                locks += _of_terraform(kind, spec, mappings.get(kind, []), facts)
            elif "cnrm.cloud.google.com/dcl2crd" in labels:
                locks += _of_dcl(spec)
            elif kind in reconciled:
                locks += _of_direct(spec)
        # What a rule of the CRD already covers needs no second finding.
        ruled = tuple(f"{lock['path']}." for lock in locks if lock["answer"] == "crd")
        locks = [lock for lock in locks if not lock["path"].startswith(ruled)]
        if locks:
            table.add(crd["spec"]["group"], kind, ("k8s-config-connector", version), locks, plural=names["plural"])
    return table


def _mappings(checkout: Path) -> dict[str, list[Schema]]:
    """By kind, its Terraform resources: two, if it is both regional and global. A hand-written mapping wins."""
    found: dict[str, list[Schema]] = {}
    for folder in _MAPPINGS:
        in_folder: dict[str, list[Schema]] = {}
        for file in sorted((checkout / folder).glob("*.yaml")):
            for resource in read_yaml(file)["spec"].get("resources") or ():
                in_folder.setdefault(resource["kind"], []).append(resource)
        found = in_folder | found
    return found


def _of_terraform(kind: str, spec: Schema, mappings: list[Schema], facts: dict[str, Fields]) -> Iterator[Lock]:
    resources = [facts.get(mapping["name"], {}) for mapping in mappings]
    for mapping, fields in zip(mappings, resources, strict=True):
        if target := mapping.get("resourceID", {}).get("targetField"):
            is_name = target != mapping.get("serverGeneratedIDField")
            yield {"path": _RESOURCE_ID, "answer": "webhookOfFilled", "defaultsToName": is_name}
        if mapping.get("locationality"):
            yield {"path": "spec.location", "answer": "webhook"}
        for container in mapping.get("containers", ()) if kind not in ("Project", "Folder") else ():
            yield _container_lock(container["type"])
        ignored = {*mapping.get("ignoredFields", ()), *mapping.get("metadataMapping", {}).values()}
        keys = {each["tfField"]: each.get("key") for each in mapping.get("resourceReferences", ())}
        for name, field in fields.items():
            steps = name.split(".")
            above = [".".join(steps[:end]) for end in range(1, len(steps))]
            found = find(spec, [*steps[:-1], keys.get(name) or steps[-1]])
            if found is None or not ignored.isdisjoint((name, *above)) or not keys.keys().isdisjoint(above):
                continue
            path = ".".join(["spec", *found[0]])
            always = all(other.get(name, field).get("forceNew") for other in resources)
            if always and not any(fields[each].get("many") for each in above):
                # The webhook compares what is written, and knows nothing of the provider's comparisons.
                lock = {"compare": ["presence"]} if field.get("block") and name not in keys else {}
                yield _webhook_lock(path, found[1]) | lock
            elif lock := replacement_lock(field):
                lock |= {"compare": ["reference"]} if name in keys else {}
                yield {**lock, "path": path, "answer": "controller", "unsure": lock.get("unsure") or not always}


def _webhook_lock(path: str, schema: Schema) -> Lock:
    """The webhook sees the CRD's own defaults, and the parent that Config Connector fills in."""
    default = {"default": schema["default"]} if "default" in schema else {}
    return {"path": path, "answer": "webhookOfFilled" if path in _PARENTS else "webhook", **default}


def _container_lock(container: str) -> Lock:
    return {"path": f'metadata.annotations["cnrm.cloud.google.com/{container}-id"]', "answer": "container"}


def _marked(spec: Schema) -> Iterator[tuple[str, Schema, bool]]:
    """The fields that their description calls immutable, and not the parts of a reference or of a secret."""
    for path, schema, in_list in walk(spec):
        if schema.get("description", "").startswith("Immutable.") and not re.search(r"Refs?\.|\.value(From|$)", path):
            yield path, schema, in_list


def _of_dcl(spec: Schema) -> Iterator[Lock]:
    if "resourceID" in fields_of(spec):
        is_name = "metadata.name" in fields_of(spec)["resourceID"].get("description", "")
        yield {"path": _RESOURCE_ID, "answer": "webhookOfFilled", "defaultsToName": is_name}
    if not any(f"spec.{name}" in _PARENTS for name in fields_of(spec)):
        yield _container_lock("project")
    for path, schema, in_list in _marked(spec):
        is_block = bool(fields_of(schema)) and not path.endswith(("Ref", "Refs"))
        if not in_list:
            yield _webhook_lock(path, schema) | {"compare": ["presence"] if is_block else []}
        elif not is_block:
            yield {"path": path, "answer": "controller", "unsure": True}


def _of_direct(spec: Schema) -> Iterator[Lock]:
    """No webhook holds these. Only the fields that identify the resource are sure to be refused."""
    if "resourceID" in fields_of(spec):
        is_name = "metadata.name" in fields_of(spec)["resourceID"].get("description", "")
        yield {"path": _RESOURCE_ID, "answer": "controller", "defaultsToName": is_name}
    marked = [path for path, schema, _ in _marked(spec) if not fields_of(schema) or path.endswith("Ref")]
    for path in marked + [path for path, _, _ in walk(spec) if path in _IDENTITY]:
        compare = ["reference"] if path.endswith("Ref") else ["ignoreCase"]
        yield {
            "path": path,
            "answer": "controller",
            "compare": compare,
            "unsure": path not in _IDENTITY or path not in marked,
        }
