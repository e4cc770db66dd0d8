apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-cluster
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSCluster, template: AWSClusterTemplate}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the API server's load balancer and, if CAPA created it, the cluster's VPC
  deletionLosesWhen: "!('cluster.x-k8s.io/managed-by' in object.metadata.?annotations.orValue({}))"

  defaults:
    - {path: spec.identityRef, value: {kind: AWSClusterControllerIdentity, name: default}}
    - {path: spec.controlPlaneLoadBalancer.scheme, value: internet-facing}
    - {path: spec.controlPlaneLoadBalancer.loadBalancerType, value: classic}
    # The CRD's defaults come before the webhook's, which would be internal and nlb.
    - {path: spec.secondaryControlPlaneLoadBalancer.scheme, createParents: false, value: internet-facing}
    - {path: spec.secondaryControlPlaneLoadBalancer.loadBalancerType, createParents: false, value: classic}
    - path: spec.bastion.allowedCIDRBlocks
      when: "!object.spec.?bastion.?disableIngressRules.orValue(false)"
      value: [0.0.0.0/0, "::/0"]
    - path: spec.network.cni
      value:
        cniIngressRules:
          - {description: bgp (calico), protocol: tcp, fromPort: 179, toPort: 179}
          - {description: IP-in-IP (calico), protocol: "4", fromPort: -1, toPort: 65535}

  fields:
    - path: spec
      kinds: [AWSClusterTemplate]
      compare: zeroIsAbsent
      enforcedBy: webhookImmutable
      hint: Create a template under a new name, and refer to that one.
    - &locked {path: spec.region, kinds: &cluster [AWSCluster], compare: emptyIsAbsent}
    - &filled {path: spec.network.vpc.id, kinds: *cluster, rule: setOnce, compare: zeroIsAbsent, filled: {by: the controller}}
    - {<<: *filled, path: spec.controlPlaneEndpoint}
    - path: metadata.annotations["cluster.x-k8s.io/managed-by"]
      kinds: *cluster
      rule: noRemove
      hint: Put it back; CAPA does not take over infrastructure that something else manages.

    - {<<: *locked, path: spec.controlPlaneLoadBalancer.scheme}
    - {<<: *locked, path: spec.controlPlaneLoadBalancer.name}
    - {<<: *locked, path: spec.controlPlaneLoadBalancer.targetGroupIPType}
    - <<: *locked
      path: spec.controlPlaneLoadBalancer.healthCheckProtocol
      when: oldObject.spec.controlPlaneLoadBalancer.loadBalancerType != 'classic'
    - <<: *locked
      path: spec.controlPlaneLoadBalancer.loadBalancerType
      when: "[object, oldObject].exists(side, side.spec.controlPlaneLoadBalancer.loadBalancerType == 'disabled')"
      message: cannot be changed to or from disabled

    - {path: spec.secondaryControlPlaneLoadBalancer, kinds: *cluster, rule: noRemove, enforcedBy: webhookPlain}
    - &secondary
      <<: *locked
      path: spec.secondaryControlPlaneLoadBalancer.scheme
      when: "[object, oldObject].all(side, has(side.spec.secondaryControlPlaneLoadBalancer))"
    - {<<: *secondary, path: spec.secondaryControlPlaneLoadBalancer.name}
    - {<<: *secondary, path: spec.secondaryControlPlaneLoadBalancer.targetGroupIPType}
    - {<<: *secondary, path: spec.secondaryControlPlaneLoadBalancer.healthCheckProtocol}

  checks:
    - name: added-load-balancer
      path: spec.secondaryControlPlaneLoadBalancer.scheme
      kinds: *cluster
      operations: [update]
      each: has(oldObject.spec.secondaryControlPlaneLoadBalancer) || self == 'internet-facing'
      message: must be internet-facing in a load balancer that is added after creation
    - name: secondary-load-balancer
      path: spec.secondaryControlPlaneLoadBalancer
      kinds: *cluster
      operations: [create]
      each: |-
        self.?name.orValue('') != '' && self.loadBalancerType == 'nlb' && self.scheme != parent.controlPlaneLoadBalancer.scheme
      message: "needs a name, `loadBalancerType: nlb`, and a scheme other than that of controlPlaneLoadBalancer"
    - name: garbage-collection-tasks
      path: metadata.annotations["aws.cluster.x-k8s.io/external-resource-tasks-gc"]
      kinds: *cluster
      operations: [update]
      each: self == '' || sets.contains(['load-balancer', 'target-group', 'security-group'], self.split(','))
      message: can list only load-balancer, target-group and security-group
    - name: bucket-name
      path: spec.s3Bucket.name
      kinds: *cluster
      each: "!isIP(self)"
      message: cannot be an IP address
    - name: bucket-access
      path: spec.s3Bucket
      kinds: *cluster
      each: |-
        has(self.presignedURLDuration) || (self.?controlPlaneIAMInstanceProfile.orValue('') != ''
          && cel.bind(profiles, self.?nodesIAMInstanceProfiles.orValue([]), size(profiles) > 0 && !('' in profiles)))
      message: needs a presignedURLDuration, or both controlPlaneIAMInstanceProfile and nodesIAMInstanceProfiles
