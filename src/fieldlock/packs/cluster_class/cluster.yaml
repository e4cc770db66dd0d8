apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-class-cluster
spec:
  description: What Cluster API refuses in a Cluster. Deleting the object deletes the cluster, so nothing here replaces.
  match: {group: cluster.x-k8s.io, kind: Cluster}
  upstream: {name: Cluster API, version: v1.14}
  hint: Revert it. Deleting the Cluster to create it again would destroy the cluster.
  deletionLoses: the cluster, its machines and everything that runs on them
  enforcedBy: webhook422
  defaultsComplete: true

  defaults:
    - path: spec.topology.version
      over: anything
      when: |-
        type(object.?spec.?topology.?version.orValue(0)) == string && !object.spec.topology.version.startsWith('v')
      expression: "'v' + object.spec.topology.version"

  fields:
    - {path: spec.controlPlaneRef, rule: noRemove}
    - {path: spec.infrastructureRef, rule: noRemove}

  checks:
    - name: name
      path: metadata.name
      expression: size(object.metadata.?name.orValue('')) <= 63
      message: must have at most 63 characters, as it becomes the value of a label
    - name: not-empty
      versions: [v1beta2]  # The releases that served only v1beta1 allowed it.
      path: spec
      expression: "['topology', 'controlPlaneRef', 'infrastructureRef'].exists(key, key in object.?spec.orValue({}))"
      message: needs a topology, a controlPlaneRef or an infrastructureRef
    - &kept
      name: control-plane-kept
      path: spec.controlPlaneRef
      operations: [update]
      when: oldObject.?spec.?controlPlaneRef.?name.hasValue()
      each: "['apiVersion', 'apiGroup', 'kind', 'name'].exists(key, self[?key].orValue('') != '')"
      message: cannot be emptied
    - <<: *kept
      name: infrastructure-kept
      path: spec.infrastructureRef
      when: oldObject.?spec.?infrastructureRef.?name.hasValue()
    - name: pod-ranges
      path: spec.clusterNetwork.pods.cidrBlocks
      expression: object.?spec.?clusterNetwork.?pods.?cidrBlocks.orValue([]).all(block, isCIDR(block))
      message: &ranges each item must be a CIDR range, such as 10.0.0.0/16
    - name: service-ranges
      path: spec.clusterNetwork.services.cidrBlocks
      expression: object.?spec.?clusterNetwork.?services.?cidrBlocks.orValue([]).all(block, isCIDR(block))
      message: *ranges
    - name: version
      path: spec.topology.version
      when: &has-topology object.?spec.?topology.hasValue()
      expression: |-
        type(object.spec.topology.?version.orValue(0)) == string && isSemver(object.spec.topology.version.substring(1))
      message: must be a version with three numbers, such as v1.33.2
    - name: upgrade-concurrency
      path: metadata.annotations["topology.cluster.x-k8s.io/upgrade-concurrency"]
      when: *has-topology
      expression: |-
        string(object.metadata.?annotations[?'topology.cluster.x-k8s.io/upgrade-concurrency'].orValue('1'))
          .matches('^[+]?0*[1-9][0-9]*$')
      message: must be a whole number, and at least 1
