"""Which module knows each built-in kind."""

import functools
import importlib

from fieldlock.kube.builtin.facts import NEWEST_MINOR
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.locks import Lock
from fieldlock.model.objects import GroupKind
from fieldlock.model.versions import minor_of

_FAMILIES: dict[str, dict[str, str]] = {
    "": {
        "pods": "Pod PodTemplate",
        "workloads": "ReplicationController",
        "services": "Service",
        "endpoints": "Endpoints",
        "claims": "PersistentVolumeClaim",
        "storage": "PersistentVolume",
        "config": "ConfigMap Secret ServiceAccount Namespace",
        "quotas": "ResourceQuota LimitRange",
        "nodes": "Node",
        "events": "Event",
    },
    "apps": {"workloads": "Deployment ReplicaSet DaemonSet StatefulSet ControllerRevision"},
    "batch": {"jobs": "Job CronJob"},
    "autoscaling": {"scaling": "HorizontalPodAutoscaler"},
    "policy": {"scaling": "PodDisruptionBudget"},
    "admissionregistration.k8s.io": {
        "admission": "MutatingWebhookConfiguration ValidatingWebhookConfiguration "
        "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"
    },
    "apiextensions.k8s.io": {"extensions": "CustomResourceDefinition"},
    "apiregistration.k8s.io": {"extensions": "APIService"},
    "certificates.k8s.io": {"access": "CertificateSigningRequest"},
    "coordination.k8s.io": {"nodes": "Lease"},
    "discovery.k8s.io": {"endpoints": "EndpointSlice"},
    "events.k8s.io": {"events": "Event"},
    "flowcontrol.apiserver.k8s.io": {"flow_control": "FlowSchema PriorityLevelConfiguration"},
    "networking.k8s.io": {"networking": "Ingress IngressClass NetworkPolicy IPAddress ServiceCIDR"},
    "node.k8s.io": {"nodes": "RuntimeClass"},
    "rbac.authorization.k8s.io": {"access": "Role ClusterRole RoleBinding ClusterRoleBinding"},
    "resource.k8s.io": {"devices": "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"},
    "scheduling.k8s.io": {"nodes": "PriorityClass"},
    "storage.k8s.io": {
        "storage": "StorageClass VolumeAttributesClass CSIDriver CSINode CSIStorageCapacity VolumeAttachment"
    },
}
_MODULES = {
    GroupKind(group, kind): module
    for group, families in _FAMILIES.items()
    for module, kinds in families.items()
    for kind in kinds.split()
}


def builtin_kinds() -> list[GroupKind]:
    return sorted(_MODULES)


def is_builtin(kind: GroupKind) -> bool:
    return kind in _MODULES


def kind_of(kind: GroupKind, minor: int) -> Kind:
    """A module names a kind by itself, or with its group where two groups have it."""
    kinds = _family(_MODULES[kind], minor)
    return kinds.get(str(kind)) or kinds[kind.kind]


def locks_of(kind: GroupKind, kubernetes_version: str = f"1.{NEWEST_MINOR}") -> tuple[Lock, ...] | None:
    """The update rules of a kind, to show to a user; None if it is not built in."""
    return kind_of(kind, minor_of(kubernetes_version)).locks if is_builtin(kind) else None


@functools.cache
def _family(module: str, minor: int) -> dict[str, Kind]:
    kinds: dict[str, Kind] = importlib.import_module(f"fieldlock.kube.builtin.kinds.{module}").kinds(minor)
    return kinds
