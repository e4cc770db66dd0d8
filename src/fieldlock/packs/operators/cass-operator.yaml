# From the CassandraDatacenter webhook, which answers 403.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-cass-operator-cassandra-datacenter}
spec:
  match: {group: cassandra.datastax.com, kind: CassandraDatacenter}
  upstream: {name: cass-operator, version: v1.32.0}
  enforcedBy: webhookPlain
  when: object.metadata.?annotations[?'cassandra.datastax.com/bypass-webhook-validations'].orValue('') != 'true'
  deletionLoses: the datacenter and the data on its volumes
  deletionLosesWhen: object.metadata.?annotations[?'cassandra.datastax.com/delete-pvc'].orValue('') != 'false'
  hint: Add a second datacenter with the new settings, rebuild it from this one, and then decommission this one.
  defaults:
    - {path: spec.racks, value: [{name: default}]}
  fields:
    - path: spec.clusterName
    - {path: spec.datacenterName, compare: emptyIsAbsent}
    - {path: spec.allowMultipleNodesPerWorker, compare: zeroIsAbsent}
    - {path: spec.superuserSecretName, compare: emptyIsAbsent}
    - {path: spec.serviceAccount, compare: emptyIsAbsent}
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.resources.requests.storage
      rule: noDecrease
      compare: quantity
    - name: storage-grows
      path: spec.storageConfig.cassandraDataVolumeClaimSpec.resources.requests.storage
      rule: fixedIfBoth
      compare: quantity
      when: >-
        object.metadata.?annotations[?'cassandra.datastax.com/allow-storage-changes'].orValue('') != 'true'
        && cel.bind(sizes, [oldObject, object].map(side,
            string(side.spec.?storageConfig.?cassandraDataVolumeClaimSpec.?resources.?requests.?storage.orValue(''))),
          sizes.all(size, isQuantity(size)) && quantity(sizes[0]).isLessThan(quantity(sizes[1])))
      message: cannot grow unless an annotation allows it
      hint: 'Add the annotation cassandra.datastax.com/allow-storage-changes: "true".'
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.storageClassName
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.accessModes
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.volumeMode
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.volumeName
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.volumeAttributesClassName
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.selector
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.dataSource
    - path: spec.storageConfig.cassandraDataVolumeClaimSpec.dataSourceRef
    - {path: spec.storageConfig.cassandraDataVolumeClaimSpec.resources.limits, compare: [quantity, emptyIsAbsent]}
    - {path: "spec.racks[*]", rule: noRemove, message: a rack cannot be removed}
    - {path: "spec.racks[*].name", message: "racks cannot be renamed or reordered, and a new one goes at the end"}
    - {path: "spec.racks[*].zone", rule: unsetOnly, compare: emptyIsAbsent}
    - name: racks-need-nodes
      path: spec.racks
      rule: fixedIfBoth
      when: >-
        cel.bind(added, size(object.spec.racks) - size(oldObject.spec.racks), added > 0 && size(oldObject.spec.racks) > 0
          && (object.spec.size <= oldObject.spec.size
            || object.spec.size - oldObject.spec.size < added * (oldObject.spec.size / size(oldObject.spec.racks))))
      message: each new rack needs as many nodes as the smallest rack has
      hint: Raise spec.size by that much in the same change.
