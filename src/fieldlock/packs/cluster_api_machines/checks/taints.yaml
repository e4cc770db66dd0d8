# The taints of a machine.
- name: taint-keys
  path: spec[*].key
  each: |-
    !format.qualifiedName().validate(self).hasValue()
    && (self == 'node.kubernetes.io/out-of-service' || !self.matches(r'^node\.(cloudprovider\.)?kubernetes\.io/'))
    && !(self in [
      'node.cluster.x-k8s.io/uninitialized', 'node.cluster.x-k8s.io/outdated-revision', 'node-role.kubernetes.io/master'])
  message: must be a label key that Kubernetes and Cluster API do not keep for themselves
