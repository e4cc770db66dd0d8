# What is checked in an AzureMachine and its template, and not in an AzureMachinePool.
- name: data-disk-size
  path: spec.dataDisks[*].diskSizeGB
  each: self >= 4 && self <= 32767
  message: must be from 4 to 32767
- {name: data-disk-lun, path: "spec.dataDisks[*].lun", each: self >= 0 && self <= 63, message: must be from 0 to 63}
- {name: data-disk-name, path: "spec.dataDisks[*].nameSuffix", each: self != '', message: cannot be empty}
- name: distinct-data-disks
  path: spec.dataDisks
  each: "['nameSuffix', 'lun'].all(key, size(self.map(disk, disk[?key].orValue('')).distinct()) == size(self))"
  message: has two disks with the same nameSuffix or lun
- name: data-disk-storage
  path: spec.dataDisks[*].managedDisk
  each: self.?storageAccountType.orValue('').matches('^((Standard|PremiumV2|UltraSSD)_LRS|(StandardSSD|Premium)_[LZ]RS)$')
  message: needs a storageAccountType that Azure has, such as Premium_LRS
- name: ultra-disk-caching
  path: spec.dataDisks[*].cachingType
  each: self == 'None' || parent.?managedDisk.?storageAccountType.orValue('') != 'UltraSSD_LRS'
  message: must be None for an UltraSSD_LRS disk

- name: confidential-vm
  path: spec.securityProfile
  each: |-
    parent.?osDisk.?managedDisk.?securityProfile.?securityEncryptionType.orValue('') == ''
    || (self.?securityType.orValue('') == 'ConfidentialVM' && self.?uefiSettings.?vTpmEnabled.orValue(false))
  message: needs the securityType ConfidentialVM and a vTPM, since the OS disk has a securityEncryptionType
- name: confidential-disk
  path: spec.securityProfile
  each: |-
    parent.?osDisk.?managedDisk.?securityProfile.?securityEncryptionType.orValue('') != 'DiskWithVMGuestState'
    || (self.?uefiSettings.?secureBootEnabled.orValue(false) && !self.?encryptionAtHost.orValue(false))
  message: needs secure boot and no encryptionAtHost, since the OS disk is encrypted with DiskWithVMGuestState

- name: one-accelerated-networking
  path: spec.acceleratedNetworking
  each: size(parent.?networkInterfaces.orValue([])) == 0
  message: cannot be given beside networkInterfaces
  hint: Write it in each entry of networkInterfaces.
- {name: ip-configs, path: "spec.networkInterfaces[*].privateIPConfigs", each: self >= 0, message: cannot be negative}
- name: capacity-reservation-id
  path: spec.capacityReservationGroupID
  each: self.matches('(?i)^(azure://)?/+(subscriptions|providers)/[^/]+')
  message: must be an Azure resource ID
- name: scale-set-id
  path: spec.virtualMachineScaleSetID
  each: self.matches(r'(?i)^(azure://)?/.*providers/Microsoft\.Compute/virtualMachineScaleSets/[^/]+/?$')
  message: must be the resource ID of a virtual machine scale set
- name: extensions-disabled
  path: spec.vmExtensions
  each: size(self) == 0 || !parent.?disableExtensionOperations.orValue(false)
  message: must be empty while disableExtensionOperations is true
- &per-machine
  name: role-name-in-template
  path: spec.roleAssignmentName
  kinds: [AzureMachineTemplate]
  each: self == ''
  message: cannot be given in a template, since each machine needs its own
- {<<: *per-machine, path: spec.systemAssignedIdentityRole.name}
