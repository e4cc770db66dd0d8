apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-gcp-gke-node-pool
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: GCPManagedMachinePool, template: GCPManagedMachinePoolTemplate}
  upstream: {name: cluster-api-provider-gcp, version: 5e0bb3b}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or add a pool under a new name and remove this one once it is drained.
  deletionLoses: the GKE node pool and its nodes
  fields:
    - {path: spec.nodePoolName, compare: emptyIsAbsent}
    - {path: spec.instanceType}
    - {path: spec.machineType}
    - {path: spec.diskSizeGb}
    - {path: spec.diskType}
    - {path: spec.localSsdCount}
    - {path: spec.management, compare: zeroIsAbsent}
    - {path: spec.maxPodsPerNode}
    - {path: spec.nodeNetwork.podRangeName}
    - {path: spec.nodeNetwork.createPodRange}
    - {path: spec.nodeNetwork.podRangeCidrBlock}
    - {path: spec.nodeSecurity, compare: emptyIsAbsent}
    - {path: spec.preemptible, kinds: [GCPManagedMachinePool]}
    - {path: spec.spot, kinds: [GCPManagedMachinePool]}

  checks:
    - {name: name-length, path: spec.nodePoolName, operations: [create], each: size(self) <= 40, message: can have at most 40 characters}
    - &count {name: not-negative, path: spec.scaling.minCount, each: self >= 0, message: cannot be negative}
    - {<<: *count, path: spec.diskSizeGb, operations: [create]}
    - {<<: *count, path: spec.localSsdCount, operations: [create]}
    - {<<: *count, path: spec.maxPodsPerNode, operations: [create]}
    - {path: spec.scaling.maxCount, each: "self >= parent.?minCount.orValue(self)", message: cannot be less than minCount}
    - path: spec.scaling.enableAutoscaling
      each: self || !['minCount', 'maxCount', 'locationPolicy'].exists(key, key in parent)
      message: cannot be false beside minCount, maxCount or locationPolicy
