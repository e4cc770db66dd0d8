# The managed identity of a virtual machine or a scale set.
- name: user-identities-needed
  path: spec.identity
  each: (self == 'UserAssigned') == (size(parent.?userAssignedIdentities.orValue([])) > 0)
  message: must be UserAssigned if, and only if, there are userAssignedIdentities
- name: user-identity-id
  path: spec.userAssignedIdentities[*].providerID
  each: self == '' || self.matches('(?i)^(azure://)?/+(subscriptions|providers)/[^/]+')
  message: must be an Azure resource ID
- name: role-needs-system-identity
  path: spec.systemAssignedIdentityRole
  each: parent.identity == 'SystemAssigned'
  message: "needs `identity: SystemAssigned`"
- name: role-name
  path: spec.systemAssignedIdentityRole.name
  each: self == '' || !format.uuid().validate(self).hasValue()
  message: must be a UUID
- name: one-role-name
  path: spec.roleAssignmentName
  each: self == '' || parent.?systemAssignedIdentityRole.?name.orValue('') == ''
  message: cannot be given beside systemAssignedIdentityRole.name
