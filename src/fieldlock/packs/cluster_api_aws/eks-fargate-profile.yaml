apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-eks-fargate-profile
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSFargateProfile}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or add a profile under a new name and then remove this one.
  deletionLoses: the Fargate profile and the pods that run under it
  fields:
    - {path: spec.clusterName}
    - {path: spec.profileName, compare: emptyIsAbsent, filled: {by: the webhook}}
    - {path: spec.roleName, compare: emptyIsAbsent, filled: {by: the controller}}
    - {path: spec.rolePath, compare: emptyIsAbsent}
    - {path: spec.rolePermissionsBoundary, compare: emptyIsAbsent}
    - {path: spec.selectors, compare: emptyIsAbsent}
    - {path: spec.subnetIDs, compare: emptyIsAbsent}
  # A longer name is hashed, and one with no namespace is not known.
  defaults:
    - path: spec.profileName
      over: empty
      when: size(object.metadata.name + object.metadata.?namespace.orValue('')) < 99 && has(object.metadata.namespace)
      expression: "[object.metadata.namespace, object.metadata.name.replace('.', '_')].join('_')"
