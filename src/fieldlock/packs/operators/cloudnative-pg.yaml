# From internal/webhook/v1/cluster_webhook.go. The checks of sizes and of the major version are in cloudnative_pg.py.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-cloudnative-pg-cluster}
spec:
  match: {group: postgresql.cnpg.io, kind: Cluster}
  upstream: {name: cloudnative-pg, version: v1.30.0}
  enforcedBy: webhook422
  when: object.metadata.?annotations[?'cnpg.io/validation'].orValue('') != 'disabled'
  deletionLoses: the PostgreSQL cluster and the data on its volumes
  hint: Create a second cluster, and bootstrap it from this one or from a backup.
  defaults:
    - {path: spec.postgresUID, value: 26}
    - {path: spec.postgresGID, value: 26}
    - {path: spec.replicationSlots.highAvailability.slotPrefix, value: _cnpg_}
  fields:
    - path: spec.postgresUID
    - path: spec.postgresGID
    - {path: spec.walStorage, rule: noRemove}
    - {path: "spec.tablespaces[name]", rule: noRemove, message: a tablespace cannot be removed}
    - path: spec.replicationSlots.highAvailability.slotPrefix
      when: oldObject.spec.replicationSlots.highAvailability.?enabled.orValue(true)
      message: cannot be changed while the slots are in use
      hint: Set highAvailability.enabled to false in an earlier change.
    - path: spec.postgresql.parameters.wal_level
      rule: oneWay
      refuse: {to: minimal}
      message: can be minimal only in a new cluster
    - name: image-with-parameters
      path: spec.postgresql.parameters
      compare: emptyIsAbsent
      when: >-
        object.spec.?primaryUpdateMethod.orValue('') == 'switchover'
        && has(object.spec.imageName) && has(oldObject.spec.imageName)
        && object.spec.imageName != oldObject.spec.imageName
      message: cannot change together with the image while primaryUpdateMethod is switchover
      hint: Change the image and the parameters in two steps.
    - &storage-class
      path: spec.storage.storageClass
      severity: warning
      enforcedBy: controller
      message: only the volumes of new instances follow this
      hint: Re-create the instances one by one, each with its claims, starting with the replicas.
    - <<: *storage-class
      path: spec.walStorage.storageClass
      when: has(oldObject.spec.walStorage) && has(object.spec.walStorage)
    - {<<: *storage-class, path: "spec.tablespaces[name].storage.storageClass"}
    - path: spec.bootstrap
      severity: warning
      enforcedBy: controller
      message: a cluster is bootstrapped once, so this does not initialise or restore it again
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-cloudnative-pg-database}
spec:
  match: {group: postgresql.cnpg.io, kind: Database}
  upstream: {name: cloudnative-pg, version: v1.30.0}
  deletionLoses: the database and its tables
  deletionLosesWhen: object.spec.?databaseReclaimPolicy.orValue('retain') == 'delete'
