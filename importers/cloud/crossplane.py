"""Crossplane's upjet providers, which refuse any edit for which Terraform would replace the resource."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from importers.cloud.tables import (
    Lock,
    Schema,
    Table,
    failed_probes,
    fields_of,
    find,
    plain,
    read_facts,
    read_yaml,
    specs_of,
)
from importers.cloud.terraform import replacement_lock

_EXTERNAL_NAME = 'metadata.annotations["crossplane.io/external-name"]'
# Probing cannot show that the AWS provider reads these as JSON, where layout and order do not count.
_MAY_BE_JSON = re.compile(r"(policy|json|document|definitions?|configurations|template_body|_data)$")
# The other kinds with a `region` are global, and use it only to reach the API.
_REGIONAL = "Region where this resource will be managed"


def import_crossplane(cloud: str, checkout: Path, facts_file: Path, version: str) -> Table:
    facts, failed, table = read_facts(facts_file), failed_probes(facts_file), Table()
    resources, named = _resources(checkout), _named_after_the_object(checkout)
    for file in sorted(checkout.glob(f"package/crds/*{cloud}.upbound.io_*.yaml")):
        crd = read_yaml(file)
        group, names = crd["spec"]["group"], crd["spec"]["names"]
        key = (group.partition(".")[0], names["kind"].lower())
        fields = facts.get(resources.get(key, ""))
        if fields is None:
            continue
        arguments = [fields_of(spec)["forProvider"] for spec in specs_of(crd)]
        locks = [lock for schema in arguments for lock in _locks(schema, fields, cloud)]
        locks += [{"path": _EXTERNAL_NAME, "answer": "externalName", "defaultsToName": True}] if key in named else []
        has_twin = file.with_name(file.name.replace(".upbound.io_", ".m.upbound.io_")).exists()
        scopes = ["cluster", "namespaced"] if has_twin else ["cluster"]
        about = {"plural": names["plural"], "scopes": scopes, "partial": resources[key] in failed}
        table.add(group, names["kind"], (f"provider-upjet-{cloud}", version), locks, **about)
    return table


def _resources(checkout: Path) -> dict[tuple[str, str], str]:
    """Terraform's name for each service and kind."""
    found = {}
    for file in checkout.glob("apis/cluster/*/*/zz_*_terraformed.go"):
        if match := re.search(r'\*(\w+)\) GetTerraformResourceType\(\) string {\s+return "(\w+)"', file.read_text()):
            found[file.parents[1].name, match[1].lower()] = match[2]
    return found


def _named_after_the_object(checkout: Path) -> set[tuple[str, str]]:
    controllers = checkout.glob("internal/controller/cluster/*/*/zz_controller.go")
    return {(f.parents[1].name, f.parent.name) for f in controllers if "NewNameAsExternalName" in f.read_text()}


def _locks(arguments: Schema, fields: dict[str, dict[str, Any]], cloud: str) -> Iterator[Lock]:
    if cloud == "aws" and _REGIONAL in fields_of(arguments).get("region", {}).get("description", ""):
        yield {"path": "spec.forProvider.region", "answer": "provider"}
    for name, field in fields.items():
        *parents, leaf = name.split(".")
        lock, parent = replacement_lock(field), find(arguments, parents)
        if lock is None or parent is None:
            continue
        siblings = {plain(key): key for key in fields_of(parent[1])}
        lock |= {"answer": "provider"}
        if key := siblings.get(plain(leaf)):
            references, selectors = _twins(key, fields_of(parent[1]))
            lock |= {"references": references, "selectors": selectors}
            lock |= {"unsure": True} if cloud == "aws" and _MAY_BE_JSON.search(leaf) else {}
        elif key := siblings.get(f"{plain(leaf)}secretref"):
            lock = {"answer": "provider", "unsure": True}  # Another Secret may hold the same value.
        else:
            continue
        yield {"path": ".".join(["spec.forProvider", *parent[0], key]), **lock}


def _twins(key: str, siblings: dict[str, Schema]) -> tuple[list[str], list[str]]:
    """A field's reference and selector. Their names vary, as in `subnetIdRefs`, but their descriptions name it."""
    twins = [
        name
        for name, schema in siblings.items()
        if (match := re.search(r"to populate (\w+)\.$", schema.get("description", "")))
        and plain(match[1]) == plain(key)
    ]
    return [name for name in twins if not name.endswith("Selector")], [
        name for name in twins if name.endswith("Selector")
    ]
