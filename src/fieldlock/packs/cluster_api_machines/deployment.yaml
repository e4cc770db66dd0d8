apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-machines-deployment
spec:
  match: {group: cluster.x-k8s.io, kind: MachineDeployment}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create another MachineDeployment in the other cluster.
  deletionLoses: the deployment's machines

  defaults:
    - path: spec.template.metadata.labels["cluster.x-k8s.io/deployment-name"]
      over: anything
      when: &selects-nothing |-
        size(object.spec.?selector.?matchLabels.orValue({})) + size(object.spec.?selector.?matchExpressions.orValue([])) == 0
      expression: object.metadata.name
    - path: spec.selector.matchLabels["cluster.x-k8s.io/deployment-name"]
      when: *selects-nothing
      expression: object.metadata.name
    - &cluster-label
      path: spec.selector.matchLabels["cluster.x-k8s.io/cluster-name"]
      over: anything
      expression: object.spec.?clusterName.orValue('')
    - {<<: *cluster-label, path: 'spec.template.metadata.labels["cluster.x-k8s.io/cluster-name"]'}
    - {path: spec.strategy.type, versions: [v1beta1], value: RollingUpdate}
    - &rolling-v1beta1
      path: spec.strategy.rollingUpdate.maxSurge
      versions: [v1beta1]
      when: object.spec.strategy.type == 'RollingUpdate'
      value: 1
    - {<<: *rolling-v1beta1, path: spec.strategy.rollingUpdate.maxUnavailable, value: 0}
    - {path: spec.rollout.strategy.type, versions: [v1beta2], value: RollingUpdate}
    - &rolling
      path: spec.rollout.strategy.rollingUpdate.maxSurge
      versions: [v1beta2]
      when: object.spec.rollout.strategy.type == 'RollingUpdate'
      value: 1
    - {<<: *rolling, path: spec.rollout.strategy.rollingUpdate.maxUnavailable, value: 0}

  fields:
    - {path: spec.clusterName}

  checks:
    - path: metadata.name
      operations: [create]
      each: size(self) <= 63
      message: can have at most 63 characters, since it becomes a label's value
    - &progress
      name: rollout-progress
      path: spec.rollout.strategy.rollingUpdate
      versions: [v1beta2]
      each: self.?maxSurge.orValue(1) != 0 || self.?maxUnavailable.orValue(1) != 0
      message: needs a maxSurge or a maxUnavailable above 0
    - {<<: *progress, path: spec.strategy.rollingUpdate, versions: [v1beta1]}
    - &amount
      path: spec.rollout.strategy.rollingUpdate.maxSurge
      versions: [v1beta2]
      each: type(self) != string || self.matches(r'^[-+]?\d+%$')
      message: must be a number or a percentage, such as 1 or "25%"
    - {<<: *amount, path: spec.rollout.strategy.rollingUpdate.maxUnavailable}
    - {<<: *amount, path: spec.remediation.maxInFlight}
    - {<<: *amount, path: spec.strategy.rollingUpdate.maxSurge, versions: [v1beta1]}
    - {<<: *amount, path: spec.strategy.rollingUpdate.maxUnavailable, versions: [v1beta1]}
    - {<<: *amount, path: spec.strategy.remediation.maxInFlight, versions: [v1beta1]}
