# The spec of a MachineDeployment or a MachineSet.
- name: selector-matches
  path: spec.template.metadata.labels
  each: |-
    object.spec.?selector.?matchLabels.orValue({}).all(key, value, self[?key] == optional.of(value))
    && object.spec.?selector.?matchExpressions.orValue([]).all(term,
      (term.key in self && (size(term.?values.orValue([])) == 0 || self[term.key] in term.values))
      != (term.operator in ['NotIn', 'DoesNotExist']))
  message: must match spec.selector
- name: control-plane-taint
  path: spec.template.spec.taints[*].key
  each: self != 'node-role.kubernetes.io/control-plane'
  message: is only for the machines of a control plane
- name: preflight-checks
  path: metadata.annotations["machineset.cluster.x-k8s.io/skip-preflight-checks"]
  each: |-
    self == '' || self.split(',').all(name, name.trim() in [
      'All', 'KubeadmVersionSkew', 'KubernetesVersionSkew', 'ControlPlaneIsStable', 'ControlPlaneVersionSkew'])
  message: >-
    can list only All, KubeadmVersionSkew, KubernetesVersionSkew, ControlPlaneIsStable and ControlPlaneVersionSkew
