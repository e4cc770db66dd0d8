"""Changes that releases judge differently, with the action in each. They are model-labelled.

A server confirms them in tests/oracle/test_later_releases.py, up to the release from which one is marked as only read.
"""

from typing import NamedTuple

import pytest

from fieldlock.model.values import ABSENT
from tests.kube.builtin.samples import edited, sample

MINORS = (34, 35, 36, 37)
DROPPED = "dropped"
"""An update, with a warning that the server drops the field."""


class ReleaseCase(NamedTuple):
    old: dict | None
    new: dict
    actions: dict[int, str]
    """By the first release that has each. The case does not apply before the first of them."""
    only_read_from: int

    def action_in(self, minor):
        return next((self.actions[since] for since in sorted(self.actions, reverse=True) if since <= minor), None)


def change(name, obj, changes, actions, only_read_from=99):
    return pytest.param(ReleaseCase(obj, edited(obj, changes), actions, only_read_from), id=name)


def creation(name, obj, changes, actions, only_read_from=99):
    return pytest.param(ReleaseCase(None, edited(obj, changes), actions, only_read_from), id=name)


def unsafe_address(name, obj, path, value):
    return change(name, obj, {path: value}, {34: "update", 36: "invalid"})


POD = "spec.template.spec"
APP = f"{POD}.containers[0]"
INIT = f"{POD}.initContainers"
WEB, ONCE, TRAIN = sample("Deployment", "web"), sample("Job", "once"), sample("Job", "train")
QUEUED, QUEUE = sample("Job", "queued"), sample("StatefulSet", "queue")
AUTOSCALER, DRIVER = sample("HorizontalPodAutoscaler", "web"), sample("CSIDriver", "disk")
SERVICE, POLICY = sample("Service", "public"), sample("NetworkPolicy", "web")
SLICE, SHARED = sample("ResourceSlice", "node"), sample("ResourceSlice", "shared")
CLAIM, MUTATING = sample("ResourceClaim", "gpu"), sample("MutatingAdmissionPolicy", "label")
BINDING, BUNDLE = sample("MutatingAdmissionPolicyBinding", "label"), sample("ClusterTrustBundle", "roots")
TAINT_RULE, IDENTITY = sample("DeviceTaintRule", "drain"), sample("PodTemplate", "identity")
REQUEST, MIGRATION = sample("PodCertificateRequest", "web"), sample("StorageVersionMigration", "widgets")

