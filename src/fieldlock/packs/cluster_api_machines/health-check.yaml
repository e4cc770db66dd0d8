apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-machines-health-check
spec:
  match: {group: cluster.x-k8s.io, kind: MachineHealthCheck}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
  defaults:
    - {path: spec.checks.nodeStartupTimeoutSeconds, versions: [v1beta2], value: 600}
  fields:
    - {path: spec.clusterName, onChange: replace}
  checks:
    - name: selects-something
      path: spec.selector
      each: size(self.?matchLabels.orValue({})) + size(self.?matchExpressions.orValue([])) > 0
      message: needs at least one label or expression
    - name: selects-own-cluster
      path: spec.selector.matchLabels["cluster.x-k8s.io/cluster-name"]
      each: self == object.spec.?clusterName.orValue(self)
      message: must be the same as spec.clusterName
    - path: spec.checks.nodeStartupTimeoutSeconds
      versions: [v1beta2]
      each: self == 0 || self >= 30
      message: must be 30 or more, or 0 for no timeout
    - path: spec.nodeStartupTimeout
      versions: [v1beta1]
      each: duration(self) < duration('1s') || duration(self) >= duration('30s')
      message: must be 30s or more, or 0s for no timeout
    - &amount
      path: spec.remediation.triggerIf.unhealthyLessThanOrEqualTo
      versions: [v1beta2]
      each: type(self) != string || self.matches(r'^[-+]?\d+%$')
      message: must be a number or a percentage, such as 2 or "40%"
    - {<<: *amount, path: spec.maxUnhealthy, versions: [v1beta1]}
