# The Go template that names machines. What a function or a condition in it gives is not worked out.
- name: naming-random
  path: spec
  each: self == '' || self.contains('{{ .random }}')
  message: must contain {{ .random }}, spelt with those spaces
- name: naming-variables
  path: spec
  each: |-
    self.findAll(r'\{\{ *\.[\w.]+ *\}\}').all(action, action.find(r'[\w.]+') in [
      '.random', '.cluster.name', object.kind.startsWith('Kubeadm') ? '.kubeadmControlPlane.name' : '.machineSet.name'])
  message: can use only .random, .cluster.name and the name of the MachineSet or KubeadmControlPlane
- name: naming-characters
  path: spec
  each: self.matches(r'^([-.a-z0-9]|\{\{.*\}\})*$') && !self.matches('^[-.]|[-.]$')
  message: must give names of lower-case letters and digits, with hyphens and dots only inside
