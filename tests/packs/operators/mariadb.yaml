object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: MariaDB
  spec:
    rootPasswordSecretKeyRef: {name: root, key: password}
    serviceAccountName: db
    affinity: {}
    storage: {size: 10Gi}
    galera: {enabled: true, config: {reuseStorageVolume: false, volumeClaimTemplate: {storageClassName: fast}}}
    replication: {enabled: false}
    metrics: {username: stats, exporter: {affinity: {antiAffinityEnabled: true}}}
    bootstrapFrom: {backupRef: {name: a}, volumeSnapshotRef: {name: a}, backupContentType: Logical, s3: {bucket: a}, azureBlob: {prefix: a}, volume: {nfs: {path: /a}}}
refused:
  - {spec.database: other}
  - {spec.username: other}
  - {spec.timeZone: other}
  - {spec.serviceAccountName: other}
  - {spec.rootPasswordSecretKeyRef.name: other}
  - {spec.connection.secretName: other}
  - {spec.primaryConnection.secretName: other}
  - {spec.secondaryConnection.secretName: other}
  - {spec.storage.storageClassName: other}
  - {spec.galera.config.volumeClaimTemplate.storageClassName: other}
  - {spec.metrics.username: other}
  - {spec.metrics.exporter.priorityClassName: other}
  - {spec.rootEmptyPassword: true}
  - {spec.affinity.antiAffinityEnabled: true}
  - {spec.storage.ephemeral: true}
  - {spec.galera.config.reuseStorageVolume: true}
  - {spec.galera.gtidDomainId: 7}
  - {spec.galera.serverId: 7}
  - {spec.replication.gtidDomainId: 7}
  - {spec.replication.serverIdStartIndex: 7}
  - {spec.bootstrapFrom.backupRef.name: other}
  - {spec.bootstrapFrom.volumeSnapshotRef.name: other}
  - {spec.bootstrapFrom.s3.bucket: other}
  - {spec.bootstrapFrom.azureBlob.prefix: other}
  - {spec.bootstrapFrom.volume.nfs.path: other}
  - {spec.bootstrapFrom.stagingStorage.volume.nfs.path: other}
  - {spec.bootstrapFrom.backupContentType: Physical}
  - {spec.bootstrapFrom.targetRecoveryTime: "2026-01-01T00:00:00Z"}
  - {spec.metrics.exporter.affinity.antiAffinityEnabled: false}
  - {spec.storage.size: 5Gi}
  - {spec.storage.volumeClaimTemplate.resources.requests.storage: 5Gi, old: {spec.storage: {volumeClaimTemplate: {resources: {requests: {storage: 10Gi}}}}}}
warned: [{spec.rootPasswordSecretKeyRef: {name: root, key: password}, old: {spec.rootPasswordSecretKeyRef: null}}]
accepted:
  - {spec.replicas: 3, spec.storage.size: 20Gi, spec.priorityClassName: high}
  - {spec.rootEmptyPassword: false, spec.storage.ephemeral: false, spec.rootPasswordSecretKeyRef.generate: false}
  - {spec.bootstrapFrom: null, spec.galera: null, spec.metrics: null}
  - {spec.affinity.antiAffinityEnabled: true, spec.replication.gtidDomainId: 7, old: {spec.affinity: null, spec.replication: null}}
loses:
  - {spec.storage.pvcRetentionPolicy.whenDeleted: Delete}
  - {spec.storage.ephemeral: true}
