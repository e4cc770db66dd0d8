apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-machine-pool
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSMachinePool}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhook422
  defaultsComplete: true
  deletionLoses: the Auto Scaling group and its instances
  checks:
    - {path: spec.defaultCoolDown, each: duration(self) > duration('-1s'), message: cannot be negative}
    - name: subnet-reference
      path: spec.subnets[*].filters
      each: size(self) == 0 || !has(parent.id)
      message: cannot be given beside id
    - name: spot-or-mixed
      path: spec.awsLaunchTemplate.spotMarketOptions
      each: "!has(object.spec.mixedInstancesPolicy)"
      message: cannot be given beside spec.mixedInstancesPolicy
    - path: spec.refreshPreferences.maxHealthyPercentage
      each: has(parent.minHealthyPercentage) && self - parent.minHealthyPercentage <= 100
      message: needs a minHealthyPercentage that is at most 100 below it