RULES = [{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]
SIDECAR = {"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}
RESIZED = {"name": "a", "image": "a", "resizePolicy": [{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]}
FILE_KEY = {"fileKeyRef": {"volumeName": "scratch", "path": "a.env", "key": "A"}}
CPU = {f"{APP}.resources": {"requests": {"cpu": 2}}}
STARTED = {"startTime": "2026-01-01T00:00:00Z"}
STOPPED = {**STARTED, "conditions": [{"type": "Suspended", "status": "True"}]}
ELSEWHERE = {f"{POD}.nodeSelector.pool": "other"}
UNAVAILABLE = "spec.updateStrategy.rollingUpdate.maxUnavailable"
TRUST, CERTIFICATE = (
    f"template.spec.volumes[0].projected.sources[{place}" for place in ("0].clusterTrustBundle", "1].podCertificate")
)
EXACTLY = "spec.devices.requests[0].exactly"
SHARING = "spec.devices[0].capacity.bandwidth.requestPolicy"
COUNTERS = [{"name": "gpu", "counters": {"memory": {"value": "8Gi"}}}]
PEM = BUNDLE["spec"]["trustBundle"]
WHOLE_POD = edited(sample("Pod", "shell"), {"spec.initContainers": ABSENT, "spec.resources.requests.cpu": "500m"})

# fmt: off
CASES = [
    # ImageVolume
    change("image-volume", WEB, {f"{POD}.volumes[1]": {"name": "scratch", "image": {"reference": "a:1"}}},
           {35: "update"}),
    change("image-volume-of-a-job", TRAIN, {f"{POD}.volumes[1].image.reference": "model:2"}, {35: "replace"}),
    change("image-volume-default", TRAIN, {f"{POD}.volumes[1].image.pullPolicy": "IfNotPresent"}, {35: "update"}),
    change("image-volume-policy", TRAIN, {f"{POD}.volumes[1].image.pullPolicy": "Often"}, {35: "invalid"}),
    creation("image-volume-unnamed", TRAIN, {f"{POD}.volumes[1].image": {}}, {35: "create", 37: "invalid"}, 37),
    creation("image-volume-unnamed-in-a-pod", sample("Pod", "shell"),
             {"spec.volumes[0]": {"name": "share", "image": {}}}, {35: "invalid"}),
    # ContainerRestartRules and RestartAllContainersOnContainerExits
    change("restart-policy", ONCE, {f"{APP}.restartPolicy": "Never"}, {34: DROPPED, 35: "replace"}),
    change("restart-policy-unknown", WEB, {f"{APP}.restartPolicy": "Twice"}, {34: DROPPED, 35: "invalid"}),
    change("restart-policy-of-init", WEB, {INIT: [{**SIDECAR, "restartPolicy": "Never"}]}, {34: DROPPED, 35: "update"}),
    change("probe-of-init", WEB,
           {INIT: [{**SIDECAR, "restartPolicy": "Never", "startupProbe": {"grpc": {"port": 80}}}]}, {34: "invalid"}),
    change("rules", WEB, {f"{APP}.restartPolicy": "Never", f"{APP}.restartPolicyRules": RULES},
           {34: DROPPED, 35: "update"}),
    change("rules-without-policy", WEB, {f"{APP}.restartPolicyRules": RULES}, {34: DROPPED, 35: "invalid"}),
    creation("rules-too-many", TRAIN, {f"{APP}.restartPolicyRules": RULES * 21}, {35: "invalid"}),
    creation("rule-without-codes", TRAIN, {f"{APP}.restartPolicyRules[0].exitCodes": ABSENT}, {35: "invalid"}),
    creation("rule-operator", TRAIN, {f"{APP}.restartPolicyRules[0].exitCodes.operator": "Is"}, {35: "invalid"}),
    creation("restart-all", TRAIN, {f"{APP}.restartPolicyRules[0].action": "RestartAllContainers"},
             {35: "invalid", 36: "create"}, 36),
    change("rules-of-a-sidecar", WEB, {INIT: [{**SIDECAR, "restartPolicyRules": RULES}]},
           {34: DROPPED, 35: "invalid", 36: "update"}, 36),
    change("resize-of-init", WEB, {INIT: [RESIZED]}, {34: "update", 36: "invalid"}, 36),
    change("resize-of-a-sidecar", WEB, {INIT: [RESIZED | SIDECAR]}, {34: "update"}),
    # EnvFiles
    change("env-file", WEB, {f"{APP}.env[1].valueFrom": FILE_KEY}, {35: "update"}),
    creation("env-file-volume-missing", TRAIN, {f"{APP}.env[0].valueFrom": FILE_KEY}, {35: "invalid"}),
    creation("env-file-in-an-image", TRAIN, {f"{APP}.env[0].valueFrom.fileKeyRef.volumeName": "model"},
             {35: "invalid"}),
    creation("env-file-above", TRAIN, {f"{APP}.env[0].valueFrom.fileKeyRef.path": "../a"}, {35: "invalid"}),
    # HostnameOverride
    change("hostname", ONCE, {f"{POD}.hostnameOverride": "a.example.com"}, {34: DROPPED, 35: "replace"}),
    change("hostname-long", WEB, {f"{POD}.hostnameOverride": "a." * 32 + "a"}, {34: DROPPED, 35: "invalid"}),
    creation("hostname-on-the-host", TRAIN, {f"{POD}.hostNetwork": True}, {35: "invalid"}),
    # HPAConfigurableTolerance and HPAScaleToZero
    change("tolerance", AUTOSCALER, {"spec.behavior.scaleDown.tolerance": 0.05}, {34: DROPPED, 35: "update"}),
    change("tolerance-negative", AUTOSCALER, {"spec.behavior.scaleDown.tolerance": -1}, {35: "invalid"}),
    change("scale-to-zero", AUTOSCALER, {"spec.minReplicas": 0}, {34: "invalid", 37: "update"}),
    change("scale-to-zero-by-pods", AUTOSCALER, {"spec.minReplicas": 0, "spec.metrics[2]": ABSENT}, {34: "invalid"}),
    change("scale-to-zero-in-v1", sample("HorizontalPodAutoscaler", "api"), {"spec.minReplicas": 0}, {34: "invalid"}),
    # MutableCSINodeAllocatableCount, CSIServiceAccountTokenSecrets and VolumeLimitScaling
    change("allocatable", sample("CSINode", "node"), {"spec.drivers[0].allocatable.count": 8},
           {34: "replace", 35: "update"}),
    change("allocatable-removed", sample("CSINode", "node"), {"spec.drivers[0].allocatable": ABSENT},
           {34: "replace", 35: "update"}),
    change("node-id", sample("CSINode", "node"), {"spec.drivers[0].nodeID": "n2"}, {34: "replace"}),
    change("update-period", DRIVER, {"spec.nodeAllocatableUpdatePeriodSeconds": 60}, {34: DROPPED, 35: "update"}),
    change("update-period-short", DRIVER, {"spec.nodeAllocatableUpdatePeriodSeconds": 9}, {34: DROPPED, 35: "invalid"}),
    change("token-in-secrets", DRIVER, {"spec.serviceAccountTokenInSecrets": True}, {34: "invalid", 35: "update"}, 35),
    change("no-token-for-secrets", DRIVER, {"spec.serviceAccountTokenInSecrets": False, "spec.tokenRequests": ABSENT},
           {34: "invalid"}, 35),
    change("prevent-scheduling", DRIVER, {"spec.preventPodSchedulingIfMissing": True},
           {34: "invalid", 36: DROPPED, 37: "update"}, 36),
    # MutablePodResourcesForSuspendedJobs and MutableSchedulingDirectivesForSuspendedJobs
    change("resources-while-suspended", QUEUED, CPU, {34: "replace", 36: "update"}, 36),
    change("resources-on-resuming", QUEUED, CPU | {"spec.suspend": False}, {34: "replace", 36: "update"}, 36),
    change("resources-on-suspending", ONCE, CPU | {"spec.suspend": True}, {34: "replace"}),
    change("resources-and-image", QUEUED, CPU | {f"{APP}.image": "work:2"}, {34: "replace"}),
    change("resources-of-the-whole-pod", QUEUED, {f"{POD}.resources.limits.cpu": 2}, {34: "replace"}),
    change("resources-once-stopped", {**QUEUED, "status": STOPPED}, CPU, {34: "replace", 36: "update"}, 36),
    change("placement-once-stopped", {**QUEUED, "status": STOPPED}, ELSEWHERE, {34: "replace", 36: "update"}, 36),
    change("placement-while-stopping", {**QUEUED, "status": {**STOPPED, "active": 1}}, ELSEWHERE, {34: "replace"}),
    change("placement-once-started", {**QUEUED, "status": STARTED}, ELSEWHERE, {34: "replace"}),
    # RelaxedServiceNameValidation
    creation("service-name", SERVICE, {"metadata.name": "3d"}, {34: "invalid", 36: "create"}),
    creation("service-name-with-a-dot", SERVICE, {"metadata.name": "a.b"}, {34: "invalid"}),
    change("backend-name", sample("Ingress", "web"), {"spec.rules[0].http.paths[0].backend.service.name": "3d"},
           {34: "invalid", 36: "update"}),
    # StrictIPCIDRValidation
    unsafe_address("host-bits", POLICY, "spec.egress[0].to[0].ipBlock.cidr", "10.0.0.5/8"),
    unsafe_address("host-bits-excepted", POLICY, "spec.egress[0].to[0].ipBlock.except[0]", "10.1.0.1/16"),
    unsafe_address("zero-in-a-length", POLICY, "spec.egress[0].to[0].ipBlock.cidr", "10.0.0.0/08"),
    unsafe_address("source-range", SERVICE, "spec.loadBalancerSourceRanges[0]", "192.0.2.5/24"),
    unsafe_address("external-ip", SERVICE, "spec.externalIPs", ["192.0.2.010"]),
    unsafe_address("mapped-ip", SERVICE, "spec.externalIPs", ["::ffff:192.0.2.10"]),
    unsafe_address("host-alias", WEB, f"{POD}.hostAliases", [{"ip": "010.0.0.1", "hostnames": ["a"]}]),
    unsafe_address("name-server", WEB, f"{POD}.dnsConfig.nameservers", ["010.0.0.1"]),
    unsafe_address("endpoint", sample("Endpoints", "outside"), "subsets[0].addresses[0].ip", "192.0.2.010"),
    unsafe_address("slice", sample("EndpointSlice", "outside"), "endpoints[0].addresses[0]", "192.0.2.010"),
    creation("pod-range", sample("Node", "node"), {"spec.podCIDR": "10.244.0.1/24"}, {34: "create", 36: "invalid"}),
    creation("cluster-ip", SERVICE, {"spec.clusterIP": "10.0.0.077"}, {34: "create", 36: "invalid"}),
    change("long-ipv6", SERVICE, {"spec.loadBalancerSourceRanges": ["2001:DB8:0::/64", " 10.0.0.0/8"]}, {34: "update"}),
    # MutatingAdmissionPolicy
    creation("mutating-policy", MUTATING, {}, {34: "invalid", 36: "create"}),
    change("mutation-of-another-type", MUTATING, {"spec.mutations[0].patchType": "JSONPatch"}, {36: "invalid"}),
    change("no-mutations", MUTATING, {"spec.mutations": ABSENT}, {36: "invalid"}),
    change("no-reinvocation-policy", MUTATING, {"spec.reinvocationPolicy": ABSENT}, {36: "invalid"}),
    change("mutated-deletion", MUTATING, {"spec.matchConstraints.resourceRules[0].operations": ["DELETE"]},
           {36: "invalid"}),
    change("parameter-version", MUTATING, {"spec.paramKind": {"apiVersion": "a.b", "kind": "A"}}, {36: "invalid"}),
    change("rebound", BINDING, {"spec.policyName": "other"}, {36: "update"}),
    change("bound-to-nothing", BINDING, {"spec.policyName": ABSENT}, {36: "invalid"}),
    # The gates of dynamic resource allocation
    change("extended-resource", sample("DeviceClass", "gpu"), {"spec.extendedResourceName": "example.com/gpu"},
           {34: DROPPED, 36: "update"}),
    change("extended-resource-name", sample("DeviceClass", "gpu"), {"spec.extendedResourceName": "gpu"},
           {34: DROPPED, 36: "invalid"}),
    change("claimed-capacity", CLAIM, {f"{EXACTLY}.capacity.requests.memory": "1Gi"}, {34: DROPPED, 36: "replace"}),
    change("device-toleration", CLAIM, {f"{EXACTLY}.tolerations": [{"operator": "Exists"}]},
           {34: "replace", 35: DROPPED, 36: "replace"}, 35),
    change("distinct-attribute", CLAIM,
           {"spec.devices.constraints[0]": {"distinctAttribute": "gpu.example.com/model"}}, {36: "replace"}),
    change("device-taint", SLICE, {"spec.devices[0].taints": [{"key": "a", "effect": "NoSchedule"}]},
           {34: DROPPED, 36: "update"}),
    change("device-taint-effect", SHARED, {"spec.devices[0].taints[0].effect": "Sometimes"}, {36: "invalid"}),
    change("device-taint-without-effect", SHARED, {"spec.devices[0].taints[0].effect": "None"}, {36: "update"}, 36),
    change("device-on-no-node", SHARED, {"spec.devices[0].nodeName": ABSENT}, {36: "invalid"}),
    change("device-on-its-own-node", SLICE, {"spec.devices[0].nodeName": "a"}, {34: DROPPED, 36: "invalid"}),
    change("device-not-shared", SHARED, {"spec.devices[0].allowMultipleAllocations": ABSENT}, {36: "invalid"}),
    change("device-default-not-offered", SHARED, {f"{SHARING}.default": "2G"}, {36: "invalid"}),
    change("device-range", SHARED, {SHARING: {"default": "2G", "validRange": {"min": "1G"}}}, {36: "update"}),
    change("device-range-above", SHARED, {SHARING: {"default": "1G", "validRange": {"min": "2G"}}}, {36: "invalid"}),
    change("device-cannot-fail", SHARED, {"spec.devices[0].bindingFailureConditions": ABSENT}, {36: "invalid"}),
    change("counters", SLICE, {"spec.sharedCounters": COUNTERS, "spec.devices": ABSENT}, {34: DROPPED, 36: "update"}),
    change("counters-and-devices", SLICE, {"spec.sharedCounters": COUNTERS}, {34: DROPPED, 36: "invalid"}, 36),
    creation("taint-rule", TAINT_RULE, {}, {34: "invalid", 37: "create"}),
    change("taint-rule-changed", TAINT_RULE, {"spec.taint.effect": "NoSchedule"}, {37: "update"}),
    change("taint-rule-without-key", TAINT_RULE, {"spec.taint.key": ABSENT}, {37: "invalid"}),
    # MaxUnavailableStatefulSet
    change("max-unavailable", QUEUE, {UNAVAILABLE: "50%"}, {34: DROPPED, 37: "update"}),
    change("none-unavailable", QUEUE, {UNAVAILABLE: 0}, {34: DROPPED, 37: "invalid"}),
    change("too-many-unavailable", QUEUE, {UNAVAILABLE: "101%"}, {34: DROPPED, 37: "invalid"}),
    # PodLevelResourcesFixDefaulting
    change("pod-limit-spelt-out", WHOLE_POD,
           {"spec.resources": {key: {"cpu": "500m", "memory": "1Gi"} for key in ("requests", "limits")}},
           {34: "replace", 37: "update"}, 37),
    change("pod-limit-raised", WHOLE_POD, {"spec.resources.limits.cpu": 1}, {34: "replace"}),
    # SELinuxMount
    change("selinux-mount-option", WEB, {f"{POD}.securityContext.seLinuxChangePolicy": "MountOption"},
           {34: "invalid", 37: "update"}),
    # ClusterTrustBundle, PodCertificateRequest and StorageVersionMigrator
    creation("bundle", BUNDLE, {}, {34: "invalid", 37: "create"}),
    creation("bundle-of-no-signer", BUNDLE, {"metadata.name": "roots", "spec.signerName": ABSENT}, {37: "create"}),
    creation("bundle-misnamed", BUNDLE, {"metadata.name": "roots"}, {37: "invalid"}),
    change("bundle-signer", BUNDLE, {"spec.signerName": "example.com/other"}, {37: "invalid"}),
    change("bundle-with-comments", BUNDLE, {"spec.trustBundle": f"# Ours\r\n{PEM}".replace("\n", "\r\n")},
           {37: "update"}),
    change("bundle-of-text", BUNDLE, {"spec.trustBundle": "text"}, {37: "invalid"}),
    change("bundle-repeated", BUNDLE, {"spec.trustBundle": PEM * 2}, {37: "invalid"}),
    creation("projections", IDENTITY, {}, {37: "create"}),
    change("bundle-by-name", IDENTITY, {TRUST: {"name": "example.com:mesh:a", "path": "a"}}, {37: "update"}),
    change("bundle-by-name-and-signer", IDENTITY, {f"{TRUST}.name": "a"}, {37: "invalid"}),
    change("one-file-twice", IDENTITY, {f"{CERTIFICATE}.keyPath": "ca.crt"}, {37: "invalid"}),
    change("certificate-without-file", IDENTITY, {f"{CERTIFICATE}.credentialBundlePath": ABSENT}, {37: "invalid"}),
    change("certificate-key-type", IDENTITY, {f"{CERTIFICATE}.keyType": "RSA1024"}, {37: "invalid"}),
    change("certificate-lifetime", IDENTITY, {f"{CERTIFICATE}.maxExpirationSeconds": 60}, {37: "invalid"}),
    change("certificate-annotation", IDENTITY, {f"{CERTIFICATE}.userAnnotations.a": "b"}, {37: "invalid"}, 37),
    creation("request", REQUEST, {}, {34: "invalid", 37: "create"}, 37),
    change("request-changed", REQUEST, {"spec.podName": "other"}, {37: "replace"}, 37),
    change("request-default", REQUEST, {"spec.maxExpirationSeconds": 86400}, {37: "update"}, 37),
    creation("migration", MIGRATION, {}, {34: "invalid", 37: "create"}, 37),
    change("migration-changed", MIGRATION, {"spec.resource.resource": "gadgets"}, {37: "replace"}, 37),
    change("migration-of-nothing", MIGRATION, {"spec.resource": ABSENT}, {37: "invalid"}, 37),
    # Gates that are still off
    change("workload-ref", WEB, {f"{POD}.workloadRef": {"name": "a", "podGroup": "b"}},
           {34: "invalid", 35: DROPPED, 36: "invalid"}, 35),
    change("scheduling-group", ONCE, {f"{POD}.schedulingGroup.podGroupName": "a"}, {34: "invalid", 36: DROPPED}, 36),
    change("preemption-policy", sample("Node", "node"), {"spec.podPreemptionPolicy.disableResizePreemption": ["a"]},
           {34: "invalid", 37: DROPPED}, 37),
    change("volume-affinity", sample("PersistentVolume", "local"),
           {"spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values": ["a"]}, {34: "replace"}),
    change("toleration-by-number", WEB, {f"{POD}.tolerations": [{"key": "a", "operator": "Gt", "value": "1"}]},
           {34: "invalid"}),
    change("recreated-stateful-set", QUEUE, {"spec.updateStrategy": {"type": "Recreate"}}, {34: "invalid"}),
    # What a release removes
    creation("beta-policy", sample("ValidatingAdmissionPolicy", "small"),
             {"apiVersion": "admissionregistration.k8s.io/v1beta1"}, {34: "invalid"}),
]
# fmt: on