keeps: [{}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: MaxScale
  spec:
    mariaDbRef: {name: main}
    serviceAccountName: job
    affinity: {}
    monitor: {module: mariadbmon}
    connection: {secretName: a}
    services: [{name: a, router: readwritesplit, listener: {port: 3306}}]
    auth:
      generate: true
      deleteDefaultAdmin: true
      adminPasswordSecretKeyRef: {name: a, key: a}
      adminUsername: a
      metricsUsername: a
      clientUsername: a
      serverUsername: a
      monitorUsername: a
      syncUsername: a
      clientMaxConnections: 30
      serverMaxConnections: 30
      monitorMaxConnections: 30
      syncMaxConnections: 30
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.serviceAccountName: other}
  - {spec.priorityClassName: high}
  - {spec.affinity.antiAffinityEnabled: true}
  - {spec.monitor.module: galeramon}
  - {spec.connection.secretName: b}
  - {"spec.services[0].router": readconnroute}
  - {"spec.services[0].listener.port": 3307}
  - {spec.auth.adminUsername: b}
  - {spec.auth.metricsUsername: b}
  - {spec.auth.clientUsername: b}
  - {spec.auth.serverUsername: b}
  - {spec.auth.monitorUsername: b}
  - {spec.auth.syncUsername: b}
  - {spec.auth.adminPasswordSecretKeyRef.name: b}
  - {spec.auth.clientMaxConnections: 60}
  - {spec.auth.serverMaxConnections: 60}
  - {spec.auth.monitorMaxConnections: 60}
  - {spec.auth.syncMaxConnections: 60}
  - {spec.auth.generate: false}
  - {spec.auth.deleteDefaultAdmin: false}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.replicas: 3, spec.auth: null}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: Database
  spec:
    mariaDbRef: {name: main}
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.name: other}
  - {spec.characterSet: utf8mb4}
  - {spec.collate: utf8_bin}
  - {spec.mariaDbRef.waitForIt: false}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.characterSet: utf8, spec.collate: utf8_general_ci}]
loses: [{}]
keeps: [{spec.cleanupPolicy: Skip}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: User
  spec:
    mariaDbRef: {name: main}
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.name: other}
  - {spec.host: "%"}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.maxUserConnections: 20}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: Grant
  spec:
    mariaDbRef: {name: main}
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.database: other}
  - {spec.table: other}
  - {spec.username: other}
  - {spec.host: other}
  - {spec.grantOption: true}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.database: "*", spec.table: "*", spec.grantOption: false, spec.privileges: [SELECT]}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: Connection
  spec: {secretName: a}
refused: [{spec.secretName: b}]
accepted: [{spec.username: other}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: Backup
  spec:
    mariaDbRef: {name: main}
    serviceAccountName: job
    affinity: {}
    maxRetention: 720h
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.serviceAccountName: other}
  - {spec.priorityClassName: high}
  - {spec.affinity.antiAffinityEnabled: true}
  - {spec.restartPolicy: Never}
  - {spec.storage.s3.bucket: other}
  - {spec.stagingStorage.volume.nfs.path: /a}
  - {spec.maxRetention: 24h}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.maxRetention: 720h0m0s, spec.restartPolicy: OnFailure, spec.schedule.cron: "@daily"}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: PhysicalBackup
  spec:
    mariaDbRef: {name: main}
    serviceAccountName: job
    schedule: {cron: "@daily"}
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.serviceAccountName: other}
  - {spec.priorityClassName: high}
  - {spec.restartPolicy: Never}
  - {spec.storage.s3.bucket: other}
  - {spec.stagingStorage.volume.nfs.path: /a}
  - {spec.schedule.cron: "@hourly"}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.maxRetention: 24h, spec.schedule.suspend: true}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: PointInTimeRecovery
  spec: {compression: gzip}
refused: [{spec.compression: bzip2}]
accepted: [{spec.archiveTimeout: 2h}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: Restore
  spec:
    mariaDbRef: {name: main}
    serviceAccountName: job
    affinity: {}
    backupRef: {name: a}
    s3: {bucket: a}
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.serviceAccountName: other}
  - {spec.priorityClassName: high}
  - {spec.affinity.antiAffinityEnabled: true}
  - {spec.restartPolicy: Never}
  - {spec.backupRef.name: b}
  - {spec.s3.bucket: b}
  - {spec.targetRecoveryTime: "2026-01-01T00:00:00Z"}
  - {spec.stagingStorage.volume.nfs.path: /a}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.backoffLimit: 1}]
---
object:
  apiVersion: k8s.mariadb.com/v1alpha1
  kind: SqlJob
  spec:
    mariaDbRef: {name: main}
    serviceAccountName: job
    affinity: {}
    sqlConfigMapKeyRef: {name: a}
refused:
  - {spec.mariaDbRef.name: other}
  - {spec.serviceAccountName: other}
  - {spec.priorityClassName: high}
  - {spec.affinity.antiAffinityEnabled: true}
  - {spec.restartPolicy: Never}
  - {spec.sql: other}
  - {spec.sqlConfigMapKeyRef.name: other}
  - {spec.username: other}
  - {spec.passwordSecretKeyRef.name: other}
  - {spec.database: other}
  - {spec.dependsOn: [{name: a}]}
accepted: [{spec.mariaDbRef.waitForIt: true, spec.schedule.cron: "@daily"}]
