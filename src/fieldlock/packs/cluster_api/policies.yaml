apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-cluster
spec:
  match: {group: cluster.x-k8s.io, kind: Cluster}
  deletionLoses: the cluster, its machines and everything that runs on them
  defaultsComplete: true
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-machine-pool
spec:
  match: {group: cluster.x-k8s.io, kind: MachinePool}
  deletionLoses: the pool's machines
  defaultsComplete: true
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-cluster-class
spec:
  match: {group: cluster.x-k8s.io, kind: ClusterClass}
  defaultsComplete: true
