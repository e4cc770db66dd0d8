apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-gcp-machine
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: GCPMachine, template: GCPMachineTemplate}
  upstream: {name: cluster-api-provider-gcp, version: 5e0bb3b}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Create one under a new name, and refer to that one. Cluster API then replaces the machines.
  deletionLoses: the Compute Engine instance and its disks
  sensitive: [spec.rootDiskEncryptionKey.suppliedKey, "spec.additionalDisks[*].encryptionKey.suppliedKey"]
  defaults:
    - {path: spec.ipForwarding, value: Enabled}

  # All of the spec is locked, but for the members that only the template's list below has.
  fields:
    - {path: spec.additionalDisks, compare: emptyIsAbsent}
    - {path: spec.additionalMetadata, compare: emptyIsAbsent}
    - {path: spec.aliasIPRanges, compare: emptyIsAbsent}
    - {path: spec.confidentialCompute}
    - {path: spec.guestAccelerators, compare: emptyIsAbsent}
    - {path: spec.image}
    - {path: spec.imageFamily}
    - {path: spec.instanceType}
    - {path: spec.ipForwarding}
    - {path: spec.onHostMaintenance}
    - {path: spec.preemptible, compare: zeroIsAbsent}
    - {path: spec.provisioningModel}
    - {path: spec.publicIP}
    - {path: spec.resourceManagerTags, compare: emptyIsAbsent}
    - {path: spec.rootDeviceSize, compare: zeroIsAbsent}
    - {path: spec.rootDeviceType}
    - {path: spec.rootDiskEncryptionKey}
    - {path: spec.serviceAccounts}
    - {path: spec.shieldedInstanceConfig}
    - {path: spec.subnet}
    - &in-template {path: spec.additionalLabels, kinds: [GCPMachineTemplate], compare: emptyIsAbsent}
    - {<<: *in-template, path: spec.additionalNetworkTags}
    - {<<: *in-template, path: spec.providerID}

  checks:
    - name: confidential-maintenance
      path: spec.confidentialCompute
      operations: &create [create]
      each: self == 'Disabled' || parent.?onHostMaintenance.orValue('') == 'Terminate'
      message: "needs `onHostMaintenance: Terminate`"
    - name: confidential-series
      path: spec.confidentialCompute
      operations: *create
      each: |-
        self == 'Disabled' || parent.?instanceType.orValue('').split('-')[0] in {
          'AMDEncryptedVirtualizationNestedPaging': ['n2d'], 'IntelTrustedDomainExtensions': ['c3']
        }[?self].orValue(['n2d', 'c2d', 'c3d'])
      message: "needs an instanceType that has it: n2d, c2d or c3d for AMD SEV, n2d for SEV-SNP, and c3 for Intel TDX"
    - &key
      name: encryption-key
      path: spec.rootDiskEncryptionKey
      kinds: [GCPMachine]
      operations: *create
      each: |-
        has(self.managedKey) != has(self.suppliedKey) && has(self.managedKey) == (self.?keyType.orValue('') == 'Managed')
        && size(self.?suppliedKey.orValue({})) <= 1
      message: needs only a managedKey for the type Managed, and only a suppliedKey, of one form, for the type Supplied
    - {<<: *key, path: "spec.additionalDisks[*].encryptionKey"}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-gcp-machine-template
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: GCPMachineTemplate}
  upstream: {name: cluster-api-provider-gcp, version: 5e0bb3b}
  enforcedBy: webhook422
  defaultsComplete: true
  fields:
    - {path: spec.template.metadata, compare: emptyIsAbsent, hint: "Create a template under a new name, and refer to that one."}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-gcp-machine-pool
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: GCPMachinePool}
  upstream: {name: cluster-api-provider-gcp, version: 5e0bb3b}
  enforcedBy: webhook422
  defaultsComplete: true
  deletionLoses: the managed instance group and its instances
