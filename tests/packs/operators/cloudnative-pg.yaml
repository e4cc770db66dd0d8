object:
  apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  spec:
    instances: 3
    imageName: registry.example.com:5000/postgresql:16.4-2
    storage: {size: 20Gi, storageClass: fast}
    walStorage: {pvcTemplate: {resources: {requests: {storage: 5Gi}}}}
    tablespaces: [{name: a, storage: {size: 2Gi}}, {name: b, storage: {size: 1Gi}}]
    postgresql: {parameters: {max_connections: "100"}}
refused:
  - {spec.storage.size: 10Gi}
  - {spec.storage: {storageClass: fast, pvcTemplate: {resources: {requests: {storage: 1Gi}}}}}
  - {spec.walStorage.pvcTemplate.resources.requests.storage: 4Gi}
  - {spec.walStorage: null}
  - {"spec.tablespaces[1].storage.size": 500Mi}
  - {"spec.tablespaces[0]": null}
  - {spec.tablespaces: null}
  - {spec.postgresUID: 1000}
  - {spec.postgresGID: null, old: {spec.postgresGID: 102}}
  - {spec.replicationSlots.highAvailability.slotPrefix: slot_}
  - {spec.postgresql.parameters.wal_level: minimal}
  - {spec.imageName: "postgresql:15.8"}
  - {spec.imageName: "postgresql:15-bookworm@sha256:17ab", old: {spec.imageName: "postgresql:14.9"}}
  - {spec.imageCatalogRef.major: 15, spec.imageName: null}
  - {spec.postgresql.parameters.max_connections: "200", spec.imageName: "postgresql:16.5", old: {spec.primaryUpdateMethod: switchover}}
warned:
  - {spec.storage.storageClass: slow}
  - {spec.walStorage.storageClass: slow}
  - {"spec.tablespaces[0].storage.storageClass": slow}
  - {spec.bootstrap.recovery.source: old}
accepted:
  - {spec.instances: 1}
  - {spec.storage.size: 30Gi}
  - {spec.storage.size: 20480Mi}
  - {spec.storage: {storageClass: fast, pvcTemplate: {resources: {requests: {storage: 20Gi}}}}}
  - {spec.walStorage: {size: 1Gi, storageClass: fast}, old: {spec.walStorage: null}}
  - {spec.tablespaces: [{name: c, storage: {size: 1Mi}}, {name: b, storage: {size: 1Gi}}, {name: a, storage: {size: 3Gi}}]}
  - {spec.postgresUID: 26, spec.postgresGID: 26, spec.replicationSlots.highAvailability.slotPrefix: _cnpg_}
  - {spec.replicationSlots.highAvailability.slotPrefix: slot_, old: {spec.replicationSlots.highAvailability.enabled: false}}
  - {spec.postgresql.parameters.wal_level: replica, old: {spec.postgresql.parameters.wal_level: minimal}}
  - {spec.imageName: "postgresql:16.1"}
  - {spec.imageName: "postgresql:17.2", spec.postgresql.parameters.max_connections: "200"}
  - {spec.imageName: "postgresql:15.8", old: {spec.imageName: null}}
  - {spec.imageName: "postgresql:15.8", old: {status.pgDataImageInfo.majorVersion: 15}}
  - {spec.imageCatalogRef.major: 16, spec.imageName: null}
  - {spec.postgresql.parameters.max_connections: "200", old: {spec.primaryUpdateMethod: switchover}}
  - {spec.storage.size: 1Gi, spec.postgresUID: 1, metadata.annotations: {cnpg.io/validation: disabled}}
loses: [{}]
---
object: {apiVersion: postgresql.cnpg.io/v1, kind: Database, spec: {name: app}}
loses: [{spec.databaseReclaimPolicy: delete}]
keeps: [{}]
