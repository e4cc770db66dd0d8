# Cluster API's own kinds: what deleting them destroys, and that a ClusterClass is not expanded.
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

python:
  cluster-api-cluster:
    checks:
      - &not-expanded
        name: not-expanded
        function: checks.topology_changed
        path: spec.topology
        operations: [update]
        severity: warning
        atAdmission: false
        message: the ClusterClass was not expanded, so the objects that it generates are not checked
  cluster-api-cluster-class:
    checks:
      - {<<: *not-expanded, function: checks.class_changed, path: spec}
