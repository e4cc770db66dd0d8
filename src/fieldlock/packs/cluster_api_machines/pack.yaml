# Cluster API's machines, and the kinds that manage and watch them.
admission: false
kinds:
  - {group: cluster.x-k8s.io, kind: Machine, plural: machines, file: machine.yaml}
  - {group: cluster.x-k8s.io, kind: MachineDeployment, plural: machinedeployments, file: deployment.yaml, scale: true}
  - {group: cluster.x-k8s.io, kind: MachineSet, plural: machinesets, file: set.yaml, scale: true}
  - {group: cluster.x-k8s.io, kind: MachinePool, plural: machinepools, file: pool.yaml, scale: true}
  - {group: cluster.x-k8s.io, kind: MachineHealthCheck, plural: machinehealthchecks, file: health-check.yaml}

include:
  cluster-api-machines-machine:
    - {file: checks/taints.yaml, at: spec.taints}
    - {file: checks/version.yaml, at: spec.version}
  cluster-api-machines-deployment: &replicated
    - {file: checks/selected-machines.yaml, at: spec}
    - &selector {file: checks/selector.yaml, at: spec.selector}
    - &template {file: checks/machine-template.yaml, at: spec}
    - &metadata {file: checks/metadata.yaml, at: spec.template.metadata}
    - &version {file: checks/version.yaml, at: spec.template.spec.version}
    - {file: checks/taints.yaml, at: spec.template.spec.taints}
    - {file: checks/naming.yaml, at: spec.machineNamingStrategy.template, versions: [v1beta1]}
    - {file: checks/naming.yaml, at: spec.machineNaming.template, versions: [v1beta2]}
  cluster-api-machines-set: *replicated
  cluster-api-machines-pool: [*template, *metadata, *version]
  cluster-api-machines-health-check: [*selector]
