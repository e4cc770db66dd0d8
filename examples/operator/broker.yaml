apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: expandable}
provisioner: csi.example.com
allowVolumeExpansion: true
---
apiVersion: example.com/v1
kind: Broker
metadata: {name: orders, namespace: default}
spec:
  image: registry.example.com/broker:2.10
  storage: 10Gi
  storageClass: expandable
