# From the `webhook` tags in api/v1alpha1. A lock inside a block holds only if both sides have the block.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-mariadb}
spec:
  match: {group: k8s.mariadb.com, kind: MariaDB}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  hint: Create a second MariaDB, and bootstrap it from a backup of this one.
  deletionLoses: the databases on its volumes
  deletionLosesWhen: &loses >-
    object.spec.?storage.?pvcRetentionPolicy.?whenDeleted.orValue('') == 'Delete'
    || object.spec.?storage.?ephemeral.orValue(false)
  defaults:
    - {path: spec.storage.ephemeral, value: false}
    - {path: spec.rootEmptyPassword, value: false}
  fields:
    - {path: spec.database, hint: Declare a Database instead.}
    - {path: spec.username, hint: Declare a User and a Grant instead.}
    - path: spec.timeZone
    - path: spec.rootEmptyPassword
    - {path: spec.rootPasswordSecretKeyRef, compare: zeroIsAbsent, rule: setOnce, filled: {by: the operator}}
    - {path: spec.serviceAccountName, rule: setOnce, filled: {by: the operator}}
    - {path: spec.affinity.antiAffinityEnabled, when: has(object.spec.affinity) && has(oldObject.spec.affinity)}
    - &connection {path: spec.connection, hint: Declare a Connection instead.}
    - {<<: *connection, path: spec.primaryConnection}
    - {<<: *connection, path: spec.secondaryConnection}
    - path: spec.storage.ephemeral
    - {path: spec.storage.storageClassName, compare: emptyIsAbsent}
    - &size
      path: spec.storage.size
      rule: noDecrease
      compare: quantity
      enforcedBy: webhookPlain
      when: has(object.spec.storage.size)
    - <<: *size
      path: spec.storage.volumeClaimTemplate.resources.requests.storage
      when: object.spec.storage.?volumeClaimTemplate.?resources.?requests.?storage.hasValue()
    - &galera {path: spec.galera.gtidDomainId, when: has(object.spec.galera) && has(oldObject.spec.galera)}
    - {<<: *galera, path: spec.galera.serverId}
    - {<<: *galera, path: spec.galera.config.reuseStorageVolume, rule: fixedIfBoth}
    - {<<: *galera, path: spec.galera.config.volumeClaimTemplate, rule: fixedIfBoth, compare: quantity}
    - &replication {path: spec.replication.gtidDomainId, when: has(object.spec.replication) && has(oldObject.spec.replication)}
    - {<<: *replication, path: spec.replication.serverIdStartIndex}
    - {path: spec.metrics.username, rule: fixedIfBoth}
    - path: spec.metrics.exporter.priorityClassName
      when: "[oldObject, object].all(side, side.spec.?metrics.?exporter.hasValue())"
    - {path: spec.metrics.exporter.affinity.antiAffinityEnabled, rule: fixedIfBoth}
    - &bootstrap {path: spec.bootstrapFrom.targetRecoveryTime, when: has(object.spec.bootstrapFrom) && has(oldObject.spec.bootstrapFrom)}
    - {<<: *bootstrap, path: spec.bootstrapFrom.stagingStorage, compare: quantity}
    - {<<: *bootstrap, path: spec.bootstrapFrom.backupRef, rule: setOnce}
    - {<<: *bootstrap, path: spec.bootstrapFrom.volumeSnapshotRef, rule: setOnce}
    - {<<: *bootstrap, path: spec.bootstrapFrom.backupContentType, rule: setOnce}
    - {<<: *bootstrap, path: spec.bootstrapFrom.s3, rule: setOnce}
    - {<<: *bootstrap, path: spec.bootstrapFrom.azureBlob, rule: setOnce}
    - {<<: *bootstrap, path: spec.bootstrapFrom.volume, rule: setOnce}
  checks:
    - name: deletion
      path: spec
      operations: [delete]
      severity: warning
      expression: *loses
      message: its claims stay behind, but an object of another name does not find them, and starts empty
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-max-scale}
spec:
  match: {group: k8s.mariadb.com, kind: MaxScale}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  hint: Create a MaxScale of another name, and move the clients to it.
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - {path: spec.serviceAccountName, rule: setOnce, filled: {by: the operator}}
    - path: spec.priorityClassName
    - {path: spec.affinity.antiAffinityEnabled, when: has(object.spec.affinity) && has(oldObject.spec.affinity)}
    - {path: spec.monitor.module, rule: fixedIfBoth}
    - path: spec.services[*].router
    - path: spec.services[*].listener.port
    - {path: spec.auth.generate, rule: fixedIfBoth}
    - {path: spec.auth.adminUsername, rule: fixedIfBoth}
    - {path: spec.auth.adminPasswordSecretKeyRef, compare: zeroIsAbsent, rule: fixedIfBoth}
    - {path: spec.auth.deleteDefaultAdmin, rule: fixedIfBoth}
    - {path: spec.auth.metricsUsername, rule: fixedIfBoth}
    - {path: spec.auth.clientUsername, rule: fixedIfBoth}
    - {path: spec.auth.clientMaxConnections, rule: fixedIfBoth}
    - {path: spec.auth.serverUsername, rule: fixedIfBoth}
    - {path: spec.auth.serverMaxConnections, rule: fixedIfBoth}
    - {path: spec.auth.monitorUsername, rule: fixedIfBoth}
    - {path: spec.auth.monitorMaxConnections, rule: fixedIfBoth}
    - {path: spec.auth.syncUsername, rule: fixedIfBoth}
    - {path: spec.auth.syncMaxConnections, rule: fixedIfBoth}
    - {path: spec.connection.secretName, rule: fixedIfBoth}
