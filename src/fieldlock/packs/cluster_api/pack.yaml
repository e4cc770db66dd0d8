# Cluster API's own kinds: what deleting them destroys.
admission: true
kinds:
  - group: cluster.x-k8s.io
    kind: Cluster
    plural: clusters
    file: policies.yaml
  - group: cluster.x-k8s.io
    kind: MachinePool
    plural: machinepools
    file: policies.yaml
    scale: true
  - group: cluster.x-k8s.io
    kind: ClusterClass
    plural: clusterclasses
    file: policies.yaml
