# How the API server serves built-in kinds, where the generated facts in data/ do not say.

# An update of these is refused if it has no resourceVersion. Other built-in kinds take one without.
needResourceVersion:
  - APIService
  - CSIDriver
  - CSINode
  - CSIStorageCapacity
  - ClusterTrustBundle
  - CustomResourceDefinition
  - Lease
  - MutatingAdmissionPolicy
  - MutatingAdmissionPolicyBinding
  - MutatingWebhookConfiguration
  - PodCertificateRequest
  - PodDisruptionBudget
  - RuntimeClass
  - StorageVersionMigration
  - ValidatingAdmissionPolicy
  - ValidatingAdmissionPolicyBinding
  - ValidatingWebhookConfiguration
  - VolumeAttachment

# Each subresource besides `status`, with the places that can be changed through it.
subresources:
  CertificateSigningRequest.certificates.k8s.io: {approval: [status]}
  Deployment.apps: {scale: [spec.replicas]}
  Namespace: {finalize: [spec.finalizers]}
  Pod:
    resize: [spec.containers, spec.initContainers, spec.resources]
    ephemeralcontainers: [spec.ephemeralContainers]
  ReplicaSet.apps: {scale: [spec.replicas]}
  ReplicationController: {scale: [spec.replicas]}
  StatefulSet.apps: {scale: [spec.replicas]}
