object:
  apiVersion: cassandra.datastax.com/v1beta1
  kind: CassandraDatacenter
  spec:
    clusterName: events
    size: 4
    racks: [{name: a, zone: one}, {name: b}]
    storageConfig: {cassandraDataVolumeClaimSpec: {resources: {requests: {storage: 20Gi}}}}
refused:
  - {spec.clusterName: other}
  - {spec.datacenterName: other}
  - {spec.superuserSecretName: other}
  - {spec.serviceAccount: other}
  - {spec.allowMultipleNodesPerWorker: true}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.resources.requests.storage: 40Gi}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.resources.requests.storage: 10Gi, metadata.annotations: {cassandra.datastax.com/allow-storage-changes: "true"}}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.storageClassName: slow, metadata.annotations: {cassandra.datastax.com/allow-storage-changes: "true"}}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.volumeName: other}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.volumeAttributesClassName: other}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.dataSource: {name: other}}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.dataSourceRef: {name: other}}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.accessModes: [ReadWriteMany]}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.volumeMode: Block}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.selector.matchLabels: {a: b}}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.resources.limits.storage: 1Ti}
  - {"spec.racks[1]": null}
  - {spec.racks: [{name: b}, {name: a}]}
  - {"spec.racks[0].zone": two}
  - {spec.racks: [{name: a}, {name: b}, {name: c}], spec.size: 5}
  - {spec.racks: [{name: a}], old: {spec.racks: null}}
accepted:
  - {spec.size: 6, spec.allowMultipleNodesPerWorker: false, spec.datacenterName: ""}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.resources.requests.storage: 20480Mi}
  - {spec.storageConfig.cassandraDataVolumeClaimSpec.resources.requests.storage: 40Gi, metadata.annotations: {cassandra.datastax.com/allow-storage-changes: "true"}}
  - {"spec.racks[0].zone": null}
  - {spec.racks: [{name: a}, {name: b}, {name: c}], spec.size: 6}
  - {spec.racks: [{name: default}], old: {spec.racks: null}}
  - {spec.clusterName: other, metadata.annotations: {cassandra.datastax.com/bypass-webhook-validations: "true"}}
loses: [{}]
keeps: [{metadata.annotations: {cassandra.datastax.com/delete-pvc: "false"}}]
