# The kinds that stand for something inside a MariaDB, and its jobs. From the `webhook` tags in api/v1alpha1.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-database}
spec:
  match: {group: k8s.mariadb.com, kind: Database}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  hint: "Set cleanupPolicy: Skip in an earlier change, so that the database outlives the object."
  deletionLoses: the database and its tables
  deletionLosesWhen: object.spec.?cleanupPolicy.orValue('') != 'Skip'
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
    - {path: spec.characterSet, value: utf8}
    - {path: spec.collate, value: utf8_general_ci}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - {path: spec.name, compare: emptyIsAbsent}
    - path: spec.characterSet
    - path: spec.collate
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-user}
spec:
  match: {group: k8s.mariadb.com, kind: User}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  onChange: replace
  hint: Deleting the object drops the account with its privileges, unless its cleanupPolicy is Skip.
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - {path: spec.name, compare: emptyIsAbsent}
    - {path: spec.host, compare: emptyIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-grant}
spec:
  match: {group: k8s.mariadb.com, kind: Grant}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  onChange: replace
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
    - {path: spec.database, value: "*"}
    - {path: spec.table, value: "*"}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - path: spec.database
    - path: spec.table
    - path: spec.username
    - path: spec.host
    - {path: spec.grantOption, compare: zeroIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-connection}
spec:
  match: {group: k8s.mariadb.com, kind: Connection}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  onChange: replace
  fields:
    - {path: spec.secretName, rule: setOnce, filled: {by: the operator}}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-backup}
spec:
  match: {group: k8s.mariadb.com, kind: Backup}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  hint: Create a Backup of another name.
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
    - {path: spec.restartPolicy, value: OnFailure}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - {path: spec.storage, compare: quantity}
    - {path: spec.stagingStorage, compare: quantity}
    - {path: spec.maxRetention, compare: duration, rule: setOnce, filled: {by: the operator}}
    - {path: spec.serviceAccountName, rule: setOnce, filled: {by: the operator}}
    - path: spec.priorityClassName
    - {path: spec.affinity.antiAffinityEnabled, when: has(object.spec.affinity) && has(oldObject.spec.affinity)}
    - {path: spec.restartPolicy, enum: [Always, OnFailure, Never]}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-physical-backup}
spec:
  match: {group: k8s.mariadb.com, kind: PhysicalBackup}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  hint: Create a PhysicalBackup of another name.
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
    - {path: spec.restartPolicy, value: OnFailure}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - {path: spec.storage, compare: quantity}
    - {path: spec.stagingStorage, compare: quantity}
    - {path: spec.schedule.cron, compare: emptyIsAbsent, when: has(object.spec.schedule) && has(oldObject.spec.schedule)}
    - {path: spec.serviceAccountName, rule: setOnce, filled: {by: the operator}}
    - path: spec.priorityClassName
    - {path: spec.restartPolicy, enum: [Always, OnFailure, Never]}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-point-in-time-recovery}
spec:
  match: {group: k8s.mariadb.com, kind: PointInTimeRecovery}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  fields:
    - {path: spec.compression, compare: emptyIsAbsent, hint: Archive to a new PointInTimeRecovery.}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-restore}
spec:
  match: {group: k8s.mariadb.com, kind: Restore}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  hint: A Restore that is created again runs again, and overwrites the databases. If you mean that, give it a new name.
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
    - {path: spec.restartPolicy, value: OnFailure}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - {path: spec.backupRef, rule: setOnce}
    - {path: spec.s3, rule: setOnce}
    - path: spec.targetRecoveryTime
    - {path: spec.stagingStorage, compare: quantity}
    - {path: spec.serviceAccountName, rule: setOnce, filled: {by: the operator}}
    - path: spec.priorityClassName
    - {path: spec.affinity.antiAffinityEnabled, when: has(object.spec.affinity) && has(oldObject.spec.affinity)}
    - {path: spec.restartPolicy, enum: [Always, OnFailure, Never]}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-mariadb-sql-job}
spec:
  match: {group: k8s.mariadb.com, kind: SqlJob}
  upstream: {name: mariadb, version: v26.6.0}
  enforcedBy: webhook422
  hint: A SqlJob that is created again runs its SQL again. If you mean that, give it a new name.
  defaults:
    - {path: spec.mariaDbRef.waitForIt, value: true, createParents: false}
    - {path: spec.restartPolicy, value: OnFailure}
  fields:
    - {path: spec.mariaDbRef, compare: emptyIsAbsent}
    - path: spec.sql
    - {path: spec.sqlConfigMapKeyRef, rule: setOnce, filled: {by: the operator}}
    - path: spec.username
    - path: spec.passwordSecretKeyRef
    - path: spec.database
    - {path: spec.dependsOn, compare: emptyIsAbsent}
    - {path: spec.serviceAccountName, rule: setOnce, filled: {by: the operator}}
    - path: spec.priorityClassName
    - {path: spec.affinity.antiAffinityEnabled, when: has(object.spec.affinity) && has(oldObject.spec.affinity)}
    - {path: spec.restartPolicy, enum: [Always, OnFailure, Never]}
