"""Cloud objects to plan."""

from fieldlock.model.paths import format_path
from fieldlock.model.values import merge_patched
from fieldlock.packs.load import with_packs
from fieldlock.policy.load import decode_policy
from oracle.planner import Planner
from tests.plan.samples import ORIGIN

PLANNER = Planner()


def cloud(api_version, kind, spec=None, annotations=None):
    metadata = {"name": "orders", "namespace": "shop"} | ({"annotations": annotations} if annotations else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec or {}}


def ack(annotations=None, kind="DBInstance", service="rds", **spec):
    return cloud(f"{service}.services.k8s.aws/v1alpha1", kind, spec, annotations)


def aso(annotations=None, **spec):
    return cloud("storage.azure.com/v1api20230101", "StorageAccount", spec, annotations)


def connector(annotations=None, kind="BigQueryDataset", service="bigquery", **spec):
    return cloud(f"{service}.cnrm.cloud.google.com/v1beta1", kind, spec, annotations)


def managed(kind="Subnet", group="ec2.aws", **arguments):
    return cloud(f"{group}.upbound.io/v1beta1", kind, {"forProvider": arguments})


def with_spec(obj, **spec):
    return merge_patched(obj, {"spec": spec})


def namespace(annotations):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "annotations": annotations}}


def overriding(*overrides):
    written = {"metadata": {"name": "ours"}, "spec": {"overrides": list(overrides)}}
    return with_packs([decode_policy({"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", **written}, ORIGIN)])


def found(old, new, context=(), planner=PLANNER):
    """The severity of each finding, by the end of its path."""
    findings = planner.plan_pair(old, new, context).findings
    paths = (format_path(each.path).removeprefix("spec.").removeprefix("forProvider.") for each in findings)
    return {path: each.severity.value for path, each in zip(paths, findings, strict=True)}
