# What differs between Kubernetes releases, beyond the generated facts in builtin/data/ and the rules in
# builtin/kinds/ that are marked `since` or `before`. Quote every release, or YAML reads 1.30 as 1.3.

# Oldest first, with none left out. `make facts` writes builtin/data/RELEASE.json for each.
supported: ["1.32", "1.33", "1.34", "1.35", "1.36", "1.37"]
default: "1.34"
# The newest release whose kube-apiserver the tests can install. The facts of later ones come from k8s.io/api.
newestServer: "1.34"

# By type, the fields that a server with default feature gates drops, and the first release that keeps each.
# With null, no supported release does.
gated:
  CSIDriverSpec: {nodeAllocatableUpdatePeriodSeconds: "1.35", preventPodSchedulingIfMissing: "1.37"}
  ClusterTrustBundleProjection: {user: null}
  ConfigMapVolumeSource: {defaultUser: null}
  Container: {restartPolicyRules: "1.35", resizePolicy: "1.33"}
  Device:
    allNodes: "1.36"
    allowMultipleAllocations: "1.36"
    bindingConditions: "1.36"
    bindingFailureConditions: "1.36"
    bindsToNode: "1.36"
    consumesCounters: "1.36"
    nodeAllocatableResourceMappings: null
    nodeAllocatableResources: null
    nodeName: "1.36"
    nodeSelector: "1.36"
    taints: "1.36"
  DeviceAttribute: {bools: null, ints: null, strings: null, versions: null}
  DeviceCapacity: {requestPolicy: "1.36"}
  DeviceClassSpec: {extendedResourceName: "1.36"}
  DeviceCounterConsumption: {compatibilityGroups: null}
  DeviceSubRequest: {capacity: "1.36", derivedAttributes: null}
  DownwardAPIVolumeFile: {user: null}
  DownwardAPIVolumeSource: {defaultUser: null}
  EmptyDirVolumeSource: {mode: null}
  EndpointHints: {forNodes: "1.34"}
  EnvVarSource: {fileKeyRef: "1.35"}
  ExactDeviceRequest: {capacity: "1.36", derivedAttributes: null}
  GRPCAction: {mode: null}
  HPAScalingRules: {tolerance: "1.35"}
  HTTPGetAction: {protocol: null}
  JobSpec: {scheduling: null}
  KeyToPath: {user: null}
  LeaseSpec: {strategy: null, preferredHolder: null}
  Lifecycle: {stopSignal: null}
  NodeSpec: {podPreemptionPolicy: null}
  PersistentVolumeClaimSpec: {volumeAttributesClassName: "1.34"}
  PersistentVolumeSpec: {volumeAttributesClassName: "1.34"}
  PodCertificateProjection: {user: null}
  PodSecurityContext: {supplementalGroupsPolicy: "1.33", seLinuxChangePolicy: "1.33"}
  PodSpec:
    evictionResponders: null
    hostnameOverride: "1.35"
    hostUsers: "1.33"
    resourceClaims: "1.34"
    resources: "1.34"
    schedulingGroup: null
    workloadRef: null
  ProjectedVolumeSource: {defaultUser: null}
  ResourceRequirements: {claims: "1.34"}
  ResourceSliceSpec:
    partitionTypeAttribute: null
    perDeviceNodeSelection: "1.36"
    sharedCounters: "1.36"
    skipNodeOperations: null
  # The first patch releases of 1.35 kept this too.
  RollingUpdateStatefulSetStrategy: {maxUnavailable: "1.37"}
  SecretVolumeSource: {defaultUser: null}
  SecurityContext: {procMount: "1.33"}
  ServiceAccountTokenProjection: {user: null}
  Volume: {image: "1.35"}
  VolumeMount: {bindMountOptions: null}
  VolumeProjection: {clusterTrustBundle: "1.37", podCertificate: "1.37"}

# The first release that enforces a `format` of a CRD's schema. For text, it is the one after the release that brought it.
crdFormats:
  float: "1.36"
  int32: "1.36"
  k8s-short-name: "1.35"
  k8s-long-name: "1.35"

# The first release that lacks an API version, or one kind in it.
removed:
  admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration: "1.22"
  admissionregistration.k8s.io/v1beta1 ValidatingAdmissionPolicy: "1.34"
  admissionregistration.k8s.io/v1beta1 ValidatingAdmissionPolicyBinding: "1.34"
  admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration: "1.22"
  apiextensions.k8s.io/v1beta1: "1.22"
  apiregistration.k8s.io/v1beta1: "1.22"
  apps/v1beta1: "1.16"
  apps/v1beta2: "1.16"
  autoscaling/v2beta1: "1.25"
  autoscaling/v2beta2: "1.26"
  batch/v1beta1: "1.25"
  batch/v2alpha1: "1.21"
  certificates.k8s.io/v1alpha1 ClusterTrustBundle: "1.37"
  certificates.k8s.io/v1alpha1 PodCertificateRequest: "1.35"
  certificates.k8s.io/v1beta1 CertificateSigningRequest: "1.22"
  coordination.k8s.io/v1beta1 Lease: "1.22"
  discovery.k8s.io/v1beta1: "1.25"
  events.k8s.io/v1beta1: "1.25"
  extensions/v1beta1: "1.16"
  extensions/v1beta1 Ingress: "1.22"
  flowcontrol.apiserver.k8s.io/v1beta1: "1.26"
  flowcontrol.apiserver.k8s.io/v1beta2: "1.29"
  flowcontrol.apiserver.k8s.io/v1beta3: "1.32"
  networking.k8s.io/v1beta1 IPAddress: "1.37"
  networking.k8s.io/v1beta1 Ingress: "1.22"
  networking.k8s.io/v1beta1 IngressClass: "1.22"
  networking.k8s.io/v1beta1 ServiceCIDR: "1.37"
  node.k8s.io/v1beta1: "1.25"
  policy/v1beta1: "1.25"
  rbac.authorization.k8s.io/v1beta1: "1.22"
  scheduling.k8s.io/v1beta1: "1.22"
  storage.k8s.io/v1alpha1 VolumeAttributesClass: "1.35"
  storage.k8s.io/v1beta1 CSIDriver: "1.22"
  storage.k8s.io/v1beta1 CSINode: "1.22"
  storage.k8s.io/v1beta1 CSIStorageCapacity: "1.27"
  storage.k8s.io/v1beta1 StorageClass: "1.22"
  storage.k8s.io/v1beta1 VolumeAttachment: "1.22"
  storage.k8s.io/v1beta1 VolumeAttributesClass: "1.37"
  storagemigration.k8s.io/v1alpha1: "1.35"
