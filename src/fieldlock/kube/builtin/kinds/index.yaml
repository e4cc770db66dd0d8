# Which file in this folder has the rules of each kind. docs/updating-the-rules.md describes the files.
# A kind that is not listed is judged by the generated facts alone.
access:
  - Role.rbac.authorization.k8s.io
  - ClusterRole.rbac.authorization.k8s.io
  - RoleBinding.rbac.authorization.k8s.io
  - ClusterRoleBinding.rbac.authorization.k8s.io
admission:
  - MutatingAdmissionPolicy.admissionregistration.k8s.io
  - MutatingAdmissionPolicyBinding.admissionregistration.k8s.io
  - MutatingWebhookConfiguration.admissionregistration.k8s.io
  - ValidatingWebhookConfiguration.admissionregistration.k8s.io
  - ValidatingAdmissionPolicy.admissionregistration.k8s.io
  - ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io
certificates:
  - CertificateSigningRequest.certificates.k8s.io
  - ClusterTrustBundle.certificates.k8s.io
  - PodCertificateRequest.certificates.k8s.io
claims: [PersistentVolumeClaim]
config: [ConfigMap, Secret, Namespace]
devices:
  - DeviceClass.resource.k8s.io
  - DeviceTaintRule.resource.k8s.io
  - ResourceClaim.resource.k8s.io
  - ResourceClaimTemplate.resource.k8s.io
  - ResourceSlice.resource.k8s.io
endpoints: [Endpoints, EndpointSlice.discovery.k8s.io]
events: [Event, Event.events.k8s.io]
extensions: [CustomResourceDefinition.apiextensions.k8s.io, APIService.apiregistration.k8s.io]
flow_control: [FlowSchema.flowcontrol.apiserver.k8s.io, PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io]
jobs: [Job.batch, CronJob.batch]
migrations: [StorageVersionMigration.storagemigration.k8s.io]
networking:
  - Ingress.networking.k8s.io
  - IngressClass.networking.k8s.io
  - NetworkPolicy.networking.k8s.io
  - IPAddress.networking.k8s.io
  - ServiceCIDR.networking.k8s.io
nodes: [Node, Lease.coordination.k8s.io, RuntimeClass.node.k8s.io, PriorityClass.scheduling.k8s.io]
pods: [Pod, PodTemplate]
quotas: [ResourceQuota, LimitRange]
scaling: [HorizontalPodAutoscaler.autoscaling, PodDisruptionBudget.policy]
services: [Service]
storage:
  - PersistentVolume
  - StorageClass.storage.k8s.io
  - VolumeAttributesClass.storage.k8s.io
  - CSIDriver.storage.k8s.io
  - CSINode.storage.k8s.io
  - CSIStorageCapacity.storage.k8s.io
  - VolumeAttachment.storage.k8s.io
workloads:
  - Deployment.apps
  - ReplicaSet.apps
  - DaemonSet.apps
  - StatefulSet.apps
  - ControllerRevision.apps
  - ReplicationController
