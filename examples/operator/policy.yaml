apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: broker
spec:
  description: A Broker is one pod with a volume that can grow.
  match: {group: example.com, kind: Broker}
  deletionLoses: the broker's messages
  related:
    class: {group: storage.k8s.io, kind: StorageClass, name: object.spec.storageClass}

  fields:
    - path: spec.storageClass
    - {path: spec.storage, rule: noDecrease, compare: quantity}
  checks:
    - name: expandable
      path: spec.storage
      when: quantity(object.spec.storage).isGreaterThan(quantity(oldObject.spec.storage))
      expression: "!has(related.class) || related.class.?allowVolumeExpansion.orValue(false)"
      message: cannot grow, as its StorageClass does not allow volume expansion

  # What a Broker consists of. `derive` fills in the rest.
  defaults:
    - path: spec.resources
      over: anything
      value:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          spec: {accessModes: [ReadWriteOnce]}
        - apiVersion: v1
          kind: Service
          spec:
            clusterIP: None
            ports: [{name: client, port: 4222}]
        - apiVersion: apps/v1
          kind: StatefulSet
          spec:
            replicas: 1
            template:
              spec:
                containers:
                  - name: broker
                    volumeMounts: [{name: data, mountPath: /data}]
            volumeClaimTemplates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteOnce]}

  embedded:
    kinds:
      - {kind: PersistentVolumeClaim, readyWhen: object.status.phase == 'Bound'}
      - {kind: Service, readyWhen: "true"}
      - group: apps
        kind: StatefulSet
        readyWhen: >-
          object.status.observedGeneration >= object.metadata.generation
          && object.status.readyReplicas >= object.spec.replicas

  derive:
    # The StatefulSet's pod uses the claim of this name. It is the claim that grows.
    - {target: &claim {kind: PersistentVolumeClaim}, path: metadata.name, expression: "'data-' + object.metadata.name + '-0'"}
    - {target: *claim, path: spec.storageClassName, expression: related.class.metadata.name}
    - {target: *claim, path: spec.resources.requests.storage, expression: object.spec.storage}

    - {target: &service {kind: Service}, path: metadata.name, expression: object.metadata.name}
    - {target: *service, path: spec.selector.broker, expression: object.metadata.name}

    - {target: &set {group: apps, kind: StatefulSet}, path: metadata.name, expression: object.metadata.name}
    - {target: *set, path: spec.serviceName, expression: object.metadata.name}
    - {target: *set, path: spec.selector.matchLabels.broker, expression: object.metadata.name}
    - {target: *set, path: spec.template.metadata.labels.broker, expression: object.metadata.name}
    - target: *set
      path: spec.template.spec.containers[name=broker].image
      expression: object.spec.image
    - target: *set
      path: spec.volumeClaimTemplates[metadata.name=data].spec.storageClassName
      expression: related.class.metadata.name
    # The API server refuses any change to a claim template.
    - target: *set
      path: spec.volumeClaimTemplates[metadata.name=data].spec.resources.requests.storage
      expression: object.spec.storage
      createOnly: true
