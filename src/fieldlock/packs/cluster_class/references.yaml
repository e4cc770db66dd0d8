# The references that Cluster API and its providers follow.
#
#   group, kinds  who refers; without `kinds`, every kind of the group
#   paths         where the reference is: a map with `name`, and maybe `kind`, `namespace`, `apiGroup` or `apiVersion`
#   target        the group and kind, for what the reference leaves out
#   anyNamespace  the target has no namespace
#   warns         something else may well create the target, as it often does a Secret
- group: cluster.x-k8s.io
  kinds: [Cluster]
  paths: [spec.controlPlaneRef, spec.infrastructureRef]
- group: cluster.x-k8s.io
  kinds: [MachineDeployment, MachineSet, MachinePool]
  paths: [spec.template.spec.bootstrap.configRef, spec.template.spec.infrastructureRef]
- group: cluster.x-k8s.io
  kinds: [Machine]
  paths: [spec.bootstrap.configRef, spec.infrastructureRef]
- group: cluster.x-k8s.io
  kinds: [MachineHealthCheck]
  paths: [spec.remediationTemplate, spec.remediation.templateRef]
- group: cluster.x-k8s.io
  kinds: [ClusterClass]
  paths:
    - spec.infrastructure.ref
    - spec.infrastructure.templateRef
    - spec.controlPlane.ref
    - spec.controlPlane.templateRef
    - spec.controlPlane.machineInfrastructure.ref
    - spec.controlPlane.machineInfrastructure.templateRef
    - spec.workers[*][*].template[*].ref
    - spec.workers[*][*].bootstrap.templateRef
    - spec.workers[*][*].infrastructure.templateRef
- group: controlplane.cluster.x-k8s.io
  paths: [spec.machineTemplate.infrastructureRef, spec.machineTemplate.spec.infrastructureRef, spec.infrastructureTemplate]

- group: &infrastructure infrastructure.cluster.x-k8s.io
  kinds: [AzureCluster, AzureManagedControlPlane]
  paths: [spec.identityRef]
  target: [*infrastructure, AzureClusterIdentity]
- group: *infrastructure
  kinds: [AWSCluster, AWSClusterRoleIdentity, ROSANetwork, ROSARoleConfig]
  paths: [spec.identityRef, spec.sourceIdentityRef]
  target: [*infrastructure, ""]
  anyNamespace: true
- group: controlplane.cluster.x-k8s.io
  kinds: [AWSManagedControlPlane, ROSAControlPlane]
  paths: [spec.identityRef]
  target: [*infrastructure, ""]
  anyNamespace: true
- group: *infrastructure
  kinds: [GCPCluster, GCPManagedCluster]
  paths: [spec.credentialsRef]
  target: ["", Secret]
  warns: true
- group: *infrastructure
  kinds: [AzureClusterIdentity]
  paths: [spec.clientSecret]
  target: ["", Secret]
  warns: true
