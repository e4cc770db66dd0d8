# Nodes, Leases, and the classes that pods are scheduled by.
include: [placement]

kinds:
  Node:
    locks:
      - &onceSet
        path: spec.podCIDR
        condition: once it is set
        find: changes.once_set
        remedy: &reregister drain the node, delete it, and let it register again
      - {<<: *onceSet, path: spec.podCIDRs}
      - {<<: *onceSet, path: spec.providerID}
      - {path: spec.externalID, remedy: *reregister}
  Lease: {rechecksName: false, anyFinalizer: true}
  PriorityClass:
    rechecksName: false
    locks:
      - path: value
        remedy: &newClass delete the class and create it again, or give it a new name; running pods are not affected
      - {path: preemptionPolicy, remedy: *newClass}
  RuntimeClass:
    anyFinalizer: true
    locks:
      - {path: handler, remedy: *newClass}

types:
  NodeSpec:
    defaults: [nodes.fill_node]
    formats: {podCIDRs: addresses.NETWORK, since 1.36: {podCIDRs: addresses.STRICT_NETWORK}}
    checks:
      - {unique: taints, by: [key, effect]}
      - addresses.check_families(podCIDRs)
  Taint:
    formats: {key: QUALIFIED_NAME, value: LABEL_VALUE}
  LeaseSpec:
    formats: {leaseDurationSeconds: {min: 1}, leaseTransitions: {min: 0}}
  PriorityClass:
    checks:
      - forbidden: [metadata.name]
        when: &systemClass {metadata.name: {startsWith: [system-]}}
        unless:
          - {metadata.name: [system-cluster-critical], value: [2000000000]}
          - {metadata.name: [system-node-critical], value: [2000001000]}
        message: cannot start with system-
      - forbidden: [value]
        when: {value: {min: 1000000001}}
        unless: *systemClass
        message: must be at most 1000000000
  RuntimeClass:
    formats: {handler: DNS_LABEL}
  Overhead:
    checks: [resources.check_amounts(podFixed)]
  Scheduling:
    checks:
      - labels: nodeSelector
      - {unique: tolerations, by: [key, operator, value, effect]}
