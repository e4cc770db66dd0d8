# A load balancer in front of the API server.
- name: target-group-ip-type
  path: spec
  each: |-
    ([self] + self.?additionalListeners.orValue([])).all(listener, !has(listener.targetGroupIPType)
      || (self.loadBalancerType != 'classic' && (listener.targetGroupIPType != 'ipv6' || parent.?network.?vpc.?ipv6.hasValue())))
  message: can have a targetGroupIPType only if it is not classic, and ipv6 only if the VPC has IPv6
- name: disabled-load-balancer
  path: spec.loadBalancerType
  each: |-
    self != 'disabled' || [
      'name', 'crossZoneLoadBalancing', 'subnets', 'healthCheckProtocol', 'additionalSecurityGroups', 'additionalListeners',
      'ingressRules', 'preserveClientIP', 'disableHostsRewrite', 'targetGroupIPType'
    ].all(key, parent[?key].orValue(false) in [false, []])
  message: cannot be disabled while the load balancer has a name, subnets, listeners, rules or other settings
