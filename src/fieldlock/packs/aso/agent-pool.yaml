apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aso-agent-pool
spec:
  description: What cannot change on an AKS node pool. Deleting the object deletes the pool, so nothing here replaces.
  match: {group: containerservice.azure.com, kind: ManagedClustersAgentPool}
  hint: Revert it, or add a pool under a new name and remove this one once it is drained.
  deletionLoses: the AKS node pool and its nodes
  enforcedBy: cloud
  defaultsComplete: true
  defaults:
    - {path: spec.azureName, expression: object.metadata.name}
    # What Azure gives a pool that does not say.
    - {path: spec.osType, value: Linux}
    - {path: spec.scaleSetPriority, value: Regular}

  # Azure fills in many of these, so a field that only one side has cannot be judged.
  fields:
    - path: spec.azureName
      enforcedBy: webhookPlain
      when: oldObject.spec.azureName != '' && (object.spec.azureName != '' || oldObject.spec.azureName != object.metadata.name)
      message: cannot be changed after creation (when it is absent, metadata.name stands for it)
      hint: Revert it. Another name in Azure is another resource, and needs another metadata.name.
    - {path: spec.owner, compare: emptyIsAbsent, enforcedBy: webhookPlain}
    # Under `skip` nothing is sent to Azure, and only ASO's webhook can refuse an edit.
    - path: spec.vmSize
      rule: fixedIfBoth
      when: &sent object.metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'].orValue('') != 'skip'
    - {path: spec.osType, when: *sent}
    - {path: spec.osDiskType, rule: fixedIfBoth, when: *sent}
    - {path: spec.osDiskSizeGB, rule: fixedIfBoth, when: *sent}
    - {path: spec.maxPods, rule: fixedIfBoth, when: *sent}
    - {path: spec.scaleSetPriority, when: *sent}
    - {path: spec.enableNodePublicIP, rule: fixedIfBoth, when: *sent}
    - {path: spec.enableUltraSSD, rule: fixedIfBoth, when: *sent}
    - {path: spec.enableEncryptionAtHost, rule: fixedIfBoth, when: *sent}
    - {path: spec.gpuInstanceProfile, rule: fixedIfBoth, when: *sent}
    - {path: spec.availabilityZones, compare: unordered, when: *sent}

    # A reference is an ARM ID or an object's name, and one of each may mean the same resource.
    - path: spec.vnetSubnetReference
      rule: fixedIfBoth
      compare: ignoreCase
      when: >-
        object.metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'].orValue('') != 'skip'
        && object.?spec.?vnetSubnetReference.?armId.hasValue() == oldObject.?spec.?vnetSubnetReference.?armId.hasValue()
    - path: spec.vnetSubnetReference
      rule: fixedIfBoth
      severity: warning
      message: "cannot be judged: the change is accepted only if both forms name the same resource"
      when: object.?spec.?vnetSubnetReference.?armId.hasValue() != oldObject.?spec.?vnetSubnetReference.?armId.hasValue()
    - path: spec.nodePublicIPPrefixReference
      rule: fixedIfBoth
      compare: ignoreCase
      when: >-
        object.metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'].orValue('') != 'skip'
        && object.?spec.?nodePublicIPPrefixReference.?armId.hasValue() == oldObject.?spec.?nodePublicIPPrefixReference.?armId.hasValue()
    - path: spec.nodePublicIPPrefixReference
      rule: fixedIfBoth
      severity: warning
      message: "cannot be judged: the change is accepted only if both forms name the same resource"
      when: object.?spec.?nodePublicIPPrefixReference.?armId.hasValue() != oldObject.?spec.?nodePublicIPPrefixReference.?armId.hasValue()

    # Likely.
    - &likely
      path: spec.enableFIPS
      rule: fixedIfBoth
      when: *sent
      severity: warning
      message: Azure is not likely to let this change after creation
    - {<<: *likely, path: spec.kubeletConfig}
    - {<<: *likely, path: spec.linuxOSConfig}
    - {<<: *likely, path: spec.kubeletDiskType}
    - {<<: *likely, path: spec.podSubnetReference}
    - {<<: *likely, path: spec.scaleSetEvictionPolicy}
    - {<<: *likely, path: spec.proximityPlacementGroupReference}
    - {<<: *likely, path: spec.hostGroupReference}
    - {<<: *likely, path: spec.capacityReservationGroupReference}
    - {<<: *likely, path: spec.creationData}
    - {<<: *likely, path: spec.windowsProfile}
    - {<<: *likely, path: spec.networkProfile.nodePublicIPTags}

    # Disputed. An override can turn each on.
    - {path: spec.spotMaxPrice, rule: fixedIfBoth, enabled: false}
    - {path: spec.osSKU, rule: fixedIfBoth, enabled: false}

  checks:
    - name: system-pool-is-regular-linux
      path: spec.mode
      each: self != 'System' || (parent.osType == 'Linux' && parent.scaleSetPriority == 'Regular')
      message: cannot be System in a pool of Windows or Spot nodes
