# What differs between Kubernetes releases, beyond the generated facts in builtin/data/ and the rules in
# builtin/kinds/ that are marked `since` or `before`. Quote every release, or YAML reads 1.30 as 1.3.

# Oldest first, with none left out. `make facts` writes builtin/data/RELEASE.json for each.
supported: ["1.32", "1.33", "1.34"]
default: "1.34"

# By type, the fields that a server with default feature gates drops, and the first release that keeps each.
# With null, no supported release does.
gated:
  CSIDriverSpec: {nodeAllocatableUpdatePeriodSeconds: null}
  Container: {restartPolicyRules: null, resizePolicy: "1.33"}
  Device:
    allNodes: null
    allowMultipleAllocations: null
    bindingConditions: null
    bindingFailureConditions: null
    bindsToNode: null
    consumesCounters: null
    nodeName: null
    nodeSelector: null
    taints: null
  DeviceCapacity: {requestPolicy: null}
  DeviceClassSpec: {extendedResourceName: null}
  DeviceSubRequest: {capacity: null}
  EndpointHints: {forNodes: "1.34"}
  EnvVarSource: {fileKeyRef: null}
  ExactDeviceRequest: {capacity: null}
  HPAScalingRules: {tolerance: null}
  LeaseSpec: {strategy: null, preferredHolder: null}
  Lifecycle: {stopSignal: null}
  PersistentVolumeClaimSpec: {volumeAttributesClassName: "1.34"}
  PersistentVolumeSpec: {volumeAttributesClassName: "1.34"}
  PodSecurityContext: {supplementalGroupsPolicy: "1.33", seLinuxChangePolicy: "1.33"}
  PodSpec: {hostnameOverride: null, hostUsers: "1.33", resources: "1.34", resourceClaims: "1.34"}
  ResourceRequirements: {claims: "1.34"}
  ResourceSliceSpec: {perDeviceNodeSelection: null, sharedCounters: null}
  RollingUpdateStatefulSetStrategy: {maxUnavailable: null}
  SecurityContext: {procMount: "1.33"}
  Volume: {image: null}
  VolumeProjection: {clusterTrustBundle: null, podCertificate: null}

# The first release that enforces a `format` of a CRD's schema. It is the one after the release that brought it.
crdFormats:
  k8s-short-name: "1.35"
  k8s-long-name: "1.35"

# The first release that lacks an API version, or one kind in it.
removed:
  admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration: "1.22"
  admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration: "1.22"
  apiextensions.k8s.io/v1beta1: "1.22"
  apiregistration.k8s.io/v1beta1: "1.22"
  apps/v1beta1: "1.16"
  apps/v1beta2: "1.16"
  autoscaling/v2beta1: "1.25"
  autoscaling/v2beta2: "1.26"
  batch/v1beta1: "1.25"
  batch/v2alpha1: "1.21"
  certificates.k8s.io/v1beta1 CertificateSigningRequest: "1.22"
  coordination.k8s.io/v1beta1 Lease: "1.22"
  discovery.k8s.io/v1beta1: "1.25"
  events.k8s.io/v1beta1: "1.25"
  extensions/v1beta1: "1.16"
  extensions/v1beta1 Ingress: "1.22"
  flowcontrol.apiserver.k8s.io/v1beta1: "1.26"
  flowcontrol.apiserver.k8s.io/v1beta2: "1.29"
  flowcontrol.apiserver.k8s.io/v1beta3: "1.32"
  networking.k8s.io/v1beta1 Ingress: "1.22"
  networking.k8s.io/v1beta1 IngressClass: "1.22"
  node.k8s.io/v1beta1: "1.25"
  policy/v1beta1: "1.25"
  rbac.authorization.k8s.io/v1beta1: "1.22"
  scheduling.k8s.io/v1beta1: "1.22"
  storage.k8s.io/v1beta1 CSIDriver: "1.22"
  storage.k8s.io/v1beta1 CSINode: "1.22"
  storage.k8s.io/v1beta1 CSIStorageCapacity: "1.27"
  storage.k8s.io/v1beta1 StorageClass: "1.22"
  storage.k8s.io/v1beta1 VolumeAttachment: "1.22"
