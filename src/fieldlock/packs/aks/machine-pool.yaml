apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aks-machine-pool
spec:
  description: What cannot change on an AKS node pool. Deleting the object deletes the pool, so nothing here replaces.
  match:
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    template: AzureManagedMachinePoolTemplate
  hint: Revert it, or add a pool under a new name and remove this one once it is drained.
  deletionLoses: the AKS node pool and its nodes
  enforcedBy: webhook422
  defaultsComplete: true

  defaults:
    - {path: spec.osDiskType, value: Managed}
    - {path: spec.osType, value: Linux}
    - {path: spec.scaleDownMode, value: Delete}
    - {path: spec.name, over: empty, expression: object.metadata.name}
    - path: metadata.labels["azuremanagedmachinepool.infrastructure.cluster.x-k8s.io/agentpoolmode"]
      over: anything
      expression: object.spec.?mode.orValue('')

  fields:
    - {path: spec.name}
    - path: spec.osType
      enum: [Linux, Windows]
    - {path: spec.sku, compare: emptyIsAbsent}
    - {path: spec.osDiskSizeGB}
    - {path: spec.maxPods}
    - path: spec.osDiskType
      enum: [Ephemeral, Managed]
    - path: spec.scaleSetPriority
      enum: [Regular, Spot]
    - {path: spec.enableUltraSSD}
    - {path: spec.enableNodePublicIP}
    - {path: spec.nodePublicIPPrefixID}
    - path: spec.kubeletDiskType
      enum: [OS, Temporary]
    - {path: spec.availabilityZones, compare: unordered}
    - {path: spec.kubeletConfig}
    - path: spec.kubeletConfig.cpuManagerPolicy
      rule: mutable
      enum: [none, static]
    - path: spec.kubeletConfig.topologyManagerPolicy
      rule: mutable
      enum: [none, best-effort, restricted, single-numa-node]
    - {path: spec.linuxOSConfig}
    - path: spec.linuxOSConfig.transparentHugePageDefrag
      rule: mutable
      enum: [always, defer, "defer+madvise", madvise, never]
    - path: spec.linuxOSConfig.transparentHugePageEnabled
      rule: mutable
      enum: [always, madvise, never]
    - path: spec.subnetName
      kinds: [AzureManagedMachinePool]
      rule: setOnce
      filled:
        by: the controller, with the control plane's subnet,
    - path: spec.subnetName
      kinds: [AzureManagedMachinePoolTemplate]
      rule: setOnce
    - {path: spec.enableFIPS, rule: setOnce}
    - path: spec.enableEncryptionAtHost
      kinds: [AzureManagedMachinePool]
      rule: setOnce
    - path: spec.mode
      rule: mutable
      enum: [System, User]

  checks:
    - name: reserved-node-labels
      path: spec.nodeLabels
      expression: object.spec.?nodeLabels.orValue({}).all(key, !key.startsWith('kubernetes.azure.com'))
      message: keys that start with kubernetes.azure.com are reserved for AKS
      hint: Use another prefix.
    - path: spec.spotMaxPrice
      enforcedBy: crd
      each: type(self) != string || isQuantity(self)
      message: must be a price, such as "0.05", or -1
