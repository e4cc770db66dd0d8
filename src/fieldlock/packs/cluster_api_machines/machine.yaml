apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-machines-machine
spec:
  match: {group: cluster.x-k8s.io, kind: Machine}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create another Machine in the other cluster.
  deletionLoses: the machine and what is on its disks
  defaults:
    - {path: spec.deletion.nodeDeletionTimeoutSeconds, versions: [v1beta2], value: 10}
  fields:
    - {path: spec.clusterName}
  checks:
    - name: bootstrap
      path: spec.bootstrap
      when: |-
        !('cluster.x-k8s.io/pool-name' in object.metadata.?labels.orValue({}))
        && !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'MachinePool')
      each: has(self.dataSecretName) || size(self.?configRef.orValue({})) > 0
      message: needs a configRef or a dataSecretName
    - name: control-plane-taint
      path: spec.taints[*].key
      when: "!('cluster.x-k8s.io/control-plane' in object.metadata.?labels.orValue({}))"
      each: self != 'node-role.kubernetes.io/control-plane'
      message: is only for a machine with the label cluster.x-k8s.io/control-plane
