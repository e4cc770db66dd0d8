apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-eks-node-group
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSManagedMachinePool}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or add a pool under a new name and remove this one once it is drained.
  deletionLoses: the EKS node group and its nodes

  defaults:
    - {path: spec.amiType, value: AL2_x86_64}
    - {path: spec.capacityType, value: onDemand}
    - {path: spec.updateConfig, value: {maxUnavailable: 1}}
    # A longer name is hashed, and one with no namespace is not known.
    - path: spec.eksNodegroupName
      over: empty
      when: has(object.metadata.namespace) && size(object.metadata.namespace + object.metadata.name) < 63
      expression: object.metadata.namespace + '_' + object.metadata.name.replace('.', '_')

  fields:
    - {path: spec.eksNodegroupName, rule: setOnce, compare: emptyIsAbsent, filled: {by: the webhook}}
    - {path: spec.roleName, rule: setOnce, compare: emptyIsAbsent, filled: {by: the controller}}
    - {path: spec.subnetIDs, compare: emptyIsAbsent}
    - {path: spec.availabilityZones, compare: emptyIsAbsent}
    - {path: spec.availabilityZoneSubnetType}
    - {path: spec.diskSize}
    - {path: spec.amiType}
    - {path: spec.capacityType}
    - {path: spec.remoteAccess, compare: zeroIsAbsent}
    - path: spec.awsLaunchTemplate
      when: has(object.spec.awsLaunchTemplate) != has(oldObject.spec.awsLaunchTemplate)
      message: a launch template cannot be added or removed after creation
    - path: spec.awsLaunchTemplate.name
      compare: emptyIsAbsent
      when: has(object.spec.awsLaunchTemplate) && has(oldObject.spec.awsLaunchTemplate)

  checks:
    - {path: spec.scaling.minSize, each: self >= 0, message: cannot be negative}
    - path: spec.scaling.maxSize
      each: self >= parent.?minSize.orValue(0)
      message: cannot be negative, or less than minSize
    - path: spec.updateConfig
      each: has(self.maxUnavailable) != has(self.maxUnavailablePercentage)
      message: needs exactly one of maxUnavailable and maxUnavailablePercentage
      hint: "A pool that was created with neither has `maxUnavailable: 1`. Write that first, and replace it in the next change."
    - path: spec.remoteAccess.sourceSecurityGroups
      operations: [create]
      each: size(self) == 0 || !parent.?public.orValue(false)
      message: must be empty while public is true
    - &beside-launch-template
      name: launch-template
      path: spec.instanceType
      each: "!has(parent.awsLaunchTemplate)"
      message: cannot be given beside awsLaunchTemplate
      hint: Set it in the launch template.
    - {<<: *beside-launch-template, path: spec.diskSize}
    - path: spec.awsLaunchTemplate.iamInstanceProfile
      each: self == ''
      message: cannot be given for an EKS node group, which takes its role from spec.roleName
