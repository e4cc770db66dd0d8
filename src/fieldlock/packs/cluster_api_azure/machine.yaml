apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-azure-machine
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AzureMachine, template: AzureMachineTemplate}
  upstream: {name: cluster-api-provider-azure, version: 69ec3a4}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Create one under a new name, and refer to that one. Cluster API then replaces the machines.
  deletionLoses: the virtual machine and its disks
  sensitive: ["spec.vmExtensions[*].protectedSettings"]

  defaults:
    - {path: spec.identity, value: None}
    - {path: spec.osDisk.osType, createParents: false, value: Linux}
    - {path: spec.osDisk.cachingType, createParents: false, value: None}
    - {path: spec.image.marketplace.thirdPartyImage, createParents: false, value: false}
    - path: spec.dataDisks[*].lun
      expression: |-
        lists.range(size(object.spec.dataDisks)).filter(lun, !object.spec.dataDisks.exists(disk, disk.?lun.orValue(-1) == lun))[0]
    - path: spec.dataDisks[*].cachingType
      over: empty
      expression: "item.?managedDisk.?storageAccountType.orValue('') == 'UltraSSD_LRS' ? 'None' : 'ReadWrite'"
    - path: spec.spotVMOptions.evictionPolicy
      kinds: &machine [AzureMachine]
      createParents: false
      expression: "object.spec.?osDisk.?diffDiskSettings.?option.orValue('') == 'Local' ? 'Delete' : 'Deallocate'"
    - {path: spec.diagnostics.boot, kinds: *machine, value: {storageAccountType: Managed}}

    # The two deprecated fields move into a new interface. Until the last step, its privateIPConfigs of 0 tells it
    # from one that is stored or written. Beside one of those, the webhook leaves everything as it is.
    - path: spec.networkInterfaces
      over: anything
      when: size(object.spec.?networkInterfaces.orValue([])) == 0
      expression: |-
        [{?'subnetName': object.spec.?subnetName, ?'acceleratedNetworking': object.spec.?acceleratedNetworking,
          'privateIPConfigs': 0}]
    - path: spec.subnetName
      over: anything
      when: &moved object.spec.networkInterfaces[0].?privateIPConfigs.orValue(1) == 0
      value: null
    - path: spec.acceleratedNetworking
      over: anything
      when: *moved
      value: null
    - path: spec.networkInterfaces[*].privateIPConfigs
      over: anything
      when: |-
        item.?privateIPConfigs.orValue(0) == 0
        && object.spec.?subnetName.orValue('') == '' && !has(object.spec.acceleratedNetworking)
      value: 1

  fields:
    - {path: spec.image}
    - {path: spec.identity}
    - {path: spec.userAssignedIdentities, compare: emptyIsAbsent}
    - {path: spec.roleAssignmentName, compare: emptyIsAbsent}
    - {path: spec.osDisk}
    - {path: spec.dataDisks, compare: emptyIsAbsent}
    - {path: spec.allocatePublicIP, compare: zeroIsAbsent}
    - {path: spec.enableIPForwarding, compare: zeroIsAbsent}
    - {path: spec.spotVMOptions, compare: quantity}
    - {path: spec.securityProfile}
    - {path: spec.diagnostics}
    - {path: spec.capacityReservationGroupID}
    - {path: spec.virtualMachineScaleSetID}
    - {path: spec.disableExtensionOperations}
    # The key that the webhook draws is RSA, which in base64 starts like this.
    - path: spec.sshPublicKey
      compare: emptyIsAbsent
      when: object.spec.?sshPublicKey.orValue('').startsWith('c3NoLXJzYS')
      filled: {by: a key drawn at random}
    - path: spec.sshPublicKey
      compare: emptyIsAbsent
      when: "!object.spec.?sshPublicKey.orValue('').startsWith('c3NoLXJzYS')"
    - path: spec.acceleratedNetworking
      message: cannot be set on a stored object, where the webhook has moved it into networkInterfaces
      hint: Write it in networkInterfaces, with the value that it has had.

    - {path: spec.disableVMBootstrapExtension, kinds: *machine, rule: setOnce}
    - &role
      path: spec.systemAssignedIdentityRole.name
      kinds: *machine
      compare: emptyIsAbsent
      when: oldObject.spec.identity == 'SystemAssigned'
      filled: {by: the webhook}
    - {<<: *role, path: spec.systemAssignedIdentityRole.scope}
    - {<<: *role, path: spec.systemAssignedIdentityRole.definitionID}
    - path: spec.systemAssignedIdentityRole
      when: object.kind != 'AzureMachine' || oldObject.spec.identity != 'SystemAssigned'
    # A machine's first interface may be given a subnet once, which the controller does.
    - path: spec.networkInterfaces
      compare: emptyIsAbsent
      when: |-
        object.kind != 'AzureMachine' || oldObject.spec.networkInterfaces[0].?subnetName.orValue('') != ''
        || cel.bind(sides, [oldObject, object].map(side, side.spec.networkInterfaces.transformList(index, nic,
          nic.transformMap(key, value, index > 0 || key != 'subnetName', value))), sides[0] != sides[1])

    - &in-template {path: spec.vmSize, kinds: [AzureMachineTemplate], compare: emptyIsAbsent}
    - {<<: *in-template, path: spec.additionalTags}
    - {<<: *in-template, path: spec.dnsServers}
    - {<<: *in-template, path: spec.vmExtensions}
    - &even-if-empty {path: spec.additionalCapabilities, kinds: [AzureMachineTemplate]}
    - {<<: *even-if-empty, path: spec.disableVMBootstrapExtension}
    - {<<: *even-if-empty, path: spec.failureDomain}
    - {<<: *even-if-empty, path: spec.providerID}
    - <<: *in-template
      path: spec.subnetName
      message: cannot be set on a stored object, where the webhook has moved it into networkInterfaces
      hint: Write it in networkInterfaces, with the value that it has had.

  checks:
    - &default-role
      name: default-role
      path: spec.systemAssignedIdentityRole.scope
      kinds: *machine
      operations: [update]
      each: oldObject.spec.?systemAssignedIdentityRole.?scope.hasValue() || self.matches('^/subscriptions/[^/]+/$')
      message: cannot be changed from what the webhook filled in, which is the Contributor role on the subscription
    - <<: *default-role
      path: spec.systemAssignedIdentityRole.definitionID
      each: |-
        oldObject.spec.?systemAssignedIdentityRole.?definitionID.hasValue()
        || self.endsWith('/b24988ac-6180-42a0-ab88-20f7382dd24c')
    - name: random-ssh-key
      path: spec.sshPublicKey
      severity: warning
      each: self != ''
      message: becomes a new random key on every request while it is empty, so a second apply is refused
      hint: Write the stored key here, or in a new object give a key or leave the field out.
