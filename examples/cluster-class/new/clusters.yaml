apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: heron, namespace: fleet}
spec:
  topology:
    classRef: {name: aks}
    version: v1.33.2
    workers:
      machinePools:
        - {class: system, name: core, replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: otter, namespace: fleet}
spec:
  topology:
    classRef: {name: aks}
    version: v1.33.2
    workers:
      machinePools:
        - {class: system, name: core, replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: stoat, namespace: fleet}
spec:
  topology:
    classRef: {name: aks}
    version: v1.33.2
    workers:
      machinePools:
        - {class: system, name: core, replicas: 3}
