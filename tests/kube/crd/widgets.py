"""Small CRDs and their objects."""

from fieldlock.model.paths import format_path
from fieldlock.policy.policy_set import PolicySet
from oracle.planner import Planner

GROUP = "example.com"
TEXT = {"type": "string", "maxLength": 20}
NUMBER = {"type": "integer"}


def record(*rules, **fields):
    return ruled({"type": "object", "properties": fields}, *rules)


def ruled(schema, *rules):
    written = [{"rule": rule} if isinstance(rule, str) else rule for rule in rules]
    return {**schema, "x-kubernetes-validations": written} if rules else schema


def frozen(schema):
    return ruled(schema, "self == oldSelf")


def listed(items, list_type="atomic", *keys):
    schema = {"type": "array", "maxItems": 8, "items": items, "x-kubernetes-list-type": list_type}
    return (
        {**schema, "items": {**items, "required": list(keys)}, "x-kubernetes-list-map-keys": list(keys)}
        if keys
        else schema
    )


def version_of(spec, name="v1", status=None, **settings):
    root = record(spec=spec, **({"status": status} if status else {}))
    return {"name": name, "served": True, "storage": name == "v1", "schema": {"openAPIV3Schema": root}, **settings}


def crd_of(spec=None, *versions, group=GROUP, **settings):
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"widgets.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [*([version_of(spec)] if spec else []), *versions],
            **settings,
        },
    }


def widget(spec, version="v1", group=GROUP, namespace="default", **rest):
    metadata = {"name": "demo", "namespace": namespace}
    return {"apiVersion": f"{group}/{version}", "kind": "Widget", "metadata": metadata, "spec": spec, **rest}


def plan(crd, old, new, **options):
    return Planner(PolicySet(), crds=[crd], **options).plan_pair(old, new)


def places(findings):
    return sorted(format_path(finding.path) for finding in findings)
