# From StorageDiff.java. 0.45 is the last release to use the storage in a Kafka object itself.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-strimzi-kafka}
spec:
  match: {group: kafka.strimzi.io, kind: Kafka}
  upstream: {name: strimzi, version: 0.45.0}
  enforcedBy: controller
  whenIgnored: the operator ignores every change of the storage, and keeps the old one
  when: >-
    has(object.spec.kafka.storage)
    && object.metadata.?annotations[?'strimzi.io/node-pools'].orValue('') != 'enabled'
  hint: Move to node pools, and add one with the new storage.
  deletionLoses: the messages on the brokers' volumes
  deletionLosesWhen: >-
    has(object.spec.kafka.storage)
    && object.metadata.?annotations[?'strimzi.io/node-pools'].orValue('') != 'enabled'
    && ([object.spec.kafka.storage] + object.spec.kafka.storage.?volumes.orValue([])).exists(volume,
      volume.?deleteClaim.orValue(false) || volume.?type.orValue('') == 'ephemeral')
  fields:
    - {path: spec.kafka.storage.type, rule: fixedIfBoth}
    - {path: spec.kafka.storage.size, rule: noDecrease, compare: quantity, when: has(object.spec.kafka.storage.size)}
    - &same-type {path: spec.kafka.storage.class, when: "object.spec.kafka.storage.?type == oldObject.spec.kafka.?storage.?type"}
    - {<<: *same-type, path: spec.kafka.storage.selector, compare: emptyIsAbsent}
    - {<<: *same-type, path: spec.kafka.storage.sizeLimit}
    - {path: "spec.kafka.storage.volumes[id].type"}
    - {path: "spec.kafka.storage.volumes[id].size", rule: noDecrease, compare: quantity}
    - {path: "spec.kafka.storage.volumes[id].class"}
    - {path: "spec.kafka.storage.volumes[id].selector", compare: emptyIsAbsent}
    - {path: "spec.kafka.storage.volumes[id].sizeLimit"}
    - <<: *same-type
      path: spec.kafka.storage.volumes[id]
      rule: noRemove
      severity: warning
      message: the partitions on a removed volume are not moved, and deleteClaim deletes its claims
      hint: Move them to the other volumes first.
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-strimzi-kafka-zookeeper}
spec:
  match: {group: kafka.strimzi.io, kind: Kafka}
  upstream: {name: strimzi, version: 0.45.0}
  enforcedBy: controller
  whenIgnored: the operator ignores every change of the storage, and keeps the old one
  when: >-
    has(object.spec.zookeeper) && object.metadata.?annotations[?'strimzi.io/kraft'].orValue('') != 'enabled'
  hint: Create a second Kafka cluster, and mirror the topics to it.
  deletionLoses: the cluster's metadata on ZooKeeper's volumes
  deletionLosesWhen: object.spec.?zookeeper.?storage.?deleteClaim.orValue(false)
  fields:
    - {path: spec.zookeeper.storage.type, rule: fixedIfBoth}
    - {path: spec.zookeeper.storage.size, rule: noDecrease, compare: quantity, when: has(object.spec.zookeeper.storage.size)}
    - &same-type {path: spec.zookeeper.storage.class, when: "object.spec.zookeeper.storage.?type == oldObject.spec.?zookeeper.?storage.?type"}
    - {<<: *same-type, path: spec.zookeeper.storage.selector, compare: emptyIsAbsent}
    - {<<: *same-type, path: spec.zookeeper.storage.sizeLimit}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-strimzi-kafka-lifecycle}
spec:
  match: {group: kafka.strimzi.io, kind: Kafka}
  upstream: {name: strimzi, version: 1.2.0}
  enforcedBy: controller
  fields:
    - path: spec.kafka.version
      rule: noDecrease
      compare: semver
      when: >-
        has(oldObject.spec.kafka.version) && has(object.spec.kafka.version)
        && string(object.spec.kafka.version).find('^[0-9]+[.][0-9]+')
          != string(oldObject.spec.kafka.version).find('^[0-9]+[.][0-9]+')
      severity: warning
      message: a downgrade fails unless the cluster's metadata version is no newer than the lower release
      hint: Compare it with status.kafkaMetadataVersion.
  checks:
    - name: deletion
      path: spec
      operations: [delete]
      severity: warning
      expression: "false"
      message: the brokers stop, and a cluster of another name does not find the claims that stay behind
