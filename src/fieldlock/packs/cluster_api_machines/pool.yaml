apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-machines-pool
spec:
  match: {group: cluster.x-k8s.io, kind: MachinePool}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create another MachinePool in the other cluster.
  defaults:
    - {path: spec.template.spec.deletion.nodeDeletionTimeoutSeconds, versions: [v1beta2], createParents: false, value: 10}
  fields:
    - {path: spec.clusterName}
  checks:
    - path: spec.template.spec.taints
      each: size(self) == 0
      message: cannot be given in a MachinePool
      hint: Set the taints in the bootstrap config, or in the provider's pool.
