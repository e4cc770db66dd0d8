"""Ways to write a plan's inputs and to read its verdicts."""

import yaml

from fieldlock.documents.read import read_documents
from fieldlock.model.objects import Manifest
from fieldlock.model.paths import format_path
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.dry_run.live import LiveCluster
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.run import run


def manifests(objects, file="new.yaml"):
    documents = read_documents(yaml.safe_dump_all(objects).encode(), file)
    return [Manifest(document.value, document) for document in documents]


def target(old, new):
    return Target(old=manifests(old, "old.yaml"), new=manifests(new))


def plan_live(client, new, **options):
    options = PlanOptions(namespace=client.namespace, **options)
    return run(Inputs([target([], new)]), options, LiveCluster(client, client.namespace))


def error_paths(change):
    return [format_path(finding.path) for finding in change.verdict.errors]


def messages(change):
    return "\n".join(finding.message for finding in change.verdict.findings)


def claim(namespace, size, storage_class="fast"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    metadata = {"name": "data", "namespace": namespace}
    spec["storageClassName"] = storage_class
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}


def storage_class(expands, name="fast"):
    return {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": name},
        "provisioner": "example.com/disk",
        "allowVolumeExpansion": expands,
    }


def secret(namespace, **rest):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login", "namespace": namespace}, **rest}


def admission_policy(name, expression, namespace, **validation):
    """A policy on the ConfigMaps of one namespace, and its binding."""
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": name}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]}
    match = {"resourceRules": [rule], "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}
    policy = {"matchConstraints": match, "validations": [{"expression": expression, **validation}]}
    binding = {"policyName": name, "validationActions": ["Deny"]}
    return [
        {**common, "kind": "ValidatingAdmissionPolicy", "spec": policy},
        {**common, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    ]


def webhook_configuration(kind, name, url, **more):
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]}
    hook = {"name": "hook.example.com", "clientConfig": {"url": url}, "rules": [rule], "sideEffects": "None"}
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": name},
        "webhooks": [{**hook, "admissionReviewVersions": ["v1"], "timeoutSeconds": 1, **more}],
    }
