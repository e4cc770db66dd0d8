apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-controller-identity
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSClusterControllerIdentity}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhookPlain
  defaultsComplete: true
  fields:
    - path: spec.allowedNamespaces
      enforcedBy: webhookImmutable
      hint: Delete the identity, and create it again.
  checks:
    - {path: metadata.name, operations: [create], each: self == 'default', message: must be default}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-role-identity
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSClusterRoleIdentity}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhookPlain
  defaultsComplete: true
  checks:
    - path: spec.sourceIdentityRef
      expression: object.?spec.?sourceIdentityRef.hasValue()
      message: must name the identity that assumes the role
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-static-identity
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSClusterStaticIdentity}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhookPlain
  defaultsComplete: true
  fields:
    - {path: spec.secretRef, hint: "Change what is in the Secret, or create an identity under a new name."}
