apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-azure-identity
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AzureClusterIdentity}
  upstream: {name: cluster-api-provider-azure, version: 69ec3a4}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Create an identity under a new name, and refer to that one.
  fields:
    - {path: spec.type}
  checks:
    - path: spec.resourceID
      each: self == '' || parent.?type.orValue('') == 'UserAssignedMSI'
      message: is only for the type UserAssignedMSI
    - &credential
      path: spec.userAssignedIdentityCredentialsPath
      each: self == '' || parent.?type.orValue('') == 'UserAssignedIdentityCredential'
      message: is only for the type UserAssignedIdentityCredential
    - {<<: *credential, path: spec.userAssignedIdentityCredentialsCloudType}
