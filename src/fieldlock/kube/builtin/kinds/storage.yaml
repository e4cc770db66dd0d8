# PersistentVolumes and the kinds of the storage group.
include: [labels, volumes]

kinds:
  PersistentVolume:
    findLoss: volumes.data_lost
    locks:
      - path: spec
        condition: in the volume's source, but for adding csi.controllerExpandSecretRef
        allows:
          - spec.accessModes
          - spec.capacity
          - spec.claimRef
          - spec.mountOptions
          - spec.nodeAffinity
          - spec.persistentVolumeReclaimPolicy
          - spec.storageClassName
          - spec.volumeAttributesClassName
          - spec.volumeMode
        find: volumes.source_changes
        remedy: &newVolume >-
          set the reclaim policy to Retain, then delete the PersistentVolume and its claim and create them again
      - {path: spec.volumeMode, remedy: *newVolume}
      - path: spec.nodeAffinity
        condition: once it is set, but for beta labels to stable
        find: volumes.affinity_changes
        remedy: *newVolume
      - path: spec.volumeAttributesClassName
        rule: cannot be removed
        find: changes.removals
        remedy: name another class instead
  StorageClass:
    judgesUnchanged: true
    locks:
      - path: parameters
        find: changes.of_strict_map
        evenIfUnchanged: true
        remedy: &newClass delete the class and create it again, or give it a new name; existing volumes are not affected
      - {path: provisioner, remedy: *newClass}
      - {path: reclaimPolicy, remedy: *newClass}
      - {path: volumeBindingMode, remedy: *newClass}
  VolumeAttributesClass:
    locks:
      - {path: driverName, remedy: *newClass}
      - {path: parameters, remedy: *newClass}
  CSIDriver:
    rechecksName: false
    locks:
      - path: spec.attachRequired
        remedy: &newDriver delete the CSIDriver and create it again; volumes that are mounted are not affected
      - {path: spec.volumeLifecycleModes, remedy: *newDriver}
  CSINode:
    locks:
      - path: spec.drivers
        condition: for a driver that stays
        since 1.35: {allows: ["spec.drivers[*].allocatable"]}
        find: volumes.driver_changes
        remedy: remove the driver, then add it again
  CSIStorageCapacity:
    locks: [path: nodeTopology, path: storageClassName]
  VolumeAttachment:
    locks: [path: spec]

types:
  PersistentVolume:
    defaults:
      - {in: spec, set: {persistentVolumeReclaimPolicy: Retain, volumeMode: Filesystem}}
    checks: [volumes.check_capacity]
  PersistentVolumeSpec:
    formats: {storageClassName: DNS_SUBDOMAIN, volumeAttributesClassName: DNS_SUBDOMAIN}
    checks:
      - required: [accessModes]
      - volumes.check_access_modes
      - volumes.check_one_source(accessModes, capacity, claimRef, mountOptions, nodeAffinity,
        persistentVolumeReclaimPolicy, storageClassName, volumeAttributesClassName, volumeMode)
      - {required: [nodeAffinity], when: {local: set}, message: is required for a local volume}
      - {required: [csi], when: {volumeAttributesClassName: set}, message: is required with volumeAttributesClassName}
  VolumeNodeAffinity:
    checks: [required: [required]]
  CSIPersistentVolumeSource:
    formats: {driver: DRIVER_NAME}
    checks:
      - in: [controllerPublishSecretRef, controllerExpandSecretRef, nodePublishSecretRef, nodeExpandSecretRef]
        checks: [volumes.check_secret_reference]
  StorageClass:
    keepsEmpty: [parameters]
    formats: {provisioner: {anyCase: QUALIFIED_NAME}, reclaimPolicy: {orEmpty: [Delete, Retain]}}
    checks:
      - keys: {parameters: NOT_EMPTY}
      - {forbidden: [allowedTopologies], when: conditions.repeats(allowedTopologies), message: cannot repeat a term}
  TopologySelectorTerm:
    checks:
      - required: [matchLabelExpressions]
      - {unique: matchLabelExpressions, by: [key]}
  TopologySelectorLabelRequirement:
    formats: {key: QUALIFIED_NAME}
    checks: [unique: values]
  VolumeAttributesClass:
    formats: {driverName: {anyCase: QUALIFIED_NAME}}
    checks: [required: [parameters], keys: {parameters: NOT_EMPTY}]
  CSIDriverSpec:
    defaults: [since 1.37: [set: {preventPodSchedulingIfMissing: false}]]
    formats:
      fsGroupPolicy: [ReadWriteOnceWithFSType, File, None]
      nodeAllocatableUpdatePeriodSeconds: {min: 10}
      volumeLifecycleModes: [Persistent, Ephemeral]
    checks:
      - since 1.35:
          - {forbidden: [serviceAccountTokenInSecrets], unless: {tokenRequests: set}, message: needs tokenRequests}
      - forbidden: [tokenRequests]
        when: conditions.repeats(tokenRequests, audience)
        message: cannot repeat an audience
  TokenRequest:
    formats: {expirationSeconds: {min: 600, max: 4294967296}}
  CSINodeDriver:
    formats: {name: DRIVER_NAME, nodeID: {maxBytes: 256}, topologyKeys: QUALIFIED_NAME}
    checks: [unique: topologyKeys]
  VolumeNodeResources:
    formats: {count: {min: 0}}
  CSIStorageCapacity:
    formats: {storageClassName: DNS_SUBDOMAIN, capacity: resources.NOT_NEGATIVE_AMOUNT}
  VolumeAttachmentSpec:
    formats: {attacher: DRIVER_NAME, nodeName: DNS_SUBDOMAIN}
  VolumeAttachmentSource:
    formats: {persistentVolumeName: DNS_SUBDOMAIN}
    checks:
      - exactlyOne: [persistentVolumeName, inlineVolumeSpec]
      - {in: inlineVolumeSpec, required: [csi]}
