# What an AzureMachine and the template of an AzureMachinePool have in common.
- name: one-image
  path: spec.image
  each: "['id', 'marketplace', 'sharedGallery', 'computeGallery'].exists_one(source, source in self)"
  message: needs exactly one of id, marketplace, sharedGallery and computeGallery
- {name: image-id, path: spec.image.id, each: self != '', message: cannot be empty}
- name: gallery-scope
  path: spec.image.computeGallery
  each: has(self.subscriptionID) == has(self.resourceGroup)
  message: needs both subscriptionID and resourceGroup, or neither

- name: os-disk-size
  path: spec.osDisk.diskSizeGB
  each: self >= 1 && self <= 2048
  message: must be from 1 to 2048
- name: os-disk-storage
  path: spec.osDisk.managedDisk
  each: |-
    self.?storageAccountType.orValue('') in [
      'Standard_LRS', 'StandardSSD_LRS', 'StandardSSD_ZRS', 'Premium_LRS', 'Premium_ZRS', 'PremiumV2_LRS']
  message: needs a storageAccountType that an OS disk can have, such as Premium_LRS or StandardSSD_LRS
- name: ephemeral-disk-encryption
  path: spec.osDisk.diffDiskSettings
  each: "!parent.?managedDisk.?diskEncryptionSet.hasValue()"
  message: cannot be given for a disk that has a diskEncryptionSet
- name: guest-state-encryption
  path: spec.osDisk.managedDisk.securityProfile.diskEncryptionSet
  each: parent.?securityEncryptionType.orValue('') == 'DiskWithVMGuestState'
  message: "needs `securityEncryptionType: DiskWithVMGuestState`"

- name: boot-diagnostics
  path: spec.diagnostics.boot
  each: (self.?storageAccountType.orValue('') == 'UserManaged') == (self.?userManaged.?storageAccountURI.orValue('') != '')
  message: needs userManaged.storageAccountURI if, and only if, storageAccountType is UserManaged
- name: one-subnet-name
  path: spec.subnetName
  each: self == '' || size(parent.?networkInterfaces.orValue([])) == 0
  message: cannot be given beside networkInterfaces, into which the webhook moves it on a create
  hint: Write it as networkInterfaces[0].subnetName.
