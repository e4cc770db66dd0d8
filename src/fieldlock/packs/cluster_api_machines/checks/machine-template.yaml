# The spec of a MachineDeployment, a MachineSet or a MachinePool.
- name: one-cluster
  path: spec.clusterName
  each: parent.?template.?spec.?clusterName.orValue(self) == self
  message: must be the same as spec.template.spec.clusterName
- name: bootstrap
  path: spec.template.spec.bootstrap
  each: has(self.dataSecretName) || self.?configRef.orValue({}).exists(key, key in ['apiVersion', 'apiGroup', 'kind', 'name'])
  message: &needs-bootstrap needs a configRef or a dataSecretName
- name: bootstrap
  path: spec.template.spec.bootstrap
  operations: [update]
  when: oldObject.spec.?template.?spec.?bootstrap.hasValue()
  expression: object.?spec.?template.?spec.?bootstrap.hasValue()
  message: *needs-bootstrap
- name: autoscaler-bounds
  path: metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"]
  each: |-
    has(object.spec.replicas) || parent[?'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size']
      .optMap(most, [self, most].all(bound, bound.matches(r'^[-+]?\d+$'))).orValue(true)
  enforcedBy: webhookPlain
  message: must be a whole number, and so must the max-size, since spec.replicas is worked out from them
