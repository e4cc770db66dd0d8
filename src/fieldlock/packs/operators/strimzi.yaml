# Strimzi has no webhook. From StorageDiff.java and BatchingTopicController.java.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-strimzi-kafka-node-pool}
spec:
  match: {group: kafka.strimzi.io, kind: KafkaNodePool}
  upstream: {name: strimzi, version: 1.2.0}
  enforcedBy: controller
  whenIgnored: the operator ignores every change of the storage, and keeps the old one
  hint: Add a node pool with the new storage, move the partitions to it, and then remove this one.
  deletionLoses: the messages on the pool's volumes
  deletionLosesWhen: &loses >-
    ([object.spec.storage] + object.spec.storage.?volumes.orValue([])).exists(volume,
      volume.?deleteClaim.orValue(false) || volume.?type.orValue('') == 'ephemeral')
  fields:
    - {path: spec.storage.type, rule: fixedIfBoth}
    - {path: spec.storage.size, rule: noDecrease, compare: quantity, when: has(object.spec.storage.size)}
    - &same-type {path: spec.storage.class, when: "object.spec.storage.?type == oldObject.spec.storage.?type"}
    - {<<: *same-type, path: spec.storage.selector, compare: emptyIsAbsent}
    - {<<: *same-type, path: spec.storage.sizeLimit}
    - {path: "spec.storage.volumes[id].type"}
    - {path: "spec.storage.volumes[id].size", rule: noDecrease, compare: quantity}
    - {path: "spec.storage.volumes[id].class"}
    - {path: "spec.storage.volumes[id].selector", compare: emptyIsAbsent}
    - {path: "spec.storage.volumes[id].sizeLimit"}
    - <<: *same-type
      path: spec.storage.volumes[id]
      rule: noRemove
      severity: warning
      message: the partitions on a removed volume are not moved, and deleteClaim deletes its claims
      hint: Move them to the other volumes first.
    - &quorum
      path: spec.replicas
      when: "[oldObject, object].all(side, 'controller' in side.spec.?roles.orValue([]))"
      severity: warning
      message: the set of controllers is fixed when a cluster is created, and Strimzi does not support changing it
      hint: Scale brokers in a pool that has no controller role.
    - <<: *quorum
      path: spec.roles
      when: ('controller' in oldObject.spec.?roles.orValue([])) != ('controller' in object.spec.?roles.orValue([]))
  checks:
    - name: deletion
      path: spec
      operations: [delete]
      severity: warning
      expression: *loses
      message: its claims stay behind, but a pool of another name does not find them, and starts empty
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-strimzi-kafka-topic}
spec:
  match: {group: kafka.strimzi.io, kind: KafkaTopic}
  upstream: {name: strimzi, version: 1.2.0}
  enforcedBy: controller
  whenIgnored: the topic stays as it is, and the object is no longer Ready
  when: &managed object.metadata.?annotations[?'strimzi.io/managed'].orValue('') != 'false'
  deletionLoses: the topic and its messages
  deletionLosesWhen: *managed
  hint: Create a second topic, and move its producers and consumers.
  defaults:
    - {path: spec.topicName, expression: object.metadata.name}
  fields:
    - path: spec.topicName
    - {path: spec.partitions, rule: noDecrease, when: has(object.spec.partitions)}
    - path: spec.replicas
      rule: fixedIfBoth
      severity: warning
      message: can change only if the cluster runs Cruise Control
      hint: Otherwise reassign the partitions with Kafka's own tools first.
