# The kinds of Cluster API Provider Azure for clusters on virtual machines. AKS has the packs aks and aso.
admission: false
kinds:
  - {group: &group infrastructure.cluster.x-k8s.io, kind: AzureCluster, plural: azureclusters, file: cluster.yaml}
  - {group: *group, kind: AzureClusterTemplate, plural: azureclustertemplates, file: cluster.yaml}
  - {group: *group, kind: AzureClusterIdentity, plural: azureclusteridentities, file: identity.yaml}
  - {group: *group, kind: AzureMachine, plural: azuremachines, file: machine.yaml}
  - {group: *group, kind: AzureMachineTemplate, plural: azuremachinetemplates, file: machine.yaml}
  - {group: *group, kind: AzureMachinePool, plural: azuremachinepools, file: machine-pool.yaml}

include:
  cluster-api-azure-cluster:
    - {file: checks/network.yaml, at: spec.networkSpec}
    - {file: checks/private-endpoints.yaml, at: "spec.networkSpec.subnets[*]", kinds: [AzureCluster]}
  cluster-api-azure-machine:
    - {file: checks/virtual-machine.yaml, at: spec, operations: [create]}
    - {file: checks/identity.yaml, at: spec, operations: [create]}
    - {file: checks/ssh-key.yaml, at: spec.sshPublicKey, operations: [create]}
    - {file: checks/single-machine.yaml, at: spec, operations: [create]}
  cluster-api-azure-machine-pool:
    - {file: checks/virtual-machine.yaml, at: spec.template}
    - {file: checks/identity.yaml, at: spec}
    - {file: checks/ssh-key.yaml, at: spec.template.sshPublicKey}
