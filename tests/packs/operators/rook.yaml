object:
  apiVersion: ceph.rook.io/v1
  kind: CephCluster
  spec: {storage: {storageClassDeviceSets: [{name: a, count: 3}]}}
warned:
  - {"spec.storage.storageClassDeviceSets[0].count": 2}
  - {"spec.storage.storageClassDeviceSets[0].encrypted": true}
  - {spec.cleanupPolicy.confirmation: yes-really-destroy-data}
accepted: [{"spec.storage.storageClassDeviceSets[0].count": 6, "spec.storage.storageClassDeviceSets[0].encrypted": false, spec.cleanupPolicy.confirmation: "", spec.mon.count: 5}]
loses: [{}]
keeps: [{spec.external.enable: true}]
---
object:
  apiVersion: ceph.rook.io/v1
  kind: CephBlockPool
  spec: {erasureCoded: {dataChunks: 2, codingChunks: 1}}
refused:
  - {spec.erasureCoded.dataChunks: 4}
  - {spec.erasureCoded.codingChunks: 2}
  - {spec.erasureCoded: null, spec.replicated.size: 3}
accepted: [{spec.replicated.size: 2, spec.erasureCoded: {dataChunks: 0, codingChunks: 0}, old: {spec: {replicated: {size: 3}}}}]
loses: [{}]
---
object:
  apiVersion: ceph.rook.io/v1
  kind: CephFilesystem
  spec: {dataPools: [{name: a, replicated: {size: 3}}, {name: b, erasureCoded: {dataChunks: 2, codingChunks: 1}}]}
refused:
  - {"spec.dataPools[1].erasureCoded.dataChunks": 4}
  - {"spec.dataPools[0].erasureCoded": {dataChunks: 2, codingChunks: 1}}
accepted:
  - {"spec.dataPools[0].replicated.size": 2}
  - {"spec.dataPools[0]": null}
loses: [{}]
keeps:
  - {spec.preserveFilesystemOnDelete: true}
  - {spec.preservePoolsOnDelete: true}
---
object:
  apiVersion: ceph.rook.io/v1
  kind: CephFilesystem
  spec: {dataPools: [{replicated: {size: 3}}, {erasureCoded: {dataChunks: 2, codingChunks: 1}}]}
refused:
  - {"spec.dataPools[1].erasureCoded.dataChunks": 4}
  - {"spec.dataPools[1].erasureCoded.codingChunks": 2}
accepted: [{"spec.dataPools[0].replicated.size": 2}]
---
object:
  apiVersion: ceph.rook.io/v1
  kind: CephObjectStore
  spec: {dataPool: {erasureCoded: {dataChunks: 2, codingChunks: 1}}}
refused:
  - {spec.dataPool.erasureCoded.dataChunks: 4}
  - {spec.dataPool.erasureCoded.codingChunks: 2}
accepted: [{spec.gateway.instances: 2}]
loses: [{}]
keeps:
  - {spec.preservePoolsOnDelete: true}
  - {spec.dataPool: null, spec.zone.name: east}
---
object:
  apiVersion: ceph.rook.io/v1
  kind: CephObjectZone
  spec: {zoneGroup: a}
loses: [{spec.preservePoolsOnDelete: false}]
keeps: [{}]
---
object:
  apiVersion: ceph.rook.io/v1
  kind: CephFilesystemSubVolumeGroup
  spec: {filesystemName: a}
loses: [{metadata.annotations: {rook.io/force-deletion: "true"}}]
keeps: [{}]
---
object:
  apiVersion: ceph.rook.io/v1
  kind: CephBlockPoolRadosNamespace
  spec: {blockPoolName: a}
loses: [{metadata.annotations: {rook.io/force-deletion: "true"}}]
keeps: [{}]
---
object:
  apiVersion: objectbucket.io/v1alpha1
  kind: ObjectBucketClaim
  spec: {bucketName: a}
loses: [{}]
