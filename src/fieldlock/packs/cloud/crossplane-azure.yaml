# Merged over crossplane.yaml. tables/crossplane-azure.json has the generated locks.
policy:
  deletionLoses: the Azure resource

# These share the group of ResourceGroup, and stand for nothing in Azure.
notOurs:
  - ClusterProviderConfig.azure.m.upbound.io
  - ProviderConfig.azure.m.upbound.io
  - ProviderConfig.azure.upbound.io
  - ProviderConfigUsage.azure.m.upbound.io
  - ProviderConfigUsage.azure.upbound.io
  - StoreConfig.azure.upbound.io

kinds:
  Account.storage:
    locks:
      - path: spec.forProvider.accountReplicationType
        answer: provider
        only: [{from: &local [LRS, GRS, RAGRS], to: &zonal [ZRS, GZRS, RAGZRS]}, {from: *zonal, to: *local}]
      - path: spec.forProvider.accountKind
        answer: provider
        default: StorageV2
        only: [{from: [StorageV2, BlobStorage, BlockBlobStorage, FileStorage], to: [Storage, BlobStorage, BlockBlobStorage, FileStorage]}]
  FlexibleServer.dbformysql:
    locks: [{path: spec.forProvider.storage.sizeGb, answer: provider, only: decrease}]
  FlexibleServer.dbforpostgresql:
    locks:
      - {path: spec.forProvider.administratorLogin, answer: provider}
      - {path: spec.forProvider.storageMb, answer: provider, only: decrease}
      - {path: spec.forProvider.version, answer: provider, only: decrease}
  KubernetesCluster.containerservice:
    locks: [{path: spec.forProvider.oidcIssuerEnabled, answer: provider, only: [{from: [true], to: [false]}]}]
  RedisCache.cache:
    locks:
      - path: spec.forProvider.skuName
        answer: provider
        only: [{from: [Premium], to: [Standard, Basic]}, {from: [Standard], to: [Basic]}]
