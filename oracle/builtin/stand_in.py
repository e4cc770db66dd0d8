"""How the newest server stands in for a later release: with the feature gates and APIs that the release turns on.

It has none of the fields and rules that came after it, so docs/reference/kinds.md lists what it cannot confirm.
"""

from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.releases import NEWEST_SERVER_MINOR
from fieldlock.model.values import JsonObject

# By the release that turns them on. Those that bear on no manifest are left out.
_GATES = {
    35: "ContainerRestartRules EnvFiles HPAConfigurableTolerance HostnameOverride ImageVolume "
    "MutableCSINodeAllocatableCount",
    36: "DRAConsumableCapacity DRADeviceBindingConditions DRADeviceTaints DRAExtendedResource DRAPartitionableDevices "
    "MutatingAdmissionPolicy RelaxedServiceNameValidation StrictIPCIDRValidation",
    37: "ClusterTrustBundle ClusterTrustBundleProjection HPAScaleToZero MaxUnavailableStatefulSet "
    "PodCertificateRequest SELinuxMount",
}
# The release in which a kind is stable, and the version in which the server has it with the same fields.
_UNSTABLE_VERSIONS = {
    "MutatingAdmissionPolicy": (36, "admissionregistration.k8s.io/v1beta1"),
    "MutatingAdmissionPolicyBinding": (36, "admissionregistration.k8s.io/v1beta1"),
    "ClusterTrustBundle": (37, "certificates.k8s.io/v1beta1"),
    "DeviceTaintRule": (37, "resource.k8s.io/v1alpha3"),
}


def flags_for(minor: int) -> list[str]:
    """Empty for a release that has a server of its own."""
    gates = [f"{gate}=true" for since, names in _GATES.items() if since <= minor for gate in names.split()]
    apis = sorted({f"{version}=true" for since, version in _UNSTABLE_VERSIONS.values() if since <= minor})
    options = {"--feature-gates": gates, "--runtime-config": apis}
    return [f"{flag}={','.join(values)}" for flag, values in options.items() if values]


def as_served(obj: JsonObject, minor: int) -> JsonObject:
    since, version = _UNSTABLE_VERSIONS.get(obj["kind"], (0, obj["apiVersion"]))
    return {**obj, "apiVersion": version} if since <= minor else obj


def has_kind(obj: JsonObject) -> bool:
    is_stable = f"{obj['apiVersion']} {obj['kind']}" in facts_for(NEWEST_SERVER_MINOR).kinds
    return is_stable or obj["kind"] in _UNSTABLE_VERSIONS
