# PersistentVolumeClaims.
include: [labels, volumes]

kinds:
  PersistentVolumeClaim:
    findLoss: claims.data_lost
    locks:
      - path: spec.accessModes
        remedy: &migrate >-
          create a claim with a new name, copy the data to it or restore a snapshot, and point the pods at it
      - {path: spec.volumeMode, remedy: *migrate}
      - {path: spec.selector, remedy: *migrate}
      - {path: spec.dataSource, remedy: *migrate}
      - {path: spec.dataSourceRef, remedy: *migrate}
      - {path: spec.resources, allows: [spec.resources.requests.storage], remedy: *migrate}
      - {path: spec.storageClassName, condition: once it is set, find: claims.class_changes, remedy: *migrate}
      - path: metadata.annotations["volume.beta.kubernetes.io/storage-class"]
        find: claims.class_annotation_changes
        remedy: move its value to spec.storageClassName
      - path: spec.volumeName
        condition: once it is set
        find: claims.volume_changes
        remedy: >-
          put the name back, or create a claim with a new name, copy the data to it or restore a snapshot,
          and point the pods at it
      - path: spec.resources.requests.storage
        condition: until the claim is bound
        when: claims.is_unbound
        remedy: wait until the claim is bound, or delete it and create it again
      - path: spec.resources.requests.storage
        rule: cannot shrink
        find: claims.shrinkage
        remedy: >-
          keep the old size, or create a claim with a new name, copy the data to it or restore a snapshot,
          and point the pods at it
      - path: spec.resources.requests.storage
        rule: can grow only
        condition: if the claim's StorageClass allows expansion
        action: reject
        find: claims.refused_growth
        remedy: >-
          set allowVolumeExpansion on the StorageClass if its driver can expand volumes, or create a claim with a new
          name, copy the data to it or restore a snapshot, and point the pods at it
      - path: spec.volumeAttributesClassName
        rule: can change only
        condition: while the claim is bound, and cannot be removed once it is in effect
        find: claims.attributes_class_changes
        remedy: wait until the claim is bound, and name another class rather than none

types:
  PersistentVolumeClaimSpec:
    defaults: [claims.fill_sources]
