# From pkg/operator/ceph. Rook has no webhook.
# Ceph fixes a pool's type and its erasure coding when the pool is created; a replicated pool has
# no chunks, so the locks on those also catch a change of type.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-ceph-cluster}
spec:
  match: {group: ceph.rook.io, kind: CephCluster}
  upstream: {name: rook, version: v1.20.6}
  enforcedBy: controller
  deletionLoses: the Ceph cluster, and with it every volume and bucket that it serves
  deletionLosesWhen: "!object.spec.?external.?enable.orValue(false)"
  fields:
    - path: spec.storage.storageClassDeviceSets[name].count
      rule: noDecrease
      severity: warning
      message: lowering it removes no OSD
      hint: Take each OSD out of Ceph and purge it by hand.
    - path: spec.storage.storageClassDeviceSets[name].encrypted
      compare: zeroIsAbsent
      severity: warning
      message: only new OSDs follow this
    - path: spec.cleanupPolicy.confirmation
      rule: oneWay
      refuse: {to: yes-really-destroy-data}
      severity: warning
      message: the operator stops managing the cluster, and wipes its disks once the object is deleted
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-ceph-block-pool}
spec:
  match: {group: ceph.rook.io, kind: CephBlockPool}
  upstream: {name: rook, version: v1.20.6}
  enforcedBy: controller
  whenIgnored: the pool keeps the layout that it was created with
  hint: Create a second pool, and move the data to it.
  deletionLoses: the pool, as soon as it holds no RBD image, or at once if the object has rook.io/force-deletion
  fields:
    - {path: spec.erasureCoded.dataChunks, compare: zeroIsAbsent}
    - {path: spec.erasureCoded.codingChunks, compare: zeroIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-ceph-filesystem}
spec:
  match: {group: ceph.rook.io, kind: CephFilesystem}
  upstream: {name: rook, version: v1.20.6}
  enforcedBy: controller
  whenIgnored: the pool keeps the layout that it was created with
  hint: Add a second data pool, and move the files to it.
  deletionLoses: the file system and its files
  deletionLosesWhen: >-
    size(object.spec.?dataPools.orValue([])) > 0
    && !object.spec.?preserveFilesystemOnDelete.orValue(false) && !object.spec.?preservePoolsOnDelete.orValue(false)
  fields:
    # A pool without a name is named after its place in the list.
    - &named
      path: spec.dataPools[name].erasureCoded.dataChunks
      compare: zeroIsAbsent
      when: "[oldObject, object].all(side, size(side.spec.dataPools.filter(pool, !has(pool.name))) <= 1)"
    - {<<: *named, path: "spec.dataPools[name].erasureCoded.codingChunks"}
    - &unnamed
      path: spec.dataPools[*].erasureCoded.dataChunks
      compare: zeroIsAbsent
      when: >-
        cel.bind(pools, oldObject.spec.dataPools + object.spec.dataPools,
          size(pools) > 2 && pools.all(pool, !has(pool.name)))
    - {<<: *unnamed, path: "spec.dataPools[*].erasureCoded.codingChunks"}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-ceph-object-store}
spec:
  match: {group: ceph.rook.io, kind: CephObjectStore}
  upstream: {name: rook, version: v1.20.6}
  enforcedBy: controller
  whenIgnored: the pool keeps the layout that it was created with
  hint: Create a second object store, and copy the buckets to it.
  deletionLoses: the object store's pools, with their buckets
  deletionLosesWhen: has(object.spec.dataPool) && !object.spec.?preservePoolsOnDelete.orValue(false)
  fields:
    - &chunks
      path: spec.dataPool.erasureCoded.dataChunks
      compare: zeroIsAbsent
      when: has(object.spec.dataPool) && has(oldObject.spec.dataPool)
    - {<<: *chunks, path: spec.dataPool.erasureCoded.codingChunks}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-ceph-object-zone}
spec:
  match: {group: ceph.rook.io, kind: CephObjectZone}
  upstream: {name: rook, version: v1.20.6}
  deletionLoses: the zone's pools, with their buckets
  deletionLosesWhen: "!object.spec.?preservePoolsOnDelete.orValue(true)"
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-ceph-filesystem-sub-volume-group}
spec:
  match: {group: ceph.rook.io, kind: CephFilesystemSubVolumeGroup}
  upstream: {name: rook, version: v1.20.6}
  deletionLoses: the subvolumes in the group
  deletionLosesWhen: object.metadata.?annotations[?'rook.io/force-deletion'].orValue('').lowerAscii() == 'true'
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-ceph-block-pool-rados-namespace}
spec:
  match: {group: ceph.rook.io, kind: CephBlockPoolRadosNamespace}
  upstream: {name: rook, version: v1.20.6}
  deletionLoses: the RBD images in the namespace
  deletionLosesWhen: object.metadata.?annotations[?'rook.io/force-deletion'].orValue('').lowerAscii() == 'true'
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rook-object-bucket-claim}
spec:
  match: {group: objectbucket.io, kind: ObjectBucketClaim}
  upstream: {name: rook, version: v1.20.6}
  deletionLoses: the bucket and its objects, unless its StorageClass retains them
