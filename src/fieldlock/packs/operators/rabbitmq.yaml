# From internal/scaling, internal/resource/statefulset.go and the reconciler.
# The Cluster Operator's webhook compares nothing with the old object. These are the controller's limits.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-rabbitmq-cluster}
spec:
  match: {group: rabbitmq.com, kind: RabbitmqCluster}
  upstream: {name: rabbitmq, version: v2.22.3}
  enforcedBy: controller
  whenIgnored: the operator stops reconciling the cluster until the change is taken back
  deletionLoses: the broker, with the queues and messages on its volumes
  hint: Create a second cluster, and move the messages to it with a shovel or federation.
  defaults:
    - {path: spec.replicas, value: 1}
    - {path: spec.persistence.storage, value: 10Gi}
  fields:
    - path: spec.replicas
      rule: noDecrease
      when: object.spec.replicas != 0 && !object.spec.?override.?statefulSet.?spec.?replicas.hasValue()
      message: cannot be lowered, except to 0
    - path: spec.persistence.storage
      rule: noDecrease
      compare: quantity
      when: &own-template "!object.spec.?override.?statefulSet.?spec.?volumeClaimTemplates.hasValue()"
    - name: ephemeral-storage
      path: spec.persistence.storage
      rule: oneWay
      refuse: {from: 0}
      compare: quantity
      message: a cluster that was created without volumes cannot get them
    - path: spec.persistence.storageClassName
      rule: fixedIfBoth
      when: *own-template
      whenIgnored: the claims keep their class
    - name: default-class
      path: spec.persistence.storageClassName
      when: has(object.spec.persistence.storageClassName) != has(oldObject.spec.persistence.storageClassName)
      severity: warning
      message: the claims keep the class that they were created with
    - &kept
      path: spec.override.statefulSet.spec.serviceName
      rule: fixedIfBoth
      whenIgnored: the StatefulSet keeps the old value
    - {<<: *kept, path: spec.override.statefulSet.spec.selector}
    - {path: spec.override.statefulSet.spec.podManagementPolicy, rule: fixedIfBoth}
