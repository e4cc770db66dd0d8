apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-class-class
spec:
  description: What Cluster API refuses in a ClusterClass. The checks read both API versions, so they are in Python.
  match: {group: cluster.x-k8s.io, kind: ClusterClass}
  upstream: {name: Cluster API, version: v1.14}
  enforcedBy: webhook422
  defaultsComplete: true
