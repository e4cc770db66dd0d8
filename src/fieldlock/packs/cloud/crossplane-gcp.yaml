# Merged over crossplane.yaml. tables/crossplane-gcp.json has the generated locks.
policy:
  deletionLoses: the Google Cloud resource

kinds:
  Bucket.storage:
    locks:
      - {path: spec.forProvider.retentionPolicy.isLocked, answer: provider, default: false, only: [{from: [true], to: [false]}]}
  DatabaseInstance.sql:
    locks:
      # A disk that resizes itself may be larger than the manifest says.
      - path: spec.forProvider.settings.diskSize
        answer: provider
        only: decrease
        when: >-
          [object.spec.?forProvider.?settings.orValue({})].flatten()
            .exists(settings, !settings.?diskAutoresize.orValue(true))
      - path: spec.forProvider.settings.diskType
        answer: provider
        only: [{from: [PD_SSD], to: [PD_HDD]}, {from: [PD_HDD], to: [PD_SSD]}]
  Disk.compute: &disk
    locks: [{path: spec.forProvider.size, answer: provider, only: decrease}]
  RegionDisk.compute: *disk
  Instance.redis:
    locks: [{path: spec.forProvider.redisVersion, answer: provider, only: decrease}]
  NodePool.container:
    free: [spec.forProvider.initialNodeCount]  # Crossplane drops it from the diff.
  Subnetwork.compute:
    locks: [{path: spec.forProvider.ipCidrRange, answer: provider, only: narrowerRange}]
