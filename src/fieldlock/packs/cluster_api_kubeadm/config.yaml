# Nothing in these kinds is locked. Their checks are included from pack.yaml.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-kubeadm-config
spec:
  match: {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, template: KubeadmConfigTemplate}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
  sensitive: ["spec.files[*].content", "spec.users[*].passwd"]
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-kubeadm-config-template
spec:
  match: {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
