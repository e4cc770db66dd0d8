apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata:
  name: broker
spec:
  old:
    apiVersion: example.com/v1
    kind: Broker
    metadata: {name: orders, namespace: shop}
    spec: {image: "broker:1", storage: 10Gi, storageClass: expandable}
  related:
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: expandable}, allowVolumeExpansion: true}
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fixed}}
  cases:
    - name: a new image reaches the container
      patch: {spec: {image: "broker:2"}}
      expect: update
      loses: false
      derived:
        - target: &set {group: apps, kind: StatefulSet}
          path: spec.template.spec.containers[name=broker].image
          value: "broker:2"
    - name: the claim grows, and the claim template stays
      patch: {spec: {storage: 20Gi}}
      expect: update
      derived:
        - {target: &claim {kind: PersistentVolumeClaim}, path: spec.resources.requests.storage, value: 20Gi}
        - {target: *set, path: "spec.volumeClaimTemplates[0].spec.resources.requests.storage", value: 10Gi}
    - name: storage cannot shrink
      patch: {spec: {storage: 5Gi}}
      expect: reject
    - name: storage cannot grow in a class that does not expand
      old: {spec: {storageClass: fixed}}
      patch: {spec: {storage: 20Gi}}
      expect: reject
    - name: the class cannot change
      patch: {spec: {storageClass: fixed}}
      expect: reject
    - name: the class is optional
      create: {spec: {storageClass: null}}
      expect: create
      warnings: []
      derived:
        - {target: *claim, path: spec.storageClassName, value: null}
    - name: deleting a broker loses its messages
      delete: true
      expect: delete
      loses: messages
