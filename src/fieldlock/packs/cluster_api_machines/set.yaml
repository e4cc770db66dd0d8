apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-machines-set
spec:
  match: {group: cluster.x-k8s.io, kind: MachineSet}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create another MachineSet in the other cluster.
  deletionLoses: the set's machines
  defaults:
    - {path: spec.template.metadata.labels, value: {}}
    # A longer name is hashed, which changes nothing about whether the selector matches.
    - &name-label
      path: spec.template.metadata.labels["cluster.x-k8s.io/set-name"]
      when: |-
        size(object.metadata.name) <= 63 && size(object.spec.?selector.?matchExpressions.orValue([])) == 0
        && size(object.spec.?selector.?matchLabels.orValue({})) == 0
      expression: object.metadata.name
    - {<<: *name-label, path: 'spec.selector.matchLabels["cluster.x-k8s.io/set-name"]'}
  fields:
    - {path: spec.clusterName}
